"""`headroom explain --objects`. The answers are model-labelled."""
import pytest

from clikit.cluster import as_input, says, vm_manifest, with_cores
from clikit.command import Answer, refusal, run
from clikit.objects import conditions, container, guaranteed, merged, namespaced, pod, quota, with_report, worker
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
    "it would not fit without them": (3, ["infra/dns"], "Lower the cpu request"),
})
def test_phantom_requests_are_the_fix_only_where_the_pod_would_then_fit(cpus, phantoms, fix):
    node = with_report(SMALL, cpu={"policy": "none", "topologyPolicy": "none", "phantomMillis": "400"},
                       findings=[{"id": "PhantomCpuRequest", "pod": name} for name in phantoms])
    assert explain(pending(container(cpus)), node, pod("load", container("400m")))["fix"].startswith(fix)


def rejected(code, *containers):
    return failed(code, "Pod was rejected: Allocate failed", *containers)


@table("items, code, words", {
    "whole cores": ([rejected("SMTAlignmentError", guaranteed(3)),
                     with_cores(worker("w0"), 8, options=["full-pcpus-only"])],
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


AT_NOON = with_report(worker("w0"))


def ended(code, reason="Error", at="2026-01-01T11:59:00Z", now=None, limits=None, **status):
    state = {"name": "app", "restartCount": 3, "state": now or {"running": {}},
             "lastState": {"terminated": {"exitCode": code, "reason": reason, "finishedAt": at}}}
    return pod("sick", container(limits=limits), status={"containerStatuses": [state]} | status)


def system_oom(at="2026-01-01T11:58:58Z", node="w0"):
    return {"kind": "Event", "metadata": {"name": "a", "namespace": "default"}, "reason": "SystemOOM",
            "involvedObject": {"kind": "Node", "name": node}, "lastTimestamp": at}


BACK_OFF = {"waiting": {"reason": "CrashLoopBackOff"}}
KILLED = ended(137, "OOMKilled", limits={"memory": "64Mi"})
NEW_API_EVENT = {"kind": "Event", "metadata": {"name": "a"}, "reason": "SystemOOM",
                 "regarding": {"kind": "Node", "name": "w0"}, "deprecatedLastTimestamp": "2026-01-01T11:58:58Z"}


@table("items, state, code, words", {
    "at a limit, as far as is known": ([KILLED], "RUNNING", "OOMKilled", "limit is 64Mi"),
    "with no limit": ([ended(137, "OOMKilled")], "RUNNING", "OOMKilled", "no memory limit"),
    "long ago": ([ended(137, "OOMKilled", "2025-06-01T00:00:00Z")], "RUNNING", "OOMKilled", "2025-06-01"),
    "the node ran out": ([KILLED, system_oom()], "RUNNING", "SystemOOM", "run out"),
    "by the newer API": ([KILLED, NEW_API_EVENT], "RUNNING", "SystemOOM", "run out"),
    "and the runtime did not see why": ([ended(137), system_oom()], "RUNNING", "SystemOOM", "run out"),
    "it ran out at another time": ([KILLED, system_oom("2026-01-01T11:00:00Z")], "RUNNING", "OOMKilled", "64Mi"),
    "another node ran out": ([KILLED, system_oom(node="w1")], "RUNNING", "OOMKilled", "64Mi"),
    "killed by anyone": ([ended(137)], "RUNNING", "Error", "does not say by whom"),
    "a crash loop": ([ended(1, now=BACK_OFF)], "CRASHING", "CrashLoopBackOff", "program's own"),
    "between two crashes": ([ended(1)], "RUNNING", "Error", "program's own"),
    "a program that does not stay": ([ended(0, "Completed", now=BACK_OFF)], "CRASHING", "CrashLoopBackOff", "status 0"),
    "one that is stopped again and again": ([ended(0, "Completed")], "RUNNING", "Completed", "restarted 3 times"),
    "an image that has gone": ([pod("sick", status={"containerStatuses": [
        {"name": "app", "state": {"waiting": {"reason": "ImagePullBackOff"}}}]})],
        "RUNNING", "ImagePullBackOff", "cannot get its"),
    "preempted": ([ended(137, phase="Failed", conditions=[
        {"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler", "message": "for another"}])],
        "FAILED", "PreemptionByScheduler", "for another"),
    "a bad command": ([ended(128, "StartError", now=BACK_OFF)], "CRASHING", "CrashLoopBackOff", "not be started"),
    "before it ever ran": ([ended(1, now=BACK_OFF, phase="Pending")], "PENDING", "CrashLoopBackOff", "status 1"),
    "for good": ([ended(2, now={"terminated": {"exitCode": 2, "reason": "Error"}}, phase="Failed")], "FAILED", "Error",
                 "status 2"),
    "for a critical pod": ([failed("Preempting", "")], "FAILED", "Preempting", "critical pod"),
    "with its node": ([failed("Terminated", "")], "FAILED", "Terminated", "shutting down"),
})
def test_a_container_that_ended(items, state, code, words):
    answer = explain(AT_NOON, *items)
    answer.expect({"exit": 1, "state": state, "reasons[].code": [code]})
    assert says(answer, "reasons[].message", words)


def test_the_victim_of_a_node_that_ran_out_is_not_told_to_raise_its_limit():
    assert "limit" not in explain(AT_NOON, KILLED, system_oom())["fix"]


@table("at, code", {
    "within the hour": ("2026-01-01T11:59:00Z", "SystemOOM"),
    "earlier": ("2026-01-01T09:00:00Z", "Error"),
})
def test_the_annotation_tells_whose_limit_a_kill_met(at, code):
    found = {"id": "OomKilled", "pod": "ns/sick", "oomKill": {"cause": "NodeMemory", "culprit": "ns/greedy"}}
    answer = explain(with_report(worker("w0"), findings=[found]), ended(137, at=at))
    answer.expect({"reasons[].code": [code]})
    assert says(answer, "reasons[].message", "ns/greedy took the memory") == (code == "SystemOOM")


def test_a_crash_that_is_long_over_is_no_reason():
    explain(AT_NOON, ended(1, at="2026-01-01T09:00:00Z")).expect({"exit": 0, "state": "RUNNING", "reasons": []})


@table("condition, code", {
    "deferred": ({"type": "PodResizePending", "reason": "Deferred"}, "Deferred"),
    "infeasible": ({"type": "PodResizePending", "reason": "Infeasible"}, "Infeasible"),
    "stuck": ({"type": "PodResizeInProgress", "reason": "Error"}, "PodResizeInProgress"),
})
def test_a_resize_that_does_not_go_through(condition, code):
    answer = explain(AT_NOON,
                     pod("sick", status={"conditions": [condition | {"status": "True", "message": "as said"}]}))
    answer.expect({"exit": 1, "state": "RUNNING", "reasons[].code": [code]})
    assert says(answer, "reasons[].message", "as said")


def test_an_eviction_without_an_incident_is_told_in_the_kubelets_figures():
    answer = explain(failed("Evicted", "The node was low on resource: memory. Threshold quantity: 100Mi, available: "
                            "51200Ki. Container app was using 3145728Ki, request is 1Gi, has larger consumption."))
    assert answer["reasons[].message"] == ["The node had 50.0 MiB of memory left, below its threshold of 100 MiB. "
                                           "Container app was using 3.00 GiB, and requests 1.00 GiB."]


def replica(item, of, kind="ReplicaSet", name=None):
    return merged(item, {"metadata": {"name": name or item["metadata"]["name"],
                                      "ownerReferences": [{"kind": kind, "name": of, "controller": True}]}})


def gpus(count):
    return container(limits={"a.io/gpu": str(count)})


GPU_NODE = merged(worker("w0"), {"status": {"allocatable": {"a.io/gpu": "2"}}})


@table("items, message, fix", {
    "an old replica": ([GPU_NODE, replica(pod("old", gpus(2)), "model-1")], "held by ns/old", "maxSurge 0"),
    "a replica of its own age": ([GPU_NODE, replica(pod("twin", gpus(2)), "model-2")], "held by ns/twin (2)", "Free"),
    "another workload": ([GPU_NODE, replica(pod("other", gpus(2)), "model-b-1")], "held by ns/other (2)", "Free"),
    "an old replica holds too little": ([GPU_NODE, replica(pod("old", gpus(1)), "model-1"), pod("other", gpus(1))],
                                        "ns/other (1)", "Free"),
    "a node that has one comes first": (
        [worker("a"), merged(GPU_NODE, {"spec": {"taints": [{"key": "gpu", "effect": "NoSchedule"}]}})],
        "taint", "tolerate"),
    "no node has any": ([worker("w0")], "No node has any a.io/gpu", "device plugin"),
})
def test_who_holds_what_a_pending_pod_needs(items, message, fix):
    answer = explain(replica(pending(gpus(2)), "model-2"), *items)
    assert says(answer, "reasons[].message", message) and fix in answer["fix"]


def test_an_old_replica_holds_the_port():
    serving = container() | {"ports": [{"containerPort": 80, "hostPort": 80}]}
    answer = explain(replica(pending(serving), "web-2"), replica(pod("old", serving), "web-1"), SMALL)
    assert says(answer, "notes", "held by ns/old") and "maxSurge 0" in answer["fix"]


def test_a_missing_claim_is_named_though_no_claims_were_read():
    sick = merged(pending(volumes=[{"name": "v", "persistentVolumeClaim": {"claimName": "data"}}]), {"status": {
        "conditions": [{"type": "PodScheduled", "status": "False", "message": 'persistentvolumeclaim "data" not found'}]
    }})
    explain(sick, SMALL).expect({"exit": 1, "reasons[].message": ["There is no PersistentVolumeClaim data."]})


def workload(kind, status=None, **spec):
    return namespaced(kind, "web", spec={"template": {"spec": {"containers": [container("2")]}}} | spec,
                      status=status or {})


def explain_workload(name, *items):
    return Answer("explain", name, "-n", "ns", "--objects", "-", input=as_input(AT_NOON, *items))


FULL = quota("requests.cpu", "3", "2")
ONE = replica(pod("one", container("2")), "web-1")
REFUSED = {"conditions": [{"type": "ReplicaFailure", "status": "True", "reason": "FailedCreate", "message": "denied"}]}
STALLED = {"conditions": [{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}]}
GAVE_UP = {"conditions": [{"type": "Failed", "status": "True", "reason": "BackoffLimitExceeded", "message": "often"}]}
REFUSAL_EVENT = namespaced("Event", "e", reason="FailedCreate", message="denied",
                           involvedObject={"kind": "StatefulSet", "name": "web"})


@table("name, items, status, state, codes", {
    "all run": ("deploy/web", [workload("Deployment"), ONE, FULL], 0, "RUNNING", []),
    "a rollout that a quota stalls": ("deploy/web", [workload("Deployment", STALLED), ONE, FULL], 1, "NOT_CREATED",
                                      ["QuotaExceeded"]),
    "a crash beside a pod that starts": (
        "deploy/web", [workload("Deployment", replicas=2), replica(pod("new", status={"phase": "Pending"}), "web-1"),
                       replica(ended(1, now=BACK_OFF), "web-1")], 1, "CRASHING", ["CrashLoopBackOff"]),
    "a VM that cannot start": ("vm/web", [namespaced("VirtualMachine", "web", spec={"runStrategy": "RerunOnFailure"},
                                                     status={"printableStatus": "DataVolumeError"})],
                               1, "FAILED", ["DataVolumeError"]),
    "a quota": ("deployments/web", [workload("Deployment", replicas=3), ONE, FULL], 1, "NOT_CREATED",
                ["QuotaExceeded"]),
    "a quota stops the rollout": ("deployment.apps/web", [workload("Deployment", REFUSED), ONE, FULL], 1, "NOT_CREATED",
                                  ["QuotaExceeded"]),
    "a quota demands a limit": ("sts/web", [workload("StatefulSet"), quota("limits.cpu", "9", "0")], 1, "NOT_CREATED",
                                ["QuotaExceeded"]),
    "a LimitRange": ("ds/web", [workload("DaemonSet", {"desiredNumberScheduled": 1}), LATER_RANGE], 1, "NOT_CREATED",
                     ["LimitRange"]),
    "a webhook": ("sts/web", [workload("StatefulSet"), REFUSAL_EVENT], 1, "NOT_CREATED", ["FailedCreate"]),
    "nothing that was read": ("job/web", [workload("Job")], 3, "NOT_CREATED", []),
    "a VM": ("vm/guest", [vm_manifest() | {"metadata": {"name": "guest", "namespace": "ns"}},
                          quota("requests.memory", "1Gi", "0")], 1, "NOT_CREATED", ["QuotaExceeded"]),
    "scaled to none": ("deploy/web", [workload("Deployment", replicas=0), FULL], 0, "STOPPED", []),
    "its worst pod": ("deploy/web", [workload("Deployment", replicas=2), ONE, replica(ended(1, now=BACK_OFF), "web-1")],
                      1, "CRASHING", ["CrashLoopBackOff"]),
    "an evicted pod was replaced": ("deploy/web", [workload("Deployment"), ONE, replica(EVICTED, "web-1")], 0,
                                    "RUNNING", []),
    "only its pods are in the file": ("deploy/web", [replica(KILLED, "web-1")], 1, "RUNNING", ["OOMKilled"]),
    "a Job is done": ("job/web", [workload("Job", {"conditions": conditions(Complete=True)})], 0, "SUCCEEDED", []),
    "a Job gave up": ("job/web", [workload("Job", GAVE_UP)], 1, "FAILED", ["BackoffLimitExceeded"]),
})
def test_a_workload(name, items, status, state, codes):
    explain_workload(name, *items).expect({"exit": status, "state": state, "reasons[].code": codes})


def test_a_quotas_fix_makes_room_for_all_missing_pods():
    answer = explain_workload("deploy/web", workload("Deployment", replicas=3), ONE, FULL)
    answer.expect({"workload.kind": "Deployment", "workload.replicas": 3, "workload.created": 1})
    assert "to 6" in answer["fix"]


def test_a_namespace_that_is_named_like_a_kind_comes_first():
    namesake = merged(pod("web"), {"metadata": {"namespace": "jobs"}})
    explain_workload("jobs/web", workload("Job"), namesake).expect({"pod": "jobs/web", "workload": None})
    assert "no Job" in refusal("explain", "jobs/web", "--objects", "-", input=as_input(SMALL))


def test_an_older_kubelets_message_gives_the_use_and_the_request():
    message = ("The node was low on resource: ephemeral-storage. Container app was using 2Gi, which exceeds its "
               "request of 0. ")
    answer = explain(failed("Evicted", message), SMALL)
    assert says(answer, "reasons[].message", "was using 2.00 GiB, and requests 0 B") and "request" in answer["fix"]


def test_a_pod_that_no_scheduler_has_seen_names_its_scheduler():
    unseen = pending(schedulerName="batch") | {"status": {"phase": "Pending"}}
    assert says(explain(unseen, SMALL), "notes", "check that batch runs")


def test_the_scheduler_knows_that_there_are_no_nodes():
    alone = pending()
    alone["status"]["conditions"][0]["message"] = "no nodes available to schedule pods"
    explain(alone).expect({"exit": 1, "reasons[].code": ["NoNodes"]})
