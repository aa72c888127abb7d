"""Two static pods run on the reserved CPUs yet keep their CPU requests, which costs Guaranteed pods a whole core."""
import json
import time

from lab.agent import CPU_CONDITION, DEFAULT_INTERVAL, DISK_CONDITION, answer, finding
from lab.objects import guaranteed, name_of, pod
from lab.scenes import SECRET, run_pinned_infra
from lab.wait import until


def capture_and_report(agent):
    """A capture, and the agent's own report on that same sample."""
    def one_sample():
        capture, report = agent.ask("capture"), agent.report()
        return answer(capture)["time"] == report["time"] and (capture.stdout, report)
    return until(one_sample, 60)


def test_phantom_requests_are_found_published_and_cleared(cluster, stage, agent, save, tmp_path, record_property):
    ready = cluster.condition("Ready")
    agent.start(interval=DEFAULT_INTERVAL)
    agent.await_condition(CPU_CONDITION, "False")
    agent.await_condition(DISK_CONDITION, "False")
    healthy = agent.report()
    assert healthy["findings"] == []
    assert agent.sources("FAILED") == set()
    assert healthy["cpu"]["exclusiveCpusNow"] == 6
    assert healthy["storage"]["allocatableBytes"] == cluster.node()["status"]["allocatable"]["ephemeral-storage"]

    mirrors = run_pinned_infra(stage, "100m")
    names = [name_of(mirror) for mirror in mirrors]
    pinned_at = time.monotonic()

    def condition_names_both():
        condition = cluster.condition(CPU_CONDITION)
        return condition["status"] == "True" and all(name in condition["message"] for name in names)
    until(condition_names_both, 60)
    record_property("phantom requests: seconds until the condition named both", round(time.monotonic() - pinned_at))

    capture, report = capture_and_report(agent)
    save("phantom-requests.json", capture)
    save("report-phantom.txt", agent.ask("report").stdout)
    assert {(each["id"], each.get("pod")) for each in report["findings"]} == {("PhantomCpuRequest", n) for n in names}
    assert "render-config-coredns" in json.dumps(finding(report, "PhantomCpuRequest", names[0]))
    expected = {"allocatableMillis": "6000", "phantomMillis": "400", "correctedAllocatableMillis": "6400",
                "exclusiveCpusNow": 4, "exclusiveCpusCorrected": 6, "largestContainerCpus": 4}
    assert {key: report["cpu"][key] for key in expected} == expected
    assert {key: agent.summary()["cpu"][key] for key in expected} == expected

    (tmp_path / "capture.json").write_text(capture)
    replay = cluster.headroom("report", "--from", tmp_path / "capture.json", "-o", "json")
    assert (replay.returncode, answer(replay)) == (1, report)
    assert SECRET not in capture

    six = stage.create(pod("six-cpus", guaranteed(6), node=None))
    assert "Insufficient cpu" in stage.await_refusal(six)
    save("fit-rejected.txt", agent.ask("fit", "-", stdin=json.dumps(pod("six-cpus", guaranteed(6)))).stdout)
    stage.remove(six)
    stage.remove(stage.run(pod("four-cpus", guaranteed(4), node=None)))
    until(lambda: all("PhantomCpuRequest" in stage.events(mirror) for mirror in mirrors), 120, "an Event on each pod")

    run_pinned_infra(stage, None)
    agent.await_condition(CPU_CONDITION, "False", 120)
    until(lambda: agent.report()["cpu"]["exclusiveCpusNow"] == 6, 60, "all six CPUs to be reported free")
    stage.run(pod("six-cpus", guaranteed(6), node=None))

    assert cluster.status("Ready") == "True"
    assert cluster.condition("Ready")["lastTransitionTime"] == ready["lastTransitionTime"]
