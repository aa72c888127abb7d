"""The programs under test, run so that nothing of this machine's leaks in: no kubeconfig, proxy or service account."""

import json
import os
import subprocess
from pathlib import Path

from .client import CHECKOUT

BUILD = Path(os.environ.get("HEADROOM_BUILD", CHECKOUT / "build")).resolve()


def environment(**extra):
    sanitizers = {key: value for key, value in os.environ.items() if key.endswith("SAN_OPTIONS")}
    return {"PATH": "/usr/bin:/bin", "HOME": "/nonexistent", "LANG": "C.UTF-8", **sanitizers, **extra}


def run(program, *arguments, stdin="", env={}):
    return subprocess.run([BUILD / program, *map(str, arguments)], env=environment(**env), input=stdin,
                          capture_output=True, text=True, timeout=120)


def answer(*arguments, stdin=""):
    return json.loads(run("headroom", *arguments, "-o", "json", stdin=stdin).stdout)
