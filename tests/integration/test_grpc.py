"""The gRPC service: who may call it, and its limits."""

import os
import stat
import subprocess

import grpc
import pytest
from fakenode import programs, wait, wire
from fakenode.agent import confining_flags, free_port
from fakenode.client import Client
from fakenode.files import write
from fakenode.pki import Authority
from fakenode.pods import Pod


def code_of(call):
    try:
        call()
    except grpc.RpcError as error:
        return error.code()
    return grpc.StatusCode.OK


def watchers(agent):
    return agent.metrics("headroom_grpc_watchers")[0].value


def test_the_socket_is_for_its_owner(agent):
    assert stat.S_IMODE(agent.socket.stat().st_mode) == 0o600


def test_the_socket_can_be_for_one_group(node, start):
    group = 4242 if os.geteuid() == 0 else os.getgroups()[-1] if os.getgroups() else os.getegid()
    agent = start(node, "--socket-group", group)
    agent.settled()
    assert (stat.S_IMODE(agent.socket.stat().st_mode), agent.socket.stat().st_gid) == (0o660, group)


def test_health_and_reflection_answer(agent):
    channel = agent.client.channel
    assert wire.decode(channel.unary_unary("/grpc.health.v1.Health/Check")(b"", timeout=60)) == {1: 1}
    reflect = channel.stream_stream("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo")
    (services,) = reflect(iter([wire.encode({7: "*"})]), timeout=60)
    assert b"headroom.v1.HeadroomService" in services


def test_a_summary_leaves_out_the_long_lists(agent):
    agent.wait_for(lambda report: report["storage"]["pods"], "the pods' usage")
    summary = agent.client.call("GetReport", summary=True)["report"]
    assert summary["cpu"]["requestedMillis"] == "500"
    assert summary["storage"]["pods"] == summary["cpu"]["numa"][0]["cores"] == []


def test_a_watcher_sees_a_change(node, agent):
    reports = (response.report for response in agent.client.watch(summary=True))
    assert next(reports).cpu.requested_millis == 500
    node.add(Pod("new", millis=100))
    assert any(report.cpu.requested_millis == 600 for report in reports)


def test_calls_cause_no_io(node, start):
    agent = start(node, "--dry-run")
    agent.settled()
    wait.until(lambda: len(node.api.calls("watch")) == 2, "both watches")
    for _ in range(50):
        agent.client.call("GetReport")
        agent.client.call("GetSnapshot")
    assert len(node.api.calls("list")) == 2 and not node.api.calls("get")


@pytest.mark.parametrize("manifest, code", [
    ("#" * (2 << 20), grpc.StatusCode.RESOURCE_EXHAUSTED),
    ("[" * 100000, grpc.StatusCode.INVALID_ARGUMENT),
    ("a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
     grpc.StatusCode.INVALID_ARGUMENT),
    ("", grpc.StatusCode.INVALID_ARGUMENT),
], ids=["too-large", "too-deep", "alias-expansion", "empty"])
def test_a_bad_request_is_refused(agent, manifest, code):
    assert code_of(lambda: agent.client.call("CheckFit", manifest=manifest)) == code
    assert agent.report()


def test_watchers_are_limited_and_their_places_are_freed(agent, stack):
    streams = [stack.enter_context(Client(f"unix:{agent.socket}")).watch(summary=True) for _ in range(64)]
    for stream in streams:
        next(stream)
    assert watchers(agent) == 64
    assert code_of(lambda: next(agent.client.watch())) == grpc.StatusCode.RESOURCE_EXHAUSTED
    assert agent.report()
    streams[0].cancel()
    wait.until(lambda: code_of(lambda: next(agent.client.watch())) == grpc.StatusCode.OK, "the free place")
    # Open watches must not hold up a stop.
    assert agent.stop() == 0


class Listener:
    """An agent's TCP address, with the files that it takes its certificates from."""

    def __init__(self, node):
        self.address = f"127.0.0.1:{free_port()}"
        self.files = [node.directory / name for name in ("tls.crt", "tls.key", "client-ca.crt")]
        self.flags = ["--grpc-address", self.address, "--tls-cert", self.files[0], "--tls-key", self.files[1],
                      "--tls-client-ca", self.files[2]]
        self.install(node.authority)

    def install(self, authority, *valid_for):
        for target, source in zip(self.files, [*authority.issue("agent", *valid_for), authority.cert]):
            write(target, source.read_bytes())

    def accepts(self, trusted=None, identity=None):
        pair = [identity.key.read_bytes(), identity.cert.read_bytes()] if identity else []
        credentials = trusted and grpc.ssl_channel_credentials(trusted.cert.read_bytes(), *pair)
        with Client(self.address, credentials) as client:
            return code_of(lambda: client.call("GetReport")) == grpc.StatusCode.OK


def test_tcp_admits_only_clients_with_a_trusted_certificate(node, start):
    listener, ours = Listener(node), node.authority
    start(node, *listener.flags).settled()
    identity = ours.issue("client")
    assert listener.accepts(ours, identity)
    assert not listener.accepts(ours, Authority(node.directory / "stranger").issue("client"))
    assert not listener.accepts(ours)
    assert not listener.accepts()
    assert programs.run("headroom", "report", "--agent", listener.address, "--tls-ca", ours.cert,
                        "--tls-cert", identity.cert, "--tls-key", identity.key).returncode == 0


def test_rotated_certificates_are_picked_up(node, start):
    listener, old, new = Listener(node), node.authority, Authority(node.directory / "new")
    start(node, *listener.flags).settled()
    identity = new.issue("client")
    assert not listener.accepts(new, identity)
    listener.install(new)
    wait.until(lambda: listener.accepts(new, identity), "the new certificates")
    assert not listener.accepts(new, old.issue("client"))


@pytest.mark.parametrize("left_out", ["--tls-cert", "--tls-key", "--tls-client-ca"])
def test_tcp_is_refused_without_mutual_tls(node, left_out):
    flags = Listener(node).flags
    del flags[flags.index(left_out):flags.index(left_out) + 2]
    assert programs.run("headroomd", *confining_flags(node), *flags).returncode == 2


SERVICE_NAME = "headroom.headroom.svc"


def test_a_client_dials_an_address_and_verifies_a_name(node, start):
    listener, identity = Listener(node), node.authority.issue("client")
    listener.install(node.authority, "DNS:" + SERVICE_NAME)
    start(node, *listener.flags).settled()
    command = ["headroom", "report", "--agent", listener.address, "--tls-ca", node.authority.cert,
               "--tls-cert", identity.cert, "--tls-key", identity.key]
    assert [programs.run(*command, *flags).returncode for flags in (
        ["--tls-server-name", SERVICE_NAME], ["--tls-server-name", "other.headroom.svc"], [])] == [0, 3, 3]


def start_behind_the_service(node, start):
    listener = Listener(node)
    listener.install(node.authority, "DNS:" + SERVICE_NAME)
    agent = start(node, *listener.flags)
    agent.settled()
    host, port = listener.address.split(":")
    node.api.store.put("endpointslices", {
        "kind": "EndpointSlice", "metadata": {"name": "headroom-1", "namespace": "headroom"}, "addressType": "IPv4",
        "ports": [{"name": "grpc", "port": int(port)}],
        "endpoints": [{"nodeName": "w0", "addresses": [host]}, {"nodeName": "w1", "addresses": ["127.0.0.2"]}]})
    return agent


def test_the_example_controller_finds_an_agent_and_then_its_successor(node, start, stack):
    secret, output = node.directory / "secret", node.directory / "controller.out"
    for name, source in zip(["tls.crt", "tls.key", "ca.crt"], [*node.authority.issue("client"), node.authority.cert]):
        write(secret / name, source.read_bytes())
    first = start_behind_the_service(node, start)
    controller = stack.enter_context(subprocess.Popen(
        [programs.BUILD / "example-controller", "w0", secret], stdout=stack.enter_context(output.open("w")),
        env=programs.environment(KUBECONFIG=str(node.kubeconfig))))
    stack.callback(controller.kill)
    wait.until(lambda: "w0: 4 exclusive CPUs" in output.read_text(), "the first agent's report")
    assert node.api.calls("list", "endpointslices")[0].query["labelSelector"] == "kubernetes.io/service-name=headroom"

    first.stop()
    node.add(Pod("pinned", exclusive=(2, 3)))
    start_behind_the_service(node, start)
    wait.until(lambda: "w0: 2 exclusive CPUs" in output.read_text(), "the second agent's report")
