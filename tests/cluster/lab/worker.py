"""The worker: a QEMU guest with 8 CPUs as 2 NUMA nodes x 2 cores x 2 threads, reached over one SSH connection."""
import os
import shlex
import shutil

from .control_plane import NODE
from .guests import GUEST
from .host import run
from .wait import until

ADDRESS = "192.0.2.10"
POD_NETWORK = "10.88.0.0/24"
AGENT_SOCKET = "/run/headroom/headroom.sock"


class Worker:
    def __init__(self, control_plane, image):
        self.control_plane = control_plane
        self.namespace = control_plane.namespace
        self.directory = control_plane.directory
        self.image = image
        self.shared = self.directory / "host"
        # The agent's socket, forwarded here, so that clients run at this machine's speed.
        self.agent_socket = self.directory / "agent.sock"

    def boot(self):
        self.shared.mkdir()
        shutil.copy(self.control_plane.ca, self.shared)
        (self.shared / "kubelet.conf").write_text(
            self.control_plane.kubeconfig(token=self.control_plane.token(f"system:node:{NODE}")))
        self._start_qemu()
        until(lambda: self.namespace.run(*self._ssh(), "true"), 400, f"the worker; see {self.directory}/qemu.log")
        self.namespace.start("ssh", *self._ssh("-M", "-N", "-L", f"{self.agent_socket}:{AGENT_SOCKET}"))
        until(self.agent_socket.exists, 60, "the SSH connection")

    def run(self, script, **options):
        """Run a shell script as root. It stops at the first command that fails."""
        return self.namespace.run(*self._ssh(), "set -e\n" + script, **options)

    def output(self, script):
        return self.run(script).stdout.strip()

    def write(self, path, text):
        """Replace a file atomically. The temporary name is one that the kubelet ignores among static pods."""
        directory, name = map(shlex.quote, os.path.split(path))
        self.run(f"mkdir -p {directory}; cd {directory}; cat >.new; mv .new {name}", stdin=text)

    def share(self, path):
        """Copy a file of this machine to where the worker sees it, and return its path there."""
        shutil.copy(path, self.shared)
        return f"/mnt/host/{path.name}"

    def _ssh(self, *options):
        return ["ssh", "-q", "-F", "none", "-i", self.image.key, "-S", self.directory / "ssh.sock",
                "-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null", "-o", "BatchMode=yes",
                "-o", "ConnectTimeout=20", *options, f"root@{ADDRESS}"]

    def _start_qemu(self):
        disks = [self.directory / "worker.qcow2"]
        run("qemu-img", "create", "-q", "-f", "qcow2", "-F", "raw", "-b", self.image.disk, disks[0])
        if GUEST.has_runtime_disk:
            disks.append(self.directory / "runtime.qcow2")
            run("qemu-img", "create", "-q", "-f", "qcow2", disks[1], "6G")
        drives = [word for disk in disks for word in ("-drive", f"file={disk},if=virtio,cache=unsafe")]
        self.namespace.run("ip", "route", "replace", POD_NETWORK, "via", ADDRESS)
        self.namespace.start(
            "qemu", "qemu-system-x86_64", "-accel", "tcg,thread=single", "-cpu", "Westmere",
            "-m", "4G", "-nographic", "-no-reboot", "-smp", "sockets=2,cores=2,threads=2",
            "-object", "memory-backend-ram,id=m0,size=2G", "-numa", "node,nodeid=0,cpus=0-3,memdev=m0",
            "-object", "memory-backend-ram,id=m1,size=2G", "-numa", "node,nodeid=1,cpus=4-7,memdev=m1",
            "-kernel", self.image.boot_file("vmlinuz-*"), "-initrd", self.image.boot_file("initrd.img-*"),
            # With random addresses, QEMU would translate a program anew each time it starts.
            "-append", "root=/dev/vda rw console=ttyS0 quiet net.ifnames=0 mitigations=off apparmor=0 norandmaps",
            *drives, "-device", "virtio-rng-pci",
            "-netdev", "tap,id=net,ifname=tap0,script=no,downscript=no", "-device", "virtio-net-pci,netdev=net",
            "-virtfs", f"local,path={self.shared},mount_tag=host,security_model=none,readonly=on")
