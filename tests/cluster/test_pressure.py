"""Memory and PID forecasts, against what the kubelet then does."""
import time

from lab.agent import DEFAULT_INTERVAL, MEMORY_CONDITION, finding, named
from lab.objects import IDLE, MIB, container, manifest, name_of, paced, pod, scratch_pod
from lab.stage import NODE_PATH
from lab.wait import throughout, until

SECONDS = 300


def node_stats(stage):
    return stage.api.get(f"{NODE_PATH}/proxy/stats/summary")["node"]


def memory_pod(name, script, **options):
    """Its files are memory that cannot be reclaimed, as a heap is."""
    item = scratch_pod(name, script, namespace="shop", **options)
    item["spec"]["volumes"][0]["emptyDir"] = {"medium": "Memory"}
    return item


def foreseen(cluster, stage, agent, record_property, *, name, signal, pressure, culprit, bystanders):
    """Starts the culprit, and follows it from the warning to its eviction."""
    culprit = stage.run(culprit)
    found = until(lambda: (f := finding(agent.report(), name)) and f.get("cause") == "Pod" and f, SECONDS)
    warned_at = time.monotonic()
    assert cluster.status(pressure) == "False"
    predicted = named(agent.report()["signals"], "name", signal)["evictionOrder"]
    until(lambda: cluster.status(pressure) == "True", SECONDS + 120, pressure)
    lead = time.monotonic() - warned_at
    victims = stage.victims_until(culprit, bystanders)
    record_property(f"{signal}: seconds from the warning to {pressure}", round(lead))
    record_property(f"{signal}: victims", ", ".join(victims))
    assert lead >= 60
    assert name_of(culprit) in found["message"]
    assert victims == predicted[:len(victims)]

    def is_remembered():
        report = agent.report()
        incident = report["incidents"][-1]
        assert (incident["signal"], incident["culprit"]) == (signal, name_of(culprit))
        assert sorted(incident["evicted"]) == sorted(victims)
        return not finding(report, name)
    until(is_remembered, 120)
    return victims


def test_a_leak_is_named_and_the_page_cache_is_not(cluster, stage, agent, save, record_property):
    rate = 4 * MIB
    stage.create(manifest("scheduling.k8s.io/v1", "PriorityClass", "important", value=1000))
    line = node_stats(stage)["memory"]["availableBytes"] - rate * SECONDS - 100 * MIB
    stage.reconfigure_kubelet(evictionHard={"memory.available": str(line)}, mergeDefaultEvictionSettings=True)
    agent.start(interval=DEFAULT_INTERVAL)
    agent.await_condition(MEMORY_CONDITION, "False")

    # Reading twice makes it active cache, which the kubelet counts as used.
    reader = stage.run(scratch_pod("reader", "for i in $(seq 50); do dd if=/dev/zero of=$i bs=1M count=16; sync; "
                                             "cat $i $i >/dev/null; sleep 2; done"))

    def is_quiet():
        assert agent.report()["findings"] == []
        return True
    throughout(is_quiet, 200, "no finding", every=3)
    cache = named(agent.snapshot()["gauges"], "signal", "memory.available")["reclaimable"]
    record_property("page cache: MiB that raised nothing", int(cache) // MIB)
    assert int(cache) > 500 * MIB
    stage.remove(reader)

    bystanders = [stage.run(each) for each in [
        memory_pod("cache", "fallocate -l 40M data"),
        memory_pod("small", "fallocate -l 10M data"),
        memory_pod("within-request", "fallocate -l 20M data", requests={"memory": "100Mi"})]]
    leak = memory_pod("leak", paced(f"fallocate -l $((due * {rate} + 1)) $now"), priorityClassName="important")
    victims = foreseen(cluster, stage, agent, record_property, name=MEMORY_CONDITION, signal="memory.available",
                       pressure="MemoryPressure", culprit=leak, bystanders=bystanders)
    assert victims == ["shop/cache", "shop/small", "shop/leak"]
    incidents = agent.report()["incidents"]
    save("report-after-leak.txt", agent.ask("report").stdout)
    agent.stop()
    agent.start()
    assert agent.report()["incidents"][-1]["evicted"] == incidents[-1]["evicted"]


def test_a_pod_that_forks_is_named(cluster, stage, agent, record_property):
    rate = 2
    stage.create(manifest("scheduling.k8s.io/v1", "PriorityClass", "important", value=1000))
    limit = node_stats(stage)["rlimit"]
    line = limit["maxpid"] - limit["curproc"] - rate * SECONDS - 100
    stage.reconfigure_kubelet(evictionHard={"pid.available": str(line)}, mergeDefaultEvictionSettings=True)
    # crun keeps a container's processes in a child cgroup, where the kubelet does not count them.
    stage.create(manifest("node.k8s.io/v1", "RuntimeClass", "runc", handler="runc"))
    bystanders = [
        stage.run(pod(name, container(script=f"for i in $(seq {count}); do sleep 9999 & done; {IDLE}"), **spec))
        for name, count, spec in [("few", 2, {"runtimeClassName": "runc"}), ("more", 8, {"runtimeClassName": "runc"}),
                                  ("uncounted", 12, {})]]
    agent.start(interval=DEFAULT_INTERVAL)
    forker = pod("forker", container(script=paced(f"for i in $(seq $((due * {rate}))); do sleep 9999 & done")),
                 priorityClassName="important")
    victims = foreseen(cluster, stage, agent, record_property, name="PidPressureForecast", signal="pid.available",
                       pressure="PIDPressure", culprit=forker, bystanders=bystanders)
    assert victims == ["default/more", "default/few", "default/uncounted", "default/forker"]
