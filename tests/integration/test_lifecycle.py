"""Starting and stopping: configuration, state and systemd."""

import json
import socket

import pytest
from fakenode import programs, wait
from fakenode.agent import Agent, confining_flags
from fakenode.client import CHECKOUT
from fakenode.files import write


@pytest.mark.parametrize("text, named", [
    ("dryrun: true", "dryrun"),
    ("silences: [{id: CpusetDrift, pods: a/b}]", "pods"),
    ("taint: sometimes", "taint"),
    ("nodeName: [a, b]", "nodeName"),
    ("silences: everything", "silences"),
    ("interval: soon", "interval"),
    ("interval: 1ms", "interval"),
    ("horizon: -5m", "horizon"),
    ("formatVersion: 2", "formatVersion"),
    ("silences: [{id: PhantomCpuRequests}]", "PhantomCpuRequests"),
    ("taint: [", "headroomd.yaml"),
])
def test_a_bad_configuration_is_refused_by_name(node, text, named):
    config = node.directory / "headroomd.yaml"
    config.write_text(text)
    result = programs.run("headroomd", *confining_flags(node), "--config", config)
    assert result.returncode == 2
    assert named in result.stderr


def test_flags_win_over_the_file(node, start):
    write(node.directory / "headroomd.yaml", "horizon: 1h\nnodeName: other\n")
    report = start(node, "--config", node.directory / "headroomd.yaml", "--node-name", "w0").settled()
    assert (report["nodeName"], report["horizonSeconds"]) == ("w0", 3600)


def test_the_packaged_configuration_is_accepted(node, start):
    start(node, "--config", CHECKOUT / "packaging/headroomd.yaml").settled()


def test_history_survives_a_restart(node, start, agent):
    agent.next_reports(3)
    assert agent.stop() == 0
    saved = json.loads(agent.state_file.read_text())["history"]["series"]
    restarted = start(node)
    restarted.settled()
    loaded = restarted.client.call("GetSnapshot")["snapshot"]["history"]["series"]
    assert saved
    for name, series in saved.items():
        assert loaded[name]["times"][0] == pytest.approx(series["times"][0], abs=0.5)


@pytest.mark.parametrize("content", [b"", b'{"formatVersion": 1, "history": {"ser', b"\xff\x00" * 100, b"[" * 100000],
                         ids=["empty", "cut-short", "binary", "too-deep"])
def test_damaged_state_is_set_aside(node, start, content):
    write(node.directory / "state/state.json", content)
    agent = start(node)
    assert agent.settled()["findings"] == []
    assert agent.state_file.with_name("state.json.damaged").read_bytes() == content
    assert "state.json" in agent.log()
    agent.stop()
    assert json.loads(agent.state_file.read_text())["formatVersion"] == 1


def test_a_state_directory_that_cannot_be_written_stops_nothing(node, start):
    write(node.directory / "state", "a file in its place")
    start(node).settled()


def test_a_killed_agents_socket_is_taken_over(node, start):
    with Agent(node) as killed:
        killed.settled()
        killed.process.kill()
    start(node).settled()


def test_systemd_hears_of_readiness_life_and_the_stop(node, start, stack):
    manager = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    manager.bind(str(node.directory / "notify"))
    manager.settimeout(60)

    def wait_for_message(line):
        wait.until(lambda: line in manager.recv(4096).decode().splitlines(), line)

    # Neither readiness nor the watchdog may wait for the API server.
    node.api.cut_off()
    agent = start(node, env={"NOTIFY_SOCKET": manager.getsockname(), "WATCHDOG_USEC": "2000000"})
    wait_for_message("READY=1")
    assert agent.get("/readyz")[0] == 200
    for _ in range(3):
        wait_for_message("WATCHDOG=1")
    agent.process.terminate()
    wait_for_message("STOPPING=1")
    assert agent.process.wait(60) == 0
