"""The live agent is asked about random pods, and then the kubelet is."""
import collections
import json
import os
import random

from lab.agent import answer
from lab.objects import container, cpu_set, guaranteed, pod, runtime_class
from lab.wait import until

SEED = int(os.environ.get("HEADROOM_FIT_SEED", "1"))
PODS_PER_POLICY = 12


def random_pod(name, rng):
    app = guaranteed(rng.choice([1, 2, 2, 2, 3, 4, 4, 6]))
    shapes = [
        lambda: pod(name, app),
        lambda: pod(name, app, guaranteed(rng.choice([1, 2]), "second")),
        lambda: pod(name, app, guaranteed("200m", "helper")),
        lambda: pod(name, app, initContainers=[guaranteed(rng.choice([1, 2, 4]), "init", script="true")]),
        lambda: pod(name, app, initContainers=[guaranteed(rng.choice(["100m", 2]), "sidecar", restartPolicy="Always")]),
        lambda: pod(name, app, runtimeClassName="with-overhead", overhead={"cpu": "250m", "memory": "160Mi"}),
        lambda: pod(name, container(requests={"cpu": rng.choice(["150m", "1"]), "memory": rng.choice(["1Gi", "3Gi"])})),
    ]
    return rng.choice(shapes)()


def await_agreement_on_the_present(stage, agent, running):
    """The kubelet has freed what it should, and the agent has seen exactly these pods and their CPUs."""
    uids = {each["metadata"]["uid"] for each in running}

    def agent_is_current():
        assignments, snapshot = stage.assignments(), agent.snapshot()
        # A sample taken while the kubelet restarts has no checkpoint.
        assert not [each for each in snapshot["sources"] if each["state"] == "FAILED"]
        assert set(assignments) <= uids
        assert {each["metadata"]["uid"] for each in snapshot["pods"].get("items", [])} == uids
        assert {(each["podUid"], each["container"], each["cpus"]) for each in snapshot["checkpoint"].get("entries", [])
                } == {(uid, name, cpus) for uid, entry in assignments.items() for name, cpus in entry.items()}
        # The kubelet writes its checkpoint twice for a pod that leaves, and only the second write frees the CPUs.
        checkpoint = snapshot["checkpoint"]
        held = [cpu_set(each["cpus"]) for each in checkpoint.get("entries", [])]
        assert cpu_set(checkpoint["defaultCpus"]).union(*held) >= set(range(2, 8))
        return True
    until(agent_is_current, 90)


def submit(stage, item):
    """The pod as created, and the kubelet's verdict: its reason for a rejection, or the CPUs that it gave."""
    created, reason = stage.submit(item)
    return created, (reason, {}) if reason else ("admitted", stage.assignments().get(created["metadata"]["uid"], {}))


def predict(agent, item):
    fit = answer(agent.ask("fit", "-", "-o", "json", stdin=json.dumps(item)))
    assert fit["verdict"] in ("FITS", "AT_RISK", "REJECTED"), fit
    return (fit["reasons"][0]["code"], {}) if fit["verdict"] == "REJECTED" else ("admitted", fit["cpus"])


def compare_random_pods(stage, agent, rng, prefix):
    running, results = [], []
    for step in range(PODS_PER_POLICY):
        await_agreement_on_the_present(stage, agent, running)
        item = random_pod(f"{prefix}-{step}", rng)
        predicted = predict(agent, item)
        created, actual = submit(stage, item)
        print(json.dumps(item), predicted, actual)
        results.append((predicted, actual))
        if actual[0] == "admitted":
            running.append(created)
            continue
        stage.remove(created)
        if running and rng.random() < 0.7:
            stage.remove(running.pop(rng.randrange(len(running))))
    for each in running:
        stage.remove(each)
    return results


def test_verdict_reason_and_cpus_agree_with_the_kubelet(stage, agent, save, record_property):
    rng = random.Random(SEED)
    stage.create(runtime_class("with-overhead", cpu="250m", memory="160Mi"))
    agent.start()
    for name, cpus in [("fit-fits.txt", 4), ("fit-odd.txt", 3)]:
        save(name, agent.ask("fit", "-", stdin=json.dumps(pod("worker", guaranteed(cpus)))).stdout)
    results = compare_random_pods(stage, agent, rng, "whole-cores")
    stage.reconfigure_kubelet(cpuManagerPolicyOptions={}, topologyManagerPolicy="single-numa-node")
    until(lambda: agent.report()["cpu"]["topologyPolicy"] == "single-numa-node", 60, "the new policy to be seen")
    results += compare_random_pods(stage, agent, rng, "single-numa")

    verdicts = collections.Counter(actual[0] for _, actual in results)
    record_property("fit: the kubelet's verdicts", dict(verdicts))
    assert [predicted for predicted, _ in results] == [actual for _, actual in results]
    assert verdicts["admitted"] >= 5 and len(verdicts) >= 3, "this seed exercises too little"
