"""Writers, intruders and faults that no eviction signal shows, on a generated node."""

import json
import os
import shutil
import threading
import time

import pytest
from fakenode import procfs, programs, wait
from fakenode.agent import findings
from fakenode.files import write, write_all
from fakenode.host import KUBELET_PID
from fakenode.pods import Pod

MI, GI = 1 << 20, 1 << 30
KERNEL_THREAD = 0x200000


def finding(report, name):
    return next(each for each in report["findings"] if each["id"] == name)


def replace(path, text):
    write(path.with_name(".new"), text)
    path.with_name(".new").rename(path)


class BusyCpu:
    """Keeps CPU 2 of a pinned pod busy with one thread or one interrupt, as /proc would show it."""

    def __init__(self, node, stack, name=None, cgroup="/", flags=0, handler=None):
        self.node, self.name, self.flags, self.handler = node, name, flags, handler
        procfs.write_process(node.host.root, 900, [name or "idle"], "0-7")
        write(node.host.path("/proc/900/cgroup"), f"0::{cgroup}\n")
        self.started, self.done = time.monotonic(), threading.Event()
        thread = threading.Thread(target=self.keep_counting)
        thread.start()
        stack.callback(thread.join)
        stack.callback(self.done.set)

    def keep_counting(self):
        while not self.done.wait(0.2):
            ticks = int(100 * (time.monotonic() - self.started))
            busy = f"0 0 0 0 0 {ticks} 0" if self.handler else f"{ticks} 0 0 0 0 0 0"
            replace(self.node.host.path("/proc/stat"),
                    "".join(f"cpu{cpu} {busy if cpu == 2 else '0 0 0 0 0 0 0'}\n" for cpu in range(8)))
            fields = {9: self.flags, 14: 0 if self.handler else ticks, 39: 2}
            replace(self.node.host.path("/proc/900/task/900/stat"),
                    f"900 ({self.name}) R " + " ".join(str(fields.get(number, 0)) for number in range(4, 53)))
            replace(self.node.host.path("/proc/interrupts"),
                    f" CPU0 CPU1 CPU2\n 42: 0 0 {200 * ticks if self.handler else 0} PCI-MSI 1-edge {self.handler}\n")


def test_only_work_that_is_not_the_pods_disturbs_its_cpus(make_node, start, stack):
    pinned, other = Pod("pinned", exclusive=(2, 3)), Pod("other", millis=10)
    scenes = [
        ({"name": "miner", "cgroup": "/system.slice/miner.service/payload"}, "the host's unit miner.service"),
        ({"name": "app", "cgroup": f"/kubepods/burstable/pod{other.uid}/x"}, "the pod default/other"),
        ({"name": "kswapd0", "flags": KERNEL_THREAD}, "the kernel's thread kswapd0"),
        ({"handler": "eth0-TxRx-1"}, "interrupt 42 (eth0-TxRx-1)"),
        ({"handler": "vfio-msix[0](0000:3b:02.0)"}, None),
        ({"name": "ksoftirqd/2", "flags": KERNEL_THREAD}, None),
        ({"name": f"vhost-{pinned.containers[0].pid}", "flags": KERNEL_THREAD}, None),
    ]
    agents = []
    for busy, _ in scenes:
        node = make_node(pinned, other)
        write(node.host.path(f"/proc/{pinned.containers[0].pid}/cgroup"), f"0::/kubepods/pod{pinned.uid}/x\n")
        BusyCpu(node, stack, **busy)
        agents.append(start(node, interval="2s"))
    for agent, (busy, named) in zip(agents, scenes):
        report = agent.wait_for(lambda report: not named or report["pendingFindings"] + report["findings"], named)
        messages = [each["message"] for each in report["pendingFindings"] + report["findings"]]
        assert [named in each for each in messages] == ([True] if named else []), (busy, messages)


def test_a_kubelet_file_that_is_newer_than_the_kubelet_is_not_believed(make_node, start):
    def report_with(**settings):
        node = make_node(Pod("web", millis=10))
        write(node.host.path("/proc/stat"), f"btime {int(time.time()) - 3600}\n")
        node.host.kubelet.update(settings)
        write(node.host.path("/etc/kubernetes/kubelet.json"), json.dumps(node.host.kubelet))
        agent = start(node)
        report = agent.wait_for_failure("kubelet")
        assert agent.cli("fit", "-", stdin="{kind: Pod, spec: {containers: [{name: a}]}}").returncode == 3
        assert report["kubeletSettings"] == []
        return report

    assert "pressure" in report_with(topologyManagerPolicy="restricted")["signals"][0]
    assert "pressure" not in report_with(evictionHard={"nodefs.available": "1Gi"})["signals"][0]


def test_a_stopped_kubelet_is_seen(node, agent):
    node.pod_resources.stop()
    write(node.host.path(f"/proc/{KUBELET_PID}/stat"), f"{KUBELET_PID} (kubelet) T 1" + " 0" * 48)
    agent.wait_for(lambda report: ("KubeletDown", None) in findings(report, "pendingFindings"), "KubeletDown")
    assert agent.cli("fit", "-", stdin="{kind: Pod, spec: {containers: [{name: a}]}}").returncode == 3


def test_huge_pages_in_a_pods_memory_do_not_hide_the_hosts_use(node, agent):
    before = agent.report()["memory"]["hostBytes"]
    write_all(node.host.cgroups.mount / node.host.layout.path("kubepods"), {
        "memory.stat": f"anon {GI // 2}\nfile 0\ninactive_file 0\nactive_file 0\nhugetlb {8 * GI}",
        "memory.current": 8 * GI + GI // 2})
    assert agent.next_reports(3)[-1]["memory"]["hostBytes"] == before != "0"


def test_no_kill_is_lost_from_the_count(make_node, start):
    pods = [Pod(f"p{index}", millis=10) for index in range(20)]
    node = make_node(*pods)
    node.host.cgroups.count_kills(pods[0], 0)
    agent = start(node)
    agent.settled()
    agent.next_reports(2)
    cgroups, events = node.host.cgroups, "oom 3\noom_kill 3"
    for pod in pods:
        write_all(cgroups.mount / cgroups.layout.pod_path(pod), {"memory.events": events,
                                                                 "memory.events.local": events})
    write_all(cgroups.mount / cgroups.layout.path("kubepods"), {"memory.events": "oom 60\noom_kill 60"})
    report = agent.wait_for(lambda report: report["oomKills"], "the kills")
    assert [each["count"] for each in report["oomKills"]] == [3] * 20
    assert [each["severity"] for each in report["findings"]] == ["WARNING"] * 20


def fill_a_hostpath(make_node, start, pod_writes):
    """The node lies in /dev/shm, where no other test writes."""
    pod = Pod("db", millis=10)
    disk = os.statvfs("/dev/shm")
    node = make_node(pod, parent="/dev/shm", kubelet={"evictionHard": {
        "memory.available": "100Mi", "nodefs.available": str(disk.f_bavail * disk.f_frsize - 100 * MI)}})
    device = node.host.root.stat().st_dev
    pid = pod.containers[0].pid
    write(node.host.path(f"/proc/{pid}/mountinfo"),
          f"5 1 {os.major(device)}:{os.minor(device)} /srv/a/b/c/d/db /data rw - ext4 /dev/root rw\n")
    write(node.host.path("/srv/a/b/c/d/db/old"), "")
    agent = start(node)
    agent.settled()
    agent.next_reports(2)
    write(node.host.path("/proc/stat"), f"btime {int(time.time())}\n")
    write(node.host.path(f"/proc/{pid if pod_writes else 1}/io"), f"write_bytes: {200 * MI}\n")
    node.host.path("/srv/a/b/c/d/db/table").write_bytes(b"x" * (200 * MI))
    agent.wait_for(lambda report: any("/srv/a/b/c/d/db" in each["message"] for each in report["findings"]), "the path")
    return finding(agent.next_reports(8)[-1], "DiskPressureForecast")


@pytest.mark.skipif(shutil.disk_usage("/dev/shm").free < GI, reason="/dev/shm is too small")
def test_growth_in_a_hostpath_is_put_down_to_whoever_wrote_it(make_node, start):
    by_pod = fill_a_hostpath(make_node, start, pod_writes=True)
    assert by_pod["cause"] == "Pod" and "default/db writes to the host's directory" in by_pod["message"]
    by_host = fill_a_hostpath(make_node, start, pod_writes=False)
    assert by_host["cause"] == "OutsidePods" and "default/db writes" not in by_host["message"]


def test_an_evicted_agent_is_named_with_what_it_last_saw(node, agent):
    def ask(*arguments):
        return programs.run("headroom", *arguments, "--kubeconfig", node.kubeconfig)

    node.host.cgroups.use_memory((256 << 30) - 50 * MI)
    wait.until(lambda: "MemoryPressureForecast" in ask("nodes").stdout, "the annotation")
    agent.stop()
    item = node.object()
    item["status"]["conditions"].append({"type": "MemoryPressure", "status": "True"})
    node.api.store.put("nodes", item)
    node.api.store.put("pods", {
        "metadata": {"name": "headroom-x", "namespace": "ops", "labels": {"app.kubernetes.io/name": "headroom"}},
        "spec": {"nodeName": "w0", "containers": [{"name": "headroomd"}]},
        "status": {"phase": "Failed", "reason": "Evicted", "message": "The node was low on resource: memory."}})
    for done in (ask("nodes"), ask("report", "w0")):
        text = " ".join(done.stdout.split())
        assert done.returncode == 1
        assert "has evicted the agent" in text and "The threshold of memory.available is met" in text
