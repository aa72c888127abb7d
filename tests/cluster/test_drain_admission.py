"""`headroom drain` against the API server's own evictions and quota admission. No worker is needed."""
import collections
import contextlib
import itertools

import pytest

from lab import kubevirt
from lab.agent import answer
from lab.api import ApiError, collection_path, object_path
from lab.bare import bare_plane
from lab.objects import MIB, container, manifest, pod, runtime_class
from lab.wait import until

DRAINED, SPARE = "drained", "spare"
WEB = {"matchLabels": {"app": "web"}}
STATES = {
    "ready": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]},
    "unready": {"phase": "Running", "conditions": [{"type": "Ready", "status": "False"}]},
    "without a Ready condition": {"phase": "Running", "conditions": None},
    "pending": {"phase": "Pending", "conditions": None}}
BUDGETS = [*({"minAvailable": each} for each in [0, 1, 2, 3, "50%"]),
           *({"maxUnavailable": each} for each in [0, 1, "34%"])]
POLICIES = [None, "IfHealthyBudget", "AlwaysAllow"]


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    with bare_plane(tmp_path_factory.mktemp("plane")) as plane:
        for name in (DRAINED, SPARE):
            plane.add_node(name, {kubevirt.SCHEDULABLE: "true"}, {"hugepages-2Mi": "1Gi", "example.test/gpu": "8"})
        for kind in kubevirt.KINDS:
            plane.api.create(kubevirt.definition(kind))
            until(lambda: plane.api.get(f"/apis/kubevirt.io/v1/{kubevirt.plural(kind)}"), 60, f"{kind} to be served")
        plane.add_namespace("kubevirt")
        plane.api.create(kubevirt.installation())
        plane.api.create(runtime_class("with-overhead", cpu="250m", memory="160Mi"))
        plane.api.create(manifest("scheduling.k8s.io/v1", "PriorityClass", "important", value=1000))
        plane.start("controllers", "kube-controller-manager", "--controllers=disruption,resourcequota")
        yield plane


class Scene(contextlib.ExitStack):
    """One test's namespace, and what it puts there."""
    numbers = itertools.count()

    def __init__(self, plane):
        super().__init__()
        self.plane, self.api, self.name = plane, plane.api, f"scene-{next(self.numbers)}"
        plane.add_namespace(self.name)

    def create(self, item):
        self.callback(self.plane.discard, item)
        return self.api.create(item)

    def set_state(self, item, state):
        self.api.patch(object_path(item) + "/status", {"status": STATES[state]})

    def await_status(self, item, holds):
        return until(lambda: holds(status := self.api.get(object_path(item))["status"]) and status, 120,
                     f"the status of {object_path(item)}", every=0.05)

    def blockers(self):
        done = self.plane.headroom("drain", DRAINED, "-o", "json")
        blockers = answer(done).get("blockers", [])
        assert (done.returncode, answer(done)["verdict"]) == ((1, "BLOCKED") if blockers else (0, "COMPLETES"))
        return blockers

    def refusal(self, path, body):
        """Why the API server refuses this POST, or ""."""
        try:
            self.api.request("POST", path, body)
            return ""
        except ApiError as error:
            assert error.code in (403, 429, 500), error
            return str(error)

    def web_pods(self, *nodes, owned=True):
        pods = [pod(f"web-{index}", namespace=self.name, node=node) for index, node in enumerate(nodes)]
        template = {"metadata": {"labels": WEB["matchLabels"]}, "spec": pod("web", node=None)["spec"]}
        owner = self.create(manifest("apps/v1", "ReplicaSet", "web", self.name,
                                     spec={"replicas": len(pods), "selector": WEB, "template": template}))
        reference = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web", "uid": owner["metadata"]["uid"],
                     "controller": True}
        for each in pods:
            each["metadata"].update(labels=WEB["matchLabels"], ownerReferences=[reference] * owned)
            self.set_state(self.create(each), "ready")
        return pods

    def budget(self, name, healthy, **spec):
        item = self.create(manifest("policy/v1", "PodDisruptionBudget", name, self.name, spec=spec))
        self.await_status(item, lambda status: status.get("observedGeneration") and status["currentHealthy"] == healthy)
        return item

    def evict(self, item, dry_run=True):
        body = manifest("policy/v1", "Eviction", item["metadata"]["name"], self.name)
        return self.refusal(object_path(item) + "/eviction" + "?dryRun=All" * dry_run, body)

    def migration(self, *containers, **spec):
        """Run a VM on the drained node, and return the pod that its migration would add."""
        vm = self.create(kubevirt.instance(DRAINED, namespace=self.name))
        self.set_state(self.create(kubevirt.launcher(vm, "source", DRAINED, *containers, **spec)), "ready")
        return kubevirt.launcher(vm, "target", None, *containers, **spec)

    def quota(self, hard, **spec):
        item = self.create(manifest("v1", "ResourceQuota", "quota", self.name, spec={"hard": hard, **spec}))
        self.await_status(item, lambda status: set(status.get("used", {})) == set(hard))
        return item

    def await_admission(self, target, refusal):
        """The API server reads quotas and LimitRanges from a cache, which follows a moment later."""
        def agrees():
            said = self.refusal(collection_path(target) + "?dryRun=All", target)
            assert refusal in said if refusal else not said
            return True
        until(agrees, 30, every=0.1)


@pytest.fixture
def scene(plane):
    with Scene(plane) as scene:
        yield scene


@pytest.mark.parametrize("state", STATES)
def test_a_budget_blocks_exactly_when_the_eviction_is_refused(scene, state, record_property):
    leaving, *peers = scene.web_pods(DRAINED, SPARE, SPARE)
    scene.set_state(leaving, state)
    outcomes, differences = collections.Counter(), []
    for ready_peers in (2, 1, 0):
        for each in peers[ready_peers:]:
            scene.set_state(each, "unready")
        for amount, policy in itertools.product(BUDGETS, POLICIES):
            budget = scene.budget("web", ready_peers + (state == "ready"), selector=WEB,
                                  unhealthyPodEvictionPolicy=policy, **amount)
            codes, refusal = [each["code"] for each in scene.blockers()], scene.evict(leaving)
            outcomes["refused" if refusal else "evicted"] += 1
            if codes != ["DisruptionBudget"] * bool(refusal):
                differences.append((ready_peers, amount, policy, codes, refusal))
            scene.plane.discard(budget)
    record_property(f"evictions of a pod that is {state}", dict(outcomes))
    assert differences == []
    assert len(outcomes) == (1 if state == "pending" else 2)


@pytest.mark.parametrize("state", STATES)
@pytest.mark.parametrize("second, covers", ids=["same", "empty", "absent", "other"], argvalues=[
    (WEB, True), ({}, True), (None, False), ({"matchLabels": {"app": "db"}}, False)])
def test_two_budgets_hold_a_pod_that_each_would_let_go(scene, state, second, covers):
    leaving, *_ = scene.web_pods(DRAINED, SPARE, SPARE)
    scene.set_state(leaving, state)
    healthy, lenient = 2 + (state == "ready"), {"minAvailable": 1, "unhealthyPodEvictionPolicy": "AlwaysAllow"}
    scene.budget("first", healthy, selector=WEB, **lenient)
    scene.budget("second", healthy * covers, selector=second, **lenient)
    blockers, refusal = scene.blockers(), scene.evict(leaving, dry_run=False)
    if covers and state != "pending":
        assert "more than one PodDisruptionBudget" in refusal
        assert [(each["code"], "two budgets" in each["message"]) for each in blockers] == [("DisruptionBudget", True)]
    else:
        assert (blockers, refusal) == ([], "")


@pytest.mark.parametrize("wanted, blocked", [(1, False), (2, True)])
def test_pods_that_nothing_replaces_use_a_budget_up(scene, wanted, blocked):
    first, second, _ = scene.web_pods(DRAINED, DRAINED, SPARE, owned=False)
    budget = scene.budget("web", 3, selector=WEB, minAvailable=wanted)
    assert bool(scene.blockers()) == blocked
    assert scene.evict(first, dry_run=False) == ""
    scene.await_status(budget, lambda status: status["currentHealthy"] == 2)
    assert bool(scene.evict(second, dry_run=False)) == blocked


def migration_with_every_charge(scene):
    devices = {"hugepages-2Mi": "64Mi", "example.test/gpu": "1"}
    small = {"requests": {"cpu": "5m", "memory": "35M"}, "limits": {"cpu": "15m", "memory": "60M"}}
    return scene.migration(
        container("compute", requests={"cpu": "300m", "memory": "256Mi", "ephemeral-storage": "50M"},
                  limits={"cpu": "1", "memory": "512Mi", "ephemeral-storage": "1G", **devices}),
        initContainers=[container("console", restartPolicy="Always", **small),
                        container("setup", requests={"cpu": "400m", "memory": "1M"},
                                  limits={"cpu": "400m", "memory": "40M"})],
        runtimeClassName="with-overhead")


@pytest.mark.parametrize("key, charge, unit", [
    ("cpu", 655, "m"), ("requests.cpu", 655, "m"), ("limits.cpu", 1265, "m"),
    ("memory", 416 * MIB + 35_000_000, ""), ("requests.memory", 416 * MIB + 35_000_000, ""),
    ("limits.memory", 672 * MIB + 60_000_000, ""),
    ("requests.ephemeral-storage", 50_000_000, ""), ("limits.ephemeral-storage", 10 ** 9, ""),
    ("hugepages-2Mi", 64 * MIB, ""), ("requests.hugepages-2Mi", 64 * MIB, ""), ("requests.example.test/gpu", 1, ""),
    ("pods", 1, ""), ("count/pods", 1, "")])
def test_a_quota_blocks_to_the_unit(scene, key, charge, unit):
    target = migration_with_every_charge(scene)
    quota = scene.quota({key: f"{2 * charge - 1}{unit}"})
    scene.await_admission(target, "exceeded quota")
    assert [(each["code"], each["resource"], each["shortBy"]) for each in scene.blockers()] == [
        ("QuotaExceeded", key, f"1{unit}")]

    raised = scene.api.patch(object_path(quota), {"spec": {"hard": {key: f"{2 * charge}{unit}"}}})
    scene.await_status(quota, lambda status: status["hard"] == raised["spec"]["hard"])
    scene.await_admission(target, "")
    assert scene.blockers() == []


@pytest.mark.parametrize("scope, operator, values, covers", [
    ("NotTerminating", "Exists", [], True), ("Terminating", "Exists", [], False),
    ("NotBestEffort", "Exists", [], True), ("BestEffort", "Exists", [], False),
    ("PriorityClass", "In", ["important"], True), ("PriorityClass", "NotIn", ["important"], False),
    ("PriorityClass", "Exists", [], True), ("PriorityClass", "DoesNotExist", [], False),
    ("CrossNamespacePodAffinity", "Exists", [], False)])
def test_a_full_quota_blocks_only_within_its_scope(scene, scope, operator, values, covers):
    target = scene.migration(priorityClassName="important")
    scene.quota({"pods": "0"},
                scopeSelector={"matchExpressions": [{"scopeName": scope, "operator": operator, "values": values}]})
    scene.await_admission(target, "exceeded quota" * covers)
    assert [each["code"] for each in scene.blockers()] == ["QuotaExceeded"] * covers


def test_a_limit_range_supplies_the_request_that_a_quota_demands(scene):
    target = scene.migration(container("compute", requests={"cpu": "300m"}), container("hook"))
    quota = scene.quota({"requests.cpu": "699m"})
    scene.await_admission(target, "must specify requests.cpu")
    assert [(each["code"], each.get("shortBy")) for each in scene.blockers()] == [("QuotaExceeded", None)]

    scene.create(manifest("v1", "LimitRange", "defaults", scene.name,
                          spec={"limits": [{"type": "Container", "defaultRequest": {"cpu": "100m"}}]}))
    scene.await_admission(target, "exceeded quota")
    assert [(each["code"], each["shortBy"]) for each in scene.blockers()] == [("QuotaExceeded", "1m")]

    scene.api.patch(object_path(quota), {"spec": {"hard": {"requests.cpu": "700m"}}})
    scene.await_admission(target, "")
    assert scene.blockers() == []
