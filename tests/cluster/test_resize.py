"""In-place resize and swap, against the real kubelet and scheduler."""
import json

from lab.agent import answer, finding
from lab.api import object_path
from lab.objects import IDLE, MIB, container, name_of, pod
from lab.wait import throughout, until


def sized(name, cpu, **options):
    return pod(name, container(requests={"cpu": cpu, "memory": "32Mi"}), **options)


def resize(stage, item, cpu, outcome):
    change = {"spec": {"containers": [{"name": "app", "resources": {"requests": {"cpu": cpu}}}]}}
    stage.api.patch(object_path(item) + "/resize", change, "strategic-merge")

    def has_outcome():
        status = stage.current(item)["status"]
        if outcome == "Finished":
            return status["containerStatuses"][0]["resources"]["requests"]["cpu"] == cpu
        return outcome in [each.get("reason") for each in status["conditions"]]
    until(has_outcome, 120, f"the resize to be {outcome}")


def verdicts(cluster, agent, cpu, requested):
    """Those of the scheduler and of the kubelet, as Headroom has them."""
    until(lambda: int(agent.report()["cpu"]["requestedMillis"]) == requested, 60, f"{requested}m to be requested")
    probe = json.dumps(sized("probe", cpu, node=None))
    return (answer(cluster.headroom("where", "-", "-o", "json", stdin=probe))["verdict"],
            answer(agent.ask("fit", "-", "-o", "json", stdin=probe))["verdict"])


def reasons(cluster, item):
    return [each["code"] for each in answer(cluster.headroom("explain", name_of(item), "-o", "json"))["reasons"]]


def test_resizes_are_charged_as_the_kubelet_and_the_scheduler_charge_them(cluster, stage, agent):
    agent.start()
    stage.run(sized("other", "3"))
    resized = stage.run(sized("resized", "1"))

    resize(stage, resized, "2", "Finished")
    assert verdicts(cluster, agent, "1100m", 5000) == ("REJECTED", "REJECTED")
    probe, refusal = stage.submit(sized("probe", "1100m"))
    assert refusal == "OutOfcpu" and reasons(cluster, resized) == []
    stage.remove(probe)

    resize(stage, resized, "4", "Deferred")
    # A sample from before the kubelet's answer has the same requests, and charges the new size.
    until(lambda: verdicts(cluster, agent, "1", 7000) == ("REJECTED", "FITS"), 30, "the agent to see the deferral")
    assert reasons(cluster, resized) == ["Deferred"]
    waiting = stage.create(sized("waiting", "1", node=None))
    assert "Insufficient cpu" in stage.await_refusal(waiting)
    stage.remove(waiting, stage.run(sized("bound", "1")))

    resize(stage, resized, "64", "Infeasible")
    assert verdicts(cluster, agent, "1", 5000) == ("FITS", "FITS")
    assert reasons(cluster, resized) == ["Infeasible"]
    stage.run(sized("scheduled", "1", node=None))
    assert agent.report()["findings"] == [] and agent.sources("FAILED") == set()


def test_a_pod_that_swaps_at_its_limit_raises_nothing(stage, agent):
    stage.reconfigure_kubelet(failSwapOn=False, memorySwap={"swapBehavior": "LimitedSwap"})
    stage.undo("swapoff /swapfile; rm /swapfile")
    stage.worker.run("umask 077; fallocate -l 2G /swapfile; mkswap /swapfile; swapon /swapfile")
    stage.restart_idle_kubelet()
    # Slowly, since a page that is on its way out counts against both limits.
    script = f"for _ in $(seq 34); do dd if=/dev/zero bs=5M count=1 2>/dev/null | sleep 999999 & sleep 1; done; {IDLE}"
    swapper = stage.run(pod("swapper", container(script=script, requests={"memory": "150Mi"},
                                                 limits={"memory": "160Mi"})))
    until(lambda: stage.cgroup_figure(swapper, "memory.swap.current") > 10 * MIB, 120, "the pod to swap")
    agent.start()
    assert stage.cgroup_figure(swapper, "memory.current") > 150 * MIB
    throughout(lambda: not finding(agent.report(), "MemoryLimitForecast", name_of(swapper)), 60, "no alarm", every=5)
    assert '"swapLimitBytes"' in json.dumps(agent.snapshot())
    assert stage.current(swapper)["status"]["containerStatuses"][0]["restartCount"] == 0
    stage.remove(swapper)
