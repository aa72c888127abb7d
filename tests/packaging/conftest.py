"""The packages, the chart and the monitoring files. Needs `tools/deps package`, and no root or cluster.

    pytest-3 tests/packaging
"""

import os
import shutil
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))


@pytest.fixture(scope="session")
def helm():
    tools = Path(os.environ.get("HEADROOM_TOOLS", Path.home() / ".cache/headroom"))
    path = shutil.which("helm", path=tools / "package/bin") or shutil.which("helm")
    assert path, "helm is missing: run `tools/deps package`"
    return path
