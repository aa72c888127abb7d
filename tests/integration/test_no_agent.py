"""What the command line says from the API server alone, and what an agent adds over time."""
import json
import subprocess

from fakenode import programs
from fakenode.agent import findings
from fakenode.api import Fault
from fakenode.pods import phantom

GI = 1 << 30
DISK = {"capacityBytes": 100 * GI, "availableBytes": 5 * GI, "inodes": 1000, "inodesFree": 900}


def ask(node, *arguments):
    return programs.run("headroom", *arguments, "--kubeconfig", node.kubeconfig)


def answer(node, *arguments):
    return json.loads(ask(node, *arguments, "-o", "json").stdout)


def offer_kubelet(node):
    (pod,) = node.api.store.list("pods")[1]
    node.api.kubelet_pages["w0/configz"] = {"kubeletconfig": {"evictionHard": {"nodefs.available": "10%"}}}
    node.api.kubelet_pages["w0/stats/summary"] = {
        "node": {"nodeName": "w0", "fs": DISK, "runtime": {"imageFs": DISK}},
        "pods": [{"podRef": pod["metadata"], "volume": [], "ephemeral-storage": {"usedBytes": 80 * GI},
                  "containers": [{"name": "c0", "rootfs": {"usedBytes": 80 * GI}}]}]}


def test_the_accounts_need_only_the_objects(node):
    node.api.faults.append(Fault("nodes/proxy", 403))
    (row,) = answer(node, "nodes")["nodes"]
    for accounts in (row["resources"], answer(node, "report", "w0")["resources"]):
        assert (accounts[0]["name"], accounts[0]["requested"]) == ("cpu", "500")
    text = ask(node, "nodes").stdout
    assert "?" not in text and "agent" in text


def test_the_kubelets_own_figures_name_who_holds_a_full_disk(node):
    offer_kubelet(node)
    (full,) = [each for each in answer(node, "report", "w0")["findings"] if each["id"] == "DiskPressureForecast"]
    assert "default/web" in full["message"]
    assert "DiskPressureForecast" in [each["id"] for each in answer(node, "nodes")["findings"]]


def test_preview_works_from_configz(node, tmp_path):
    offer_kubelet(node)
    (tmp_path / "more.conf").write_text("maxPods: 7")
    assert answer(node, "preview", tmp_path / "more.conf")["nodes"][0]["after"]["pods"] == "7"


def test_the_timeline_keeps_a_finding_that_has_gone_across_a_restart(make_node, start):
    pinned = phantom()
    node = make_node(pinned)
    agent = start(node)
    agent.wait_for_finding("PhantomCpuRequest", "infra/coredns")
    node.remove(pinned)
    agent.wait_for(lambda report: not findings(report), "the finding to end")
    agent.stop()
    (episode,) = start(node).settled()["timeline"]
    assert (episode["id"], episode["pod"]) == ("PhantomCpuRequest", "infra/coredns") and "ended" in episode


def test_watch_prints_report_after_report(agent):
    command = [programs.BUILD / "headroom", "report", "--watch", "-o", "json", "--agent", agent.socket]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as watch:
        first, second = json.loads(watch.stdout.readline()), json.loads(watch.stdout.readline())
        watch.terminate()
    assert first["nodeName"] == second["nodeName"] == "w0" and first["time"] <= second["time"]
