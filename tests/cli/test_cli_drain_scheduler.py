"""`headroom drain`: the scheduler's filters, and what is left unchecked. The answers are model-labelled."""
import pytest

from clikit.cluster import HOST, drain, outcome, required, says, spread, term, web, with_cores, zoned
from clikit.objects import container, guaranteed, merged, namespaced, pod, vm, worker
from clikit.table import table

EAST, WEST = zoned("w1", "east"), zoned("w2", "west")
SHUT_WEST = zoned("w2", "west", taints=[{"key": "shut", "effect": "NoSchedule"}])
NEIGHBOUR = web("neighbour", nodeName="w1")


def lands(items, targets, node):
    answer = drain(items, source=zoned("w0", "east"), targets=targets)
    answer.expect(outcome(*["NoTarget"] * (node is None)) | {"placements[].node": [node] * (node is not None)})


def spreading(spec=None, **fields):
    return web(topologySpreadConstraints=spread("zone", **fields), **spec or {})


@table("items, targets, node", {
    "to the emptier zone": ([spreading(), NEIGHBOUR], [EAST, WEST], "w2"),
    "a tainted zone still counts": ([spreading(), NEIGHBOUR], [EAST, SHUT_WEST], None),
    "unless taints are honoured": ([spreading(nodeTaintsPolicy="Honor"), NEIGHBOUR], [EAST, SHUT_WEST], "w1"),
    "a wider skew": ([spreading(maxSkew=2), NEIGHBOUR], [EAST, SHUT_WEST], "w1"),
    "a preference": ([spreading(whenUnsatisfiable="ScheduleAnyway"), NEIGHBOUR], [EAST, SHUT_WEST], "w1"),
    "a zone outside its selector": ([spreading({"nodeSelector": {"zone": "east"}}), NEIGHBOUR], [EAST, WEST], "w1"),
    "that is counted all the same": (
        [spreading({"nodeSelector": {"zone": "east"}}, nodeAffinityPolicy="Ignore"), NEIGHBOUR], [EAST, WEST], None),
    "too few domains": ([spreading(minDomains=2), NEIGHBOUR], [EAST], None),
    "enough domains": ([spreading(minDomains=1), NEIGHBOUR], [EAST], "w1"),
    "a node without the key": ([spreading()], [worker("w1")], None),
    "another namespace": ([spreading(), merged(NEIGHBOUR, {"metadata": {"namespace": "other"}})],
                          [EAST, SHUT_WEST], "w1"),
    "another revision": ([merged(spreading(matchLabelKeys=["rev"]), {"metadata": {"labels": {"rev": "2"}}}), NEIGHBOUR],
                         [EAST, SHUT_WEST], "w1"),
    "the drained host is an empty domain": ([web(topologySpreadConstraints=spread(HOST)), NEIGHBOUR], [EAST], None),
})
def test_topology_spread(items, targets, node):
    lands(items, targets, node)


def listening(name, node="w0", **port):
    return pod(name, container() | {"ports": [{"containerPort": 53, "hostPort": 53} | port]}, nodeName=node)


@table("ours, theirs, free", {
    "taken": ({}, {}, False),
    "another port": ({}, {"hostPort": 54}, True),
    "another protocol": ({"protocol": "TCP"}, {"protocol": "UDP"}, True),
    "another address": ({"hostIP": "10.0.0.1"}, {"hostIP": "10.0.0.2"}, True),
    "every address": ({"hostIP": "10.0.0.1"}, {"hostIP": "0.0.0.0"}, False),
    "no host port": ({"hostPort": 0}, {"hostPort": 0}, True),
})
def test_host_ports(ours, theirs, free):
    lands([listening("a", **ours), listening("b", "w1", **theirs)], [EAST], "w1" if free else None)


def test_a_port_is_taken_by_the_first_pod_that_moves():
    items = [listening("a", hostIP="10.0.0.1"), listening("b", "w2", hostIP="10.0.0.1")]
    drain(items, "w2", targets=[EAST, WEST]).expect(outcome("NoTarget"))


def selecting(key, *values):
    return {"nodeSelectorTerms": [{"matchExpressions": [{"key": key, "operator": "In", "values": list(values)}]}]}


def stored(affinity=None):
    """A pod, its claim and its volume."""
    return [pod("db", volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]),
            namespaced("PersistentVolumeClaim", "data", spec={"volumeName": "pv"}),
            {"kind": "PersistentVolume", "metadata": {"name": "pv"},
             "spec": {"nodeAffinity": {"required": affinity}} if affinity else {}}]


@table("items, targets, node", {
    "its zone has a node": (stored(selecting("zone", "east")), [WEST, EAST], "w1"),
    "its zone has none": (stored(selecting("zone", "east")), [WEST], None),
    "a volume for any node": (stored(), [WEST], "w2"),
})
def test_volumes(items, targets, node):
    lands(items, targets, node)


@table("items", {
    "by its selector": [pod("db", nodeSelector={HOST: "w0"})],
    "by its affinity": [pod("db", affinity=required("nodeAffinity", selecting(HOST, "w0")))],
    "by a local volume": stored(selecting(HOST, "w0")),
})
def test_a_pod_that_is_tied_to_the_host_waits_for_it(items):
    answer = drain(items)
    answer.expect(outcome() | {"placements": []})
    assert says(answer, "warnings", "ns/db")


def test_kubectl_would_finish_past_a_stranded_pod_but_not_past_a_vm():
    answer = drain([web()] + vm("a"), targets=[worker("w1", unschedulable=True)])
    assert {each["subject"]: "Pending" in each["message"] for each in answer["blockers"]} == {
        "ns/web": True, "ns/virt-launcher-a": False}


BOTH = pod("a", affinity=required("podAffinity", [term(HOST, app="web"), term(HOST, tier="front")]))


@table("others, node", {
    "one for each term": ([NEIGHBOUR, pod("b", labels={"tier": "front"}, nodeName="w1")], None),
    "one for both": ([pod("b", labels={"app": "web", "tier": "front"}, nodeName="w1")], "w1"),
})
def test_one_pod_must_match_every_affinity_term(others, node):
    lands([BOTH, *others], [EAST], node)


@pytest.mark.parametrize("group", ["medik8s.io", "kubevirt.io"])
@pytest.mark.parametrize("name, node", [("w1", None), ("w7", "w1")])
def test_a_node_under_maintenance_is_no_target(group, name, node):
    lands([web(), {"apiVersion": f"nodemaintenance.{group}/v1beta1", "kind": "NodeMaintenance",
                   "metadata": {"name": "firmware"}, "spec": {"nodeName": name}}], [EAST], node)


@pytest.mark.parametrize("operator, value, node", [
    ("Gt", "900", "w1"), ("Gt", "950", None), ("Lt", "1000", "w1"), ("Lt", "950", None)])
def test_tolerations_compare_numbers(operator, value, node):
    lands([web(tolerations=[{"key": "sla", "operator": operator, "value": value}])],
          [worker("w1", taints=[{"key": "sla", "value": "950", "effect": "NoSchedule"}])], node)


@pytest.mark.parametrize("selector, codes", [("gen>3", []), ("gen>10", ["NoTarget"]), ("gen<11", [])])
def test_selectors_compare_numbers(selector, codes):
    drain([web()], "-l", selector, targets=[worker("w1", labels={"gen": "10"})]).expect(outcome(*codes))


@table("busy, verdict", {
    "the node that rejects it is the emptiest": ("w2", "UNKNOWN"),
    "the node that admits it is": ("w1", "COMPLETES"),
})
def test_the_scheduler_does_not_know_what_an_agent_knows(busy, verdict):
    targets = [with_cores(worker("w1"), 8, options=["full-pcpus-only"]), with_cores(worker("w2"), 8)]
    answer = drain(vm("a", guaranteed(3)) + [pod("load", container(30), nodeName=busy)], targets=targets)
    answer.expect({"verdict": verdict, "placements[].node": ["w2"]})
    assert says(answer, "unknown", "prefers w1") == (verdict == "UNKNOWN")


@table("items, words", {
    "another scheduler": ([web(schedulerName="volcano")], "volcano"),
    "an application-aware quota": (vm("a") + [namespaced("ApplicationAwareResourceQuota", "q")], "application-aware"),
    "a claim that the file lacks": (stored()[:1], "persistentvolumeclaims"),
    "a volume that the file lacks": (stored()[:2], "persistentvolumes "),
})
def test_what_is_not_checked_is_said_only_where_it_matters(items, words):
    assert [says(drain(each), "notChecked", words) for each in (items, [web()])] == [True, False]
