"""What is not modelled or not known is said, and what ordinary pods use is modelled. The answers are model-labelled."""
import itertools
import json

import pytest

from clikit.cluster import FINISHED, as_input, drain, says, vm_manifest, web, with_cores, with_kvm
from clikit.command import Answer, refusal
from clikit.directory import write
from clikit.objects import container, guaranteed, listed, merged, namespaced, pod, worker
from clikit.table import table

TWO = [worker("w0", "8"), worker("w1", "8", labels={"zone": "east"})]
GPU = {"name": "app", "resources": {"limits": {"example.com/gpu": "1"}}}


@pytest.fixture
def where(tmp_path):
    def ask(manifest, items):
        return Answer("where", write(tmp_path, {"new.json": manifest}) / "new.json", "--objects", "-",
                      input=as_input(*items, FINISHED))
    return ask


def new(*containers, **spec):
    return pod("new", *containers, nodeName="", **spec)


def of_cluster(kind, name, **fields):
    return {"kind": kind, "metadata": {"name": name}, **fields}


def mounting(claim):
    return {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": claim}}]}


def bound(name, **spec):
    return [namespaced("PersistentVolumeClaim", name, spec={"volumeName": name, **spec}),
            of_cluster("PersistentVolume", name, spec={"csi": {"driver": "disk.csi"}})]


def limit(node, count):
    return of_cluster("CSINode", node, spec={"drivers": [{"name": "disk.csi", "allocatable": {"count": count}}]})


GPU_CLASS = of_cluster("DeviceClass", "gpu", spec={"extendedResourceName": "example.com/gpu"})
NOT_MODELLED = {
    "a resource claim": ({"resourceClaims": [{"name": "gpu"}]}, [], "resource claims"),
    "a gang": ({"schedulingGroup": {"podGroupName": "g"}}, [], "spec.schedulingGroup"),
    "a volume in the tree": ({"volumes": [{"name": "v", "rbd": {"image": "i"}}]}, [], "spec.volumes.rbd"),
    "a GPU that a DeviceClass serves": ({"containers": [GPU]}, [GPU_CLASS], "example.com/gpu"),
}


@table("spec, items, words", NOT_MODELLED)
def test_what_is_not_modelled_is_unknown_and_named(where, spec, items, words):
    def with_spec(item):
        return item | {"spec": item["spec"] | spec}
    for targets in ([worker("w1")], [with_cores(worker("w1"), 8)]):
        answer = where(with_spec(new()), targets + items)
        answer.expect({"exit": 3, "verdict": "UNKNOWN"})
        assert words in answer["groups[].message"][0]
        answer = drain([with_spec(web())] + items, targets=targets)
        assert answer["verdict"] == "UNKNOWN" and says(answer, "unknown", words)
        tainted = worker("cp", taints=[{"key": "control-plane", "effect": "NoSchedule"}])
        waiting = with_spec(new()) | {"status": {"phase": "Pending"}}
        Answer("explain", "ns/new", "--objects", "-", input=as_input(tainted, waiting, *targets, *items)).expect(
            {"exit": 3, "reasons": []})


@table("manifest, words", {
    "a claim": (vm_manifest(spec={"resourceClaims": [{"name": "gpu"}]}), "resource claims"),
    "a field that changes its launcher": (vm_manifest(spec={"utilityVolumes": [{"name": "a"}]}), "utilityVolumes"),
})
def test_a_vm_too(where, manifest, words):
    answer = where(manifest, [with_kvm(TWO[0])])
    assert answer["verdict"] == "UNKNOWN" and words in answer["groups[].message"][0]


KATA = of_cluster("RuntimeClass", "kata", overhead={"podFixed": {"cpu": "2"}},
                  scheduling={"nodeSelector": {"zone": "east"}, "tolerations": [{"key": "kata", "operator": "Exists"}]})
NOMINATED = pod("urgent", container(7), nodeName="", priority=5) | {
    "status": {"phase": "Pending", "nominatedNodeName": "w0"}}
ZONAL = of_cluster("StorageClass", "zonal", provisioner="disk.csi", volumeBindingMode="WaitForFirstConsumer",
                   allowedTopologies=[{"matchLabelExpressions": [{"key": "zone", "values": ["east"]}]}])
UNBOUND = namespaced("PersistentVolumeClaim", "a", spec={"storageClassName": "zonal"})
STATEFUL = {"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": "db"}, "spec": {
    "template": {"spec": {"containers": [container(1)]}},
    "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": {"storageClassName": "zonal"}}]}}


@table("manifest, items, want", {
    "a RuntimeClass": (
        new(container(2), runtimeClassName="kata"),
        [TWO[0], merged(TWO[1], {"spec": {"taints": [{"key": "kata", "effect": "NoSchedule"}]}}), KATA],
        {"nodes[verdict=FITS].name": ["w1"], "replicas": 2}),
    "one that the file lacks": (new(runtimeClassName="kata") | {"metadata": {"name": "new"}}, TWO,
                                {"verdict": "UNKNOWN"}),
    "a nominated pod": (new(container(2)), TWO + [NOMINATED], {"nodes[verdict=FITS].name": ["w1"]}),
    "… of lower priority": (new(container(2), priorityClassName="high"),
                            TWO + [NOMINATED, of_cluster("PriorityClass", "high", value=6)], {"replicas": 8}),
    "a missing claim": (new(**mounting("b")), TWO + bound("a"), {"groups[].code": ["VolumeBinding"]}),
    "a claim that waits for its pod": (new(**mounting("a")), TWO + [ZONAL, UNBOUND],
                                       {"nodes[verdict=FITS].name": ["w1"]}),
    "one that must be bound first": (new(**mounting("a")), TWO + [ZONAL | {"volumeBindingMode": "Immediate"}, UNBOUND],
                                     {"groups[].code": ["VolumeBinding"]}),
    "ReadWriteOncePod": (new(**mounting("a")), TWO + bound("a", accessModes=["ReadWriteOncePod"]), {"replicas": 1}),
    "… in use": (new(**mounting("a")), TWO + bound("a", accessModes=["ReadWriteOncePod"]) + [web(**mounting("a"))],
                 {"groups[].code": ["VolumeRestrictions"]}),
    "an attach limit": (new(**mounting("b")), TWO + bound("a") + bound("b") + [web(**mounting("a")), limit("w0", 1)],
                        {"groups[].code": ["NodeVolumeLimits"], "groups[].nodes": [["w0"]]}),
    "… with the volume attached already": (
        new(**mounting("a")), TWO + bound("a") + [web(**mounting("a")), limit("w0", 1)], {"groups": []}),
    "… for each replica's own volume": (STATEFUL, TWO + [ZONAL, limit("w1", 3)], {"replicas": 3}),
    "a declared feature": (
        new(hostNetwork=True, hostUsers=False),
        [TWO[0], merged(TWO[1], {"status": {"nodeInfo": {"kubeletVersion": "v1.36.0"},
                                            "declaredFeatures": ["UserNamespacesHostNetworkSupport"]}})],
        {"nodes[verdict=FITS].name": ["w1"]}),
})
def test_what_ordinary_pods_use(where, manifest, items, want):
    where(manifest, items).expect(want)


def test_a_drain_frees_a_claim_and_keeps_to_attach_limits():
    items = bound("a", accessModes=["ReadWriteOncePod"]) + bound("b") + [web(name, **mounting(name)) for name in "ab"]
    assert [drain(items + [limit("w1", count)])["verdict"] for count in (2, 1)] == ["COMPLETES", "BLOCKED"]


def test_leaving_out_a_kind_or_an_agent_gives_no_better_answer_unsaid(tmp_path):
    """Each part is all that stops the pod. Without it the answer stays, turns unknown, or names what is missing."""
    manifest = new(guaranteed(3), **mounting("a"))
    target = worker("w1", "8")
    parts = {
        "pods": ([target, pod("load", container(6), nodeName="w1"), *bound("a")], lambda each: each["kind"] != "Pod"),
        "no fresh report": ([with_cores(target, 8, options=["full-pcpus-only"]), *bound("a")], None),
        "persistentvolumeclaims": ([target, *bound("b")], lambda each: each["kind"] != "PersistentVolumeClaim"),
        "attach": ([target, *bound("a"), limit("w1", 0)], lambda each: each["kind"] != "CSINode"),
    }
    path = write(tmp_path, {"new.json": manifest}) / "new.json"
    waiting = manifest | {"status": {"phase": "Pending"}}
    leaving = merged(manifest, {"spec": {"nodeName": "w0"}, "status": {"phase": "Running"}})
    questions = [(("where", path), [FINISHED]), (("explain", "ns/new"), [waiting]),
                 (("drain", "w0"), [leaving, worker("w0")])]
    for (words, (items, kept)), (question, own) in itertools.product(parts.items(), questions):
        if question[0] == "drain" and words == "persistentvolumeclaims":
            continue  # the claim of a pod that runs exists
        if question[0] == "explain" and words == "pods":
            continue  # it needs its own pod
        assert Answer(*question, "--objects", "-", input=as_input(*items, *own)).status == 1, (words, question)
        fewer = filter(kept, items + own) if kept else [target, *items[1:], *own]
        less = Answer(*question, "--objects", "-", input=as_input(*fewer))
        assert less.status != 0 or (says(less, "notChecked", words) and less["assumed"]), (words, question)


def test_one_page_of_a_list_is_refused_and_all_its_pages_are_read():
    first = listed(*TWO) | {"metadata": {"continue": "more"}}
    assert "one page" in refusal("nodes", "--objects", "-", input=json.dumps(first))
    pages = json.dumps(first) + "\n---\n" + json.dumps(listed(worker("w2")))
    assert Answer("nodes", "--objects", "-", input=pages)["totals.nodes"] == 3
