"""`headroom preview` foretells what seeded configurations do, and then the real kubelet restarts with each."""
import collections
import os
import random
import time

import yaml

from lab.agent import answer
from lab.api import object_path
from lab.objects import container, guaranteed, name_of, pod
from lab.stage import KUBELET_CONFIG
from lab.wait import until

SEED = int(os.environ.get("HEADROOM_FIT_SEED", "1"))
CONFIGURATIONS = int(os.environ.get("HEADROOM_CONFIGURATIONS", "30"))
PODS = [pod("db", container(requests={"memory": "1500Mi", "cpu": "500m"})), pod("pinned", guaranteed(2)),
        pod("cache", container(requests={"memory": "1Gi", "ephemeral-storage": "3Gi"}))]
CHANGES = [
    ("evictionHard", [{"memory.available": "1500Mi"}, {"memory.available": "7%", "nodefs.available": "12%"}]),
    ("systemReserved", [{"memory": "333Mi"}, {"memory": "1400M"}, {"ephemeral-storage": "2500Mi"}, {"memory": "9Gi"}]),
    ("kubeReserved", [{"memory": "200Mi", "cpu": "300m"}, {"ephemeral-storage": "500M"}]),
    ("reservedSystemCPUs", ["0-3", "0-1,6-7", "0", "0,9"]),
    ("cpuManagerPolicyOptions", [{}, {"full-pcpus-only": "true"}, {"strict-cpu-reservation": "true"},
                                 {"full-pcpu-only": "true"}, {"align-by-socket": "true"}]),
    ("topologyManagerPolicy", ["none", "best-effort", "single-numa-node"]),
    ("maxPods", [2, 50]),
    ("podsPerCore", [1, 10]),
    ("evictionSoft", [{"memory.available": "1Gi"}]),
    ("cpuManagerPolicy", ["none"]),
]


def restart(stage, config):
    """Whether the kubelet comes up with it, and posts its status."""
    stage.worker.write(KUBELET_CONFIG, yaml.safe_dump(config))
    show = "systemctl show kubelet --value -p InvocationID"
    invocation = stage.worker.output(f"systemctl restart kubelet; {show}")

    def outcome():
        # A kubelet that exits is started again, as another invocation.
        if stage.worker.output(show) != invocation:
            return "failed"
        log = stage.worker.output(f"journalctl _SYSTEMD_INVOCATION_ID={invocation} -o cat")
        return "Successfully registered node" in log and "Starting Kubelet Plugin Manager" in log and "started"
    return until(outcome, 240, "the kubelet to start or fail", every=2) == "started"


def allocatable(cluster):
    units = {"Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "k": 1000, "M": 10**6, "m": 0.001, "": 1}
    amounts = cluster.node()["status"]["allocatable"]

    def value(name, scale=1):
        number = amounts[name].rstrip("KMGikm")
        return str(round(int(number) * units[amounts[name][len(number):]] * scale))
    return {"cpuMillis": value("cpu", 1000), "memoryBytes": value("memory"),
            "ephemeralStorageBytes": value("ephemeral-storage"), "pods": value("pods")}


def replace_removed(stage, running):
    for index, item in enumerate(PODS):
        if not stage.api.find(object_path(item)):
            running[index] = stage.run(item)


def test_seeded_configurations(cluster, stage, agent, tmp_path, record_property):
    original = yaml.safe_load(stage.worker.output(f"cat {KUBELET_CONFIG}"))
    stage.reconfigure_kubelet()
    agent.start()
    at_first = allocatable(cluster)
    running, counts, config = [None] * len(PODS), collections.Counter(), original
    for index in range(CONFIGURATIONS):
        replace_removed(stage, running)
        until(lambda: agent.report()["cpu"].get("requestedMillis") == "2500" and not agent.sources("FAILED"), 120)
        rng = random.Random(f"{SEED}/{index}")
        chosen = rng.choices(CHANGES, [4, 4, 3, 2, 2, 2, 2, 1, 0.5, 0.5], k=rng.randint(1, 2))
        changes = {key: rng.choice(values) for key, values in chosen}
        (tmp_path / "new.yaml").write_text(yaml.safe_dump(original | changes))
        said = answer(agent.ask("preview", tmp_path / "new.yaml", "-o", "json"))["nodes"][0]
        print(index, changes, said["kubeletStarts"], said["displacedPods"], flush=True)

        assert restart(stage, original | changes) == said["kubeletStarts"], said
        counts["started" if said["kubeletStarts"] else "refused"] += 1
        if said["kubeletStarts"]:
            config = original | changes
            until(lambda: allocatable(cluster).items() <= said["after"].items(), 60,
                  f"allocatable to be {said['after']}")
            time.sleep(12)
            ended = {name_of(each) for each in running if stage.phase(each) != "Running"}
            print("   rejected:", ended, flush=True)
            assert ended <= set(said["displacedPods"]), said
            counts.update({"pods named": len(said["displacedPods"]), "pods rejected": len(ended)})
            if said["displacedPods"]:
                # The next restart would reject those that this one spared.
                stage.remove(*(each for each in running if name_of(each) in said["displacedPods"]))
                config = original
        if config != original | changes or said["displacedPods"]:
            assert restart(stage, config)
        stage.await_kubelet()
        if config is original:
            until(lambda: allocatable(cluster) == at_first, 60, "allocatable to be as at first")
    record_property("preview against the kubelet", dict(counts))
    # How many of the named pods the kubelet rejects is a race, and on a slow machine it may be none.
    assert counts["refused"] and counts["pods named"], "this seed tries too little"


def test_a_pod_that_is_spared_goes_at_the_next_restart(cluster, stage, agent, tmp_path, record_property):
    """The first start may admit by the old Node. By the second, the Node has the new figures."""
    config = yaml.safe_load(stage.worker.output(f"cat {KUBELET_CONFIG}")) | {"maxPods": 1}
    stage.reconfigure_kubelet()
    agent.start()
    older = stage.run(pod("older"))
    time.sleep(2)
    newer = stage.run(pod("newer"))
    (tmp_path / "new.yaml").write_text(yaml.safe_dump(config))
    until(lambda: answer(agent.ask("preview", tmp_path / "new.yaml", "-o", "json"))["nodes"][0]["displacedPods"]
          == [name_of(newer)], 60, "the preview to name the newer pod")
    assert restart(stage, config)
    until(lambda: allocatable(cluster)["pods"] == "1", 60, "the new figures")
    time.sleep(12)
    record_property("the pod beyond maxPods, after one restart", stage.phase(newer))
    assert restart(stage, config)
    assert until(lambda: stage.current(newer)["status"].get("reason"), 60, "its rejection") == "OutOfpods"
    assert stage.phase(older) == "Running"


INVALID = [{"cpuManagerPolicy": "none"}, {"kubeReserved": {"cpu": 1}}, {"maxPods": "50"},
           {"kubeReservedCgroup": "/system.slice"}, {"enforceNodeAllocatable": ["pod"]},
           {"enforceNodeAllocatable": ["pods", "system-reserved"]}, {"cgroupsPerQOS": False},
           {"imageGCHighThresholdPercent": 50}, {"apiVersion": "kubelet.config.k8s.io/v1"}]


def test_the_kubelet_refuses_what_is_called_invalid(stage, agent, tmp_path):
    original = yaml.safe_load(stage.worker.output(f"cat {KUBELET_CONFIG}"))
    stage.reconfigure_kubelet()
    agent.start()
    for changes in INVALID:
        (tmp_path / "new.yaml").write_text(yaml.safe_dump(original | changes))
        said = answer(agent.ask("preview", tmp_path / "new.yaml", "-o", "json"))["nodes"][0]
        assert said["reasons"][0]["code"] == "InvalidConfiguration", changes
    for changes in INVALID:
        assert not restart(stage, original | changes), changes
