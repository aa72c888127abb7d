"""kubectl-headroom as one static file, in an archive for krew."""

import gzip
import hashlib
import io
import json
import os
import tarfile
import tempfile
from pathlib import Path

from . import static
from .inputs import CHECKOUT, Build, PackagingError, install, source_date

NAME = "kubectl-headroom"
ARCHITECTURES = {"x86_64-linux-gnu": "amd64", "aarch64-linux-gnu": "arm64"}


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
    triplet = static.triplet()
    if triplet not in ARCHITECTURES:
        raise PackagingError(f"the plugin is built for {' and '.join(ARCHITECTURES)}, and not for {triplet}")
    libraries = static.Archives(static.FOR_THE_PLUGIN)
    archives = {each: dist / f"{NAME}-{build.version()}-linux-{each}.tar.gz" for each in ARCHITECTURES.values()}
    archive = archives[ARCHITECTURES[triplet]]
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory)
        libraries.link(build, "headroom", root / NAME)
        install(CHECKOUT / "packaging/completion/kubectl_complete-headroom", root / "kubectl_complete-headroom", 0o755)
        install(CHECKOUT / "LICENSE", root / "LICENSE")
        for package, debian in libraries.sources().items():
            install(debian / "copyright", root / "licenses" / package)
        for package in static.PACKAGES:
            install(Path("/usr/share/doc", package, "copyright"), root / "licenses" / package)
        pack(root, archive)
    manifest = dist / "krew/headroom.yaml"
    manifest.parent.mkdir(exist_ok=True)
    built = {architecture: path for architecture, path in archives.items() if path.exists()}
    manifest.write_text(krew_manifest(build.version(), built))
    (dist / "SHA256SUMS").write_text("".join(f"{digest_of(path)}  {path.relative_to(dist)}\n"
                                             for path in (*built.values(), manifest)))
    return archive
