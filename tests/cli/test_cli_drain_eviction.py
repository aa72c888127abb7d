"""`headroom drain`: what kubectl and the Eviction API do, and kubectl's flags. The answers are model-labelled."""
import subprocess

import pytest

from clikit.cluster import as_input, budget, drain, outcome, says, web, zoned
from clikit.command import Answer, refusal, run
from clikit.objects import conditions, container, kubevirt, merged, namespaced, pod, vm, with_report, worker
from clikit.table import table

AT_NOON = with_report(worker("w0"))
UNREACHABLE = worker("w0", states={"Ready": "Unknown"})
SKIP = ["--skip-wait-for-delete-timeout", "60"]
SCRATCH = [{"name": "scratch", "emptyDir": {}}]


def deleted(at, *finalizers, **options):
    return merged(pod("old", **options),
                  {"metadata": {"deletionTimestamp": f"2026-01-01T{at}:00Z", "finalizers": list(finalizers)}})


@table("source, items, flags, codes", {
    "a pod on an unreachable node": (UNREACHABLE, [web()], [], ["NodeUnreachable"]),
    "that is not waited for": (UNREACHABLE, [web()], SKIP, []),
    "that has only just been deleted": (UNREACHABLE, [deleted("11:58")], [], ["NodeUnreachable"]),
    "a VM cannot leave it": (UNREACHABLE, vm("a"), SKIP, ["NodeUnreachable"]),
    "only a DaemonSet's pod there": (UNREACHABLE, [web(owner="DaemonSet")], [], []),
    "a finalizer for hours": (AT_NOON, [deleted("03:00", "a.test/hold")], [], ["StuckTerminating"]),
    "that is skipped": (AT_NOON, [deleted("03:00", "a.test/hold")], SKIP, []),
    "of a DaemonSet's pod": (AT_NOON, [deleted("03:00", "a.test/hold", owner="DaemonSet")], [], []),
    "in its grace period": (AT_NOON, [deleted("12:01", "a.test/hold")], [], []),
})
def test_pods_that_never_go(source, items, flags, codes):
    drain(items, *flags, source=source, targets=[with_report(worker("w1"))]).expect(outcome(*codes))


COVERED_VM = vm("a", labels={"app": "web"})
KUBEVIRTS_OWN = budget(name="kubevirt-disruption-budget-x")


def operators(**labels):
    return [pod("held", labels=labels), budget(selector={"matchLabels": labels})]


def replica(**options):
    return pod("replica", labels={"cnpg.io/cluster": "db", "cnpg.io/instanceRole": "replica"}, **options)


LONGHORN = operators(**{"longhorn.io/component": "instance-manager", "longhorn.io/node": "w0"})
PRIMARY = operators(**{"cnpg.io/cluster": "db", "cnpg.io/instanceRole": "primary"})


@table("items, blocks, warning", {
    "a user's and KubeVirt's before 1.5": (COVERED_VM + [budget(1), KUBEVIRTS_OWN, kubevirt("v1.4.1")], True, None),
    "KubeVirt's alone before 1.5": (COVERED_VM + [KUBEVIRTS_OWN, kubevirt("v1.4.1")], False, None),
    "a user's from 1.5": (COVERED_VM + [budget(), kubevirt("v1.5.0")], False, "does not hold back"),
    "two of a user's from 1.5": (COVERED_VM + [budget(), budget(name="second")], False, "does not hold back"),
    "a VM that is shut down": (vm("a", labels={"app": "web"}, strategy="None") + [budget()], True, None),
    "Longhorn's": (LONGHORN, False, "Longhorn deletes it"),
    "another of Longhorn's pods": (operators(**{"longhorn.io/component": "share-manager"}), True, None),
    "a primary with a replica": (PRIMARY + [replica(nodeName="w1")], False, "CloudNativePG"),
    "a primary alone": (PRIMARY, True, None),
    "its replica is on the same node": (PRIMARY + [replica()], True, None),
    "its replica is not ready": (PRIMARY + [replica(nodeName="w1", status={"conditions": conditions(Ready=False)})],
                                 True, None),
    "no Ready condition is not healthy": ([web(status={"conditions": []}), budget()], False, None),
})
def test_budgets_and_those_who_lift_them(items, blocks, warning):
    answer = drain(items)
    answer.expect(outcome(*["DisruptionBudget"] * blocks))
    assert warning is None or says(answer, "warnings", warning)


@pytest.mark.parametrize("elsewhere", [True, False])
def test_longhorn_moves_a_last_replica_only_if_a_node_is_left(elsewhere):
    group = {"apiVersion": "longhorn.io/v1beta2"}
    policy = namespaced("Setting", "node-drain-policy", value="block-for-eviction-if-contains-last-replica") | group
    last = namespaced("Replica", "a", spec={"nodeID": "w0", "volumeName": "a", "healthyAt": "2026-01-01"}) | group
    answer = drain([*LONGHORN, policy, last], targets=[worker("w1", unschedulable=not elsewhere)])
    assert ("DisruptionBudget" in answer["blockers[].code"]) != elsewhere


@pytest.mark.parametrize("kind, whole_pod", [("Job", False), ("ReplicaSet", True)])
def test_a_shrunk_pod_comes_back_at_its_owners_size(kind, whole_pod):
    def sized(cpu):
        if whole_pod:
            return {"containers": [container()], "resources": {"requests": {"cpu": cpu}}}
        return {"containers": [container(cpu)]}
    shrunk = merged(pod("a", owner=kind), {"metadata": {"generation": 2}, "spec": sized("1")})
    small = [worker("w1", "1500m")]
    drain([shrunk, namespaced(kind, "a", spec={"template": {"spec": sized("2")}})], targets=small).expect(
        outcome("NoTarget"))
    assert says(drain([shrunk], targets=small), "assumptions", "owner was not read")


@pytest.mark.parametrize("group, minor, evicted", [
    ("apps/v1", 34, False), ("apps.kruise.io/v1alpha1", 34, True), ("apps.kruise.io/v1alpha1", 33, False)])
def test_whose_daemon_sets_are_skipped(group, minor, evicted):
    owners = [{"apiVersion": group, "kind": "DaemonSet", "name": "agent", "controller": True}]
    answer = drain([merged(web(), {"metadata": {"ownerReferences": owners}}), budget()],
                   source=worker("w0", version=f"v1.{minor}.0"))
    answer.expect(outcome(*["DisruptionBudget"] * evicted))


@table("items, flags, printed", {
    "nothing special": ([web()], [], ""),
    "a DaemonSet": ([web(owner="DaemonSet", volumes=SCRATCH)], [], " --ignore-daemonsets"),
    "an emptyDir": ([web(volumes=SCRATCH)], [], " --delete-emptydir-data"),
    "a VM": (vm("a"), [], " --delete-emptydir-data"),
    "no controller": ([web(owner=None)], [], " --force"),
    "a finished pod": ([web(owner=None, volumes=SCRATCH, status={"phase": "Succeeded"})], [], ""),
    "a terminating pod": ([deleted("12:01", volumes=SCRATCH)], [], " --delete-emptydir-data"),
    "a mirror": ([web(owner=None, annotations={"kubernetes.io/config.mirror": "hash"})], [], ""),
    "a pod that is not selected": ([web(owner=None)], ["--pod-selector", "app!=web"], " --pod-selector 'app!=web'"),
    "no eviction": ([web(), budget()], ["--disable-eviction"], " --disable-eviction"),
    "no waiting": ([web()], SKIP, " --skip-wait-for-delete-timeout 60"),
})
def test_the_command_has_the_flags_that_kubectl_needs(items, flags, printed):
    drain(items, *flags, source=AT_NOON).expect(outcome() | {"command": "kubectl drain w0" + printed})


def test_a_command_of_several_lines_can_be_pasted():
    selector = "app in (web, storefront-checkout, storefront-catalogue, storefront-search), tier notin (batch, cache)"
    text = run("drain", "w0", "--objects", "-", "--pod-selector", selector,
               input=as_input(worker("w0"), worker("w1"), web(volumes=SCRATCH, owner=None))).stdout
    script = 'kubectl() { printf "%s\\n" "$@"; }\n' + text[text.rindex("kubectl drain w0"):]
    words = subprocess.run(["sh", "-c", script], capture_output=True, text=True, check=True).stdout
    assert words.replace(" ", "").splitlines()[-2:] == ["--pod-selector", selector.replace(" ", "")]


@pytest.mark.parametrize("flags", [
    "--ignore-daemonsets --delete-emptydir-data --force --grace-period 30 --timeout 5m --chunk-size 100 --dry-run",
    "--ignore-daemonsets=true --force=false --grace-period=-1 --timeout=0s --dry-run=server --disable-eviction=false",
    "--grace-period -1 --dry-run=client"])
def test_kubectls_other_flags_change_no_verdict(flags):
    drain([web(), budget()], *flags.split()).expect(outcome("DisruptionBudget"))


def test_without_eviction_a_vm_is_shut_down():
    answer = drain(vm("a", migratable=False), "--disable-eviction")
    answer.expect(outcome())
    assert says(answer, "warnings", "shut down")


POOL = [zoned("w0", "east", "1"), zoned("w1", "east", "1"), zoned("w2", "west", "1"),
        pod("a", container("600m")), pod("b", container("600m"), nodeName="w1")]


def ask(items, *args):
    return Answer("drain", *args, "--objects", "-", input=as_input(*items))


@table("args, nodes, codes", {
    "one": (["w0"], "w0", []),
    "as kubectl names it": (["node/w0", "w0"], "w0", []),
    "two share the room": (["w0", "w1"], "w0,w1", ["NoTarget"]),
    "by a selector": (["-l", "zone=east"], "w0,w1", ["NoTarget"]),
    "none is the other's target": (["w0", "w2"], "w0,w2", ["NoTarget"]),
})
def test_several_nodes_at_once(args, nodes, codes):
    ask(POOL, *args).expect(outcome(*codes) | {"node": nodes, "command": "kubectl drain " + nodes.replace(",", " ")})


@table("items, args, want", {
    "each has the room": (POOL, ["-l", "zone=east"], {"exit": 0, "drains[].node": ["w0", "w1"]}),
    "all of them": (POOL, [], {"exit": 0, "drains[].node": ["w0", "w1", "w2"]}),
    "named ones": (POOL, ["w1", "w2"], {"exit": 0, "drains[].node": ["w1", "w2"]}),
    "the worst first": (POOL + [web(nodeName="w2"), budget(), vm("c", nodeName="w1")[1]], [], {
        "exit": 1, "verdict": "BLOCKED", "drains[].node": ["w2", "w1", "w0"],
        "drains[].verdict": ["BLOCKED", "UNKNOWN", "COMPLETES"]}),
    "an unknown one": (POOL + vm("c", container("1m"))[1:], [], {"exit": 3, "verdict": "UNKNOWN"}),
})
def test_each_node_alone(items, args, want):
    ask(items, "--each", *args).expect(want)


@table("args, cause", {
    "no node": ([], "--each"),
    "a selector that matches none": (["-l", "zone=north"], "no Node matches"),
    "one name is wrong": (["w0", "w9"], "w9"),
})
def test_bad_usage(args, cause):
    assert cause in refusal("drain", *args, "--objects", "-", input=as_input(*POOL))
