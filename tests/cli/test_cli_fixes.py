"""Refusals name their witness, and come with fixes that cure them. The answers are model-labelled."""
import json
import shlex

import jsonpatch

from clikit.cluster import FINISHED, HOST, as_input, required, term, with_cores
from clikit.command import Answer, run
from clikit.directory import write
from clikit.objects import container, guaranteed, merged, namespaced, pod, worker
from clikit.table import table

TAINT = {"key": "team", "value": "data", "effect": "NoSchedule"}
SMALL = worker("w0", "4")


def deployment(main=None, name="new", **spec):
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name, "namespace": "ns"}, "spec": {
        "template": {"metadata": {"labels": {"app": "new"}}, "spec": {"containers": [main or container(1)]} | spec}}}


def where(directory, workload, items, *flags, by=Answer):
    write(directory, {"new.json": workload})
    return by("where", "new.json", "--objects", "-", *flags, cwd=directory, input=as_input(FINISHED, *items))


def edited(item, fix):
    for edit in fix["edits"]:
        if (edit["kind"], edit["name"]) == (item["kind"], item["metadata"]["name"]):
            item = jsonpatch.apply_patch(item, json.loads(edit["patch"]))
    return item


@table("workload, items, witnesses", {
    "a selector": (deployment(nodeSelector={"disk": "ssd"}), [worker("w0", labels={"disk": "hdd"})], ["ssd", "hdd"]),
    "a taint": (deployment(), [worker("w0", taints=[TAINT])], ["team=data"]),
    "both": (deployment(nodeSelector={"disk": "ssd"}), [worker("w0", taints=[TAINT])], ["disk=ssd", "team=data"]),
    "a cordon": (deployment(), [worker("w0", unschedulable=True)], ["cordoned"]),
    "requests": (deployment(container(2)), [SMALL, pod("held", container(3))], ["ns/held"]),
    "a neighbour": (deployment(affinity=required("podAntiAffinity", [term(HOST, app="db")])),
                    [SMALL, pod("db", labels={"app": "db"})], ["ns/db"]),
    "half a core": (deployment(guaranteed(3)), [with_cores(worker("w0"), 8, options=["full-pcpus-only"])], ["3 CPUs"]),
    "a LimitRange": (deployment(guaranteed(3)), [SMALL, namespaced("LimitRange", "caps", spec={
        "limits": [{"type": "Container", "max": {"cpu": "2"}}]})], ["caps"]),
})
def test_each_fix_makes_it_fit(tmp_path, workload, items, witnesses):
    answer = where(tmp_path, workload, items)
    assert answer["verdict"] == "REJECTED" and 1 <= len(answer["fixes"]) <= 3
    assert [word for word in witnesses if word not in str(answer["nodes[].reasons[].message"])] == []
    for fix in answer["fixes"]:
        after = where(tmp_path, edited(workload, fix), [edited(each, fix) for each in items])
        assert after["verdict"] == "FITS", fix


@table("workload, items", {
    "a request is not cut to a sliver": (deployment(container(40)), [SMALL]),
    "a device is not given up": (deployment(container(limits={"a.io/gpu": "1"})), [SMALL]),
})
def test_no_fix_is_better_than_a_harmful_one(tmp_path, workload, items):
    where(tmp_path, workload, items).expect({"verdict": "REJECTED", "fixes": []})


def test_no_pod_is_evicted_whose_replacement_would_take_the_room_back(tmp_path):
    def with_gpus(node, count):
        return merged(node, {"status": {"allocatable": {"a.io/gpu": str(count)}}})

    def edited_pods(others):
        wanted = deployment(container(limits={"a.io/gpu": "3"}), nodeSelector={"kubernetes.io/os": "plan9"})
        items = [with_gpus(worker("w0", labels={"kubernetes.io/os": "plan9"}), 3), *others,
                 pod("held", container(limits={"a.io/gpu": "1"}))]
        return [edit["name"] for fix in where(tmp_path, wanted, items)["fixes"] for edit in fix["edits"]]

    spare = with_gpus(worker("w1"), 1)
    assert edited_pods([spare, pod("large", container(60), nodeName="w1")]) == []
    assert edited_pods([spare, pod("large", container(60))]) == ["held"]


def test_the_files_and_the_printed_line_hold_the_same_patch(tmp_path):
    items = [worker("w0", taints=[TAINT | {"value": "it's $(x)"}])]
    patch = where(tmp_path, deployment(), items)["fixes"][0]["edits"][0]["patch"]
    text = where(tmp_path, deployment(), items, "--write-fixes", "out", by=run).stdout.replace("\\\n", "")
    assert shlex.split(next(line for line in text.splitlines() if "kubectl patch" in line))[-1] == patch
    assert patch in [each.read_text().strip() for each in (tmp_path / "out").rglob("*.json")]


def test_a_pod_that_would_preempt_names_its_victim(tmp_path):
    classes = {"kind": "PriorityClass", "metadata": {"name": "gold"}, "value": 100}
    items = [SMALL, classes, pod("batch", container(3), priority=0), pod("kept", container("500m"), priority=200)]
    where(tmp_path, deployment(container(2), priorityClassName="gold"), items).expect(
        {"verdict": "AT_RISK", "preemption": {"node": "w0", "victims": ["ns/batch"]}})


def test_a_shortage_is_explained_from_the_account(tmp_path):
    node = merged(SMALL, {"status": {"capacity": {"memory": "8Gi", "hugepages-1Gi": "6Gi", "cpu": "4"},
                                     "allocatable": {"memory": "1Gi", "hugepages-1Gi": "6Gi"}}})
    answer = where(tmp_path, deployment(container(memory="2Gi")), [node])
    assert answer["groups[].evidence[]"][0].startswith("6Gi of the node's memory lies in huge pages")
