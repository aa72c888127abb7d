"""The systems that the worker can run. $HEADROOM_GUEST chooses one."""
import dataclasses
import os


@dataclasses.dataclass(frozen=True)
class Disk:
    # A directory on it, as the host and as a container see it.
    directory: str
    in_container: str
    # The first of the kubelet's default thresholds that a full disk meets, and the share that it keeps free.
    signal: str
    threshold: float


@dataclasses.dataclass(frozen=True)
class Guest:
    name: str
    suite: str
    packages: str
    # Directories that are copied over the root filesystem, in order.
    overlays: tuple[str, ...]
    runtime: str
    volumes: Disk
    layers: Disk

    @property
    def has_runtime_disk(self):
        return self.layers != self.volumes


ONE_DISK = Disk("/var/tmp", "/scratch", "imagefs.available", 0.15)
DEBIAN_12 = Guest("debian12", "bookworm", "packages.txt", ("guest",), "crun", ONE_DISK, ONE_DISK)
DEBIAN_13 = Guest("debian13", "trixie", "packages-13.txt", ("guest", "guest-13"), "runc",
                  Disk("/var/tmp", "/scratch", "nodefs.available", 0.10),
                  Disk("/var/lib/containerd", "/tmp", "imagefs.available", 0.15))


def chosen():
    guests = {each.name: each for each in (DEBIAN_12, DEBIAN_13)}
    name = os.environ.get("HEADROOM_GUEST") or DEBIAN_12.name
    if name not in guests:
        raise RuntimeError(f"HEADROOM_GUEST is {name}, and must be {' or '.join(guests)}")
    return guests[name]


GUEST = chosen()
