"""Every answer fits 100 columns, with names as long as real clusters have them."""
from clikit.cluster import budget, vm_manifest
from clikit.command import run
from clikit.directory import cgroups, static, summary, topology, usage, write
from clikit.objects import GI, container, guaranteed, kubevirt, listed, merged, pod, quota, vm, with_report, worker
from clikit.table import table
from clikit.topology import machine

NODES = [f"ip-10-128-{n}-214.ap-southeast-2.compute.internal" for n in (101, 102, 103)]
SPACE = "openshift-monitoring"
POD = "prometheus-operator-admission-webhook-5d59d67564-x7k2p"
VM = "windows-server-2022-finance-reporting"
FINDINGS = [{"id": each, "severity": "WARNING", "pod": f"{SPACE}/{POD}"}
            for each in ("PhantomCpuRequest", "DiskPressureForecast", "KubeletRestartUnsafe")]
INCIDENT = {"signal": "nodefs.available", "started": "2026-01-01T11:00:00Z", "ended": "2026-01-01T11:05:00Z",
            "culprit": f"{SPACE}/{POD}", "evicted": [f"{SPACE}/evicted-{POD}"]}


def housed(*items):
    return [merged(each, {"metadata": {"namespace": SPACE}}) for each in items]


def cluster(*more):
    nodes = [with_report(worker(name), findings=FINDINGS, incidents=[INCIDENT],
                         cpu={"lostCpus": 12, "cpusPerCore": 2}, storage={"writableBytes": 123 * GI},
                         forecasts=[{"signal": "imagefs.inodesFree", "pressureAt": "2026-01-01T12:14:00Z"}])
             for name in NODES[:2]]
    evicted = {"phase": "Failed", "reason": "Evicted", "message": "The node was low on resource: ephemeral-storage."}
    return listed(*nodes, worker(NODES[2]), kubevirt("v1.5.2"), *housed(
        pod(POD, labels={"app": "web"}, nodeName=NODES[0]), *vm(VM, at=NODES[0], nodeName=NODES[0]),
        pod("pending-" + POD, container(99), nodeName="", status={"phase": "Pending"}),
        pod("evicted-" + POD, nodeName=NODES[0], status=evicted), *more))


def files():
    stalling = [each for i in range(40) for each in vm(f"{VM}-{i}", at=NODES[0], nodeName=NODES[0])]
    used = merged(usage(POD, GI, scratch=GI), {"podRef": {"namespace": SPACE}})
    return (topology(machine(2, 32)) | static("0-1", "full-pcpus-only") | summary(used)
            | cgroups("0-127", **{POD: {"app": "0-1"}})
            | {"pods.json": listed(*housed(pod(POD, container("400m")))), "well.json": cluster(),
               "blocked.json": cluster(budget(name=VM), quota("requests.cpu", "1", "1", VM), *stalling),
               "new.json": housed(pod(POD, guaranteed(3)))[0], "vm.json": vm_manifest(cpu={"cores": 4}),
               "series.csv": "time,available_bytes,capacity_bytes\n1,20,100\n2,10,100\n"})


@table("command", {
    "report": "report --from .",
    "verbose": "report -v --from .",
    "fit": "fit new.json --from .",
    "fit a VM": "fit vm.json --from .",
    "forecast": "forecast series.csv",
    "nodes": "nodes --objects well.json",
    "a drain that completes": f"drain {NODES[0]} --objects well.json",
    "several nodes": f"drain {NODES[0]} {NODES[1]} --objects well.json",
    "a blocked drain": f"drain {NODES[0]} --objects blocked.json",
    "each": "drain --each --objects blocked.json",
    "where": "where new.json --objects well.json",
    "Pending": f"explain {SPACE}/pending-{POD} --objects well.json",
    "evicted": f"explain {SPACE}/evicted-{POD} --objects well.json",
})
def test_an_answer_fits(tmp_path, command):
    done = run(*command.split(), cwd=write(tmp_path, files()))
    assert done.stdout and not done.stderr
    # A patch that is to be copied stays on one line.
    assert [line for line in done.stdout.splitlines() if len(line) > 100 and "'[{" not in line] == []


@table("command", {name: name for name in "report capture fit where explain forecast nodes drain cleanup".split()})
def test_help_fits(command):
    lines = run(command, "--help").stdout.splitlines()
    assert lines and [line for line in lines if len(line) > 100] == []
