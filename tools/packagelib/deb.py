"""The Debian package."""

import email.utils
import gzip
import hashlib
import os
import string
import subprocess
import tempfile
from pathlib import Path

from .inputs import CHECKOUT, PACKAGING, Build, install, output_of, source_date

DEBIAN = PACKAGING / "debian"


def write_gzipped(target: Path, content: bytes) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(gzip.compress(content, mtime=0))


def install_programs(build: Build, root: Path) -> list[Path]:
    installed = [root / "usr/bin" / name for name in ("headroom", "headroomd", "headroom-extender")]
    for target in installed:
        install(build.file(target.name), target, 0o755)
        output_of("strip", "--remove-section=.comment", "--remove-section=.note", target)
    return installed


def install_files(root: Path) -> None:
    install(CHECKOUT / "systemd/headroomd.service", root / "lib/systemd/system/headroomd.service")
    install(PACKAGING / "headroomd.yaml", root / "etc/headroom/headroomd.yaml")
    install(PACKAGING / "completion/headroom.bash", root / "usr/share/bash-completion/completions/headroom")
    install(PACKAGING / "completion/kubectl_complete-headroom", root / "usr/bin/kubectl_complete-headroom", 0o755)
    install(DEBIAN / "copyright", root / "usr/share/doc/headroom/copyright")
    (root / "usr/bin/kubectl-headroom").symlink_to("headroom")
    for page in (PACKAGING / "man").iterdir():
        write_gzipped(root / f"usr/share/man/man{page.suffix[1:]}/{page.name}.gz", page.read_bytes())
    for alias in ("kubectl-headroom", "kubectl_complete-headroom"):
        (root / f"usr/share/man/man1/{alias}.1.gz").symlink_to("headroom.1.gz")


def library_dependencies(programs: list[Path], scratch: Path) -> str:
    # dpkg-shlibdeps insists on a source package around it.
    (scratch / "debian").mkdir()
    (scratch / "debian/control").write_text("Source: headroom\n\nPackage: headroom\nArchitecture: any\n")
    return output_of("dpkg-shlibdeps", "-O", "--warnings=0", *programs, cwd=scratch).strip().partition("=")[2]


def changelog(version: str) -> str:
    control = (DEBIAN / "control.in").read_text()
    maintainer = control.partition("Maintainer: ")[2].splitlines()[0]
    date = email.utils.formatdate(source_date()).replace("-0000", "+0000")
    return f"headroom ({version}) unstable; urgency=medium\n\n  * Headroom {version}.\n\n -- {maintainer}  {date}\n"


def write(build: Build, dist: Path) -> Path:
    version = build.version()
    architecture = output_of("dpkg", "--print-architecture").strip()
    package = dist / f"headroom_{version}_{architecture}.deb"
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch) / "root"
        programs = install_programs(build, root)
        install_files(root)
        write_gzipped(root / "usr/share/doc/headroom/changelog.gz", changelog(version).encode())
        files = sorted(path for path in root.rglob("*") if path.is_file() and not path.is_symlink())

        install(DEBIAN / "conffiles", root / "DEBIAN/conffiles")
        for script in ("postinst", "prerm", "postrm"):
            install(DEBIAN / script, root / "DEBIAN" / script, 0o755)
        (root / "DEBIAN/md5sums").write_text("".join(
            f"{hashlib.md5(path.read_bytes()).hexdigest()}  {path.relative_to(root)}\n"
            for path in files if not path.is_relative_to(root / "etc")))
        (root / "DEBIAN/control").write_text(string.Template((DEBIAN / "control.in").read_text()).substitute(
            version=version,
            architecture=architecture,
            installed_size=sum(path.stat().st_size // 1024 + 1 for path in files),
            depends=library_dependencies(programs, Path(scratch))))
        subprocess.run(["dpkg-deb", "--root-owner-group", "--build", root, package], check=True,
                       stdout=subprocess.DEVNULL, env={**os.environ, "SOURCE_DATE_EPOCH": str(source_date())})
    return package
