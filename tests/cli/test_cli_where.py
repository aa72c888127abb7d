"""`headroom where --objects`. The answers are model-labelled."""
import pytest

from clikit.cluster import (FINISHED, HOST, as_input, required, says, spread, term, vm_manifest, web, with_cores,
                            with_kvm, zoned)
from clikit.command import Answer
from clikit.directory import write
from clikit.objects import GI, container, guaranteed, namespaced, pod, with_report, worker
from clikit.table import table


@pytest.fixture
def where(tmp_path):
    def ask(manifest, items, *flags):
        return Answer("where", write(tmp_path, {"new.json": manifest}) / "new.json", "--objects", "-", *flags,
                      input=as_input(*items, FINISHED))
    return ask


def new(*containers, **spec):
    return pod("new", *containers, labels={"app": "web"}, nodeName="", **spec)


DEPLOYMENT = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "shop"},
              "spec": {"template": {"spec": {"containers": [container(3)]}}}}
TWO = [worker("w0", "8"), worker("w1", "8")]
CONTROL_PLANE = worker("cp", "2", taints=[{"key": "control-plane", "effect": "NoSchedule"}])
AT_MOST_ONE = namespaced("LimitRange", "small", spec={"limits": [{"type": "Container", "max": {"cpu": "1"}}]})


def test_the_best_node_is_first_and_the_others_are_grouped(where):
    items = TWO + [pod("load", container(2)), worker("a", "1"), worker("b", "1"), worker("c", unschedulable=True)]
    where(new(container(3)), items).expect({
        "exit": 0, "verdict": "FITS", "nodes[verdict=FITS].name": ["w1", "w0"], "replicas": 4,
        "groups[].code": ["OutOfcpu", "NodeUnschedulable"], "groups[].nodes": [["a", "b"], ["c"]]})


@table("manifest, items, replicas", {
    "a workload": (DEPLOYMENT, TWO, 4),
    "a VM": (vm_manifest(resources={"requests": {"cpu": "3"}}), [with_kvm(TWO[0]), TWO[1]], 2),
    "by the count of pods": (new(), TWO + [pod("load")], 499),
    "up to a thousand": (new(), [worker(f"w{i}") for i in range(5)], 1000),
    "a host port": (new(container() | {"ports": [{"containerPort": 80, "hostPort": 80}]}), TWO, 2),
    "anti-affinity": (new(affinity=required("podAntiAffinity", [term(HOST, app="web")])), TWO + [web()], 1),
    "the small zone bounds a spread": (new(container(1), topologySpreadConstraints=spread("zone")),
                                       [zoned("w0", "east"), zoned("w1", "west", "2")], 5),
    "by NUMA node": (new(guaranteed(4)), [with_cores(worker("w0"), 6, 6, topologyPolicy="single-numa-node")], 2),
    "across NUMA nodes": (new(guaranteed(4)), [with_cores(worker("w0"), 6, 7)], 3),
})
def test_how_many_fit(where, manifest, items, replicas):
    where(manifest, items).expect({"verdict": "FITS", "replicas": replicas})


@table("manifest, items, code", {
    "too large": (new(container(9)), TWO, "OutOfcpu"),
    "a selector": (new(nodeSelector={"a": "b"}), TWO, "NodeAffinity"),
    "a taint": (new(), [CONTROL_PLANE], "TaintToleration"),
    "a taint, however small it were": (new(container(3)), [CONTROL_PLANE], "TaintToleration"),
    "whole cores": (new(guaranteed(3)), [with_cores(worker("w0"), 8, options=["full-pcpus-only"])],
                    "SMTAlignmentError"),
    "NUMA": (new(guaranteed(6)), [with_cores(worker("w0"), 4, 4, topologyPolicy="single-numa-node")],
             "TopologyAffinityError"),
    "a LimitRange": (new(container(2)), TWO + [AT_MOST_ONE], "LimitRange"),
})
def test_why_none_fits(where, manifest, items, code):
    answer = where(manifest, items)
    answer.expect({"exit": 1, "verdict": "REJECTED", "replicas": 0, "groups[].code": [code]})
    assert answer["groups[].fix"]


@pytest.mark.parametrize("writes, verdict", [("5Gi", "FITS"), ("20Gi", "AT_RISK")])
def test_what_it_will_write(where, writes, verdict):
    where(new(), [with_report(worker("w0"), storage={"writableBytes": 10 * GI})], "--writes", writes).expect(
        {"verdict": verdict})


def test_a_node_without_an_agent_is_said_to_be_half_checked(where):
    assert says(where(new(), TWO), "notChecked", "no fresh report")


def test_a_selector_narrows_the_nodes(where):
    where(new(), [zoned("w0", "east"), zoned("w1", "west")], "-l", "zone=west").expect({"nodes[].name": ["w1"]})


@pytest.mark.parametrize("flags, name, verdict", [([], "default/shop", "FITS"), (["-n", "ns"], "ns/shop", "REJECTED")])
def test_the_namespace_decides_which_limits_apply(where, flags, name, verdict):
    where(DEPLOYMENT, TWO + [AT_MOST_ONE], *flags).expect({"pod": name, "verdict": verdict})
