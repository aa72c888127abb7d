"""What real kubelets did, as kept in recorded/."""
import json
import shutil
from pathlib import Path

import pytest

from clikit.command import Answer
from clikit.directory import pods, write

RECORDED = Path(__file__).parent / "recorded"


def test_two_pinned_pods_cost_a_core():
    Answer("report", "--from", RECORDED / "phantom-requests").expect({
        "exit": 1, "cpu.allocatableMillis": 6000, "cpu.phantomMillis": 400, "cpu.correctedAllocatableMillis": 6400,
        "cpu.exclusiveCpusNow": 4, "cpu.exclusiveCpusCorrected": 6, "storage.allocatableBytes": 5624178270,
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


@pytest.mark.parametrize("case", ["admit-half-core-reserved", "admit-single-numa", "admit-whole-cores-restricted"])
def test_admissions(tmp_path, case):
    node = shutil.copytree(RECORDED / case, tmp_path / "node")
    steps = [json.loads(line) for line in (node / "admissions.jsonl").read_text().splitlines()]
    got = []
    for step in steps:
        write(node, pods(*step["pods"]) | {"cpu_manager_state": step["cpu_manager_state"]})
        answer = Answer("fit", "-", "--from", node, input=json.dumps(step["pod"]))
        got.append(answer["cpus"] if answer["verdict"] in ("FITS", "AT_RISK") else answer["reasons[].code"][0])
    assert steps and got == [step["cpus"] if step["admitted"] else step["reason"] for step in steps]


@pytest.mark.parametrize("case", ["numa-1.29.4-restricted-pod", "numa-1.31.4-best-effort-pod",
                                  "numa-1.34.3-restricted-container", "admit-crio-partitioned-1.36",
                                  "admit-crio-pod-scope-1.36"])
def test_admissions_with_memory_and_devices(tmp_path, case):
    node = shutil.copytree(RECORDED / case, tmp_path / "node")
    steps = [json.loads(line) for line in (node / "admissions.jsonl").read_text().splitlines()]
    got = []
    for step in steps:
        states = ("cpu_manager_state", "memory_manager_state", "kubelet_internal_checkpoint")
        write(node, pods(*step["pods"]) | {name: step[name] for name in states if name in step})
        answer = Answer("fit", "-", "--from", node, input=json.dumps(step["pod"]))
        admitted = answer["verdict"] in ("FITS", "AT_RISK")
        got.append((answer["cpus"], answer["memoryNodes"]) if admitted else answer["reasons[].code"][0])
    assert steps
    assert got == [(step["cpus"], step["memoryNodes"]) if step["admitted"] else step["reason"] for step in steps]
