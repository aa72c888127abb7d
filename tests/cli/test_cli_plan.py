"""`headroom plan --objects`. The answers are model-labelled; test_plan_scheduler.py asks the scheduler."""
import pytest
import yaml

from clikit.cluster import (FINISHED, HOST, as_input, required, says, spread, term, vm_manifest, with_cores, with_kvm,
                            zoned)
from clikit.command import Answer, refusal
from clikit.objects import container, guaranteed, merged, namespaced, pod, quota, vm, worker
from clikit.table import table

TWO = [worker("w0", "8"), worker("w1", "8")]


def workload(name, replicas, main, kind="Deployment", **spec):
    count = {} if replicas is None else {"parallelism" if kind == "Job" else "replicas": replicas}
    return {"apiVersion": "batch/v1" if kind == "Job" else "apps/v1", "kind": kind, "metadata": {"name": name},
            "spec": count | {"template": {"metadata": {"labels": {"app": name}},
                                          "spec": {"containers": [main]} | spec}}}


@pytest.fixture
def plan(tmp_path):
    def ask(manifests, items, *flags, command="plan", by=Answer):
        (tmp_path / "chart.yaml").write_text("---\n# Source: empty.yaml\n---\n" + yaml.safe_dump_all(manifests))
        files = [tmp_path / "chart.yaml"] if manifests else []
        return by(command, *files, "-n", "ns", "--objects", "-", *flags, input=as_input(FINISHED, *items))
    return ask


AGENT = workload("agent", None, container(1), "DaemonSet")
SCALER = {"kind": "HorizontalPodAutoscaler", "metadata": {"name": "web"},
          "spec": {"scaleTargetRef": {"kind": "Deployment", "name": "web"}, "minReplicas": 3}}
HELM_TEST = merged(workload("probe", 1, container(99), "Job"), {"metadata": {"annotations": {"helm.sh/hook": "test"}}})
OWN_QUOTA = {"kind": "ResourceQuota", "metadata": {"name": "quota"}, "spec": {"hard": {"pods": "2"}}}


@table("manifests, items, placed, codes", {
    "all fit": ([workload("web", 4, container(2)), workload("db", 2, container(4), "StatefulSet")], TWO, [4, 2], []),
    "too many replicas": ([workload("web", 50, container(2))], TWO, [8], ["OutOfcpu"]),
    "each alone, but not together": ([workload("web", 6, container(2)), workload("db", 2, container(4))], TWO, [4, 2],
                                     ["OutOfcpu"]),
    "a daemon on each node that it tolerates": (
        [AGENT], [worker("w0"), worker("w1", unschedulable=True),
                  worker("cp", taints=[{"key": "a", "effect": "NoSchedule"}])],
        [2], []),
    "but none on one that is down": (
        [AGENT], [worker("w0"), worker("w1", taints=[{"key": "node.kubernetes.io/unreachable", "effect": effect}
                                                     for effect in ("NoSchedule", "NoExecute")])], [1], []),
    "a node with no room for it": ([AGENT], TWO + [pod("load", container(8))], [1], ["OutOfcpu"]),
    "a VM": ([vm_manifest(resources={"requests": {"cpu": "3"}}), workload("web", 1, container(4))],
             [with_kvm(TWO[0]), TWO[1]], [1, 1], []),
    "a job's parallel pods": ([workload("batch", 3, container(4), "Job", restartPolicy="Never")], TWO, [3], []),
    "an autoscaler's least": ([workload("web", None, container(1)), SCALER], TWO, [3], []),
    "even above the replicas": ([workload("web", 1, container(1)), SCALER], TWO, [3], []),
    "but not another namespace's": (
        [workload("web", 1, container(1)), merged(SCALER, {"metadata": {"namespace": "other"}})], TWO, [1], []),
    "a label that the controller adds": (
        [workload("batch", 3, container(1), "Job",
                  affinity=required("podAntiAffinity", [term(HOST, **{"job-name": "batch"})]))],
        TWO, [2], ["InterPodAffinity"]),
    "a quota on the default priority": (
        [workload("web", 2, container(1))],
        TWO + [{"kind": "PriorityClass", "metadata": {"name": "usual"}, "value": 5, "globalDefault": True},
               quota("pods", "1", "0", scopeSelector={"matchExpressions": [
                   {"scopeName": "PriorityClass", "operator": "In", "values": ["usual"]}]})], [1], ["QuotaExceeded"]),
    "a namespace that the chart brings": (
        [workload("web", 3, container(4)), {"kind": "Namespace", "metadata": {
            "name": "ns", "annotations": {"openshift.io/node-selector": f"{HOST}=w0"}}}],
        TWO, [2], ["NodeAffinity", "OutOfcpu"]),
    "not a chart's tests": ([workload("web", 1, container(1)), HELM_TEST], TWO, [1], []),
    "one quota for both": ([workload("web", 2, container(2)), workload("db", 2, container(2))],
                           TWO + [quota("requests.cpu", "7", "1")], [2, 1], ["QuotaExceeded"]),
    "a quota that the chart brings": ([workload("web", 3, container(1)), OWN_QUOTA], TWO + [quota("pods", "1", "0")],
                                      [2],
                                      ["QuotaExceeded"]),
    "a LimitRange": ([workload("web", 1, container(2))],
                     TWO + [namespaced("LimitRange", "a",
                                       spec={"limits": [{"type": "Container", "max": {"cpu": "1"}}]})],
                     [0], ["LimitRange"]),
    "whole NUMA nodes": ([workload("du", 3, guaranteed(4))],
                         [with_cores(worker("w0"), 6, 6, topologyPolicy="single-numa-node")], [2],
                         ["TopologyAffinityError"]),
})
def test_how_many_fit_together(plan, manifests, items, placed, codes):
    plan(manifests, items).expect({"exit": int(bool(codes)), "verdict": "REJECTED" if codes else "FITS",
                                   "workloads[].placed": placed, "workloads[].obstacles[].code": codes})


APART = required("podAntiAffinity", [term(HOST, app="web")])
ROOMY = [zoned(f"w{i}", "ab"[i % 2]) for i in range(6)]


@table("manifests, items, matters", {
    "much room": ([workload("web", 4, container(2)), workload("db", 2, container(4)), AGENT], ROOMY, False),
    "like pods that fill the cluster": ([workload("web", 8, container(2))], TWO, False),
    "one to a node": ([workload("web", 6, container(2), affinity=APART), workload("db", 2, container(4))], ROOMY,
                      False),
    "spread over roomy zones": ([workload("web", 4, container(2), topologySpreadConstraints=spread("zone")),
                                 workload("db", 2, container(4))], ROOMY, False),
    "small pods can close each node to a large one": (
        [workload("web", 2, container(2)), workload("db", 1, container(7))], TWO, True),
    "one pod can take another's only node": (
        [workload("web", 1, container(5)), workload("db", 1, container(4), nodeSelector={HOST: "w0"})], TWO, True),
    "the company that a pod needs may land in a small zone": (
        [workload("web", 1, container(1)),
         workload("db", 3, container(2), affinity=required("podAffinity", [term("zone", app="web")]))],
        [zoned("w0", "a"), zoned("w1", "b", "2")], True),
    "the scheduler prefers the node with room for both": (
        [workload("web", 1, container(8)), AGENT], [worker("w0", "8"), worker("w1")], False),
})
def test_whether_order_matters(plan, manifests, items, matters):
    answer = plan(manifests, items)
    answer.expect({"verdict": "AT_RISK" if matters else "FITS", "orderMatters": matters})
    assert says(answer, "warnings", "Order matters") == matters


def running(name, cpu, at, **options):
    return pod(name, container(cpu), nodeName=at, **options)


THREE = [zoned("w0", "a", "8"), zoned("w1", "a", "8"), zoned("w2", "b", "8")]
WEB = [workload("web", 3, container(3))]


@table("manifests, items, flags, nodes, stranded", {
    "one node": (WEB, THREE, ["--lose", "1"], 1, []),
    "two": (WEB, THREE, ["--lose", "2"], 2, ["ns/web"]),
    "the larger zone": (WEB, THREE, ["--lose-label", "zone"], 2, ["ns/web"]),
    "a running pod": ([], TWO + [running("a", 5, "w0"), running("b", 5, "w1")], ["--lose", "1"], 1, ["ns/a"]),
    "a daemon's pod stays behind": ([], TWO + [running("a", 5, "w0", owner="DaemonSet"),
                                               running("b", 5, "w1", owner="DaemonSet")], ["--lose", "1"], 1, []),
    "a VM that restarts": ([], [*TWO, *vm("a", container(5)), running("b", 1, "w1", owner=None),
                                running("c", 4, "w1", owner="DaemonSet"),
                                namespaced("VirtualMachine", "a", spec={"runStrategy": "Always"})],
                           ["--lose", "1"], 1, ["ns/virt-launcher-a"]),
})
def test_the_worst_loss(plan, manifests, items, flags, nodes, stranded):
    answer = plan(manifests, items, *flags)
    answer.expect({"exit": int(bool(stranded)), "loss.exhaustive": True, "loss.stranded[].name": stranded})
    assert len(answer["loss.nodes"]) == nodes


def test_a_heuristic_search_says_so_and_looks_into_small_pools(plan):
    pool = [zoned(f"gpu{i}", "gpu", "2") for i in range(2)]
    items = [zoned(f"w{i}", "web") for i in range(120)] + pool + [running("a", 1, "gpu0", nodeSelector={"zone": "gpu"})]
    answer = plan([], items, "--lose", "2")
    answer.expect({"exit": 1, "loss.exhaustive": False, "loss.nodes": ["gpu0", "gpu1"]})
    assert says(answer, "assumed", "no other loss is worse")


def test_what_is_not_modelled_is_unknown(plan):
    claims = workload("web", 1, container(1), resourceClaims=[{"name": "gpu", "resourceClaimName": "gpu"}])
    plan([claims], TWO).expect({"exit": 3, "workloads[].placed": [0]})


def custom(kind, **spec):
    return {"apiVersion": "example.com/v1", "kind": kind, "metadata": {"name": "one"}, "spec": spec}


def with_claim(replicas, storage_class, modes=("ReadWriteOnce",)):
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    return [workload("web", replicas, container(1), volumes=volumes),
            namespaced("PersistentVolumeClaim", "data",
                       spec={"storageClassName": storage_class, "accessModes": list(modes)})]


CLASSES = [{"kind": "PriorityClass", "metadata": {"name": "usual"}, "value": 5},
           {"kind": "StorageClass", "metadata": {"name": "zonal"}, "volumeBindingMode": "WaitForFirstConsumer"}]


@table("manifests, flags, verdict, words", {
    "an operator's pods": ([AGENT, custom("Database", replicas=3)], [], "UNKNOWN", "Database"),
    "another custom resource": ([AGENT, custom("Certificate")], [], "FITS", "Certificate"),
    "a missing PriorityClass": ([workload("web", 1, container(1), priorityClassName="gold")], [], "UNKNOWN", "gold"),
    "a missing StorageClass": (with_claim(1, "fast"), [], "UNKNOWN", "fast"),
    "a gate": ([workload("web", 1, container(1), schedulingGates=[{"name": "a/queue"}])], [], "FITS", "a/queue"),
    "one claim for two nodes": (with_claim(2, "zonal"), [], "AT_RISK", "ReadWriteOnce claim data"),
    "a volume that may be lost too": (with_claim(1, "zonal"), ["--lose", "1"], "UNKNOWN", "can reach the volume"),
})
def test_nothing_in_a_chart_is_ignored_in_silence(plan, manifests, flags, verdict, words):
    answer = plan(manifests, TWO + CLASSES, *flags)
    assert answer["verdict"] == verdict and words in str(answer.json)


def test_a_pod_that_cannot_come_back_is_named_whichever_loss_is_worst(plan):
    items = TWO + [running("a", 1, "w0"), running("b", 1, "w0"), running("bare", 1, "w1", owner=None)]
    assert says(plan([], items, "--lose", "1"), "warnings", "ns/bare")


@table("manifests, flags, words", {
    "nothing to plan": ([], [], "give a FILE"),
    "a slip": ([AGENT, workload("web", 1, container(1), nodeselector={})], [], 'Deployment "web"'),
    "no count": ([workload("web", -1, container(1))], [], "replicas"),
    "past the limit": ([workload("web", 10001, container(1))], [], "the limit is 10000"),
    "an unknown label": ([AGENT], ["--lose-label", "rack"], "no Node has the label"),
})
def test_bad_input(plan, manifests, flags, words):
    assert words in plan(manifests, TWO, *flags, by=refusal)


def test_where_says_when_its_replicas_fall_short(plan):
    plan([workload("web", 50, container(2))], TWO, command="where").expect(
        {"replicas": 8, "wantedReplicas": 50, "warnings": ["Only 8 of its 50 replicas fit."]})


MANY = [zoned(f"w{index}", "abc"[index % 3], "8") for index in range(36)]
TAINTED = zoned("tainted", "b", taints=[{"key": "gpu", "effect": "NoSchedule"}])


def test_a_lost_zone_strands_a_spread_on_however_many_nodes(plan):
    answer = plan([workload("web", 9, container(1), topologySpreadConstraints=spread("zone"))],
                  [*MANY[:-1], TAINTED], "--lose-label", "zone")
    answer.expect({"verdict": "REJECTED", "loss.domain": "b", "loss.stranded[].pods": [3]})
    assert [each["message"] for each in answer["loss"]["stranded"][0]["obstacles"]] == [
        "23 nodes ruled out by topology spread over zone"]


def test_the_one_domain_with_room_is_found_behind_many_that_have_none(plan):
    last = [zoned("last", "d", "8"), pod("load", container(6), nodeName="last")]
    replicas = [pod(f"web-{index}", labels={"app": "web"}, nodeName=f"w{index}") for index in range(3)]
    apart = workload("new", 1, container(1), affinity=required("podAntiAffinity", [term("zone", app="web")]))
    for extra, placed in [(last, 1), ([], 0)]:
        answer = plan([apart], [*MANY, TAINTED, *replicas, *extra])
        answer.expect({"workloads[].placed": [placed]})
    assert [each["code"] for each in answer["workloads"][0]["obstacles"]] == ["InterPodAffinity", "TaintToleration"]
