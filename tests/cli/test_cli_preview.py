"""`headroom preview`, on node directories. The answers are model-labelled; recorded/preview-* are a real kubelet's."""
import json

import pytest

from clikit.cluster import FINISHED, as_input, says
from clikit.command import Answer, refusal, run
from clikit.directory import checkpoint, df, kubelet, pods, static, topology, write
from clikit.objects import GI, MI, container, guaranteed, merged, node, pod
from clikit.table import table
from clikit.topology import machine

MACHINE = topology(machine(sockets=2, cores=4), memory=64 * GI) | df()


def preview(tmp_path, files, change, *flags):
    write(tmp_path, change)
    return Answer("preview", tmp_path / next(iter(change)), "--from", write(tmp_path / "node", MACHINE | files), *flags)


def born(item, hour):
    return merged(item, {"metadata": {"creationTimestamp": f"2026-01-01T{hour:02}:00:00Z"}})


RESERVED = {"systemReserved": {"memory": "1Gi"}}
MORE = {"kubeReserved": {"memory": "2Gi"}}


@table("files, change, flags, kept", {
    "a whole file replaces": (kubelet(**RESERVED), kubelet(**MORE), [], 2 * GI),
    "a drop-in merges": (kubelet(**RESERVED), kubelet("50-more.conf", **MORE), [], 3 * GI),
    "so does a fragment": (kubelet(**RESERVED), {"more.yaml": MORE}, [], 3 * GI),
    "or any file, on request": (kubelet(**RESERVED), kubelet(**MORE), ["--drop-in"], 3 * GI),
    "and the other way": (kubelet(**RESERVED), kubelet("50-more.conf", **MORE), ["--replace"], 2 * GI),
    "the node's drop-ins stay": (kubelet() | kubelet("kubelet.conf.d/10.conf", **RESERVED), kubelet(**MORE), [],
                                 3 * GI),
    "a flag wins with its whole map": (kubelet() | {"kubelet.cmdline": "--config=a --kube-reserved=cpu=1"},
                                       kubelet(**MORE), [], 0),
    "a later drop-in of the node's wins": (kubelet() | kubelet("kubelet.conf.d/90.conf", **RESERVED),
                                           kubelet("20.conf", systemReserved={"memory": "5Gi"}), [], GI),
    "an earlier one does not": (kubelet() | kubelet("kubelet.conf.d/10.conf", **RESERVED),
                                kubelet("20.conf", systemReserved={"memory": "5Gi"}), [], 5 * GI),
    "null deletes": (kubelet(**RESERVED), kubelet("50.conf", systemReserved=None), [], 0),
})
def test_how_a_file_meets_the_nodes_configuration(tmp_path, files, change, flags, kept):
    preview(tmp_path, files | pods(), change, *flags).expect(
        {"exit": 0, "verdict": "SAFE", "nodes[].after.memoryBytes": [64 * GI - 100 * MI - kept]})


def test_which_was_assumed_is_said(tmp_path):
    assert says(preview(tmp_path, kubelet(), kubelet(cgroupDriver="systemd")), "assumptions", "whole file")
    answer = preview(tmp_path, kubelet(), kubelet("a.conf", cgroupDriver="systemd"))
    assert says(answer, "assumptions", "taken as a drop-in") and "cgroupDriver" in str(answer["nodes[].unknown"])


def test_a_partial_map_drops_thresholds_unless_it_is_merged(tmp_path):
    one = {"evictionHard": {"memory.available": "500Mi"}}
    preview(tmp_path, kubelet() | pods(), kubelet(**one)).expect({
        "exit": 1, "nodes[].kubeletStarts": [True], "nodes[].newFindings[].id": ["NoDiskThreshold"],
        "nodes[].droppedThresholds[]": ["imagefs.available", "imagefs.inodesFree", "nodefs.available",
                                        "nodefs.inodesFree"]})
    preview(tmp_path, {}, kubelet("a.conf", **one)).expect({"exit": 0, "nodes[].droppedThresholds[]": []})


def test_a_finding_that_would_clear(tmp_path):
    preview(tmp_path, kubelet(evictionHard={"memory.available": "500Mi"}) | pods(), kubelet()).expect(
        {"exit": 0, "nodes[].clearedFindings[].id": ["NoDiskThreshold"]})


PINNED = static("0-1") | pods(pod("db", guaranteed(4))) | checkpoint("0-1,6-15", db={"app": "2-5"})


@table("change, causes, checkpoints", {
    "nothing changes": (static("0-1"), [], []),
    "free CPUs are reserved": (static("0-1,6-7"), [], []),
    "assigned ones are": (static("0-3"), ["ReservedCpusChanged"], ["cpu_manager_state"]),
    "another policy": (kubelet(), ["CpuPolicyChanged"], ["cpu_manager_state"]),
    "CPUs that it lacks": (static("0,99"), ["ReservedCpusOffline"], []),
    "a misspelt option": (static("0-1", "full-pcpu-only"), ["UnknownOption"], []),
    "an alpha option": (static("0-1", "align-by-socket"), ["OptionNotAvailable"], []),
    "with its gate": (static("0-1", "align-by-socket", featureGates={"CPUManagerPolicyAlphaOptions": True}), [], []),
    "a value that it cannot load": (kubelet(evictionHard={"nodefs.free": "1%"}), ["InvalidConfiguration"], []),
})
def test_whether_the_kubelet_starts(tmp_path, change, causes, checkpoints):
    preview(tmp_path, PINNED, change).expect({
        "exit": int(bool(causes)), "nodes[].kubeletStarts": [not causes], "nodes[].reasons[].code": causes,
        "nodes[].checkpointsToRemove[]": checkpoints})


@table("settings, words", {
    "options with no policy": ({"cpuManagerPolicyOptions": {"full-pcpus-only": "true"}}, "takes no"),
    "a number for a string": ({"kubeReserved": {"cpu": 1}}, "values are in quotes"),
    "a string for a number": ({"maxPods": "50"}, "a whole number, not in quotes"),
    "another version": ({"apiVersion": "kubelet.config.k8s.io/v1"}, "apiVersion"),
    "reserved CPUs and a cgroup": ({"reservedSystemCPUs": "0", "kubeReservedCgroup": "/kube"}, "cannot go with"),
    "no such level": ({"enforceNodeAllocatable": ["pod"]}, "no such level"),
    "a level with no cgroup": ({"enforceNodeAllocatable": ["system-reserved"]}, "needs systemReservedCgroup"),
    "enforcement with no cgroups": ({"cgroupsPerQOS": False}, "needs cgroupsPerQOS"),
    "a high mark below the low one": ({"imageGCHighThresholdPercent": 50}, "must rise"),
})
def test_settings_that_the_kubelet_refuses(tmp_path, settings, words):
    answer = preview(tmp_path, kubelet() | pods(), kubelet(**settings))
    answer.expect({"exit": 1, "nodes[].kubeletStarts": [False], "nodes[].reasons[].code": ["InvalidConfiguration"]})
    assert says(answer, "nodes[].reasons[].message", words)


def test_what_the_running_kubelet_has_is_not_invalid(tmp_path):
    enforced = kubelet(enforceNodeAllocatable=["pods", "kube-reserved"])
    preview(tmp_path, enforced | pods(), kubelet("a.conf", maxPods=50)).expect({"verdict": "SAFE"})


def test_whole_cpus_once_the_checkpoint_has_gone(tmp_path):
    preview(tmp_path, PINNED, static("0-3")).expect({
        "nodes[].before.exclusiveCpus": [14], "nodes[].before.exclusiveCpusLeft": [10],
        "nodes[].after.exclusiveCpus": [12], "nodes[].after.exclusiveCpusLeft": [8], "nodes[].displacedPods[]": []})


OLD, YOUNG = born(pod("z-old", container(memory="20Gi")), 1), born(pod("a-young", container(memory="20Gi")), 2)
LARGE = static("0-1", "full-pcpus-only") | pods(pod("db", guaranteed(8))) | checkpoint("0-1,10-15", db={"app": "2-9"})


@table("files, change, displaced, codes", {
    "the younger gives way": (kubelet() | pods(OLD, YOUNG), kubelet(kubeReserved={"memory": "30Gi"}), ["ns/a-young"],
                              ["OutOfmemory"]),
    "unless it is critical": (kubelet() | pods(OLD, merged(YOUNG, {"spec": {"priority": 2000000000}})),
                              kubelet(kubeReserved={"memory": "30Gi"}), ["ns/z-old"], ["OutOfmemory"]),
    "too many pods": (kubelet() | pods(OLD, YOUNG), kubelet(maxPods=1), ["ns/a-young"], ["OutOfpods"]),
    "half a core": (static("0-1") | pods(pod("db", guaranteed(3))) | checkpoint("0-1,5-15", db={"app": "2-4"}),
                    static("0-1", "full-pcpus-only"), ["ns/db"], ["SMTAlignmentError"]),
    "more whole cores than are free beside it": (LARGE, static("0-1", "full-pcpus-only"), ["ns/db"],
                                                 ["SMTAlignmentError"]),
    "which 1.37 no longer minds": (LARGE | {"node.json": node(version="v1.37.0")}, static("0-1", "full-pcpus-only"),
                                   [], []),
    "CPUs on two NUMA nodes": (static("0-1") | pods(pod("db", guaranteed(4))) | checkpoint("0-5,10-15",
                                                                                           db={"app": "6-9"}),
                               static("0-1", topologyManagerPolicy="single-numa-node"), ["ns/db"],
                               ["TopologyAffinityError"]),
})
def test_pods_that_would_no_longer_fit(tmp_path, files, change, displaced, codes):
    preview(tmp_path, files, change).expect({"exit": int(bool(displaced)), "nodes[].kubeletStarts": [True],
                                             "nodes[].displacedPods[]": displaced, "nodes[].reasons[].code": codes})


def profile(**spec):
    return {"profile.yaml": {"kind": "PerformanceProfile", "metadata": {"name": "du"},
                             "spec": merged({"cpu": {"reserved": "0-1", "isolated": "4-11"},
                                            "nodeSelector": {"pool": "du"}}, spec)}}


@table("spec, cpus, pages", {
    "reservations alone": ({}, 14, 0),
    "huge pages": ({"hugepages": {"pages": [{"size": "1G", "count": 8}]}}, 14, 8),
    "offlined CPUs": ({"cpu": {"offlined": "12-15"}}, 10, 0),
    "CPUs that pinned pods share": ({"cpu": {"shared": "2-3"}, "workloadHints": {"mixedCpus": True}}, 12, 0),
    "nosmt": ({"cpu": {"reserved": "0"}, "additionalKernelArgs": ["nosmt"]}, 7, 0),
})
def test_a_profile_reboots_the_node_and_so_needs_no_checkpoint(tmp_path, spec, cpus, pages):
    preview(tmp_path, PINNED, profile(**spec)).expect({
        "exit": 0, "nodes[].kubeletStarts": [True], "nodes[].after.cpuMillis": [cpus * 1000],
        "nodes[].after.memoryBytes": [(64 - pages) * GI - 1100 * MI],
        "nodes[].after.hugepages": [{"hugepages-1Gi": str(pages * GI)} if pages else {}]})


def test_a_kernel_argument_that_shapes_the_machine_is_named(tmp_path):
    assert "maxcpus" in str(preview(tmp_path, PINNED, profile(additionalKernelArgs=["maxcpus=4"]))["nodes[].unknown"])


def test_a_profile_with_more_pages_than_memory(tmp_path):
    answer = preview(tmp_path, PINNED, profile(hugepages={"pages": [{"size": "1G", "count": 80}]}))
    assert answer.status == 1 and says(answer, "nodes[].reasons[].message", "huge pages")


def in_pool(name, pool, memory="64Gi"):
    room = {"cpu": "16", "memory": memory, "pods": "110"}
    return merged(node(name, labels={"pool": pool}, allocatable=room), {"status": {"capacity": room}})


POOLS = as_input(in_pool("a", "du"), in_pool("b", "du"), in_pool("c", "du", "32Gi"), in_pool("d", "web"), FINISHED)


def test_nodes_with_one_outcome_share_an_entry_and_those_unread_are_unknown(tmp_path):
    path = write(tmp_path, kubelet(**MORE)) / "kubelet.yaml"
    Answer("preview", path, "-l", "pool=du", "--objects", "-", input=POOLS).expect({
        "exit": 3, "nodes[].name": ["a", "b", "c"], "nodes[].kubeletStarts": [],
        "nodes[name=c].after.memoryBytes": [30 * GI - 100 * MI]})
    lines = run("preview", path, "-l", "pool=du", "--objects", "-", input=POOLS).stdout.splitlines()
    assert [each for each in lines[1:] if each.startswith("UNKNOWN")] == ["UNKNOWN  a, b", "UNKNOWN  c"]


def test_a_profile_chooses_its_own_nodes(tmp_path):
    Answer("preview", write(tmp_path, profile()) / "profile.yaml", "--objects", "-", input=POOLS).expect(
        {"exit": 3, "nodes[].name": ["a", "b", "c"]})


@pytest.mark.parametrize("text, words", [("kind: Pod", "no KubeletConfiguration"), ("a: [", "new.yaml"),
                                         ("kind: KubeletConfig\nspec: {kubeletConfig: {maxPods: 9}}", "--selector")])
def test_a_bad_file_is_refused(tmp_path, text, words):
    assert words in refusal("preview", write(tmp_path, {"new.yaml": text}) / "new.yaml", "--objects", "-", input=POOLS)


def test_an_edit_that_waits_on_disk_is_previewed_in_the_report(tmp_path):
    capture = json.loads(run("capture", "--from", write(tmp_path, MACHINE | kubelet() | pods(OLD, YOUNG))).stdout)
    capture["kubelet"]["configAfterRestart"] = capture["kubelet"]["config"] | {"maxPods": 1}
    Answer("report", "--from", "-", input=json.dumps(capture)).expect(
        {"exit": 1, "afterRestart.displacedPods": ["ns/a-young"], "afterRestart.after.pods": 1})
    assert "Would not fit: ns/a-young" in run("report", "--from", "-", input=json.dumps(capture)).stdout
