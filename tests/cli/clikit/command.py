"""Runs the built `headroom`, and picks values out of its JSON."""
import contextlib
import json
import os
import re
import subprocess
from pathlib import Path

BUILD = Path(os.environ.get("HEADROOM_BUILD", Path(__file__).resolve().parents[3] / "build")).resolve()
HEADROOM = BUILD / "headroom"


def run(*args, **options):
    return subprocess.run([HEADROOM, *map(str, args)], capture_output=True, encoding="utf-8", timeout=300, **options)


def refusal(*args, **options):
    """The complaint about bad usage or input."""
    done = run(*args, **options)
    assert (done.returncode, done.stdout) == (2, "")
    return done.stderr


def drain(terminal):
    """All that a terminal was sent, once its other end is closed."""
    shown = b""
    with contextlib.suppress(OSError):  # a terminal ends with EIO
        while chunk := terminal.read(4096):
            shown += chunk
    return shown


def as_number(value):
    """Protobuf writes 64-bit numbers as strings."""
    return int(value) if isinstance(value, str) and re.fullmatch(r"-?\d+", value) else value


class Answer:
    """`answer["a.b"]` is None if absent. `a[].b` takes every item, and `a[key=value].b` those that match."""

    def __init__(self, *args, **options):
        done = run(*args, "-o", "json", **options)
        assert done.stderr == ""
        self.status, self.json = done.returncode, json.loads(done.stdout)

    def __repr__(self):
        return json.dumps(self.json)

    def __getitem__(self, path):
        if path == "exit":
            return self.status
        values = [self.json]
        for key, brackets, test in re.findall(r"([^.\[]+)(\[(.*?)\])?\.?", path):
            values = [value[key] for value in values if key in value]
            if brackets and not values:
                return None
            if brackets:
                field, _, wanted = test.partition("=")
                values = [item for each in values for item in each if not test or str(item.get(field)) == wanted]
        values = [as_number(value) for value in values]
        return values if "[" in path else next(iter(values), None)

    def expect(self, want):
        got = {path: self[path] for path in want}
        assert got == want, f"got {got}, not {want}"
