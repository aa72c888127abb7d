"""Upgrades from the last release and rolls back to it, as docs/install.md says."""
import json
import os
from pathlib import Path

import pytest

from lab.agent import CONFIG, CPU_CONDITION, STATE, answer, finding
from lab.control_plane import NODE
from lab.host import REPOSITORY, run
from lab.objects import guaranteed, name_of, pod
from lab.release import CURRENT, NAMESPACE, Release, await_end, await_healthy, helm, install_chart
from lab.wait import until

LAST_RELEASE = "354c38c"


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    checkout = tmp_path_factory.mktemp("last-release")
    run("git", "-C", REPOSITORY, "archive", "-o", checkout / "source.tar", LAST_RELEASE)
    run("tar", "-C", checkout, "-xf", checkout / "source.tar")
    run(checkout / "tools/deps", "build")
    if build := os.environ.get("HEADROOM_OLD_BUILD"):
        return Release(checkout, Path(build).resolve())
    run("meson", "setup", "build", cwd=checkout)
    run("ninja", "-C", "build", "headroom", "headroomd", "headroom-extender", cwd=checkout, timeout=3600)
    return Release(checkout, checkout / "build")


@pytest.fixture(scope="module", autouse=True)
def bare_worker(installed_agent):
    installed_agent.uninstall()
    yield
    installed_agent.install()


def samples(agent):
    """The history of the node's disk and of each pod's use of it: series to {time: value}."""
    series = agent.snapshot()["history"]["series"]
    return {name: dict(zip(each.get("times", []), each.get("values", []))) for name, each in series.items()}


def is_old(agent):
    return bool(agent.summary()["cpu"]["numa"])


def check_answers(cluster, agent, release, phantom):
    """This release's command line, against whichever agent runs."""
    def ask(*arguments, **options):
        return answer(cluster.run(release.build / "headroom", *arguments, "-o", "json", check=False, **options))
    socket = ["--agent", agent.worker.agent_socket]
    report = ask("report", *socket)
    assert finding(report, "PhantomCpuRequest", phantom)
    assert ask("fit", "-", *socket, stdin=json.dumps(pod("odd", guaranteed(3))))["verdict"] == "REJECTED"
    assert report["cpu"]["exclusiveCpusCorrected"] - report["cpu"]["exclusiveCpusNow"] == 2
    until(lambda: ask("nodes")["totals"]["lostCpus"] == 2, 90, "the annotation to follow the report")
    assert ask("nodes")["nodes"][0]["agent"] == "FRESH"
    assert finding(ask("report", NODE), "PhantomCpuRequest", phantom)
    for cpus, verdict in [(2, "FITS"), (3, "REJECTED")]:
        assert ask("where", "-", stdin=json.dumps(pod("worker", guaranteed(cpus), node=None)))["verdict"] == verdict


def there_and_back(cluster, stage, agent, old, upgrade, roll_back, record_property):
    await_healthy(agent)
    phantom = name_of(stage.phantom())
    raised = agent.await_condition(CPU_CONDITION, "True", 90)["lastTransitionTime"]
    until(lambda: max(map(len, samples(agent).values())) >= 3, 120, "some history")
    assert is_old(agent)
    check_answers(cluster, agent, CURRENT, phantom)
    # A series of room holds only its latest reading, and one of CPU time only the last two minutes.
    first = {name: each for name, each in samples(agent).items() if not name.startswith(("room/", "cpu/"))}

    for step, to_old in [(upgrade, False), (roll_back, True)]:
        before = samples(agent)
        step()
        until(lambda: is_old(agent) == to_old and finding(agent.report(), "PhantomCpuRequest", phantom), 180,
              f"the agent after {step.__name__}")
        after = samples(agent)
        print(before, after, sep="\n")
        for name in first:
            # The latest value of a peak can still rise.
            settled = set(list(before[name].items())[:-1])
            assert before[name].keys() <= after[name].keys() and settled <= after[name].items(), (step.__name__, name)
        record_property(f"{step.__name__}: samples kept", f"{sum(len(before[name]) for name in first)}, "
                                                          f"in {len(first)} series")
        agent.worker.run(f"test ! -e {STATE}.damaged")
        assert agent.sources("FAILED") == set()
        assert cluster.condition(CPU_CONDITION)["lastTransitionTime"] == raised
        for release in (CURRENT, old):
            check_answers(cluster, agent, release, phantom)


def test_with_helm(cluster, stage, agent, old, tmp_path, record_property):
    def await_rollout():
        cluster.kubectl("-n", NAMESPACE, "rollout", "status", "daemonset/headroom", "--timeout=240s")

    def helm_upgrade():
        helm(cluster, "upgrade", "headroom", CURRENT.chart, "--reset-then-reuse-values")
        await_rollout()
        until(lambda: "topology" in answer(cluster.headroom("report", NODE, "-o", "json")), 60, "the full report")

    def helm_rollback():
        helm(cluster, "rollback", "headroom")
        await_rollout()

    for release in (old, CURRENT):
        stage.enter_context(release.image_on(agent.worker, tmp_path))
    install_chart(stage, old)
    there_and_back(cluster, stage, agent, old, helm_upgrade, helm_rollback, record_property)
    helm(cluster, "uninstall", "headroom")
    await_end(agent)


def test_with_the_debian_package(cluster, stage, agent, old, tmp_path, record_property):
    def install(release, *options):
        # The default answer keeps an edited configuration file.
        agent.worker.run(f"apt-get install -y -o Dpkg::Options::=--force-confdef -o Dpkg::Options::=--force-confold "
                         f"{' '.join(options)} {agent.worker.share(release.package('deb', tmp_path))}")

    def apt_upgrade():
        install(CURRENT)

    def apt_downgrade():
        install(old, "--allow-downgrades")

    stage.undo("dpkg --purge headroom")
    install(old)
    agent.worker.run(f"sed -i 's/^#kubeconfig:/kubeconfig:/' {CONFIG}; systemctl restart headroomd")
    there_and_back(cluster, stage, agent, old, apt_upgrade, apt_downgrade, record_property)
