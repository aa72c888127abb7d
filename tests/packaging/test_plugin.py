"""The plugin's archive, run in a root directory that holds nothing else."""

import json
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
from commands import CHECKOUT, output_of, package
from fakenode.node import Node
from fakenode.pods import Pod
from fakenode.programs import BUILD


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    return Path(package("plugin", tmp_path_factory.mktemp("plugin")))


@pytest.fixture
def root(archive, tmp_path):
    with tarfile.open(archive) as files:
        files.extract("kubectl-headroom", tmp_path)
    return tmp_path


def run_in(root, *arguments):
    return subprocess.run([shutil.which("unshare"), "--map-root-user", f"--root={root}", "/kubectl-headroom",
                           *arguments], capture_output=True, text=True, env={})


def test_the_checksums_and_the_krew_manifest_match_the_archive(archive):
    assert output_of("sha256sum", "--check", "SHA256SUMS", cwd=archive.parent).count(": OK") == 2
    manifest = json.loads((archive.parent / "krew/headroom.yaml").read_text())["spec"]
    platform, = manifest["platforms"]
    assert (platform["uri"], platform["sha256"]) == (archive.name, output_of("sha256sum", archive).split()[0])
    assert manifest["version"][1:] in output_of(BUILD / "headroom", "--version")
    with tarfile.open(archive) as files:
        assert {platform["bin"], "LICENSE", "licenses/curl"} <= set(files.getnames())


def test_it_reads_a_node_directory_as_the_ordinary_build_does(root):
    shutil.copytree(CHECKOUT / "tests/cli/recorded/phantom-requests", root / "node")
    ours = run_in(root, "report", "--from", "/node")
    ordinary = subprocess.run([BUILD / "headroom", "report", "--from", root / "node"], capture_output=True, text=True)
    assert (ours.returncode, ours.stdout) == (1, ordinary.stdout), ours.stderr
    assert "PhantomCpuRequest" in ours.stdout


def test_it_reaches_an_api_server_by_name_over_tls(root):
    with Node(Pod("web", millis=500)) as node:
        shutil.copy(node.api.authority.cert, root / "ca.crt")
        (root / "config").write_text(node.api.kubeconfig(cluster={
            "server": node.api.url.replace("127.0.0.1", "localhost"), "certificate-authority": "/ca.crt",
            "tls-server-name": "127.0.0.1"}))
        done = run_in(root, "nodes", "--kubeconfig", "/config", "-o", "json")
    assert [each["name"] for each in json.loads(done.stdout or "{}").get("nodes", [])] == ["w0"], done.stderr
