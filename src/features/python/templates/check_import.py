"""Imports the first of some modules that exists, and fails unless it comes from a given folder."""

import importlib
import os
import sys

del sys.path[: sys.path[0] == ""]
folder, names = os.path.realpath(sys.argv[1]), sys.argv[2:]
for name in names:
    try:
        module = importlib.import_module(name)
    except ModuleNotFoundError as error:
        if name == names[-1] or not name.startswith(error.name or "?"):
            raise
        continue
    if not os.path.realpath(module.__file__ or "").startswith(folder + os.sep):
        sys.exit(f"another copy is imported instead: {module.__file__}")
    break
