"""The container runtime and the kubelet's socket: what is asked of them, and what happens when they fail."""

import pytest
from fakenode import wait
from fakenode.agent import failed_sources, findings
from fakenode.pods import Pod, phantom


def test_verbose_status_is_asked_once(make_node, start):
    pods = [Pod("early", container_count=2), Pod("late")]
    node = make_node(pods[0])
    agent = start(node)
    agent.settled()
    node.add(pods[1])
    ids = {container.id for pod in pods for container in pod.containers}
    wait.until(lambda: ids <= set(node.cri.verbose_calls), "every container's status")
    lists = node.cri.calls["ListContainers"]
    wait.until(lambda: node.cri.calls["ListContainers"] >= lists + 3, "three more samples")
    assert set(node.cri.verbose_calls.values()) == {1}
    assert node.cri.unknown_calls == node.pod_resources.unknown_calls == []


@pytest.mark.parametrize("server, call, source", [
    ("cri", "ListContainers", "cri"), ("cri", "ListPodSandbox", "cri"), ("pod_resources", "List", "podresources")])
def test_a_hung_call_fails_only_its_source(make_node, start, server, call, source):
    node = make_node(phantom())
    agent = start(node)
    agent.wait_for_finding("PhantomCpuRequest", "infra/coredns")
    getattr(node, server).hung.add(call)
    report = agent.wait_for_failure(source)
    assert findings(report) == {("PhantomCpuRequest", "infra/coredns")}
    assert agent.get("/livez")[0] == agent.get("/readyz")[0] == 200
    assert agent.cli("report").returncode in (1, 3)

    getattr(node, server).hung.clear()
    agent.settled()
    assert "False" not in node.published_statuses("CpuRequestsMisaccounted")


def test_hung_status_calls_do_not_stop_sampling(node, agent):
    node.cri.hung.update(["ContainerStatus", "PodSandboxStatus"])
    pods = [Pod(f"new{index}", millis=10) for index in range(40)]
    node.add(*pods)
    agent.wait_for(lambda report: report["cpu"].get("requestedMillis") == "900", "the new pods")
    assert agent.get("/livez")[0] == 200
    node.cri.hung.clear()
    wait.until(lambda: all(pod.containers[0].id in node.cri.verbose_calls for pod in pods), "the calls to be retried")
    agent.settled()


@pytest.mark.parametrize("server, source", [("cri", "cri"), ("pod_resources", "podresources")])
def test_a_restarted_server_is_found_again(node, agent, server, source):
    getattr(node, server).stop()
    report = agent.wait_for_failure(source)
    assert report["findings"] == []
    assert agent.cli("report").returncode == 3
    getattr(node, server).start()
    agent.wait_for(lambda report: (source, "OK") in [(item["name"], item["state"]) for item in report["sources"]],
                   f"{source} to return")


def test_a_runtime_that_starts_after_the_agent_is_found(node, start):
    node.cri.stop()
    agent = start(node)
    report = agent.wait_for(lambda report: "requestedMillis" in report["cpu"], "pods")
    assert failed_sources(report) == {"cri", "filesystems"}  # only the runtime knows where its images are
    node.cri.start()
    wait.until(lambda: node.cri.verbose_calls, "the runtime to be asked")
    agent.settled()
