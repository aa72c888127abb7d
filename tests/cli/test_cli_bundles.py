"""Support bundles of each layout, as directories and as archives. They are constructed, and model-labelled."""
import gzip
import io
import json
import shutil
import tarfile

import pytest

from clikit.cluster import budget, says
from clikit.command import Answer, refusal
from clikit.directory import summary, write
from clikit.objects import GI, MI, container, guaranteed, listed, merged, node, pod, worker
from clikit.table import table

ALWAYS_THERE = ["default", "kube-node-lease", "kube-public", "kube-system"]
NODES = [worker("w0", "8"), worker("w1", "2")]
LOAD = pod("load", container(6))
PROBE = json.dumps(pod("probe", container(2), nodeName=""))


def bare(item):
    return {key: value for key, value in item.items() if key not in ("kind", "apiVersion")}


def typed(kind, *items):
    return {"kind": kind + "List", "apiVersion": "v1", "items": [bare(each) for each in items] or None}


def by_namespace(pattern, spaces=ALWAYS_THERE):
    return {pattern.format(each): typed("Pod") for each in spaces} | {pattern.format("ns"): typed("Pod", LOAD)}


def one_each(pattern, items):
    return {pattern.format(each["metadata"]["name"]): each for each in items}


DUMP = {"nodes.json": typed("Node", *NODES), "ns/load/logs.txt": "{"} | by_namespace("{}/pods.json")
TROUBLESHOOT = {"top/cluster-resources/nodes.json": typed("Node", *NODES), "top/version.yaml": {"version": 1},
                "top/cluster-resources/custom-resources/nodes.longhorn.io/a.yaml": [
                    {"apiVersion": "longhorn.io/v1beta2", "kind": "Node", "metadata": {"name": "w0"}}],
                **by_namespace("top/cluster-resources/pods/{}.json")}
GATHER = one_each("image/cluster-scoped-resources/core/nodes/{}.yaml", NODES) | {
    "image/cluster-scoped-resources/config.openshift.io/nodes/cluster.yaml":
        {"apiVersion": "config.openshift.io/v1", "kind": "Node", "metadata": {"name": "cluster"}}}
INSIGHTS = one_each("config/node/{}.json", NODES) | {"config/pod/ns/load.json": LOAD}


def where(path, **options):
    return Answer("where", "-", "--objects", path, input=PROBE, **options)


@table("files, whole", {
    "a dump of all namespaces": (DUMP, True),
    "a dump of two": ({"nodes.json": DUMP["nodes.json"]} | by_namespace("{}/pods.json", ["kube-system"]), False),
    "troubleshoot": (TROUBLESHOOT, True),
    "with a namespace left out": (TROUBLESHOOT | {"top/cluster-resources/namespaces.json": typed(
        "Namespace", {"metadata": {"name": "shop"}})}, False),
    "a must-gather": (GATHER | by_namespace("image/namespaces/{}/core/pods.yaml", []), False),
    "insights": ({path: bare(item) for path, item in INSIGHTS.items()}, False),
    "a manifest that was saved in it": (INSIGHTS | {"probe.yaml": pod("probe", nodeName="")}, False),
    "an error in place of a list": (DUMP | {"kube-system/pods.json": {"kind": "Status", "code": 403}}, False),
    "files of kubectl get": ({"nodes.yaml": listed(*NODES), "all/pods.yaml": listed(LOAD)}, True),
})
@pytest.mark.parametrize("packing", [None, "gztar", "xztar", "zip"])
def test_each_layout(tmp_path, files, whole, packing):
    path = write(tmp_path / "bundle", files)
    if packing:
        path = shutil.make_archive(tmp_path / "packed", packing, path)
    fleet = Answer("nodes", "--objects", path)
    assert sorted(fleet["nodes[].name"]) == ["w0", "w1"] and says(fleet, "notes", "partial") != whole
    where(path).expect({"verdict": "FITS", "replicas": 2} if whole else {"verdict": "UNKNOWN"})
    too_large = json.dumps(pod("probe", container(3), nodeName=""))
    Answer("where", "-", "--objects", path, input=too_large).expect({"verdict": "REJECTED"})


@pytest.mark.parametrize("spaces, verdict", [(4, "FITS"), (1, "UNKNOWN")])
def test_a_dump_as_one_stream(tmp_path, spaces, verdict):
    logs = '==== START logs for container app of pod ns/load ====\n{"a": [\n==== END logs for container app ====\n'
    lists = [typed("Node", *NODES), *[typed("ReplicationController"), typed("Pod")] * spaces, typed("Pod", LOAD)]
    write(tmp_path, {"dump.txt": "\n".join(json.dumps(each, indent=4) for each in lists) + "\n" + logs})
    where(tmp_path / "dump.txt").expect({"verdict": verdict})


@table("files, named, verdict", {
    "one that no command reads": ({"top/a.yaml": "apiVersion: ["}, "top/a.yaml", "FITS"),
    "a list of pods": ({"top/cluster-resources/pods/shop.json": "{"}, "pods/shop.json", "UNKNOWN"),
    "redacted, beside its JSON": ({"top/cluster-resources/pods/ns.yaml": "a: ***HIDDEN***"}, None, "FITS"),
})
def test_an_unreadable_file(tmp_path, files, named, verdict):
    answer = where(write(tmp_path, TROUBLESHOOT | files))
    assert answer["verdict"] == verdict and says(answer, "notChecked", f"{named} cannot be read") == bool(named)


@table("files, verdict", {
    "no list": ({}, "UNKNOWN"),
    "an empty one": ({"top/cluster-resources/pod-disruption-budgets/ns.json": typed("PodDisruptionBudget")},
                     "COMPLETES"),
    "a budget": ({"top/config/pdbs/ns/a.json": bare(budget(selector={}))}, "BLOCKED"),
})
def test_budgets_that_were_not_collected_are_unknown(tmp_path, files, verdict):
    roomy = {"top/cluster-resources/nodes.json": typed("Node", worker("w0"), worker("w1"))}
    Answer("drain", "w0", "--objects", write(tmp_path, TROUBLESHOOT | roomy | files)).expect({"verdict": verdict})


def test_requests_and_the_stats_summary(tmp_path):
    write(tmp_path, TROUBLESHOOT | {"top/node-metrics/w0.json": summary()["stats-summary.json"]})
    Answer("nodes", "--objects", tmp_path).expect({"nodes[name=w0].report.requested.cpu": [6]})
    Answer("report", "w0", "--objects", tmp_path).expect(
        {"cpu.requestedMillis": 6000, "storage.devices[].availableBytes": [50 * GI]})


def packed(files, **links):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
        for name, target in links.items():
            entry = tarfile.TarInfo(name + ".json")
            entry.type, entry.linkname = tarfile.SYMTYPE, str(target)
            archive.addfile(entry)
    return buffer.getvalue()


def test_no_link_is_followed_and_nothing_is_unpacked(tmp_path):
    write(tmp_path, {"outside.json": worker("outside")})
    write(tmp_path, {"in/a.tgz": packed({"../escaped.json": json.dumps(worker("w0"))}, link=tmp_path / "outside.json"),
                     "in/dir/w0.json": worker("w0")})
    (tmp_path / "in/dir/link.json").symlink_to(tmp_path / "outside.json")
    for name in ("a.tgz", "dir"):
        Answer("nodes", "--objects", name, cwd=tmp_path / "in").expect({"nodes[].name": ["w0"]})
    assert not (tmp_path / "escaped.json").exists()


def test_an_archive_that_is_cut_short_or_too_large(tmp_path):
    whole = packed({f"{i}.json": json.dumps(worker(f"w{i}")) for i in range(4000)})
    huge = tarfile.TarInfo("huge.log")
    huge.size = 33 * GI
    write(tmp_path, {"cut.tgz": whole[:len(whole) // 2], "huge.tar": huge.tobuf(tarfile.GNU_FORMAT) + bytes(1024)})
    assert "cut short" in refusal("nodes", "--objects", tmp_path / "cut.tgz")
    assert "unpacks to more than" in refusal("nodes", "--objects", tmp_path / "huge.tar")


def sysinfo(padding=0):
    """8 CPUs in 4 cores on two NUMA nodes, and one more CPU that is offline."""
    files = {"proc/meminfo": f"MemTotal: {16 * MI} kB\n", "sys/devices/system/cpu/cpu8/online": "0\n"}
    for cpu in range(8):
        files[f"sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list"] = f"{cpu & ~1}-{cpu | 1}\n"
        files[f"sys/devices/system/cpu/cpu{cpu}/topology/physical_package_id"] = f"{cpu // 4}\n"
    for numa in range(2):
        folder = f"sys/devices/system/node/node{numa}/"
        files |= {folder + "cpulist": f"{4 * numa}-{4 * numa + 3}\n", folder + "distance": "10 20\n",
                  folder + "meminfo": f"Node {numa} MemTotal: {8 * MI} kB\n",
                  folder + "hugepages/hugepages-1048576kB/nr_hugepages": "1\n" + " " * padding}
    return packed(files)


OPENSHIFT = merged(node(labels={"node.openshift.io/os_id": "rhcos", "du": ""},
                        allocatable={"cpu": "6", "memory": f"{14 * 1024 - 1100}Mi", "pods": "250"}),
                   {"metadata": {"annotations": {
                       "machineconfiguration.openshift.io/currentConfig": "rendered-a-du-1f"}},
                    "status": {"capacity": {"management.workload.openshift.io/cores": "8k"}}})
PROFILE = {"kind": "PerformanceProfile", "metadata": {"name": "du"}, "spec": {
    "cpu": {"reserved": "0-1", "isolated": "2-7"}, "nodeSelector": {"du": ""},
    "numa": {"topologyPolicy": "single-numa-node"}}}
POOL = [{"kind": "MachineConfigPool", "metadata": {"name": "a-du", "labels": {"role": "du"}}},
        {"kind": "KubeletConfig", "metadata": {"name": "du"}, "spec": {
            "machineConfigPoolSelector": {"matchLabels": {"role": "du"}},
            "kubeletConfig": {"cpuManagerPolicy": "static", "reservedSystemCPUs": "0-1",
                              "cpuManagerPolicyOptions": {"full-pcpus-only": "true"}}}}]
COREDNS = pod("coredns-w0", container("200m", "coredns", memory="1Mi"), init=[container(name="render")],
              annotations={"kubernetes.io/config.source": "file", "target.workload.openshift.io/management": "{}"})


def must_gather(settings, affinity=(0, 1), others=()):
    return {"image/cluster-scoped-resources/core/nodes/w0.yaml": OPENSHIFT,
            "image/cluster-scoped-resources/settings/all.yaml": listed(*settings),
            "image/namespaces/ns/core/pods.yaml": listed(COREDNS, pod("db", guaranteed(2))),
            "image/nodes/w0/sysinfo.tgz": sysinfo(),
            "image/nodes/w0/podresources.json": {"pod_resources": [
                {"name": "db", "namespace": "ns", "containers": [{"name": "app", "cpu_ids": [2, 3], "memory": [
                    {"memory_type": "memory", "size": GI, "topology": {"nodes": [{"ID": 0}]}}]}]}]},
            "image/nodes/w0/pods_info.json": [{"namespace": "ns", "name": each} for each in ("coredns-w0", "db",
                                                                                             *others)],
            "image/nodes/w0/cpu_affinities.json": [{"process": "/usr/bin/coredns", "affinity": affinity}]}


@pytest.mark.parametrize("damage", [lambda whole: whole[:-20], lambda whole: whole[:60] + b"?" + whole[61:],
                                    lambda whole: gzip.compress(gzip.decompress(whole)[:520]),
                                    lambda _: sysinfo(padding=70_000)],
                         ids=["cut-short", "a-wrong-byte", "tar-cut-short", "a-file-too-large"])
def test_a_damaged_sysinfo_is_named(tmp_path, damage):
    write(tmp_path, must_gather([PROFILE]) | {"image/nodes/w0/sysinfo.tgz": damage(sysinfo())})
    assert says(Answer("nodes", "--objects", tmp_path), "notes", "sysinfo.tgz cannot be read")


@pytest.mark.parametrize("settings", [[PROFILE], POOL], ids=["a-profile", "a-kubelet-config"])
def test_a_must_gather_shows_phantom_requests_with_no_agent(tmp_path, settings):
    write(tmp_path, must_gather(settings))
    Answer("report", "w0", "--objects", tmp_path).expect({
        "exit": 1, "topology": {"cpus": 8, "cores": 4, "sockets": 2, "numaNodes": 2}, "cpu.assignedCpus": "2-3",
        "findings[].pod": ["ns/coredns-w0"], "findings[].cause": ["RewriteAbandoned"], "cpu.exclusiveCpusNow": 2,
        "cpu.exclusiveCpusCorrected": 4})
    Answer("nodes", "--objects", tmp_path).expect({"exit": 1, "totals.lostCores": 1})
    odd = json.dumps(pod("odd", guaranteed(3), nodeName=""))
    Answer("where", "-", "--objects", tmp_path, input=odd).expect({"groups[].code": ["SMTAlignmentError"]})
    where(tmp_path).expect({"verdict": "FITS"})


def test_a_must_gathers_memory_by_numa_node(tmp_path):
    Answer("report", "w0", "--objects", write(tmp_path, must_gather([PROFILE]))).expect(
        {"numa[].resources[name=memory].free": [6 * GI - 1100 * MI, 7 * GI]})


def test_a_pod_that_runs_anywhere_is_no_phantom(tmp_path):
    write(tmp_path, must_gather([PROFILE], affinity=list(range(8))))
    Answer("report", "w0", "--objects", tmp_path).expect({"exit": 0, "cpu.phantomMillis": 0})


def test_a_node_with_pods_that_were_not_gathered_is_unknown(tmp_path):
    where(write(tmp_path, must_gather([PROFILE], others=["tenant"]))).expect({"verdict": "UNKNOWN"})


def test_a_profile_is_previewed_on_a_must_gather(tmp_path):
    write(tmp_path, {"new.yaml": merged(PROFILE, {"spec": {"cpu": {"reserved": "0-5", "isolated": "6-7"}}})})
    Answer("preview", tmp_path / "new.yaml", "--objects", write(tmp_path / "bundle", must_gather([PROFILE]))).expect({
        "exit": 1, "nodes[].kubeletStarts": [True], "nodes[].after.cpuMillis": [2000],
        "nodes[].after.memoryBytes": [14 * GI - 1100 * MI], "nodes[].displacedPods[]": ["ns/db"]})
