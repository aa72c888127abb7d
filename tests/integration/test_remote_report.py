"""`headroom report NODE` and `capture NODE`, through the API server."""

import json

import pytest
from fakenode import programs, wait
from fakenode.agent import Agent, free_port, http_get
from fakenode.api import Fault
from fakenode.node import Node, node_object
from fakenode.pods import SECRET, Pod

AUDIENCE = "headroom.internal/report/w0"


def serving(port):
    return ["--report-address", f"127.0.0.1:{port}", "--report-reader", "ops/reader", "--pod-name", "agent-0"]


@pytest.fixture(scope="module")
def served():
    """One agent for most of these tests. It reviews 10 tokens in a burst, so they must not need more."""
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


def test_the_report_is_the_one_on_the_node_and_its_token_goes_nowhere_else(node, served):
    _, agent, _ = served
    remote = as_on_the_node(node, agent, "report")
    assert remote.returncode == 0 and "coredns" in remote.stdout
    request = node.api.calls("create", "serviceaccounts/token")[-1]
    assert (request.namespace, request.name) == ("ops", "reader")
    assert request.body["spec"] == {"audiences": [AUDIENCE], "expirationSeconds": 600}
    seen = agent.log() + remote.stdout + remote.stderr + agent.get("/metrics")[1] + json.dumps(node.object())
    assert "s3cret" not in seen + json.dumps([call.query for call in node.api.requests])


def test_the_capture_is_the_one_on_the_node(node, served):
    remote = as_on_the_node(node, served[1], "capture")
    assert remote.returncode == 0 and SECRET not in remote.stdout


@pytest.mark.parametrize("path, holder", [
    ("/v1/report", None),
    ("/v1/capture", None),
    ("/v1/report", ("ops", "default", AUDIENCE)),
    ("/v1/report", ("other", "reader", AUDIENCE)),
    ("/v1/capture", ("ops", "reader", "headroom.internal/report/w1")),
], ids=["no-token", "no-token-for-a-capture", "another-account", "another-namespace", "another-node"])
def test_the_port_opens_to_nobody_else(node, served, path, holder):
    headers = {"X-Headroom-Token": node.api.issue_token(*holder)} if holder else {}
    status, text = http_get(served[2], path, headers)
    assert status in (401, 403) and "coredns" not in text
    assert "s3cret" not in text + served[1].log()


def test_a_token_that_cannot_be_reviewed_opens_nothing(node, served):
    node.api.faults.append(Fault("tokenreviews", 403))
    token = node.api.issue_token("ops", "reader", AUDIENCE)
    assert http_get(served[2], "/v1/report", {"X-Headroom-Token": token})[0] == 503


def test_false_tokens_cannot_flood_the_api_server(make_node, start):
    node, port = make_node(), free_port()
    start(node, *serving(port)).settled()
    wait.until(lambda: 429 in [http_get(port, "/v1/report", {"X-Headroom-Token": "false"})[0] for _ in range(5)],
               "a refusal without a review")
    assert len(node.api.calls("create", "tokenreviews")) >= 10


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


@pytest.mark.parametrize("denied", [["serviceaccounts/token"], ["pods/proxy"], ["serviceaccounts/token", "pods/proxy"]])
def test_without_the_rights_they_are_named_and_the_annotation_is_shown(node, denied):
    node.api.faults.extend(Fault(resource, 403) for resource in denied)
    done = ask(node, "report", "w0", "-o", "json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["cpu"]["exclusiveCpusNow"]) == (0, 4)
    assert "annotation" in report["notes"][0] and "namespace ops" in report["notes"][0]
    assert [each for each in ("serviceaccounts/token", "pods/proxy") if each in report["notes"][0]] == denied

    text = ask(node, "report", "node/w0").stdout
    assert "annotation" in text and max(map(len, text.splitlines())) <= 100
    capture = ask(node, "capture", "w0")
    assert (capture.returncode, capture.stdout) == (3, "") and denied[0] in capture.stderr


def test_an_agent_under_systemd_is_known_by_its_annotation(make_node, start):
    node = make_node(Pod("web"))
    start(node)
    wait.until(lambda: node.condition("CpuRequestsMisaccounted"), "the annotation")
    report = json.loads(ask(node, "report", "w0", "-o", "json").stdout)
    assert "systemd" in report["notes"][0] and report["cpu"]["policy"] == "static"
    assert node.api.calls("create", "serviceaccounts/token") == []


@pytest.mark.parametrize("name, denied, status, words", [
    ("w9", "events", 2, "no Node named"), ("bare", "events", 3, "no agent"), ("w0", "nodes", 3, "list nodes")])
def test_a_node_that_cannot_be_asked(node, name, denied, status, words):
    node.api.store.put("nodes", node_object(node.host, "bare"))
    node.api.faults.append(Fault(denied, 403))
    done = ask(node, "report", name)
    assert (done.returncode, done.stdout) == (status, "") and words in done.stderr
