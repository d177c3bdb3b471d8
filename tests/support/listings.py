"""Stand-ins made from lists of the paths in NVIDIA's downloads.

A line is a path, or `PATH -> TARGET` for a link. Every file is a script that prints its own path in
the archive, so a test can tell where a file in a prefix came from, and what a launcher runs.
"""

from support import archives, target
from support.archives import Link, Program

UPSTREAM = target.REPO.parent / "shared/upstream"
LISTINGS = UPSTREAM / "listings"


def files_of(lines):
    files = {}
    for line in lines:
        path, _, link = line.strip().partition(" -> ")
        if path and not path.startswith("#"):
            files[path] = Link(link) if link else Program(f"#!/bin/sh\necho '{path}'\n".encode())
    return files


def origin(file):
    """The path in the archive of a file in a prefix, or None for any other file."""
    text = file.read_text() if file.is_file() else ""
    return text.split("'")[1] if text.startswith("#!/bin/sh\necho '") else None


def pack(files, artifact, platform):
    """The files in the format of the artifact's own download."""
    windows = platform.startswith("windows")
    if artifact["name"] != "installer":
        return archives.zip_archive(files) if windows else archives.tar(files)
    if windows:
        return archives.seven_zip(files, stub_size=1000)
    if artifact["version"].startswith("10.0."):
        files = {"run_files/cuda-linux.10.0.130-24817639.run": archives.runfile(files)}
    return archives.runfile(files)
