"""`headroom report NODE` and `capture NODE`, through the API server."""

import json
import socket

import pytest
from fakenode import programs, wait
from fakenode.agent import Agent, free_port
from fakenode.api import Fault
from fakenode.node import Node, node_object
from fakenode.pods import SECRET, Pod


def serving(port, host="127.0.0.1"):
    return ["--report-address", f"{host}:{port}", "--pod-namespace", "ops", "--pod-name", "agent-0"]


@pytest.fixture(scope="module")
def served():
    with Node(Pod("coredns", millis=500)) as node:
        port = free_port()
        node.api.pod_ports[f"agent-0:{port}"] = port
        with Agent(node, *serving(port), interval="5m") as agent:
            agent.settled()
            wait.until(lambda: node.condition("CpuRequestsMisaccounted").get("status") == "False", "the annotation")
            yield node, agent, port


@pytest.fixture
def node(served):
    served[0].api.faults.clear()
    return served[0]


def ask(node, *arguments):
    return programs.run("headroom", *arguments, "--kubeconfig", node.kubeconfig)


def as_on_the_node(node, agent, command):
    """The remote answer, once it equals the local one: a sample may fall between the two."""
    def equal():
        remote = ask(node, command, "w0", "-o", "json")
        return remote if json.loads(remote.stdout) == json.loads(agent.cli(command, "-o", "json").stdout) else None

    return wait.until(equal, f"the same {command}")


def test_the_report_is_the_one_on_the_node(node, served):
    _, agent, _ = served
    remote = as_on_the_node(node, agent, "report")
    assert remote.returncode == 0 and "coredns" in remote.stdout
    request = node.api.calls("get", "pods/portforward")[-1]
    assert (request.namespace, request.name) == ("ops", "agent-0")


def test_the_capture_is_the_one_on_the_node(node, served):
    remote = as_on_the_node(node, served[1], "capture")
    assert remote.returncode == 0 and SECRET not in remote.stdout


def test_the_report_is_served_on_loopback_whatever_address_is_named(make_node, start):
    port = free_port()
    start(make_node(), *serving(port, "0.0.0.0")).settled()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", port))
    socket.create_connection(("127.0.0.1", port)).close()


def test_preview_reads_each_capture_and_a_node_with_no_agent_is_unknown(node, tmp_path):
    (tmp_path / "more.conf").write_text("kind: KubeletConfiguration\nmaxPods: 7")
    node.api.store.put("nodes", node_object(node.host, "w1"))
    done = ask(node, "preview", tmp_path / "more.conf", "-o", "json")
    node.api.store.delete("nodes", "w1")
    nodes = json.loads(done.stdout)["nodes"]
    assert done.returncode == 3
    assert [(each["name"], each["verdict"]) for each in nodes] == [("w1", "UNKNOWN"), ("w0", "SAFE")]
    assert nodes[1]["after"]["pods"] == "7"


def test_the_metrics_port_serves_no_report(served):
    assert served[1].get("/v1/report")[0] == 404


def test_without_the_right_it_is_named_and_the_annotation_is_shown(node):
    node.api.faults.append(Fault("pods/portforward", 403))
    done = ask(node, "report", "w0", "-o", "json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["cpu"]["exclusiveCpusNow"]) == (0, 4)
    assert "annotation" in report["notes"][0] and "namespace ops" in report["notes"][0]
    assert "pods/portforward" in report["notes"][0]

    text = ask(node, "report", "node/w0").stdout
    assert "annotation" in text and max(map(len, text.splitlines())) <= 100
    capture = ask(node, "capture", "w0")
    assert (capture.returncode, capture.stdout) == (3, "") and "pods/portforward" in capture.stderr


def test_an_agent_under_systemd_is_known_by_its_annotation(make_node, start):
    node = make_node(Pod("web"))
    start(node)
    wait.until(lambda: node.condition("CpuRequestsMisaccounted"), "the annotation")
    report = json.loads(ask(node, "report", "w0", "-o", "json").stdout)
    assert "systemd" in report["notes"][0] and report["cpu"]["policy"] == "static"
    assert node.api.calls("get", "pods/portforward") == []


@pytest.mark.parametrize("name, denied, status, words", [
    ("w9", "events", 2, "no Node named"), ("w0", "nodes", 3, "nodes")])
def test_a_node_that_cannot_be_asked(node, name, denied, status, words):
    node.api.faults.append(Fault(denied, 403))
    done = ask(node, "report", name)
    assert (done.returncode, done.stdout) == (status, "") and words in done.stderr
