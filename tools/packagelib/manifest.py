"""The plain manifest, rendered from the Helm chart."""

import os
import shutil
from pathlib import Path

from .inputs import PACKAGING, PackagingError, output_of

HEADER = "# Rendered from packaging/helm/headroom by `tools/package manifest`. Edit the chart, not this file.\n"


def find_helm() -> str:
    tools = Path(os.environ.get("HEADROOM_TOOLS", Path.home() / ".cache/headroom"))
    helm = shutil.which("helm", path=tools / "package/bin") or shutil.which("helm")
    if not helm:
        raise PackagingError("helm is missing: run `tools/deps package`")
    return helm


def write(dist: Path) -> Path:
    rendered = HEADER + output_of(find_helm(), "template", "headroom", PACKAGING / "helm/headroom",
                                  "--namespace", "headroom", "--set", "createNamespace=true")
    for directory in (PACKAGING, dist):
        (directory / "headroom.yaml").write_text(rendered)
    return dist / "headroom.yaml"
