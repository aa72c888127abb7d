"""`headroom explain --objects`. The answers are model-labelled."""
import pytest

from clikit.cluster import as_input, says, with_cores
from clikit.command import Answer, refusal, run
from clikit.objects import container, guaranteed, merged, namespaced, pod, with_report, worker
from clikit.table import table


def explain(*items):
    return Answer("explain", "ns/sick", "--objects", "-", input=as_input(*items))


def pending(*containers, **spec):
    unscheduled = {"type": "PodScheduled", "status": "False", "message": "0/2 nodes are available."}
    return pod("sick", *containers, **{"nodeName": ""} | spec, status={"phase": "Pending", "conditions": [unscheduled]})


def failed(reason, message, *containers):
    sick = pod("sick", *containers, status={"phase": "Failed", "reason": reason, "message": message,
                                            "conditions": [], "containerStatuses": []})
    return merged(sick, {"metadata": {"creationTimestamp": "2026-01-01T09:00:00Z"}})


SMALL = worker("w0", "2")
CONTROL_PLANES = [worker(f"cp{i}", taints=[{"key": "control-plane", "effect": "NoSchedule"}]) for i in range(3)]
LATER_RANGE = namespaced("LimitRange", "later", spec={"limits": [{"type": "Container", "max": {"cpu": "1"}}]})


@table("items, codes", {
    "too large": ([pending(container(3)), SMALL], ["OutOfcpu"]),
    "others hold the room": ([pending(container(1)), SMALL, pod("load", container("1500m"))], ["OutOfcpu"]),
    "the nodes that it is meant for come first": ([pending(container(3)), SMALL, *CONTROL_PLANES],
                                                  ["OutOfcpu", "TaintToleration"]),
    "a selector": ([pending(nodeSelector={"a": "b"}), SMALL], ["NodeAffinity"]),
    "a gate": ([pending(schedulingGates=[{"name": "a.test/queue"}]), SMALL], ["SchedulingGated"]),
    "it is past a LimitRange": ([pending(container(3)), SMALL, LATER_RANGE], ["OutOfcpu"]),
})
def test_a_pending_pod(items, codes):
    answer = explain(*items)
    answer.expect({"exit": 1, "state": "PENDING", "reasons[].code": codes, "statusMessage": "0/2 nodes are available."})
    assert answer["fix"]


@table("cpus, phantoms, fix", {
    "they are all that is missing": (2, ["infra/dns"], "Remove the 400m of phantom requests (infra/dns)"),
    "the annotation does not name them": (2, [], "Remove the 400m of phantom requests: "),
    "it would not fit without them": (3, ["infra/dns"], "Lower its cpu request"),
})
def test_phantom_requests_are_the_fix_only_where_the_pod_would_then_fit(cpus, phantoms, fix):
    node = with_report(SMALL, cpu={"policy": "none", "topologyPolicy": "none", "phantomMillis": "400"},
                       findings=[{"id": "PhantomCpuRequest", "pod": name} for name in phantoms])
    assert explain(pending(container(cpus)), node, pod("load", container("400m")))["fix"].startswith(fix)


def rejected(code, *containers):
    return failed(code, "Pod was rejected: Allocate failed", *containers)


@table("items, code, words", {
    "whole cores": ([rejected("SMTAlignmentError", guaranteed(3)), with_cores(worker("w0"), 8, fullPcpusOnly=True)],
                    "SMTAlignmentError", "3"),
    "NUMA": ([rejected("TopologyAffinityError", guaranteed(6)),
              with_cores(worker("w0"), 4, 4, topologyPolicy="single-numa-node")], "TopologyAffinityError", "NUMA"),
    "no room": ([rejected("OutOfcpu", container(3)), SMALL], "OutOfcpu", "cpu"),
    "room has come since": ([rejected("OutOfcpu", container(1)), with_cores(SMALL, 2)], "OutOfcpu", "take it now"),
})
def test_a_rejected_pod(items, code, words):
    answer = explain(*items)
    answer.expect({"exit": 1, "state": "REJECTED", "node": "w0", "unknown": []})
    assert answer["reasons[].code"][0] == code and says(answer, "reasons[].message", words) and answer["fix"]


def test_a_rejection_that_only_an_agent_could_explain():
    answer = explain(rejected("TopologyAffinityError", guaranteed(6)), worker("w0"))
    answer.expect({"reasons[].code": ["TopologyAffinityError"], "fix": None})
    assert says(answer, "unknown", "no fresh report")


EVICTED = failed("Evicted", "The node was low on resource: ephemeral-storage.")


def after(signal="nodefs.available", hour=11, evicted="ns/sick", **cause):
    return with_report(worker("w0"), incidents=[{
        "signal": signal, "started": f"2026-01-01T{hour:02}:00:00Z", "ended": f"2026-01-01T{hour:02}:05:00Z",
        "evicted": [evicted]} | cause])


@table("node, blamed, fix", {
    "another pod filled the disk": (after(culprit="ns/hog"), "ns/hog", "Give ns/hog an ephemeral-storage limit"),
    "or the memory": (after("memory.available", culprit="ns/hog"), "ns/hog", "Give ns/hog a memory limit"),
    "it did so itself": (after(culprit="ns/sick"), "ns/sick", "itself"),
    "several did": (after(drivers=["ns/a", "ns/b"]), "ns/a, ns/b", "each"),
    "the host did": (after(outsidePods=True, hostGrowth=["/var/crash"]), "/var/crash", "host"),
})
def test_an_evicted_pod(node, blamed, fix):
    answer = explain(EVICTED, node)
    answer.expect({"exit": 1, "state": "EVICTED", "incident.evicted": ["ns/sick"], "unknown": []})
    assert says(answer, "reasons[].message", blamed) and fix in answer["fix"]


@table("node", {
    "no agent": worker("w0"),
    "an incident of others": after(evicted="ns/other", culprit="ns/hog"),
    "an earlier pod of that name": after(hour=7, culprit="ns/hog"),
})
def test_nobody_is_blamed_without_evidence(node):
    answer = explain(EVICTED, node)
    answer.expect({"state": "EVICTED", "incident": None, "fix": None})
    assert says(answer, "unknown", "who caused")


@pytest.mark.parametrize("message", [
    'Usage of EmptyDir volume "cache" exceeds the limit "1Gi". ',
    "Pod ephemeral local storage usage exceeds the total limit of containers 1Gi. ",
    'Container app exceeded its local ephemeral storage limit "1Gi". '])
def test_a_pod_over_its_own_limit_blames_no_other(message):
    answer = explain(failed("Evicted", message), after(culprit="ns/hog"))
    assert answer["incident"] is None and says(answer, "reasons[].message", "its own limit")


@table("items", {
    "a node would take it": [pending(container(1)), SMALL],
    "a forecast keeps no pod Pending": [pending(), with_report(SMALL, forecasts=[{"signal": "nodefs.available"}])],
    "it has a node": [pending(nodeName="w0"), SMALL],
    "its program failed": [failed("", ""), SMALL],
})
def test_a_cause_that_headroom_does_not_know(items):
    explain(*items).expect({"exit": 3, "reasons": [], "fix": None})
    assert "none that Headroom knows" in run("explain", "ns/sick", "--objects", "-", input=as_input(*items)).stdout


@pytest.mark.parametrize("name", [["ns/sick"], ["sick", "-n", "ns"], ["pod/sick", "--namespace", "ns"]])
def test_a_running_pod_by_each_of_its_names(name):
    Answer("explain", *name, "--objects", "-", input=as_input(pod("sick"), SMALL)).expect(
        {"exit": 0, "state": "RUNNING", "pod": "ns/sick"})


def test_a_pod_of_another_namespace_is_not_found():
    assert "default" in refusal("explain", "sick", "--objects", "-", input=as_input(pod("sick"), SMALL))


@pytest.mark.parametrize("sick", [pending(container("lots")), rejected("OutOfcpu", container("lots"))])
def test_a_bad_quantity_is_named(sick):
    done = run("explain", "ns/sick", "--objects", "-", input=as_input(sick, SMALL))
    assert done.returncode in (2, 3) and "lots" in done.stdout + done.stderr
