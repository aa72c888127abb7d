#!/usr/bin/python3
"""The CPU time that `headroom where` takes, and costs a real API server: server_bench.py [NODES [PODS]]. Needs root.

With HEADROOM_OLD_BUILD, that build runs in turn with this one, and the status is 1 if a target against it is missed.
"""
import concurrent.futures
import json
import os
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cluster"))

import big_cluster  # noqa: E402
import cluster_bench  # noqa: E402
from lab.api import object_path  # noqa: E402
from lab.bare import bare_plane  # noqa: E402
from lab.host import BUILD  # noqa: E402

RUNS = 7
MOST_OF_OLD = 0.4


def fill(plane, nodes, pods):
    api = plane.api

    def add_pod(number):
        pod = cluster_bench.real_sized_pod(number, nodes)
        del pod["metadata"]["resourceVersion"], pod["metadata"]["uid"], pod["spec"]["serviceAccountName"]
        pod["metadata"]["namespace"] = f"team-{number // cluster_bench.REPLICAS % 20}"
        api.create(pod)
        api.patch(object_path(pod) + "/status", {"status": pod["status"]})

    for index in range(20):
        plane.add_namespace(f"team-{index}")
    for index in range(nodes):
        node = big_cluster.node(index)
        plane.add_node(big_cluster.node_name(index), node["metadata"]["labels"], node["status"]["allocatable"])
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(add_pod, range(pods)))


def server_seconds(plane):
    fields = Path(f"/proc/{plane.namespace.pid('apiserver')}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure(plane, build, manifest):
    """The CPU seconds of the client, and of the server meanwhile."""
    before = server_seconds(plane)
    done = plane.run("/usr/bin/time", "-f", "%U %S", Path(build, "headroom"), "where", manifest, "-n", "team-0")
    return sum(map(float, done.stderr.split()[-2:])), server_seconds(plane) - before


def main(nodes=500, pods=10_000):
    builds = [BUILD, *filter(None, [os.environ.get("HEADROOM_OLD_BUILD")])]
    with tempfile.TemporaryDirectory(prefix="headroom-server-") as directory, bare_plane(Path(directory)) as plane:
        fill(plane, nodes, pods)
        manifest = Path(directory, "pod.json")
        manifest.write_text(json.dumps(cluster_bench.deployment(3)))
        runs = [[measure(plane, build, manifest) for build in builds] for _ in range(RUNS)]
    # The server collects garbage in few of the runs, which a median would leave out.
    costs = [[statistics.mean(each) for each in zip(*of_build)] for of_build in zip(*runs)]
    print(f"where, on a real API server with {nodes} nodes and {pods} pods: the mean of {RUNS} runs")
    for build, (client, server) in zip(builds, costs):
        print(f"  client {client:5.2f} s, API server {server:5.2f} s: {build}")
    shares = [own / old for own, old in zip(*costs)] if len(costs) == 2 else []
    if shares:
        print(f"  {shares[0]:.2f} and {shares[1]:.2f} of the older build's; target {MOST_OF_OLD}")
    return int(any(each > MOST_OF_OLD for each in shares))


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
