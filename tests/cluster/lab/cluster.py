"""The control plane and the worker together."""
import fcntl
import os
from pathlib import Path

from .control_plane import NODE, ControlPlane
from .guests import GUEST
from .host import kubelet_of
from .image import Image
from .wait import until
from .worker import Worker

MARKER = "headroom-cluster.lock"


class Cluster(ControlPlane):
    def __init__(self):
        self.state = Path(os.environ.get("HEADROOM_CLUSTER_DIR", "/var/tmp/headroom-cluster")).resolve()
        super().__init__(self.state / "run")
        self.image = Image(self.state / GUEST.name)
        self.worker = Worker(self, self.image)

    def lock(self):
        """Claim the state directory until the returned file is closed."""
        if os.geteuid() != 0:
            raise RuntimeError("the cluster needs root, for its network namespace and its disk image")
        self.state.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self.state.stat().st_uid != 0 or (any(self.state.iterdir()) and not (self.state / MARKER).exists()):
            raise RuntimeError(f"{self.state} is not the cluster's own; name a new directory in HEADROOM_CLUSTER_DIR")
        file = open(self.state / MARKER, "w")
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise RuntimeError(f"another run is using {self.state}; name another in HEADROOM_CLUSTER_DIR") from None
        return file

    def is_up(self):
        return all(self.namespace.pid(name) for name in ["etcd", "apiserver", "qemu", "ssh"])

    def up(self):
        self.down()
        self.image.build()
        try:
            super().up()
            self.start_controllers()
            self.worker.boot()
            until(self.is_schedulable, 400, "the node to be ready")
        except BaseException:
            self.down()
            raise

    def use_kubelet(self, version):
        """Swap the worker's kubelet, for as long as the cluster is up."""
        if self.kubelet_version() == version:
            return
        minor = version.split(".")[1]
        self.worker.run(f"""systemctl stop kubelet; install {self.worker.share(kubelet_of(version))} /usr/local/bin/
            rm -f /var/lib/kubelet/*_manager_state
            if [ {minor} -lt 33 ]; then sed -i /strict-cpu-reservation/d /etc/kubernetes/kubelet.yaml; fi
            systemctl start kubelet""")
        until(lambda: self.kubelet_version() == version and self.is_schedulable(), 300, f"the kubelet {version}")

    def kubelet_version(self):
        return self.node()["status"]["nodeInfo"]["kubeletVersion"].removeprefix("v")

    def node(self):
        return self.api.get(f"/api/v1/nodes/{NODE}")

    def condition(self, name):
        """One of the worker's conditions, or {} when it has none of that type."""
        return next((each for each in self.node()["status"]["conditions"] if each["type"] == name), {})

    def status(self, name):
        return self.condition(name).get("status")

    def is_schedulable(self):
        return self.status("Ready") == "True" and not self.node()["spec"].get("taints")
