"""The worker's disk image. It is built once, and again when its recipe changes."""
import hashlib
import platform
from pathlib import Path

from .container_images import write_busybox_image
from .guests import GUEST
from .host import read_list, run, tool

HERE = Path(__file__).resolve().parent
MASKED_UNITS = ["apt-daily.timer", "apt-daily-upgrade.timer", "dpkg-db-backup.timer", "e2scrub_reap",
                "e2scrub_all.timer", "fstrim.timer", "serial-getty@ttyS0", "getty@tty1"]


class Image:
    def __init__(self, directory):
        self.directory = directory
        self.root = directory / "root"
        self.disk = directory / "base.img"
        self.key = directory / "key"

    def boot_file(self, pattern):
        return max((self.root / "boot").glob(pattern))

    def build(self):
        self.directory.mkdir(parents=True, exist_ok=True)
        self._when_changed("packages", [HERE / GUEST.packages], self._bootstrap)
        files = sorted(path for name in GUEST.overlays for path in HERE.glob(f"{name}/**/*") if path.is_file())
        recipe = [HERE / GUEST.packages, Path(__file__), HERE / "container_images.py"]
        self._when_changed("disk", [*recipe, tool("kubelet"), *files], self._make_disk)

    def _when_changed(self, name, inputs, build):
        digest = hashlib.sha256()
        for path in inputs:
            digest.update(path.read_bytes())
        stamp = self.directory / f"{name}.sha256"
        if not stamp.exists() or stamp.read_text() != digest.hexdigest():
            stamp.unlink(missing_ok=True)
            build()
            stamp.write_text(digest.hexdigest())

    def _bootstrap(self):
        run("rm", "-rf", "--one-file-system", self.root)
        # This machine's mirrors, with the guest's release in place of its own.
        release = platform.freedesktop_os_release()["VERSION_CODENAME"]
        mirrors = run("apt-get", "indextargets", "--no-release-info", "--format", "deb $(REPO_URI) $(RELEASE) main",
                      "Identifier: Packages").stdout.splitlines()
        sources = sorted({line.replace(f" {release}", f" {GUEST.suite}") for line in mirrors if f" {release}" in line})
        run("mmdebstrap", "--variant=apt", "--include=" + ",".join(read_list(HERE / GUEST.packages)),
            GUEST.suite, self.root, *sources, timeout=1800)

    def _make_disk(self):
        if not self.key.exists():
            run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.key)
        for name in GUEST.overlays:
            run("cp", "-r", "--no-preserve=mode", "--remove-destination", f"{HERE}/{name}/.", self.root)
        run("install", "-m755", tool("kubelet"), self.root / "usr/local/bin/kubelet")
        run("install", "-Dm600", f"{self.key}.pub", self.root / "root/.ssh/authorized_keys")
        write_busybox_image(self.root / "opt/busybox.tar")
        for directory in ["mnt/host", "etc/kubernetes/manifests"]:
            (self.root / directory).mkdir(parents=True, exist_ok=True)
        run("chroot", self.root, "systemctl", "-q", "enable", "systemd-networkd", "kubelet")
        run("chroot", self.root, "systemctl", "-q", "mask", *MASKED_UNITS)
        self.disk.unlink(missing_ok=True)
        # Few inodes, so that a test can use them up.
        run("mke2fs", "-q", "-t", "ext4", "-N", "40000", "-d", self.root, self.disk, "6G")
