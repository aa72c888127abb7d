"""The image's files: the programs, the few libraries that they load, and the licences of all their code."""

import re
import shutil
import subprocess
from pathlib import Path

from . import static
from .inputs import CHECKOUT, Build, PackagingError, install, output_of

# The extender serves TLS, and Debian has no archives of all that GnuTLS needs.
SHARED = {"headroom": (), "headroomd": (), "headroom-extender": ("microhttpd",)}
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


def record(name: str, status: str, licence: Path, root: Path) -> None:
    """Leaves a package's licence, and its version where vulnerability scanners look in an image that has no dpkg."""
    path = root / "var/lib/dpkg/status.d" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(status)
    install(licence, root / "usr/share/doc" / name / "copyright")


def populate(build: Build, root: Path) -> None:
    archives = static.Archives(static.FOR_THE_IMAGE)
    for program, shared in SHARED.items():
        archives.link(build, program, root / "usr/bin" / program, shared)
    libraries = libraries_of([root / "usr/bin" / program for program, shared in SHARED.items() if shared])
    for library in libraries:
        install(library, root / library.relative_to("/"), 0o755)
    for package in packages_of(libraries) + static.PACKAGES:
        name = package.partition(":")[0]
        record(name, output_of("dpkg-query", "--status", package), Path("/usr/share/doc", name, "copyright"), root)
    for name, debian in archives.sources().items():
        version = output_of("dpkg-parsechangelog", "-l", debian / "changelog", "-S", "Version").strip()
        record(name, f"Package: {name}\nStatus: install ok installed\nVersion: {version}\n", debian / "copyright", root)
    shutil.copytree("/usr/share/common-licenses", root / "usr/share/common-licenses")
    install(CHECKOUT / "LICENSE", root / "usr/share/doc/headroom/copyright")
    install(Path("/etc/os-release"), root / "etc/os-release")
    for name, content in ETC.items():
        (root / "etc" / name).write_text(content)
    for directory in ("host", "run/headroom", "var/lib/headroom"):
        (root / directory).mkdir(parents=True)
