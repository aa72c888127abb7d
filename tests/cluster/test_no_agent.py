"""What `report NODE` says with no agent, beside what an agent then says."""
import json

from lab.agent import answer
from lab.control_plane import NODE
from lab.objects import MIB, container, name_of, pod
from lab.scenes import disk_holder, room
from lab.wait import until


def accounts(report):
    return {each["name"]: [each.get(key) for key in ("capacity", "allocatable", "requested", "deductions")]
            for each in report["resources"]}


def thresholds(report):
    return {each["name"]: each["threshold"] for each in report["signals"] if each.get("threshold", "0") != "0"}


def test_it_gives_the_agents_figures_and_names_who_holds_a_full_disk(cluster, stage, agent, save):
    def report():
        return answer(cluster.headroom("report", NODE, "-o", "json"))

    stage.run(pod("web", container(requests={"cpu": "300m", "memory": "200Mi"})))
    without = report()
    agent.start()
    until(lambda: thresholds(agent.report()), 60, "the agent's thresholds")
    assert (accounts(without), thresholds(without)) == (accounts(agent.report()), thresholds(agent.report()))
    agent.reset()

    holder = stage.run(disk_holder("hoarder", room(stage)[0] // MIB - 100))
    until(lambda: name_of(holder) in json.dumps(report()["notes"]), 240, "the holder to be named", every=5)
    save("report-without-an-agent.txt", cluster.headroom("report", NODE).stdout)
