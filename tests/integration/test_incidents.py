"""`headroom explain` names who caused an eviction, whatever befell the agent meanwhile."""

import json
import time

import pytest
from fakenode import programs, wait
from fakenode.agent import Agent, free_port
from fakenode.api import Fault
from fakenode.files import write, write_all
from fakenode.host import MEMORY_BYTES
from fakenode.pods import Pod

MI, GI = 1 << 20, 1 << 30
FULL = MEMORY_BYTES - 50 * MI  # the threshold is 100 MiB
LEAK, SECOND_LEAK, VICTIM = (Pod(name, millis=10) for name in ("leak", "second-leak", "victim"))


@pytest.fixture
def node(make_node):
    return make_node(LEAK, SECOND_LEAK, VICTIM)


def serving(node):
    port = free_port()
    node.api.pod_ports[f"agent-0:{port}"] = port
    return ["--report-address", f"127.0.0.1:{port}", "--pod-namespace", "ops", "--pod-name", "agent-0"]


def with_history(agent):
    agent.settled()
    agent.next_reports(3)
    return agent


def fill_memory(node, agent, pod):
    held = FULL - GI
    write_all(node.host.cgroups.mount / node.host.layout.pod_path(pod), {
        "memory.current": held, "memory.stat": f"anon {held}\nfile 0\nshmem 0\ninactive_file 0\nactive_file 0"})
    node.host.cgroups.use_memory(FULL)
    with node.api.store.changed:
        item = node.object()
        if not node.condition("MemoryPressure"):
            item["status"]["conditions"].append({"type": "MemoryPressure", "status": "True"})
            node.api.store.put("nodes", item)
    agent.wait_for(lambda report: any(each["id"] == "MemoryPressureForecast" and pod.key in each["message"]
                                      for each in report["findings"]), f"{pod.key} to be named")


def relieve(node, agent):
    """The condition lingers, as a kubelet's does for five minutes."""
    node.host.cgroups.use_memory(GI)
    agent.wait_for(lambda report: not any(each.get("met") for each in report["signals"]), "relief")
    agent.next_reports(5)


def evict(node, pod):
    node.cri.remove(pod)
    node.host.remove([pod])
    node.api.store.put("pods", pod.api_object("w0") | {"status": {
        "phase": "Failed", "reason": "Evicted", "message": "The node was low on resource: memory. "}})


def blamed_for(pod, node, agent):
    def incident():
        return programs.answer("explain", pod.key, "--kubeconfig", node.kubeconfig).get("incident")

    agent.wait_for(lambda report: any(pod.key in each["evicted"] for each in report["incidents"]), "the eviction")
    return wait.until(incident, "explain to find the incident").get("culprit")


def test_an_eviction_while_the_pods_cannot_be_listed(node, start):
    agent = with_history(start(node, *serving(node)))
    fill_memory(node, agent, LEAK)
    node.api.faults.append(Fault("pods", 500))
    node.api.end_watches()
    agent.wait_for_failure("pods")
    evict(node, VICTIM)
    node.api.faults.clear()
    assert blamed_for(VICTIM, node, agent) == LEAK.key


def test_an_incident_is_not_merged_into_one_of_a_boot_whose_clock_was_ahead(node, start):
    ahead = time.time() + 7200
    then = time.strftime("%FT%TZ", time.gmtime(ahead))
    write(node.directory / "state/state.json", json.dumps({
        "formatVersion": 1, "bootId": "an-earlier-boot", "bootTime": time.time(), "savedAt": ahead,
        "history": {"incidents": [{"signal": "memory.available", "started": then, "ended": then,
                                   "culprit": "old/long-gone", "evicted": ["old/long-gone"]}]}}))
    agent = with_history(start(node, *serving(node)))
    fill_memory(node, agent, LEAK)
    evict(node, VICTIM)
    assert blamed_for(VICTIM, node, agent) == LEAK.key


def test_an_incident_outlasts_an_agent_that_is_killed(node, start):
    flags = serving(node)
    with Agent(node, *flags) as killed:
        fill_memory(node, with_history(killed), LEAK)
        evict(node, VICTIM)
        evict(node, LEAK)
        relieve(node, killed)
        assert blamed_for(VICTIM, node, killed) == LEAK.key
        wait.until(lambda: killed.state_file.exists() and VICTIM.key in killed.state_file.read_text(), "a save")
        killed.process.kill()
    assert blamed_for(VICTIM, node, start(node, *flags)) == LEAK.key


def test_a_second_leak_is_blamed_for_its_own_victim(node, start):
    agent = with_history(start(node, *serving(node)))
    fill_memory(node, agent, LEAK)
    evict(node, LEAK)
    relieve(node, agent)
    fill_memory(node, agent, SECOND_LEAK)
    evict(node, VICTIM)
    assert blamed_for(VICTIM, node, agent) == SECOND_LEAK.key
