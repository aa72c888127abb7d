"""The real kube-scheduler evicts no more pods with the extender than without it.

Each scene is played on two pools of Nodes, one for each scheduler. All pods of a scene have one size, so the
scheduler's sums are what the kubelet admits, and how many pods must go does not depend on which nodes it picks.
"""
import collections
import contextlib
import json
import math
import os
import random
import signal
import time

import pytest
import yaml

from lab import scheduler
from lab.bare import bare_plane
from lab.host import BUILD, tool
from lab.objects import container, guaranteed, manifest, pod
from lab.played_nodes import CPUS, WRITABLE, PlayedNode
from lab.wait import until

SCENES = int(os.environ.get("HEADROOM_SCENES", "50"))
SCENES_AT_ONCE, WAVES = 10, 3
PRIORITIES = (0, 100, 200, 300, 400)
ALONE, WITH_EXTENDER = SCHEDULERS = ("default-scheduler", scheduler.NAME)


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    with bare_plane(tmp_path_factory.mktemp("plane")) as plane:
        plane.add_namespace("scenes")
        for value in PRIORITIES:
            plane.api.create(manifest("scheduling.k8s.io/v1", "PriorityClass", f"p{value}", value=value))
        plane.namespace.start("extender", BUILD / "headroom-extender", "--kubeconfig", plane.admin_kubeconfig)
        until(lambda: plane.namespace.run("curl", "-sf", "--noproxy", "*", "http://127.0.0.1:9479/readyz"), 60)
        chart = scheduler.chart_objects("scheduler.yaml", scheduler.VALUES)
        config = yaml.safe_load(next(each for each in chart if each["kind"] == "ConfigMap")["data"]["config.yaml"])
        config |= {"leaderElection": {"leaderElect": False},
                   "clientConnection": {"kubeconfig": str(plane.admin_kubeconfig)}}
        for name, own in ((WITH_EXTENDER, {}), (ALONE, {"extenders": [], "profiles": [{"schedulerName": ALONE}]})):
            path = plane.directory / f"{name}.yaml"
            path.write_text(json.dumps(config | own))
            plane.namespace.start(name, tool("kube-scheduler"), "--config", path, "--secure-port=0",
                                  "--pod-max-in-unschedulable-pods-duration=5s")
        yield plane


class Scene:
    def __init__(self, plane, seed, by, nodes=None):
        self.plane, self.seed, self.by, self.rng = plane, seed, by, random.Random(seed)
        self.name = f"{by}-{seed}"
        self.size, count = self.rng.choice([8, 8, 4]), nodes or self.rng.randint(2, 4)
        self.slots = count * CPUS // self.size
        self.nodes = {name: PlayedNode(plane, name, {"scene": self.name}, random.Random(f"{seed}/{index}"))
                      for index in range(count) for name in [f"{self.name}-{index}"]}
        self.pods, self.victims, self.created = [], set(), 0

    def create(self, priority, app=None, **annotations):
        shared = container(requests={"cpu": str(self.size)})
        self.created += 1
        item = pod(f"{self.name}-{self.created}", app or self.rng.choice([guaranteed(self.size)] * 3 + [shared]),
                   namespace="scenes", node=None, schedulerName=self.by, nodeSelector={"scene": self.name},
                   priorityClassName=f"p{priority}")
        item["metadata"] |= {"labels": {"scene": self.name}, "annotations": annotations}
        self.plane.api.create(item)

    def running(self):
        return [each for each in self.pods
                if each["status"]["phase"] == "Running" and "deletionTimestamp" not in each["metadata"]]

    def drop_waiting(self):
        for each in self.pods:
            if "nodeName" not in each["spec"]:
                self.plane.discard(each)

    def send_wave(self, wave):
        """Some pods end, which the reports do not tell yet, and a burst of mixed priorities arrives."""
        self.drop_waiting()
        running = sorted(self.running(), key=lambda each: each["spec"]["priority"])
        for each in running[:self.rng.randint(0, 3)]:
            self.nodes[each["spec"]["nodeName"]].remove(each)
        count = self.rng.randint(2, 5) if wave else self.slots - self.rng.randint(0, 2)
        for priority in sorted(self.rng.choices(PRIORITIES[:wave + 2], k=count), reverse=True):
            self.create(priority)

    def send_misfit(self):
        """One that the extender refuses everywhere, beside a free slot."""
        self.drop_waiting()
        lowest = min(self.running(), key=lambda each: each["spec"]["priority"])
        self.nodes[lowest["spec"]["nodeName"]].remove(lowest)
        if self.rng.random() < 0.5:
            self.create(PRIORITIES[-1], guaranteed(self.size - 1))
        else:
            self.create(PRIORITIES[-1], guaranteed(self.size), **{"headroom.internal/writes": str(2 * WRITABLE)})

    def step(self, pods):
        self.pods = pods
        self.victims.update(each["metadata"]["uid"] for each in pods if "deletionTimestamp" in each["metadata"])
        for name, node in self.nodes.items():
            node.step([each for each in pods if each["spec"].get("nodeName") == name])

    def settled(self):
        """No pod stops or starts, and none waits while a slot is free or a lower one runs."""
        running = [each["spec"]["priority"] for each in self.running()]
        waiting = [each["spec"]["priority"] for each in self.pods if "nodeName" not in each["spec"]]
        return len(running) + len(waiting) == len(self.pods) and (
            not waiting or len(running) == self.slots and max(waiting) <= min(running))

    def describe(self):
        return [(each["spec"]["priority"], each["status"]["phase"], each["spec"].get("nodeName")) for each in self.pods]

    def rejections(self):
        return sum(node.rejected for node in self.nodes.values())


@contextlib.contextmanager
def schedulers_paused(plane):
    """What is created meanwhile reaches them as one burst."""
    pids = [plane.namespace.pid(name) for name in SCHEDULERS]
    try:
        for pid in pids:
            os.kill(pid, signal.SIGSTOP)
        yield
    finally:
        for pid in pids:
            os.kill(pid, signal.SIGCONT)


def play(plane, scenes, done, seconds):
    def step():
        by_scene = collections.defaultdict(list)
        for each in plane.api.items("/api/v1/pods"):
            by_scene[each["metadata"]["labels"]["scene"]].append({"apiVersion": "v1", "kind": "Pod", **each})
        for scene in scenes:
            scene.step(by_scene[scene.name])
        return done()
    deadline = time.monotonic() + seconds
    while not step() and time.monotonic() < deadline:
        time.sleep(0.3)


@pytest.fixture(autouse=True)
def empty_afterwards(plane):
    yield
    plane.api.delete("/api/v1/namespaces/scenes/pods?gracePeriodSeconds=0")
    plane.api.delete("/api/v1/nodes")


@pytest.mark.parametrize("nodes", [2, 3])
def test_a_pod_waits_for_the_room_that_its_victim_freed(plane, nodes):
    """Without the extender it would take that room at once. Any other room may be what another pod preempted for.

    With two nodes the scheduler finds no further victims meanwhile, and clears the nomination.
    """
    def preemptor():
        return max(scene.pods, key=lambda each: each["spec"]["priority"])

    scene = Scene(plane, SCENES + nodes, WITH_EXTENDER, nodes)
    for _ in range(scene.slots):
        scene.create(PRIORITIES[0], guaranteed(scene.size))
    play(plane, [scene], lambda: scene.settled() and not any(node.report_at for node in scene.nodes.values()), 240)
    for node in scene.nodes.values():
        node.report_at = math.inf
    scene.create(PRIORITIES[-1], guaranteed(scene.size))
    play(plane, [scene], lambda: len(scene.pods) == scene.slots, 60)
    nominated = preemptor()["status"]["nominatedNodeName"]

    elsewhere = next(each for each in scene.running() if each["spec"]["nodeName"] != nominated)
    scene.nodes[elsewhere["spec"]["nodeName"]].remove(elsewhere)
    scene.nodes[elsewhere["spec"]["nodeName"]].publish()
    play(plane, [scene], lambda: "nodeName" in preemptor()["spec"], 35)
    scene.nodes[nominated].publish()
    play(plane, [scene], scene.settled, 120)
    assert preemptor()["spec"].get("nodeName") == nominated
    assert len(scene.victims) == 1


@pytest.mark.parametrize("first", range(0, SCENES, SCENES_AT_ONCE))
def test_the_extender_costs_no_pod_its_place(plane, first, record_property):
    seeds = range(first, min(first + SCENES_AT_ONCE, SCENES))
    pairs = [[Scene(plane, seed, by) for by in SCHEDULERS] for seed in seeds]
    scenes = [scene for pair in pairs for scene in pair]
    for wave in range(WAVES):
        with schedulers_paused(plane):
            for scene in scenes:
                scene.send_wave(wave)
        play(plane, scenes, lambda: all(scene.settled() for scene in scenes), 240)
        for scene in scenes:
            assert scene.settled(), f"{scene.name} after wave {wave}: {scene.describe()}"
    for scene in scenes:
        scene.send_misfit()
    play(plane, scenes, lambda: False, 15)
    victims = {alone.seed: (len(alone.victims), len(asked.victims)) for alone, asked in pairs}
    record_property(f"victims in scenes {first} to {seeds[-1]}",
                    "{} without the extender, {} with it".format(*map(sum, zip(*victims.values()))))
    assert {seed: counts for seed, counts in victims.items() if counts[1] > counts[0]} == {}
    assert any(alone for alone, _ in victims.values())
    assert [asked.name for _, asked in pairs if asked.rejections()] == []
