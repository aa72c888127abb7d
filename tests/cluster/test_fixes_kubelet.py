"""The first fix of a kubelet's refusal, or of a finding, is applied as printed. It must cure it and raise nothing."""
import json
import os
import random

import yaml

from lab.agent import finding
from lab.control_plane import NODE
from lab.objects import container, guaranteed, manifest, name_of, pod
from lab.printed import apply_first_fix
from lab.wait import until

SEED = int(os.environ.get("HEADROOM_FIT_SEED", "1"))
REFUSALS = 18


def refused_container(rng, index):
    return [guaranteed(rng.choice([1, 3, 5])), guaranteed(rng.choice([8, 12])),
            container(requests={"cpu": f"{rng.randint(6100, 9000)}m"}),
            container(requests={"memory": f"{rng.randint(4, 9)}Gi"}),
            container(requests={"ephemeral-storage": f"{rng.randint(7, 12)}Gi"}),
            container(limits={"cpu": "3", "memory": f"{rng.randint(4, 9)}Gi"})][index % 6]


def warnings(agent):
    report = agent.report()
    return [each for each in report["findings"] + report["pendingFindings"] if each["severity"] != "INFO"]


def is_idle(agent):
    report = agent.report()
    return report["cpu"].get("exclusiveCpusNow") == 6 and all(each["requested"] == "0" for each in report["resources"])


def test_refusals(cluster, stage, agent, tmp_path):
    agent.start()
    for index in range(REFUSALS):
        item = pod(f"refused-{index}", refused_container(random.Random(f"{SEED}/{index}"), index))
        created, reason = stage.submit(item)
        assert reason
        stage.remove(created)
        until(lambda: is_idle(agent), 60, "an idle node")
        (tmp_path / "pod.json").write_text(json.dumps(item))
        mended = yaml.safe_load(apply_first_fix(cluster, agent.ask("fit", tmp_path / "pod.json")))
        created, reason = stage.submit(mended)
        assert reason == ""
        until(lambda: name_of(created) in json.dumps(agent.report()["storage"]), 60, "the agent to see the pod")
        assert warnings(agent) == []
        stage.remove(created)


def test_phantom_requests(cluster, stage, agent):
    def running():
        items = stage.api.items("/api/v1/namespaces/default/pods")
        return len(items) == 1 and items[0]["status"]["phase"] == "Running" and items[0]

    agent.start()
    for millis in (200, 1100):
        spec = pod("", container(requests={"cpu": f"{millis}m"}), node=None,
                   nodeSelector={"kubernetes.io/hostname": NODE})["spec"]
        deployment = stage.create(manifest("apps/v1", "Deployment", f"dns-{millis}", "default", spec={
            "selector": {"matchLabels": {"app": "dns"}},
            "template": {"metadata": {"labels": {"app": "dns"}}, "spec": spec}}))
        first = until(running, 180, "its pod")
        stage.pin(first, "0-1")
        agent.await_finding("PhantomCpuRequest", name_of(first))
        apply_first_fix(cluster, agent.ask("report"))
        until(lambda: (now := running()) and name_of(now) != name_of(first), 180, "its replacement")
        stage.pin(running(), "0-1")
        until(lambda: not finding(agent.report(), "PhantomCpuRequest", name_of(first)), 60, "the finding to clear")
        assert warnings(agent) == [] and agent.report()["cpu"]["exclusiveCpusNow"] == 6
        stage.remove(deployment)
        until(lambda: not stage.api.items("/api/v1/pods"), 120, "its pod to go")
