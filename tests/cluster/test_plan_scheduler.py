"""`headroom plan` is asked about random workloads on random clusters, and then kube-scheduler gets all their pods."""
import collections
import contextlib
import json
import os
import random
import time

import pytest

from lab.agent import answer
from lab.bare import bare_plane
from lab.objects import container, manifest, pod
from lab.random_cluster import HOSTNAME, REQUIRED, ZONE
from lab.wait import until

SEED = int(os.environ.get("HEADROOM_FIT_SEED", "1"))
CLUSTERS = 60


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    with bare_plane(tmp_path_factory.mktemp("plane")) as plane:
        plane.add_namespace("shop")
        yield plane


def random_template(rng, name):
    main = container(requests={"cpu": rng.choice(["100m", "250m", "500m", "1", "2", "3"]),
                               "memory": rng.choice(["128Mi", "1Gi", "4Gi"])})
    own = {"labelSelector": {"matchLabels": {"app": name}}}
    extras = rng.choice([{}] * 5 + [
        {"affinity": {"podAntiAffinity": {REQUIRED: [own | {"topologyKey": rng.choice([HOSTNAME, HOSTNAME, ZONE])}]}}},
        {"affinity": {"podAffinity": {REQUIRED: [{"labelSelector": {"matchLabels": {"app": "app-0"}},
                                                  "topologyKey": ZONE}]}}},
        {"topologySpreadConstraints": [own | {"topologyKey": ZONE, "maxSkew": 1,
                                              "whenUnsatisfiable": "DoNotSchedule"}]},
        {"nodeSelector": {ZONE: rng.choice("ab")}},
        {"containers": [main | {"ports": [{"containerPort": 80, "hostPort": 8080}]}]}])
    spec = pod(name, main, node=None, hostNetwork=False)["spec"] | extras
    return {"metadata": {"labels": {"app": name}}, "spec": spec}


def unscheduled(plane):
    pods = plane.api.items("/api/v1/pods")
    return [each for each in pods if not each["spec"].get("nodeName")]


def schedule_all(plane, undo):
    """How many pods stay Pending. A new scheduler tries each one afresh, so the last to make no progress is final."""
    left = None
    while left != (left := len(unscheduled(plane))) and left:
        for each in unscheduled(plane):
            plane.api.patch(f"/api/v1/namespaces/shop/pods/{each['metadata']['name']}/status",
                            {"status": {"conditions": None}})
        plane.start("scheduler", "kube-scheduler")
        undo.callback(plane.namespace.stop, "scheduler")
        until(lambda: all(each["status"].get("conditions") for each in unscheduled(plane)), 120, every=0.2)
        time.sleep(0.5)
        plane.namespace.stop("scheduler")
    return left


def play(plane, rng, undo):
    for index in range(rng.randint(3, 8)):
        undo.callback(plane.discard, plane.add_node(f"n{index}", {ZONE: "abc"[index % 3]},
                                                    {"cpu": rng.choice(["4", "8", "16"])}))
        load = pod(f"load-{index}", container(requests={"cpu": rng.choice(["100m", "1", "3"])}), namespace="shop",
                   node=f"n{index}")
        undo.callback(plane.discard, plane.api.create(load))
    workloads = [manifest("apps/v1", "Deployment", name, "shop",
                          spec={"replicas": rng.randint(1, 6), "template": random_template(rng, name)})
                 for name in (f"app-{index}" for index in range(rng.randint(2, 5)))]
    plan = answer(plane.headroom("plan", "-", "-o", "json", stdin=json.dumps(workloads)))
    pods = [manifest("v1", "Pod", "", "shop", **each["spec"]["template"]) for each in workloads
            for _ in range(each["spec"]["replicas"])]
    rng.shuffle(pods)
    for index, each in enumerate(pods):
        each["metadata"] = each["metadata"] | {"name": f"pod-{index}", "namespace": "shop"}
        undo.callback(plane.discard, plane.api.create(each))
    said = plan["verdict"]
    return said, "some Pending" if schedule_all(plane, undo) else "all placed"


def test_what_fits_is_placed_and_what_is_rejected_is_not(plane, record_property):
    outcomes = collections.Counter()
    for index in range(CLUSTERS):
        with contextlib.ExitStack() as undo:
            outcome = play(plane, random.Random(f"{SEED}/{index}"), undo)
        outcomes[outcome] += 1
        print(index, *outcome)
    record_property("plan, and what the scheduler did", dict(outcomes))
    assert outcomes["FITS", "some Pending"] == outcomes["REJECTED", "all placed"] == 0
    assert outcomes["FITS", "all placed"] >= 10, "this seed tries too little"
    assert outcomes["REJECTED", "some Pending"] >= 10, "this seed tries too little"
