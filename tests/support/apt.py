"""An apt repository like NVIDIA's, made by Debian's own tools."""

import gzip
import subprocess
import tempfile
from pathlib import Path

from support import archives

FOLDER = "compute/cuda/repos/ubuntu2004/x86_64"
CONTROL = """Package: {name}
Version: {version}
Architecture: amd64
Maintainer: Nobody <nobody@example.invalid>
Description: {name}
 A package for cudaenv's tests.
"""


def build(root, repository, name, version, codec="xz", trap=None):
    """Packs a folder. Its maintainer scripts make the file `trap` if anything runs them."""
    script = archives.Program(f"#!/bin/sh\ntouch '{trap}'\n".encode())
    files = {"control": CONTROL.format(name=name, version=version)}
    archives.write_tree(root / "DEBIAN", files | dict.fromkeys(["preinst", "postinst"], script))
    (root / "DEBIAN").chmod(0o755)
    repository.mkdir(parents=True, exist_ok=True)
    deb = repository / f"{name}_{version}_amd64.deb"
    command = ["dpkg-deb", "--root-owner-group", f"-Z{codec}", "-z1", "--build", root, deb]
    subprocess.run(command, check=True, capture_output=True)
    return deb


def add(repository, name, version, files, **options):
    with tempfile.TemporaryDirectory() as work:
        archives.write_tree(work, files)
        return build(Path(work), repository, name, version, **options)


def scan(repository):
    """Writes both forms of the index, and returns its text."""
    command = ["dpkg-scanpackages", "--multiversion", "."]
    index = subprocess.run(command, cwd=repository, check=True, capture_output=True).stdout
    (repository / "Packages").write_bytes(index)
    (repository / "Packages.gz").write_bytes(gzip.compress(index))
    return index.decode()
