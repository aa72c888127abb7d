"""The Helm chart, and the manifest rendered from it."""

import json

import pytest
import yaml
from commands import PACKAGING, output_of
from fakenode.agent import Agent
from fakenode.node import Node

CHART = PACKAGING / "helm/headroom"
EVERYTHING = {
    "config": {"taint": True, "extendedResource": True, "socketGroup": 4, "kubeletUrl": "https://node:10250",
               "silences": [{"id": "CpusetDrift", "pod": "infra/*"}]},
    "grpc": {"enabled": True, "secretName": "tls", "hostPort": 9478},
    "openshift": {"enabled": True},
    "podMonitor": {"enabled": True},
    "createNamespace": True,
}


@pytest.fixture
def render(helm):
    def objects_by_kind(values, *flags):
        text = output_of(helm, "template", "fleet", CHART, "--namespace", "ops", "-f", "-", *flags,
                         input=json.dumps(values))
        return {item["kind"]: item for item in yaml.safe_load_all(text) if item}

    return objects_by_kind


def rights(objects):
    return {f"{verb} {resource}" for rule in objects["ClusterRole"]["rules"]
            for verb in rule["verbs"] for resource in rule["resources"]}


def container(objects):
    return objects["DaemonSet"]["spec"]["template"]["spec"]["containers"][0]


@pytest.mark.parametrize("values", [{}, EVERYTHING], ids=["defaults", "everything"])
def test_lint(helm, values):
    output_of(helm, "lint", "--strict", CHART, "-f", "-", input=json.dumps(values))


def test_the_committed_manifest_is_the_charts(helm):
    rendered = output_of(helm, "template", "headroom", CHART, "--namespace", "headroom",
                         "--set", "createNamespace=true")
    committed = (PACKAGING / "headroom.yaml").read_text()
    assert list(yaml.safe_load_all(committed)) == list(yaml.safe_load_all(rendered)), "run `tools/package manifest`"


def test_rights_come_only_with_the_feature_that_needs_them(render):
    reads = {"list nodes", "watch nodes", "list pods", "watch pods"}
    writes = {"patch nodes/status", "create events"}
    assert rights(render({})) == reads | writes
    assert rights(render({"config": {"dryRun": True, "taint": True}})) == reads
    assert rights(render(EVERYTHING)) == reads | writes | {
        "patch nodes", "get nodes/configz", "use securitycontextconstraints"}


def test_the_pod_is_unprivileged_and_writes_only_its_own_directories(render):
    agent = container(render({}))
    assert "privileged" not in agent["securityContext"]
    assert agent["securityContext"]["capabilities"] == {"drop": ["ALL"], "add": ["DAC_READ_SEARCH", "SYS_PTRACE"]}
    assert {mount["mountPath"] for mount in agent["volumeMounts"] if not mount.get("readOnly")} \
        == {"/run/headroom", "/var/lib/headroom"}
    assert "CHOWN" in container(render(EVERYTHING))["securityContext"]["capabilities"]["add"]


def test_the_admission_policy_names_the_pods_account(render):
    objects = render({})
    account = objects["DaemonSet"]["spec"]["template"]["spec"]["serviceAccountName"]
    policy = objects["ValidatingAdmissionPolicy"]
    assert f"'system:serviceaccount:ops:{account}'" in policy["spec"]["matchConditions"][0]["expression"]
    assert objects["ValidatingAdmissionPolicyBinding"]["spec"]["policyName"] == policy["metadata"]["name"]


def test_on_openshift_the_agent_is_no_phantom(render):
    objects = render(EVERYTHING)
    annotations = objects["DaemonSet"]["spec"]["template"]["metadata"]["annotations"]
    assert json.loads(annotations["target.workload.openshift.io/management"]) == {"effect": "PreferredDuringScheduling"}
    assert objects["Namespace"]["metadata"]["annotations"] == {"workload.openshift.io/allowed": "management"}


def test_the_agent_asks_for_no_cpu_preempts_nothing_and_is_evicted_last(render):
    objects = render({})
    resources, priority = container(objects)["resources"], objects["PriorityClass"]
    assert "cpu" not in resources["requests"] | resources["limits"]
    assert resources["requests"]["memory"] == resources["limits"]["memory"]
    assert objects["DaemonSet"]["spec"]["template"]["spec"]["priorityClassName"] == priority["metadata"]["name"]
    assert (priority["preemptionPolicy"], priority["value"]) == ("Never", 10 ** 9)


def test_a_system_class_comes_with_the_quota_that_gke_demands(render):
    quota = render({"priorityClassName": "system-node-critical"})["ResourceQuota"]
    assert quota["spec"]["scopeSelector"]["matchExpressions"][0]["values"] == ["system-node-critical"]


def test_kubernetes_1_29_gets_nothing_that_it_would_refuse(render):
    objects = render({}, "--kube-version", "1.29.4-gke.1")
    assert "appArmorProfile" not in container(objects)["securityContext"]
    assert "unconfined" in objects["DaemonSet"]["spec"]["template"]["metadata"]["annotations"].values()
    assert "ValidatingAdmissionPolicy" not in objects


def test_the_agent_accepts_the_charts_configuration(render, tmp_path):
    objects = render({"config": {"silences": EVERYTHING["config"]["silences"]}})
    (tmp_path / "headroomd.yaml").write_text(objects["ConfigMap"]["data"]["headroomd.yaml"])
    with Node() as node, Agent(node, "--config", tmp_path / "headroomd.yaml") as agent:
        agent.settled()
