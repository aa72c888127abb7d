"""The agent as a service: its socket, journal, switches and place on the CPUs."""
import json

from lab.agent import (ANNOTATION, CONDITIONS, CONFIG, CPU_CONDITION, EXTENDED_RESOURCE, KUBELET_KUBECONFIG, RIGHTS,
                       STATE, TAINT, answer, finding, named)
from lab.control_plane import NODE
from lab.host import tool
from lab.objects import guaranteed, name_of, pod
from lab.stage import NODE_PATH
from lab.wait import throughout, until
from lab.worker import AGENT_SOCKET

SERVICE = "headroom.v1.HeadroomService"


def test_grpcurl_uses_the_socket_by_reflection(stage, agent):
    agent.start()
    stage.undo("rm -f /tmp/grpcurl")
    agent.worker.run(f"install {agent.worker.share(tool('grpcurl'))} /tmp/")

    def grpcurl(method, request=None, options="", check=True):
        data = "" if request is None else "-d @"
        return agent.worker.run(f"/tmp/grpcurl -plaintext {options} {data} unix://{AGENT_SOCKET} {method}",
                                stdin=json.dumps(request), check=check)

    assert {SERVICE, "grpc.health.v1.Health"} <= set(grpcurl("list").stdout.split())
    assert answer(grpcurl("grpc.health.v1.Health/Check")) == {"status": "SERVING"}
    report = answer(grpcurl(f"{SERVICE}/GetReport"))["report"]
    assert report["node_name"] == NODE
    assert report["topology"] == {"cpus": 8, "cores": 4, "sockets": 2, "numa_nodes": 2}
    assert answer(grpcurl(f"{SERVICE}/GetSnapshot"))["snapshot"]["runtime"]["name"] == "containerd"
    fit = answer(grpcurl(f"{SERVICE}/CheckFit", {"manifest": json.dumps(pod("asked", guaranteed(2)))}))["fit"]
    assert (fit["verdict"], fit["cpus"]) == ("FITS", {"app": "2-3"})
    stream = grpcurl(f"{SERVICE}/WatchReports", {"summary": True}, "-max-time 10", check=False)
    assert stream.stdout.count('"node_name"') >= 2


def test_the_socket_is_for_root_and_one_group(agent):
    agent.start(socketGroup="adm")

    def report_as(group):
        return agent.worker.run(f"setpriv --reuid nobody --regid {group} --clear-groups "
                                f"headroom report --agent {AGENT_SOCKET}", check=False)

    assert report_as("adm").returncode == 0
    refused = report_as("nogroup")
    assert (refused.returncode, refused.stdout) == (3, "")


def test_a_finding_reaches_the_journal_and_the_metrics_and_the_stop_is_clean(stage, agent, record_property):
    phantom = name_of(stage.phantom())
    agent.start()
    agent.await_finding("PhantomCpuRequest", phantom)

    def entry():
        return next((each for each in agent.journal() if each.get("HEADROOM_FINDING") == "PhantomCpuRequest"), None)
    logged = until(entry, 30)
    assert (logged["HEADROOM_POD"], logged["PRIORITY"]) == (phantom, "4")
    assert agent.metrics()["headroom_cpu_phantom_cores"] == 0.2
    assert agent.thread_cpus() <= {0, 1}
    pinged = agent.unit("WatchdogTimestampMonotonic")
    until(lambda: agent.unit("WatchdogTimestampMonotonic") != pinged, 45, "the watchdog to be pinged")
    record_property("resident memory under systemd", agent.worker.output(
        f"grep VmRSS /proc/{agent.unit('MainPID')}/status | cut -f2"))

    agent.worker.run(f"rm -f {STATE}; systemctl kill --signal TERM headroomd")
    until(lambda: agent.unit("ActiveState") not in ("active", "deactivating"), 30, "the agent to stop")
    assert [agent.unit(name) for name in ["ActiveState", "Result", "ExecMainStatus"]] == ["inactive", "success", "0"]
    assert json.loads(agent.worker.output(f"cat {STATE}"))["formatVersion"] == 1

    direct = agent.worker.run(f"headroom report --kubeconfig {KUBELET_KUBECONFIG} -o json", check=False)
    assert direct.returncode == 1
    assert finding(answer(direct), "PhantomCpuRequest", phantom)


def test_a_dry_run_writes_nothing(stage, agent):
    phantom = stage.phantom()
    agent.start("--dry-run", "--extended-resource")
    agent.await_finding("PhantomCpuRequest", name_of(phantom))
    throughout(lambda: not agent.traces() and not stage.events(phantom), 20, "nothing is published")
    assert not any(count for series, count in agent.metrics().items() if series.startswith("headroom_api_writes"))


def test_without_an_api_server_the_report_is_an_estimate(stage, agent):
    phantom = name_of(stage.phantom())
    agent.worker.write(CONFIG, "interval: 3s\n")
    agent.worker.run("systemctl start headroomd")
    agent.await_finding("PhantomCpuRequest", phantom)
    assert agent.report()["estimate"]


def test_configz_gives_the_configuration_in_effect(stage, agent):
    stage.edit_kubelet_config(maxPods=42)
    account = stage.account("agent", {**RIGHTS, "/nodes/configz": ["get"]})
    agent.start(kubeconfig=agent.kubeconfig_for(stage.token(account)),
                kubeletUrl=f"https://{NODE}:10250", kubeletCa="/var/lib/kubelet/pki/kubelet.crt")
    until(lambda: "configz" in agent.sources("OK"), 60, "/configz to be read")
    assert named(agent.report()["kubeletSettings"], "name", "reservedSystemCPUs") == {
        "name": "reservedSystemCPUs", "value": "0-1", "source": "configz"}
    assert agent.snapshot()["kubelet"]["config"]["maxPods"] == 110


def test_the_extended_resource_comes_back_after_it_is_zeroed(cluster, stage, agent):
    def advertised():
        return cluster.node()["status"]["allocatable"].get(EXTENDED_RESOURCE) == "6"
    agent.start(extendedResource=True)
    until(advertised, 90)

    # A starting kubelet does this only if it registers before its device manager has made a file, which is a race.
    zero = {EXTENDED_RESOURCE: "0"}
    cluster.api.patch(NODE_PATH + "/status", {"status": {"capacity": zero, "allocatable": zero}})
    until(advertised, 90)
    throughout(lambda: cluster.node()["status"]["capacity"][EXTENDED_RESOURCE] == "6", 12, "the resource stays")


def test_cleanup_removes_all_of_ours_and_nothing_else(cluster, stage, agent):
    ours = {*CONDITIONS, ANNOTATION, EXTENDED_RESOURCE, TAINT}
    agent.start(extendedResource=True)
    agent.await_condition(CPU_CONDITION, "False")
    stage.taint(TAINT, "NoSchedule")
    stage.taint("example.test/other", "PreferNoSchedule")
    until(lambda: agent.traces() == ours, 60, "everything to be on the Node")
    # The kubelet copies the capacity to allocatable, and a copy that is under way would arrive after the cleanup.
    until(lambda: EXTENDED_RESOURCE in cluster.node()["status"]["allocatable"], 60, "the kubelet's copy")
    agent.stop()
    before = cluster.node()

    assert cluster.headroom("cleanup", NODE, "--dry-run").returncode == 0
    assert agent.traces() == ours
    assert cluster.headroom("cleanup", NODE).returncode == 0
    throughout(lambda: agent.traces() == set(), 12, "nothing of ours is on the Node")

    after = cluster.node()
    assert [each["key"] for each in after["spec"]["taints"]] == ["example.test/other"]
    assert set(after["metadata"]["annotations"]) == set(before["metadata"]["annotations"]) - ours
    assert {each["type"] for each in after["status"]["conditions"]} == {
        each["type"] for each in before["status"]["conditions"]} - ours
