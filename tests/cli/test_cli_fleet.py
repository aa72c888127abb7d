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
    "a node that has no agent": ([WELL, MISSING], 3),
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
    "impossible counts": with_report(worker("w0"), cpu={"lostCpus": 2000000000}),
})
def test_an_unreadable_report_is_not_well(node):
    fleet(node).expect({"exit": 3, "nodes[].agent": ["UNREADABLE"]})


def test_no_loss_is_claimed_without_a_fresh_report():
    texts = [run("nodes", "--objects", "-", input=json.dumps(listed(each))).stdout for each in (WELL, STALE)]
    assert ["Lost: 0" in text for text in texts] == [True, False]


def test_a_selector():
    assert fleet(WELL, WARNED, flags=["-l", "pool=vm"])["nodes[].name"] == ["warned"]


def losing(name, *culprits, cpus=2):
    return with_report(worker(name), cpu={"lostCpus": cpus, "cpusPerCore": 2},
                       findings=[{"id": "PhantomCpuRequest", "severity": "WARNING", "pod": each} for each in culprits])


@table("first, second, workloads", {
    "static pods": ("infra/dns-w0", "infra/dns-w1", [["infra/dns"]]),
    "a DaemonSet": ("infra/dns-x7k2p", "infra/dns-9qzvb", [["infra/dns"]]),
    "a Deployment": ("ns/api-5d59d67564-x7k2p", "ns/api-7c9f8b6d4-9qzvb", [["ns/api"]]),
    "a StatefulSet": ("ns/db-0", "ns/db-11", [["ns/db"]]),
    "two workloads": ("ns/api-proxy", "ns/api-cache", [["ns/api-cache"], ["ns/api-proxy"]]),
    "two namespaces": ("a/dns-x7k2p", "b/dns-9qzvb", [["a/dns"], ["b/dns"]]),
})
def test_one_fix_is_one_line(first, second, workloads):
    fleet(losing("w0", first), losing("w1", second)).expect({"totals.losses[].workloads": workloads})


def test_losses_come_largest_first_and_add_up():
    nodes = [losing("w0", "a/dns-w0"), losing("w1", "a/dns-w1"), losing("w2", "b/vip-w2", cpus=6), losing("w3"),
             losing("w4", "c/harmless", cpus=0), STALE]
    fleet(*nodes).expect({"totals.losses[].workloads": [["b/vip"], ["a/dns"], []], "totals.losses[].nodes": [1, 2, 1],
                          "totals.losses[].lostCores": [3, 2, 1], "totals.lostCores": 6})


def ahead(signal, minute):
    return {"signal": signal, "pressureAt": f"2026-01-01T12:{minute:02}:00Z"}


@table("summary, cell", {
    "none": ({"storage": {"writableBytes": 1}}, "-"),
    "not known": ({}, "?"),
    "disk": ({"forecasts": [ahead("nodefs.available", 5)]}, "nodefs in 5m"),
    "inodes": ({"forecasts": [ahead("imagefs.inodesFree", 5)]}, "imagefs.inodes in 5m"),
    "the sooner": ({"forecasts": [ahead("nodefs.available", 9), ahead("memory.available", 2)]}, "memory in 2m"),
    "due, but not seen to be met": ({"forecasts": [ahead("pid.available", 0)]}, "pid soon"),
    "met": ({"forecasts": [ahead("nodefs.available", 1), {"signal": "memory.available", "met": True}]}, "memory now"),
})
def test_the_pressure_column_names_the_signal(summary, cell):
    lines = run("nodes", "--objects", "-", input=json.dumps(listed(
        with_report(worker("w0"), **summary), with_report(worker("w1"), forecasts=[ahead("pid.available", 9)])))).stdout
    heading, row = (next(line for line in lines.splitlines() if line.startswith(word)) for word in ("NODE", "w0"))
    assert row[heading.index("PRESSURE"):].strip() == cell


def in_pool(name, role, **summary):
    node = worker(name, "16", labels={f"node-role.kubernetes.io/{role}": "", "zone": "a"})
    return with_report(merged(node, {"status": {"allocatable": {"hugepages-1Gi": "8Gi", "a.test/gpu": "2"}}}),
                       **summary)


def test_totals_by_pool():
    busy = {"requested": {"cpu": "4", "memory": "56Gi", "a.test/gpu": "1", "pods": "3"},
            "memory": {"correctedAllocatableBytes": 156 << 30},
            "cpu": {"cpusPerCore": 2, "exclusiveCpusNow": 8, "lostCpus": 2, "heldBackCpus": 4}}
    nodes = [in_pool("a", "du", **busy), in_pool("b", "du", **busy), in_pool("older", "du"), in_pool("c", "web")]
    assert fleet(*nodes)["totals.pools[name=du]"] == [{
        "name": "du", "nodes": 3, "countedNodes": 2, "freeCores": 8, "lostCores": 2, "heldBackCores": 4,
        "free": {"cpu": "24", "memory": "200Gi", "hugepages-1Gi": "16Gi", "a.test/gpu": "2"}}]
    fleet(*nodes, flags=["--pool-label", "zone"]).expect({"totals.pools[].name": ["a"]})


def test_a_large_fleet_lists_only_what_needs_attention():
    nodes = json.dumps(listed(WARNED, *(with_report(worker(f"well-{i}")) for i in range(60))))
    brief, whole = (run("nodes", "--objects", "-", *flags, input=nodes).stdout for flags in ([], ["--all"]))
    assert "warned" in brief and "well-" not in brief and "60 nodes with nothing to report" in brief
    assert whole.count("well-") == 60
