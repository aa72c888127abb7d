"""`headroom report`: the CPU accounts and their findings. The answers are model-labelled."""
import json

import pytest

from clikit.directory import LAYOUTS, cgroups, checkpoint, kubelet, pods, report, static, topology, version
from clikit.objects import GI, MI, container, guaranteed, merged, pod, uid_of
from clikit.table import table
from clikit.topology import ONE_SOCKET, TWO_SOCKETS, machine

EIGHT = topology(machine())
WHOLE_CORES = EIGHT | static("0-1", "full-pcpus-only")
PINNED = pod("dns", container("400m"))
PARTITIONED = {"openshift-workload-pinning": "{}"}
RESERVATIONS = {"kubeReserved": {"cpu": "500m", "memory": "1Gi"}, "systemReserved": {"cpu": 1, "memory": "1Gi"}}
SIXTEEN = topology(machine(cores=8), hugepages=8 * GI)


@table("files, want", {
    "quantities round up to whole reserved CPUs": (
        SIXTEEN | kubelet(cpuManagerPolicy="static", **RESERVATIONS),
        {"cpu.allocatableMillis": 14500, "cpu.reservedCpus": "0-1", "memory.allocatableBytes": 55196 * MI}),
    "a list overrides the CPU quantities only": (
        SIXTEEN | static("0-3", **RESERVATIONS),
        {"cpu.allocatableMillis": 12000, "memory.allocatableBytes": 55196 * MI}),
    "a quantity reserves a whole core": (
        topology(ONE_SOCKET) | kubelet(cpuManagerPolicy="static", kubeReserved={"cpu": "1100m"}) | pods(),
        {"cpu.reservedCpus": "0,4", "cpu.allocatableMillis": 6900, "cpu.exclusiveCpusNow": 6}),
    "no policy gives no exclusive CPUs": (
        EIGHT | kubelet() | pods(),
        {"cpu.reservedCpus": "", "cpu.requestedMillis": 0, "cpu.exclusiveCpusNow": 0, "findings": []}),
    "one NUMA node bounds the largest container": (
        topology(TWO_SOCKETS) | static("0,1,6,7", topologyManagerPolicy="single-numa-node") | pods(),
        {"cpu.exclusiveCpusNow": 8, "cpu.largestContainerCpus": 4}),
    "a hybrid machine has one CPU per core": (
        topology([machine(cores=8)[0] + [(n,) for n in range(16, 24)]]) | static("0", "full-pcpus-only") | pods(),
        {"topology.cpus": 24, "topology.cores": 16, "cpu.exclusiveCpusNow": 22}),
    "a large machine": (
        topology(machine(4, 48)) | static("0-3") | pods(), {"topology.cores": 192, "cpu.exclusiveCpusNow": 380}),
})
def test_allocatable(tmp_path, files, want):
    report(tmp_path, files).expect(want | {"exit": 0})


def inits(*sizes):
    """A negative size is a sidecar."""
    return [container(abs(size), f"init{i}", sidecar=size < 0) for i, size in enumerate(sizes)]


def resized(spec, allocated, actual, infeasible=False):
    status = {"containerStatuses": [{"name": "app", "allocatedResources": {"cpu": allocated},
                                     "resources": {"requests": {"cpu": actual}}}]}
    if infeasible:
        status |= {"resize": "Infeasible",
                   "conditions": [{"type": "PodResizePending", "status": "True", "reason": "Infeasible"}]}
    return pod("p", container(spec), status=status)


@table("minor, item, millis", {
    "a limit stands in": (34, pod("p", container(limits={"cpu": "1.5"})), 1500),
    "an explicit zero stays": (34, pod("p", container("0", limits={"cpu": 2})), 0),
    "init containers among sidecars": (34, pod("p", container(1), init=inits(5, -1, -2, 5, -3)), 8000),
    "sidecars add up": (34, pod("p", container(1), init=inits(5, -1, -2, -3)), 7000),
    "overhead": (34, pod("p", container(2), container(3, "b"), init=inits(2), overhead={"cpu": 1}), 6000),
    "pod-level request": (34, pod("p", container(1), resources={"requests": {"cpu": 3}}), 3000),
    "pod-level limit alone": (34, pod("p", resources={"limits": {"cpu": 3}}), 3000),
    "pod-level limit over containers": (34, pod("p", container(1), resources={"limits": {"cpu": 3}}), 1000),
    "pod-level memory only": (34, pod("p", container(1), resources={"requests": {"memory": "1Gi"}}), 1000),
    "infeasible resize": (34, resized(6, 4, 2, infeasible=True), 4000),
    "resize up": (34, resized(4, 2, 2), 4000),
    "resize down": (34, resized(1, 1, 3), 3000),
    "resize before 1.32 reads allocated": (30, resized(1, 2, 3), 2000),
    "resize in 1.32 reads actual": (32, resized(6, 4, 2, infeasible=True), 2000),
    "pending": (34, pod("p", container(1), status={"phase": "Pending"}), 1000),
    "terminating": (34, merged(pod("p", container(1)), {"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}}),
                    1000),
    "succeeded": (34, pod("p", container(1), status={"phase": "Succeeded"}), 0),
    "failed": (34, pod("p", container(1), status={"phase": "Failed"}), 0),
    "on another node": (34, pod("p", container(1), nodeName="w1"), 0),
    "rounded up": (34, pod("p", container("0.0001")), 1),
    "an exponent": (34, pod("p", container("12e-1")), 1200),
})
def test_requests(tmp_path, minor, item, millis):
    assert report(tmp_path, version(minor) | pods(item, pod("idle")))["cpu.requestedMillis"] == millis


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_phantom_request_in_every_cgroup_layout(tmp_path, layout):
    files = WHOLE_CORES | pods(PINNED, pod("web")) | cgroups("0-7", layout, dns={"app": "0-1"}, web={"app": "0-7"})
    report(tmp_path, files | checkpoint("0-7")).expect({
        "exit": 1, "findings[].id": ["PhantomCpuRequest"], "findings[].pod": ["ns/dns"], "cpu.phantomMillis": 400,
        "cpu.correctedAllocatableMillis": 6400, "cpu.exclusiveCpusNow": 4, "cpu.exclusiveCpusCorrected": 6})


@pytest.mark.parametrize("shared, now, corrected", [("0", 6, 8), ("500m", 6, 6), ("1700m", 4, 6)])
def test_the_loss_is_a_step_function(tmp_path, shared, now, corrected):
    files = (topology(TWO_SOCKETS) | static("0,1,6,7", "full-pcpus-only") | pods(PINNED, pod("web", container(shared)))
             | cgroups("0-11", dns={"app": "0-1,6-7"}, web={"app": "0-11"}))
    report(tmp_path, files).expect({"cpu.exclusiveCpusNow": now, "cpu.exclusiveCpusCorrected": corrected})


@table("files, millis", {
    "a subset of the reservation": (pods(PINNED) | cgroups("0-7", dns={"app": "1"}), 400),
    "overhead alone": (pods(pod("dns", overhead={"cpu": "250m"})) | cgroups("0-7", dns={"app": "0-1"}), 250),
    "overlap": (pods(PINNED) | cgroups("0-7", dns={"app": "0-7"}), 0),
    "no request": (pods(pod("dns")) | cgroups("0-7", dns={"app": "0-1"}), 0),
    "only the pause container": (pods(PINNED) | cgroups("0-7", dns={"pause": "0-1", "app": "0-7"}), 0),
    "one container of two": (pods(pod("dns", container("1"), container("1", "b")))
                             | cgroups("0-7", dns={"app": "0-1", "b": "0-7"}), 0),
    "a shared pool that has shrunk": (
        pods(PINNED, pod("big", guaranteed(6))) | checkpoint("0-1", big={"app": "2-7"})
        | cgroups("0-7", dns={"app": "0-1"}, big={"app": "2-7"}), 0),
    "no cgroups": (pods(PINNED), None),
    "cgroup v1": (pods(PINNED) | {"cgroup/cpuset/kubepods/cpuset.cpus": "0-7\n"}, None),
})
def test_what_is_phantom(tmp_path, files, millis):
    report(tmp_path, WHOLE_CORES | files).expect({"cpu.phantomMillis": millis, "exit": 1 if millis else 0})


def test_a_static_pod_is_joined_by_its_mirror_and_its_cause_is_named(tmp_path):
    annotations = {"kubernetes.io/config.mirror": uid_of("dns"), "kubernetes.io/config.source": "file",
                   "target.workload.openshift.io/management": "{}"}
    itself = pod("dns", container("200m", memory="1Gi"), init=[container(name="render")], annotations=annotations)
    mirror = merged(itself, {"metadata": {"uid": "another"}})
    answer = report(tmp_path, WHOLE_CORES | PARTITIONED | version(31) | pods(mirror, itself)
                    | cgroups("0-7", dns={"app": "0-1"}))
    answer.expect({"cpu.requestedMillis": 200, "findings[].id": ["PhantomCpuRequest"]})
    assert "init container render" in answer["findings[].fix"][0]


BIG = pods(pod("big", guaranteed(2)))


@table("files, want", {
    "leaked init CPU": (
        topology(ONE_SOCKET) | static("0") | pods(pod("p", guaranteed(2), init=[guaranteed(1, "init")]))
        | checkpoint("0,2-3,6-7", p={"init": "4", "app": "1,5"}),
        {"findings[].id": ["LeakedInitCpus"], "cpu.correctedAllocatableMillis": 6000, "cpu.exclusiveCpusNow": 4}),
    "reused init CPUs": (
        WHOLE_CORES | pods(pod("p", guaranteed(2), init=[guaranteed(2, "init")]))
        | checkpoint("0-1,4-7", p={"init": "2-3", "app": "2-3"}), {"findings": [], "cpu.exclusiveCpusNow": 4}),
    "a large init container is charged": (
        WHOLE_CORES | pods(pod("p", guaranteed(2), init=[guaranteed(4, "init")]))
        | checkpoint("0-1,6-7", p={"init": "2-5", "app": "2-3"}),
        {"findings": [], "cpu.correctedAllocatableMillis": 6000}),
    "a sidecar is no leak": (
        WHOLE_CORES | pods(pod("p", guaranteed(2), init=[guaranteed(2, "side", sidecar=True)]))
        | checkpoint("0-1,6-7", p={"side": "2-3", "app": "4-5"}), {"findings": [], "cpu.exclusiveCpusNow": 2}),
    "stranded siblings": (
        topology(TWO_SOCKETS) | static("1,6", "full-pcpus-only") | pods(),
        {"exit": 0, "findings[].id": ["StrandedSiblings"], "findings[].severity": ["INFO"],
         "cpu.correctedAllocatableMillis": 8000, "cpu.exclusiveCpusNow": 8}),
    "siblings are usable without the option": (
        topology(TWO_SOCKETS) | static("1,6") | pods(), {"findings": [], "cpu.exclusiveCpusNow": 10}),
    "drift": (WHOLE_CORES | BIG | checkpoint("0-1,4-7", big={"app": "2-3"}) | cgroups("0-7", big={"app": "0-7"}),
              {"exit": 1, "findings[].id": ["CpusetDrift"], "findings[].pod": ["ns/big"]}),
    "exclusive on reserved": (
        WHOLE_CORES | BIG | checkpoint("2-7", big={"app": "0-1"}),
        {"findings[id=ExclusiveCpuOnReserved].severity": ["CRITICAL"],
         "findings[id=KubeletRestartUnsafe].severity": ["CRITICAL"]}),
    "the entry of a pod that is gone": (
        WHOLE_CORES | pods() | checkpoint("0-1,4-7", big={"app": "2-3"}) | cgroups("0-7")
        | {"cgroup/kubepods/cpuset.cpus.effective": "0-7"}, {"findings": [], "cpu.exclusiveCpusNow": 6}),
    "the entry of a pod that the list may lack": (
        WHOLE_CORES | pods() | checkpoint("0-1,4-7", big={"app": "2-3"}),
        {"exit": 3, "findings": [], "cpu.exclusiveCpusNow": None}),
})
def test_other_ways_that_cpus_go_missing(tmp_path, files, want):
    report(tmp_path, files).expect(want)


STRICT = static("0-1", "strict-cpu-reservation")
UPSTREAM_VECTOR = {"policyName": "none", "defaultCpuSet": "1-3", "checksum": 3610638499,
                   "entries": {"pod": {"container1": "4-6", "container2": "1-3"}}}


@table("files, cause", {
    "sound": (checkpoint("0-1,4-7", big={"app": "2-3"}), None),
    "not yet initialised": (checkpoint(""), None),
    "right checksum": (kubelet() | checkpoint("4-6", "none", 354655845), None),
    "right checksum with entries": (
        kubelet() | version(31) | {"cpu_manager_state": UPSTREAM_VECTOR}, None),
    "sound and strict": (STRICT | checkpoint("2-7"), None),
    "sound and partitioned": (PARTITIONED | checkpoint("2-7"), None),
    "version 4": ({"cpu_manager_state": {"data": json.dumps({"policyName": "static", "defaultCpuSet": "0-7"})}}, None),
    "wrong checksum": (checkpoint("0-7", checksum=1), "checksum"),
    "cut short": ({"cpu_manager_state": '{"policyName":"sta'}, "cannot be parsed"),
    "policy turned on": (checkpoint("", "none"), "policy"),
    "policy turned off": (kubelet() | checkpoint("0-7"), "policy"),
    "empty pool": (STRICT | checkpoint("", big={"app": "2-7"}), "empty"),
    "strictness turned off": (checkpoint("2-7"), "0-1 are not in the shared pool"),
    "strictness turned on": (STRICT | checkpoint("0-7"), "0-1 are in the shared pool"),
    "partitioning turned on": (PARTITIONED | checkpoint("0-7"), "0-1 are in the shared pool"),
    "assigned and shared": (checkpoint("0-7", big={"app": "2-3"}), "2-3 are in the shared pool"),
    "CPUs added": (checkpoint("0-5"), "6-7 are missing"),
    "CPUs removed": (checkpoint("0-9"), "8-9 are no longer online"),
})
def test_start_up_checks(tmp_path, files, cause):
    answer = report(tmp_path, WHOLE_CORES | BIG | files)
    assert [cause in text for text in answer["findings[id=KubeletRestartUnsafe].message"]] == ([True] if cause else [])
    # Where the running pod has no entry, the checkpoint counts as a source that failed.
    assert answer.status == (1 if cause else 3 if answer["sources[state=FAILED].name"] == ["checkpoint"] else 0)
    assert cause or (answer.status == 3) == (answer["cpu.exclusiveCpusNow"] is None)


@table("left_out, absent", {
    "topology": ("topology.xml", ["topology", "cpu.allocatableMillis", "cpu.exclusiveCpusNow"]),
    "kubelet": ("kubelet.yaml", ["cpu.reservedCpus", "cpu.allocatableMillis", "cpu.phantomMillis"]),
    "pods": ("pods.json", ["cpu.requestedMillis", "cpu.phantomMillis", "cpu.largestContainerCpus"]),
})
def test_a_file_left_out_is_no_failure_and_no_zero(tmp_path, left_out, absent):
    whole = report(tmp_path, WHOLE_CORES | pods())
    (tmp_path / left_out).unlink()
    answer = report(tmp_path, {})
    assert all(whole[path] is not None for path in absent)
    answer.expect({path: None for path in absent} | {"exit": 0})
    assert set(answer["notChecked"]) - set(whole["notChecked"])
