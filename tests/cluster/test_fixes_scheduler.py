"""A seeded cause keeps a Deployment's pod from every node. The first fix is applied as printed, and must cure it."""
import collections
import contextlib
import json
import os
import random

import pytest
import yaml

from lab.agent import answer
from lab.api import object_path
from lab.bare import bare_plane
from lab.objects import container, manifest, pod
from lab.printed import apply_first_fix
from lab.random_cluster import HOSTNAME, REQUIRED, ZONE
from lab.wait import until

SEED = int(os.environ.get("HEADROOM_FIT_SEED", "1"))
SCENES = int(os.environ.get("HEADROOM_SCENES", "126"))
DRIVER = "disk.example.test"
FILTERS = {"NodeUnschedulable", "NodeNotReady", "TaintToleration", "NodeAffinity", "NodePorts", "OutOfcpu",
           "OutOfmemory", "VolumeRestrictions", "NodeVolumeLimits", "VolumeNodeAffinity", "VolumeZone",
           "PodTopologySpread", "InterPodAffinity", "LimitRange"}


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
        self.first_node = f"{namespace}-n0"
        self.objects, self.statuses = [], []
        self.neighbour = None  # the pod of a Deployment that runs on the first node
        self.rolls_out = False
        self.old_pods = set()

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

    def volume(self, name, mode="ReadWriteOnce", labels=None, reached_from=None):
        """A pod's volume, with its bound claim."""
        size, term = {"storage": "1Gi"}, [{"key": key, "operator": "In", "values": [value]}
                                          for key, value in (reached_from or {}).items()]
        volume = manifest("v1", "PersistentVolume", f"{self.namespace}-{name}", spec={
            "capacity": size, "accessModes": [mode], "claimRef": {"namespace": self.namespace, "name": name},
            "csi": {"driver": DRIVER, "volumeHandle": f"{self.namespace}-{name}"},
            **({"nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": term}]}}} if term else {})})
        volume["metadata"]["labels"] = labels or {}
        claim = manifest("v1", "PersistentVolumeClaim", name, self.namespace, spec={
            "accessModes": [mode], "resources": {"requests": size}, "volumeName": volume["metadata"]["name"]})
        claim["metadata"]["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
        self.objects += [volume, claim]
        self.statuses.append((claim, {"phase": "Bound"}))
        return [{"name": name, "persistentVolumeClaim": {"claimName": name}}]

    def workload(self, name, spec):
        return manifest("apps/v1", "Deployment", name, self.namespace, spec={
            "selector": {"matchLabels": {"app": name}},
            "template": {"metadata": {"labels": {"app": name}}, "spec": spec}})

    def add_nodes(self, names):
        for name in names:
            self.undo.callback(self.plane.discard, self.plane.add_node(name, **self.nodes[name]))

    def create_cluster(self):
        self.plane.add_namespace(self.namespace)
        self.undo.callback(self.remove_workloads)
        for item in self.objects:
            self.undo.callback(self.plane.discard, self.plane.api.create(item))
        self.add_nodes([self.first_node])
        for item, status in self.statuses:
            self.plane.api.patch(object_path(item) + "/status", {"status": status})
        if self.neighbour:
            self.plane.api.create(self.workload("movable", self.neighbour))
            until(lambda: self.placed("movable"), 60, "the neighbour's place", every=0.1)
        self.add_nodes(list(self.nodes)[1:])

    def create(self):
        self.create_cluster()
        self.deployment = self.plane.api.create(self.workload("new", self.spec))
        if self.rolls_out:
            self.old_pods = until(lambda: self.placed("new"), 60, "the first pod's place", every=0.1)
            self.plane.api.patch(object_path(self.pods()[0]) + "/status", {"status": {
                "phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}})
            self.plane.api.patch(object_path(self.deployment),
                                 {"spec": {"template": {"metadata": {"annotations": {"release": "2"}}}}})

    def remove_workloads(self):
        for group, kind in [("apis/apps", "deployments"), ("apis/apps", "replicasets"), ("api", "pods")]:
            self.plane.api.delete(f"/{group}/v1/namespaces/{self.namespace}/{kind}?gracePeriodSeconds=0")

    def pods(self, app="new"):
        items = self.plane.api.items(f"/api/v1/namespaces/{self.namespace}/pods?labelSelector=app%3D{app}")
        return [each | {"apiVersion": "v1", "kind": "Pod"} for each in items]

    def placed(self, app):
        return {each["metadata"]["name"] for each in self.pods(app)
                if each["spec"].get("nodeName") and "deletionTimestamp" not in each["metadata"]}

    def is_cured(self):
        """An evicted pod has stopped by the time that its replacement has a node."""
        if self.neighbour and self.placed("movable"):
            for each in self.pods("movable"):
                if "deletionTimestamp" in each["metadata"]:
                    self.plane.discard(each)
        return self.placed("new") - self.old_pods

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


def runtime_class(scene):
    scene.spec["runtimeClassName"] = scene.word
    scene.objects.append(manifest("node.k8s.io/v1", "RuntimeClass", scene.word, handler="sandbox",
                                  scheduling={"nodeSelector": {scene.word: "yes"}}))


def close_zone(scene, **fields):
    for node in scene.nodes.values():
        node.update(fields if node["labels"][ZONE] == "a" else {})


def volume_affinity(scene):
    scene.spec["volumes"] = scene.volume("data", reached_from={ZONE: "a"})
    close_zone(scene, taints=[{"key": scene.word, "effect": "NoSchedule"}])


def volume_zone(scene):
    scene.spec["volumes"] = scene.volume("data", labels={ZONE: "a"})
    close_zone(scene, unschedulable=True)


def attach_limit(scene):
    scene.spec["volumes"] = scene.volume("data", reached_from={HOSTNAME: scene.first_node})
    scene.neighbour = pod("", container(requests={"cpu": "3", "memory": "6Gi"}), node=None, hostNetwork=False,
                          terminationGracePeriodSeconds=30, volumes=scene.volume("other"))["spec"]
    scene.objects += [manifest("storage.k8s.io/v1", "CSINode", name, spec={
        "drivers": [{"name": DRIVER, "nodeID": name, "allocatable": {"count": 1}}]}) for name in scene.nodes]


def claim_in_use(scene):
    scene.spec["volumes"] = scene.volume("data", "ReadWriteOncePod")
    scene.rolls_out = True


def not_ready(scene):
    """No edit mends the first node, so the fix has to be for another."""
    taint(scene)
    scene.nodes[scene.first_node]["taints"] = [{"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"}]
    scene.statuses.append((manifest("v1", "Node", scene.first_node),
                           {"conditions": [{"type": "Ready", "status": "False"}]}))


def nominated(scene):
    cordon(scene)
    scene.nodes[scene.first_node]["unschedulable"] = False
    waiting = pod("waiting", container(requests={"cpu": "8"}), namespace=scene.namespace, node=None,
                  schedulingGates=[{"name": "example.test/later"}])
    scene.objects.append(waiting)
    scene.statuses.append((waiting, {"nominatedNodeName": scene.first_node}))


def selector_and_taint(scene):
    selector(scene)
    taint(scene)


def cordon_and_size(scene):
    cordon(scene)
    too_large(scene)


CAUSES = [selector, node_affinity, taint, cordon, host_port, too_large, held, devices, anti_affinity, affinity, spread,
          limit_range, runtime_class, volume_affinity, volume_zone, attach_limit, claim_in_use, not_ready, nominated,
          selector_and_taint, cordon_and_size]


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
            until(scene.is_cured, 60, "a place", every=0.1)
    record_property("causes cured by the first fix", dict(codes))
    assert FILTERS <= set(codes)


def test_the_fix_for_a_node_name_has_the_pod_placed(plane, tmp_path):
    """A pod with a nodeName never reaches the scheduler, so the question is about its manifest."""
    with contextlib.ExitStack() as undo:
        scene = Scene(plane, random.Random(SEED), undo, "named")
        scene.create_cluster()
        file = tmp_path / "new.json"
        file.write_text(json.dumps(scene.workload("new", scene.spec | {"nodeName": "gone"})))
        plane.api.create(yaml.safe_load(apply_first_fix(plane, plane.headroom("where", file))))
        until(scene.is_cured, 60, "a place", every=0.1)
        assert scene.pods()[0]["spec"]["nodeName"] in scene.nodes
