"""From the node's files to the report, through gRPC and the command line."""

import json

import pytest
from fakenode import programs, wait
from fakenode.agent import findings
from fakenode.pods import Pod, phantom


def guaranteed(cpus):
    resources = {"limits": {"cpu": str(cpus), "memory": "16Mi"}}
    return json.dumps({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "asked"},
                       "spec": {"containers": [{"name": "main", "resources": resources}]}})


def storage_of(report, pod):
    return next((entry for entry in report["storage"]["pods"] if entry["pod"] == pod.key), {})


def test_a_healthy_node_is_silent(make_node, start):
    agent = start(make_node(Pod("web", millis=500), Pod("fast", exclusive=(4, 5))))
    agent.settled()
    report = agent.next_reports(3)[-1]
    assert report["nodeName"] == "w0"
    assert report["topology"] == {"cpus": 8, "cores": 4, "sockets": 2, "numaNodes": 2}
    assert {key: report["cpu"][key] for key in ("reservedCpus", "assignedCpus", "requestedMillis", "phantomMillis")} \
        == {"reservedCpus": "0-1", "assignedCpus": "4-5", "requestedMillis": "2500", "phantomMillis": "0"}
    assert report["findings"] == report["pendingFindings"] == []
    assert [source for source in report["sources"] if source["state"] == "FAILED"] == []
    assert agent.cli("report").returncode == 0


def test_phantom_requests_cost_a_core_until_they_go(make_node, start):
    pods = [phantom("coredns-w0", static=True), phantom("keepalived-w0", static=True)]
    node = make_node(*pods)
    agent = start(node)
    report = agent.wait_for(lambda report: len(report["findings"]) == 2, "two findings")
    assert findings(report) == {("PhantomCpuRequest", pod.key) for pod in pods}
    cpu = report["cpu"]
    assert (cpu["correctedAllocatableMillis"], cpu["exclusiveCpusNow"], cpu["exclusiveCpusCorrected"]) == ("6400", 4, 6)

    shown = agent.cli("report")
    assert shown.returncode == 1
    assert all(pod.key in shown.stdout for pod in pods)
    assert agent.cli("fit", "-", stdin=guaranteed(4)).returncode == 0
    refused = agent.client.call("CheckFit", manifest=guaranteed(6))["fit"]
    assert (refused["verdict"], refused["reasons"][0]["code"]) == ("REJECTED", "OutOfcpu")

    node.remove(*pods)
    agent.wait_for(lambda report: not report["findings"] and report["cpu"]["exclusiveCpusNow"] == 6, "the core")


def test_a_silenced_finding_is_set_aside(make_node, start):
    agent = start(make_node(phantom("coredns"), phantom("other")), "--silence", "PhantomCpuRequest=infra/core*")
    report = agent.wait_for_finding("PhantomCpuRequest", "infra/other")
    assert findings(report) == {("PhantomCpuRequest", "infra/other")}
    assert findings(report, "silencedFindings") == {("PhantomCpuRequest", "infra/coredns")}


def test_a_capture_replays_to_the_agents_report(make_node, start, tmp_path):
    agent = start(make_node(phantom()))
    agent.wait_for_finding("PhantomCpuRequest", "infra/coredns")

    def compared(report):
        return {key: report[key] for key in ("topology", "cpu", "memory", "findings")}

    def live():
        return compared(json.loads(agent.cli("report", "-o", "json").stdout))

    # A rate appears in the report only once the agent has enough samples, which may be at any moment.
    def capture_of_a_steady_report():
        before = live()
        assert agent.cli("capture", "-f", tmp_path / "capture.json").returncode == 0
        return before if live() == before else None

    captured = wait.until(capture_of_a_steady_report, "a report that does not change during a capture")
    assert compared(programs.answer("report", "--from", tmp_path / "capture.json")) == captured


def test_a_direct_read_needs_no_agent(make_node):
    node = make_node(phantom())
    result = programs.run("headroom", "report", "-o", "json", "--host-root", node.host.root,
                          "--kubeconfig", node.kubeconfig, "--node-name", "w0")
    assert findings(json.loads(result.stdout)) == {("PhantomCpuRequest", "infra/coredns")}
    assert result.returncode == 1
    assert node.api.writes() == []


@pytest.mark.parametrize("deleted", [False, True], ids=["named", "deleted"])
def test_an_open_file_is_charged_to_its_pod(make_node, start, deleted):
    pod, size = Pod("writer"), 4 << 20
    node = make_node(pod)
    path = node.host.volume(pod) / "big"
    with path.open("wb", buffering=0) as file:
        file.write(b"x" * size)
        node.host.hold_open(pod, file)
        if deleted:
            path.unlink()
        report = start(node).wait_for(lambda report: int(storage_of(report, pod).get("actualBytes", 0)) >= size,
                                      "the file to be measured")
    assert (int(storage_of(report, pod)["countedBytes"]) >= size) == (not deleted)


def test_the_example_client_prints_the_findings(make_node, start):
    agent = start(make_node(phantom()))
    agent.wait_for_finding("PhantomCpuRequest", "infra/coredns")
    result = programs.run("example-client", f"unix:{agent.socket}")
    headline, *rest = result.stdout.splitlines()
    assert result.returncode == 0
    assert "4" in headline.split()
    assert any("PhantomCpuRequest" in line for line in rest)
