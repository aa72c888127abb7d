"""The image's files: the programs, the libraries that they load, and those libraries' licences."""

import re
import shutil
import subprocess
from pathlib import Path

from .inputs import CHECKOUT, Build, PackagingError, install, output_of

ETC = {
    "passwd": "root:x:0:0:root:/:/sbin/nologin\n",
    "group": "root:x:0:\n",
    "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
}


def libraries_of(programs: list[Path]) -> list[Path]:
    listing = output_of("ldd", *programs)
    missing = re.findall(r"(\S+) => not found", listing)
    if missing:
        raise PackagingError(f"libraries not found: {', '.join(sorted(set(missing)))}")
    return sorted({Path(path) for path in re.findall(r"(/\S+) \(0x", listing)})


def packages_of(libraries: list[Path]) -> list[str]:
    # With a merged /usr, dpkg knows each file by only one of its two names, and complains of the other.
    names = {name for library in libraries for name in (str(library), f"/usr{library}")}
    found = subprocess.run(["dpkg-query", "--search", *names], capture_output=True, text=True).stdout
    return sorted(set(re.findall(r"^([a-z0-9.+-]+:\w+): /", found, re.MULTILINE)))


def record_package(package: str, root: Path) -> None:
    """Leaves its licence, and its version where vulnerability scanners look in an image that has no dpkg."""
    name = package.partition(":")[0]
    status = root / "var/lib/dpkg/status.d" / name
    status.parent.mkdir(parents=True, exist_ok=True)
    status.write_text(output_of("dpkg-query", "--status", package))
    licence = Path("usr/share/doc") / name / "copyright"
    if ("/" / licence).exists():
        install("/" / licence, root / licence)


def populate(build: Build, root: Path) -> None:
    libraries = libraries_of(build.install_programs(root))
    for library in libraries:
        install(library, root / library.relative_to("/"), 0o755)
    for package in packages_of(libraries):
        record_package(package, root)
    shutil.copytree("/usr/share/common-licenses", root / "usr/share/common-licenses")
    install(CHECKOUT / "LICENSE", root / "usr/share/doc/headroom/copyright")
    install(Path("/etc/os-release"), root / "etc/os-release")
    for name, content in ETC.items():
        (root / "etc" / name).write_text(content)
    for directory in ("host", "run/headroom", "var/lib/headroom"):
        (root / directory).mkdir(parents=True)
