"""What pods can really hold beside the host, and whose limit a kill met, against the real kernel."""
import json
import re
import time

import yaml

from lab.agent import DEFAULT_INTERVAL, MEMORY_CONDITION, answer, finding
from lab.objects import IDLE, MIB, container, manifest, name_of, paced, pod
from lab.wait import throughout, until

NO_MEMORY_THRESHOLD = {"nodefs.available": "10%"}


def take(mib):
    """A dd that cannot write keeps its buffer. Unlike a tmpfs, that is freed by a kill."""
    return f"dd if=/dev/zero bs={mib}M count=1 2>/dev/null | sleep 999999 &"


def taker(name, mib, *others, after=0, requests=None, limits=None, **spec):
    script = f"sleep {after}; {take(mib)} {IDLE}"
    return pod(name, container(script=script, requests=requests, limits=limits), *others, **spec)


def hold_on_host(stage, mib=1500):
    stage.undo("systemctl stop hoard; umount /mnt")
    stage.worker.run(f"""mount -t tmpfs -o size={mib + 1}m hoard /mnt
        systemd-run --unit hoard sh -c 'fallocate -l {mib}M /mnt/data; sleep 999999'""")


def kill_when_thrashing(stage):
    """Left alone, an emulated node pages its programs in and out for many minutes before the kernel kills."""
    stage.undo("cd /sys/kernel/mm/lru_gen; echo 0 >min_ttl_ms; echo n >enabled")
    stage.worker.run("cd /sys/kernel/mm/lru_gen; echo y >enabled; echo 1000 >min_ttl_ms")


def restarts(stage, item):
    return sum(each["restartCount"] for each in stage.current(item)["status"]["containerStatuses"])


def await_kill(agent, item, seconds=300):
    return until(lambda: next((each for each in agent.report()["oomKills"] if each.get("pod") == name_of(item)), None),
                 seconds, f"a kill in {name_of(item)}", every=2)


def explained(cluster, item):
    def has_reason():
        done = cluster.headroom("explain", name_of(item), "-o", "json")
        return done.returncode == 1 and answer(done)
    return until(has_reason, 120)


def test_the_corrected_figure_can_be_held_and_little_more(cluster, stage, agent, save, record_property):
    agent.start(interval=DEFAULT_INTERVAL)
    throughout(lambda: agent.report()["findings"] == [], 35, "a healthy node raises nothing", every=5)
    hold_on_host(stage)
    until(lambda: int(agent.report()["memory"]["hostBytes"]) > 1500 * MIB, 120, "the host's use to be seen")
    figure = int(agent.report()["memory"]["correctedAllocatableBytes"])
    record_property("corrected allocatable memory, MiB", figure // MIB)

    large = pod("large", container(requests={"memory": "3Gi"}))
    fit = answer(agent.ask("fit", "-", "-o", "json", stdin=json.dumps(large)))
    assert (fit["verdict"], [each["code"] for each in fit["reasons"]]) == ("AT_RISK", ["MemoryOverstated"])

    full = stage.run(taker("full", figure // MIB, requests={"memory": str(figure)}))
    until(lambda: stage.cgroup_figure(full, "memory.current") >= figure, 300, "the pod to take the figure", every=5)
    throughout(lambda: stage.phase(full) == "Running" and cluster.status("Ready") == "True", 300, "it lives", every=10)
    assert restarts(stage, full) == 0 and agent.report()["oomKills"] == []
    assert stage.cgroup_figure(full, "memory.current") >= figure
    stage.remove(full)

    # The node came back from that low, so for the next six hours a fast fall as far would pass for usual load.
    agent.reset()
    agent.start(interval=DEFAULT_INTERVAL)
    kill_when_thrashing(stage)
    growing = stage.run(pod("growing", container(script=paced(take("$((due * 8))") + " true"),
                                                 requests={"memory": "3Gi"})))
    too_small = agent.await_finding("ReservationTooSmall", seconds=120)
    assert "hoard.service" in too_small["message"]
    save("report-host-holds-memory.txt", agent.ask("report").stdout)
    warning = until(lambda: (f := finding(agent.report(), MEMORY_CONDITION)) and f.get("cause") == "Pod" and f, 240)
    warned_at = time.monotonic()
    assert name_of(growing) in warning["message"] and "kernel" in warning["message"]
    reached = 0
    while stage.phase(growing) == "Running" and restarts(stage, growing) == 0:
        assert time.monotonic() < warned_at + 900
        if (peak := stage.cgroup_figure(growing, "memory.peak")) > reached + MIB:
            reached, lead = peak, time.monotonic() - warned_at
        time.sleep(2)
    stage.remove(growing)
    record_property("MiB that a growing pod reached", reached // MIB)
    record_property("seconds from the warning to the last growth", round(lead))
    assert figure >= 0.9 * reached and lead >= 60

    settings = yaml.safe_load("\n".join(re.findall("`(.*?)`", too_small["fix"])))
    record_property("advised settings", json.dumps(settings))
    stage.reconfigure_kubelet(**settings)
    until(lambda: int(agent.report()["memory"]["allocatableBytes"]) < figure, 120, "the new allocatable memory")
    allocatable = int(agent.report()["memory"]["allocatableBytes"])
    greedy = stage.run(pod("greedy", container(script=paced(take("$((due * 16))") + " true"),
                                               requests={"memory": str(allocatable)})))

    def is_stopped():
        if cluster.status("Ready") != "True" or finding(agent.report(), "ReservationTooSmall"):
            raise RuntimeError("the advice did not protect the node")
        return stage.phase(greedy) == "Failed" or restarts(stage, greedy) > 0
    until(is_stopped, 400, every=3)
    assert not any(each.get("cause") == "NodeMemory" and each.get("pod") == name_of(greedy)
                   for each in agent.report()["oomKills"])


def test_a_kill_at_a_pods_own_limits(cluster, stage, agent, record_property):
    agent.start()
    limit = {"memory": "64Mi"}
    alone = stage.create(taker("alone", 100, limits=limit))
    one_of_two = stage.create(taker("one-of-two", 100, container("other", limits=limit), limits=limit))
    once = stage.create(taker("once", 100, after=10, limits=limit, restartPolicy="Never"))
    assert await_kill(agent, alone)["cause"] == "PodLimit"
    assert await_kill(agent, one_of_two)["cause"] == "ContainerLimit"
    until(lambda: stage.phase(once) == "Failed", 120, "the pod that does not restart to fail")
    assert await_kill(agent, once)["cause"] == "PodLimit"

    until(lambda: await_kill(agent, alone)["count"] > 1, 180, "a crash loop")
    found = [each for each in agent.report()["findings"] if each.get("pod") == name_of(alone)]
    assert [(each["id"], each["severity"]) for each in found] == [("OomKilled", "WARNING")]
    assert explained(cluster, alone)["reasons"][0]["code"] == "OOMKilled"
    stage.remove(alone, one_of_two)
    time.sleep(10)
    before = agent.report()["oomKills"]
    agent.stop()
    agent.start()
    assert [(each["pod"], each["cause"], each["count"]) for each in agent.report()["oomKills"]] == [
        (each["pod"], each["cause"], each["count"]) for each in before]

    leak = stage.run(pod("leak", container(script=paced(take("$((due * 2))") + " true"), limits={"memory": "600Mi"})))
    agent.await_finding("MemoryLimitForecast", name_of(leak), 280)
    warned_at = time.monotonic()
    await_kill(agent, leak)
    record_property("seconds from MemoryLimitForecast to the kill", round(time.monotonic() - warned_at))
    assert time.monotonic() - warned_at > 15


def test_a_kill_at_the_limit_of_all_pods(stage, agent):
    stage.reconfigure_kubelet(systemReserved={"memory": "3Gi"}, evictionHard=NO_MEMORY_THRESHOLD)
    agent.start()
    bystander = stage.run(pod("bystander"))
    greedy = stage.run(taker("greedy", 1200, after=10, requests={"memory": "700Mi"}))
    kill = await_kill(agent, greedy)
    assert (kill["cause"], kill["culprit"]) == ("PodsCgroup", name_of(greedy))
    assert all(each["cause"] == "PodsCgroup" for each in agent.report()["oomKills"])
    stage.remove(greedy, bystander)


def test_a_kill_by_a_node_that_ran_out(cluster, stage, agent, save):
    stage.reconfigure_kubelet(evictionHard=NO_MEMORY_THRESHOLD)
    hold_on_host(stage)
    kill_when_thrashing(stage)
    agent.start()
    agent.await_finding("NoMemoryThreshold")
    bystander = stage.run(taker("bystander", 200))
    until(lambda: stage.cgroup_figure(bystander, "memory.current") > 200 * MIB, 60, "the bystander's memory")
    greedy = stage.run(taker("greedy", 2800, after=10, requests={"memory": "3Gi"}, limits={"memory": "3Gi"}))
    kill = await_kill(agent, bystander, 600)
    stage.remove(greedy)
    assert (kill["cause"], kill["culprit"]) == ("NodeMemory", name_of(greedy))
    found = agent.await_finding("OomKilled", name_of(bystander))
    assert "only hit" in found["message"] and "limit" not in found["fix"]
    save("report-node-ran-out.txt", agent.ask("report").stdout)
    assert explained(cluster, bystander)["reasons"][0]["code"] == "SystemOOM"


def test_throttling_a_crash_loop_and_pods_that_a_quota_refuses(cluster, stage, agent):
    agent.start()
    busy = stage.run(pod("busy", container(script="while :; do :; done", limits={"cpu": "50m"})))
    crashing = stage.create(pod("crashing", container(script="exit 7")))
    assert "program's own" in explained(cluster, crashing)["reasons"][0]["message"]
    until(lambda: [each["pod"] for each in agent.report()["cpu"]["throttled"]] == [name_of(busy)], 180, "throttling")

    quota = stage.create(manifest("v1", "ResourceQuota", "small", "team", spec={"hard": {"requests.cpu": "150m"}}))
    until(lambda: stage.current(quota)["status"].get("used"), 60, "the quota to be counted")
    template = {"metadata": {"labels": {"app": "web"}}, "spec": pod("", container(requests={"cpu": "100m"}))["spec"]}
    stage.create(manifest("apps/v1", "Deployment", "web", "team",
                          spec={"replicas": 3, "selector": {"matchLabels": {"app": "web"}}, "template": template}))

    def is_explained():
        said = answer(cluster.headroom("explain", "deploy/web", "-n", "team", "-o", "json"))
        assert (said["state"], said["workload"]["created"]) == ("NOT_CREATED", 1)
        assert "exceeded quota" in said.get("statusMessage", "")
        return "to 300m" in said["fix"]
    until(is_explained, 90)
