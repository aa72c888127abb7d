#!/usr/bin/python3
"""Times `drain`, `where` and `plan` on a file of 5,000 nodes and 150,000 pods. Exits 1 on a missed target."""
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import big_cluster

BUILD = Path(os.environ.get("HEADROOM_BUILD", Path(__file__).resolve().parents[2] / "build"))
NODES = 5000
DRAIN_SECONDS, DRAIN_MIB, WHERE_SECONDS = 5, 400, 3
PLAN_SECONDS, PLAN_MIB = 30, 512
RUNS = 3


def pods(crowded):
    """When `crowded`, every pod keeps its like off its node, and the first can go nowhere."""
    for number in range(NODES * big_cluster.PODS_PER_NODE):
        pod = big_cluster.pod(number, number // big_cluster.PODS_PER_NODE)
        if crowded:
            pod["spec"]["affinity"] = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [
                {"labelSelector": {"matchLabels": {"app": pod["metadata"]["labels"]["app"]}},
                 "topologyKey": "kubernetes.io/hostname"}]}}
        if crowded and number == 0:
            pod["spec"]["containers"][0]["resources"] = {"requests": {"cpu": "91"}}
        yield pod


def write_cluster(path, crowded):
    with path.open("w") as file:
        file.write('{"apiVersion": "v1", "items": [' + ",".join(json.dumps(big_cluster.node(i)) for i in range(NODES)))
        file.writelines("," + json.dumps(pod) for pod in pods(crowded))
        file.write('], "kind": "List"}')


def write_full_cluster(path, nodes):
    """No pod has room on any other node, so each is put to all of them."""
    full = {"requests": {"cpu": "3"}}
    items = [big_cluster.node(index) for index in range(nodes)] + [
        big_cluster.pod(number, number // big_cluster.PODS_PER_NODE, full)
        for number in range(nodes * big_cluster.PODS_PER_NODE)]
    path.write_text(json.dumps({"apiVersion": "v1", "items": items, "kind": "List"}))


def measure(verdict, *arguments):
    """The median of the seconds, and the highest peak in MiB."""
    runs = []
    for _ in range(RUNS):
        done = subprocess.run(["/usr/bin/time", "-f", "%e %M", BUILD / "headroom", *arguments, "-o", "json"],
                              capture_output=True, text=True)
        assert json.loads(done.stdout)["verdict"] == verdict, done.stdout[:2000] + done.stderr
        seconds, kib = done.stderr.split()[-2:]
        runs.append((float(seconds), int(kib) / 1024))
    return sorted(runs)[RUNS // 2][0], max(mib for _, mib in runs)


def main():
    met = True
    with tempfile.TemporaryDirectory(dir="/var/tmp") as directory:
        objects, manifest = Path(directory, "objects.json"), Path(directory, "pod.json")
        for name, crowded, verdict in [("plain", False, "COMPLETES"), ("anti-affinity, one stranded", True, "BLOCKED")]:
            write_cluster(objects, crowded)
            seconds, mib = measure(verdict, "drain", big_cluster.node_name(0), "--objects", objects)
            print(f"drain, {name}, {objects.stat().st_size >> 20} MiB of JSON: {seconds:.1f} s "
                  f"(target {DRAIN_SECONDS}), {mib:.0f} MiB (target {DRAIN_MIB})", flush=True)
            met &= seconds <= DRAIN_SECONDS and mib <= DRAIN_MIB
        reading = seconds
        whole = {"cpu": "8", "memory": "16Gi", "example.com/nic": "1"}
        pod = big_cluster.pod(0, None, {"requests": whole, "limits": whole})
        manifest.write_text(json.dumps(pod | {"status": None}))
        seconds, _ = measure("FITS", "where", manifest, "--objects", objects)
        print(f"where: {seconds:.1f} s, {max(seconds - reading, 0):.1f} s beyond a drain of the same file "
              f"(target {WHERE_SECONDS})")
        met &= seconds - reading <= WHERE_SECONDS
        template = {"metadata": {"labels": pod["metadata"]["labels"]}, "spec": pod["spec"]}
        manifest.write_text(json.dumps({"kind": "Deployment", "metadata": {"name": "new"},
                                        "spec": {"replicas": 1000, "template": template}}))
        seconds, mib = measure("REJECTED", "plan", manifest, "--lose", "1", "--objects", objects)
        print(f"plan of 1,000 replicas, --lose 1: {seconds:.1f} s (target {PLAN_SECONDS}), {mib:.0f} MiB "
              f"(target {PLAN_MIB})", flush=True)
        met &= seconds <= PLAN_SECONDS and mib <= PLAN_MIB
        seconds, mib = measure("BLOCKED", "drain", "--each", "--objects", objects)
        print(f"drain --each: {seconds:.1f} s, {mib:.0f} MiB")
        for nodes in (50, 500):
            write_full_cluster(objects, nodes)
            seconds, _ = measure("BLOCKED", "drain", "--each", "--objects", objects)
            print(f"drain --each, on a full cluster of {nodes} nodes: {seconds:.2f} s")
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
