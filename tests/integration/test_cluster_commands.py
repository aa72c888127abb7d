"""`headroom nodes`, `drain`, `where` and `explain` against an API server."""

import json
import sys

import pytest
from fakenode import programs, wait
from fakenode.api import TOKEN, Fault
from fakenode.node import node_object
from fakenode.pods import Pod

PLUGIN = """
import json, os, sys
asked = json.loads(os.environ["KUBERNETES_EXEC_INFO"])
with open(sys.argv[1], "a") as runs:
    runs.write("run\\n")
print(json.dumps(dict(apiVersion=asked["apiVersion"], kind="ExecCredential", status=dict(token=os.environ["SAY"]))))
"""


def ask(node, *arguments):
    result = programs.run("headroom", *arguments, "--kubeconfig", node.kubeconfig, "-o", "json")
    return result.returncode, json.loads(result.stdout or "null"), result.stderr


@pytest.fixture
def cluster(node, agent):
    """Five Nodes that all carry what the real agent published, and are listed two at a time."""
    wait.until(lambda: node.condition("CpuRequestsMisaccounted"), "the agent to publish")
    agent.stop()
    for name in ("w1", "w2", "w3", "w4"):
        copy = node.object()
        copy["metadata"].update(name=name, uid=name, labels={"kubernetes.io/hostname": name})
        node.api.store.put("nodes", copy)
    node.api.page_size = 2
    node.api.requests.clear()
    return node


def test_nodes_reads_every_page(cluster):
    cluster.api.store.put("nodes", node_object(cluster.host, "w5"))
    _, fleet, _ = ask(cluster, "nodes")
    assert {item["name"]: item["agent"] for item in fleet["nodes"]} \
        == {**{f"w{index}": "FRESH" for index in range(5)}, "w5": "MISSING"}
    assert fleet["totals"]["missingAgents"] == 1


def test_drain_finds_a_blocker_on_the_last_page_and_writes_nothing(cluster):
    for index in range(4):
        cluster.api.store.put("pods", Pod(f"a{index}", millis=10).api_object("w0"))
    status, drain, _ = ask(cluster, "drain", "w0")
    assert (status, drain["verdict"], len(drain["placements"])) == (0, "COMPLETES", 5)

    cluster.api.store.put("pods", Pod("last", "zoo").api_object("w0"))
    cluster.api.store.put("poddisruptionbudgets", {
        "apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "all", "namespace": "zoo"},
        "spec": {"minAvailable": 1, "selector": {"matchLabels": {"app": "app"}}},
        "status": {"disruptionsAllowed": 0, "currentHealthy": 1, "desiredHealthy": 1, "expectedPods": 1}})
    status, drain, _ = ask(cluster, "drain", "w0")
    assert (status, [blocker["code"] for blocker in drain["blockers"]]) == (1, ["DisruptionBudget"])
    assert cluster.api.writes() == []


def test_a_missing_right_makes_a_drain_unknown(cluster):
    cluster.api.faults.append(Fault("poddisruptionbudgets", 403))
    status, drain, _ = ask(cluster, "drain", "w0")
    assert (status, drain["verdict"]) == (3, "UNKNOWN")
    assert "poddisruptionbudgets" in " ".join(drain["unknown"]).lower()


def test_a_list_that_is_told_429_is_retried(node):
    node.api.faults.append(Fault("nodes", 429, times=1, retry_after=1))
    assert len(ask(node, "nodes")[1]["nodes"]) == 1


def test_an_unreachable_server_is_not_an_empty_fleet(node):
    node.api.stop()
    status, fleet, _ = ask(node, "nodes")
    assert status == 3 and fleet["unknown"]


@pytest.mark.parametrize("command", [["nodes"], ["drain", "w0"]], ids=["nodes", "drain"])
def test_an_exec_plugin_is_run_once_for_all_pages(cluster, command):
    runs = cluster.directory / "runs"
    cluster.kubeconfig.write_text(cluster.api.kubeconfig({"exec": {
        "apiVersion": "client.authentication.k8s.io/v1", "command": sys.executable, "args": ["-c", PLUGIN, str(runs)],
        "env": [{"name": "SAY", "value": TOKEN}], "interactiveMode": "Never"}}))
    assert ask(cluster, *command)[0] == 0
    assert len(cluster.api.calls("list", "nodes", 200)) == 3
    assert runs.read_text() == "run\n"


@pytest.mark.parametrize("user, named", [
    ({"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "/nonexistent/login",
               "installHint": "install the login tool"}}, "install the login tool"),
    ({"auth-provider": {"name": "oidc"}}, "auth-provider"),
], ids=["missing-plugin", "auth-provider"])
def test_unusable_credentials_are_explained(node, user, named):
    node.kubeconfig.write_text(node.api.kubeconfig(user))
    status, fleet, errors = ask(node, "nodes")
    assert status in (2, 3)
    assert named in errors + json.dumps(fleet)
    assert node.api.requests == []


def test_a_denied_list_that_could_block_a_drain_leaves_it_unknown(node):
    node.api.faults.append(Fault("nodemaintenances", 403))
    node.api.store.put("nodes", node_object(node.host, "w1"))
    status, drain, _ = ask(node, "drain", "w0")
    assert status == 3 and "list nodemaintenances" in " ".join(drain["unknown"])


def test_where_takes_the_contexts_namespace_and_writes_nothing(node):
    node.kubeconfig.write_text(node.api.kubeconfig(context={"namespace": "shop"}))
    manifest = node.directory / "pod.json"
    manifest.write_text(json.dumps({"kind": "Pod", "metadata": {"name": "new"}, "spec": {
        "containers": [{"name": "app", "resources": {"requests": {"cpu": "2"}}}]}}))
    status, where, _ = ask(node, "where", manifest)
    assert (status, where["pod"], where["replicas"]) == (0, "shop/new", 2)
    assert node.api.writes() == []


def test_explain_reads_no_more_than_the_pods_state_calls_for(node):
    status, answer, _ = ask(node, "explain", "web")
    assert (status, answer["state"]) == (0, "RUNNING")
    assert [(call.verb, call.resource) for call in node.api.requests] == [
        ("get", "pods"), ("list", "events"), ("list", "nodes")]

    node.api.store.put("pods", Pod("large", millis=9000).api_object("") | {"status": {"phase": "Pending"}})
    status, answer, _ = ask(node, "explain", "large")
    assert (status, [reason["code"] for reason in answer["reasons"]]) == (1, ["OutOfcpu"])


def test_explain_tells_a_missing_pod_from_a_missing_right(node):
    assert ask(node, "explain", "nobody")[0] == 2
    node.api.faults.append(Fault("pods", 403))
    status, _, errors = ask(node, "explain", "web")
    assert status == 3 and "get pods in namespace default" in errors
