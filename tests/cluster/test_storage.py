"""Disk accounts and forecasts, against what the kubelet then counts and does."""
import time

import pytest

from lab.agent import DEFAULT_INTERVAL, DISK_CONDITION, RIGHTS, TAINT, finding, named
from lab.guests import GUEST
from lab.objects import MIB, manifest, name_of, paced, pod, scratch_pod
from lab.scenes import disk_holder, hidden_writer, leave_room, room
from lab.stage import NODE_PATH
from lab.wait import throughout, until

BALLAST = "/var/tmp/ballast"


def evicted(stage, item):
    return stage.current(item)["status"].get("reason") == "Evicted"


@pytest.mark.parametrize("disk", dict.fromkeys([GUEST.volumes, GUEST.layers]), ids=lambda disk: disk.signal)
def test_the_hidden_writer_is_named_and_its_victims_predicted(cluster, stage, agent, disk, save, record_property):
    seconds = 300
    stage.create(manifest("scheduling.k8s.io/v1", "PriorityClass", "important", value=1000))
    held = room(stage, disk)[0] - 1000 * MIB
    bystanders = [stage.create(each) for each in [
        disk_holder("database", 300, disk, limits={"cpu": "200m", "memory": "64Mi"}),
        disk_holder("cache", 100, disk),
        disk_holder("within-request", 400, disk, requests={"ephemeral-storage": "500Mi"}),
        disk_holder("important", 200, disk, priorityClassName="important")]]
    until(lambda: room(stage, disk)[0] <= held + 50 * MIB, 180, "the pods' data")
    leave_room(stage, seconds, disk)
    agent.start(interval=DEFAULT_INTERVAL)
    agent.await_condition(DISK_CONDITION, "False")

    writer = stage.run(hidden_writer(disk))
    culprit, started_at = name_of(writer), time.monotonic()
    condition = agent.await_condition(DISK_CONDITION, "True", seconds)
    warned_at = time.monotonic()
    assert cluster.status("DiskPressure") == "False"
    report = agent.report()
    save("report-hidden-writer.txt", agent.ask("report").stdout)
    save("nodes-hidden-writer.txt", cluster.headroom("nodes").stdout)
    predicted = report["storage"]["evictionOrder"]
    usage = named(report["storage"]["pods"], "pod", culprit)
    forecast = named(report["signals"], "name", disk.signal)["pressure"]
    summary = agent.summary()

    until(lambda: cluster.status("DiskPressure") == "True", seconds + 60, "the kubelet's DiskPressure")
    lead = time.monotonic() - warned_at
    record_property("hidden writer: seconds of writing until the warning", round(warned_at - started_at))
    record_property("hidden writer: seconds from the warning to DiskPressure", round(lead))
    record_property("hidden writer: seconds then forecast to the threshold", round(forecast["secondsToThreshold"]))

    victims = stage.victims_until(writer, bystanders)
    record_property("hidden writer: victims", ", ".join(victims))

    assert lead >= 60
    # An empty layer takes no block of XFS, so there the culprit is within its request of nothing, and goes later.
    over_request = ["shop/database", "shop/cache"] + (["shop/important"] if disk != GUEST.volumes else [])
    assert victims == predicted[:len(victims)] == [*over_request, culprit]
    assert culprit in condition["message"] and victims[0] in condition["message"]
    assert report["storage"]["growing"][0] == culprit
    assert finding(report, "HiddenDiskUsage", culprit)
    assert int(usage["countedBytes"]) < MIB and int(usage["actualBytes"]) > 100 * MIB
    assert (summary["forecasts"][0]["culprit"], summary["forecasts"][0]["firstVictim"]) == (culprit, victims[0])
    assert "DiskPressureForecast" in stage.events(writer)
    assert "EvictionForecast" in stage.events(bystanders[0])


def test_the_hosts_own_file_is_named_and_no_pod_is(cluster, stage, agent, save, record_property):
    talker = stage.run(scratch_pod("talker", paced("seq 200"), namespace="shop"))
    agent.start(interval=DEFAULT_INTERVAL)
    agent.await_condition(DISK_CONDITION, "False")
    stage.undo("rm -rf /var/crash")
    stage.worker.run(f"mkdir -p /var/crash; fallocate -l {room(stage)[0] + 50 * MIB} /var/crash/vmcore")
    written_at = time.monotonic()

    def directory_is_named():
        found = finding(agent.report(), DISK_CONDITION)
        return found and "/var/crash" in found["message"] and found
    found = until(directory_is_named, 90)
    record_property("host's file: seconds until its directory is named", round(time.monotonic() - written_at))
    save("report-var-crash.txt", agent.ask("report").stdout)
    assert found["cause"] == "OutsidePods"
    assert "Filling the disk" not in agent.await_condition(DISK_CONDITION, "True")["message"]
    assert DISK_CONDITION not in stage.events(talker)
    assert "culprit" not in agent.report()["incidents"][-1]


def test_one_large_write_raises_nothing_and_settles_to_the_kubelets_figures(cluster, stage, agent):
    stage.create(manifest("v1", "ConfigMap", "settings", "default", data={"a": "x" * 10000}))
    mixed = scratch_pod("mixed", """seq 20000; head -c 3000000 /dev/zero >/tmp/in-layer; mkdir -p a/b; touch $(seq 50)
        head -c 2000000 /dev/zero >a/b/linked; ln a/b/linked link; truncate -s 1G sparse""", hostNetwork=False)
    mixed["spec"]["volumes"].append({"name": "settings", "configMap": {"name": "settings"}})
    mixed["spec"]["containers"][0]["volumeMounts"].append({"name": "settings", "mountPath": "/settings"})
    agent.start(interval=DEFAULT_INTERVAL)
    agent.await_condition(DISK_CONDITION, "False")
    quiet_since = cluster.condition(DISK_CONDITION)["lastTransitionTime"]
    pods = [stage.create(mixed), stage.create(scratch_pod("bulk", "dd if=/dev/zero of=data bs=4M count=256"))]

    def is_quiet():
        report = agent.report()
        return not report["findings"] and not any(each.get("pressure", {}).get("alert") for each in report["signals"])
    throughout(is_quiet, 90, "no finding and no alert", every=2)
    assert cluster.condition(DISK_CONDITION)["lastTransitionTime"] == quiet_since

    def figures_agree():
        stats = stage.api.get(f"{NODE_PATH}/proxy/stats/summary")
        kubelet = {f"default/{each['podRef']['name']}": each["ephemeral-storage"]
                   for each in stats["pods"] if "ephemeral-storage" in each}
        ours = {each["pod"]: (int(each["countedBytes"]), int(each["countedInodes"]))
                for each in agent.report()["storage"]["pods"]}
        assert ours == {name: (each["usedBytes"], each["inodesUsed"]) for name, each in kubelet.items()}
        return set(ours) == set(map(name_of, pods)) and ours["default/bulk"][0] >= 1024 * MIB
    until(figures_agree, 90, every=5)

    report = agent.report()
    device = report["storage"]["devices"][0]
    parts = [int(device[part]["bytes"]) for part in ["pods", "deadContainers", "images", "unattributed"]]
    assert sum(parts) == int(device["used"]["bytes"])
    assert int(named(report["storage"]["pods"], "pod", "default/mixed")["promisedBytes"]) == 1024 * MIB


def test_a_limit_and_inode_exhaustion_are_foreseen_and_the_taint_is_honoured(cluster, stage, agent, record_property):
    """The two incidents run side by side, because each takes minutes."""
    files_per_second, inode_seconds, limit_seconds = 40, 290, 250
    stage.undo(f"rm -rf {BALLAST}")
    spare_inodes = room(stage)[1] - files_per_second * inode_seconds
    stage.worker.run(f"mkdir {BALLAST}; cd {BALLAST}; seq {spare_inodes} | xargs touch")
    stage.taint("example.test/other", "PreferNoSchedule")
    account = stage.account("agent", {**RIGHTS, "/nodes": ["list", "watch", "patch"]})
    agent.start(kubeconfig=agent.kubeconfig_for(stage.token(account)), taint=True, interval=DEFAULT_INTERVAL)
    limited = stage.create(scratch_pod("limited", paced("dd if=/dev/zero bs=1M count=$due >>data 2>/dev/null"),
                                       size_limit=f"{limit_seconds}Mi"))
    spooler = stage.create(scratch_pod(
        "spooler", paced(f"mkdir $now; (cd $now; touch $(seq $((due * {files_per_second} - 1))))")))

    def taints():
        return {each["key"] for each in cluster.node()["spec"]["taints"]}

    def refused_for_the_taint():
        if TAINT not in taints():
            return False
        assert name_of(spooler) in cluster.condition(DISK_CONDITION)["message"]
        assert taints() == {TAINT, "example.test/other"}
        if not waiting:
            waiting.append(stage.create(pod("waiting", node=None)))
        return "untolerated taint" in stage.await_refusal(waiting[0])

    waiting = []
    seen = first_times(inode_seconds + 120, {
        "limit foreseen": lambda: finding(agent.report(), "StorageLimitForecast", name_of(limited)),
        "limit enforced": lambda: evicted(stage, limited),
        "inodes foreseen": lambda: cluster.status(DISK_CONDITION) == "True" and named(
            agent.report()["signals"], "name", "nodefs.inodesFree")["pressure"]["alert"],
        "pod refused": refused_for_the_taint,
        "inodes exhausted": lambda: cluster.status("DiskPressure") == "True"})
    record_property("emptyDir limit: seconds from the warning to the eviction",
                    round(seen["limit enforced"] - seen["limit foreseen"]))
    record_property("inodes: seconds from the warning to DiskPressure",
                    round(seen["inodes exhausted"] - seen["inodes foreseen"]))
    assert seen["limit foreseen"] + 30 < seen["limit enforced"]
    assert seen["inodes foreseen"] + 30 < seen["inodes exhausted"]
    assert seen["pod refused"] < seen["inodes exhausted"]
    assert "Usage of EmptyDir volume" in stage.current(limited)["status"]["message"]
    until(lambda: evicted(stage, spooler), 90, "the spooler's eviction")
    assert "inodes" in stage.current(spooler)["status"]["message"]

    until(lambda: taints() == {"example.test/other"}, 300, "our taint to go and the other to stay")
    stage.await_running(waiting[0])


def first_times(seconds, checks):
    """When each of the checks first held."""
    times = {}

    def all_have_held():
        times.update({name: time.monotonic() for name, check in checks.items() if name not in times and check()})
        assert set(times) == set(checks)
        return times
    return until(all_have_held, seconds, every=2)
