"""The agent is installed by Helm, and asked from outside the node with a kubeconfig alone."""
import json

import pytest

from lab.agent import DISK_CONDITION, answer
from lab.control_plane import NODE
from lab.objects import container, guaranteed, manifest, name_of, pod
from lab.release import CURRENT, NAMESPACE, await_end, await_healthy, helm, install_chart
from lab.scenes import disk_holder, hidden_writer, leave_room, run_pinned_infra
from lab.wait import until

RBAC = "rbac.authorization.k8s.io"
READER = "headroom-reader"


@pytest.fixture(scope="module")
def image(cluster, tmp_path_factory):
    with CURRENT.image_on(cluster.worker, tmp_path_factory.mktemp("dist")):
        yield


@pytest.fixture(autouse=True)
def chart(cluster, stage, agent, image):
    install_chart(stage, CURRENT)
    await_healthy(agent)
    yield
    print(cluster.kubectl("-n", NAMESPACE, "logs", "--tail=40", "daemonset/headroom", check=False).stdout)
    helm(cluster, "uninstall", "headroom")
    await_end(agent)


class User:
    def __init__(self, stage, name, rights):
        self.stage, self.name = stage, name
        self.kubeconfig = stage.cluster.directory / f"{name}.conf"
        self.kubeconfig.write_text(stage.cluster.kubeconfig(token=stage.token(stage.account(name, rights))))

    def grant(self, role):
        return self.stage.create(manifest(
            f"{RBAC}/v1", "RoleBinding", f"{self.name}-{role}", NAMESPACE,
            roleRef={"apiGroup": RBAC, "kind": "Role", "name": role},
            subjects=[{"kind": "ServiceAccount", "name": self.name, "namespace": "default"}]))

    def headroom(self, *arguments, **options):
        return self.stage.cluster.headroom(*arguments, "--kubeconfig", self.kubeconfig, **options)

    def says(self, *arguments, **options):
        """All that the command prints, as one line."""
        done = self.headroom(*arguments, **options)
        print(done.stdout, done.stderr)
        return " ".join((done.stdout + done.stderr).split())


def run_phantoms(stage, agent):
    run_pinned_infra(stage, "100m")
    until(lambda: agent.summary()["cpu"]["phantomMillis"] == "400", 120, "both phantoms to be published")


def test_the_report_is_the_nodes_own_for_those_with_the_rights(cluster, stage, agent, save):
    run_phantoms(stage, agent)
    user = User(stage, "operator", {"/nodes": ["list"]})
    refused = user.says("report", NODE)
    save("report-without-rights.txt", user.headroom("report", NODE).stdout)
    assert "only what the Node's annotation holds" in refused and "PhantomCpuRequest" in refused
    missing = f"pods/portforward in namespace {NAMESPACE}"
    assert missing in refused and missing in user.says("capture", NODE)
    assert user.headroom("capture", NODE).returncode == 3

    user.grant(READER)
    until(lambda: user.headroom("capture", NODE).returncode == 0, 20, "the right to take effect")

    def on_one_sample(outside, inside):
        def same():
            here, there = answer(user.headroom(*outside)), inside()
            return here["time"] == there["time"] and (here, there)
        here, there = until(same, 90, every=2)
        assert here == there
        return here

    def report_in_the_pod():
        return answer(cluster.kubectl("-n", NAMESPACE, "exec", "daemonset/headroom", "--", "headroom", "report", "-o",
                                      "json", check=False))
    report = on_one_sample(["report", NODE, "-o", "json"], report_in_the_pod)
    assert [each["id"] for each in report["findings"]] == ["PhantomCpuRequest"] * 2
    on_one_sample(["capture", NODE], agent.snapshot)
    until(lambda: user.headroom("report", NODE).stdout == agent.ask("report").stdout, 30, "the same text", every=2)
    assert user.headroom("report", NODE).returncode == 1
    save("readme-report.txt", user.headroom("report", NODE).stdout)
    save("readme-nodes.txt", user.headroom("nodes").stdout)

    question = json.dumps(pod("worker", guaranteed(2), node=None))
    assert "list pods" in user.says("where", "-", stdin=question)
    assert user.headroom("where", "-", stdin=question).returncode == 3
    assert "get pods in namespace infra" in user.says("explain", f"infra/coredns-{NODE}")
    assert "list nodes" in User(stage, "stranger", {"/services": ["list"]}).says("report", NODE)


def test_an_ordinary_pod_reads_neither_a_report_nor_the_metrics(cluster, stage):
    (own,) = stage.api.items(f"/api/v1/namespaces/{NAMESPACE}/pods")
    tenant = stage.run(pod("tenant", container(), hostNetwork=False))

    def fetch(port, path):
        script = f"(printf 'GET {path} HTTP/1.0\\r\\n\\r\\n'; sleep 3) | nc {own['status']['podIP']} {port} 2>&1"
        return cluster.kubectl("exec", tenant["metadata"]["name"], "--", "sh", "-c", script, check=False).stdout
    assert " 200 " in fetch(9477, "/livez")
    assert " 404 " in fetch(9477, "/metrics")
    assert "refused" in fetch(9479, "/v1/report")
    assert "topology" in answer(cluster.headroom("report", NODE, "-o", "json"))


def explain(cluster, save, item, state):
    done = cluster.headroom("explain", name_of(item), "-o", "json")
    print(done.stdout)
    save(f"readme-explain-{state.lower()}.txt", cluster.headroom("explain", name_of(item)).stdout)
    assert (done.returncode, answer(done)["state"], answer(done).get("unknown", [])) == (1, state, [])
    return answer(done)


def test_where_and_explain_agree_with_the_kubelet_and_the_scheduler(cluster, stage, agent, save):
    run_phantoms(stage, agent)
    for cpus, expected in [(3, "SMTAlignmentError"), (6, "OutOfcpu"), (4, "")]:
        item = pod(f"worker-{cpus}", guaranteed(cpus), namespace="shop", node=None)
        done = cluster.headroom("where", "-", "-o", "json", stdin=json.dumps(item))
        print(done.stdout)
        save(f"readme-where-{cpus}-cpus.txt", cluster.headroom("where", "-", stdin=json.dumps(item)).stdout)
        row, = answer(done)["nodes"]
        item["spec"]["nodeName"] = NODE
        created, reason = stage.submit(item)
        assert reason == expected
        if not reason:
            assert (done.returncode, row["verdict"], answer(done)["replicas"]) == (0, "FITS", 1)
            assert row["cpus"] == stage.assignments()[created["metadata"]["uid"]]
            stage.remove(created)
            continue
        assert (done.returncode, row["verdict"], row["reasons"][0]["code"]) == (1, "REJECTED", reason)
        rejected = explain(cluster, save if cpus == 3 else lambda *_: None, created, "REJECTED")
        assert rejected["reasons"][0]["code"] == reason and rejected["fix"]
        stage.remove(created)

    until(lambda: agent.summary()["cpu"]["exclusiveCpusNow"] == 4, 120, "the freed CPUs to be published")
    waiting = stage.create(pod("packet-router", guaranteed(6), namespace="shop", node=None))
    refusal = stage.await_refusal(waiting)
    pending = explain(cluster, save, waiting, "PENDING")
    assert "Insufficient cpu" in refusal and pending["statusMessage"] == refusal.strip()
    assert [each["code"] for each in pending["reasons"]] == ["OutOfcpu"]

    run_pinned_infra(stage, None)
    stage.await_running(waiting)
    assert cluster.headroom("explain", name_of(waiting)).returncode == 0
    assert "infra/coredns" in json.dumps(pending), "the fix that worked was not the one given"


def test_explain_names_who_filled_the_disk_for_an_evicted_pod(cluster, stage, agent, save):
    victim = stage.run(disk_holder("database", 300))
    until(lambda: int(stage.worker.output("du -sm /var/lib/kubelet/pods | cut -f1")) >= 300, 180, "the pod's data")
    leave_room(stage, seconds=200)
    writer = stage.run(hidden_writer())
    agent.await_condition(DISK_CONDITION, "True", 200)
    assert stage.victims_until(writer, [victim], 400) == [name_of(victim), name_of(writer)]
    until(lambda: stage.phase(victim) == stage.phase(writer) == "Failed", 60, "both pods to have failed")
    until(lambda: name_of(writer) in agent.summary()["incidents"][-1]["evicted"], 120, "the incident to be published")

    assert "caused the pressure itself" in explain(cluster, save, writer, "EVICTED")["fix"]
    evicted = explain(cluster, save, victim, "EVICTED")
    assert evicted["incident"]["culprit"] == name_of(writer) and name_of(writer) in evicted["fix"]
    assert "The node was low on resource" in evicted["statusMessage"]
    without_the_report = User(stage, "developer", {"/nodes": ["list"], "/pods": ["get"]})
    assert name_of(writer) in without_the_report.says("explain", name_of(victim))
