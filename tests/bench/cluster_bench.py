#!/usr/bin/python3
"""Times the commands about a cluster on real-sized files: cluster_bench.py [NODES]... Exits 1 on a missed target."""
import json
import os
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import yaml

import big_cluster
import real_sized

BUILD = Path(os.environ.get("HEADROOM_BUILD", Path(__file__).resolve().parents[2] / "build"))
REPLICAS = 10
MOST_GROWTH = 1.2  # for each time that the nodes grow
WHERE = "where pod.json --objects objects.json"
# Each command, with its target as a multiple of the CPU time of `where`.
COMMANDS = {
    WHERE: None,
    "nodes --objects objects.json": None,
    f"drain {big_cluster.node_name(0)} --objects objects.json": None,
    "drain --each --objects objects.json": 3,
    "plan chart.json --objects objects.json": None,
    "plan chart.json --lose 1 --objects objects.json": 3,
    "plan chart.json --lose 2 --objects objects.json": 3,
    f"plan chart.json --lose-label {real_sized.ZONE} --objects objects.json": 3,
    "where pod.json --objects objects.yaml": None,
}


def real_sized_pod(number, nodes):
    workload = number // REPLICAS
    pod = big_cluster.pod(workload, number % nodes)
    pod["metadata"] |= {"name": f"app-{workload}-5d8f7c9b6d-{number:06}", "uid": f"pod-{number}"}
    return real_sized.in_full(pod, f"app-{workload}", workload)


def objects(nodes):
    yield from map(big_cluster.node, range(nodes))
    yield from (real_sized_pod(number, nodes) for number in range(nodes * big_cluster.PODS_PER_NODE))


def deployment(index):
    pod = real_sized.in_full(big_cluster.pod(index, None), f"new-{index}", index)
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": f"new-{index}"},
            "spec": {"replicas": 15, "template": {"metadata": {"labels": pod["metadata"]["labels"]},
                                                  "spec": pod["spec"]}}}


def write_inputs(directory, nodes):
    """In the two forms that kubectl prints. The chart grows with the cluster."""
    with (directory / "objects.json").open("w") as as_json, (directory / "objects.yaml").open("w") as as_yaml:
        as_json.write('{"apiVersion": "v1", "items": [\n')
        as_yaml.write("apiVersion: v1\nitems:\n")
        for index, item in enumerate(objects(nodes)):
            text = json.dumps(item, indent=4)
            as_json.write(",\n" * bool(index) + textwrap.indent(text, " " * 8))
            as_yaml.write(yaml.dump([json.loads(text)], Dumper=yaml.CSafeDumper))
        as_json.write('], "kind": "List"}')
        as_yaml.write("kind: List\n")
    (directory / "pod.json").write_text(json.dumps(deployment(3)))
    (directory / "chart.json").write_text(json.dumps([deployment(index) for index in range(nodes // 10)]))


def measure(directory, command):
    """The CPU seconds and the peak in MiB, of the median of three runs."""
    runs = []
    for _ in range(3):
        done = subprocess.run(["/usr/bin/time", "-f", "%U %S %M", BUILD / "headroom", *command.split(), "-o", "json"],
                              capture_output=True, text=True, cwd=directory)
        assert done.returncode in (0, 1), done.stdout[:2000] + done.stderr
        user, system, kib = map(float, done.stderr.split()[-3:])
        runs.append((user + system, kib / 1024))
    return sorted(runs)[1]


def main(sizes):
    met, before = True, {}
    for nodes in sizes:
        with tempfile.TemporaryDirectory(dir="/var/tmp") as directory:
            write_inputs(Path(directory), nodes)
            print(f"{nodes} nodes, {Path(directory, 'objects.json').stat().st_size >> 20} MiB of JSON")
            costs = {command: measure(directory, command) for command in COMMANDS}
        for command, (seconds, mib) in costs.items():
            share = seconds / costs[WHERE][0]
            growth = seconds / nodes / before[command] if command in before else 1
            before[command] = seconds / nodes
            print(f"  {command:84} {seconds:6.2f} s {mib:4.0f} MiB, {share:.1f} times where", flush=True)
            met &= growth <= MOST_GROWTH and (nodes < 500 or share <= (COMMANDS[command] or share))
    return int(not met)


if __name__ == "__main__":
    sys.exit(main([int(each) for each in sys.argv[1:]] or [50, 500]))
