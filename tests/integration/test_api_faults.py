"""List and watch against an API server that misbehaves."""

import pytest
from fakenode import wait
from fakenode.agent import failed_sources, findings, is_settled
from fakenode.api import Fault
from fakenode.files import write
from fakenode.pods import Pod, phantom


def wait_for_requests(agent, millis, seconds=60):
    agent.wait_for(lambda report: is_settled(report) and report["cpu"]["requestedMillis"] == str(millis),
                   f"{millis}m of requests from the API server", seconds)


def wait_for_watches(node):
    wait.until(lambda: node.api.calls("watch", "pods", 200) and node.api.calls("watch", "nodes", 200), "both watches")


def test_only_this_node_and_its_pods_are_asked_for(node, start):
    node.api.store.put("pods", Pod("elsewhere", millis=100).api_object("w1"))
    wait_for_requests(start(node), 500)
    wait_for_watches(node)
    assert {(call.resource, call.query.get("fieldSelector")) for call in node.api.requests if call.method == "GET"} \
        == {("pods", "spec.nodeName=w0"), ("nodes", "metadata.name=w0")}


def test_a_list_is_followed_through_its_pages(make_node, start):
    node = make_node(*(Pod(f"p{index}", millis=100) for index in range(7)))
    node.api.page_size = 2
    assert start(node).settled()["cpu"]["requestedMillis"] == "700"


def test_a_watch_that_ends_resumes_without_a_list(node, agent):
    wait_for_watches(node)
    node.api.end_watches()
    node.add(Pod("new", millis=100))
    wait_for_requests(agent, 600)
    assert len(node.api.calls("list", "pods")) == 1


def test_events_split_anywhere_are_put_together(node, agent):
    node.api.chunk_size = 7
    node.add(Pod("größe-日本", millis=100), Pod("second", millis=100))
    wait_for_requests(agent, 700)
    assert len(node.api.calls("list", "pods")) == 1


@pytest.mark.parametrize("as_status", [False, True], ids=["in-stream", "http-status"])
def test_410_lists_again_and_forgets_deleted_pods(node, agent, as_status):
    wait_for_watches(node)
    with node.api.store.changed:
        node.remove(*node.host.pods.values())
        node.add(Pod("new", millis=100))
        node.api.store.compact()
        if as_status:
            node.api.faults.append(Fault("pods", 410, times=1))
            node.api.end_watches()
    wait_for_requests(agent, 100)
    assert len(node.api.calls("list", "pods")) == 2


def test_429_is_waited_out(node, start):
    node.api.faults.append(Fault("pods", 429, times=1, retry_after=5))
    wait_for_requests(start(node), 500)
    refused, retried = node.api.calls(resource="pods")[:2]
    # Load can only lengthen this.
    assert retried.time - refused.time >= 5


@pytest.mark.parametrize("resource, source", [("pods", "pods"), ("nodes", "node")])
def test_403_fails_only_its_source(make_node, start, resource, source):
    node = make_node(phantom())
    node.api.faults.append(Fault(resource, 403))
    agent = start(node)
    report = agent.wait_for_failure(source)
    assert "403" in next(item["detail"] for item in report["sources"] if item["name"] == source)
    assert report["estimate"] == (source == "pods")
    node.api.faults.clear()
    agent.settled()
    wait.until(lambda: node.condition("CpuRequestsMisaccounted").get("status") == "True", "the condition")
    assert "False" not in node.published_statuses("CpuRequestsMisaccounted")


def test_an_outage_restarts_nothing_and_misses_nothing(node, agent):
    wait_for_watches(node)
    node.api.cut_off()
    report = agent.wait_for_failure("pods", "node")
    assert report["estimate"] and report["findings"] == []
    assert agent.get("/livez")[0] == agent.get("/readyz")[0] == 200
    node.add(Pod("meanwhile", millis=100))
    node.api.reachable = True
    wait_for_requests(agent, 600)


def test_without_an_api_server_the_pods_are_an_estimate(make_node, start):
    node = make_node(phantom("coredns-w0", static=True), Pod("web", millis=250), Pod("fast", exclusive=(4, 5)))
    node.api.stop()
    agent = start(node)
    report = agent.wait_for_finding("PhantomCpuRequest", "infra/coredns-w0")
    assert failed_sources(report) == {"pods", "node"}
    assert findings(report) == {("PhantomCpuRequest", "infra/coredns-w0")}
    assert report["estimate"]
    assert (report["cpu"]["requestedMillis"], report["cpu"]["phantomMillis"]) == ("2450", "200")
    assert "estimate" in agent.cli("report").stdout


def test_a_rotated_token_is_picked_up(node, start):
    token = node.directory / "token"
    write(token, "first\n")
    node.api.tokens = {"first"}
    node.kubeconfig.write_text(node.api.kubeconfig({"tokenFile": str(token)}))
    agent = start(node)
    wait_for_watches(node)
    write(token, "second\n")
    node.api.tokens = {"second"}
    node.api.end_watches()
    node.add(Pod("new", millis=100))
    wait_for_requests(agent, 600)


def test_a_server_that_does_not_verify_gets_no_token(node, make_node, start):
    stranger = make_node().authority
    node.kubeconfig.write_text(node.api.kubeconfig().replace(str(node.authority.cert), str(stranger.cert)))
    start(node).wait_for_failure("pods", "node")
    assert node.api.requests == []


def test_the_agent_lists_from_the_servers_cache(node, agent):
    assert {(call.resource, call.query.get("resourceVersion")) for call in node.api.calls("list")} \
        == {("nodes", "0"), ("pods", "0")}
