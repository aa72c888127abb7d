"""`headroom where` is asked about random pods on random clusters, and then kube-scheduler is. No worker is needed."""
import collections
import contextlib
import json
import os
import random
import re

import pytest

from lab.agent import answer
from lab.api import object_path
from lab.bare import bare_plane
from lab.objects import name_of
from lab.random_cluster import CLAIMS, NAMESPACES, NODES, RandomCluster
from lab.wait import until

SEED = int(os.environ.get("HEADROOM_FIT_SEED", "1"))
CLUSTERS, PODS_PER_CLUSTER = 10, 40
FILTERS = {"NodeAffinity", "TaintToleration", "NodeUnschedulable", "InterPodAffinity", "PodTopologySpread", "NodePorts",
           "VolumeNodeAffinity", "OutOfcpu"}


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    with bare_plane(tmp_path_factory.mktemp("plane")) as plane:
        for name, labels in NAMESPACES.items():
            plane.add_namespace(name, **labels)
        yield plane


def populate(plane, chance, undo):
    for name in NODES:
        undo.callback(plane.discard, plane.add_node(name, **chance.node()))
    for namespace in NAMESPACES:
        for claim in CLAIMS:
            for item in chance.bound_volume(namespace, claim):
                path = object_path(plane.api.create(item))
                plane.api.patch(path, {"metadata": {"finalizers": None}})
                plane.api.patch(path + "/status", {"status": {"phase": "Bound"}})
                undo.callback(plane.discard, item)
    # A new scheduler has read all of this before it places a pod.
    plane.start("scheduler", "kube-scheduler", "-v=2")
    undo.callback(plane.namespace.stop, "scheduler")


def schedule(plane, item):
    """The node that the scheduler picks and how many passed its filters, or else its refusal and 0."""
    api, log = plane.api, plane.directory / "scheduler.log"
    api.create(item)

    def decision():
        if bound := re.search(f'pod="{name_of(item)}" node="(.*?)".* feasibleNodes=([0-9]+)', log.read_text()):
            return bound[1], int(bound[2])
        conditions = api.get(object_path(item))["status"].get("conditions", [])
        return next(((each["message"], 0) for each in conditions if each.get("reason") == "Unschedulable"), None)
    return until(decision, 120, every=0.05)


def test_pods_are_placeable_exactly_where_the_scheduler_finds_room(plane, record_property):
    outcomes, filters, differences = collections.Counter(), collections.Counter(), []
    for index in range(CLUSTERS):
        chance = RandomCluster(random.Random(f"{SEED}/{index}"))
        with contextlib.ExitStack() as undo:
            populate(plane, chance, undo)
            for step in range(PODS_PER_CLUSTER):
                item = chance.pod(f"pod-{index}-{step}")
                where = answer(plane.headroom("where", "-", "-o", "json", stdin=json.dumps(item)))
                fitting = [each["name"] for each in where["nodes"] if each["verdict"] == "FITS"]
                filters.update(each["reasons"][0]["code"] for each in where["nodes"] if each["verdict"] != "FITS")
                picked, feasible = schedule(plane, item)
                undo.callback(plane.discard, item)
                outcomes["placed" if feasible else "refused"] += 1
                if (where["verdict"], len(fitting), picked in fitting) != (
                        "FITS" if feasible else "REJECTED", feasible, feasible > 0):
                    differences.append(name_of(item))
                    print(json.dumps(item), json.dumps(where["nodes"]), f"the scheduler: {picked}, of {feasible}\n",
                          sep="\n")
                # With no kubelet a deleted pod stays terminating, which some filters count and others do not.
                leaves, ends = chance.chance(0.1), chance.chance(0.05)
                if leaves or not feasible:
                    plane.api.delete(object_path(item))
                elif ends:
                    plane.api.patch(object_path(item) + "/status", {"status": {"phase": "Succeeded"}})

    record_property("where: the scheduler's decisions", dict(outcomes))
    record_property("where: nodes ruled out", dict(filters))
    assert differences == []
    assert min(outcomes["placed"], outcomes["refused"]) >= 100 and FILTERS <= set(filters), "this seed tries too little"
