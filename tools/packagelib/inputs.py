"""What every package is made from: the checkout and the built programs."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
PACKAGING = CHECKOUT / "packaging"


class PackagingError(Exception):
    pass


def output_of(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def install(source: Path, target: Path, mode: int = 0o644) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
    target.chmod(mode)


def source_date() -> int:
    """The time stamped on every packaged file, so that equal inputs give equal packages."""
    if "SOURCE_DATE_EPOCH" in os.environ:
        return int(os.environ["SOURCE_DATE_EPOCH"])
    if (CHECKOUT / ".git").exists() and shutil.which("git"):
        return int(output_of("git", "log", "-1", "--format=%ct", cwd=CHECKOUT))
    return int((CHECKOUT / "LICENSE").stat().st_mtime)


@dataclass(frozen=True)
class Build:
    directory: Path

    def file(self, name: str) -> Path:
        path = self.directory / name
        if not path.is_file():
            raise PackagingError(f"{path} is missing: build it first, or set HEADROOM_BUILD")
        return path

    def version(self) -> str:
        project = json.loads(self.file("meson-info/intro-projectinfo.json").read_text())
        return str(project["version"])
