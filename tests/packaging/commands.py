"""Running the packaging tools."""

import os
import re
import subprocess
from pathlib import Path

from fakenode.programs import BUILD

CHECKOUT = Path(__file__).resolve().parents[2]
PACKAGING = CHECKOUT / "packaging"


def output_of(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def package(kind, dist):
    return output_of(CHECKOUT / "tools/package", kind, env={
        **os.environ, "HEADROOM_BUILD": str(BUILD), "HEADROOM_DIST": str(dist), "SOURCE_DATE_EPOCH": "1767225600",
    }).strip()


def configuration_keys():
    proto = (CHECKOUT / "api/headroom/internal/v1/files.proto").read_text()
    fields = re.findall(r"(\w+) = \d+;", re.search(r"message AgentConfig {.*?\n}", proto, re.DOTALL).group())
    return {re.sub(r"_(.)", lambda match: match[1].upper(), field) for field in fields if field != "report_reader"}
