"""What headroom-extender charges to a node, on constructed reports."""

import json
import time

import pytest
from fakenode import wait
from fakenode.extender import Extender

GI = 1 << 30
DISK = {"allocatableBytes": 450 * GI, "writableBytes": 100 * GI, "correctedAllocatableBytes": 100 * GI,
        "promisedBytes": 0}
TWO_DISKS = DISK | {"layerWritableBytes": 100 * GI, "layerPromisedBytes": 0}


def reporting(name, storage=DISK, pressure=()):
    layout = {"numaIds": [0], "numaCpus": ["0-15"], "socketCpus": ["0-15"], "threadOffsets": [1],
              "threadCpus": ["0xaaaa"]}
    summary = {"formatVersion": 1, "countedPods": "", "storage": storage,
               "cpu": {"policy": "static", "topologyPolicy": "single-numa-node", "topologyScope": "container"},
               "admission": {"layout": layout, "reservedCpus": "0-1", "freeCpus": "2-15", "devicesKnown": True,
                             "devices": [{"resource": "example.com/gpu", "masks": [1], "total": [2], "free": [2]}]}}
    amounts = {"cpu": "14", "memory": "64Gi", "ephemeral-storage": "450Gi", "pods": "110", "example.com/gpu": "2"}
    states = {"Ready": "True", "CpuRequestsMisaccounted": "False"} | dict.fromkeys(pressure, "True")
    now = time.strftime("%FT%TZ", time.gmtime())
    return {"kind": "Node",
            "metadata": {"name": name, "annotations": {"headroom.internal/report": json.dumps(summary)}},
            "status": {"capacity": amounts, "allocatable": amounts, "nodeInfo": {"kubeletVersion": "v1.34.3"},
                       "conditions": [{"type": kind, "status": status, "lastHeartbeatTime": now}
                                      for kind, status in states.items()]}}


def pod(name, limits={}, writes=None, **spec):
    return {"kind": "Pod",
            "metadata": {"name": name, "namespace": "default", "uid": name,
                         "annotations": {"headroom.internal/writes": writes} if writes else {}},
            "spec": {"containers": [{"name": "app", "resources": {"requests": limits, "limits": limits}}], **spec},
            "status": {"phase": "Running" if "nodeName" in spec else "Pending"}}


def disk(size):
    return {"ephemeral-storage": size}


def passes(extender, candidate, name="w0"):
    answer = extender.call("filter", Pod=candidate, NodeNames=[name])
    assert not answer["Error"]
    return answer["NodeNames"] == [name]


@pytest.fixture
def extender_for(make_node, stack):
    def start_extender(nodes, pods=()):
        node = make_node()
        for resource, items in (("nodes", nodes), ("pods", pods)):
            for item in items:
                node.api.store.put(resource, item)
        extender = stack.enter_context(Extender(node.kubeconfig))
        extender.await_status("/readyz")
        return extender, node.api.store
    return start_extender


@pytest.mark.parametrize("storage, phase, second", [
    (DISK, "Running", pod("second", writes="60Gi")),
    (TWO_DISKS | {"requestsWrittenBytes": 0, "layerRequestsWrittenBytes": 0}, "Running", pod("second", disk("60Gi"))),
    # A 0.2 agent does not say how much of a request is written, so there it counts only until its pod runs.
    (TWO_DISKS, "Pending", pod("second", disk("60Gi"))),
], ids=["one-disk", "a-separate-image-disk", "and-an-older-agent"])
def test_a_request_for_disk_stays_charged_once_its_pod_is_bound(extender_for, storage, phase, second):
    extender, store = extender_for([reporting("w0", storage), reporting("w1")])
    assert passes(extender, pod("first", disk("60Gi"))) and passes(extender, second, "w1")
    store.put("pods", pod("first", disk("60Gi"), nodeName="w0") | {"status": {"phase": phase}})
    # A watch keeps its order, so once w1 is full the first binding has been seen.
    store.put("pods", pod("later", writes="90Gi", nodeName="w1"))
    wait.until(lambda: not passes(extender, second, "w1"), "both bindings to be seen")
    assert not passes(extender, second)


def test_a_sparse_file_keeps_no_critical_pod_away(extender_for):
    extender, _ = extender_for([reporting("w0", DISK | {"promisedBytes": 272 * GI})])
    assert not passes(extender, pod("new", writes="60Gi"))
    assert passes(extender, pod("new", disk("1Mi"), priority=2_000_001_000, priorityClassName="system-node-critical"))


def test_declared_writes_that_cannot_be_measured_do_not_count_twice(extender_for):
    extender, _ = extender_for([reporting("w0", {"allocatableBytes": 450 * GI, "writableBytes": 40 * GI})],
                               [pod("written", writes="60Gi", nodeName="w0")])
    assert not passes(extender, pod("new", disk("41Gi")))
    assert passes(extender, pod("new", disk("1Mi")))


def test_memory_pressure_spares_a_pod_that_tolerates_it(extender_for):
    extender, _ = extender_for([reporting("w0", pressure=["MemoryPressure"])])
    gpu = {"example.com/gpu": "1"}
    assert not passes(extender, pod("new", gpu))
    assert passes(extender, pod("new", gpu, tolerations=[{"key": "node.kubernetes.io/memory-pressure",
                                                          "operator": "Exists"}]))
