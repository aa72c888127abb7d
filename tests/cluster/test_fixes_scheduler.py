"""A seeded cause keeps a Deployment's pod from every node. The first fix is applied as printed, and must cure it."""
import collections
import contextlib
import os
import random

import pytest

from lab.agent import answer
from lab.api import object_path
from lab.bare import bare_plane
from lab.objects import container, manifest, pod
from lab.printed import apply_first_fix
from lab.random_cluster import HOSTNAME, REQUIRED, ZONE
from lab.wait import until

SEED = int(os.environ.get("HEADROOM_FIT_SEED", "1"))
SCENES = int(os.environ.get("HEADROOM_SCENES", "108"))


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    with bare_plane(tmp_path_factory.mktemp("plane")) as plane:
        plane.start("scheduler", "kube-scheduler")
        plane.start("controllers", "kube-controller-manager", "--controllers=deployment,replicaset")
        yield plane


class Scene:
    """Nodes with room and a workload that fits them, until a cause is planted in either."""

    def __init__(self, plane, rng, undo, namespace):
        self.plane, self.rng, self.undo, self.namespace = plane, rng, undo, namespace
        self.word = f"k{rng.getrandbits(20):x}"
        self.nodes = {f"{namespace}-n{index}": {"labels": {ZONE: "abc"[index % 3]}, "room": {}}
                      for index in range(rng.randint(2, 4))}
        self.app = container(requests={"cpu": rng.choice(["250m", "1"]), "memory": rng.choice(["512Mi", "2Gi"])})
        self.spec = pod("", self.app, node=None, hostNetwork=False, terminationGracePeriodSeconds=0)["spec"]
        self.objects = []

    def on_each_node(self, *containers, labels=None, **spec):
        for name in self.nodes:
            item = pod(f"other-{name}", *containers, namespace=self.namespace, node=name, hostNetwork=False,
                       terminationGracePeriodSeconds=0, **spec)
            item["metadata"]["labels"] = labels or {}
            self.objects.append(item)

    def change_nodes(self, **fields):
        for node in self.nodes.values():
            node.update(fields)

    def near(self, kind, app, key):
        return {kind: {REQUIRED: [{"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": key}]}}

    def create(self):
        self.plane.add_namespace(self.namespace)
        for name, node in self.nodes.items():
            self.undo.callback(self.plane.discard, self.plane.add_node(name, **node))
        self.undo.callback(self.remove_workload)
        for item in self.objects:
            self.undo.callback(self.plane.discard, self.plane.api.create(item))
        self.deployment = self.plane.api.create(manifest("apps/v1", "Deployment", "new", self.namespace, spec={
            "selector": {"matchLabels": {"app": "new"}},
            "template": {"metadata": {"labels": {"app": "new"}}, "spec": self.spec}}))

    def remove_workload(self):
        for group, kind in [("apis/apps", "deployments"), ("apis/apps", "replicasets"), ("api", "pods")]:
            self.plane.api.delete(f"/{group}/v1/namespaces/{self.namespace}/{kind}?gracePeriodSeconds=0")

    def pods(self):
        items = self.plane.api.items(f"/api/v1/namespaces/{self.namespace}/pods")
        return [each for each in items if each["metadata"]["name"].startswith("new-")]

    def is_refused(self):
        objects = [self.plane.api.get(object_path(self.deployment)), *self.pods()]
        return any(each.get("reason") in ("Unschedulable", "FailedCreate")
                   for item in objects for each in item["status"].get("conditions", []))


def selector(scene):
    scene.spec["nodeSelector"] = {scene.word: "yes"}


def node_affinity(scene):
    term = {"key": ZONE, "operator": scene.rng.choice(["In", "DoesNotExist"])}
    term |= {"values": [scene.word]} if term["operator"] == "In" else {}
    scene.spec["affinity"] = {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [{"matchExpressions": [term]}]}}}


def taint(scene):
    scene.change_nodes(taints=[{"key": scene.word, "value": "a", "effect": scene.rng.choice(["NoSchedule",
                                                                                             "NoExecute"])}])


def cordon(scene):
    scene.change_nodes(unschedulable=True)


def host_port(scene):
    ports = [{"containerPort": 80, "hostPort": scene.rng.randint(1024, 9000)}]
    scene.app["ports"] = ports
    scene.on_each_node(container(ports=ports))


def too_large(scene):
    resource, amount = scene.rng.choice([("cpu", "9"), ("memory", "17Gi"), ("ephemeral-storage", "120Gi")])
    scene.app["resources"]["requests"][resource] = amount


def held(scene):
    scene.app["resources"]["requests"]["memory"] = "4Gi"
    scene.on_each_node(container(requests={"memory": f"{scene.rng.randint(13, 15)}Gi"}))


def devices(scene):
    scene.rng.choice(list(scene.nodes.values())).update(room={"example.test/gpu": "2"},
                                                        taints=[{"key": scene.word, "effect": "NoSchedule"}])
    scene.app["resources"]["limits"]["example.test/gpu"] = str(scene.rng.randint(1, 2))


def anti_affinity(scene):
    scene.spec["affinity"] = scene.near("podAntiAffinity", scene.word, scene.rng.choice([HOSTNAME, ZONE]))
    scene.on_each_node(labels={"app": scene.word})


def affinity(scene):
    scene.spec["affinity"] = scene.near("podAffinity", scene.word, HOSTNAME)


def spread(scene):
    scene.spec["topologySpreadConstraints"] = [{
        "topologyKey": scene.word, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule",
        "labelSelector": {"matchLabels": {"app": "new"}}}]


def limit_range(scene):
    scene.app["resources"]["limits"]["memory"] = "8Gi"
    scene.objects.append(manifest("v1", "LimitRange", scene.word, scene.namespace, spec={
        "limits": [{"type": "Container", "max": {"memory": f"{scene.rng.randint(3, 6)}Gi"}}]}))


def selector_and_taint(scene):
    selector(scene)
    taint(scene)


def cordon_and_size(scene):
    cordon(scene)
    too_large(scene)


CAUSES = [selector, node_affinity, taint, cordon, host_port, too_large, held, devices, anti_affinity, affinity, spread,
          limit_range, selector_and_taint, cordon_and_size]


def test_the_first_fix_has_the_pod_placed(plane, record_property):
    codes = collections.Counter()
    for index in range(SCENES):
        with contextlib.ExitStack() as undo:
            scene = Scene(plane, random.Random(f"{SEED}/{index}"), undo, f"s{index}")
            CAUSES[index % len(CAUSES)](scene)
            scene.create()
            until(scene.is_refused, 60, "the refusal", every=0.1)
            question = ["explain", "deployment/new", "-n", scene.namespace]
            codes.update(each["code"] for each in answer(plane.headroom(*question, "-o", "json"))["reasons"])
            apply_first_fix(plane, plane.headroom(*question))
            until(lambda: any(each["spec"].get("nodeName") for each in scene.pods()), 60, "a place", every=0.1)
    record_property("causes cured by the first fix", dict(codes))
