"""Imports the package whose .dist-info folder is named, after the modules that follow it."""

import csv
import importlib
import os
import re
import sys

LACKS_ANOTHER, NEEDS_A_GPU = 3, 4

info = sys.argv[1]


def lines(name: str) -> "list[str]":
    try:
        with open(os.path.join(info, name), encoding="utf-8") as file:
            return [row[0] for row in csv.reader(file) if row]
    except FileNotFoundError:
        return []


def module_of(path: str) -> str:
    *folders, leaf = path.split("/")
    names = [*folders, leaf.split(".")[0]]
    return ".".join(names) if all(name.isidentifier() for name in names) else ""


files = [path for path in lines("RECORD") if path.endswith((".py", ".so", ".pyd"))]
# A binary without the interpreter's tag is a library, which its package loads in its own way.
compiled = [module_of(path) for path in files if re.search(r"\.(cpython-|cp3|abi3)[^/]*$", path)]
compiled = [name for name in compiled if name]
tops = lines("top_level.txt") or [name.split(".")[0] for name in map(module_of, files) if name]
own = os.path.basename(info).split("-")[0].lower()
wanted = [name for name in tops if name.lower() == own][:1]
wanted += [name.split(".")[0] for name in compiled]
if not wanted and len(set(tops)) == 1:
    wanted = tops[:1]

try:
    for name in sys.argv[2:] + wanted:
        importlib.import_module(name)
    for name in compiled:
        # Only a folder without __init__.py has left its modules unloaded for no reason of its own.
        if not getattr(sys.modules[name.split(".")[0]], "__file__", None):
            try:
                importlib.import_module(name)
            except ImportError as error:
                if "module export function" not in str(error):
                    raise
except Exception as error:
    print(f"{type(error).__name__}: {' '.join(str(error).split())}")
    missing = getattr(error, "name", None) if isinstance(error, ModuleNotFoundError) else None
    if missing and missing.split(".")[0] not in tops:
        sys.exit(LACKS_ANOTHER)
    no_gpu = re.search(r"libcuda\.so|nvcuda|driver|no CUDA|CUDA.*available", str(error), re.I)
    sys.exit(NEEDS_A_GPU if no_gpu else 1)
