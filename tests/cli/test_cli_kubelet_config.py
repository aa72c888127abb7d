"""The kubelet's configuration in effect: defaults, the file in its forms, drop-ins and flags."""
from clikit.command import refusal
from clikit.directory import checkpoint, df, kubelet, pods, report, static, topology, version, write
from clikit.objects import GI, node
from clikit.table import table
from clikit.topology import machine

NODE = topology(machine()) | df()
TEN, FIFTEEN, FIVE = 10737418400, 16106128000, 5368709200  # of 100 GiB, in the kubelet's single precision
MEMORY_ONLY = {"evictionHard": {"memory.available": "500Mi"}}
BOTH = kubelet(evictionHard={"nodefs.available": "10%", "imagefs.available": "15%"})


def drop_in(name, **fields):
    return kubelet(f"kubelet.conf.d/{name}", **fields)


def flags(text):
    return {"kubelet.cmdline": text}


@table("files, nodefs, imagefs", {
    "defaults": (kubelet(), [TEN], [FIFTEEN]),
    "one signal drops the defaults": (kubelet(**MEMORY_ONLY), [], []),
    "an empty map drops them too": (kubelet(evictionHard={}), [], []),
    "merged from 1.33": (kubelet(mergeDefaultEvictionSettings=True, **MEMORY_ONLY) | version(33), [TEN], [FIFTEEN]),
    "not merged before": (kubelet(mergeDefaultEvictionSettings=True, **MEMORY_ONLY) | version(32), [], []),
    "switched off": (kubelet(evictionHard={"nodefs.available": "0%", "imagefs.available": "100%"}), [], []),
    "not switched off": (kubelet(evictionHard={"nodefs.available": "100.0%"}), [100 * GI], []),
    "a drop-in merges by key": (BOTH | drop_in("a.conf", evictionHard={"nodefs.available": "5%"}), [FIVE], [FIFTEEN]),
    "a drop-in over the defaults": (kubelet() | drop_in("a.conf", **MEMORY_ONLY), [TEN], [FIFTEEN]),
    "a drop-in alone": (drop_in("a.conf", evictionHard={"nodefs.available": "5%"}), [FIVE], []),
    "null deletes a key": (BOTH | drop_in("a.conf", evictionHard={"imagefs.available": None}), [TEN], []),
    "a flag replaces the map": (BOTH | flags("kubelet --eviction-hard=nodefs.available<1Gi"), [GI], []),
    "an empty flag": (BOTH | flags("kubelet --eviction-hard="), [], []),
    "no defaults without a main file": (flags("kubelet --v=2"), [], []),
    "a main file that was left out": (flags("kubelet --config=/etc/kubelet.yaml"), [TEN], [FIFTEEN]),
})
def test_thresholds(tmp_path, files, nodefs, imagefs):
    report(tmp_path, NODE | files).expect({"signals[name=nodefs.available].threshold": nodefs,
                                           "signals[name=imagefs.available].threshold": imagefs})


def reserving(cpus):
    return {"systemReserved": {"cpu": cpus}}


@table("files", {
    "configz": {"kubelet.json": {"kubeletconfig": reserving("2")}},
    "OpenShift": {"kubelet.yaml": {"kind": "KubeletConfig", "spec": {"kubeletConfig": reserving("2")}}},
    "drop-ins in lexical order": (kubelet(**reserving(5)) | drop_in("9.conf", **reserving(2))
                                  | drop_in("10.conf", **reserving(3))),
    "a drop-in in a subdirectory": kubelet() | drop_in("a.conf", **reserving(3)) | drop_in("b/c.conf", **reserving(2)),
    "only conf files": kubelet(**reserving(2)) | drop_in("a.yaml", **reserving(3)),
    "a flag over a drop-in": drop_in("a.conf", **reserving(3)) | flags("kubelet --system-reserved cpu=2"),
    "a map flag drops the file's keys": (kubelet(kubeReserved={"cpu": 1}, **reserving(2))
                                         | flags("kubelet --kube-reserved=memory=1Gi")),
    "the proc file": flags("/usr/bin/kubelet\0--reserved-cpus\0000,1\0"),
    "a unit": flags("ExecStart=/usr/bin/kubelet \\\n  --v=2 \\\n  --reserved-cpus='0-1'\n"),
    "no-break spaces": flags("kubelet --v=2\u00a0--reserved-cpus=0-1"),
    "kubeadm's variable": flags('KUBELET_KUBEADM_ARGS="--v=2 --reserved-cpus=0-1"\n'),
    "a unit's variable": flags('Environment="KUBELET_EXTRA_ARGS=--reserved-cpus=0-1 --v=2"\n'),
})
def test_each_form_reserves_two_cpus(tmp_path, files):
    assert report(tmp_path, NODE | files)["cpu.allocatableMillis"] == 6000


def test_each_value_names_its_source(tmp_path):
    answer = report(tmp_path, kubelet(maxPods=20) | drop_in("a.conf", podsPerCore=3) | flags("--reserved-cpus=0"))
    answer.expect({f"kubeletSettings[name={name}].source": [source] for name, source in {
        "maxPods": "kubelet.yaml", "podsPerCore": "kubelet.conf.d/a.conf", "reservedSystemCPUs": "flag",
        "cpuManagerPolicy": "default"}.items()})


@table("files, cause", {
    "policy": (kubelet(cpuManagerPolicy="Static"), "cpuManagerPolicy"),
    "CPU list": (kubelet(reservedSystemCPUs="3-1"), "reservedSystemCPUs"),
    "signal": (kubelet(evictionHard={"nodefs.free": "1%"}), "nodefs.free"),
    "percentage": (kubelet(evictionHard={"nodefs.available": "101%"}), "101%"),
    "quantity": (kubelet(kubeReserved={"memory": "1GB"}), "1GB"),
    "reserved resource": (kubelet(kubeReserved={"ephemeralStorage": "1Gi"}), "ephemeralStorage"),
    "flag": (flags("--eviction-hard=nodefs.available=1%"), "--eviction-hard"),
    "flags as a JSON list": (flags('["kubelet","--reserved-cpus=0"]'), "kubelet.cmdline"),
    "an empty command line": (flags(""), "empty"),
    "another kind": ({"kubelet.yaml": {"kind": "Config"}}, "no KubeletConfiguration"),
    "two files": (kubelet() | kubelet("kubelet.json"), "keep one"),
})
def test_what_the_kubelet_would_refuse(tmp_path, files, cause):
    assert cause in refusal("report", "--from", write(tmp_path, files))


@table("labels, partitioned, causes", {
    "OpenShift": ({"node.openshift.io/os_id": "rhel"}, False, ["StrictReservationOnOpenShift"]),
    "with workload partitioning": ({"node.openshift.io/os_id": "rhel"}, True, []),
    "another kubelet": ({}, False, []),
})
def test_who_refuses_a_checkpoint_under_strict_reservation(tmp_path, labels, partitioned, causes):
    files = (topology(machine(cores=4)) | static("0-1", "strict-cpu-reservation") | checkpoint("2-7") | pods()
             | {"node.json": node(version="v1.36.2", labels=labels)})
    pinning = {"openshift-workload-pinning": {"management": {"cpuset": "0-1"}}} if partitioned else {}
    report(tmp_path, files | pinning).expect({"findings[id=KubeletRestartUnsafe].cause": causes})
