"""`headroom capture`, and its replay with --from."""
import json

import pytest

from clikit.command import Answer, refusal, run
from clikit.directory import cgroups, checkpoint, pods, static, summary, topology, usage, write
from clikit.objects import MI, container, merged, pod
from clikit.table import table
from clikit.topology import machine

SECRET = "hunter2"
TALKATIVE = container("400m") | {"env": [{"name": "PASSWORD", "value": SECRET}], "args": [SECRET]}
NODE = (topology(machine()) | static("0-1", staticPodURLHeader={"Authorization": [SECRET]}) | checkpoint("0-7")
        | pods(pod("dns", TALKATIVE, annotations={"kubectl.kubernetes.io/last-applied-configuration": SECRET}))
        | cgroups("0-7", dns={"app": "0-1"}) | summary(usage("dns", MI))
        | {"kubelet.cmdline": f"kubelet --manifest-url-header=Authorization:{SECRET}"})


@pytest.fixture
def capture(tmp_path):
    path = tmp_path / "capture.json"
    assert run("capture", "--from", write(tmp_path / "node", NODE), "-f", path).returncode == 0
    return path


def test_a_replay_gives_the_same_report(tmp_path, capture):
    replayed = Answer("report", "--from", capture)
    assert (replayed.status, replayed.json) == (1, Answer("report", "--from", tmp_path / "node").json)


def test_it_holds_no_secrets(capture):
    assert "dns" in capture.read_text() and SECRET not in capture.read_text()


def test_a_later_release_may_add_fields(capture):
    text = json.dumps(json.loads(capture.read_text()) | {"novelty": [1]})
    assert Answer("report", "--from", "-", input=text)["cpu.phantomMillis"] == 400


@table("change, cause", {
    "a later format": ({"formatVersion": 99}, "formatVersion 99"),
    "a report instead": ({"formatVersion": None}, "no capture"),
    "a negative size": ({"filesystems": [{"capacityBytes": -1}]}, "capacityBytes"),
    "a bad CPU list": ({"checkpoint": {"defaultCpus": "x"}}, "CPU list"),
    "a repeated CPU": ({"topology": {"cpus": [{"id": 1}, {"id": 1}]}}, "repeated"),
})
def test_a_damaged_capture(capture, change, cause):
    assert cause in refusal("report", "--from", "-", input=json.dumps(merged(json.loads(capture.read_text()), change)))


def test_a_failed_source_is_not_all_well(capture):
    change = {"cgroups": None, "sources": [{"name": "cgroups", "state": "FAILED"}]}
    answer = Answer("report", "--from", "-", input=json.dumps(merged(json.loads(capture.read_text()), change)))
    answer.expect({"exit": 3, "cpu.phantomMillis": None, "cpu.requestedMillis": 400})


def test_an_unwritable_file(tmp_path, capture):
    assert "No such file" in refusal("capture", "--from", capture, "-f", tmp_path / "absent/capture.json")
