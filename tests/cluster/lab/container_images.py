"""There is no registry, so the worker's container images are made from programs of this machine."""
import contextlib
import hashlib
import json
import shutil
import tempfile
from pathlib import Path

from .host import run, tool

BUSYBOX = "lab.test/busybox:1"
LOADER = "/lib64/ld-linux-x86-64.so.2"
SCHEDULER_REPOSITORY, SCHEDULER_TAG = "scheduler.test/kube-scheduler", "1"


@contextlib.contextmanager
def image_root(archive, name, command):
    """Gives a root to fill, and then writes it to `archive` as an image of one layer."""
    with tempfile.TemporaryDirectory() as directory:
        tree = Path(directory)
        for each in ["fs/bin", "fs/tmp"]:
            (tree / each).mkdir(parents=True)
        yield tree / "fs"
        run("tar", "-C", tree / "fs", "-cf", tree / "layer.tar", ".")
        layer = "sha256:" + hashlib.sha256((tree / "layer.tar").read_bytes()).hexdigest()
        (tree / "config.json").write_text(json.dumps({
            "architecture": "amd64", "os": "linux", "rootfs": {"type": "layers", "diff_ids": [layer]},
            "config": {"Env": ["PATH=/bin"], "Cmd": command}}))
        (tree / "manifest.json").write_text(json.dumps(
            [{"Config": "config.json", "RepoTags": [name], "Layers": ["layer.tar"]}]))
        run("tar", "-C", tree, "-cf", archive, "manifest.json", "config.json", "layer.tar")


def write_busybox_image(archive):
    """It serves as the pause and the workload image."""
    with image_root(archive, BUSYBOX, ["sh", "-c", "trap exit TERM; sleep 999999 & wait"]) as root:
        shutil.copy("/bin/busybox", root / "bin")
        run("chroot", root, "/bin/busybox", "--install", "-s", "/bin")


def write_scheduler_image(archive):
    with image_root(archive, f"{SCHEDULER_REPOSITORY}:{SCHEDULER_TAG}", ["kube-scheduler"]) as root:
        shutil.copy(tool("kube-scheduler"), root / "bin")
        # It links no library, but is started by the loader.
        run("install", "-D", LOADER, f"{root}{LOADER}")
