"""`headroom drain --objects`. The answers are model-labelled."""
import json

import pytest

from clikit.cluster import budget, drain, outcome, required, web, with_cores
from clikit.command import refusal
from clikit.objects import (GI, conditions, container, guaranteed, kubevirt, listed, merged, namespaced, pod, quota, vm,
                            with_report, worker)
from clikit.table import table


def full(**spec):
    return quota("requests.cpu", "400m", "300m", **spec)


def priority_scope(operator, *values):
    return full(scopeSelector={"matchExpressions": [
        {"scopeName": "PriorityClass", "operator": operator, "values": list(values)}]})


def limit_range(**item):
    return namespaced("LimitRange", "range", spec={"limits": [{"type": "Container"} | item]})


def second_launcher(name, node_name):
    return merged(vm(name)[1], {"metadata": {"name": "target", "uid": "target"}, "spec": {"nodeName": node_name},
                                "status": {"phase": "Pending"}})


VM = vm("a")
GOLD = vm("a", priorityClassName="gold")
LIMITED = container("1", limits={"cpu": "2"})


@table("items, short", {
    "short": (VM + [full()], {"requests.cpu": "200m"}),
    "equality passes": (VM + [quota("requests.cpu", "600m", "300m")], {}),
    "a bare key": (VM + [quota("memory", "3Gi", "2Gi")], {"memory": "1Gi"}),
    "canonical": (VM + [quota("requests.memory", "2560Mi", "2Gi")], {"requests.memory": "1536Mi"}),
    "nothing used yet": (VM + [quota("requests.memory", "1Gi", "0")], {"requests.memory": "1Gi"}),
    "pods": (VM + [quota("pods", "1", "1"), quota("count/pods", "3", "4", "count")], {"pods": 1, "count/pods": 2}),
    "limits with overhead": (vm("a", LIMITED, overhead={"cpu": "250m"}) + [quota("limits.cpu", "4", "2250m")],
                             {"limits.cpu": "500m"}),
    "sidecars and init containers": (
        vm("a", container("1"), init=[container("1", "side", sidecar=True), container("3", "init")])
        + [quota("cpu", "7", "4")], {"cpu": 1}),
    "a device": (vm("a", container(limits={"a.test/gpu": "2"})) + [quota("requests.a.test/gpu", "2", "2")],
                 {"requests.a.test/gpu": 2}),
    "huge pages": (vm("a", container(limits={"hugepages-1Gi": "2Gi"})) + [quota("hugepages-1Gi", "3Gi", "2Gi")],
                   {"hugepages-1Gi": "1Gi"}),
    "a key that it does not consume": (VM + [quota("requests.ephemeral-storage", "1Gi", "2Gi")], {}),
    "a key that is not about pods": (VM + [quota("requests.storage", "1Gi", "1Gi")], {}),
    "the largest VM decides": (VM + vm("b", container("2")) + [quota("cpu", "3", "2300m")], {"cpu": "1300m"}),
    "status over spec": (VM + [merged(full(), {"spec": {"hard": {"requests.cpu": "9"}}})], {"requests.cpu": "200m"}),
    "another namespace": (VM + [merged(full(), {"metadata": {"namespace": "other"}})], {}),
    "an ordinary pod needs no second": ([pod("web", container("300m")), full()], {}),
    "nor does a VM that stops": (vm("a", strategy="None") + [full()], {}),
    "a target that is placed already": (VM + [second_launcher("a", "w1"), quota("cpu", "600m", "600m")], {}),
    "a target that waits for a node": (VM + [second_launcher("a", ""), quota("cpu", "600m", "600m")], {}),
    "a default limit": (VM + [kubevirt("v1.4.1"), limit_range(default={"cpu": "2"}), quota("limits.cpu", "1500m", "0")],
                        {"limits.cpu": "500m"}),
    "a default request": (vm("a", container("300m"), container(name="log"))
                          + [limit_range(defaultRequest={"cpu": "50m"}), full()], {"requests.cpu": "250m"}),
})
def test_quota_arithmetic(items, short):
    extras = {"hugepages-1Gi": "8Gi", "a.test/gpu": "2"}
    answer = drain(items, targets=[merged(worker("w1"), {"status": {"allocatable": extras}})])
    answer.expect(outcome(*["QuotaExceeded"] * len(short)))
    assert dict(zip(answer["blockers[].resource"], answer["blockers[].shortBy"])) == short


@table("items, applies", {
    "NotTerminating": (VM + [full(scopes=["NotTerminating", "NotBestEffort"])], True),
    "Terminating": (VM + [full(scopes=["Terminating"])], False),
    "Terminating with a deadline": (vm("a", activeDeadlineSeconds=60) + [full(scopes=["Terminating"])], True),
    "BestEffort": (VM + [quota("pods", "1", "1", scopes=["BestEffort"])], False),
    "In": (GOLD + [priority_scope("In", "gold")], True),
    "not In": (GOLD + [priority_scope("In", "tin")], False),
    "NotIn without a class": (VM + [priority_scope("NotIn", "gold")], True),
    "Exists without a class": (VM + [priority_scope("Exists")], False),
    "DoesNotExist": (GOLD + [priority_scope("DoesNotExist")], False),
    "CrossNamespacePodAffinity": (VM + [full(scopes=["CrossNamespacePodAffinity"])], False),
    "an unstated limit": (VM + [kubevirt("v1.4.1"), quota("limits.memory", "1Ti", "0")], True),
    "no used figure": (VM + [full() | {"status": {"hard": {"cpu": "9"}}}], True),
    "a maximum since lowered": (vm("a", LIMITED) + [limit_range(max={"cpu": "1"})], True),
})
def test_which_quotas_apply(items, applies):
    drain(items).expect(outcome(*["QuotaExceeded"] * applies))


@pytest.mark.parametrize("migrations, short", [
    ({}, "500m"), ({"parallelOutboundMigrationsPerNode": 9}, "1400m"), ({"parallelMigrationsPerCluster": 1}, "200m")])
def test_parallel_migrations(migrations, short):
    items = [each for name in "abcdef" for each in vm(name)] + [full(), kubevirt(migrations=migrations)]
    drain(items).expect({"blockers[].shortBy": ["200m"], "blockers[].shortByParallel": [short]})


UNREADY = web(status={"conditions": conditions(Ready=False)})


@table("items, blocks", {
    "none allowed": ([web(), web("b"), budget()], True),
    "one at a time": ([web(), web("b"), budget(1)], False),
    "pods that nothing replaces": ([web(owner=None), web("b", owner=None), budget(1)], True),
    "an empty selector takes all": ([pod("other"), budget(selector={})], True),
    "no selector takes none": ([web(), budget(selector=None)], False),
    "other labels": ([pod("other"), budget()], False),
    "another node": ([web(nodeName="w1"), budget()], False),
    "DaemonSet": ([web(owner="DaemonSet"), budget()], False),
    "mirror": ([web(annotations={"kubernetes.io/config.mirror": "hash"}), budget()], False),
    "finished": ([web(status={"phase": "Succeeded"}), budget()], False),
    "pending": ([web(status={"phase": "Pending"}), budget()], False),
    "unready in a healthy budget": ([UNREADY, budget()], False),
    "unready in a broken budget": ([UNREADY, budget(healthy=1)], True),
    "AlwaysAllow": ([UNREADY, budget(healthy=1, unhealthyPodEvictionPolicy="AlwaysAllow")], False),
    "two budgets": ([web(), budget(1), budget(1, "second")], True),
    "KubeVirt's own": (vm("a", labels={"app": "web"}) + [budget(name="kubevirt-disruption-budget-x")], False),
    "no status and room": ([web(), web("b", nodeName="w1"), budget(None, minAvailable=1)], False),
    "no status and no room": ([web(), web("b", nodeName="w1"), budget(None, minAvailable="51%")], True),
    "no status and maxUnavailable": ([web(), budget(None, maxUnavailable="1%")], False),
})
def test_budgets(items, blocks):
    drain(items).expect(outcome(*["DisruptionBudget"] * blocks))


@pytest.mark.parametrize("inherited", [False, True])
@pytest.mark.parametrize("strategy, migratable, blocks, moves", [
    ("None", True, False, False), ("None", False, False, False),
    ("LiveMigrate", True, False, True), ("LiveMigrate", False, True, False),
    ("LiveMigrateIfPossible", True, False, True), ("LiveMigrateIfPossible", False, False, False),
    ("External", True, True, False), ("External", False, True, False)])
def test_eviction_strategies(strategy, migratable, blocks, moves, inherited):
    items = vm("a", strategy=None if inherited else strategy, migratable=migratable)
    answer = drain(items + [kubevirt(evictionStrategy=strategy if inherited else "External")])
    answer.expect(outcome(*["NotMigratable"] * blocks) | {"placements[].node": ["w1"] * moves})


def rate(qps):
    return {"restClient": {"rateLimiter": {"tokenBucketRateLimiter": {"qps": qps, "burst": 2 * qps}}}}


@table("count, operator, blocks, warns", {
    "clear": (12, kubevirt("v1.3.1"), False, False),
    "slow": (13, kubevirt("v1.3.1"), False, True),
    "the last that finishes": (37, kubevirt("v1.3.1"), False, True),
    "the first that stalls": (38, kubevirt("v1.3.1"), True, False),
    "the last slow release": (50, kubevirt("v1.6.3"), True, False),
    "the first fast release": (50, kubevirt("v1.6.4"), False, False),
    "two digits": (50, kubevirt("v1.10.0"), False, False),
    "as fast as one drain": (100, kubevirt("v1.3.1", apiConfiguration=rate(10)), False, False),
    "lowered": (50, kubevirt("v1.7.0", apiConfiguration=rate(5)), True, False),
    "the wrong knob": (50, kubevirt("v1.3.1", webhookConfiguration=rate(200)), True, False),
})
def test_throttling(count, operator, blocks, warns):
    answer = drain([each for i in range(count) for each in vm(f"vm{i}")] + [operator])
    answer.expect(outcome(*["WebhookThrottling"] * blocks))
    assert bool(answer["warnings"]) == warns


def in_zone(operator):
    return vm("a", affinity=required("nodeAffinity", {"nodeSelectorTerms": [
        {"matchExpressions": [{"key": "zone", "operator": operator, "values": ["east"]}]}]}))


def beside_web(kind):
    return vm("a", affinity=required(kind, [{"labelSelector": {"matchLabels": {"app": "web"}},
                                             "topologyKey": "kubernetes.io/hostname"}]))


def tainted(effect):
    return worker("w1", taints=[{"key": "gpu", "value": "yes", "effect": effect}])


def static_agent(*free, **cpu):
    return with_cores(worker("w1"), *free, **cpu)


EAST = worker("w1", labels={"zone": "east"})
DISK = [{"name": "scratch", "emptyDisk": {"capacity": "20Gi"}}]
SMALL_DISK = {"storage": {"writableBytes": 30 * GI}}
TWO_DISKS = vm("a", volumes=DISK) + vm("b", volumes=DISK)


@table("items, target, stranded", {
    "cordoned": (VM, worker("w1", unschedulable=True), 1),
    "not ready": (VM, worker("w1", states={"Ready": "Unknown"}), 1),
    "no virt-handler": (VM, worker("w1", labels={"kubevirt.io/schedulable": "false"}), 1),
    "selector": (vm("a", nodeSelector={"zone": "west"}), EAST, 1),
    "affinity holds": (in_zone("In"), EAST, 0),
    "affinity fails": (in_zone("NotIn"), EAST, 1),
    "taint": (VM, tainted("NoSchedule"), 1),
    "soft taint": (VM, tainted("PreferNoSchedule"), 0),
    "tolerated": (vm("a", tolerations=[{"key": "gpu", "value": "yes"}]), tainted("NoExecute"), 0),
    "pod affinity": (beside_web("podAffinity") + [web(nodeName="w1")], EAST, 0),
    "pod anti-affinity": (beside_web("podAntiAffinity") + [web(nodeName="w1")], EAST, 1),
    "one after another": (VM + vm("b") + vm("c"), worker("w1", "700m"), 1),
    "residents count": (VM + [pod("p", container("800m"), nodeName="w1")], worker("w1", "1"), 1),
    "finished ones do not": (VM + [pod("p", container(1), nodeName="w1", status={"phase": "Failed"})],
                             worker("w1", "1"), 0),
    "a missing device": (vm("a", container(limits={"devices.kubevirt.io/kvm": "1"})), EAST, 1),
    "whole cores": (vm("a", guaranteed(3)), static_agent(8, options=["full-pcpus-only"]), 1),
    "exclusive CPUs run out": (vm("a", guaranteed(4)) + vm("b", guaranteed(4)), static_agent(6), 1),
    "NUMA": (vm("a", guaranteed(6)), static_agent(4, 4, topologyPolicy="single-numa-node"), 1),
    "no NUMA policy": (vm("a", guaranteed(6)), static_agent(4, 4), 0),
    "disks add up": (TWO_DISKS, with_report(worker("w1"), **SMALL_DISK), 1),
    "a stale agent is not believed": (TWO_DISKS, with_report(worker("w1"), "2026-01-01T10:00:00Z", **SMALL_DISK), 0),
    "pressure is forecast": (VM, with_report(worker("w1"), forecasts=[{"signal": "nodefs.available"}]), 1),
})
def test_targets(items, target, stranded):
    drain(items, targets=[target]).expect(outcome(*["NoTarget"] * stranded))


def test_a_pod_that_can_go_anywhere_leaves_room_for_one_that_cannot():
    items = vm("any", container(4)) + vm("east", container(3), nodeSelector={"zone": "east"})
    answer = drain(items, targets=[worker("w1", "5", labels={"zone": "east"}), worker("w2", "5")])
    answer.expect(outcome() | {"placements[pod=ns/virt-launcher-east].node": ["w1"]})


def test_every_blocker_is_listed_at_once_with_a_fix():
    answer = drain(VM + vm("b", migratable=False) + [full(), web(nodeSelector={"a": "b"}), budget()])
    assert sorted(answer["blockers[].code"]) == ["DisruptionBudget", "NoTarget", "NotMigratable", "QuotaExceeded"]
    assert all(answer["blockers[].fix"])


def test_the_vm_decides_which_pod_is_the_source():
    drain(vm("a", at="w1", migratable=False) + [full()]).expect(outcome())


def test_selectors_narrow_the_pods_and_the_targets():
    drain([web(), budget()], "--pod-selector", "app!=web").expect(outcome())
    drain(VM, "-l", "zone in (west)", targets=[EAST]).expect(outcome("NoTarget"))


@table("items", {
    "a launcher without its VM": VM[1:],
    "a VM without its launcher": VM[:1],
    "many VMs and no version": [each for i in range(50) for each in vm(f"vm{i}")] + [kubevirt("")],
})
def test_what_is_missing_never_completes(items):
    answer = drain(items)
    answer.expect({"verdict": "UNKNOWN", "exit": 3})
    assert answer["unknown"]


def test_kinds_that_the_file_lacks_are_said():
    assert any("resourcequotas" in each for each in drain(VM)["notChecked"])


@table("items, cause", {
    "no such node": ([worker("w1")], "no Node named"),
    "no nodes": (VM, "no Nodes"),
    "a bad quantity": ([worker("w0"), quota("cpu", "lots", "0")], "lots"),
})
def test_bad_objects(items, cause):
    assert cause in refusal("drain", "w0", "--objects", "-", input=json.dumps(listed(*items)))
