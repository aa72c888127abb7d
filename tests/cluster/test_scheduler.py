"""The real kube-scheduler, extender, agent and kubelet together."""
import json
import os
import random
import time

import pytest

from lab import scheduler
from lab.agent import ANNOTATION, CPU_CONDITION, answer
from lab.api import ApiError, object_path
from lab.objects import guaranteed, manifest, name_of, pod
from lab.scheduler import Scheduler, chart_objects
from lab.stage import NODE_PATH
from lab.wait import throughout, until

BURSTS = int(os.environ.get("HEADROOM_BURSTS", "20"))
TOPOLOGY = "topology.node.k8s.io"


def scheduled(name, *containers, by=scheduler.NAME, **spec):
    return pod(name, *containers, node=None, schedulerName=by, **spec)


def deployment(stage, by, cpus=3, replicas=1):
    template = {"metadata": {"labels": {"app": "odd"}}, "spec": scheduled("odd", guaranteed(cpus), by=by)["spec"]}
    return stage.create(manifest("apps/v1", "Deployment", "odd", "default", spec={
        "replicas": replicas, "selector": {"matchLabels": {"app": "odd"}}, "template": template}))


def test_an_odd_deployment_runs_away_alone_and_waits_with_the_extender(stage, agent, save):
    agent.start()
    agent.await_condition(CPU_CONDITION, "False")
    runaway = deployment(stage, "default-scheduler")
    until(lambda: len(stage.api.items("/api/v1/pods")) > 4, 90)
    stage.api.patch(object_path(runaway), {"spec": {"replicas": 0}})
    # The advice depends on the node's room, of which a replica that awaits its rejection takes some.
    until(lambda: {each["status"]["phase"] for each in agent.snapshot()["pods"].get("items", [])} == {"Failed"}, 90)
    found, = until(lambda: agent.report()["findings"], 90)
    assert (found["id"], found["cause"]) == ("AdmissionRunaway", "SMTAlignmentError")
    assert "ReplicaSet default/odd-" in found["message"] and "4 CPUs instead of 3" in found["fix"]
    stage.api.delete(object_path(runaway))
    until(lambda: not stage.api.items("/api/v1/pods"), 300)

    Scheduler(stage)
    deployment(stage, scheduler.NAME)
    listed, = until(lambda: stage.api.items("/api/v1/pods"), 60)
    waiting = {"apiVersion": "v1", "kind": "Pod", **listed}
    save("failed-scheduling.txt", stage.await_refusal(waiting))
    assert "whole cores" in stage.await_refusal(waiting)
    throughout(lambda: [each["status"]["phase"] for each in stage.api.items("/api/v1/pods")] == ["Pending"], 30,
               "one pod waits, and none fails")


def test_the_last_shared_cpu_stays_and_the_kubelet_restarts(cluster, stage, agent):
    agent.start()
    agent.await_condition(CPU_CONDITION, "False")
    assert "or the kubelet cannot restart" in " ".join(agent.ask("report").stdout.split())
    Scheduler(stage)
    deployment(stage, scheduler.NAME, cpus=2, replicas=3)

    def phases():
        return sorted(each["status"]["phase"] for each in stage.api.items("/api/v1/pods"))
    until(lambda: phases() == ["Pending", "Running", "Running"], 180)
    third, = ({"apiVersion": "v1", "kind": "Pod", **each} for each in stage.api.items("/api/v1/pods")
              if "nodeName" not in each["spec"])
    until(lambda: "last shared CPU" in stage.await_refusal(third), 60)
    explained = answer(cluster.headroom("explain", name_of(third), "-o", "json"))
    assert explained["reasons"][0]["code"] == "LastSharedCpu"
    agent.worker.run("systemctl restart kubelet")
    stage.await_kubelet()
    stage.run(pod("afterwards"))
    assert phases() == ["Pending", "Running", "Running", "Running"]


def test_shared_pods_on_exclusive_cpus_are_named_until_a_core_is_shared_again(stage, agent):
    agent.start()
    noisy = stage.run(pod("noisy"))
    pinned = [stage.run(pod(f"pinned-{cpus}", guaranteed(cpus))) for cpus in (4, 2)]
    found = agent.await_finding("CpusetDrift", name_of(noisy), 120)
    assert found["cause"] == "EmptySharedPool" and "default/pinned-2" in found["message"]
    stage.remove(pinned[0])
    until(lambda: not agent.report()["findings"], 180)


def random_pod(name, rng, by):
    app = guaranteed(rng.choice(["300m", 1, 2, 2, 2, 3, 4, 4]))
    return rng.choice([
        lambda: scheduled(name, app, by=by),
        lambda: scheduled(name, app, by=by),
        lambda: scheduled(name, app, guaranteed(rng.choice(["200m", 2]), "second"), by=by),
        lambda: scheduled(name, app, by=by,
                          initContainers=[guaranteed(rng.choice(["100m", 2]), "init", script="true")]),
    ])()


def send_bursts(stage, agent, by):
    """How many pods ran, how many the kubelet rejected, and the longest that one which fitted waited for a node."""
    # Deletions draw from a generator of their own, so that both schedulers are sent the same pods.
    rng, deletions = random.Random(7), random.Random(8)
    running, ran, rejected, longest = [], 0, 0, 0

    def fits(item):
        return answer(agent.ask("fit", "-", "-o", "json", stdin=json.dumps(item)))["verdict"] == "FITS"

    for burst in range(BURSTS):
        items = [random_pod(f"pod-{burst}-{index}", rng, by) for index in range(5)]
        created, started = [stage.create(item) for item in items], time.monotonic()
        bound = set()

        def settled():
            nonlocal longest
            now = [stage.current(each) for each in created]
            for each in now:
                if each["spec"].get("nodeName") and name_of(each) not in bound:
                    bound.add(name_of(each))
                    longest = max(longest, time.monotonic() - started)
            waiting = [item for item in items if name_of(item) not in bound]
            assert all(each["status"]["phase"] != "Pending" for each in now if name_of(each) in bound)
            seen = {name_of(each) for each in agent.snapshot()["pods"].get("items", [])}
            assert seen == bound | set(map(name_of, running))
            assert not any(map(fits, waiting))
            return now
        outcome = until(settled, 240)
        rejected += sum(each["status"]["phase"] == "Failed" for each in outcome)
        ran += sum(each["status"]["phase"] == "Running" for each in outcome)
        # Those that wait go first, or they would take the room that the others leave.
        stage.remove(*(each for each in outcome if "nodeName" not in each["spec"]))
        running = [each for each in running + outcome if "nodeName" in each["spec"]]
        leaving = [each for each in running if each["status"]["phase"] != "Running" or deletions.random() < 0.6]
        running = [each for each in running if each not in leaving]
        stage.remove(*leaving)
    return ran, rejected, longest


@pytest.mark.parametrize("by", [scheduler.NAME, "default-scheduler"])
def test_bursts_of_random_pods(stage, agent, by, record_property):
    stage.reconfigure_kubelet(topologyManagerPolicy="single-numa-node")
    agent.start()
    agent.await_condition(CPU_CONDITION, "False")
    Scheduler(stage)
    ran, rejected, longest = send_bursts(stage, agent, by)
    record_property(f"{5 * BURSTS} pods through {by}", f"{ran} ran, {rejected} rejected, longest wait {longest:.0f} s")
    assert ran > BURSTS / 2
    assert (rejected == 0 and longest < 60) if by == scheduler.NAME else rejected > 0


def test_a_pod_goes_to_the_disk_that_holds_it_and_all_fails_open(stage, agent):
    agent.start()
    heartbeat = agent.await_condition(CPU_CONDITION, "False")
    summary = agent.summary()
    writable = int(summary["storage"]["writableBytes"])
    summary["storage"] |= {"writableBytes": 20 * writable, "correctedAllocatableBytes": 20 * writable}
    spare = stage.spare_node()
    stage.api.patch(object_path(spare) + "/status", {"metadata": {"annotations": {ANNOTATION: json.dumps(summary)}},
                                                     "status": {"conditions": [heartbeat]}}, "strategic-merge")
    second = Scheduler(stage)

    def node_of(name, writes=0, **spec):
        first = {"weight": 100, "preference": {"matchFields": [
            {"key": "metadata.name", "operator": "In", "values": ["w0"]}]}}
        item = scheduled(name, guaranteed(2), affinity={
            "nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [first]}}, **spec)
        item["metadata"]["annotations"] = {"headroom.internal/writes": str(writes)}
        created = stage.create(item)
        node = until(lambda: stage.current(created)["spec"].get("nodeName"), 90)
        stage.api.delete(object_path(created) + "?gracePeriodSeconds=0")
        return node

    assert node_of("modest", writable // 2) == "w0"
    assert node_of("greedy", writable * 2) == "w1"
    agent.stop()
    assert node_of("without-agent")
    second.kill_extender()
    assert node_of("without-extender", writable * 2) == "w0"


def test_a_refused_pod_is_tried_again_though_no_event_wakes_it(stage, agent):
    agent.start()
    agent.await_condition(CPU_CONDITION, "False")
    item = scheduled("greedy", guaranteed(2))
    item["metadata"]["annotations"] = {
        "headroom.internal/writes": str(2 * int(agent.summary()["storage"]["writableBytes"]))}
    agent.stop()
    second = Scheduler(stage)
    waiting = stage.create(item)
    assert "write less" in stage.await_refusal(waiting)
    # The refusal changes the pod's status, which brings one more attempt.
    throughout(lambda: "nodeName" not in stage.current(waiting)["spec"], 15, "the pod waits")
    second.kill_extender()
    until(lambda: stage.current(waiting)["spec"].get("nodeName"), 60, "the pod to be scheduled")


def test_the_topology_object_is_kept_confined_and_removed(cluster, stage, agent):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    crd = manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"noderesourcetopologies.{TOPOLOGY}", spec={
        "group": TOPOLOGY, "scope": "Cluster",
        "names": {"plural": "noderesourcetopologies", "kind": "NodeResourceTopology"},
        "versions": [{"name": "v1alpha2", "served": True, "storage": True, "schema": schema}]})
    crd["metadata"]["annotations"] = {"api-approved.kubernetes.io": "unapproved, for tests"}
    stage.create(crd)
    values = {"config": {"resourceTopology": True}}
    account, *_ = [stage.create(item) for name in ("rbac.yaml", "admission-policy.yaml")
                   for item in chart_objects(name, values)]
    token = stage.token(account, stage.run(pod("bearer", serviceAccountName="headroom")))
    path = f"/apis/{TOPOLOGY}/v1alpha2/noderesourcetopologies"
    theirs = manifest(f"{TOPOLOGY}/v1alpha2", "NodeResourceTopology", "w0", zones=[])
    created = until(lambda: stage.api.request("POST", path, theirs), 60)
    for method, target, item, words in (("PUT", path + "/w0", created, "another exporter"),
                                        ("POST", path, theirs | {"metadata": {"name": "w1"}}, "its own node")):
        with pytest.raises(ApiError, match=f"403.*{words}"):
            cluster.api_as(token).request(method, target, item)

    agent.start(resourceTopology=True, kubeconfig=agent.kubeconfig_for(token))
    until(lambda: any("another exporter" in entry["MESSAGE"] for entry in agent.journal()), 60)
    assert cluster.headroom("cleanup", "w0").returncode == 0
    assert stage.api.get(path + "/w0") == created
    stage.api.delete(path + "/w0")
    agent.worker.run("systemctl restart headroomd")

    def free_cpus():
        return [next(each["available"] for each in zone["resources"] if each["name"] == "cpu")
                for zone in stage.api.get(path + "/w0")["zones"]]
    until(lambda: free_cpus() == ["2", "4"], 60)
    stage.run(pod("exclusive", guaranteed(4)))
    until(lambda: free_cpus() == ["2", "0"], 20)
    owner, = stage.api.get(path + "/w0")["metadata"]["ownerReferences"]
    assert owner["uid"] == stage.api.get(NODE_PATH)["metadata"]["uid"]
    agent.stop()
    assert cluster.headroom("cleanup", "--all").returncode == 0
    assert stage.api.items(path) == []
