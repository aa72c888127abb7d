"""A control plane with no worker, in a network namespace of its own. Its Nodes are objects with no kubelet."""
import contextlib
import signal
import time

from .api import object_path
from .control_plane import ControlPlane
from .host import tool
from .objects import manifest

ROOM = {"cpu": "8", "memory": "16Gi", "ephemeral-storage": "100Gi", "pods": "110"}


class BarePlane(ControlPlane):
    def start(self, name, program, *flags):
        self.namespace.start(name, tool(program), "--kubeconfig", self.admin_kubeconfig, "--leader-elect=false",
                             "--secure-port=0", "--kube-api-qps=500", *flags)

    def add_namespace(self, name, **labels):
        space = manifest("v1", "Namespace", name)
        space["metadata"]["labels"] = labels
        self.api.create(space)
        self.api.create(manifest("v1", "ServiceAccount", "default", name))

    def add_node(self, name, labels=None, room=None, **spec):
        room = ROOM | (room or {})
        ready = {"type": "Ready", "status": "True", "lastHeartbeatTime": time.strftime("%FT%TZ", time.gmtime())}
        node = manifest("v1", "Node", name, status={"capacity": room, "allocatable": room, "conditions": [ready]})
        node["metadata"]["labels"] = {"kubernetes.io/hostname": name, **(labels or {})}
        self.api.create(node)
        # This also removes the not-ready taint that every new Node gets.
        return self.api.patch(object_path(node), {"spec": {"taints": None, **spec}})

    def discard(self, item):
        """Delete at once, since no kubelet will confirm it."""
        self.api.delete(object_path(item) + "?gracePeriodSeconds=0")


@contextlib.contextmanager
def bare_plane(directory):
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    plane = BarePlane(directory / "run")
    try:
        plane.up()
        yield plane
    finally:
        plane.down()
