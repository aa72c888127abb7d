"""A pod of the generated node, and its object in the API."""

import hashlib
import itertools
import json
import uuid
from dataclasses import dataclass, field

# In every place where a real pod can carry a secret. It must come out nowhere.
SECRET = "s3cret-of-the-pod"
IMAGE = "sha256:" + "ab" * 32
_pids = itertools.count(10000)


def new_id():
    return hashlib.sha256(uuid.uuid4().bytes).hexdigest()


@dataclass
class Container:
    name: str
    id: str = field(default_factory=new_id)
    pid: int = field(default_factory=lambda: next(_pids))


@dataclass
class Pod:
    name: str
    namespace: str = "default"
    millis: int = 0  # each container's CPU request
    container_count: int = 1
    exclusive: tuple = ()  # makes it Guaranteed, with these CPUs in its first container
    pinned: tuple = ()  # confined to these CPUs, whatever the kubelet assigns
    static: bool = False

    def __post_init__(self):
        self.api_uid = str(uuid.uuid4())
        self.uid = uuid.uuid4().hex if self.static else self.api_uid
        self.sandbox = Container("POD")
        self.containers = [Container(f"c{index}") for index in range(self.container_count)]
        self.qos = "Guaranteed" if self.exclusive else "Burstable"

    @property
    def key(self):
        return f"{self.namespace}/{self.name}"

    def exclusive_cpus(self, container):
        return self.exclusive if container is self.containers[0] else ()

    def request_millis(self, container):
        return 1000 * len(self.exclusive_cpus(container)) or self.millis

    def resources(self, container):
        requests = {"memory": "16Mi"}
        if millis := self.request_millis(container):
            requests["cpu"] = f"{millis}m"
        return {"requests": requests, "limits": requests} if self.exclusive else {"requests": requests}

    def spec(self):
        return {
            "containers": [{
                "name": container.name,
                "image": "localhost/app:1",
                "args": [f"--password={SECRET}"],
                "env": [{"name": f"SETTING_{index}", "value": SECRET} for index in range(10)],
                "resources": self.resources(container),
                "volumeMounts": [{"name": "scratch", "mountPath": "/scratch"}],
                "readinessProbe": {"httpGet": {"path": "/", "httpHeaders": [{"name": "Token", "value": SECRET}]}},
            } for container in self.containers],
            "volumes": [{"name": "scratch", "emptyDir": {}}],
            "priority": 0,
            "tolerations": [{"key": f"node.kubernetes.io/{key}", "operator": "Exists", "effect": "NoExecute"}
                            for key in ("not-ready", "unreachable")],
        }

    def manifest(self, node_name):
        """The file from which the kubelet would have made this static pod."""
        metadata = {"name": self.name.removesuffix("-" + node_name), "namespace": self.namespace}
        return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": self.spec()}

    def api_object(self, node_name):
        annotations = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(self.spec())}
        if self.static:
            annotations.update({"kubernetes.io/config.mirror": self.uid, "kubernetes.io/config.hash": self.uid,
                                "kubernetes.io/config.source": "file"})
        owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "app", "uid": "1", "controller": True}
        fields = {f'k:{{"name":"SETTING_{index}"}}': {".": {}, "f:name": {}, "f:value": {}} for index in range(30)}
        return {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {
                "name": self.name, "namespace": self.namespace, "uid": self.api_uid,
                "labels": {"app": "app", "pod-template-hash": "5d59d67564"},
                "annotations": annotations,
                "ownerReferences": [] if self.static else [owner],
                "managedFields": [{"manager": name, "operation": "Update", "fieldsV1": fields} for name in "ab"],
            },
            "spec": {**self.spec(), "nodeName": node_name},
            "status": {
                "phase": "Running",
                "qosClass": self.qos,
                "conditions": [{"type": kind, "status": "True", "lastTransitionTime": "2026-01-01T00:00:00Z"} for kind
                               in ("PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady",
                                   "PodScheduled")],
                "containerStatuses": [{
                    "name": container.name,
                    "containerID": f"containerd://{container.id}",
                    "imageID": IMAGE,
                    "ready": True,
                    "state": {"running": {"startedAt": "2026-01-01T00:00:00Z"}},
                    "allocatedResources": self.resources(container)["requests"],
                    "resources": self.resources(container),
                } for container in self.containers],
            },
        }


def phantom(name="coredns", namespace="infra", **options):
    """A pod that runs on the default reserved CPUs, yet keeps 200m of plain request."""
    return Pod(name, namespace, millis=100, container_count=2, pinned=(0, 1), **options)
