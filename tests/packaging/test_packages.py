"""The .deb, the image and `meson install`, opened but not installed."""

import gzip
import hashlib
import io
import json
import re
import ssl
import tarfile
from pathlib import Path

import pytest
import yaml
from commands import CHECKOUT, PACKAGING, output_of, package
from fakenode.agent import Agent
from fakenode.extender import Extender
from fakenode.node import Node
from fakenode.pods import phantom
from fakenode.programs import BUILD

PROGRAMS = ["headroom", "headroomd", "headroom-extender"]


def files_below(root):
    return {str(path.relative_to(root)) for path in root.rglob("*") if not path.is_dir()}


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    return package("deb", tmp_path_factory.mktemp("deb"))


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    with tarfile.open(package("image", tmp_path_factory.mktemp("image"))) as archive:
        return {member.name: archive.extractfile(member).read() for member in archive}


def blob(image, descriptor):
    content = image["blobs/" + descriptor["digest"].replace(":", "/")]
    assert (f"sha256:{hashlib.sha256(content).hexdigest()}", len(content)) == (descriptor["digest"], descriptor["size"])
    return content


def test_the_deb_passes_lintian(deb):
    # The project has no mail address.
    output_of("lintian", "--fail-on", "error,warning",
              "--suppress-tags", "bogus-mail-host,bogus-mail-host-in-debian-changelog", deb)


def test_the_deb_depends_on_every_library_that_it_links(deb):
    depends = set(re.findall(r"(?:^|, )([^ ,\n]+)", output_of("dpkg-deb", "--field", deb, "Depends")))
    linked = set(re.findall(r"NEEDED +(\S+)", output_of("objdump", "-p", *(BUILD / name for name in PROGRAMS))))
    assert linked
    for library in linked:
        owners = re.findall(r"^([^:\s]+):", output_of("dpkg-query", "--search", f"*/{library}"), re.M)
        assert depends.intersection(owners), library


def test_meson_installs_what_the_deb_has_and_keeps_an_edited_configuration(deb, tmp_path):
    source, installed, unpacked = tmp_path / "source", tmp_path / "installed", tmp_path / "unpacked"
    source.mkdir()
    for name in ("packaging", "systemd"):
        (source / name).symlink_to(CHECKOUT / name)
    (source / "meson.build").write_text(f"""project('packaging')
        install_data({[str(BUILD / name) for name in PROGRAMS]}, install_dir: 'bin')
        subdir('packaging')""")
    output_of("meson", "setup", "--prefix=/opt/x", tmp_path / "build", source)
    output_of("meson", "install", "-C", tmp_path / "build", "--destdir", installed)
    output_of("dpkg-deb", "--extract", deb, unpacked)

    prefix = installed / "opt/x"
    packaged = {path.removeprefix("usr/").removesuffix(".gz") for path in files_below(unpacked)}
    assert {path for path in packaged if not path.startswith(("share/doc/", "share/man/man1/kubectl"))} \
        == files_below(prefix)
    assert "ExecStart=/opt/x/bin/headroomd --config /opt/x/etc/headroom/headroomd.yaml\n" \
        in (prefix / "lib/systemd/system/headroomd.service").read_text()

    config = prefix / "etc/headroom/headroomd.yaml"
    config.write_text("taint: true\n")
    output_of("meson", "install", "-C", tmp_path / "build", "--destdir", installed)
    assert config.read_text() == "taint: true\n"


@pytest.fixture
def root(image, tmp_path):
    manifest = json.loads(blob(image, json.loads(image["index.json"])["manifests"][0]))
    config = json.loads(blob(image, manifest["config"]))
    layer = gzip.decompress(blob(image, manifest["layers"][0]))
    assert config["rootfs"]["diff_ids"] == [f"sha256:{hashlib.sha256(layer).hexdigest()}"]
    with tarfile.open(fileobj=io.BytesIO(layer)) as archive:
        archive.extractall(tmp_path)
    assert config["config"]["Entrypoint"] == ["/usr/bin/headroomd"]
    return tmp_path


def test_the_image_runs_on_its_own_libraries(root):
    assert files_below(root / "usr/bin") == set(PROGRAMS)
    for name in PROGRAMS:
        assert output_of("unshare", "--map-root-user", f"--root={root}", f"/usr/bin/{name}", "--version") \
            == output_of(BUILD / name, "--version")


def test_the_images_agent_works_with_no_library(root):
    pod = phantom("pinned")
    with Node(pod) as node, Agent(node, build=root / "usr/bin") as agent:
        agent.settled()
        agent.wait_for_finding("PhantomCpuRequest", pod.key)
        assert agent.get("/readyz")[0] == 200
        assert ".so" not in Path(f"/proc/{agent.process.pid}/maps").read_text()


def test_the_images_extender_serves_tls(root):
    with Node() as node:
        cert, key = node.authority.issue("extender")
        with Extender(node.kubeconfig, "--tls-cert", cert, "--tls-key", key, build=root / "usr/bin",
                      tls=ssl.create_default_context(cafile=node.authority.cert)) as extender:
            extender.await_status("/readyz")
            assert extender.send("/livez")[0] == 200


def test_the_image_lists_what_is_linked_into_it_with_versions_and_licences(root):
    for name in ("curl", "hwloc", "systemd", "libssl-dev", "libgrpc-dev", "libc6", "libgnutls30"):
        assert re.search(r"^Version: \d", (root / "var/lib/dpkg/status.d" / name).read_text(), re.M)
        assert (root / "usr/share/doc" / name / "copyright").read_text()


def test_the_image_is_reproducible(image, tmp_path):
    with tarfile.open(package("image", tmp_path)) as again:
        assert again.extractfile("index.json").read() == image["index.json"]


def test_the_manifest_names_the_image_that_is_built(image):
    (daemon_set,) = (item for item in yaml.safe_load_all((PACKAGING / "headroom.yaml").read_text())
                     if item and item["kind"] == "DaemonSet")
    assert json.loads(image["manifest.json"])[0]["RepoTags"] \
        == [daemon_set["spec"]["template"]["spec"]["containers"][0]["image"]]
