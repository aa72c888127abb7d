"""One node as a whole: its host root, its runtime, its kubelet's socket and its API server, kept in step."""

import os
import shutil
import tempfile
from pathlib import Path

from .api import FakeApi
from .cri import FakeCri
from .host import MEMORY_BYTES, Host
from .pki import Authority
from .pod_resources import FakePodResources

NAME = "w0"
READY = {"type": "Ready", "status": "True", "reason": "KubeletReady", "lastHeartbeatTime": "2026-01-01T00:00:00Z"}


def node_object(host, name=NAME):
    disk = os.statvfs(host.root)
    disk_bytes = disk.f_blocks * disk.f_frsize
    capacity = {"cpu": len(host.cpus), "memory": MEMORY_BYTES, "ephemeral-storage": disk_bytes,
                "pods": host.kubelet["maxPods"]}
    allocatable = {**capacity, "cpu": len(host.cpus - host.reserved), "memory": MEMORY_BYTES - (100 << 20),
                   "ephemeral-storage": max(0, disk_bytes - int(host.kubelet["evictionHard"]["nodefs.available"]))}
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "uid": f"uid-of-{name}", "labels": {"kubernetes.io/hostname": name},
                     "annotations": {"example/note": "not ours"}},
        "spec": {},
        "status": {
            "capacity": {key: str(value) for key, value in capacity.items()},
            "allocatable": {key: str(value) for key, value in allocatable.items()},
            "conditions": [READY],
            "nodeInfo": {"kubeletVersion": "v1.34.3"},
        },
    }


class Node:
    def __init__(self, *pods, parent=None, cri_socket="/run/containerd/containerd.sock", **host_options):
        # Not pytest's tmp_path: that is too long for the path of a socket.
        self.directory = Path(tempfile.mkdtemp(prefix="hr", dir=parent))
        self.host = Host(self.directory / "host", NAME, **host_options)
        self.authority = Authority(self.directory / "pki")
        self.api = FakeApi(self.authority)
        self.api.store.put("nodes", node_object(self.host))
        self.kubeconfig = self.directory / "kubeconfig"
        self.kubeconfig.write_text(self.api.kubeconfig())
        self.cri = FakeCri(self.host.path(cri_socket), self.host)
        self.pod_resources = FakePodResources(self.host.path(f"{self.host.kubelet_root}/pod-resources/kubelet.sock"),
                                              self.host.cpus - self.host.reserved)
        self.cri.start()
        self.pod_resources.start()
        self.add(*pods)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for server in (self.api, self.cri, self.pod_resources):
            server.stop()
        shutil.rmtree(self.directory)

    def add(self, *pods):
        self.host.add(pods)
        for pod in pods:
            self.cri.add(pod)
            self.pod_resources.add(pod)
            self.api.store.put("pods", pod.api_object(NAME))

    def remove(self, *pods):
        for pod in pods:
            self.cri.remove(pod)
            self.pod_resources.remove(pod)
            self.api.store.delete("pods", pod.name, pod.namespace)
        self.host.remove(pods)

    def object(self):
        return self.api.store.get("nodes", NAME)

    def condition(self, kind):
        """The Node's condition, or {}."""
        return next((item for item in self.object()["status"]["conditions"] if item["type"] == kind), {})

    def published_statuses(self, kind):
        """Every status that was ever sent for a condition, refused writes included."""
        return [condition.get("status") for request in self.api.calls("patch", "nodes/status")
                for condition in request.body.get("status", {}).get("conditions", []) if condition["type"] == kind]
