"""A generated cluster at Kubernetes' stated limits: 5,000 nodes and 150,000 pods. No two nodes are alike."""
import json
import random
import time

GIB = 1 << 30
CORES = 48  # on two NUMA nodes, with two threads each
PODS_PER_NODE = 30


def node_name(index):
    return f"worker-{index:05}.zone-{index % 3}.example.test"


def summary(rng, memory_manager):
    cores = [core for core in range(2, CORES) if rng.random() < 0.6]
    admission = {
        "layout": {"numaIds": [0, 1], "numaCpus": ["0-23,48-71", "24-47,72-95"], "threadOffsets": [CORES],
                   "socketCpus": ["0-23,48-71", "24-47,72-95"], "threadCpus": ["48-95"]},
        "reservedCpus": "0-1,48-49", "freeCpus": hex(sum((1 + (1 << CORES)) << core for core in cores)),
        "options": ["full-pcpus-only"], "devicesKnown": True,
        "devices": [{"resource": "example.com/nic", "masks": [1, 2], "total": [8, 8],
                     "free": [rng.randrange(9), rng.randrange(9)]}]}
    if memory_manager:
        admission |= {"memoryPolicy": "Static", "memoryCells": [1, 2], "memory": [
            {"resource": "memory", "allocatable": [250 * GIB] * 2,
             "free": [rng.randrange(20_000, 250_000) << 20 for _ in range(2)]}]}
    return {"formatVersion": 1, "admission": admission,
            "cpu": {"policy": "static", "topologyPolicy": "single-numa-node", "topologyScope": "container"},
            "storage": {"allocatableBytes": 450 * GIB, "writableBytes": rng.randrange(5, 300) * GIB,
                        "correctedAllocatableBytes": 380 * GIB, "promisedBytes": 0}}


def node(index, memory_manager=False):
    resources = {"cpu": "92", "memory": "500Gi", "ephemeral-storage": "450Gi", "pods": "250", "example.com/nic": "16"}
    labels = {"kubernetes.io/hostname": node_name(index), "kubernetes.io/os": "linux",
              "topology.kubernetes.io/zone": f"zone-{index % 3}", "kubevirt.io/schedulable": "true",
              **{f"feature.node.kubernetes.io/cpu-cpuid.FEATURE{each}": "true" for each in range(25)}}
    now = time.strftime("%FT%TZ", time.gmtime())
    return {"apiVersion": "v1", "kind": "Node",
            "metadata": {"name": node_name(index), "uid": f"node-{index}", "labels": labels, "annotations": {
                "headroom.internal/report": json.dumps(summary(random.Random(index), memory_manager))}},
            "status": {"capacity": resources, "allocatable": resources, "nodeInfo": {"kubeletVersion": "v1.34.3"},
                       "conditions": [{"type": kind, "status": status, "lastHeartbeatTime": now}
                                      for kind, status in (("Ready", "True"), ("CpuRequestsMisaccounted", "False"))]}}


def pod(number, node_index, resources=None, **spec):
    """One of 3,000 workloads' pods. A third are Guaranteed, with a fraction of a CPU."""
    app = f"app-{number % 2999}"
    amounts = {"cpu": f"{100 + number % 2999 % 400}m", "memory": f"{256 + number % 2999}Mi"}
    resources = resources or {"requests": amounts, **({"limits": amounts} if number % 2999 % 3 == 0 else {})}
    return {"apiVersion": "v1", "kind": "Pod",
            "metadata": {"name": f"{app}-5d8f7c9b6d-{number:06}", "namespace": f"team-{number % 2999 % 200}",
                         "uid": f"00000000-0000-4000-8000-{number:012}", "resourceVersion": str(number),
                         "labels": {"app": app, "pod-template-hash": "5d8f7c9b6d"},
                         "ownerReferences": [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "uid": app,
                                              "name": f"{app}-5d8f7c9b6d", "controller": True}]},
            "spec": {**({} if node_index is None else {"nodeName": node_name(node_index)}),
                     "containers": [{"name": "app", "image": f"images.example.test/{app}:1.2.3", "resources": resources,
                                     "env": [{"name": f"SETTING_{each}", "value": "on"} for each in range(5)]}],
                     "tolerations": [{"key": f"node.kubernetes.io/{key}", "operator": "Exists", "effect": "NoExecute",
                                      "tolerationSeconds": 300} for key in ("not-ready", "unreachable")], **spec},
            "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}],
                       "containerStatuses": [{"name": "app", "state": {"running": {}},
                                              "containerID": f"containerd://{number:064x}"}]}}
