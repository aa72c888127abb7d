"""The image: one layer, in an archive that is both an OCI layout and what `docker save` writes."""

import gzip
import hashlib
import io
import json
import tarfile
import tempfile
import time
from pathlib import Path

from . import rootfs
from .inputs import Build, output_of, source_date

REPOSITORY = "localhost/headroom"
MEDIA_TYPE = "application/vnd.oci.image."
# Debian's names for architectures, where Go's differ.
OCI_ARCHITECTURES = {"armhf": "arm", "i386": "386", "ppc64el": "ppc64le"}


def digest(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(content).hexdigest()


def blob_path(content: bytes) -> str:
    return "blobs/" + digest(content).replace(":", "/")


def descriptor(kind: str, content: bytes) -> dict[str, object]:
    return {"mediaType": MEDIA_TYPE + kind, "digest": digest(content), "size": len(content)}


def encode(document: object) -> bytes:
    return json.dumps(document, sort_keys=True).encode()


def layer_of(build: Build, date: int) -> bytes:
    def normalize(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        entry.uid = entry.gid = 0
        entry.uname = entry.gname = ""
        entry.mtime = date
        return entry

    layer = io.BytesIO()
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(fileobj=layer, mode="w") as archive:
        rootfs.populate(build, Path(scratch))
        for top in sorted(Path(scratch).iterdir()):
            archive.add(top, top.name, filter=normalize)
    return layer.getvalue()


def config_of(layer: bytes, version: str, date: int) -> bytes:
    architecture = output_of("dpkg", "--print-architecture").strip()
    return encode({
        "architecture": OCI_ARCHITECTURES.get(architecture, architecture),
        "os": "linux",
        "created": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(date)),
        "config": {
            "Entrypoint": ["/usr/bin/headroomd"],
            "Env": ["PATH=/usr/bin"],
            "Labels": {
                "org.opencontainers.image.title": "headroom",
                "org.opencontainers.image.version": version,
            },
        },
        "rootfs": {"type": "layers", "diff_ids": [digest(layer)]},
    })


def write(build: Build, dist: Path) -> Path:
    version, date = build.version(), source_date()
    name = f"{REPOSITORY}:{version}"
    layer = layer_of(build, date)
    packed = gzip.compress(layer, compresslevel=6, mtime=0)
    config = config_of(layer, version, date)
    manifest = encode({
        "schemaVersion": 2,
        "mediaType": MEDIA_TYPE + "manifest.v1+json",
        "config": descriptor("config.v1+json", config),
        "layers": [descriptor("layer.v1.tar+gzip", packed)],
    })
    listed = descriptor("manifest.v1+json", manifest)
    listed["annotations"] = {"io.containerd.image.name": name, "org.opencontainers.image.ref.name": name}
    members = {
        "oci-layout": encode({"imageLayoutVersion": "1.0.0"}),
        "index.json": encode({"schemaVersion": 2, "manifests": [listed]}),
        "manifest.json": encode([{"Config": blob_path(config), "RepoTags": [name], "Layers": [blob_path(packed)]}]),
        **{blob_path(blob): blob for blob in (manifest, config, packed)},
    }
    path = dist / f"headroom-{version}-image.tar"
    with tarfile.open(path, "w") as archive:
        for member, content in members.items():
            entry = tarfile.TarInfo(member)
            entry.size, entry.mtime = len(content), date
            archive.addfile(entry, io.BytesIO(content))
    return path
