"""Environments written straight to disk, for tests that are not about installing."""

import hashlib
import json
import os


def write_environment(cudaenv, name, toolkit, *, home=None, folders=(), variables=(), **receipt):
    """`variables` are (action, name, value). Returns the environment's folder."""
    folder = (home or cudaenv.home) / "envs" / name
    for inner in (".cudaenv", "bin", *folders):
        (folder / inner).mkdir(parents=True)
    receipt = {
        "format": 1,
        "name": name,
        "toolkit": toolkit,
        "platform": cudaenv.target.platform,
        "source": "nvidia",
        "artifacts": [],
        "variables": [dict(zip(("action", "name", "value"), v, strict=True)) for v in variables],
        **receipt,
    }
    (folder / ".cudaenv/receipt.json").write_text(json.dumps(receipt))
    return folder


def toolkit_files(prefix):
    """Each file's hash or link, but for cudaenv's own records."""
    files = {}
    for path in prefix.rglob("*"):
        name = path.relative_to(prefix).as_posix()
        if path.is_symlink():
            files[name] = os.readlink(path)
        elif path.is_file() and not name.startswith(".cudaenv/"):
            with path.open("rb") as file:
                files[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return files
