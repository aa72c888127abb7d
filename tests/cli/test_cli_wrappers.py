"""The kubelet's settings inside a distribution's own file, and pod templates inside custom resources."""
from clikit.cluster import FINISHED, as_input
from clikit.command import Answer, refusal
from clikit.directory import kubelet, pods, topology, write
from clikit.objects import container, worker
from clikit.table import table
from clikit.topology import machine

FIFTY = {"maxPods": 50}
GROUPS = {"kind": "ClusterConfig", "nodeGroups": [{"name": "a", "kubeletExtraConfig": {"maxPods": 20}},
                                                  {"name": "b", "kubeletExtraConfig": FIFTY}]}


def preview(directory, document, *flags, by=Answer):
    write(directory, {"new.yaml": document})
    node = write(directory / "node", topology(machine()) | kubelet() | pods())
    return by("preview", directory / "new.yaml", "--from", node, *flags)


@table("document, flags", {
    "kubeadm": ({"kind": "ConfigMap", "data": {"kubelet": "kind: KubeletConfiguration\nmaxPods: 50"}}, []),
    "Talos": ({"machine": {"kubelet": {"extraConfig": FIFTY}}}, []),
    "nodeadm": ({"kind": "NodeConfig", "spec": {"kubelet": {"config": FIFTY}}}, []),
    "eksctl": (GROUPS, ["--part", "b"]),
    "Karpenter": ({"kind": "EC2NodeClass", "spec": {"kubelet": FIFTY}}, []),
    "k3s": ({"kubelet-arg": ["max-pods=50"]}, []),
    "k0s": ({"kind": "ClusterConfig", "spec": {"workerProfiles": [{"name": "a", "values": FIFTY}]}}, []),
    "GKE": ({"kubeletConfig": FIFTY}, []),
})
def test_settings_are_found(tmp_path, document, flags):
    preview(tmp_path, document, *flags).expect({"verdict": "SAFE", "nodes[].after.pods": [50]})


def test_it_asks_which_of_several(tmp_path):
    assert "--part" in preview(tmp_path, GROUPS, by=refusal)


def test_another_wrapper_is_refused_with_the_way_out(tmp_path):
    assert "configz" in preview(tmp_path, {"kind": "MachinePool", "spec": {"kubelet": FIFTY}}, by=refusal)


TEMPLATE = {"spec": {"containers": [container(1)]}}


@table("kind, spec, replicas", {
    "Ray": ("RayCluster", {"headGroupSpec": {"template": TEMPLATE}, "workerGroupSpecs": [
        {"groupName": "gpu", "replicas": 2, "numOfHosts": 2, "template": TEMPLATE}]}, [1, 4]),
    "LeaderWorkerSet": ("LeaderWorkerSet", {"replicas": 2, "leaderWorkerTemplate": {
        "size": 3, "leaderTemplate": TEMPLATE, "workerTemplate": TEMPLATE}}, [2, 4]),
    "JobSet": ("JobSet", {"replicatedJobs": [{"name": "a", "replicas": 2, "template": {
        "spec": {"parallelism": 3, "template": TEMPLATE}}}]}, [6]),
    "Kubeflow": ("PyTorchJob", {"pytorchReplicaSpecs": {"Worker": {"replicas": 3, "template": TEMPLATE}}}, [3]),
    "Argo Rollouts": ("Rollout", {"replicas": 5, "template": TEMPLATE}, [5]),
})
def test_templates_are_counted_in_a_directory(tmp_path, kind, spec, replicas):
    write(tmp_path, {"a/new.yaml": {"apiVersion": "a.test/v1", "kind": kind, "metadata": {"name": "a"}, "spec": spec}})
    Answer("plan", tmp_path, "--objects", "-", input=as_input(FINISHED, worker("w0"))).expect(
        {"verdict": "FITS", "workloads[].placed": replicas})
