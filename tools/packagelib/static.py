"""The build's own objects, linked again with the archives of their libraries."""

import os
import shlex
import subprocess
from pathlib import Path

from .inputs import CHECKOUT, Build, PackagingError, output_of

COMPILER = shlex.split(os.environ.get("CXX", "g++"))
LIBRARIES = ["grpc++", "protobuf", "libcgroup", "libdeflate", "yaml-0.1", "libxxhash"]
# The source packages that tools/static-libs builds, with their names in pkg-config.
FOR_THE_PLUGIN = {"curl": "libcurl", "fmtlib": "fmt", "hwloc": "hwloc", "libarchive": "libarchive",
                  "simdjson": "simdjson"}
FOR_THE_IMAGE = FOR_THE_PLUGIN | {"libmicrohttpd": "libmicrohttpd", "prometheus-cpp": "prometheus-cpp-core",
                                  "systemd": "libsystemd"}
# Whose code comes from Debian's own archives and headers.
PACKAGES = ["libabsl-dev", "libc-ares-dev", "libc6-dev", "libcgroup-dev", "libcli11-dev", "libdeflate-dev",
            "libgrpc-dev", "liblzma-dev", "libprotobuf-dev", "libre2-dev", "libssl-dev", "libstdc++-12-dev",
            "libutfcpp-dev", "libxxhash-dev", "libyaml-dev", "libzstd-dev", "nlohmann-json3-dev", "zlib1g-dev"]
C_LIBRARY = {"-ldl", "-lm", "-lpthread", "-lrt"}


def triplet() -> str:
    return output_of(*COMPILER, "-dumpmachine").strip()


class Archives:
    """Debian's, and those that tools/static-libs builds."""

    def __init__(self, built: dict[str, str]) -> None:
        self.built = built
        self.prefix = Path(os.environ.get("HEADROOM_TOOLS", Path.home() / ".cache/headroom"), "static", triplet())
        subprocess.run([CHECKOUT / "tools/deps", "static"], check=True)
        output_of(CHECKOUT / "tools/static-libs", self.prefix, *built)

    def sources(self) -> dict[str, Path]:
        """The debian/ folder of each source package that was built."""
        return {name: next(self.prefix.glob(f"src/{name}/*/debian")) for name in self.built}

    def link(self, build: Build, program: str, target: Path, shared: tuple[str, ...] = ()) -> None:
        """One static file. If it must load some `shared` libraries, it loads the C library too."""
        words = output_of("ninja", "-C", build.directory, "-t", "query", program).split()
        objects, own = ([build.directory / word for word in words if word.endswith(kind)] for kind in (".o", ".a"))
        environment = os.environ | {"PKG_CONFIG_PATH": str(self.prefix / "lib/pkgconfig")}
        flags = subprocess.run(["pkg-config", "--static", "--libs", *LIBRARIES, *self.built.values()],
                               env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout
        archives = [flag for flag in shlex.split(flags) if flag not in C_LIBRARY]
        mode = ["-pie", "-static-libstdc++", "-static-libgcc"] if shared else ["-static-pie"]
        # By their paths, since some have an archive of the same name.
        loaded = [output_of(*COMPILER, f"-print-file-name=lib{name}.so").strip() for name in shared]
        target.parent.mkdir(parents=True, exist_ok=True)
        # glibc warns of each function that could load one of its modules.
        done = subprocess.run([*COMPILER, *mode, "-s", "-Wl,--gc-sections,-z,relro,-z,now,-z,pack-relative-relocs",
                               "-o", target, *objects, "-Wl,--push-state,--no-as-needed", *loaded,
                               "-Wl,-Bstatic,--start-group", *own, "-lgrpc++_reflection", *archives,
                               "-Wl,--end-group,--pop-state"], stderr=subprocess.PIPE, text=True)
        if done.returncode != 0:
            raise PackagingError(f"{program} did not link:\n{done.stderr}")
