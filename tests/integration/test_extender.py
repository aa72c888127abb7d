"""headroom-extender between a real agent's report and a scheduler's requests."""

import os
import ssl

import pytest
from fakenode import wait
from fakenode.api import Fault
from fakenode.extender import Extender
from fakenode.files import write

WHOLE_CORES = {"cpuManagerPolicyOptions": {"full-pcpus-only": "true"}}


def asking(cpus, name="new"):
    return {"metadata": {"name": name, "uid": name},
            "spec": {"containers": [{"name": "app", "resources": {"limits": {"cpu": str(cpus), "memory": "1Gi"}}}]}}


@pytest.fixture
def reported(make_node, start):
    node = make_node(kubelet=WHOLE_CORES)
    start(node)
    wait.until(lambda: node.condition("CpuRequestsMisaccounted"), "a report")
    return node


@pytest.fixture
def extender(reported, stack):
    running = stack.enter_context(Extender(reported.kubeconfig))
    running.await_status("/readyz")
    return running


def test_the_three_verbs_in_both_forms(extender):
    answer = extender.call("filter", Pod=asking(3), Nodes=None, NodeNames=["w0", 'odd"name'])
    assert (answer["NodeNames"], answer["Error"]) == (['odd"name'], "")
    assert "whole cores" in answer["FailedAndUnresolvableNodes"]["w0"]
    nodes = [{"metadata": {"name": name}, "spec": {"podCIDR": "10.0.0.0/24"}} for name in ("w0", "w1")]
    assert extender.call("filter", Pod=asking(3), Nodes={"items": nodes})["Nodes"] == {"items": nodes[1:]}
    assert extender.call("prioritize", Pod=asking(2), NodeNames=["w0", "w1"]) == [
        {"Host": "w0", "Score": 10}, {"Host": "w1", "Score": 5}]

    victims = {"Pods": [{"UID": "u"}], "NumPDBViolations": 1}
    offered = {"w0": victims, "w1": victims}
    assert extender.call("preempt", Pod=asking(3), NodeNameToMetaVictims=offered) == {
        "NodeNameToMetaVictims": {"w1": victims}}
    whole = {"w0": {"Pods": [{"metadata": {"uid": "u"}}], "NumPDBViolations": 1}}
    assert extender.call("preempt", Pod=asking(2), NodeNameToVictims=whole)["NodeNameToMetaVictims"] == {"w0": victims}
    assert 'headroom_extender_requests_total{verb="filter",code="200"} 2' in extender.send("/metrics")[1]


def test_a_binding_elsewhere_frees_the_room_and_nothing_is_written(reported, extender):
    def passes(name):
        return extender.call("filter", Pod=asking(6, name), NodeNames=["w0"])["NodeNames"] == ["w0"]

    assert passes("first") and not passes("second")
    bound = asking(6, "first")
    reported.api.store.put("pods", {**bound, "kind": "Pod", "spec": {**bound["spec"], "nodeName": "w1"}})
    wait.until(lambda: passes("second"), "the binding to be seen")
    assert {(call.verb, call.resource) for call in reported.api.requests if "fieldSelector" not in call.query} <= {
        (verb, resource) for verb in ("list", "watch") for resource in ("nodes", "pods")} | {("patch", "nodes/status")}


@pytest.mark.parametrize("body", ["", "{", "[]", '{"Pod": 1}', '{"Pod": {}, "NodeNames": [1]}', "[" * 100000,
                                  '{"Pod": {"spec": {"overhead": {"cpu": "much"}}}}'], ids=lambda text: text[:20])
def test_a_malformed_request_gets_an_error(node, stack, body):
    extender = stack.enter_context(Extender(node.kubeconfig))
    status, text = extender.send("/filter", body)
    assert status == 400 and "Error" in text
    assert extender.send("/filter", "", {"Content-Length": 1 << 30})[0] == 413


def floods(many):
    return {
        "nodes": '"Pod": {}, "Nodes": {"items": [%s0]}' % ("0," * 2 * many),
        "names": '"Pod": {}, "NodeNames": [%s""]' % ('"",' * many),
        "keys": '%s"Pod": {}' % ('"":0,' * many),
        "candidates": '"Pod": {}, "NodeNameToMetaVictims": {%s"":0}' % ('"":0,' * many),
        "victims": '"Pod": {}, "NodeNameToMetaVictims": {"w0": {"Pods": [%s0]}}' % ("0," * 2 * many),
        "containers": '"Pod": {"spec": {"containers": [%s{}]}}' % ("{}," * many),
    }


def test_no_request_takes_it_past_the_charts_memory_limit(extender):
    for name, body in floods(3_000_000).items():
        assert extender.send("/preempt", "{%s}" % body)[0] == (200 if name == "keys" else 400), name
    # A sanitizer keeps what is freed.
    assert extender.peak_mib() < 512 or "UBSAN_OPTIONS" in os.environ


def test_a_list_that_hangs_is_a_failing_watch(reported, extender):
    def refuses():
        return not extender.call("filter", Pod=asking(3), NodeNames=["w0"])["NodeNames"]

    assert refuses()
    reported.api.lists_answered.clear()
    reported.api.store.compact()
    wait.until(lambda: not refuses(), "the filter to fail open")
    # The watch of the nodes may be the first to fail.
    wait.until(lambda: 'headroom_extender_watch_up{resource="pods"} 0' in extender.send("/metrics")[1],
               "the watch of the pods to count as failing")
    reported.api.lists_answered.set()
    wait.until(refuses, "the list to end")


def test_it_answers_with_an_error_until_it_has_listed(node, stack):
    node.api.faults.append(Fault("pods", 403))
    extender = stack.enter_context(Extender(node.kubeconfig))
    assert extender.call("filter", Pod=asking(3), NodeNames=["w0"])["Error"]
    assert extender.send("/readyz")[0] == 503
    node.api.faults.clear()
    extender.await_status("/readyz")
    assert extender.call("filter", Pod=asking(3), NodeNames=["w0"])["NodeNames"] == ["w0"]


def test_tls_follows_a_new_certificate(node, stack):
    files = [node.directory / "tls.crt", node.directory / "tls.key"]

    def install(authority):
        for target, source in zip(files, authority.issue("extender")):
            write(target, source.read_bytes())
        return ssl.create_default_context(cafile=authority.cert)

    extender = stack.enter_context(
        Extender(node.kubeconfig, "--tls-cert", files[0], "--tls-key", files[1], tls=install(node.authority)))
    extender.tls = install(type(node.authority)(node.directory / "other-pki"))
    extender.await_status("/readyz")
