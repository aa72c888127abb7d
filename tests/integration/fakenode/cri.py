"""A container runtime's CRI v1."""

import collections
import json
import time

from .pods import IMAGE, SECRET
from .rpc import FakeService
from .wire import encode, string_map

CREATED = 1767225600 * 10**9


def labels(pod):
    return {"io.kubernetes.pod.name": pod.name, "io.kubernetes.pod.namespace": pod.namespace,
            "io.kubernetes.pod.uid": pod.uid}


def shares(millis):
    return max(2, millis * 1024 // 1000)


class FakeCri(FakeService):
    def __init__(self, socket, host):
        super().__init__(socket)
        self.host = host
        self.verbose_calls = collections.Counter()
        # By id: the pod, the container, and its entry in a list.
        self._sandboxes, self._containers = {}, {}
        runtime, images = "/runtime.v1.RuntimeService/", "/runtime.v1.ImageService/"
        self.methods = {
            runtime + "Version": lambda _: {1: "0.1.0", 2: host.layout.runtime, 3: "1.7.0", 4: "v1"},
            runtime + "ListPodSandbox": lambda _: {1: [entry for _, _, entry in list(self._sandboxes.values())]},
            runtime + "ListContainers": lambda _: {1: [entry for _, _, entry in list(self._containers.values())]},
            runtime + "PodSandboxStatus": self._sandbox_status,
            runtime + "ContainerStatus": self._container_status,
            runtime + "ListContainerStats": lambda _: {},
            images + "ImageFsInfo": lambda _: {1: {1: time.time_ns(), 2: {1: host.store}, 3: {1: 1 << 20}, 4: {1: 99}}},
            images + "ListImages": lambda _: {1: {1: IMAGE, 2: "localhost/app:1", 4: 1 << 19}},
        }

    def add(self, pod):
        self._sandboxes[pod.sandbox.id] = pod, pod.sandbox, encode({
            1: pod.sandbox.id, 2: {1: pod.name, 2: pod.uid, 3: pod.namespace}, 4: CREATED, 5: string_map(labels(pod)),
            6: string_map({"kubernetes.io/config.source": "file" if pod.static else "api",
                           "kubernetes.io/config.seen": "2026-01-01T00:00:00.000000000Z", "example/token": SECRET})})
        annotations = {f"io.kubernetes.container.{key}": value for key, value in {
            "hash": "5f0c1a2b", "restartCount": "0", "terminationMessagePath": "/dev/termination-log",
            "terminationMessagePolicy": "File"}.items()}
        for container in pod.containers:
            self._containers[container.id] = pod, container, encode({
                1: container.id, 2: pod.sandbox.id, 3: {1: container.name}, 4: {1: IMAGE}, 5: IMAGE, 6: 1, 7: CREATED,
                8: string_map({**labels(pod), "io.kubernetes.container.name": container.name}),
                9: string_map(annotations)})

    def remove(self, pod):
        for container in pod.containers:
            del self._containers[container.id]
        del self._sandboxes[pod.sandbox.id]

    def _status(self, request, container, info):
        if not request.get(2):
            return {1: {1: container.id}}
        self.verbose_calls[container.id] += 1
        return {1: {1: container.id}, 2: string_map({"info": json.dumps(info)})}

    def _sandbox_status(self, request):
        pod, sandbox, _ = self._sandboxes[request[1].decode()]
        parent = "/" + self.host.layout.pod_path(pod)
        resources = {"cpu_shares": shares(sum(map(pod.request_millis, pod.containers)))}
        if self.host.layout.runtime == "cri-o":
            return self._status(request, sandbox, {"runtimeSpec": {"annotations": {
                "io.kubernetes.cri-o.CgroupParent": parent,
                "io.kubernetes.cri-o.PodLinuxResources": json.dumps(resources),
                "example/token": SECRET}}})
        return self._status(request, sandbox, {
            "pid": sandbox.pid,
            "config": {"linux": {"cgroup_parent": parent, "resources": resources, "overhead": {}}},
            "runtimeSpec": {"root": {"path": "rootfs"}, "annotations": {"example/token": SECRET}}})

    def _container_status(self, request):
        pod, container, _ = self._containers[request[1].decode()]
        cpu_shares = shares(pod.request_millis(container))
        info = {"pid": container.pid, "runtimeSpec": {
            "root": {"path": "rootfs"},
            "process": {"args": [f"--password={SECRET}"], "env": [f"SETTING_{index}={SECRET}" for index in range(40)]},
            "mounts": [{"destination": f"/mount{index}", "type": "bind", "options": ["rbind", "rprivate", "ro"]}
                       for index in range(20)],
            "linux": {"resources": {"cpu": {"shares": cpu_shares}}}}}
        if self.host.layout.runtime == "cri-o":
            info["runtimeSpec"]["root"]["path"] = self.host.layer(container).removesuffix("diff") + "merged"
        else:
            info["config"] = {"envs": [{"key": "SETTING", "value": SECRET}],
                              "linux": {"resources": {"cpu_shares": cpu_shares}}}
        return self._status(request, container, info)
