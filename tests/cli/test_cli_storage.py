"""`headroom report`: disks, signals and the order of eviction. The answers are model-labelled."""
from clikit.directory import df, filesystem, kubelet, pods, report, summary, usage, version
from clikit.objects import GI, MI, container, guaranteed, pod
from clikit.table import table

TEN, FIFTEEN = 10737418400, 16106128000  # of 100 GiB, in the kubelet's single precision
HALF = 50 * GI
LARGE = (200 * GI, 150 * GI)
IMAGEFS_ONLY = kubelet(evictionHard={"imagefs.available": "15%", "memory.available": "100Mi"})


@table("files, want", {
    "imagefs draws the line on one filesystem": (
        df() | pods() | kubelet(kubeReserved={"ephemeral-storage": "1Gi"}, systemReserved={"ephemeral-storage": "1Gi"}),
        {"storage.allocatableBytes": 94489280352, "storage.writableBytes": HALF - FIFTEEN,
         "storage.correctedAllocatableBytes": HALF - FIFTEEN, "findings": []}),
    "equal is not met": (df(FIFTEEN), {"exit": 0, "signals[name=imagefs.available].met": [False]}),
    "a byte less is": (df(FIFTEEN - 1), {"exit": 1, "findings[].id": ["DiskPressureForecast"],
                                         "findings[].severity": ["CRITICAL"], "storage.writableBytes": 0}),
    "a soft threshold is a line too": (
        df() | kubelet(evictionSoft={"nodefs.available": "30Gi"}, evictionSoftGracePeriod={"nodefs.available": "1m"}),
        {"storage.writableBytes": 20 * GI, "signals[name=nodefs.available].threshold": [TEN]}),
    "imagefs guards a shared device": (df() | IMAGEFS_ONLY, {"findings": [], "storage.allocatableBytes": 100 * GI}),
    "but not another": (df(mounts={"/var/lib/containerd": LARGE}) | IMAGEFS_ONLY,
                        {"findings[].id": ["NoDiskThreshold"], "storage.writableBytes": HALF}),
    "inodes guard no bytes": (df() | kubelet(evictionHard={"nodefs.inodesFree": "5%", "memory.available": "100Mi"}),
                              {"findings[].id": ["NoDiskThreshold"]}),
    "logs and volumes on their own devices": (
        df(mounts={"/var/log": LARGE, "/var/lib/kubelet/pods": LARGE}),
        {"exit": 1, "findings[].id": ["UnwatchedFilesystem"]}),
    "logs that were moved": (df(mounts={"/var/log": LARGE}) | kubelet(podLogsDir="/logs"), {"findings": []}),
    "logs on imagefs": (df(mounts={"/var/lib/kubelet": LARGE}), {"findings": [], "storage.layout": "split-disk"}),
    "logs on imagefs with a summary too": (
        df(mounts={"/var/lib/kubelet": LARGE}) | summary(nodefs=filesystem(*LARGE), imagefs=filesystem(100 * GI, HALF)),
        {"findings": [], "storage.layout": "split-disk"}),
    "another root": (df(mounts={"/data/pods": LARGE}) | {"kubelet.cmdline": "kubelet --root-dir=/data/"},
                     {"findings[].id": ["UnwatchedFilesystem"]}),
    "a mount with a like name": (df(mounts={"/var/lib/kube": LARGE}), {"storage.layout": "single"}),
    "split-image": (
        summary(imagefs=filesystem(*LARGE), containerfs=filesystem(100 * GI, HALF)),
        {"storage.layout": "split-image", "storage.writableBytes": HALF - TEN,
         "signals[name=containerfs.available].threshold": [TEN]}),
    "inodes": (summary(nodefs=filesystem(100 * GI, HALF, inodes_free=327679)),
               {"signals[name=nodefs.inodesFree].threshold": [327680], "signals[name=nodefs.inodesFree].met": [True],
                "findings[].id": ["DiskPressureForecast"]}),
    "fewer signals in 1.28": (summary() | version(28), {"signals[name=imagefs.inodesFree].threshold": [],
                                                        "signals[name=containerfs.available].name": []}),
    "memory and PIDs": (
        summary(memory={"availableBytes": 99 * MI, "workingSetBytes": GI}, rlimit={"maxpid": 1000, "curproc": 400}),
        {"signals[name=memory.available].met": [True], "signals[name=pid.available].available": [600],
         "signals[name=pid.available].threshold": []}),
    "what pods hold is theirs": (
        summary(usage("p", layer=GI, logs=GI)) | pods(pod("p")),
        {"storage.correctedAllocatableBytes": 2 * GI + HALF - FIFTEEN, "storage.pods[].countedBytes": [2 * GI]}),
    "which needs no specs": (summary(usage("p", layer=GI)), {"storage.correctedAllocatableBytes": GI + HALF - FIFTEEN}),
    "df tells like disks apart": (df(mounts={"/var/lib/containerd": (100 * GI, HALF)}) | summary(),
                                  {"storage.layout": "split-disk"}),
    "unknown without a summary": (df() | pods(pod("p")), {"storage.correctedAllocatableBytes": None}),
})
def test_disks(tmp_path, files, want):
    report(tmp_path, kubelet() | files).expect(want)


@table("endpoint, mount", {
    "containerd": ("", "/var/lib/containerd"),
    "CRI-O": ("", "/var/lib/containers"),
    "k3s": ("unix:///run/k3s/containerd/containerd.sock", "/var/lib/rancher"),
    "RKE2": ("unix:///run/k3s/containerd/containerd.sock", "/var/lib/rancher/rke2"),
    "k0s": ("unix:///run/k0s/containerd.sock", "/var/lib/k0s/containerd"),
    "Docker": ("unix:///var/run/cri-dockerd.sock", "/var/lib/docker"),
})
def test_each_runtime_on_its_own_disk(tmp_path, endpoint, mount):
    report(tmp_path, kubelet(containerRuntimeEndpoint=endpoint) | df(mounts={mount: LARGE})).expect({
        "storage.layout": "split-disk", "storage.writableBytes": HALF - TEN,
        "signals[name=containerfs.available].threshold": [2 * FIFTEEN]})


def requesting(name, size, **spec):
    return pod(name, container(ephemeral_storage=size), **spec)


RANKED = {"a": (-1, 0, 500), "b": (-1, 0, 50), "c": (1, 100, 600), "d": (1, 100, 150),
          "e": (-1, 1024, 800), "f": (-1, 1024, 200), "g": (1, 1024, 800), "h": (1, 1024, 200)}
WITH_SIDECAR = (pods(requesting("s", "1Gi", init=[container(name="side", sidecar=True, ephemeral_storage="2Gi")]),
                     requesting("t", "1Gi")) | summary(usage("s", 2560 * MI), usage("t", 1025 * MI)))
MIXED = pods(pod("l"), pod("v", volumes=[{"name": "scratch", "emptyDir": {}}]))
MIXED_USE = usage("l", layer=3 * GI), usage("v", layer=MI, scratch=GI)
TIGHT, ROOMY = filesystem(300 * GI, 46 * GI), filesystem(*LARGE)


@table("files, order", {
    "excess then priority then size": (
        pods(*(requesting(name, f"{request}Mi", priority=priority) for name, (priority, request, _) in RANKED.items()))
        | summary(*(usage(name, used * MI) for name, (_, _, used) in RANKED.items())), "abcdefgh"),
    "no stats first and QoS no help": (
        pods(pod("g", guaranteed(1)), pod("b"), pod("p", priority=1000), pod("c", priority=2000000000),
             pod("s", annotations={"kubernetes.io/config.mirror": "hash"}))
        | summary(usage("g", 2 * GI), usage("b", GI), usage("s", 9 * GI), usage("c", 9 * GI)), "pgb"),
    "inodes less a request in bytes": (
        pods(requesting("x", "1Gi"), pod("y"))
        | summary(usage("x", 2 * GI, inodes=900000), usage("y", inodes=10), nodefs=filesystem(100 * GI, HALF, 400000)),
        "yx"),
    "a sidecar up to 1.33": (WITH_SIDECAR | version(33), "st"),
    "a sidecar from 1.34": (WITH_SIDECAR | version(34), "ts"),
    "pod-level resources void the request": (
        pods(requesting("z", "9Gi", resources={"requests": {"cpu": 1}}), pod("a"))
        | summary(usage("z", GI), usage("a", MI)), "za"),
    "claims and memory volumes do not count": (
        pods(pod("a", volumes=[{"name": "ram", "emptyDir": {"medium": "Memory"}},
                               {"name": "claim", "persistentVolumeClaim": {}}]), pod("b"))
        | summary(usage("a", 1, ram=GI, claim=GI), usage("b", MI)), "ba"),
    "split-disk nodefs counts volumes": (
        MIXED | summary(*MIXED_USE, nodefs=TIGHT, imagefs=ROOMY), "vl"),
    "split-disk imagefs counts layers": (MIXED | summary(*MIXED_USE, imagefs=TIGHT), "lv"),
    "split-image imagefs counts nothing": (
        pods(requesting("a", "2Gi"), requesting("b", "1Gi"))
        | summary(usage("a", 9 * GI), usage("b", 1), nodefs=ROOMY, imagefs=TIGHT, containerfs=ROOMY), "ba"),
})
def test_order_of_eviction(tmp_path, files, order):
    assert report(tmp_path, kubelet() | files)["storage.evictionOrder"] == [f"ns/{name}" for name in order]
