"""`headroom nodes --objects`."""
import json

from clikit.command import Answer, run
from clikit.objects import listed, merged, with_report, worker
from clikit.table import table

PHANTOM = {"cpu": {"lostCpus": 2, "cpusPerCore": 2}, "findings": [{"id": "PhantomCpuRequest", "severity": "WARNING"}]}
WELL = with_report(worker("well"))
MISSING = worker("missing")
WARNED = with_report(worker("warned", labels={"pool": "vm"}), **PHANTOM)
STALE = with_report(worker("stale"), "2026-01-01T10:00:00Z", **PHANTOM)
FILLING = with_report(worker("filling"), findings=[{"id": "DiskPressureForecast", "severity": "WARNING"}],
                      forecasts=[{"signal": "nodefs.available", "pressureAt": "2026-01-01T12:05:00Z"}])
BROKEN = with_report(worker("broken"), findings=[{"id": "KubeletRestartUnsafe", "severity": "CRITICAL"}])


def fleet(*nodes, flags=()):
    return Answer("nodes", "--objects", "-", *flags, input=json.dumps(listed(*nodes)))


def test_worst_first_with_totals_of_fresh_reports_only():
    fleet(WELL, MISSING, STALE, WARNED, FILLING, BROKEN).expect({
        "nodes[].name": ["broken", "filling", "warned", "stale", "missing", "well"],
        "nodes[].secondsToPressure": [300], "totals.lostCores": 1, "totals.staleAgents": 1, "totals.missingAgents": 1})


@table("nodes, status", {
    "well": ([WELL], 0),
    "a node that has no agent": ([WELL, MISSING], 0),
    "a finding": ([WELL, STALE, WARNED], 1),
    "a stale agent": ([WELL, STALE], 3),
    "no agent at all": ([MISSING], 3),
    "a failed source": ([with_report(worker("w0"), failedSources=["pods"])], 3),
})
def test_exit_status(nodes, status):
    assert fleet(*nodes).status == status


@table("node", {
    "not JSON": merged(WELL, {"metadata": {"annotations": {"headroom.internal/report": "{"}}}),
    "a later format": with_report(worker("w0"), formatVersion=2),
    "impossible counts": with_report(worker("w0"), cpu={"numa": [{"cpus": 2000000000}]}),
})
def test_an_unreadable_report_is_not_well(node):
    fleet(node).expect({"exit": 3, "nodes[].agent": ["UNREADABLE"]})


def test_no_loss_is_claimed_without_a_fresh_report():
    texts = [run("nodes", "--objects", "-", input=json.dumps(listed(each))).stdout for each in (WELL, STALE)]
    assert ["Lost: 0" in text for text in texts] == [True, False]


def test_a_selector():
    assert fleet(WELL, WARNED, flags=["-l", "pool=vm"])["nodes[].name"] == ["warned"]
