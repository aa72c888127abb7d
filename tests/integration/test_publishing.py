"""What the agent writes to the API server, and how often."""

import json

import pytest
from fakenode import programs, wait
from fakenode.api import Fault
from fakenode.node import READY
from fakenode.pods import Pod, phantom

ANNOTATION = "headroom.internal/report"
RESOURCE = "headroom.internal/exclusive-cpus"
OUR_TAINT = {"key": "headroom.internal/disk-pressure-forecast", "effect": "NoSchedule"}
# A threshold that any disk is past.
PRESSED = {"evictionHard": {"memory.available": "100Mi", "nodefs.available": str(1 << 50)}}


def wait_for_condition(node, kind, status):
    wait.until(lambda: node.condition(kind).get("status") == status, lambda: f"{kind}={status} on {node.object()}")
    return node.condition(kind)


def taints(node):
    stamp = (OUR_TAINT["key"], "timeAdded")
    return [{key: value for key, value in taint.items() if value and (taint["key"], key) != stamp}
            for taint in node.object()["spec"].get("taints") or []]


def test_a_healthy_node_gets_one_write(node, agent):
    wait_for_condition(node, "CpuRequestsMisaccounted", "False")
    wait_for_condition(node, "DiskPressureForecast", "False")
    agent.next_reports(3)
    assert [(call.verb, call.resource) for call in node.api.writes()] == [("patch", "nodes/status")]
    published = node.object()
    summary = json.loads(published["metadata"]["annotations"][ANNOTATION])
    assert (summary["formatVersion"], summary["cpu"]["exclusiveCpusNow"]) == (1, 4)
    assert node.condition("Ready") == READY
    assert published["metadata"]["annotations"]["example/note"] == "not ours"
    assert RESOURCE not in published["status"]["capacity"]


def test_a_finding_reaches_the_condition_and_its_pod(make_node, start):
    pod = phantom("coredns-w0", static=True)
    node = make_node(pod)
    start(node)
    assert pod.key in wait_for_condition(node, "CpuRequestsMisaccounted", "True")["message"]
    (event,) = wait.until(node.api.events, "an Event")
    assert (event["reason"], event["type"]) == ("PhantomCpuRequest", "Warning")
    assert (event["involvedObject"]["name"], event["involvedObject"]["uid"]) == (pod.name, pod.uid)
    assert node.api.calls("create", "events")[0].namespace == "infra"


def test_dry_run_writes_nothing(make_node, start):
    node = make_node(phantom(), kubelet=PRESSED)
    agent = start(node, "--dry-run", "--taint", "--extended-resource")
    agent.wait_for_finding("PhantomCpuRequest", "infra/coredns")
    agent.wait_for_finding("DiskPressureForecast")
    agent.next_reports(4)
    assert agent.stop() == 0
    assert node.api.writes() == []


def test_a_restart_keeps_the_transition_time(node, start):
    then = "2026-01-02T03:04:05Z"
    before = node.object()
    before["status"]["conditions"].append({"type": "CpuRequestsMisaccounted", "status": "False", "reason": "Old",
                                           "lastHeartbeatTime": then, "lastTransitionTime": then})
    node.api.store.put("nodes", before)
    start(node)
    wait.until(lambda: node.condition("CpuRequestsMisaccounted")["lastHeartbeatTime"] != then, "a heartbeat")
    assert node.condition("CpuRequestsMisaccounted")["lastTransitionTime"] == then


@pytest.mark.parametrize("status", [403, 429, 500])
def test_a_refused_write_is_counted_and_retried(node, start, status):
    node.api.faults.append(Fault("nodes/status", status, times=1, retry_after=2 if status == 429 else 0))
    agent = start(node)
    wait_for_condition(node, "CpuRequestsMisaccounted", "False")
    agent.settled()
    wait.until(lambda: {sample.labels["result"]: sample.value for sample in agent.metrics("headroom_api_writes_total")}
               == {"ok": 1, "error": 1}, "both writes to be counted")


def test_a_taint_conflict_keeps_the_other_taint(make_node, start):
    node = make_node(Pod("web"), kubelet=PRESSED)
    theirs = {"key": "example/maintenance", "value": "soon", "effect": "NoExecute", "timeAdded": "2026-01-01T00:00:00Z"}

    def taint_just_before(request):
        if request.resource == "nodes" and theirs not in taints(node):
            node.api.store.put("nodes", {**node.object(), "spec": {"taints": [theirs]}})

    node.api.before_patch = taint_just_before
    start(node, "--taint")
    wait.until(lambda: OUR_TAINT in taints(node), "the taint")
    assert theirs in taints(node)
    assert node.api.calls("patch", "nodes", 409)


def test_the_taint_is_lifted_without_pressure(node, start):
    theirs = {"key": "example/dedicated", "effect": "NoSchedule"}
    node.api.store.put("nodes", {**node.object(), "spec": {"taints": [OUR_TAINT, theirs]}})
    start(node, "--taint")
    wait.until(lambda: taints(node) == [theirs], "our taint to go")


def test_pressure_taints_nothing_unasked(make_node, start):
    node = make_node(Pod("web"), kubelet=PRESSED)
    agent = start(node)
    wait_for_condition(node, "DiskPressureForecast", "True")
    agent.next_reports(3)
    assert node.api.calls("patch", "nodes") == []


def test_cleanup_leaves_the_node_as_it_was(make_node, start):
    node = make_node(Pod("web"), kubelet=PRESSED)
    node.api.store.put("nodes", {**node.object(), "spec": {"taints": [{"key": "example/a", "effect": "NoSchedule"}]}})
    before = node.object()
    agent = start(node, "--taint", "--extended-resource")
    wait.until(lambda: OUR_TAINT in taints(node) and RESOURCE in node.object()["status"]["capacity"], "everything")
    agent.stop()

    published = node.object()
    assert programs.run("headroom", "cleanup", "--all", "--dry-run", "--kubeconfig", node.kubeconfig).returncode == 0
    assert node.object() == published
    assert programs.run("headroom", "cleanup", "w0", "--kubeconfig", node.kubeconfig).returncode == 0
    after = node.object()
    after["metadata"]["resourceVersion"] = before["metadata"]["resourceVersion"]
    assert after == before
