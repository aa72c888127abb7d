"""Throwaway certificates, made by openssl."""

import subprocess
from collections import namedtuple

Identity = namedtuple("Identity", "cert key")


def _create(directory, name, *options):
    identity = Identity(directory / f"{name}.crt", directory / f"{name}.key")
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-days", "2", "-subj", f"/CN={directory.name}-{name}", "-out", identity.cert,
                    "-keyout", identity.key, *options], check=True, capture_output=True)
    return identity


class Authority:
    def __init__(self, directory):
        directory.mkdir()
        self.directory = directory
        # Python 3.13 refuses an authority that states no key usage.
        self.cert, self.key = _create(directory, "ca", "-addext", "keyUsage=critical,digitalSignature,keyCertSign")

    def issue(self, name, valid_for="IP:127.0.0.1"):
        return _create(self.directory, name, "-CA", self.cert, "-CAkey", self.key,
                       "-addext", "basicConstraints=critical,CA:FALSE",
                       "-addext", "subjectAltName=" + valid_for)
