"""What real kubelets did, as kept in recorded/."""
import json
import shutil
from pathlib import Path

import pytest

from clikit.command import Answer
from clikit.directory import pods, write

RECORDED = Path(__file__).parent / "recorded"
CHECKPOINTS = ("cpu_manager_state", "memory_manager_state", "kubelet_internal_checkpoint")


def test_two_pinned_pods_cost_a_core():
    Answer("report", "--from", RECORDED / "phantom-requests").expect({
        "exit": 1, "cpu.allocatableMillis": 6000, "cpu.phantomMillis": 400, "cpu.correctedAllocatableMillis": 6400,
        "cpu.exclusiveCpusNow": 4, "cpu.exclusiveCpusCorrected": 6, "storage.allocatableBytes": 5624178270,
        "topology.cpus": 8, "topology.cores": 4, "cpu.reservedCpus": "0-1", "cpu.requestedMillis": 400,
        "signals[name=imagefs.available].threshold": [937363083], "findings[].id": ["PhantomCpuRequest"] * 2,
        "findings[].pod": ["infra/coredns-w0", "infra/keepalived-w0"]})


def test_the_kubelet_that_never_came_up_again():
    Answer("report", "--from", RECORDED / "empty-shared-pool").expect({
        "exit": 1, "cpu.phantomMillis": 0, "cpu.exclusiveCpusNow": 0,
        "findings[].id": ["KubeletRestartUnsafe", "CpusetDrift", "CpusetDrift"]})


def test_the_order_of_eviction():
    Answer("report", "--from", RECORDED / "evict-by-bytes").expect({
        "storage.pods[pod=default/in-memory-200m].countedBytes": [10522624],
        "storage.evictionOrder": [f"default/{name}" for name in (
            "low-priority-5m", "guaranteed-300m", "layer-100m", "over-request-by-50m", "in-memory-200m",
            "high-priority-400m", "within-request-500m")]})


def test_the_hidden_writer_is_seen_in_time_and_start_up_is_not():
    assert True not in Answer("forecast", RECORDED / "hidden-writer/after-start-up.csv")["points[].alert"]
    assert Answer("forecast", RECORDED / "hidden-writer/a-minute-before.csv").status == 1


@pytest.mark.parametrize("path", sorted(RECORDED.glob("*/admissions.jsonl")), ids=lambda each: each.parent.name)
def test_admissions(tmp_path, path):
    node = shutil.copytree(path.parent, tmp_path / "node")
    steps = [json.loads(line) for line in path.read_text().splitlines()]
    got = []
    for step in steps:
        write(node, pods(*step["pods"]) | {name: step[name] for name in CHECKPOINTS if name in step})
        answer = Answer("fit", "-", "--from", node, input=json.dumps(step["pod"]))
        admitted = answer["verdict"] in ("FITS", "AT_RISK")
        got.append((answer["cpus"], answer["memoryNodes"]) if admitted else answer["reasons[].code"][0])
    assert steps
    assert got == [(step["cpus"], step.get("memoryNodes", {})) if step["admitted"] else step["reason"]
                   for step in steps]
