"""Pods, files and layouts that are rare, and easy to misread."""

import json
import shutil
import struct

from fakenode import wait
from fakenode.cgroups import Layout
from fakenode.files import write
from fakenode.pods import Pod
from fakenode.programs import answer

MI, GI = 1 << 20, 1 << 30


def direct_read(node):
    return answer("report", "--host-root", node.host.root, "--kubeconfig", node.kubeconfig)


def where(node, **limits):
    pod = {"kind": "Pod", "metadata": {"name": "new"},
           "spec": {"containers": [{"name": "app", "resources": {"limits": limits}}]}}
    return answer("where", "-", "--kubeconfig", node.kubeconfig, stdin=json.dumps(pod))["verdict"]


def wait_for_promises(node):
    wait.until(lambda: "promisedBytes" in node.object()["metadata"]["annotations"].get("headroom.internal/report", ""),
               "the pods' files in the annotation")


def test_a_sparse_lastlog_does_not_close_the_node(make_node, start):
    """`useradd` with a large UID leaves 292 bytes for each lower one, which never fill."""
    pod = Pod("web", millis=10)
    node = make_node(pod)
    path = node.host.path(node.host.layer(pod.containers[0])) / "var/log/lastlog"
    path.parent.mkdir(parents=True)
    with path.open("wb") as file:
        file.seek(2_000_000_000 * 292)
        file.write(b"x" * 292)
    start(node)
    wait_for_promises(node)
    assert where(node, **{"ephemeral-storage": "1Mi"}) == "FITS"


def test_a_qcow2_header_of_2_eib_leaves_the_annotation_readable(make_node, start):
    tenant, other = Pod("tenant", millis=10), Pod("declares", millis=10)
    node = make_node(tenant, other)
    header = b"QFI\xfb" + struct.pack(">IQIIQI", 3, 0, 0, 21, 1 << 61, 0)
    write(node.host.volume(tenant) / "disk.qcow2", header.ljust(4096, b"\0"))
    item = other.api_object("w0")
    item["metadata"]["annotations"]["headroom.internal/writes"] = "1Gi"
    node.api.store.put("pods", item)
    start(node)
    wait_for_promises(node)
    assert answer("nodes", "--kubeconfig", node.kubeconfig)["nodes"][0]["agent"] == "FRESH"
    assert where(node, cpu="3", memory="1Gi") == "REJECTED"


def test_pods_of_a_megabyte_are_read(make_node, start):
    pods = [Pod(f"p{index}", millis=10) for index in range(20)]
    node = make_node(*pods)
    for pod in pods:
        item = pod.api_object("w0")
        item["spec"]["containers"][0]["env"].append({"name": "CONFIG", "value": "x" * 1_000_000})
        item["metadata"]["annotations"]["kubevirt.io/domain"] = "x" * 250_000
        node.api.store.put("pods", item)
    assert start(node).settled()["cpu"]["requestedMillis"] == "200"


def test_a_static_pod_that_partitioning_rewrote_is_no_phantom(make_node):
    """The kubelet rewrote it in memory, so its file still asks for CPU. No API server tells otherwise."""
    pod = Pod("etcd-w0", "openshift-etcd", static=True, pinned=(0, 1))
    node = make_node(pod, layout=Layout(runtime="cri-o", crun=True), cri_socket="/run/crio/crio.sock",
                     kubelet={"cpuManagerPolicyOptions": {"full-pcpus-only": "true"}})
    write(node.host.path("/etc/kubernetes/openshift-workload-pinning"), '{"management":{"cpuset":"0-1"}}')
    manifest = pod.manifest("w0")
    manifest["metadata"]["annotations"] = {
        "target.workload.openshift.io/management": '{"effect":"PreferredDuringScheduling"}'}
    manifest["spec"]["containers"][0]["resources"] = {"requests": {"cpu": "300m", "memory": "600Mi"}}
    write(node.host.manifest(pod), json.dumps(manifest))
    report = answer("report", "--host-root", node.host.root)
    assert (report["findings"], report["cpu"]["phantomMillis"]) == ([], "0")


def test_huge_pages_are_not_available_memory_from_1_37(node):
    item = node.object()
    item["status"]["nodeInfo"]["kubeletVersion"] = "v1.37.0"
    item["status"]["capacity"]["hugepages-1Gi"] = item["status"]["allocatable"]["hugepages-1Gi"] = "240Gi"
    item["status"]["allocatable"]["memory"] = str(16 * GI - 100 * MI)
    node.api.store.put("nodes", item)
    write(node.host.path("/sys/kernel/mm/hugepages/hugepages-1048576kB/nr_hugepages"), "240")
    node.host.cgroups.use_memory(16 * GI - 50 * MI)
    signals = {each["name"]: each for each in direct_read(node)["signals"]}
    assert signals["memory.available"]["available"] == str(50 * MI)


def test_katas_two_cgroups_outside_the_pod_are_its_overhead(make_node):
    """Under the systemd driver, Kata's Go runtime puts the shim in one and the hypervisor in another."""
    pod = Pod("vm", millis=100)
    node = make_node(pod)
    item = pod.api_object("w0")
    item["spec"].update(runtimeClassName="kata-qemu", overhead={"cpu": "250m", "memory": "320Mi"})
    node.api.store.put("pods", item)
    mount = node.host.cgroups.mount
    own = mount / node.host.layout.pod_path(pod)
    shim, hypervisor = mount / "kata_overhead" / pod.sandbox.id, mount / f"{own.name}:cri-containerd:{pod.sandbox.id}"
    for child in [each for each in own.iterdir() if each.is_dir()]:
        shutil.rmtree(child)
    for directory, anon, guest in ((shim, 100 * MI, 0), (hypervisor, 500 * MI, 2 * GI)):
        shutil.copytree(own, directory)
        write(directory / "memory.current", anon + guest)
        write(directory / "memory.stat", f"anon {anon}\nfile {guest}\nshmem {guest}\ninactive_file 0\n")
    assert [each["measuredMemoryBytes"] for each in direct_read(node)["overheads"]] == [str(600 * MI)]
