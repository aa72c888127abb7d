"""Small archives that unpack to much are read or refused by name, within 1 GiB."""
import io
import os
import resource
import tarfile

import pytest

from clikit.command import run
from clikit.table import table

MI = 1 << 20


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (1024 * MI, 1024 * MI))


@pytest.mark.skipif("UBSAN_OPTIONS" in os.environ, reason="a sanitizer needs more address space")
@table("names, start, unit, count, end", {
    "a list of numbers": (["pods.json"], b"[", b"0,", 50 * MI, b"0]"),
    "one object of numbers": (["pods.json"], b'{"kind": "Pod", "spec": [', b"0,", 50 * MI, b"0]}"),
    "nodes' figures": ([f"node-metrics/w{index}.json" for index in range(24)], b'{"pods": [', b"{},", 5 * MI, b"{}]}"),
    "empty documents": (["pods.yaml"], b"", b"--- {}\n", 2 * MI, b""),
})
def test_an_archive_does_not_take_the_memory(tmp_path, names, start, unit, count, end):
    content = start + unit * count + end
    with tarfile.open(tmp_path / "bomb.tgz", "w:gz", compresslevel=1) as archive:
        for name in names:
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    done = run("nodes", "--objects", tmp_path / "bomb.tgz", preexec_fn=capped)
    assert done.returncode in (2, 3) and "alloc" not in done.stderr
