"""The host root: what the kernel, the kubelet and the runtime would have put there for a set of pods."""

import json
import os
import shutil

from . import procfs, sysfs
from .cgroups import CgroupTree, Layout
from .files import cpu_list, write
from .pods import SECRET

KUBELET_PID, RUNTIME_PID = 700, 600
MEMORY_BYTES = 256 << 30
# The filesystem is the real one below the host root. However full that is, it is far from this line.
THRESHOLD_BYTES = 1 << 20


def checkpoint_checksum(default_cpus, entries):
    def go_map(mapping, show):
        return "map[" + " ".join(f"{key}:{show(value)}" for key, value in sorted(mapping.items())) + "]"

    text = (f"(*state.CPUManagerCheckpoint){{PolicyName:(string)static DefaultCPUSet:(string){default_cpus} "
            f"Entries:(map[string]map[string]string){go_map(entries, lambda inner: go_map(inner, str))} "
            "Checksum:(checksum.Checksum)0}")
    checksum = 2166136261
    for byte in text.encode():
        checksum = (checksum ^ byte) * 16777619 & 0xffffffff
    return checksum


class Host:
    """By default 8 CPUs, as 2 sockets of 2 cores, with one core reserved and `full-pcpus-only`."""

    def __init__(self, root, name, cpus=8, threads=2, reserved=(0, 1), layout=Layout(),
                 kubelet_root="/var/lib/kubelet", kubelet=None):
        self.root, self.name, self.layout, self.kubelet_root = root, name, layout, kubelet_root
        self.cpus, self.reserved = set(range(cpus)), set(reserved)
        self.pods = {}
        crio = layout.runtime == "cri-o"
        self.store = ("/var/lib/containers/storage/overlay-images" if crio
                      else "/var/lib/containerd/io.containerd.snapshotter.v1.overlayfs")
        self.kubelet = {
            "apiVersion": "kubelet.config.k8s.io/v1beta1",
            "kind": "KubeletConfiguration",
            "cgroupDriver": layout.driver,
            "cgroupRoot": "/" + layout.root,
            "staticPodPath": "/etc/kubernetes/manifests",
            "cpuManagerPolicy": "static",
            "cpuManagerPolicyOptions": {"full-pcpus-only": "true", "strict-cpu-reservation": "true"},
            "cpuManagerReconcilePeriod": "1s",
            "reservedSystemCPUs": cpu_list(reserved),
            "evictionHard": {"memory.available": "100Mi", "nodefs.available": str(THRESHOLD_BYTES)},
            "maxPods": 5000,
            **(kubelet or {}),
        }
        for directory in (self.store, "/var/log/pods", "/etc/kubernetes/manifests", f"{kubelet_root}/pods"):
            self.path(directory).mkdir(parents=True)
        self.path("/var/run").symlink_to("/run")
        sysfs.write_topology(root, cpus, threads, 2, MEMORY_BYTES)
        procfs.write_machine(root, cpus, MEMORY_BYTES)
        procfs.write_process(root, 1, ["/usr/lib/systemd/systemd"], cpu_list(self.cpus))
        procfs.write_process(root, RUNTIME_PID, ["/usr/bin/crio" if crio else "/usr/bin/containerd"],
                             cpu_list(self.cpus))
        write(self.path("/etc/kubernetes/kubelet.json"), json.dumps(self.kubelet))
        procfs.write_process(root, KUBELET_PID, [
            "/usr/bin/kubelet", "--config=/etc/kubernetes/kubelet.json", "--root-dir", kubelet_root,
            f"--hostname-override={name}"], cpu_list(self.cpus))
        self.cgroups = CgroupTree(root, layout, self.cpus)
        self._shared = self.cpus - self.reserved
        self._write_tables()

    def path(self, host_path):
        return self.root / host_path.lstrip("/")

    def pod_directory(self, pod):
        return self.path(f"{self.kubelet_root}/pods/{pod.uid}")

    def volume(self, pod):
        return self.pod_directory(pod) / "volumes/kubernetes.io~empty-dir/scratch"

    def logs(self, pod):
        return self.path(f"/var/log/pods/{pod.namespace}_{pod.name}_{pod.uid}")

    def manifest(self, pod):
        return self.path(f"/etc/kubernetes/manifests/{pod.uid}.yaml")

    def layer(self, container):
        if self.layout.runtime == "cri-o":
            return f"/var/lib/containers/storage/overlay/{container.id[::-1]}/diff"
        return f"{self.store}/snapshots/{container.pid}/fs"

    def add(self, pods):
        for pod in pods:
            self.pods[pod.uid] = pod
            write(self.volume(pod) / "data", "x" * 100)
            write(self.pod_directory(pod) / "etc-hosts", "127.0.0.1 localhost\n")
            for container in pod.containers:
                write(self.logs(pod) / container.name / "0.log", "started\n")
                write(self.path(self.layer(container)) / "tmp/pid", container.pid)
            if pod.static:
                write(self.manifest(pod), json.dumps(pod.manifest(self.name)))
        self._reconcile(pods)

    def remove(self, pods):
        for pod in pods:
            del self.pods[pod.uid]
            self.cgroups.remove(pod)
            self.manifest(pod).unlink(missing_ok=True)
            layers = [self.path(self.layer(container)).parent for container in pod.containers]
            processes = [self.path(f"/proc/{container.pid}") for container in [pod.sandbox, *pod.containers]]
            for directory in (self.pod_directory(pod), self.logs(pod), *layers, *processes):
                shutil.rmtree(directory)
        self._reconcile([])

    def hold_open(self, pod, file):
        """Makes `file`, an open file of this process, one of the pod's too."""
        link = self.path(f"/proc/{pod.containers[0].pid}/fd/{100 + file.fileno()}")
        link.symlink_to(f"/proc/{os.getpid()}/fd/{file.fileno()}")

    def _reconcile(self, new_pods):
        shared = self.cpus - self.reserved - {cpu for pod in self.pods.values() for cpu in pod.exclusive}
        changed, self._shared = shared != self._shared, shared
        for pod in self.pods.values() if changed else new_pods:
            def cpus_of(container):
                return pod.pinned or pod.exclusive_cpus(container) or shared

            procfs.write_process(self.root, pod.sandbox.pid, ["/pause"], cpu_list(pod.pinned or self.cpus))
            for container in pod.containers:
                procfs.write_process(self.root, container.pid, ["/app", f"--password={SECRET}"],
                                     cpu_list(cpus_of(container)), [f"SETTING={SECRET}"])
            self.cgroups.place(pod, cpus_of)
        self._write_tables()

    def _write_tables(self):
        entries = {pod.uid: {pod.containers[0].name: cpu_list(pod.exclusive)}
                   for pod in self.pods.values() if pod.exclusive}
        default_cpus = cpu_list(self._shared)
        write(self.path(f"{self.kubelet_root}/cpu_manager_state"), json.dumps({
            "policyName": "static", "defaultCpuSet": default_cpus, **({"entries": entries} if entries else {}),
            "checksum": checkpoint_checksum(default_cpus, entries)}))

        device = self.root.stat().st_dev
        mounts = [f"1 0 {os.major(device)}:{os.minor(device)} / / rw - ext4 /dev/root rw", self.cgroups.mount_line()]
        for container in (container for pod in self.pods.values() for container in pod.containers):
            layer = self.layer(container)
            point = (layer.removesuffix("diff") + "merged" if self.layout.runtime == "cri-o"
                     else f"/run/containerd/io.containerd.runtime.v2.task/k8s.io/{container.id}/rootfs")
            mounts.append(f"{container.pid} 1 0:{container.pid} / {point} rw,relatime shared:1 - overlay overlay "
                          f"rw,lowerdir={self.store}/snapshots/1/fs,upperdir={layer},workdir={layer}/../work")
        write(self.path("/proc/1/mountinfo"), "\n".join(mounts) + "\n")
