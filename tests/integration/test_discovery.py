"""Nodes of other makes are read with no configuration."""

import os
from pathlib import Path

import pytest
from fakenode import wait
from fakenode.agent import failed_sources, findings
from fakenode.cgroups import Layout
from fakenode.pods import Pod, phantom

LAYOUTS = {
    "systemd": Layout(),
    "systemd-crun": Layout(crun=True),
    "cgroupfs": Layout(driver="cgroupfs"),
    "crio-systemd": Layout(runtime="cri-o", crun=True),
    "crio-cgroupfs": Layout(runtime="cri-o", driver="cgroupfs"),
    "custom-root-systemd": Layout(root="kubelet"),
    "custom-root-cgroupfs": Layout(root="kubelet", driver="cgroupfs"),
}
DISTRIBUTIONS = {
    "crio": ("/run/crio/crio.sock", "/var/lib/kubelet"),
    "k3s": ("/run/k3s/containerd/containerd.sock", "/var/lib/kubelet"),
    "k0s": ("/run/k0s/containerd.sock", "/var/lib/k0s/kubelet"),
    "microk8s": ("/var/snap/microk8s/common/run/containerd.sock", "/var/snap/microk8s/common/var/lib/kubelet"),
}


def states(report):
    return {source["name"]: source["state"] for source in report["sources"]}


def layers_measured(report):
    pods = report["storage"]["pods"]
    return pods and all(int(pod["layerBytes"]) > 0 for pod in pods)


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_cgroups_and_layers_are_found(make_node, start, layout):
    pods = [phantom(), phantom("static-w0", static=True), Pod("web", millis=100), Pod("fast", exclusive=(6, 7))]
    agent = start(make_node(*pods, layout=layout))
    agent.settled()
    report = agent.wait_for(layers_measured, "every writable layer to be measured")
    assert findings(report) | findings(report, "pendingFindings") == {
        ("PhantomCpuRequest", "infra/coredns"), ("PhantomCpuRequest", "infra/static-w0")}


def test_on_cgroup_v1_placement_is_unknown_and_the_rest_goes_on(make_node, start):
    node = make_node(phantom(), layout=Layout(version=1))
    report = start(node).wait_for(lambda report: "requestedMillis" in report["cpu"] and not report["estimate"], "pods")
    assert states(report)["cgroups"] != "OK"
    assert failed_sources(report) <= {"cgroups", "memory"}
    assert report["cpu"]["requestedMillis"] == "200"
    assert "phantomMillis" not in report["cpu"]
    assert "writableBytes" in report["storage"]
    assert wait.until(lambda: node.condition("CpuRequestsMisaccounted"), "the condition")["status"] == "Unknown"


@pytest.mark.parametrize("socket, kubelet_root", DISTRIBUTIONS.values(), ids=DISTRIBUTIONS)
def test_well_known_sockets_are_found(make_node, start, socket, kubelet_root):
    report = start(make_node(Pod("web"), cri_socket=socket, kubelet_root=kubelet_root)).settled()
    assert [states(report)[name] for name in ("cri", "podresources", "checkpoint")] == ["OK"] * 3


def test_the_kubelets_endpoint_is_followed_through_an_absolute_symlink(make_node, start):
    node = make_node(cri_socket="/run/odd/cri.sock",
                     kubelet={"containerRuntimeEndpoint": "unix:///var/run/odd/cri.sock"})
    assert states(start(node).settled())["cri"] == "OK"


def test_a_socket_can_be_named(make_node, start):
    node = make_node(cri_socket="/opt/cri.sock")
    assert states(start(node, "--cri-socket", "/opt/cri.sock").settled())["cri"] == "OK"


@pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0), reason="needs CPUs 0 and 1")
def test_every_thread_keeps_off_an_assigned_cpu(make_node, start):
    agent = start(make_node(Pod("fast", exclusive=(1,)), threads=1, reserved=(0,)))
    agent.settled()

    def masks():
        try:
            return {frozenset(os.sched_getaffinity(int(task.name)))
                    for task in Path(f"/proc/{agent.process.pid}/task").iterdir()}
        except ProcessLookupError:
            return None

    wait.until(lambda: masks() == {frozenset([0])}, "every thread to be on CPU 0")
