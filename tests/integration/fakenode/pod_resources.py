"""The kubelet's PodResources API."""

from .rpc import FakeService
from .wire import encode


class FakePodResources(FakeService):
    def __init__(self, socket, allocatable_cpus):
        super().__init__(socket)
        self._entries = {}
        self._devices = []
        self.methods = {
            "/v1.PodResourcesLister/List": lambda _: {1: list(self._entries.values())},
            "/v1.PodResourcesLister/GetAllocatableResources": lambda _: {1: self._devices, 2: sorted(allocatable_cpus)},
        }

    def add_device(self, resource, name, numa):
        self._devices.append({1: resource, 2: [name], 3: {1: [{1: numa}]}})

    def add(self, pod):
        self._entries[pod.uid] = encode({1: pod.name, 2: pod.namespace, 3: [
            {1: container.name, 3: list(pod.exclusive_cpus(container))} for container in pod.containers]})

    def remove(self, pod):
        del self._entries[pod.uid]
