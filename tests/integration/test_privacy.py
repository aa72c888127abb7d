"""Secrets stay in, and names that others chose do no harm on the way out."""

import json
import os
import re

import pytest
from fakenode import wait
from fakenode.api import TOKEN, Fault
from fakenode.cgroups import Layout
from fakenode.pods import SECRET, Pod, phantom

HOSTILE = 'a"b\\c\nheadroom_forged 1\n\x1b]0;title\x07\x1b[2J\r\x9b31m{}%s'
CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]")


@pytest.mark.parametrize("runtime", ["containerd", "cri-o"])
def test_no_secret_comes_out(make_node, start, runtime):
    node = make_node(phantom("coredns-w0", static=True), Pod("web", millis=100), layout=Layout(runtime=runtime))
    agent = start(node)
    wait.until(node.api.events, "an Event")

    def outputs():
        return {"capture": agent.cli("capture").stdout, "report": agent.cli("report", "-v").stdout,
                "json": agent.cli("report", "-o", "json").stdout, "metrics": agent.get("/metrics")[1]}

    from_the_api = outputs()
    node.api.faults.append(Fault("", 401))
    node.api.end_watches()
    agent.wait_for_failure("pods", "node")
    estimated = outputs()
    agent.stop()
    left = {"log": agent.log(), "state": agent.state_file.read_text(),
            "writes": json.dumps([call.body for call in node.api.writes()])}
    for name, text in [*from_the_api.items(), *estimated.items(), *left.items()]:
        assert text, name
        assert SECRET not in text and TOKEN not in text, name


def test_a_hostile_pod_name_stays_a_name(make_node, start):
    pod = phantom(HOSTILE)
    agent = start(make_node(pod))
    agent.wait_for(lambda report: report["findings"], "the finding")
    (sample,) = wait.until(lambda: agent.metrics("headroom_finding"), "its series")
    assert sample.labels["pod"].startswith('a"b\\')
    assert agent.metrics("headroom_forged") == []

    shown = agent.cli("report", "-v").stdout
    assert "PhantomCpuRequest" in shown
    for text in (shown, agent.log()):
        assert not CONTROL.search(text)
        assert "\nheadroom_forged" not in text
    assert json.loads(agent.cli("report", "-o", "json").stdout)["findings"]


def test_a_hostile_file_name_stays_a_name(make_node, start):
    pod = Pod("vm")
    node = make_node(pod)
    with open(os.fsencode(node.host.volume(pod) / HOSTILE) + b"\xff\xfe.img", "wb") as sparse:
        sparse.truncate(8 << 30)
    agent = start(node)
    agent.wait_for(lambda report: any(entry["sparseFiles"] for entry in report["storage"]["pods"]), "the sparse file")
    shown = agent.cli("report", "-v").stdout
    assert pod.key in shown and not CONTROL.search(shown)
    assert json.loads(agent.cli("capture").stdout)["usage"]["pods"]
