"""The other ways that CPUs go missing."""
from lab.agent import CPU_CONDITION, finding, named
from lab.objects import MIB, container, guaranteed, name_of, pod, runtime_class
from lab.wait import until


def test_leaked_init_cpus(stage, agent):
    # With no topology hints, the app container prefers a whole free socket to its init container's core.
    stage.reconfigure_kubelet(topologyManagerPolicy="none", cpuManagerPolicyOptions={"full-pcpus-only": "true"})
    agent.start()
    leaky = stage.run(pod("leaky", guaranteed(4), initContainers=[guaranteed(2, "init", script="true")]))
    assert stage.assignments()[leaky["metadata"]["uid"]] == {"init": "2-3", "app": "4-7"}

    assert "2-3" in str(agent.await_finding("LeakedInitCpus", name_of(leaky)))
    cpu = agent.report()["cpu"]
    assert (cpu["requestedMillis"], cpu["correctedAllocatableMillis"], cpu["exclusiveCpusNow"]) == ("4000", "4000", 0)
    assert name_of(leaky) in agent.await_condition(CPU_CONDITION, "True")["message"]


def test_a_changed_cpuset(stage, agent):
    agent.start()
    moved = stage.run(pod("moved", guaranteed(2)))
    assert stage.assignments()[moved["metadata"]["uid"]] == {"app": "2-3"}
    assert agent.report()["findings"] == []

    stage.pin(moved, "6-7")
    drift = str(agent.await_finding("CpusetDrift", name_of(moved)))
    assert "2-3" in drift and "6-7" in drift
    stage.pin(moved, "0-7")
    until(lambda: agent.report()["findings"] == [], 60, "the finding to clear")


def test_an_overhead_that_is_too_small(stage, agent, record_property):
    agent.start()
    pods = {}
    for name, memory in [("ample", "160Mi"), ("meagre", "1Ki")]:
        stage.create(runtime_class(name, cpu="250m", memory=memory))
        pods[name] = name_of(stage.run(pod(name, container(), runtimeClassName=name)))

    assert "podFixed" in agent.await_finding("OverheadMismatch", pods["meagre"], 150)["fix"]
    report = agent.report()
    overhead = named(report["overheads"], "pod", pods["meagre"])
    record_property("overhead: measured bytes of a crun pod", overhead["measuredMemoryBytes"])
    assert overhead["declaredMemoryBytes"] == "1024"
    assert MIB < int(overhead["measuredMemoryBytes"]) < 160 * MIB
    assert not finding(report, "OverheadMismatch", pods["ample"])
