"""Running the packaging tools."""

import re
import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
PACKAGING = CHECKOUT / "packaging"


def output_of(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def configuration_keys():
    proto = (CHECKOUT / "api/headroom/internal/v1/files.proto").read_text()
    fields = re.findall(r"(\w+) = \d+;", re.search(r"message AgentConfig {.*?\n}", proto, re.DOTALL).group())
    return {re.sub(r"_(.)", lambda match: match[1].upper(), field) for field in fields}
