"""The agent outlasts a bad order of starting, stray signals, hung helpers and greedy clients."""

import json
import signal
import socket
from pathlib import Path

import grpc
import pytest
from fakenode import wait
from fakenode.agent import is_settled
from fakenode.host import KUBELET_PID
from fakenode.node import NAME

POD = "apiVersion: v1\nkind: Pod\nmetadata: {name: new}\n"
BOMBS = {
    "nested": "l0: &l0 [x]\n" + "".join(f"l{n + 1}: &l{n + 1} [{f'*l{n}, ' * 9}]\n" for n in range(12)),
    "wide": "spec: {containers: [{name: a, args: &args [" + "x, " * 10000 + "]}, "
            + "".join(f"{{name: c{n}, args: *args}}, " for n in range(500)) + "]}\n",
    "merged": "base: &base {" + "".join(f"k{n}: v, " for n in range(5000)) + "}\ncopies: ["
              + "{<<: *base}, " * 1000 + "]\n",
}


def test_a_kubelet_that_starts_after_the_agent_is_found(node, start):
    process, parked = node.host.path(f"/proc/{KUBELET_PID}"), node.directory / "kubelet"
    process.rename(parked)
    agent = start(node)
    # Only the kubelet's command line gives the Node's name.
    assert agent.wait_for(bool, "a report")["nodeName"] != NAME
    parked.rename(process)
    report = agent.wait_for(lambda report: report["nodeName"] == NAME and is_settled(report), "the kubelet's Node")
    assert report["cpu"]["requestedMillis"] == "500"
    wait.until(lambda: node.condition("CpuRequestsMisaccounted").get("status") == "False", "the condition")


@pytest.mark.parametrize("opening", [
    b"GET /metrics HTTP/1.1\r\nX-Unfinished: ",
    b"GET /metrics HTTP/1.1\r\nHost: agent\r\nContent-Length: 1000\r\n\r\n",
    b"GET /metrics HTTP/1.1\r\nHost: agent\r\n\r\n" * 200,
], ids=["slow-headers", "slow-body", "never-reads"])
def test_slow_scrapers_do_not_starve_the_probes(agent, stack, opening):
    # More than the server has places for, and none of them ever finishes.
    for _ in range(300):
        scraper = stack.enter_context(socket.socket())
        scraper.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        scraper.settimeout(60)
        scraper.connect(("127.0.0.1", agent.http_port))
        scraper.sendall(opening)
    assert [agent.get(path)[0] for path in ("/livez", "/readyz")] == [200, 200]


def test_sighup_is_ignored(agent):
    agent.process.send_signal(signal.SIGHUP)
    assert is_settled(agent.next_reports(3)[-1])


def test_sigterm_ends_the_agent_and_its_hung_credential_plugin(node, start):
    runs = node.directory / "runs"
    runs.touch()
    node.kubeconfig.write_text(node.api.kubeconfig({"exec": {
        "apiVersion": "client.authentication.k8s.io/v1", "interactiveMode": "Never", "command": "/bin/sh",
        "args": ["-c", 'trap "" TERM; echo $$ >>"$0"; exec sleep 120', str(runs)]}}))
    agent = start(node)
    # An agent that is stopped during its first sample has nothing to save.
    agent.next_reports(2)
    wait.until(runs.read_text, "the plugin to run")
    agent.process.terminate()
    # Short of the 30 s after which the agent gives up on a plugin anyway.
    assert agent.process.wait(25) == 0
    assert json.loads(agent.state_file.read_text())["history"]["series"]
    assert [pid for pid in runs.read_text().split() if Path("/proc", pid).exists()] == []


@pytest.mark.parametrize("bomb", BOMBS.values(), ids=BOMBS)
def test_an_alias_bomb_is_refused_for_its_aliases(agent, bomb):
    with pytest.raises(grpc.RpcError) as refusal:
        agent.client.call("CheckFit", manifest=POD + bomb)
    assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert "aliases expand past the limit" in refusal.value.details()

    modest = "spec: {containers: [{name: a, resources: &same {requests: {cpu: 1}}}, {name: b, resources: *same}]}\n"
    assert agent.client.call("CheckFit", manifest=POD + modest)["fit"]["verdict"] == "FITS"
