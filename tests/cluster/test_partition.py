"""CRI-O puts a container that asks for no load balancing in an isolated cpuset partition. Here it is made by hand."""
import json

import pytest

from lab.agent import CPU_CONDITION, answer, named
from lab.guests import DEBIAN_13, GUEST
from lab.objects import container, guaranteed, name_of, pod
from lab.stage import kubelet_uid
from lab.wait import throughout

pytestmark = pytest.mark.skipif(GUEST != DEBIAN_13, reason="cpuset.cpus.exclusive needs HEADROOM_GUEST=debian13")
ROOT = "/sys/fs/cgroup"


def isolate(stage, item, cpus):
    """Each cgroup from kubepods down claims the CPUs, and the container's becomes the partition."""
    identity = item["status"]["containerStatuses"][0]["containerID"].partition("://")[2]
    kubepods = f"{ROOT}/kubepods.slice"
    parent = f"{kubepods}/kubepods-pod{kubelet_uid(item).replace('-', '_')}.slice"
    scope = f"{parent}/cri-containerd-{identity}.scope"
    stage.undo(f"""echo member >{scope}/cpuset.cpus.partition
        for each in {scope} {parent} {kubepods}; do echo >$each/cpuset.cpus.exclusive; done""")
    stage.worker.run(f"""for each in {kubepods} {parent} {scope}; do echo {cpus} >$each/cpuset.cpus.exclusive; done
        echo isolated >{scope}/cpuset.cpus.partition""")
    return scope


def cpu_accounts(report):
    """All but what the host uses, which moves by itself."""
    return report["topology"], {key: value for key, value in report["cpu"].items() if key != "hostMillis"}


def test_an_exclusive_container_in_an_isolated_partition_raises_nothing(cluster, stage, agent, save):
    stage.run(pod("shared", container(requests={"cpu": "100m"})))
    exclusive = stage.run(pod("packet-router", guaranteed(2)))
    agent.start()
    quiet_since = agent.await_condition(CPU_CONDITION, "False")["lastTransitionTime"]
    before = agent.report()
    assert named(before["cpu"]["assignments"], "pod", name_of(exclusive))["cpus"] == "2-3"
    scope = isolate(stage, exclusive, "2-3")

    def nothing_has_changed():
        kernel = stage.worker.output(f"cat {scope}/cpuset.cpus.partition {ROOT}/cpuset.cpus.isolated "
                                     f"{ROOT}/kubepods.slice/cpuset.cpus.effective")
        assert kernel.split() == ["isolated", "2-3", "0-1,4-7"]
        report = agent.report()
        assert report["findings"] == []
        assert cpu_accounts(report) == cpu_accounts(before)
        return True
    throughout(nothing_has_changed, 90, "the same report", every=3)

    # An agent that starts now finds those CPUs missing from its own cpuset and from the root's.
    agent.stop()
    agent.start()
    throughout(nothing_has_changed, 45, "the same report after a restart", every=3)
    save("isolated-partition.json", agent.ask("capture").stdout)
    assert agent.sources("FAILED") == set()
    assert cluster.condition(CPU_CONDITION)["lastTransitionTime"] == quiet_since

    second = pod("second", guaranteed(2))
    predicted = answer(agent.ask("fit", "-", "-o", "json", stdin=json.dumps(second)))["cpus"]
    uid = kubelet_uid(stage.run(second))
    assert predicted == stage.assignments()[uid]
