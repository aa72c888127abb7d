"""`headroom fit` on a KubeVirt VM's manifest. But for the recorded launchers, the answers are model-labelled."""
import json
import re
from pathlib import Path

import pytest

from clikit.cluster import KUBEVIRT_DEVICES, KUBEVIRT_LABELS, as_input, says, vm_manifest
from clikit.command import Answer, refusal
from clikit.directory import pods, static, topology, write
from clikit.objects import GI, kubevirt, merged, node
from clikit.table import table
from clikit.topology import machine

PARITY = {"alpha.kubevirt.io/EmulatorThreadCompleteToEvenParity": ""}


def host(*options, **allocatable):
    amounts = {"cpu": "14", "memory": "32Gi", "pods": "110", "ephemeral-storage": "90Gi", "hugepages-1Gi": "8Gi",
               **KUBEVIRT_DEVICES} | allocatable
    return (topology(machine(cores=8), hugepages=8 * GI) | static("0-1", *options) | pods()
            | {"node.json": node(labels=KUBEVIRT_LABELS, allocatable=amounts)})


def fit(tmp_path, files, *objects):
    return Answer("fit", "-", "--from", write(tmp_path, files), input=as_input(*objects))


def pinned(annotations=None, kind="VirtualMachine", **cpu):
    return vm_manifest(kind, annotations, cpu={"dedicatedCpuPlacement": True} | cpu)


@table("objects, cpus", {
    "cores": ([pinned(cores=4)], "2-5"),
    "an instance": ([pinned(kind="VirtualMachineInstance", cores=4)], "2-5"),
    "sockets, cores and threads": ([pinned(sockets=2, cores=2, threads=2)], "2-9"),
    "a request in place of a topology": (
        [vm_manifest(cpu={"dedicatedCpuPlacement": True}, resources={"requests": {"cpu": "2"}})], "2-3"),
    "an emulator thread": ([pinned(cores=4, isolateEmulatorThread=True)], "2-6"),
    "completed to even parity": ([pinned(PARITY, cores=4, isolateEmulatorThread=True)], "2-7"),
    "even already": ([pinned(PARITY, cores=3, isolateEmulatorThread=True)], "2-5"),
    "parity without the thread": ([pinned(PARITY, cores=4)], "2-5"),
    "parity for the whole cluster": (
        [pinned(cores=4, isolateEmulatorThread=True),
         merged(kubevirt(developerConfiguration={"featureGates": ["AlignCPUs"]}),
                {"metadata": {"annotations": PARITY}})],
        "2-7"),
    "shared CPUs": ([vm_manifest(cpu={"cores": 4})], None),
})
def test_exclusive_cpus(tmp_path, objects, cpus):
    fit(tmp_path, host(), *objects).expect({"verdict": "FITS", "cpus": {"compute": cpus} if cpus else {}})


def paged(guest, size="1Gi"):
    return vm_manifest(memory={"guest": guest, "hugepages": {"pageSize": size}})


@table("files, objects, code", {
    "an odd thread on whole cores": (host("full-pcpus-only"), [pinned(cores=4, isolateEmulatorThread=True)],
                                     "SMTAlignmentError"),
    "an even one": (host("full-pcpus-only"), [pinned(PARITY, cores=4, isolateEmulatorThread=True)], None),
    "ten vCPUs share a CPU": (host(), [vm_manifest(cpu={"cores": 128})], None),
    "unless the cluster says otherwise": (
        host(), [vm_manifest(cpu={"cores": 128}), kubevirt(developerConfiguration={"cpuAllocationRatio": 4})],
        "OutOfcpu"),
    "memory with its overhead": (host(), [vm_manifest(memory={"guest": "31Gi"})], None),
    "no room for the overhead": (host(), [vm_manifest(memory={"guest": "32600Mi"})], "OutOfmemory"),
    "huge pages take no plain memory": (host(memory="1Gi"), [paged("8Gi")], None),
    "but their overhead does": (host(memory="200Mi"), [paged("8Gi")], "OutOfmemory"),
    "too few huge pages": (host(), [paged("9Gi")], "OutOfhugepages-1Gi"),
    "pages of another size": (host(), [paged("2Gi", "2Mi")], "OutOfhugepages-2Mi"),
})
def test_verdicts(tmp_path, files, objects, code):
    answer = fit(tmp_path, files, *objects)
    assert (answer["verdict"], answer["reasons[].code"][:1]) == (("REJECTED", [code]) if code else ("FITS", []))


def as_amounts(requests):
    """CPU in thousandths, and the rest in bytes or devices."""
    units = {"": 1, "m": 0.001, "k": 10**3, "M": 10**6, "G": 10**9, "Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30}
    parts = {name: re.fullmatch(r"(\d+)(\D*)", text).groups() for name, text in requests.items() if name != "pods"}
    return {name: round(int(number) * units[unit] * (1000 if name == "cpu" else 1))
            for name, (number, unit) in parts.items() if int(number)}


@pytest.mark.parametrize("path", sorted(Path(__file__).parent.glob("recorded/launchers/*")), ids=lambda each: each.stem)
def test_the_launchers_that_kubevirt_rendered(tmp_path, path):
    cases = [json.loads(line) for line in path.read_text().splitlines()]
    got = [fit(tmp_path, host(), *each["objects"])["demand"] for each in cases]
    assert cases and [each | {"requests": as_amounts(each["requests"])} for each in got] == [
        each["demand"] for each in cases]


@table("objects, words", {
    "no KubeVirt object": ([], "the defaults of 1.9 are assumed"),
    "an older release": ([kubevirt("v1.2.0")], "an estimate for KubeVirt 1.2.0"),
    "a later one": ([kubevirt("v1.10.0")], "an estimate for KubeVirt 1.10.0"),
    "a known one": ([kubevirt("v1.6.0")], None),
})
def test_what_is_assumed_of_kubevirt_is_said(tmp_path, objects, words):
    said = [each for each in fit(tmp_path, host(), vm_manifest(), *objects)["notChecked"] if "KubeVirt" in each]
    assert [words in each for each in said] == ([True] if words else [])


@pytest.mark.parametrize("release, in_demand", [("v1.8.0", True), ("v1.9.0", False)])
def test_a_networks_device_counts_whoever_adds_it(tmp_path, release, in_demand):
    network = {"kind": "NetworkAttachmentDefinition",
               "metadata": {"name": "fast", "annotations": {"k8s.v1.cni.cncf.io/resourceName": "a.test/vf"}}}
    guest = vm_manifest(spec={"networks": [{"name": "a", "multus": {"networkName": "fast"}}]},
                        devices={"interfaces": [{"name": "a", "sriov": {}}]})
    answer = fit(tmp_path, host(**{"a.test/vf": "0"}), guest, network, kubevirt(release))
    answer.expect({"reasons[].code": ["OutOfa.test/vf"]})
    assert ("a.test/vf" in answer["demand.requests"]) == in_demand != says(answer, "warnings", "a.test/vf")


def typed(kind, name, **spec):
    return {"apiVersion": "instancetype.kubevirt.io/v1beta1", "kind": kind, "metadata": {"name": name}, "spec": spec}


UNSIZED = {"runStrategy": "Always", "template": {"spec": {"domain": {"devices": {}}}}}
SIZED = vm_manifest(cpu={"sockets": 4, "dedicatedCpuPlacement": True}, memory={"guest": "2Gi"},
                    devices={"autoattachGraphicsDevice": False})
SIZE = {"cpu": {"guest": 4, "dedicatedCPUPlacement": True}, "memory": {"guest": "2Gi"}}
HEADLESS = typed("VirtualMachineClusterPreference", "server", devices={"preferredAutoattachGraphicsDevice": False})


@table("kind, spec, others", {
    "the cluster's instancetype": (
        "VirtualMachine", UNSIZED | {"instancetype": {"name": "large"}, "preference": {"name": "server"}},
        [typed("VirtualMachineClusterInstancetype", "large", **SIZE), HEADLESS]),
    "a namespace's": (
        "VirtualMachine", UNSIZED | {"instancetype": {"name": "large", "kind": "VirtualMachineInstancetype"},
                                     "preference": {"name": "server"}},
        [typed("VirtualMachineInstancetype", "large", **SIZE), HEADLESS]),
    "a pool": ("VirtualMachinePool", {"replicas": 2, "virtualMachineTemplate": {"spec": SIZED["spec"]}}, []),
    "a replica set": ("VirtualMachineInstanceReplicaSet", {"replicas": 2, "template": SIZED["spec"]["template"]}, []),
})
def test_each_way_to_write_a_vm_gives_the_same_launcher(tmp_path, kind, spec, others):
    demand = fit(tmp_path, host(), SIZED | {"kind": kind, "spec": spec}, *others)["demand"]
    assert demand == fit(tmp_path, host(), SIZED)["demand"] and demand["qos"] == "Guaranteed"


@pytest.mark.parametrize("manifest, named", [
    (vm_manifest(cpu={"dedicatedCPUPlacement": True}), "spec.template.spec.domain.cpu.dedicatedCPUPlacement"),
    (vm_manifest("VirtualMachineInstance", cpus={"cores": 2}), "spec.domain.cpus"),
    (vm_manifest(memory={"guest": "1Gi", "hugePages": {"pageSize": "1Gi"}}), "hugePages"),
    (vm_manifest(memory={"guest": "1Gi", "hugepages": {"pagesize": "1Gi"}}), "hugepages.page"),
    (vm_manifest(resources={"requests": {"memroy": "1Gi"}}), "memroy"),
    (vm_manifest(devices={"gpu": [{"name": "a", "deviceName": "a.test/gpu"}]}), "devices.gpu"),
    (vm_manifest(spec={"nodeselector": {"a": "b"}}), "nodeselector"),
    (merged(vm_manifest(), {"spec": {"nodeSelector": {"a": "b"}}}), "spec.nodeSelector"),
    (vm_manifest(cpu={"cores": "many"}), "cores"),
    (vm_manifest(memory={"guest": "4 GB"}), "4 GB"),
    (vm_manifest(memory={}), "no memory"),
    (merged(vm_manifest(), {"spec": {"instancetype": {"name": "u1.large"}}}), "virtctl expand"),
], ids=lambda each: each if isinstance(each, str) else "")
def test_a_mistake_is_refused_by_name(tmp_path, manifest, named):
    assert named in refusal("fit", "-", "--from", write(tmp_path, host()), input=json.dumps(manifest))


@table("preference, domain, words", {
    "too small for its preference": ({"requirements": {"memory": {"guest": "4Gi"}}}, {}, "preference requires"),
    "too few CPUs for it": ({"requirements": {"cpu": {"guest": 6}}}, {}, "preference requires"),
    "two CPU models": ({}, {"cpu": {"model": "Skylake"}}, "CPU model"),
})
def test_an_expansion_that_kubevirt_refuses(tmp_path, preference, domain, words):
    spec = merged(UNSIZED, {"instancetype": {"name": "a"}, "preference": {"name": "a"},
                            "template": {"spec": {"domain": domain}}})
    objects = [SIZED | {"spec": spec}, typed("VirtualMachineClusterPreference", "a", **preference),
               typed("VirtualMachineClusterInstancetype", "a", **merged(SIZE, {"cpu": {"model": "EPYC"}}))]
    assert words in refusal("fit", "-", "--from", write(tmp_path, host()), input=json.dumps(objects))


def test_a_pinned_revision_is_said_to_be_unread(tmp_path):
    pinned = SIZED | {"spec": UNSIZED | {"instancetype": {"name": "a", "revisionName": "a-1"}}}
    answer = fit(tmp_path, host(), pinned, typed("VirtualMachineClusterInstancetype", "a", **SIZE))
    assert says(answer, "notChecked", "revision")


def test_a_stored_vm_may_have_later_fields(tmp_path):
    stored = merged(vm_manifest(cpu={"cores": 2, "later": True}), {"metadata": {"uid": "1"}})
    fit(tmp_path, host(), stored).expect({"verdict": "FITS"})
