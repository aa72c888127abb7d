"""The pods' cgroup tree, in the layouts of the kubelet's drivers and the runtimes."""

import shutil
from dataclasses import dataclass

from .files import cpu_list, write_all


@dataclass(frozen=True)
class Layout:
    driver: str = "systemd"
    runtime: str = "containerd"
    root: str = ""  # the kubelet's cgroupRoot, without its slash
    crun: bool = False  # processes sit in a child named "container"
    version: int = 2

    def path(self, *names):
        names = [self.root, *names] if self.root else list(names)
        if self.driver == "cgroupfs":
            return "/".join(names)
        names = [name.replace("-", "_") for name in names]
        return "/".join("-".join(names[:depth + 1]) + ".slice" for depth in range(len(names)))

    def pod_path(self, pod):
        return self.path("kubepods", *([] if pod.qos == "Guaranteed" else [pod.qos.lower()]), f"pod{pod.uid}")

    def child_name(self, name):
        if self.driver == "cgroupfs":
            return f"crio-{name}" if self.runtime == "cri-o" else name
        return f"crio-{name}.scope" if self.runtime == "cri-o" else f"cri-containerd-{name}.scope"


class CgroupTree:
    def __init__(self, root, layout, cpus):
        self.layout, self.cpus = layout, cpus
        self.mount = root / "sys/fs/cgroup"
        if layout.version == 1:
            write_all(self.mount / "memory", {"memory.usage_in_bytes": 1 << 30, "memory.stat": "total_inactive_file 0"})
            self.mount /= "cpuset"
        self._write(self.mount, cpus, [1], memory_bytes=1 << 30)
        for names in ([], ["kubepods"], ["kubepods", "burstable"], ["kubepods", "besteffort"]):
            if path := layout.path(*names):
                self._write(self.mount / path, cpus, [], memory_bytes=1 << 29)

    def mount_line(self):
        if self.layout.version == 1:
            return "30 1 0:26 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset"
        return "30 1 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw"

    def _write(self, directory, cpus, pids, memory_bytes=1 << 20):
        members = "\n".join(map(str, pids))
        if self.layout.version == 1:
            write_all(directory, {"cpuset.cpus": cpu_list(cpus), "cgroup.procs": members, "tasks": members})
            return
        write_all(directory, {
            "cgroup.controllers": "cpuset cpu io memory pids",
            "cgroup.procs": members,
            "cgroup.threads": members,
            "cpuset.cpus": "",
            "cpuset.cpus.effective": cpu_list(cpus),
            "cpu.stat": "usage_usec 1000000\nuser_usec 600000\nsystem_usec 400000",
            "memory.current": memory_bytes,
            "memory.stat": f"anon {memory_bytes}\nfile 0\nshmem 0\ninactive_file 0\nactive_file 0",
            "pids.current": max(1, len(pids)),
        })

    def use_memory(self, memory_bytes):
        """Sets the whole node's working set."""
        self._write(self.mount, self.cpus, [1], memory_bytes)

    def count_kills(self, pod, kills):
        """At the pod's own limit. They are the node's only ones."""
        events = f"oom {kills}\noom_kill {kills}"
        write_all(self.mount / self.layout.pod_path(pod), {"memory.events": events, "memory.events.local": events})
        write_all(self.mount / self.layout.path("kubepods"), {"memory.events": events, "memory.events.local": "oom 0"})

    def place(self, pod, cpus_of):
        """`cpus_of(container)` gives each container's effective cpuset."""
        directory = self.mount / self.layout.pod_path(pod)
        whole = pod.pinned or self.cpus
        self._write(directory, whole, [])
        for container in pod.containers:
            child = directory / self.layout.child_name(container.id)
            self._write(child, cpus_of(container), [] if self.layout.crun else [container.pid])
            if self.layout.crun:
                self._write(child / "container", cpus_of(container), [container.pid])
        if self.layout.runtime == "cri-o":
            self._write(directory / f"crio-{pod.sandbox.id}", whole, [])
            self._write(directory / self.layout.child_name(f"conmon-{pod.containers[0].id}"), whole, [pod.sandbox.pid])
        else:
            self._write(directory / self.layout.child_name(pod.sandbox.id), whole, [pod.sandbox.pid])

    def remove(self, pod):
        shutil.rmtree(self.mount / self.layout.pod_path(pod))
