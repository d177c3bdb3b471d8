"""Serves stand-ins for any release, under the real manifest's names.

    catalog.install("12.6", "--profile", "minimal")   # stock what that needs, then install it
    catalog.stock("11.0", "--source", "conda")        # only stock it; returns the plan
    catalog.change("add", "nccl")                     # the same for add, drop or upgrade
    catalog.put(artifact, data)                       # serve other bytes, with their right hash

The files lie in `catalog.mirror` and `catalog.conda`, and cudaenv reads a copy of the manifest that
has their hashes. Unless a machine is set, it is one with driver 580 and a GPU of capability 8.6.
"""

import hashlib
import shutil
import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path

from support import archives, contents, pythons, target


@cache
def stand_in(name, component, version, path, source, platform):
    windows = platform.startswith("windows")
    if source == "conda":
        files = contents.conda_package(name, component, version) | {"info/licenses/LICENSE": name}
        return archives.conda(files) if path.endswith(".conda") else archives.tar(files, "bzip2")
    if source == "wheels":
        project, release = Path(path).name.split("-")[:2]
        files = contents.wheel(name, component, version, windows)
        files[f"{project}-{release}.dist-info/licenses/License.txt"] = name
        return archives.zip_archive(pythons.package_files(project, release, files))
    if component == "toolkit":
        files = contents.installer(version, platform)
        return archives.seven_zip(files, stub_size=100_000) if windows else archives.runfile(files)
    files = contents.component(component, version, windows) | {"LICENSE": name}
    if path.endswith(".tgz"):
        files = {p.replace("lib/", "lib64/", 1): content for p, content in files.items()}
    files = contents.below(f"{name}-{version}-archive" if "-archive" in path else "cuda", files)
    if path.endswith(".zip"):
        return archives.zip_archive(files)
    return archives.tar(files, "xz" if path.endswith("xz") else "gzip")


class Catalog:
    def __init__(self, cudaenv):
        self.cudaenv = cudaenv
        self.mirror = cudaenv.root / "mirror"
        self.conda = cudaenv.root / "channel"
        self.manifest = cudaenv.root / "manifest.db"
        self.mirror.mkdir()
        self.conda.mkdir()
        shutil.copy(target.BUILD / "manifest.db", self.manifest)
        cudaenv.env |= {
            "CUDAENV_MANIFEST": self.manifest,
            "CUDAENV_MIRROR": self.mirror,
            "CUDAENV_CONDA_URL": self.conda,
        }
        cudaenv.env.setdefault("PIP_NO_INDEX", "1")
        if "CUDAENV_MACHINE" not in cudaenv.env:
            cudaenv.use_machine()

    def file(self, artifact):
        folders = {"conda": self.conda, "wheels": self.mirror / "wheels"}
        return folders.get(artifact["source"], self.mirror) / artifact["path"]

    def execute(self, statement, *rows):
        """Changes the manifest, running the statement once for each row of values."""
        with closing(sqlite3.connect(self.manifest)) as db, db:
            db.execute("PRAGMA synchronous = OFF")
            db.executemany(statement, rows or [()])

    def _serve(self, pairs):
        rows = []
        for artifact, data in pairs:
            self.file(artifact).parent.mkdir(parents=True, exist_ok=True)
            self.file(artifact).write_bytes(data)
            md5 = hashlib.md5(data).hexdigest()
            rows.append((archives.sha256(data), md5, len(data), artifact["path"]))
        update = """UPDATE archives SET sha256 = iif(sha256 = '', '', ?),
                    md5 = iif(md5 = '', '', ?),
                    size = ? WHERE path = ?"""
        if rows:
            self.execute(update, *rows)

    def put(self, artifact, data):
        self._serve([(artifact, data)])

    def stock(self, *args, command="install", **options):
        """Makes the archives that `install ARGS` needs, but for compilers, and returns its plan."""
        plan = self.cudaenv.json(command, "--dry-run", *args, **options)
        keys = ("name", "component", "version", "path", "source")
        self._serve(
            (artifact, stand_in(*(artifact[key] for key in keys), plan["platform"]))
            for artifact in plan["artifacts"]
            if artifact["source"] in ("wheels", "nvidia", "conda")
            and "folder" not in artifact
            and not self.file(artifact).exists()
        )
        return plan

    def install(self, *args, **options):
        self.stock(*args, **options)
        return self.cudaenv.json("install", *args, **options)

    def change(self, command, *args, **options):
        self.stock(*args, command=command, **options)
        return self.cudaenv.json(command, *args, **options)


def artifact(plan, name):
    return next(each for each in plan["artifacts"] if each["name"] == name)
