"""This machine's side of the lab: its programs, its network namespace and the processes started in it."""
import contextlib
import ctypes
import functools
import hashlib
import json
import os
import shlex
import shutil
import signal
import socket
import subprocess
from pathlib import Path

from .wait import until

REPOSITORY = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("HEADROOM_BUILD", REPOSITORY / "build")).resolve()
CLONE_NEWNET = 0x40000000


def run(*command, stdin=None, check=True, timeout=300, **options):
    """Run a program to its end. With `check`, a failure is an AssertionError that holds its output."""
    command = [str(word) for word in command]
    done = subprocess.run(command, input=stdin or "", text=True, capture_output=True, timeout=timeout, **options)
    if check and done.returncode != 0:
        raise AssertionError(f"exit status {done.returncode}: {shlex.join(command)}\n{done.stdout}{done.stderr}")
    return done


@functools.cache
def tool(name):
    """A Kubernetes binary, helm or grpcurl: from $HEADROOM_KUBE_BIN, or else installed with micromamba."""
    if named := os.environ.get("HEADROOM_KUBE_BIN"):
        search = named if name.startswith("kube") else named + os.pathsep + os.environ["PATH"]
        if found := shutil.which(name, path=search):
            return Path(found).resolve()
        raise RuntimeError(f"there is no {name} in HEADROOM_KUBE_BIN ({named})")
    prefix = Path(os.environ.get("HEADROOM_TOOLS", Path.home() / ".cache/headroom")) / "cluster"
    if not (prefix / "bin" / name).exists():
        if not shutil.which("micromamba"):
            raise RuntimeError(f"{name} is missing: install micromamba, or name its directory in HEADROOM_KUBE_BIN")
        run("micromamba", "install" if (prefix / "conda-meta").exists() else "create", "-y", "-q", "-p", prefix,
            "-c", "conda-forge", *read_list(REPOSITORY / "tools/packages/cluster.conda"), timeout=1200)
    return prefix / "bin" / name


def kubelet_of(version):
    """Another release's kubelet, from conda-forge."""
    prefix = Path(os.environ.get("HEADROOM_TOOLS", Path.home() / ".cache/headroom")) / f"kubelet-{version}"
    if not (prefix / "bin/kubelet").exists():
        run("micromamba", "create", "-y", "-q", "--no-deps", "-p", prefix, "-c", "conda-forge",
            f"kubernetes-node={version}", timeout=1200)
    return prefix / "bin/kubelet"


def read_list(path):
    return [word for line in path.read_text().splitlines() for word in line.partition("#")[0].split()]


def identity(pid):
    """What tells a live process from a later one with the same id. None once it has ended."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None
    state, threads, started = fields[0], fields[17], fields[19]
    if state == "Z" and threads == "1":
        return None
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip() + "/" + started


class Namespace:
    """A network namespace with no route out. Its daemons are recorded in `directory`, and only those are ended."""

    def __init__(self, directory):
        self.directory = directory
        self.name = "headroom-" + hashlib.sha256(bytes(directory)).hexdigest()[:8]
        self.path = Path("/run/netns") / self.name

    def create(self, address):
        run("ip", "netns", "add", self.name)
        self.run("ip", "-batch", "-", stdin="link set lo up\ntuntap add tap0 mode tap\n"
                 f"addr add {address}/24 dev tap0\nlink set tap0 up\n")

    def destroy(self):
        for record in self.directory.glob("*.process"):
            self.stop(record.stem)
        if self.path.exists():
            run("ip", "netns", "delete", self.name)

    def run(self, *command, **options):
        return run("nsenter", f"--net={self.path}", *command, **options)

    def connect(self, address, timeout):
        """A TCP connection made from inside the namespace."""
        with open("/proc/thread-self/ns/net") as outside, open(self.path) as inside:
            self._enter(inside)
            try:
                return socket.create_connection(address, timeout)
            finally:
                self._enter(outside)

    def start(self, name, *command):
        command = [str(word) for word in command]
        with open(self.directory / f"{name}.log", "a") as log:
            process = subprocess.Popen(["nsenter", f"--net={self.path}", *command], stdin=subprocess.DEVNULL,
                                       stdout=log, stderr=log, start_new_session=True)
        self._record(name).write_text(json.dumps({"pid": process.pid, "identity": identity(process.pid)}))

    def pid(self, name):
        """The daemon's process id, or None when it is not running."""
        if not self._record(name).exists():
            return None
        record = json.loads(self._record(name).read_text())
        return record["pid"] if record["identity"] and identity(record["pid"]) == record["identity"] else None

    def stop(self, name):
        if pid := self.pid(name):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
            until(lambda: not self.pid(name), 60, f"{name} to end", every=0.1)
        self._record(name).unlink(missing_ok=True)

    def _record(self, name):
        return self.directory / f"{name}.process"

    @staticmethod
    def _enter(namespace):
        if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), CLONE_NEWNET) != 0:
            raise OSError(ctypes.get_errno(), "setns")
