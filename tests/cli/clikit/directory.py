"""The files of a node directory. Each builder gives {name: content}, so that they combine with `|`."""
import json

import yaml

from clikit.command import Answer
from clikit.objects import GI, container_id, listed, node, uid_of
from clikit.topology import topology_xml

# From the cgroup mount to a container's processes: {u} is the pod's UID with underscores.
LAYOUTS = {
    "containerd with systemd": "kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod{u}.slice/"
                               "cri-containerd-{id}.scope",
    "containerd with cgroupfs": "kubepods/burstable/pod{uid}/{id}",
    "CRI-O with cgroupfs": "kubepods/burstable/pod{uid}/crio-{id}",
    "CRI-O with systemd": "kubepods.slice/kubepods-pod{u}.slice/crio-{id}.scope",
    "CRI-O with crun": "kubepods.slice/kubepods-pod{u}.slice/crio-{id}.scope/container",
    "kind with systemd": "kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-burstable.slice/"
                         "kubelet-kubepods-burstable-pod{u}.slice/cri-containerd-{id}.scope",
    "kind with cgroupfs": "kubelet/kubepods/burstable/pod{uid}/{id}",
}


def write(directory, files):
    for name, content in files.items():
        if not isinstance(content, (str, bytes)):
            content = yaml.safe_dump(content) if name.endswith((".yaml", ".conf")) else json.dumps(content)
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return directory


def report(directory, files):
    return Answer("report", "--from", write(directory, files))


def topology(sockets, **options):
    return {"topology.xml": topology_xml(sockets, **options)}


def kubelet(file="kubelet.yaml", **fields):
    return {file: {"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"} | fields}


def static(reserved, *options, **fields):
    return kubelet(cpuManagerPolicy="static", reservedSystemCPUs=reserved,
                   cpuManagerPolicyOptions={option: "true" for option in options}, **fields)


def pods(*items):
    return {"pods.json": listed(*items)}


def version(minor):
    return {"node.json": node(version=f"v1.{minor}.2")}


def checkpoint(shared, policy="static", checksum=0, **by_pod):
    entries = {uid_of(name): containers for name, containers in by_pod.items()}
    return {"cpu_manager_state": {"policyName": policy, "defaultCpuSet": shared, "entries": entries,
                                  "checksum": checksum}}


def cgroups(online, layout="containerd with systemd", **by_pod):
    files = {"cgroup/cgroup.controllers": "cpuset cpu memory\n", "cgroup/cpuset.cpus.effective": online + "\n"}
    for name, containers in by_pod.items():
        uid = uid_of(name)
        for each, cpus in containers.items():
            path = LAYOUTS[layout].format(uid=uid, u=uid.replace("-", "_"), id=container_id(name, each))
            files[f"cgroup/{path}/cpuset.cpus.effective"] = cpus + "\n"
    return files


def df(root_free=50 * GI, mounts=None):
    """A root of 100 GiB, and further devices as {mount point: (size, free)}."""
    rows = ["Filesystem 1B-blocks Used Available Use% Mounted on"]
    for letter, (point, (size, free)) in zip("abcdef", ({"/": (100 * GI, root_free)} | (mounts or {})).items()):
        rows.append(f"/dev/sd{letter} {size} {size - free} {free} 50% {point}")
    return {"df.txt": "\n".join(rows) + "\n"}


def filesystem(size, free, inodes_free=6000000):
    return {"capacityBytes": size, "availableBytes": free, "inodes": 6553600, "inodesFree": inodes_free}


def usage(name, layer=0, logs=0, inodes=1, **volumes):
    return {"podRef": {"name": name, "namespace": "ns", "uid": uid_of(name)},
            "containers": [{"name": "app", "rootfs": {"usedBytes": layer, "inodesUsed": inodes},
                            "logs": {"usedBytes": logs}}],
            "volume": [{"name": volume, "usedBytes": size} for volume, size in volumes.items()]}


def summary(*pod_usage, nodefs=filesystem(100 * GI, 50 * GI), imagefs=None, containerfs=None, **gauges):
    runtime = {"imageFs": imagefs or nodefs, "containerFs": containerfs or imagefs or nodefs}
    return {"stats-summary.json": {"node": {"nodeName": "w0", "fs": nodefs, "runtime": runtime} | gauges,
                                   "pods": list(pod_usage)}}
