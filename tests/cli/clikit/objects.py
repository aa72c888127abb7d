"""Kubernetes and KubeVirt objects, as `kubectl get` prints them."""
import hashlib
import json
import uuid

KI, MI, GI = 1 << 10, 1 << 20, 1 << 30


def merged(base, changes):
    result = dict(base)
    for key, value in changes.items():
        both = isinstance(value, dict) and isinstance(result.get(key), dict)
        result[key] = merged(result[key], value) if both else value
    return result


def uid_of(name):
    return str(uuid.uuid5(uuid.NAMESPACE_DNS, name))


def container_id(pod_name, container_name):
    return hashlib.sha256(f"{pod_name}/{container_name}".encode()).hexdigest()


def listed(*items):
    return {"apiVersion": "v1", "kind": "List", "items": list(items)}


def conditions(**states):
    return [{"type": name, "status": str(state)} for name, state in states.items()]


def container(cpu=None, name="app", limits=None, sidecar=False, **requests):
    requests = {key.replace("_", "-"): value for key, value in requests.items()} | ({"cpu": cpu} if cpu else {})
    resources = {"requests": requests} | ({"limits": limits} if limits else {})
    return {"name": name, "resources": resources} | ({"restartPolicy": "Always"} if sidecar else {})


def guaranteed(cpu, name="app", sidecar=False):
    return container(cpu, name, {"cpu": cpu, "memory": "1Gi"}, sidecar, memory="1Gi")


def pod(name, *containers, init=(), owner="ReplicaSet", labels=None, annotations=None, status=None, **spec):
    containers = list(containers) or [container()]

    def statuses(specs, finishes):
        return [{"name": each["name"], "containerID": "containerd://" + container_id(name, each["name"]),
                 "state": {"terminated" if finishes and "restartPolicy" not in each else "running": {}}}
                for each in specs]

    return {
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"name": name, "namespace": "ns", "uid": uid_of(name), "labels": labels or {},
                     "annotations": annotations or {},
                     "ownerReferences": [{"kind": owner, "name": name, "controller": True}] if owner else []},
        "spec": {"nodeName": "w0", "containers": containers, "initContainers": list(init)} | spec,
        "status": {"phase": "Running", "conditions": conditions(Ready=True),
                   "containerStatuses": statuses(containers, False),
                   "initContainerStatuses": statuses(init, True)} | (status or {})}


def node(name="w0", version="v1.34.1", labels=None, allocatable=None, states=None, **spec):
    return {"apiVersion": "v1", "kind": "Node", "spec": spec,
            "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name} | (labels or {})},
            "status": {"nodeInfo": {"kubeletVersion": version}, "allocatable": allocatable or {},
                       "conditions": conditions(**{"Ready": True} | (states or {}))}}


def worker(name, cpu="64", **options):
    return node(name, allocatable={"cpu": cpu, "memory": "256Gi", "pods": "250", "ephemeral-storage": "500Gi"},
                **options)


def with_report(worker_node, heartbeat="2026-01-01T12:00:00Z", **summary):
    """The Node as an agent leaves it. Its kubelet was last heard of at noon."""
    return merged(worker_node, {
        "metadata": {"annotations": {"headroom.internal/report": json.dumps({"formatVersion": 1} | summary)}},
        "status": {"conditions": [
            {"type": "Ready", "status": "True", "lastHeartbeatTime": "2026-01-01T12:00:00Z"},
            {"type": "CpuRequestsMisaccounted", "status": "False", "lastHeartbeatTime": heartbeat}]}})


def namespaced(kind, name, **parts):
    return {"kind": kind, "metadata": {"name": name, "namespace": "ns"}} | parts


def vm(name, *containers, strategy="LiveMigrate", migratable=True, volumes=(), at="w0", labels=None, **pod_options):
    """A VirtualMachineInstance and its launcher pod."""
    instance = namespaced("VirtualMachineInstance", name,
                          spec={"volumes": list(volumes)} | ({"evictionStrategy": strategy} if strategy else {}),
                          status={"nodeName": at, "conditions": conditions(Ready=True, LiveMigratable=migratable)})
    launcher = pod(name, *containers or [container("300m", memory="2Gi")], owner="VirtualMachineInstance",
                   labels={"kubevirt.io": "virt-launcher"} | (labels or {}), **pod_options)
    return [instance, merged(launcher, {"metadata": {"name": f"virt-launcher-{name}"}})]


def kubevirt(version="v1.7.0", **configuration):
    return namespaced("KubeVirt", "kubevirt", spec={"configuration": configuration},
                      status={"observedKubeVirtVersion": version})


def quota(key, hard, used, name="quota", **spec):
    return namespaced("ResourceQuota", name, spec={"hard": {key: hard}} | spec,
                      status={"hard": {key: hard}, "used": {key: used}})
