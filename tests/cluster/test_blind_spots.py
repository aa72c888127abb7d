"""Trouble that no eviction signal or pod's own storage shows, and a page that outlives its agent."""
import json
import time

import pytest

from lab.agent import DEFAULT_INTERVAL, DISK_CONDITION, answer, finding
from lab.control_plane import NODE
from lab.objects import MIB, container, guaranteed, manifest, name_of, pod, scratch_pod
from lab.prometheus import Prometheus
from lab.release import CURRENT, WITH_METRICS, NAMESPACE, await_end, await_healthy, helm, install_chart
from lab.scenes import leave_room, room, steady_writer
from lab.stage import KUBELET_CONFIG, Stage
from lab.wait import throughout, until
from lab.worker import ADDRESS


def claim_of(stage, name, source):
    """A volume whose claim is bound to a new PersistentVolume."""
    common = {"accessModes": ["ReadWriteOnce"], "storageClassName": ""}
    here = {"key": "kubernetes.io/hostname", "operator": "In", "values": [NODE]}
    stage.create(manifest("v1", "PersistentVolume", name, spec={
        **common, **source, "capacity": {"storage": "1Gi"},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [here]}]}}}))
    stage.create(manifest("v1", "PersistentVolumeClaim", name, "shop", spec={
        **common, "volumeName": name, "resources": {"requests": {"storage": "1Gi"}}}))
    return {"persistentVolumeClaim": {"claimName": name}}


@pytest.mark.parametrize("kind", ["local", "hostPath"])
def test_a_pod_that_fills_the_node_through_its_volume_is_named(cluster, stage, agent, kind, save, record_property):
    directory = f"/var/lib/disks/of/{kind}/data"
    stage.undo("rm -rf /var/lib/disks")
    # The file is older than the trouble, as a database's is.
    stage.worker.run(f"mkdir -p {directory}; fallocate -l 2M {directory}/data")
    leave_room(stage, 180)
    onlooker = scratch_pod("onlooker", "true")
    onlooker["spec"]["volumes"] = [{"name": "scratch", "hostPath": {"path": "/var/lib"}}]
    stage.run(onlooker)
    agent.start(interval=DEFAULT_INTERVAL)
    volume = claim_of(stage, "data", {"local": {"path": directory}}) if kind == "local" else {
        "hostPath": {"path": directory}}
    writer = stage.run(steady_writer("ledger", volume))
    found = until(lambda: (f := finding(agent.report(), DISK_CONDITION)) and f.get("cause") == "Pod" and f, 240)
    record_property(f"{kind}: MiB of room left when the writer is named", room(stage)[0] // MIB)
    save(f"report-{kind}-writer.txt", agent.ask("report").stdout)
    assert f"{name_of(writer)} writes to the host's directory {directory}, so evicting it frees" in found["message"]

    def is_explained():
        explained = answer(cluster.headroom("explain", name_of(writer), "-o", "json"))
        return explained["state"] == "EVICTED" and "incident" in explained and explained
    explained = until(is_explained, 300, every=5)
    assert explained["incident"]["culprit"] == name_of(writer)
    assert f"It filled the host's directory {directory} itself" in explained["fix"]


def test_a_volume_on_a_filesystem_of_its_own_is_foreseen_and_seen_full(stage, agent, save, record_property):
    stage.undo("umount /mnt/a /mnt/b; rm -rf /mnt/a /mnt/b /var/tmp/*.img")
    stage.worker.run("""for name in a b; do truncate -s 200M /var/tmp/$name.img; mkfs.ext4 -q /var/tmp/$name.img
        mkdir /mnt/$name; mount -o loop /var/tmp/$name.img /mnt/$name; mkdir /mnt/$name/data; done""")
    stage.callback(until, lambda: not stage.worker.output("ls /var/lib/kubelet/pods"), 120, "the volumes to be let go")
    agent.start(interval=DEFAULT_INTERVAL)

    def database(name, source, script):
        item = scratch_pod(name, script, namespace="shop")
        item["spec"]["volumes"] = [{"name": "scratch", **claim_of(stage, name, source)}]
        return name_of(stage.run(item))
    full = database("full", {"hostPath": {"path": "/mnt/b/data"}}, "dd if=/dev/zero of=data bs=4M || true")
    filling = database("filling", {"local": {"path": "/mnt/a"}},
                       "for i in $(seq 100); do fallocate -l 2M $i || break; sleep 2; done")
    assert agent.await_finding("VolumeFullForecast", full)["cause"] == "Full"
    assert agent.await_finding("VolumeFullForecast", filling, 200)["cause"] == "Growing"
    warned_at = time.monotonic()
    save("report-volumes.txt", agent.ask("report").stdout)
    until(lambda: finding(agent.report(), "VolumeFullForecast", filling)["cause"] == "Full", 200)
    record_property("volume: seconds from the warning until it is full", round(time.monotonic() - warned_at))


def test_a_host_process_on_a_pods_exclusive_cpus_is_named_and_the_pods_own_work_is_not(stage, agent, save,
                                                                                       record_property):
    # On an emulated machine the daemons alone take whole CPUs.
    stage.undo("systemctl set-property --runtime system.slice AllowedCPUs=0-7")
    stage.worker.run("systemctl set-property --runtime system.slice AllowedCPUs=0-1")
    pinned = stage.run(pod("pinned", guaranteed(2, script="while :; do usleep 1000; done")))
    cpus = stage.assignments()[pinned["metadata"]["uid"]]["app"]
    agent.start(interval=DEFAULT_INTERVAL)
    throughout(lambda: not agent.report()["findings"], 100, "no finding", every=5)

    stage.undo("systemctl stop miner || true")
    # The emulator loses a third of the ticks by which busy time is counted, so one process would be near the bar.
    miners = " & ".join(f"taskset -c {cpu} sha1sum /dev/zero" for cpu in cpus.split("-"))
    stage.worker.run(f"systemd-run --unit miner --slice rogue sh -c '{miners}'")
    started_at = time.monotonic()
    found = agent.await_finding("ExclusiveCpusDisturbed", name_of(pinned), 180)
    record_property("intruder: seconds until it is named", round(time.monotonic() - started_at))
    save("report-intruder.txt", agent.ask("report").stdout)
    assert found["cause"] == "Unit" and "miner.service" in found["message"] and "sha1sum" in found["message"]
    assert not agent.thread_cpus() & {2, 3}
    stage.worker.run("systemctl stop miner")
    until(lambda: not agent.report()["findings"], 90, "the finding to clear")


def test_a_stopped_kubelet_pages_and_an_edit_before_the_agent_started_is_not_believed(cluster, stage, agent, save):
    stage.callback(stage.await_kubelet)
    stage.undo("systemctl start kubelet")
    with Stage(cluster) as edited:
        edited.edit_kubelet_config(maxPods=42)
        agent.start()
        source = next(each for each in agent.report()["sources"] if each["name"] == "kubelet")
        assert source["state"] == "FAILED" and KUBELET_CONFIG in source["detail"]
        agent.stop()

    agent.start(interval=DEFAULT_INTERVAL, httpAddress="0.0.0.0:9477")
    prometheus = Prometheus(stage, f"{ADDRESS}:9477")
    assert agent.sources("FAILED") == set()
    stage.worker.run("systemctl stop kubelet")
    throughout(lambda: not agent.report()["findings"], 50, "no finding within a minute", every=5)
    assert agent.await_finding("KubeletDown", seconds=60)["severity"] == "CRITICAL"
    save("report-kubelet-down.txt", agent.ask("report").stdout)
    until(lambda: prometheus.pages() == {("HeadroomCriticalFinding", "KubeletDown")}, 60, "the page")
    until(lambda: "KubeletDown" in cluster.headroom("nodes").stdout, 60, "the annotation")
    asked = json.dumps(pod("new", container(), node=None))
    assert answer(cluster.headroom("where", "-", "-o", "json", stdin=asked))["verdict"] != "FITS"
    stage.worker.run("systemctl start kubelet")
    until(lambda: not agent.report()["findings"], 120, "the finding to clear")


def test_the_page_outlives_the_agents_eviction(cluster, stage, agent, tmp_path, save, record_property):
    def agent_pods(phase):
        return [each for each in stage.api.items(f"/api/v1/namespaces/{NAMESPACE}/pods")
                if each["status"]["phase"] == phase]

    page = ("HeadroomCriticalFinding", DISK_CONDITION)
    stage.enter_context(CURRENT.image_on(stage.worker, tmp_path))
    install_chart(stage, CURRENT, *WITH_METRICS)
    await_healthy(agent)
    prometheus = Prometheus(stage, agent_pods("Running")[0]["status"]["podIP"] + ":9477")
    # The kubelet evicts these first, one at a time. At 3 s each on a fast machine, that leaves time for two scrapes.
    for index in range(10):
        stage.run(pod(f"bystander-{index}"))
    stage.undo("rm -rf /var/crash")
    stage.worker.run(f"mkdir -p /var/crash; fallocate -l {room(stage)[0] + 400 * MIB} /var/crash/vmcore")
    written_at = time.monotonic()
    until(lambda: not agent_pods("Running"), 300, "the agent's eviction")
    record_property("seconds of pressure until the agent is evicted", round(time.monotonic() - written_at))
    prometheus.scrape()
    until(lambda: page in prometheus.pages(), 20, "the page")
    # That is longer than Prometheus looks back by itself.
    throughout(lambda: page in prometheus.pages(), 330, "the page", every=10)

    nodes = until(lambda: (done := cluster.headroom("nodes")).returncode == 1 and "evicted" in done.stdout and done, 60)
    report = cluster.headroom("report", NODE)
    save("nodes-agent-evicted.txt", nodes.stdout)
    save("report-agent-evicted.txt", report.stdout)
    assert "the agent was evicted; it last saw DiskPressureForecast" in " ".join(nodes.stdout.split())
    assert report.returncode == 1 and "AgentEvicted" in report.stdout and DISK_CONDITION in report.stdout
    helm(cluster, "uninstall", "headroom")
    await_end(agent)
