"""`headroom fit` on constructed nodes. The answers are model-labelled."""
import json
import shutil
from pathlib import Path

import pytest
import yaml

from clikit.command import Answer, refusal
from clikit.directory import checkpoint, df, kubelet, pods, static, topology, write
from clikit.objects import GI, container, guaranteed, node, pod
from clikit.table import table
from clikit.topology import ONE_SOCKET, TWO_SOCKETS, machine

A = topology(ONE_SOCKET) | pods()
B = topology(TWO_SOCKETS) | pods()
PLAIN = A | kubelet()


def fit(tmp_path, files, manifest, *flags):
    text = manifest if isinstance(manifest, str) else json.dumps(manifest)
    return Answer("fit", "-", "--from", write(tmp_path, files), *flags, input=text)


def new(*containers, **spec):
    return pod("new", *containers, **spec)


def three_free_on_each(policy, **fields):
    return B | static("0-3,6-7", topologyManagerPolicy=policy, **fields)


@table("files, manifest, cpus", {
    "a whole core": (A | static("0"), new(guaranteed(2)), {"app": "1,5"}),
    "the broken core first": (A | static("0"), new(guaranteed(1)), {"app": "4"}),
    "a whole socket": (B | static("1"), new(guaranteed(6)), {"app": "0,2,4,6,8,10"}),
    "an init CPU gets no preference": (A | static("0"), new(guaranteed(2), init=[guaranteed(1, "init")]),
                                       {"init": "4", "app": "1,5"}),
    "a sidecar keeps its CPUs": (A | static("0,4"), new(guaranteed(2), init=[guaranteed(2, "side", sidecar=True)]),
                                 {"side": "1,5", "app": "2,6"}),
    "limits alone are Guaranteed": (A | static("0,4"), new(container(limits={"cpu": 2, "memory": "1Gi"})),
                                    {"app": "1,5"}),
    "a fraction is shared": (A | static("0,4"), new(guaranteed(2), guaranteed("1500m", "b")), {"app": "1,5"}),
    "Burstable is shared": (A | static("0"), new(container(2)), {}),
    "pod-level resources are shared": (
        A | static("0"), new(guaranteed(2), resources={"limits": {"cpu": 2, "memory": "1Gi"}}), {}),
    "no policy": (PLAIN, new(guaranteed(2)), {}),
    "best-effort spans nodes": (three_free_on_each("best-effort"), new(guaranteed(4)), {"app": "4-5,10-11"}),
    "containers on their own nodes": (three_free_on_each("single-numa-node"), new(guaranteed(3), guaranteed(3, "b")),
                                      {"app": "4,8,10", "b": "5,9,11"}),
    "34 NUMA nodes": (topology(machine(34, 2)) | pods() | static("0", topologyManagerPolicy="restricted"),
                      new(guaranteed(8)), {"app": "4-11"}),
    "memory pressure spares Burstable": (PLAIN | {"node.json": node(states={"MemoryPressure": True})},
                                         new(container(1)), {}),
    "disk pressure spares the critical": (PLAIN | df(GI), new(priorityClassName="system-node-critical"), None),
})
def test_admitted(tmp_path, files, manifest, cpus):
    want = {"verdict": "AT_RISK", "exit": 1} if cpus is None else {"verdict": "FITS", "exit": 0, "cpus": cpus}
    fit(tmp_path, files, manifest).expect(want)


@table("files, manifest, code", {
    "half a core": (A | static("0,4", "full-pcpus-only"), new(guaranteed(1)), "SMTAlignmentError"),
    "four threads": (topology(machine(1, 8, 4)) | static("0-3", "full-pcpus-only"), new(guaranteed(14)),
                     "SMTAlignmentError"),
    "too few whole cores": (B | static("1,6", "full-pcpus-only"), new(guaranteed(10)), "SMTAlignmentError"),
    "no credit for init CPUs": (A | static("0,4", "full-pcpus-only"), new(guaranteed(4), init=[guaranteed(4, "init")]),
                                "SMTAlignmentError"),
    "the CPU Manager comes before the sum": (A | static("0"), new(guaranteed(8)), "UnexpectedAdmissionError"),
    "assigned CPUs": (A | static("0") | pods(pod("p", guaranteed(6))) | checkpoint("0,4", p={"app": "1-3,5-7"}),
                      new(guaranteed(2)), "UnexpectedAdmissionError"),
    "restricted": (three_free_on_each("restricted"), new(guaranteed(4)), "TopologyAffinityError"),
    "single NUMA node": (three_free_on_each("single-numa-node"), new(guaranteed(4)), "TopologyAffinityError"),
    "pod scope": (three_free_on_each("single-numa-node", topologyManagerScope="pod"),
                  new(guaranteed(2), guaranteed(2, "b")), "TopologyAffinityError"),
    "overhead": (A | static("0,4"), new(guaranteed(6), overhead={"cpu": "1m"}), "OutOfcpu"),
    "memory": (PLAIN, new(container(memory="64Gi")), "OutOfmemory"),
    "huge pages": (PLAIN, new(container(hugepages_2Mi="2Mi")), "OutOfhugepages-2Mi"),
    "storage": (PLAIN | df(), new(container(ephemeral_storage="90Gi")), "OutOfephemeral-storage"),
    "pods": (A | kubelet(maxPods=1) | pods(pod("p")), new(), "OutOfpods"),
    "a device": (PLAIN | {"node.json": node(allocatable={"a.test/gpu": 1})}, new(container(limits={"a.test/gpu": 2})),
                 "OutOfa.test/gpu"),
    "disk pressure": (PLAIN | df(GI), new(tolerations=[{"operator": "Exists"}]), "Evicted"),
    "memory pressure": (PLAIN | {"node.json": node(states={"MemoryPressure": True})}, new(), "Evicted"),
    "a selector": (PLAIN | {"node.json": node()}, new(nodeSelector={"gpu": "yes"}), "NodeAffinity"),
})
def test_rejected(tmp_path, files, manifest, code):
    answer = fit(tmp_path, files, manifest)
    answer.expect({"exit": 1, "verdict": "REJECTED", "reasons[].code": [code], "cpus": {}})
    assert answer["fix"]


@table("files, manifest, flags, verdict, status", {
    "writes that just fit": (PLAIN | df(16106128000 + GI), new(), ["--writes", "1Gi"], "FITS", 0),
    "writes that cross": (PLAIN | df(16106128000 + GI - 1), new(), ["--writes", "1Gi"], "AT_RISK", 1),
    "the last shared CPU": (A | static("0,4", "strict-cpu-reservation"), new(guaranteed(6)), [], "AT_RISK", 1),
    "reserved CPUs stay shared": (A | static("0,4"), new(guaranteed(6)), [], "FITS", 0),
    "an unknown option": (A | static("0", "brand-new"), new(guaranteed(2)), [], "UNKNOWN", 3),
    "which cannot matter": (A | static("0", "brand-new"), new(container(2)), [], "FITS", 0),
    "a device on some NUMA node": (
        three_free_on_each("restricted"), new(container(limits={"cpu": 1, "memory": "1Gi", "a.test/nic": 1})), [],
        "UNKNOWN", 3),
    "files left out": (df(), new(guaranteed(2)), [], "FITS", 0),
})
def test_risks_and_doubts(tmp_path, files, manifest, flags, verdict, status):
    fit(tmp_path, files, manifest, *flags).expect({"verdict": verdict, "exit": status})


TEMPLATE = {"template": {"spec": {"containers": [guaranteed(2)]}}}


@pytest.mark.parametrize("kind, spec", [("Deployment", TEMPLATE), ("CronJob", {"jobTemplate": {"spec": TEMPLATE}})])
def test_a_workload_among_other_documents(tmp_path, kind, spec):
    text = yaml.safe_dump_all([{"kind": "Service"}, {"kind": kind, "metadata": {"name": "web"}, "spec": spec}])
    fit(tmp_path, A | static("0"), text).expect({"pod": "default/web", "cpus": {"app": "1,5"}})


def test_a_runtime_class_in_the_file_gives_its_overhead(tmp_path):
    kata = {"kind": "RuntimeClass", "metadata": {"name": "kata"}, "overhead": {"podFixed": {"cpu": "250m"}}}
    text = yaml.safe_dump_all([new(guaranteed(6), runtimeClassName="kata"), kata])
    fit(tmp_path, A | static("0,4"), text).expect({"reasons[].code": ["OutOfcpu"], "largest.exclusiveCpus": 5})


@table("manifest, cause", {
    "a bad quantity": (new(container(memory="1 GB")), "1 GB"),
    "a request above its limit": (new(container(2, limits={"cpu": 1})), "above its limit"),
    "a repeated name": (new(container(), container()), "two containers"),
    "two pods": ([new(), new()], "2 pods"),
    "a VM": ({"kind": "VirtualMachine"}, "spec.template.spec.domain"),
    "no pod": ({"kind": "Service"}, "no Pod"),
})
def test_bad_manifests(tmp_path, manifest, cause):
    assert cause in refusal("fit", "-", "--from", write(tmp_path, PLAIN), input=json.dumps(manifest))


@pytest.mark.parametrize("version, labels, cpus", [
    ("v1.34.3", {}, "4-5,12"), ("v1.33.13", {}, "3-4,11"),
    ("v1.33.13", {"node.openshift.io/os_id": "rhcos"}, "4-5,12")])
def test_openshift_aligns_an_odd_request_to_a_cache_a_release_early(tmp_path, version, labels, cpus):
    """One core is left in the first of two caches."""
    shutil.copy(Path(__file__).parent / "cases/l3-odd-request/topology.xml", tmp_path)
    write(tmp_path, static("0-2,8-10", "prefer-align-cpus-by-uncorecache") | pods() | {
        "node.json": node(version=version, labels=labels), "new.json": pod("new", guaranteed(3))})
    Answer("fit", "new.json", "--from", ".", cwd=tmp_path).expect({"cpus.app": cpus})
