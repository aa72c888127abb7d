"""Bad usage, damaged files, other ways of saving them, and the limits on their size."""
import json
import os

import pytest
import yaml

from clikit.command import Answer, refusal
from clikit.directory import checkpoint, df, kubelet, pods, report, static, summary, topology, version, write
from clikit.objects import GI, MI, container, listed, node, pod
from clikit.table import table
from clikit.topology import machine

NODE = (topology(machine()) | static("0-1") | df() | checkpoint("0-7") | summary()
        | {"pods.yaml": listed(pod("p", container("250m"))), "node.yaml": node(),
           "kubelet.cmdline": "kubelet \\\n --max-pods=20\n"})


@table("args, cause", {
    "command": (["repot"], "repot"),
    "format": (["report", "--from", ".", "-o", "xml"], "xml"),
    "two sources": (["report", "--from", ".", "--agent", "absent.sock"], "excludes"),
    "no pod": (["fit", "--from", "."], "POD_FILE"),
    "writes": (["fit", "pod.yaml", "--from", ".", "--writes", "20GB"], "--writes"),
    "no node": (["drain", "--objects", "all.yaml"], "NODE"),
    "selector": (["nodes", "--objects", "all.yaml", "-l", "a in b"], "label selector"),
    "no such path": (["report", "--from", "absent"], "No such file"),
    "an empty directory": (["report", "--from", "."], "none of a node's files"),
    "an empty source": (["report", "--from", "", "--host-root", "."], "--from: the value is empty"),
    "empty objects": (["nodes", "--objects", "", "--kubeconfig", "absent"], "--objects"),
})
def test_bad_usage(tmp_path, args, cause):
    assert cause in refusal(*args, cwd=tmp_path)


@table("files, cause", {
    "topology in words": ({"topology.xml": "Machine (64GB)"}, "lstopo"),
    "topology cut short": ({"topology.xml": NODE["topology.xml"][:900]}, "cut short"),
    "df of inodes": ({"df.txt": "Filesystem Inodes IUsed IFree IUse% Mounted on\n/dev/a 9 1 8 9% /\n"}, "df -k"),
    "df cut short": ({"df.txt": df()["df.txt"][:70]}, "line 2"),
    "YAML": ({"kubelet.yaml": "kind: KubeletConfiguration\n a: [\n"}, "line 2"),
    "an empty list of pods": ({"pods.yaml": ""}, "empty"),
    "a Node among pods": (pods(node()), "only Pods"),
    "a wrong type": (pods(pod("p") | {"spec": {"containers": "app"}}), "spec.containers"),
    "two nodes' pods": (pods(pod("a"), pod("b", nodeName="w1")), "add node.yaml"),
    "another node's pods": (pods(pod("b", nodeName="w1")) | version(34), "its pods are on"),
    "two Nodes": ({"node.json": listed(node(), node("w1"))}, "more than one"),
    "another reply": ({"stats-summary.json": {"kind": "Status"}}, "/stats/summary"),
})
def test_a_bad_file_is_named_with_its_cause(tmp_path, files, cause):
    complaint = refusal("report", "--from", write(tmp_path, files))
    assert cause in complaint and next(iter(files)) in complaint


@pytest.mark.parametrize("encoding, newline", [("utf-8-sig", "\n"), ("utf-8", "\r\n"), ("utf-16", "\r\n")])
def test_files_saved_on_windows(tmp_path, encoding, newline):
    clean = report(tmp_path, NODE)
    for name in NODE:
        (tmp_path / name).write_text((tmp_path / name).read_text(), encoding, newline=newline)
    assert report(tmp_path, {}).json == clean.json


@table("text", {
    "kibibytes": "Filesystem 1K-blocks Used Available Use% Mounted on\n/dev/a 4194304 1 1048576 1% /\n",
    "no-break spaces": df(GI)["df.txt"].replace(" ", "\u00a0"),
    "a prompt and types": "$ df -kT\nFilesystem Type 1024-blocks Used Available Capacity Mounted on\n"
                          "/dev/a xfs 4194304 1 1048576 1% /\nproc proc 0 0 0 - /proc\n",
    "a wrapped row in German": "Dateisystem 1K-Blöcke Benutzt Verfügbar Verw% Eingehängt auf\n"
                               "/dev/mapper/long\n   4194304 1 1048576 1% /\n",
    "a mount over another": "Filesystem 1K-blocks Used Available Use% Mounted on\nrootfs 9 1 8 1% /\n"
                            "df: /mnt: Permission denied\n/dev/a 4194304 1 1048576 1% /\n",
})
def test_forms_of_df(tmp_path, text):
    assert report(tmp_path, {"df.txt": text})["signals[name=nodefs.available].available"] == [GI]


ONE, TWO = pod("a", container("1")), pod("b", container("2"))


@table("text", {
    "documents": yaml.safe_dump_all([ONE, None, TWO]),
    "a bare list": json.dumps([ONE, TWO]),
    "the API's own list": json.dumps({"kind": "PodList", "items": [ONE | {"kind": None}, TWO | {"kind": None}]}),
    "lists that overlap": yaml.safe_dump_all([listed(ONE, TWO), listed(TWO)]),
    "pods without names": json.dumps([ONE | {"metadata": {}}, TWO | {"metadata": {}}]),
    "aliases": "kind: Pod\nspec:\n  containers:\n  - &a {name: a, resources: {limits: {cpu: 1.5}}}\n"
               "  - {<<: *a, name: b}\n",
})
def test_forms_of_a_list(tmp_path, text):
    assert report(tmp_path, {"pods.yaml": text})["cpu.requestedMillis"] == 3000


def test_a_file_of_16_mib_is_read_and_a_larger_one_is_not(tmp_path):
    text = json.dumps(kubelet(maxPods=7)["kubelet.yaml"]).ljust(16 * MI)
    assert report(tmp_path, {"kubelet.json": text})["kubeletSettings[name=maxPods].value"] == [7]
    assert "limit of 16" in refusal("report", "--from", write(tmp_path, {"kubelet.json": text + " "}))


def test_a_list_may_have_256_mib(tmp_path):
    path = write(tmp_path, {"pods.json": json.dumps(ONE).ljust(17 * MI)}) / "pods.json"
    assert Answer("report", "--from", tmp_path)["cpu.requestedMillis"] == 1000
    os.truncate(path, 256 * MI + 1)
    assert "limit of 256" in refusal("report", "--from", tmp_path)


@pytest.mark.parametrize("form", ['{{"kind":"KubeletConfiguration","a":{}}}', "kind: KubeletConfiguration\na: {}"],
                         ids=["JSON", "YAML"])
def test_nesting_ends_at_100(tmp_path, form):
    def nested(levels):
        return write(tmp_path, {"kubelet.yaml": form.format("[" * (levels - 1) + "1" + "]" * (levels - 1))})

    assert Answer("report", "--from", nested(100)).status == 0
    for levels in (101, 1000000):
        assert "limit of 100" in refusal("report", "--from", nested(levels))


@table("text, cause", {
    "doubling": ("k0: &k0 [x]\n" + "".join(f"k{i + 1}: &k{i + 1} [*k{i}, *k{i}]\n" for i in range(60)), "expand"),
    "a circle": ("a: &a [*a]\n", "its own anchor"),
})
def test_aliases_are_bounded(tmp_path, text, cause):
    assert cause in refusal("report", "--from", write(tmp_path, {"pods.yaml": text}))
