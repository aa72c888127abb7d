"""Each way to install ends with the conditions on the real Node, and each way to uninstall leaves nothing."""
import os
from pathlib import Path

import pytest

from lab.agent import CONFIG, CPU_CONDITION, KUBELET_KUBECONFIG, TAINT, named
from lab.api import ApiError
from lab.container_images import SCHEDULER_REPOSITORY, SCHEDULER_TAG, write_scheduler_image
from lab.control_plane import NODE
from lab.host import REPOSITORY, run
from lab.objects import MIB, guaranteed, manifest, name_of, pod, scratch_pod
from lab.release import CURRENT, NAMESPACE, await_end, await_healthy, helm, install_chart
from lab.stage import NODE_PATH
from lab.wait import until


@pytest.fixture(scope="module", autouse=True)
def bare_worker(installed_agent):
    installed_agent.uninstall()
    yield
    installed_agent.install()


@pytest.fixture(scope="module")
def image(cluster, tmp_path_factory):
    with CURRENT.image_on(cluster.worker, tmp_path_factory.mktemp("dist")):
        yield


def clean_up_as_documented(cluster, agent):
    await_end(agent)
    assert cluster.headroom("cleanup", "--all").returncode == 0
    assert agent.traces() == set()


def test_the_debian_package(cluster, stage, agent, tmp_path, record_property):
    stage.undo("dpkg --purge headroom")
    agent.worker.run(f"dpkg -i {agent.worker.share(CURRENT.package('deb', tmp_path))}")
    assert (agent.unit("UnitFileState"), agent.unit("ActiveState")) == ("enabled", "active")
    agent.worker.run(f"sed -i 's/^#kubeconfig:/kubeconfig:/' {CONFIG}; systemctl restart headroomd")
    await_healthy(agent)
    assert NODE in agent.worker.output("headroom report")
    record_property("systemd-analyze security", agent.worker.output("systemd-analyze security headroomd | tail -1"))

    agent.worker.run("dpkg --purge headroom; test ! -e /var/lib/headroom; test ! -e /etc/headroom")
    clean_up_as_documented(cluster, agent)


def test_the_helm_chart(cluster, stage, agent, image, record_property):
    # It holds every CPU that can be had, so any request of the agent's would displace it.
    stage.reconfigure_kubelet(cpuManagerPolicyOptions={"full-pcpus-only": "true"})
    whole_node = stage.run(pod("whole-node", guaranteed(6)))
    install_chart(stage, CURRENT)
    await_healthy(agent)
    assert stage.current(whole_node)["status"]["containerStatuses"] == whole_node["status"]["containerStatuses"]
    stage.remove(whole_node)
    until(lambda: agent.report()["cpu"].get("exclusiveCpusNow") == 6, 60, "every core to be on offer again")

    # From inside its pod it must still see the whole machine, other pods' cpusets and their deleted files.
    hidden = stage.create(scratch_pod("hidden", f"exec 3>data; fallocate -l {200 * MIB} data; rm data"))
    exclusive = stage.create(pod("exclusive", guaranteed(2)))
    phantom = stage.phantom()
    stage.await_running(exclusive)
    assert name_of(phantom) in agent.await_condition(CPU_CONDITION, "True", 90)["message"]
    agent.await_finding("HiddenDiskUsage", name_of(hidden))
    until(lambda: "PhantomCpuRequest" in stage.events(phantom), 90, "an Event on the pod")
    report = agent.report()
    assert report["topology"]["cpus"] == 8
    assert named(report["cpu"]["assignments"], "pod", name_of(exclusive))["cpus"] == "2-3"
    assert not agent.thread_cpus() & {2, 3}
    status = stage.api.items("/api/v1/namespaces/headroom-helm/pods")[0]["status"]["containerStatuses"][0]
    assert (status["ready"], status["restartCount"]) == (True, 0)
    record_property("resident memory in a pod", agent.worker.output(
        "grep VmRSS /proc/$(pgrep -x headroomd)/status | cut -f2"))

    helm(cluster, "uninstall", "headroom")
    clean_up_as_documented(cluster, agent)


def test_the_charts_scheduler_binds_and_its_extender_only_reads(cluster, stage, agent, image, tmp_path):
    write_scheduler_image(tmp_path / "scheduler.tar")
    agent.worker.run(f"ctr -n k8s.io images import {agent.worker.share(tmp_path / 'scheduler.tar')}")
    install_chart(stage, CURRENT, "--set", f"scheduler.enabled=true,scheduler.image.repository={SCHEDULER_REPOSITORY}",
                  "--set-string", f"scheduler.image.tag={SCHEDULER_TAG}")
    await_healthy(agent)
    cluster.kubectl("-n", NAMESPACE, "rollout", "status", "--timeout=180s", "deployment/headroom-scheduler")
    even = stage.run(pod("even", guaranteed(2), node=None, schedulerName="headroom"))
    odd = stage.create(pod("odd", guaranteed(3), node=None, schedulerName="headroom"))
    assert "whole cores" in stage.await_refusal(odd)

    def token_of(program):
        return agent.worker.output(f"""cd /proc/$(pgrep -f '^[a-z/]*{program}')
            cat root$(awk '/serviceaccount/ {{print $5}}' mountinfo)/token""")

    def rights(program):
        api = cluster.api_as(token_of(program))
        asked = [("list", "pods"), ("watch", "nodes"), ("create", "bindings"), ("delete", "pods")]
        return [verb for verb, resource in asked if api.request(
            "POST", "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
            {"spec": {"resourceAttributes": {"verb": verb, "resource": resource}}})["status"]["allowed"]]

    assert rights("headroom-extender") == ["list", "watch"]
    assert rights("kube-scheduler") == ["list", "watch", "create", "delete"]

    first = token_of("headroom-extender")
    cluster.kubectl("-n", NAMESPACE, "delete", "secret", "headroom-extender")
    helm(cluster, "upgrade", "headroom", CURRENT.chart, "--reuse-values")
    until(lambda: token_of("headroom-extender") != first, 180, "the new token to reach the container")
    assert rights("headroom-extender") == ["list", "watch"]

    stage.remove(odd, even)
    helm(cluster, "uninstall", "headroom")
    clean_up_as_documented(cluster, agent)


def test_the_plain_manifest_confines_the_token_to_its_own_node(cluster, stage, agent, image):
    path = REPOSITORY / "packaging/headroom.yaml"
    stage.callback(cluster.kubectl, "delete", "--ignore-not-found", "-f", path)
    cluster.kubectl("apply", "-f", path)
    await_healthy(agent)

    own_pod = {"kind": "Pod", **stage.api.items("/api/v1/namespaces/headroom/pods")[0]}
    stage.spare_node()
    api = cluster.api_as(stage.token(manifest("v1", "ServiceAccount", "headroom", "headroom"), own_pod))

    def set_condition(node, name):
        api.patch(f"/api/v1/nodes/{node}/status?dryRun=All",
                  {"status": {"conditions": [{"type": name, "status": "Unknown"}]}}, "strategic-merge")

    set_condition(NODE, CPU_CONDITION)
    with pytest.raises(ApiError, match="403.*only its own Node"):
        set_condition("w1", CPU_CONDITION)
    with pytest.raises(ApiError, match="403.*only its own conditions"):
        set_condition(NODE, "Ready")
    with pytest.raises(ApiError, match="403.*cannot patch"):
        api.patch(NODE_PATH + "?dryRun=All", {"spec": {"taints": [{"key": TAINT, "effect": "NoSchedule"}]}})

    cluster.kubectl("delete", "--wait=false", "-f", path)
    clean_up_as_documented(cluster, agent)


def build_from_a_clone(directory):
    """The tree that `meson install` makes from a fresh clone. The clone is then removed."""
    clone, staged = directory / "clone", directory / "staged"
    run("git", "clone", "-q", REPOSITORY.as_uri(), clone)
    run("meson", "setup", "build", cwd=clone)
    run("meson", "install", "-C", "build", "--destdir", staged, cwd=clone, timeout=3600)
    run("rm", "-rf", clone)
    return staged


def test_from_source(cluster, stage, agent, tmp_path):
    staged = Path(os.environ.get("HEADROOM_STAGED") or build_from_a_clone(tmp_path))
    files = [f"/{path.relative_to(staged)}" for path in staged.rglob("*") if not path.is_dir()]
    run("tar", "-C", staged, "-cf", tmp_path / "staged.tar", "usr")
    stage.undo(f"rm -f {' '.join(files)}; systemctl daemon-reload")
    agent.worker.run(f"""tar -C / --no-overwrite-dir -xf {agent.worker.share(tmp_path / 'staged.tar')}
        echo 'kubeconfig: {KUBELET_KUBECONFIG}' >>/usr/local{CONFIG}
        systemctl daemon-reload; systemctl start headroomd""")
    await_healthy(agent)
    assert agent.worker.output(f"readlink /proc/{agent.unit('MainPID')}/exe") == "/usr/local/bin/headroomd"
    assert NODE in agent.worker.output("kubectl-headroom report")

    agent.stop()
    clean_up_as_documented(cluster, agent)
