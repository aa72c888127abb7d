"""The constructed inputs of the manual's samples."""
from pathlib import Path

from clikit.cluster import cores, live_vm, with_kvm
from clikit.directory import write
from clikit.objects import GI, container, guaranteed, kubevirt, listed, merged, pod, quota, with_report, worker

CHECKOUT = Path(__file__).resolve().parents[3]
CONTROL_PLANE = "node-role.kubernetes.io/control-plane"
INCIDENT = {"signal": "nodefs.available", "started": "2026-01-01T03:12:00Z", "ended": "2026-01-01T03:17:00Z",
            "culprit": "batch/export-7xk2p", "evicted": ["shop/cart-0"]}


def within(namespace, *items):
    return [merged(item, {"metadata": {"namespace": namespace}}) for item in items]


def reporting(name, free, lost, **summary):
    summary |= cores(*free, options=["full-pcpus-only"], topologyPolicy="single-numa-node",
                     exclusiveCpusNow=sum(free) - lost, lostCpus=lost, heldBackCpus=0)
    findings = [{"id": "PhantomCpuRequest", "severity": "WARNING", "pod": f"infra/coredns-{name}"}] if lost else []
    node = with_kvm(worker(name, "14", labels={"node-role.kubernetes.io/worker": ""}))
    return with_report(node, findings=findings, requested={"cpu": str(14 - sum(free)), "memory": "16Gi"},
                       memory={"correctedAllocatableBytes": 250 * GI},
                       storage={"writableBytes": 310 * GI, "correctedAllocatableBytes": 440 * GI,
                                "allocatableBytes": 500 * GI}, **summary)


def cluster(hard_quota):
    evicted = {"phase": "Failed", "reason": "Evicted", "message": "The node was low on resource: ephemeral-storage."}
    return listed(
        reporting("w0", (6, 8), 2), reporting("w1", (4, 4), 2, incidents=[INCIDENT]), reporting("w2", (6, 8), 0),
        worker("cp0", "4", labels={CONTROL_PLANE: ""}, taints=[{"key": CONTROL_PLANE, "effect": "NoSchedule"}]),
        kubevirt(),
        *within("shop", pod("web-5d59d67564-x7k2p", container("100m")), pod("cart-0", nodeName="w1", status=evicted)),
        *within("vms", *live_vm("database"), quota("requests.cpu", hard_quota, "300m", "vm-quota")))


def manifest(name, main, namespace="default"):
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": namespace},
            "spec": {"containers": [main]}}


def deployment(name, replicas, main):
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name},
            "spec": {"replicas": replicas, "template": {"spec": {"containers": [main]}}}}


def write_inputs(directory):
    for name in ("examples", "tests"):
        (directory / name).symlink_to(CHECKOUT / name)
    (directory / "node").symlink_to(CHECKOUT / "tests/cli/recorded/numa-1.34.3-restricted-container")
    (directory / "w0.json").symlink_to(CHECKOUT / "tests/cli/recorded/preview-one-threshold/capture.json")
    (directory / "new.yaml").symlink_to(CHECKOUT / "tests/cli/recorded/preview-one-threshold/new.yaml")
    aligned = {"cpu": "4", "memory": "256Mi", "hugepages-2Mi": "384Mi", "example.com/gpu": "1"}
    dedicated = {"cpu": {"cores": 2, "dedicatedCpuPlacement": True, "isolateEmulatorThread": True},
                 "memory": {"guest": "1Gi"}, "devices": {}}
    return write(directory, {
        "cluster.yaml": cluster("600m"), "blocked.yaml": cluster("400m"),
        "large.yaml": manifest("large", guaranteed(6)), "solver.yaml": manifest("solver", guaranteed(6)),
        "router.yaml": manifest("router", {"name": "app", "resources": {"limits": aligned}}),
        "guest.yaml": {"apiVersion": "kubevirt.io/v1", "kind": "VirtualMachineInstance", "metadata": {"name": "guest"},
                       "spec": {"domain": dedicated}},
        "chart.yaml": listed(deployment("web", 8, container("250m")), deployment("solver", 5, guaranteed(6)))})
