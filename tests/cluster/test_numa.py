"""Memory, huge pages and devices: random pods are put to `fit`, and then to the kubelet.

HEADROOM_KUBELET names the kubelet's release, and HEADROOM_CLUSTER_SAVE keeps the recordings.
"""
import collections
import json
import os
import random

import pytest

from lab import numa
from lab.agent import answer
from lab.host import BUILD, run
from lab.objects import container, cpu_set, pod, runtime_class
from lab.stage import Stage
from lab.wait import until

SEED = os.environ.get("HEADROOM_FIT_SEED", "1")
PODS_PER_POLICY = int(os.environ.get("HEADROOM_FIT_PODS", "14"))
OPTIONS = [{}, {}, {"full-pcpus-only": "true"}, {"distribute-cpus-across-numa": "true"}, {"align-by-socket": "true"}]


@pytest.fixture(scope="module")
def equipped(cluster):
    with Stage(cluster) as stage:
        numa.equip(stage)
        stage.create(runtime_class("with-overhead", cpu="250m", memory="160Mi"))
        yield


def random_container(rng, name, cpus, **fields):
    limits = {"cpu": rng.choice(cpus), "memory": rng.choice(["64Mi"] * 5 + ["500Mi", "900Mi", "1900Mi"])}
    for resource, share, amounts in (("hugepages-2Mi", 0.3, ["64Mi", "128Mi", "256Mi", "384Mi"]),
                                     (numa.NIC, 0.3, "112234"), (numa.GPU, 0.12, "1"), (numa.KEY, 0.1, "12")):
        if rng.random() < share:
            limits[resource] = rng.choice(amounts)
    return container(name, limits=limits, **fields)


def random_pod(name, rng):
    small = ["200m", "200m", "1", "2"]
    app = random_container(rng, "app", ["500m", "500m", "1", "2", "2", "2", "3", "4", "5"])
    return rng.choice([
        lambda: pod(name, app),
        lambda: pod(name, app, random_container(rng, "second", small)),
        lambda: pod(name, app, initContainers=[random_container(rng, "init", small, script="true")]),
        lambda: pod(name, app, initContainers=[random_container(rng, "sidecar", small, restartPolicy="Always")]),
        lambda: pod(name, app, runtimeClassName="with-overhead"),
        lambda: pod(name, random_container(rng, "app", ["1"], requests={"cpu": "150m", "memory": "32Mi"})),
    ])()


def bare(item):
    """Without what has no bearing on admission."""
    kept = ("name", "resources", "restartPolicy")
    spec = {key: [{name: each[name] for name in kept if name in each} for each in value]
            for key, value in item["spec"].items() if key in ("containers", "initContainers")}
    spec |= {key: item["spec"][key] for key in ("overhead", "nodeName") if key in item["spec"]}
    return {"kind": "Pod", "metadata": {key: item["metadata"][key] for key in ("name", "uid")}, "spec": spec,
            "status": {"phase": item["status"]["phase"]}}


def record_admission(stage, item, running):
    """The node before a pod, the pod, and what the kubelet made of it."""
    def settled():
        states = numa.read_states(stage.worker)
        checkpoint = json.loads(states["cpu_manager_state"])
        entries = checkpoint.get("entries", {})
        assert len(set(entries) - {each["metadata"]["uid"] for each in running}) <= stage.kept_entries()
        # The kubelet frees CPUs in two writes, and between them they are in neither an entry nor the default set.
        lists = [checkpoint["defaultCpuSet"], *(cpus for entry in entries.values() for cpus in entry.values())]
        assert cpu_set(",".join(lists)) == set(range(8))
        return states
    before = until(settled, 90) | {"pods": [bare(stage.current(each)) for each in running]}
    created, reason = stage.submit(item)
    cpus, memory = {}, {}
    if not reason:
        cpus, memory, _ = (json.loads(text).get("entries", {}).get(created["metadata"]["uid"], {})
                           for text in numa.read_states(stage.worker).values())
    nodes = {name: ",".join(map(str, blocks[0]["numaAffinity"])) for name, blocks in memory.items() if name != "init"}
    return created, before | {"pod": bare(created), "admitted": not reason, "reason": reason, "cpus": cpus,
                              "memoryNodes": nodes}


def predict(directory, files, step):
    listed = json.dumps({"kind": "List", "items": step["pods"]})
    for name, text in (files | {"pods.json": listed} | {key: step[key] for key in step if "_" in key}).items():
        (directory / name).write_text(text)
    return answer(run(BUILD / "headroom", "fit", "-", "--from", directory, "-o", "json", stdin=json.dumps(step["pod"]),
                      check=False))


def agrees(fit, step):
    codes = [reason["code"] for reason in fit["reasons"]]
    if codes == ["DeviceChoice"]:
        return True
    if not step["admitted"]:
        # The kubelet tests huge pages and devices in random order.
        return fit["verdict"] == "REJECTED" and step["reason"] in (codes if "/" in step["reason"] else codes[:1])
    return fit["verdict"] in ("FITS", "AT_RISK") and all(fit[key] == step[key] for key in ("cpus", "memoryNodes"))


@pytest.mark.parametrize("scope", ["container", "pod"])
@pytest.mark.parametrize("policy", ["none", "best-effort", "restricted", "single-numa-node"])
def test_random_pods_agree_with_the_kubelet(equipped, stage, policy, scope, tmp_path, save, record_property):
    name = f"{stage.cluster.kubelet_version()}-{policy}-{scope}"
    rng = random.Random(f"{SEED}-{name}")
    numa.configure(stage, topologyManagerPolicy=policy, topologyManagerScope=scope, cpuManagerReconcilePeriod="2s",
                   cpuManagerPolicyOptions=rng.choice(OPTIONS[:4] if policy == "single-numa-node" else OPTIONS),
                   featureGates={"CPUManagerPolicyAlphaOptions": True})
    files, running, steps = numa.node_files(stage), [], []
    for number in range(PODS_PER_POLICY):
        created, step = record_admission(stage, random_pod(f"pod-{number}", rng), running)
        steps.append(step)
        if step["admitted"]:
            running.append(created)
            continue
        stage.remove(created)
        if running and rng.random() < 0.6:
            stage.remove(running.pop(rng.randrange(len(running))))
    for file, text in (files | {"admissions.jsonl": "".join(json.dumps(step) + "\n" for step in steps)}).items():
        save(f"{name}/{file}", text)
    record_property(name, dict(collections.Counter(step["reason"] or "admitted" for step in steps)))
    fits = [predict(tmp_path, files, step) for step in steps]
    assert [(fit, step) for fit, step in zip(fits, steps) if not agrees(fit, step)] == []


def test_the_live_agent_foretells_devices_huge_pages_and_a_failed_restart(equipped, stage, agent, save):
    stage.callback(stage.restart_idle_kubelet)
    numa.configure(stage, topologyManagerPolicy="single-numa-node", cpuManagerPolicyOptions={})
    agent.start()

    def asking(name, **more):
        return pod(name, container(limits={"cpu": "2", "memory": "64Mi", **more}))

    def foretold(item):
        return answer(agent.ask("fit", "-", "-o", "json", stdin=json.dumps(item)))

    # It leaves NUMA 1, which has the GPU and most of the huge pages, a single CPU.
    holder = stage.run(pod("holder", container(limits={"cpu": "3", "memory": "64Mi", numa.NIC: "1"})))
    until(lambda: agent.report()["cpu"].get("assignedCpus") and foretold(asking("plain"))["verdict"] == "FITS", 60)
    save("fit-numa.txt", agent.ask("fit", "-", stdin=json.dumps(asking("gpu", **{numa.GPU: "1"}))).stdout)
    for item, lacking in [(asking("gpu", **{numa.GPU: "1"}), numa.GPU),
                          (asking("pages", **{"hugepages-2Mi": "256Mi"}), "hugepages-2Mi")]:
        reason, = foretold(item)["reasons"]
        assert lacking in reason["message"]
        created, verdict = stage.submit(item)
        assert reason["code"] == verdict == "TopologyAffinityError"
        stage.remove(created)
    assert "device-secret" not in json.dumps(agent.snapshot())
    assert agent.report()["findings"] == []

    stage.remove(holder)
    stage.undo(numa.set_hugepages(numa.HUGEPAGES))
    stage.worker.run(numa.set_hugepages([64, 160]))
    assert agent.await_finding("KubeletRestartUnsafe")["cause"] == "MemoryChanged"
    stage.worker.run("systemctl restart kubelet")
    until(lambda: int(stage.worker.output("systemctl show --value -p NRestarts kubelet")) >= 2, 240,
          "it to keep failing")
    assert "Failed to start ContainerManager" in stage.worker.output("journalctl -u kubelet -n 300 | grep -i memory")
