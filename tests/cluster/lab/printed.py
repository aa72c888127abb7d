"""Runs a fix as a reader would: by pasting the lines that the answer shows."""
import os
import re

from .host import tool


def first_fix(text):
    """The command lines under the first "Fix:"."""
    fix = re.split(r"\n\s*(?:Or|Fix):", text)[1]
    return "\n".join(re.findall(r"^\s+((?:kubectl|echo) (?:.*\\\n)*.*)", fix, re.MULTILINE))


def apply_first_fix(plane, done, **options):
    """What the commands printed."""
    print(done.stdout, done.stderr)
    commands = first_fix(done.stdout)
    assert commands
    path = f"PATH={os.path.dirname(tool('kubectl'))}:{os.environ['PATH']}"
    return plane.run("env", path, "bash", "-euo", "pipefail", "-c", commands, **options).stdout
