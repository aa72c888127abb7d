"""The Helm chart, and the manifest rendered from it."""

import json
import re
import subprocess

import pytest
import yaml
from commands import CHECKOUT, PACKAGING, configuration_keys, output_of
from fakenode import wait
from fakenode.agent import Agent, free_port, http_get
from fakenode.extender import Extender
from fakenode.node import Node

CHART = PACKAGING / "helm/headroom"
PROMETHEUS = {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "monitoring"}}}
EVERYTHING = {
    "config": {"taint": True, "extendedResource": True, "socketGroup": 4, "kubeletUrl": "https://node:10250",
               "silences": [{"id": "CpusetDrift", "pod": "infra/*"}]},
    "grpc": {"enabled": True, "secretName": "tls", "hostPort": 9478},
    "openshift": {"enabled": True},
    "metrics": {"scrapers": [PROMETHEUS]},
    "podMonitor": {"enabled": True},
    "prometheusRule": {"enabled": True, "labels": {"release": "prometheus"}},
    "dashboard": {"enabled": True, "namespace": "grafana"},
    "createNamespace": True,
}
SCHEDULER = {"scheduler": {"enabled": True, "image": {"repository": "example/kube-scheduler"}}}
ISSUED = {"grpc": {"enabled": True, "certificate": {"enabled": True, "issuerRef": {"name": "agents"}}}}


@pytest.fixture
def template(helm):
    return [helm, "template", "fleet", CHART, "--namespace", "ops", "-f", "-"]


@pytest.fixture
def render_all(template):
    def objects(values, *flags):
        return [item for item in yaml.safe_load_all(output_of(*template, *flags, input=json.dumps(values))) if item]

    return objects


@pytest.fixture
def render(render_all):
    """The last object of each kind."""
    return lambda values, *flags: {item["kind"]: item for item in render_all(values, *flags)}


def selects(selector, workload):
    return selector.items() <= workload["spec"]["template"]["metadata"]["labels"].items()


def rights(objects):
    return {f"{verb} {resource}" for rule in objects["ClusterRole"]["rules"]
            for verb in rule["verbs"] for resource in rule["resources"]}


def container(objects):
    return objects["DaemonSet"]["spec"]["template"]["spec"]["containers"][0]


@pytest.mark.parametrize("values", [{}, EVERYTHING | SCHEDULER, ISSUED], ids=["defaults", "everything", "issued"])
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


def test_the_scheduler_shares_the_class_that_never_preempts(render):
    objects = render(SCHEDULER)
    assert objects["Deployment"]["spec"]["template"]["spec"]["priorityClassName"] \
        == objects["PriorityClass"]["metadata"]["name"]


def test_a_class_of_the_operators_replaces_the_charts(render):
    objects = render({"priorityClassName": "agents"})
    assert objects["DaemonSet"]["spec"]["template"]["spec"]["priorityClassName"] == "agents"
    assert not {"PriorityClass", "ResourceQuota"} & objects.keys()


def test_a_system_class_comes_with_the_quota_that_gke_demands(render):
    quota = render({"priorityClassName": "system-node-critical"})["ResourceQuota"]
    assert quota["spec"]["scopeSelector"]["matchExpressions"][0]["values"] == ["system-node-critical"]


def test_kubernetes_1_29_gets_nothing_that_it_would_refuse(render):
    objects = render({}, "--kube-version", "1.29.4-gke.1")
    assert "appArmorProfile" not in container(objects)["securityContext"]
    assert "unconfined" in objects["DaemonSet"]["spec"]["template"]["metadata"]["annotations"].values()
    assert "ValidatingAdmissionPolicy" not in objects


def test_the_agent_accepts_the_charts_configuration(render, tmp_path):
    objects = render({"config": {"silences": EVERYTHING["config"]["silences"]}, "listenHost": "127.0.0.1",
                      "report": {"port": (port := free_port())}})
    (tmp_path / "headroomd.yaml").write_text(objects["ConfigMap"]["data"]["headroomd.yaml"])
    with Node() as node, Agent(node, "--config", tmp_path / "headroomd.yaml", "--pod-name", "agent-0") as agent:
        agent.settled()
        assert http_get(port, "/v1/report")[0] == 200
        assert (agent.get("/readyz")[0], agent.get("/metrics")[0]) == (200, 404)


def test_only_the_named_scrapers_reach_the_metrics(render):
    objects = render({"metrics": {"scrapers": [PROMETHEUS]}})
    assert "probesOnly" not in yaml.safe_load(objects["ConfigMap"]["data"]["headroomd.yaml"])
    policy = objects["NetworkPolicy"]["spec"]
    assert selects(policy["podSelector"]["matchLabels"], objects["DaemonSet"])
    assert policy["ingress"] == [{"ports": [{"port": 9477}], "from": [PROMETHEUS]}]


def test_the_readers_role_is_bound_to_nobody(render_all):
    objects = render_all({})
    (role,) = [item for item in objects if item["kind"] == "Role"]
    assert role["rules"] == [{"apiGroups": [""], "resources": ["pods/portforward"], "verbs": ["get", "create"]}]
    assert "reader" not in json.dumps([item for item in objects if "roleRef" in item])


def test_the_agent_is_told_its_pod_and_its_report_port(render):
    objects = render({"report": {"port": 7001}})
    agent = container(objects)
    assert agent["args"][-2:] == ["--pod-name", "$(POD_NAME)"]
    assert {"name": "POD_NAME", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}} in agent["env"]
    assert 7001 not in [port["containerPort"] for port in agent["ports"]]
    assert yaml.safe_load(objects["ConfigMap"]["data"]["headroomd.yaml"])["reportAddress"] == "127.0.0.1:7001"


@pytest.mark.parametrize("values", [{"report": {"enabled": False}}, {"config": {"dryRun": True}}], ids=["off", "dry"])
def test_without_the_report_port_nothing_of_it_is_left(render_all, values):
    rendered = json.dumps(render_all(values))
    assert [word for word in ("-reader", "reportAddress", "portforward", "9479", "--pod-name") if word in rendered] \
        == []


def test_nothing_optional_is_on_by_default(render_all):
    assert sorted(item["kind"] for item in render_all({})) == [
        "ClusterRole", "ClusterRoleBinding", "ConfigMap", "DaemonSet", "PriorityClass", "Role", "ServiceAccount",
        "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"]


@pytest.mark.parametrize("values, named", [
    ({"podMonitor": {"enabled": True}}, "metrics.scrapers"),
    ({"podMonitors": {"enabled": True}}, "podMonitors"),
    ({"config": {"dryrun": True}}, "dryrun"),
    ({"config": {"taint": "false"}}, "taint"),
    ({"config": {"silences": [{"pods": "a/b"}]}}, "pods"),
    ({"grpc": {"certificate": {"issuer": "agents"}}}, "issuer"),
    ({"http": {"port": 70000}}, "port"),
    ({"report": {"enable": False}}, "enable"),
    ({"resources": {"limit": {"memory": "1Gi"}}}, "limit"),
    ({"resources": {"limits": {"memroy": "1Gi"}}}, "memroy"),
    ({"tolerations": [{"operater": "Exists"}]}, "operater"),
    ({"scheduler": {"replica": 2}}, "replica"),
    ({"scheduler": {"enabled": True}}, "scheduler.image.repository"),
    ({"grpc": {"enabled": True}}, "grpc.secretName"),
    ({"grpc": ISSUED["grpc"] | {"enabled": False}}, "needs grpc.enabled"),
    ({"grpc": {"enabled": True, "certificate": {"enabled": True}}}, "issuerRef.name"),
], ids=lambda each: each if isinstance(each, str) else "")
def test_a_bad_value_is_refused_by_name(template, values, named):
    result = subprocess.run(template, input=json.dumps(values), capture_output=True, text=True, timeout=300)
    assert result.returncode != 0
    assert named in result.stderr


def test_the_schema_knows_the_agents_keys():
    schema = json.loads((CHART / "values.schema.json").read_text())
    assert schema["properties"]["config"]["properties"].keys() >= configuration_keys()


def test_the_schema_admits_the_chart_as_a_dependency(helm, tmp_path):
    (tmp_path / "Chart.yaml").write_text(json.dumps({
        "apiVersion": "v2", "name": "parent", "version": "1.0.0",
        "dependencies": [{"name": "headroom", "version": "*", "condition": "headroom.enabled"}]}))
    output_of(helm, "package", CHART, "--destination", tmp_path / "charts")
    rendered = output_of(helm, "template", tmp_path, "--set", "headroom.enabled=true,global.site=a",
                         "--set", "headroom.prometheusRule.enabled=true")
    assert "alert: HeadroomAgentDown" in rendered


def test_the_prometheus_rule_is_the_rule_file(render):
    rule = render(EVERYTHING)["PrometheusRule"]
    assert rule["spec"] == yaml.safe_load((PACKAGING / "monitoring/alerts.yaml").read_text())
    assert rule["metadata"]["labels"]["release"] == "prometheus"


@pytest.mark.parametrize("url", ["https://wiki.example/headroom", "https://wiki.example/headroom/"])
def test_each_alert_links_to_the_manual_where_it_is_served(render, url):
    groups = render({"prometheusRule": {"enabled": True, "manualUrl": url}})["PrometheusRule"]["spec"]["groups"]
    pages = {rule["annotations"]["runbook_url"].partition("#")[0] for group in groups for rule in group["rules"]}
    assert pages == {"https://wiki.example/headroom/findings.md", "https://wiki.example/headroom/metrics.md"}


def test_the_users_role_reads_what_the_manual_says_and_is_bound_to_nobody(render_all):
    objects = render_all({"userRole": {"enabled": True}})
    (role,) = [item for item in objects if item["metadata"]["name"] == "fleet-headroom-user"]
    granted = rights({"ClusterRole": role})
    assert {right.split()[0] for right in granted} == {"get", "list"}
    table = (CHECKOUT / "docs/privileges.md").read_text().partition("## Your rights")[2].partition("| `cleanup`")[0]
    cells = [row.split("|", 2)[2] for row in table.splitlines() if row.startswith("| `")]
    resources = set(re.findall(r"`([a-z-]+s)`", " ".join(cells)))
    assert len(resources) > 20 and {f"list {resource}" for resource in resources} <= granted
    assert "-user" not in json.dumps([item for item in objects if "roleRef" in item])


def test_the_dashboard_is_the_dashboard_file(render):
    dashboard = render(EVERYTHING, "--show-only", "templates/dashboard.yaml")["ConfigMap"]
    assert dashboard["data"] == {"headroom.json": (PACKAGING / "monitoring/dashboard.json").read_text()}
    assert dashboard["metadata"]["namespace"] == "grafana"
    assert dashboard["metadata"]["labels"]["grafana_dashboard"] == "1"


def test_the_service_leads_to_the_grpc_port_of_agents_alone(render):
    objects = render({"grpc": {"enabled": True, "secretName": "tls", "port": 7000}} | SCHEDULER)
    service = objects["Service"]["spec"]
    assert service["clusterIP"] == "None"
    assert selects(service["selector"], objects["DaemonSet"])
    assert not selects(service["selector"], objects["Deployment"])
    (port,) = service["ports"]
    assert port["port"] == 7000
    assert {"name": port["targetPort"], "containerPort": 7000} in container(objects)["ports"]
    assert "Certificate" not in objects


@pytest.mark.parametrize("given, secret", [("", "fleet-headroom-tls"), ("mine", "mine")])
def test_the_certificate_names_the_service_and_fills_the_agents_secret(render, given, secret):
    objects = render({"grpc": ISSUED["grpc"] | {"secretName": given}})
    certificate = objects["Certificate"]["spec"]
    assert "{name}.{namespace}.svc".format(**objects["Service"]["metadata"]) in certificate["dnsNames"]
    assert certificate["issuerRef"] == {"name": "agents", "kind": "Issuer"}
    assert "server auth" in certificate["usages"] and "client auth" not in certificate["usages"]
    assert certificate["secretName"] == secret
    assert {"name": "tls", "secret": {"secretName": secret}} \
        in objects["DaemonSet"]["spec"]["template"]["spec"]["volumes"]


def roles_of(objects, account):
    """Each role that is bound to the account, with its rules if the chart defines it."""
    rules = {(item["kind"], item["metadata"]["name"]): item["rules"] for item in objects if "rules" in item}
    return {item["roleRef"]["name"]: rules.get((item["roleRef"]["kind"], item["roleRef"]["name"])) for item in objects
            if {"kind": "ServiceAccount", "name": account, "namespace": "ops"} in item.get("subjects", [])}


def test_the_scheduler_gets_a_stock_schedulers_rights_and_its_own_lease(render_all):
    objects = render_all(SCHEDULER, "--show-only", "templates/scheduler.yaml")
    by_kind = {item["kind"]: item for item in objects}
    name = by_kind["Deployment"]["spec"]["template"]["spec"]["serviceAccountName"]
    lease = yaml.safe_load(by_kind["ConfigMap"]["data"]["config.yaml"])["leaderElection"]["resourceName"]
    assert roles_of(objects, name) == {"system:kube-scheduler": None, "system:volume-scheduler": None, name: [
        {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "resourceNames": [lease],
         "verbs": ["get", "update"]}]}


def test_the_extender_has_a_token_of_its_own_that_only_reads(render_all):
    objects = render_all(SCHEDULER)
    by_kind = {item["kind"]: item for item in objects}
    spec, secret = by_kind["Deployment"]["spec"]["template"]["spec"], by_kind["Secret"]["metadata"]
    (mount,) = spec["containers"][0]["volumeMounts"]
    assert mount["mountPath"] == "/var/run/secrets/kubernetes.io/serviceaccount"
    assert [each["secret"]["secretName"] for each in spec["volumes"] if each["name"] == mount["name"]] \
        == [secret["name"]]
    assert list(roles_of(objects, secret["annotations"]["kubernetes.io/service-account.name"]).values()) \
        == [[{"apiGroups": [""], "resources": ["nodes", "pods"], "verbs": ["list", "watch"]}]]


def test_the_agents_and_the_extender_are_scraped_as_separate_jobs(render_all):
    objects = render_all(SCHEDULER | {key: EVERYTHING[key] for key in ("podMonitor", "metrics")})
    jobs = []
    for monitor in (item["spec"] for item in objects if item["kind"] == "PodMonitor"):
        (pods,) = [item["spec"]["template"] for item in objects if item["kind"] in ("DaemonSet", "Deployment")
                   and selects(monitor["selector"]["matchLabels"], item)]
        assert monitor["podMetricsEndpoints"][0]["port"] in [
            port["name"] for port in pods["spec"]["containers"][0]["ports"]]
        jobs.append(pods["metadata"]["labels"][monitor["jobLabel"]])
    assert jobs == ["headroom", "headroom-scheduler"]


def test_the_scheduler_is_confined_and_outlives_its_extender(render):
    objects = render(SCHEDULER, "--kube-version", "1.32.4-gke.1", "--show-only", "templates/scheduler.yaml")
    extender, scheduler = objects["Deployment"]["spec"]["template"]["spec"]["containers"]
    (called,) = yaml.safe_load(objects["ConfigMap"]["data"]["config.yaml"])["extenders"]
    assert called["ignorable"] and called["urlPrefix"].startswith("http://127.0.0.1:")
    assert "--listen" not in extender["command"]
    assert scheduler["image"] == "example/kube-scheduler:v1.32.4"
    for context in (extender["securityContext"], scheduler["securityContext"]):
        assert context["runAsNonRoot"] and context["readOnlyRootFilesystem"]
        assert context["capabilities"] == {"drop": ["ALL"]}


@pytest.mark.parametrize("values, durations", [({}, ["5s"]), ({"retryAfter": "1m30s"}, ["1m30s"]),
                                               ({"retryAfter": ""}, [])])
def test_the_scheduler_retries_refused_pods_unless_told_not_to(render, values, durations):
    objects = render({"scheduler": SCHEDULER["scheduler"] | values})
    command = objects["Deployment"]["spec"]["template"]["spec"]["containers"][1]["command"]
    assert [each for each in command if "unschedulable" in each] \
        == [f"--pod-max-in-unschedulable-pods-duration={each}" for each in durations]


def test_the_extender_needs_only_to_read(render):
    objects = render(SCHEDULER)
    program, flag, _ = objects["Deployment"]["spec"]["template"]["spec"]["containers"][0]["command"]
    assert program == "/usr/bin/headroom-extender"
    with Node() as node, Extender(node.kubeconfig, flag, f"127.0.0.1:{free_port()}") as extender:
        extender.await_status("/readyz")
        pod = {"metadata": {"name": "new", "uid": "new"}, "spec": {"containers": [{"name": "app"}]}}
        assert extender.call("filter", Pod=pod, NodeNames=["w0"])["NodeNames"] == ["w0"]
        wait.until(lambda: len(node.api.calls("watch")) >= 2, "both watches")
        assert {f"{call.verb} {call.resource}" for call in node.api.calls()} \
            == {"list nodes", "watch nodes", "list pods", "watch pods"}
