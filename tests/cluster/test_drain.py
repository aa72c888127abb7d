"""`headroom drain` and `headroom nodes` on the real API server. KubeVirt's objects come from minimal CRDs."""
import json
import os

import pytest

from lab.agent import CPU_CONDITION, answer, named
from lab.api import ApiError, collection_path, object_path
from lab.control_plane import NODE
from lab.host import BUILD, tool
from lab.objects import container, manifest, name_of, pod
from lab.wait import until


def drain(cluster, node=NODE, *options):
    """The exit status, the verdict and the whole answer."""
    done = cluster.headroom("drain", node, "-o", "json", *options)
    return done.returncode, answer(done)["verdict"], answer(done)


@pytest.fixture
def kubevirt(stage):
    for kind in ["KubeVirt", "VirtualMachineInstance"]:
        plural = kind.lower() + "s"
        schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
        stage.api.ensure(manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.kubevirt.io", spec={
            "group": "kubevirt.io", "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}]}))
        stage.callback(stage.cluster.kubectl, "delete", "crd", f"{plural}.kubevirt.io")
        until(lambda: stage.api.get(f"/apis/kubevirt.io/v1/{plural}"), 60, f"{plural} to be served")
    stage.create(manifest("kubevirt.io/v1", "KubeVirt", "kubevirt", "kubevirt", spec={"configuration": {}},
                          status={"observedKubeVirtVersion": "v1.7.0"}))
    stage.cluster.kubectl("label", "node", NODE, "kubevirt.io/schedulable=true")
    stage.callback(stage.cluster.kubectl, "label", "node", NODE, "kubevirt.io/schedulable-")


def create_vm(stage, node, volumes=()):
    return stage.create(manifest(
        "kubevirt.io/v1", "VirtualMachineInstance", "database", "vms",
        spec={"evictionStrategy": "LiveMigrate", "volumes": list(volumes)},
        status={"nodeName": node, "phase": "Running", "conditions": [{"type": "LiveMigratable", "status": "True"}]}))


def launcher(vm, suffix, node):
    name, uid = vm["metadata"]["name"], vm["metadata"]["uid"]
    item = pod(f"virt-launcher-{name}-{suffix}", container("compute", requests={"cpu": "300m", "memory": "256Mi"}),
               namespace="vms", node=node, terminationGracePeriodSeconds=0)
    item["metadata"].update(
        labels={"kubevirt.io": "virt-launcher", "kubevirt.io/created-by": uid},
        annotations={"kubevirt.io/domain": name},
        ownerReferences=[{"apiVersion": "kubevirt.io/v1", "kind": vm["kind"], "name": name, "uid": uid,
                          "controller": True}])
    return item


def test_the_quota_verdict_agrees_with_the_api_server(cluster, stage, kubevirt, save):
    stage.spare_node()
    vm = create_vm(stage, NODE)
    stage.run(launcher(vm, "source", NODE))
    quota = stage.create(manifest("v1", "ResourceQuota", "vm-quota", "vms", spec={"hard": {"requests.cpu": "400m"}}))
    target = launcher(vm, "target", None)

    def await_quota(hard):
        status = {"hard": {"requests.cpu": hard}, "used": {"requests.cpu": "300m"}}
        until(lambda: stage.current(quota)["status"] == status, 90, "the quota's status")

    def try_target():
        return stage.api.request("POST", collection_path(target) + "?dryRun=All", target)

    await_quota("400m")
    status, verdict, result = drain(cluster)
    save("drain-quota.txt", cluster.headroom("drain", NODE).stdout)
    assert (status, verdict) == (1, "BLOCKED")
    assert [(each["code"], each["subject"], each["resource"], each["shortBy"]) for each in result["blockers"]] == [
        ("QuotaExceeded", "vms/vm-quota", "requests.cpu", "200m")]
    with pytest.raises(ApiError, match="exceeded quota: vm-quota"):
        try_target()

    stage.api.patch(object_path(quota), {"spec": {"hard": {"requests.cpu": "600m"}}})
    await_quota("600m")
    status, verdict, result = drain(cluster)
    save("drain-completes.txt", cluster.headroom("drain", NODE).stdout)
    assert (status, verdict) == (0, "COMPLETES")
    assert result["placements"] == [{"pod": "vms/virt-launcher-database-source", "node": "w1", "liveMigration": True}]
    until(try_target, 10)


def test_the_budget_verdict_agrees_with_kubectl_drain(cluster, stage, save):
    labels = {"app": "web"}
    template = {"metadata": {"labels": labels}, "spec": pod("web", node=None, terminationGracePeriodSeconds=0)["spec"]}
    stage.create(manifest("apps/v1", "ReplicaSet", "web", "shop",
                          spec={"selector": {"matchLabels": labels}, "template": template}))
    budget = stage.create(manifest("policy/v1", "PodDisruptionBudget", "web", "shop",
                                   spec={"selector": {"matchLabels": labels}, "minAvailable": 1}))
    until(lambda: stage.current(budget)["status"]["currentHealthy"] == 1, 180, "the pod to be healthy")
    stage.spare_node()
    stage.callback(cluster.kubectl, "uncordon", NODE)

    status, verdict, result = drain(cluster)
    save("drain-budget.txt", cluster.headroom("drain", NODE).stdout)
    assert (status, verdict) == (1, "BLOCKED")
    assert [(each["code"], each["subject"]) for each in result["blockers"]] == [("DisruptionBudget", "shop/web")]
    assert not cluster.node()["spec"].get("unschedulable")
    stuck = cluster.kubectl("drain", NODE, "--timeout=4s", check=False)
    assert stuck.returncode != 0 and "would violate the pod's disruption budget" in stuck.stderr

    stage.api.patch(object_path(budget), {"spec": {"minAvailable": 0}})
    until(lambda: stage.current(budget)["status"]["disruptionsAllowed"] == 1, 60, "a disruption to be allowed")
    assert drain(cluster)[:2] == (0, "COMPLETES")
    cluster.kubectl("drain", NODE, "--timeout=120s")


def test_only_the_agents_figures_show_that_the_target_is_too_small(cluster, stage, agent, kubevirt, save):
    disk = 4608 << 20
    stage.spare_node()
    vm = create_vm(stage, "w1", [{"name": "scratch", "emptyDisk": {"capacity": "4608Mi"}}])
    source = stage.create(launcher(vm, "source", "w1"))
    stage.api.patch(object_path(source) + "/status", {"status": {"phase": "Running"}})
    status, verdict, result = drain(cluster, "w1")
    assert (status, verdict, result["placements"][0]["node"]) == (0, "COMPLETES", NODE)
    assert result["notChecked"]

    agent.start()
    storage = until(agent.summary, 60)["storage"]
    assert int(storage["writableBytes"]) < disk < int(cluster.node()["status"]["allocatable"]["ephemeral-storage"])
    status, verdict, result = drain(cluster, "w1")
    save("drain-no-target.txt", cluster.headroom("drain", "w1").stdout)
    assert (status, verdict, [each["code"] for each in result["blockers"]]) == (1, "BLOCKED", ["NoTarget"])

    stage.api.patch(object_path(vm), {"spec": {"volumes": [{"name": "scratch", "emptyDisk": {"capacity": "1Gi"}}]}})
    assert drain(cluster, "w1")[:2] == (0, "COMPLETES")


def test_kubectl_headroom_nodes_prints_what_the_agent_published(cluster, stage, agent, save, tmp_path):
    (tmp_path / "kubectl-headroom").symlink_to(BUILD / "headroom")

    def nodes(*options):
        return cluster.run(f"PATH={tmp_path}{os.pathsep}{os.environ['PATH']}", tool("kubectl"), "headroom", "nodes",
                           *options, check=False)

    stage.spare_node()
    phantom = name_of(stage.phantom())
    agent.start()
    agent.await_condition(CPU_CONDITION, "True")

    def same_as_published():
        fleet = answer(nodes("-o", "json"))
        assert named(fleet["nodes"], "name", NODE)["report"] == agent.summary()
        return fleet
    fleet = until(same_as_published, 10)
    assert [(each["name"], each["agent"]) for each in fleet["nodes"]] == [(NODE, "FRESH"), ("w1", "MISSING")]
    assert fleet["nodes"][0]["report"]["findings"] == [
        {"id": "PhantomCpuRequest", "severity": "WARNING", "pod": phantom}]
    assert (fleet["totals"]["lostCpus"], fleet["totals"]["lostCores"]) == (2, 1)

    text = nodes()
    save("nodes.txt", text.stdout)
    assert text.returncode == 1 and "PhantomCpuRequest" in text.stdout
    selected = answer(nodes("-l", "kubernetes.io/hostname=w1", "-o", "json"))
    assert [each["name"] for each in selected["nodes"]] == ["w1"]


def test_a_missing_right_is_named_with_exec_credentials(cluster, stage, save, tmp_path):
    account = stage.account("viewer", {"/nodes": ["list"], "/pods": ["list"]})
    version = "client.authentication.k8s.io/v1"
    credential = {"apiVersion": version, "kind": "ExecCredential", "status": {"token": stage.token(account)}}
    kubeconfig = tmp_path / "kubeconfig"
    kubeconfig.write_text(cluster.kubeconfig(exec={
        "apiVersion": version, "command": "echo", "args": [json.dumps(credential)], "interactiveMode": "Never"}))
    options = ["--kubeconfig", kubeconfig, "--context", "lab"]

    assert [each["name"] for each in answer(cluster.headroom("nodes", "-o", "json", *options))["nodes"]] == [NODE]
    status, verdict, result = drain(cluster, NODE, *options)
    save("drain-unknown.txt", cluster.headroom("drain", NODE, *options).stdout)
    assert (status, verdict) == (3, "UNKNOWN")
    assert "poddisruptionbudgets" in " ".join(result["unknown"])
