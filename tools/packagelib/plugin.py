"""kubectl-headroom as one static file: the build's own objects, linked again with no shared library."""

import gzip
import hashlib
import io
import json
import os
import shlex
import subprocess
import tarfile
import tempfile
from pathlib import Path

from .inputs import CHECKOUT, Build, PackagingError, install, output_of, source_date

NAME = "kubectl-headroom"
COMPILER = shlex.split(os.environ.get("CXX", "g++"))
ARCHITECTURES = {"x86_64-linux-gnu": "amd64", "aarch64-linux-gnu": "arm64"}
LIBRARIES = ["grpc++", "protobuf", "libcurl", "hwloc", "simdjson", "fmt", "libcgroup", "yaml-0.1", "libxxhash",
             "libarchive"]
# Whose code comes from Debian's own archives.
PACKAGES = ["libabsl-dev", "libc-ares-dev", "libc6-dev", "libcgroup-dev", "libcli11-dev", "libgrpc-dev",
            "liblzma-dev", "libprotobuf-dev", "libre2-dev", "libssl-dev", "libutfcpp-dev", "libxxhash-dev",
            "libyaml-dev", "nlohmann-json3-dev", "zlib1g-dev"]


def link(build: Build, libraries: Path, target: Path) -> None:
    words = output_of("ninja", "-C", build.directory, "-t", "query", "headroom").split()
    objects, archives = ([build.directory / word for word in words if word.endswith(kind)] for kind in (".o", ".a"))
    environment = os.environ | {"PKG_CONFIG_PATH": str(libraries / "lib/pkgconfig")}
    flags = subprocess.run(["pkg-config", "--static", "--libs", *LIBRARIES], env=environment, check=True,
                           stdout=subprocess.PIPE, text=True).stdout
    # glibc warns of each function that could load one of its modules.
    done = subprocess.run([*COMPILER, "-static-pie", "-s", "-Wl,--gc-sections", "-o", target, *objects,
                           "-Wl,--start-group", *archives, *shlex.split(flags), "-Wl,--end-group"],
                          stderr=subprocess.PIPE, text=True)
    if done.returncode != 0:
        raise PackagingError(f"{NAME} did not link:\n{done.stderr}")


def pack(root: Path, archive: Path) -> None:
    def as_released(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid, member.gid, member.uname, member.gname, member.mtime = 0, 0, "", "", source_date()
        return member

    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as tar:
        for path in sorted(root.iterdir()):
            tar.add(path, path.name, filter=as_released)
    archive.write_bytes(gzip.compress(stream.getvalue(), mtime=0))


def digest_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def krew_manifest(version: str, archives: dict[str, Path]) -> str:
    """JSON, which is YAML too."""
    base = os.environ.get("HEADROOM_RELEASE_URL", "")
    platforms = [{"selector": {"matchLabels": {"os": "linux", "arch": architecture}}, "bin": NAME,
                  "uri": f"{base.rstrip('/')}/{archive.name}" if base else archive.name, "sha256": digest_of(archive)}
                 for architecture, archive in archives.items()]
    return json.dumps({
        "apiVersion": "krew.googlecontainertools.github.com/v1alpha2", "kind": "Plugin",
        "metadata": {"name": "headroom"},
        "spec": {"version": f"v{version}", "shortDescription": "Show what nodes can really still take",
                 "description": "Says where a pod fits, why one failed, and whether a drain would finish.",
                 "platforms": platforms}}, indent=2) + "\n"


def write(build: Build, dist: Path) -> Path:
    """The manifest and the checksums also cover the other architectures' archives in `dist`."""
    triplet = output_of(*COMPILER, "-dumpmachine").strip()
    if triplet not in ARCHITECTURES:
        raise PackagingError(f"the plugin is built for {' and '.join(ARCHITECTURES)}, and not for {triplet}")
    libraries = Path(os.environ.get("HEADROOM_TOOLS", Path.home() / ".cache/headroom"), "static", triplet)
    subprocess.run([CHECKOUT / "tools/deps", "static"], check=True)
    output_of(CHECKOUT / "tools/static-libs", libraries)
    archives = {each: dist / f"{NAME}-{build.version()}-linux-{each}.tar.gz" for each in ARCHITECTURES.values()}
    archive = archives[ARCHITECTURES[triplet]]
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory)
        link(build, libraries, root / NAME)
        install(CHECKOUT / "packaging/completion/kubectl_complete-headroom", root / "kubectl_complete-headroom", 0o755)
        install(CHECKOUT / "LICENSE", root / "LICENSE")
        for licence in (libraries / "licenses").iterdir():
            install(licence, root / "licenses" / licence.name)
        for package in PACKAGES:
            install(Path("/usr/share/doc", package, "copyright"), root / "licenses" / package)
        pack(root, archive)
    manifest = dist / "krew/headroom.yaml"
    manifest.parent.mkdir(exist_ok=True)
    built = {architecture: path for architecture, path in archives.items() if path.exists()}
    manifest.write_text(krew_manifest(build.version(), built))
    (dist / "SHA256SUMS").write_text("".join(f"{digest_of(path)}  {path.relative_to(dist)}\n"
                                             for path in (*built.values(), manifest)))
    return archive
