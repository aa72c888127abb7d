"""/metrics, /livez and /readyz."""

import socket

from fakenode import wait
from fakenode.pods import Pod, phantom


def test_the_headline_figures_are_in_base_units(make_node, start):
    agent = start(make_node(phantom("a"), phantom("b")))
    wait.until(lambda: agent.report() and len(agent.metrics("headroom_finding")) == 2, "two findings")
    values = {(sample.name.removeprefix("headroom_"), *sample.labels.values()): sample.value
              for sample in agent.metrics()}
    expected = {
        ("topology_cpus",): 8, ("cpu_allocatable_cores",): 6, ("cpu_phantom_cores",): 0.4,
        ("cpu_corrected_allocatable_cores",): 6.4, ("exclusive_cpus", "now"): 4, ("exclusive_cpus", "corrected"): 6,
        ("lost_cpus",): 2, ("memory_requested_bytes",): 64 << 20, ("signal_threshold", "nodefs.available"): 1 << 20,
        ("findings", "PhantomCpuRequest", "warning"): 2, ("findings", "CpusetDrift", "warning"): 0,
        ("source_up", "cri"): 1,
    }
    assert {key: values.get(key) for key in expected} == expected
    assert ("source_up", "configz") not in values


def test_series_go_with_their_pod(make_node, start):
    pod = phantom()
    node = make_node(pod)
    agent = start(node)
    agent.settled()
    wait.until(lambda: {sample.name for sample in agent.metrics(namespace="infra", pod="coredns")}
               == {"headroom_finding", "headroom_pod_storage_bytes"}, "the pod's series")
    node.remove(pod)
    wait.until(lambda: not agent.metrics(pod="coredns"), "the pod's series to go")


def test_series_are_bounded(make_node, start):
    agent = start(make_node(*(Pod(f"p{index}", millis=10, pinned=(0, 1)) for index in range(120))))
    agent.settled()
    wait.until(lambda: agent.metrics("headroom_findings", id="PhantomCpuRequest", severity="warning")[0].value == 120,
               "the findings")
    assert len(agent.metrics("headroom_finding")) == 100
    assert len(agent.metrics("headroom_pod_storage_bytes", view="actual")) == 20
    assert agent.log().count("PhantomCpuRequest") == 20


def test_an_unknown_figure_has_no_series(node, agent):
    cgroups = node.host.path("/sys/fs/cgroup")
    cgroups.rename(cgroups.with_name("gone"))
    wait.until(lambda: agent.metrics("headroom_source_up", source="cgroups")[0].value == 0, "the source to fail")
    assert agent.metrics("headroom_cpu_phantom_cores") == []
    assert agent.metrics("headroom_cpu_allocatable_cores")[0].value == 6


def test_probes_answer_past_idle_connections(agent, stack):
    for _ in range(8):
        stack.enter_context(socket.create_connection(("127.0.0.1", agent.http_port))).sendall(b"GET /metr")
    assert [agent.get(path)[0] for path in ("/livez", "/readyz", "/", "/etc/passwd")] == [200, 200, 404, 404]
