"""A stand-in PyTorch, and extensions whose build writes down its variables."""

import json

from support import archives, binaries, pythons

SYMBOL = "_ZN3c105ErrorC2Ev"
TOOLS = {"setuptools": "80.0", "wheel": "0.45", "ninja": "1.11", "packaging": "24", "psutil": "7"}
PLATFORM_TAGS = f"{pythons.TAG}-{pythons.TAG}-linux_x86_64"
PYPROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
[project]
name = "{name}"
version = "{version}"
"""
SETUP_PY = """from setuptools import setup
from torch.utils.cpp_extension import CUDAExtension
setup(ext_modules=[CUDAExtension("ops", ["kernel.cu"])])
"""
# It "compiles" by copying the wheel that lies among its sources.
BACKEND = """
import glob, json, os, shutil

def build_wheel(folder, config_settings=None, metadata_directory=None):
    with open(os.environ["BUILD_LOG"], "a") as log:
        print(json.dumps(dict(os.environ)), file=log)
    print("[1/2] nvcc -O3 -c /src/kernel.cu -o kernel.o", flush=True)
    if os.environ.get("BUILD_ERROR"):
        raise SystemExit(os.environ["BUILD_ERROR"])
    return os.path.basename(shutil.copy(glob.glob("*.whl")[0], folder))

def prepare_metadata_for_build_wheel(folder, config_settings=None):
    import zipfile
    with zipfile.ZipFile(glob.glob("*.whl")[0]) as wheel:
        names = [name for name in wheel.namelist() if ".dist-info/" in name]
        wheel.extractall(folder, names)
    return names[0].split("/")[0]
"""


def add_torch(venv, version="2.7.1", cuda="12.6", library=None):
    for old in venv.site.glob("torch-*.dist-info"):
        old.rename(venv.root / old.name)
    files = {"torch/__init__.py": "", "torch/version.py": f"cuda = {cuda!r}\n"}
    if library:
        files["torch/lib/libc10.so"] = library.read_bytes()
    return venv.add("torch", version, files)


class Extensions:
    def __init__(self, cudaenv):
        self.root, self.index = cudaenv.root, cudaenv.root / "index"
        self.log = cudaenv.root / "builds"
        self.index.mkdir()
        self.log.touch()
        self.c10 = binaries.elf(self.root / "libc10.so", defines=[SYMBOL])
        cudaenv.env["PYTHONDONTWRITEBYTECODE"] = "1"
        cudaenv.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": self.index, "BUILD_LOG": self.log}

    def venv(self, name):
        venv = add_torch(pythons.Venv(self.root / name), library=self.c10)
        for tool, version in TOOLS.items():
            venv.add(tool, version, {})
        return venv

    def wheel(self, folder, name, version, symbol=SYMBOL, target="sm_80", requires=("torch",)):
        library = binaries.elf(
            self.root / "ops.so",
            ["run"],
            calls=[symbol],
            links=[self.c10],
            code=binaries.fatbin(target),
        )
        module = name.replace("-", "_")
        files = {f"{module}/__init__.py": "", f"{module}/ops.so": library.read_bytes()}
        folder.mkdir(parents=True, exist_ok=True)
        return pythons.wheel(folder, name, version, files, requires, PLATFORM_TAGS)

    def source(self, name, version, **options):
        folder = self.root / f"{name.replace('-', '_')}-{version}"
        self.wheel(folder, name, version, **options)
        pyproject = PYPROJECT.format(name=name, version=version)
        files = {"pyproject.toml": pyproject, "backend.py": BACKEND, "kernel.cu": "// one"}
        archives.write_tree(folder, files)
        return folder

    def publish(self, name, version, **options):
        """Puts a source archive on the index."""
        folder = self.source(name, version, **options)
        files = {f"{folder.name}/{path.name}": path.read_bytes() for path in folder.iterdir()}
        (self.index / f"{folder.name}.tar.gz").write_bytes(archives.tar(files, "gzip"))

    @property
    def builds(self):
        """The variables of each build so far."""
        return [json.loads(line) for line in self.log.read_text().splitlines()]
