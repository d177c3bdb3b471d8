"""A project's folder, a user's index and PyTorch's own, all with stand-in packages."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from support import archives, pythons

# It computes nothing, so a proof on a GPU fails with it.
TORCH = "__version__ = {version!r}\n"
# A package's build backend, which lists whatever its folder's `requires` file has.
BACKEND = """
import glob, os, shutil

def build_wheel(folder, config_settings=None, metadata_directory=None):
    return os.path.basename(shutil.copy(glob.glob("*.whl")[0], folder))

build_editable = build_wheel
"""


def torch_files(version, cuda):
    return {
        "torch/__init__.py": TORCH.format(version=version),
        "torch/version.py": f"cuda = {cuda!r}\n",
    }


class Project:
    def __init__(self, catalog, name="my project", with_programs=True):
        self.catalog, self.cudaenv = catalog, catalog.cudaenv
        root = self.cudaenv.root
        self.folder = root / name
        self.venv = self.folder / ".venv"
        self.index, self.programs = root / "index", root / "programs"
        for folder in (self.folder, self.index, self.programs):
            folder.mkdir(exist_ok=True)
        if with_programs:
            self.cudaenv.env["PATH"] = f"{self.programs}:/usr/bin:/bin"
        if with_programs and not (self.programs / "uv").exists():
            (self.programs / "uv").symlink_to(shutil.which("uv"))
            (self.programs / "python3").symlink_to(Path(sys.executable).resolve())
        self.cudaenv.env |= {
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": self.index,
            "UV_DEFAULT_INDEX": (root / "empty mirror").as_uri(),
            "UV_FIND_LINKS": self.index,
            "UV_PYTHON_DOWNLOADS": "never",
        }

    def write(self, files):
        archives.write_tree(self.folder, files)
        return self

    def publish(self, name, version, files=None, requires=()):
        return pythons.wheel(self.index, name, version, files, requires)

    def publish_torch(self, version, cuda, requires=()):
        self.publish("torch", version, torch_files(version, cuda), requires)

    def publish_at_pytorch(self, name, version, files=None, requires=()):
        """Puts a wheel on the mirror's copy of the index that its local version names."""
        folder = (
            self.catalog.mirror / "hosts/download.pytorch.org/whl" / version.split("+")[1] / name
        )
        folder.mkdir(parents=True, exist_ok=True)
        path = pythons.wheel(folder, name, version, files, requires)
        links = (f'<a href="{each.name}">{each.name}</a>' for each in folder.glob("*.whl"))
        (folder / "index.html").write_text("\n".join(links))
        return path

    def plan(self, *args, **options):
        return self.cudaenv.json("setup", self.folder, "--dry-run", *args, **options)

    def set_up(self, *args, **options):
        if self.plan(*args)["artifacts"]:
            self.catalog.stock(self.folder, *args, command="setup")
        return self.cudaenv.json("setup", self.folder, "--yes", *args, **options)

    def fail(self, *args, status=1):
        return self.cudaenv.error("setup", self.folder, "--yes", *args, status=status)

    def python(self, code):
        """Runs the project's interpreter with no activation."""
        command = [self.venv / "bin/python", "-c", code]
        done = subprocess.run(
            command, env={"PATH": "/usr/bin:/bin"}, capture_output=True, text=True
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.strip()

    @property
    def packages(self):
        code = (
            "import importlib.metadata as m, json;"
            "print(json.dumps({d.name: d.version for d in m.distributions()}))"
        )
        found = json.loads(self.python(code))
        return {name: found[name] for name in found.keys() - {"pip", "setuptools"}}

    @property
    def own_files(self):
        files = pythons.snapshot(self.folder).items()
        return {path: data for path, data in files if self.venv not in (path, *path.parents)}
