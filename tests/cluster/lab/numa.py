"""The worker with the Memory Manager on, huge pages, and three kinds of device."""
import json
from pathlib import Path

from .host import tool
from .stage import KUBELET_CONFIG, NODE_PATH
from .wait import until

ROOT = "/var/lib/kubelet"
STATES = ["cpu_manager_state", "memory_manager_state", "device-plugins/kubelet_internal_checkpoint"]
HUGEPAGES = [96, 160]  # of 2 MiB, by NUMA node
NIC, GPU, KEY = "example.com/nic", "example.com/gpu", "example.com/key"
DEVICES = {NIC: [0, 0, 1, 1, 1], GPU: [1], KEY: [None] * 3}
MEMORY_MANAGER = {"memoryManagerPolicy": "Static", "kubeReserved": {"memory": "400Mi"},
                  "reservedMemory": [{"numaNode": 0, "limits": {"memory": "500Mi"}}]}
POD_RESOURCES = """syntax = "proto3"; package v1;
service PodResourcesLister { rpc GetAllocatableResources(Empty) returns (Allocatable); }
message Empty {}
message Node { int64 ID = 1; }
message Topology { repeated Node nodes = 1; }
message Devices { string resource_name = 1; repeated string device_ids = 2; Topology topology = 3; }
message Allocatable { repeated Devices devices = 1; repeated int64 cpu_ids = 2; }"""


def set_hugepages(counts):
    return "\n".join(f"echo {count} >/sys/devices/system/node/node{node}/hugepages/hugepages-2048kB/nr_hugepages"
                     for node, count in enumerate(counts))


def allocatable_resources(worker):
    """The kubelet's GetAllocatableResources, as JSON."""
    worker.write("/run/api.proto", POD_RESOURCES)
    return worker.output(f"{worker.share(tool('grpcurl'))} -plaintext -import-path /run -proto api.proto "
                         f"unix://{ROOT}/pod-resources/kubelet.sock v1.PodResourcesLister/GetAllocatableResources")


def equip(stage):
    """Huge pages and device plugins, until the stage is closed. The kubelet sees the pages once it restarts."""
    plugins = stage.worker.share(Path(__file__).with_name("device_plugins.py"))
    stage.callback(stage.api.patch, NODE_PATH + "/status",
                   {"status": {key: dict.fromkeys(DEVICES) for key in ("capacity", "allocatable")}})
    stage.reconfigure_kubelet()
    stage.undo(f"systemctl stop plugins; rm -f {ROOT}/{STATES[2]}\n" + set_hugepages([0, 0]))
    stage.worker.run(set_hugepages(HUGEPAGES))
    stage.worker.run(f"systemd-run --collect --unit plugins -p Restart=always "
                     f"python3 {plugins} '{json.dumps(DEVICES)}'")


def configure(stage, **settings):
    stage.edit_kubelet_config(**MEMORY_MANAGER, **settings)
    stage.restart_idle_kubelet()

    def offers_all():
        offered = [each["resourceName"] for each in json.loads(allocatable_resources(stage.worker)).get("devices", [])]
        allocatable = stage.cluster.node()["status"]["allocatable"]
        return allocatable["hugepages-2Mi"] == f"{2 * sum(HUGEPAGES)}Mi" and all(
            offered.count(name) == len(nodes) == int(allocatable.get(name, 0)) for name, nodes in DEVICES.items())
    until(offers_all, 300, every=3)


def read_states(worker):
    texts = worker.run(f"cd {ROOT}; for file in {' '.join(STATES)}; do cat $file; echo; done").stdout.splitlines()
    return {Path(name).name: text for name, text in zip(STATES, texts)}


def node_files(stage):
    """The part of a node directory that pods do not change."""
    node = stage.cluster.node()
    status = {key: node["status"][key] for key in ("capacity", "allocatable")}
    status["nodeInfo"] = {"kubeletVersion": node["status"]["nodeInfo"]["kubeletVersion"]}
    return {"topology.xml": stage.worker.run("lstopo-no-graphics --no-io --disallowed --of xml -").stdout,
            "kubelet.yaml": stage.worker.run(f"cat {KUBELET_CONFIG}").stdout,
            "node.json": json.dumps({"kind": "Node", "metadata": {"name": node["metadata"]["name"]}, "status": status}),
            "pod-resources-allocatable.json": json.dumps(json.loads(allocatable_resources(stage.worker)))}
