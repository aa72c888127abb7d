"""The situations that several tests stage: phantom CPU requests, and a disk filled through a deleted file."""
from .guests import GUEST
from .objects import MIB, container, paced, pod, scratch_pod

SECRET = "correct-horse-battery-staple"
WRITE_RATE = 8 * MIB


def infra_pod(name, cpu):
    requests = {"memory": "200Mi", **({"cpu": cpu} if cpu else {})}
    env = [{"name": "PASSWORD", "value": SECRET}]
    item = pod(name, container(name, requests=requests, env=env), container(f"{name}-monitor", requests=requests),
               namespace="infra", node=None, priorityClassName="system-node-critical",
               initContainers=[container(f"render-config-{name}", "true")])
    item["metadata"]["annotations"] = {
        "target.workload.openshift.io/management": '{"effect": "PreferredDuringScheduling"}'}
    return item


def run_pinned_infra(stage, cpu):
    mirrors = stage.run_static(infra_pod("coredns", cpu), infra_pod("keepalived", cpu))
    for mirror in mirrors:
        stage.pin(mirror, "0-1")
    return mirrors


def room(stage, disk=GUEST.volumes):
    """The bytes and inodes that can be used before the kubelet's default thresholds are met."""
    counts = stage.worker.output(f"stat -f -c '%S %b %a %c %d' {disk.directory}")
    size, blocks, free, inodes, free_inodes = map(int, counts.split())
    return int(size * (free - disk.threshold * blocks)), int(free_inodes - 0.05 * inodes)


def leave_room(stage, seconds, disk=GUEST.volumes):
    """Fill a disk so that the hidden writer meets its threshold in this time."""
    stage.undo(f"rm -f {disk.directory}/ballast")
    stage.worker.run(f"fallocate -l {room(stage, disk)[0] - WRITE_RATE * seconds} {disk.directory}/ballast")


def disk_holder(name, mebibytes, disk=GUEST.volumes, **options):
    return scratch_pod(name, f"fallocate -l {mebibytes * MIB} {disk.in_container}/data", namespace="shop", **options)


def hidden_writer(disk=GUEST.volumes):
    write = paced(f"dd if=/dev/zero bs={WRITE_RATE} count=$due >&3 2>/dev/null")
    return scratch_pod("log-shipper", f"cd {disk.in_container}; exec 3>spool; rm spool; {write}", namespace="shop")


def steady_writer(name, volume=None):
    """It appends to a file in an emptyDir, or in this volume."""
    item = scratch_pod(name, paced(f"dd if=/dev/zero bs={WRITE_RATE} count=$due >>data 2>/dev/null"), namespace="shop")
    if volume:
        item["spec"]["volumes"] = [{"name": "scratch", **volume}]
    return item
