"""`headroom fit` on a KubeVirt VM's manifest. The answers are model-labelled."""
import json

import pytest

from clikit.cluster import as_input, says, vm_manifest
from clikit.command import Answer, refusal
from clikit.directory import pods, static, topology, write
from clikit.objects import GI, kubevirt, merged, node
from clikit.table import table
from clikit.topology import machine

PARITY = {"alpha.kubevirt.io/EmulatorThreadCompleteToEvenParity": ""}


def host(*options, **allocatable):
    amounts = {"cpu": "14", "memory": "32Gi", "pods": "110", "ephemeral-storage": "90Gi", "hugepages-1Gi": "8Gi",
               "devices.kubevirt.io/kvm": "1k"} | allocatable
    return (topology(machine(cores=8), hugepages=8 * GI) | static("0-1", *options) | pods()
            | {"node.json": node(allocatable=amounts)})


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
        [pinned(cores=4, isolateEmulatorThread=True), merged(kubevirt(), {"metadata": {"annotations": PARITY}})],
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


def test_the_overhead_is_called_an_estimate(tmp_path):
    assert says(fit(tmp_path, host(), vm_manifest()), "notChecked", "is an estimate")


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


def test_a_stored_vm_may_have_later_fields(tmp_path):
    stored = merged(vm_manifest(cpu={"cores": 2, "later": True}), {"metadata": {"uid": "1"}})
    fit(tmp_path, host(), stored).expect({"verdict": "FITS"})
