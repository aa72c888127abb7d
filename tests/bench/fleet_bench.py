#!/usr/bin/python3
"""Times `headroom nodes` on a real API server that holds a fleet of realistic Nodes. Needs root, but no worker.

Exits 1 when the median misses the target.
"""
import argparse
import concurrent.futures
import datetime
import hashlib
import json
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cluster"))

from lab.agent import ANNOTATION, CPU_CONDITION, DISK_CONDITION, answer  # noqa: E402
from lab.control_plane import ControlPlane  # noqa: E402
from lab.host import BUILD  # noqa: E402

TARGET_SECONDS = 5
GIB = 1 << 30
IMAGES_PER_NODE = 50  # The most that a kubelet reports by default.


def has_phantom(index):
    return index % 20 == 0


def is_stale(index):
    return index % 100 == 1


def summary(index, rng):
    lost = 2 if has_phantom(index) else 0
    free = 2 * rng.randrange(1, 20)
    findings = [{"id": "PhantomCpuRequest", "severity": "WARNING", "pod": f"infra/{name}-worker-{index:05}"}
                for name in ["coredns", "keepalived"] if lost]
    return {
        "formatVersion": 1, "findings": findings, "findingCount": len(findings),
        "cpu": {"policy": "static", "allocatableMillis": "92000", "phantomMillis": str(200 * lost),
                "correctedAllocatableMillis": str(92000 + 200 * lost), "exclusiveCpusNow": free,
                "exclusiveCpusCorrected": free + lost, "largestContainerCpus": free, "lostCpus": lost,
                "cpusPerCore": 2, "topologyPolicy": "restricted", "topologyScope": "container"},
        "storage": {"allocatableBytes": str(450 * GIB), "writableBytes": str(rng.randrange(50, 300) * GIB),
                    "correctedAllocatableBytes": str(380 * GIB), "promisedBytes": str(rng.randrange(40) * GIB)},
        "vmDisks": [{"pod": f"vms/virt-launcher-vm-{index}-{each}", "actualBytes": str(3 * GIB),
                     "promisedBytes": str(5 * GIB)} for each in range(rng.randrange(8))]}


def node(index):
    rng, name = random.Random(index), f"worker-{index:05}"
    now = datetime.datetime.now(datetime.timezone.utc) - datetime.timedelta(hours=is_stale(index))
    stamp = now.strftime("%Y-%m-%dT%H:%M:%SZ")
    conditions = {"MemoryPressure": False, "DiskPressure": False, "PIDPressure": False, "Ready": True,
                  CPU_CONDITION: has_phantom(index), DISK_CONDITION: False}
    resources = {"cpu": "92", "memory": "512Gi", "ephemeral-storage": "450Gi", "pods": "250", "hugepages-1Gi": "64Gi",
                 "hugepages-2Mi": "0", "devices.kubevirt.io/kvm": "1k"}
    labels = {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64",
              "node-role.kubernetes.io/worker": "", "topology.kubernetes.io/zone": f"zone-{index % 3}",
              **{f"feature.node.kubernetes.io/cpu-cpuid.FEATURE{each}": "true" for each in range(25)}}
    images = [f"images.example.test/team-{each % 9}/app-{each}" for each in rng.sample(range(400), IMAGES_PER_NODE)]
    return {
        "apiVersion": "v1", "kind": "Node",
        "metadata": {"name": name, "labels": labels, "annotations": {ANNOTATION: json.dumps(summary(index, rng))}},
        "spec": {"providerID": f"example://zone-{index % 3}/{name}"},
        "status": {
            "capacity": resources, "allocatable": resources,
            "addresses": [{"type": "Hostname", "address": name}],
            "conditions": [{"type": kind, "status": str(status), "reason": f"{kind}Is{status}",
                            "message": f"the last check found {kind} to be {status}",
                            "lastHeartbeatTime": stamp, "lastTransitionTime": stamp}
                           for kind, status in conditions.items()],
            "nodeInfo": {"kubeletVersion": "v1.34.3", "containerRuntimeVersion": "containerd://2.1.4",
                         "kernelVersion": "6.1.0", "osImage": "Debian GNU/Linux 12 (bookworm)"},
            "images": [{"names": [f"{image}@sha256:{hashlib.sha256(image.encode()).hexdigest()}", f"{image}:v1.2.3"],
                        "sizeBytes": rng.randrange(GIB)} for image in images]}}


def timed(action):
    started = time.monotonic()
    result = action()
    return time.monotonic() - started, result


def measure(plane, count, runs):
    api = plane.api
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        size = sum(pool.map(lambda index: len(json.dumps(api.create(node(index)))), range(count)))

    totals = answer(plane.headroom("nodes", "-o", "json"))["totals"]
    expected = {"nodes": count, "staleAgents": sum(map(is_stale, range(count))),
                "lostCpus": 2 * sum(map(has_phantom, range(count)))}
    if {key: totals[key] for key in expected} != expected:
        sys.exit(f"fleet_bench: wrong totals: {totals}, expected {expected}")

    seconds = []
    for _ in range(runs):
        elapsed, done = timed(lambda: plane.headroom("nodes"))
        if done.returncode != 1:
            sys.exit(f"fleet_bench: exit status {done.returncode}: {done.stderr}")
        seconds.append(elapsed)
    median = statistics.median(seconds)
    kubectl_seconds, _ = timed(lambda: plane.kubectl("get", "nodes", "-o", "name"))
    print(f"{count} Nodes of {size / count / 1024:.1f} KiB each, on a real API server")
    print(f"headroom nodes             {median:6.2f} s  (median of {runs}: {min(seconds):.2f} to {max(seconds):.2f};"
          f" target {TARGET_SECONDS} s)")
    print(f"kubectl get nodes -o name  {kubectl_seconds:6.2f} s  (reads the same whole objects)")
    return median


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=5000)
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    if min(arguments.nodes, arguments.runs) < 1:
        parser.error("--nodes and --runs must be at least 1")
    if not (BUILD / "headroom").exists():
        parser.error(f"{BUILD}/headroom is missing: build it first, or set HEADROOM_BUILD")
    with tempfile.TemporaryDirectory(prefix="headroom-fleet-") as directory:
        plane = ControlPlane(Path(directory) / "run")
        try:
            plane.up()
            return 0 if measure(plane, arguments.nodes, arguments.runs) < TARGET_SECONDS else 1
        finally:
            plane.down()


if __name__ == "__main__":
    sys.exit(main())
