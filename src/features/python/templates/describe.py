"""Prints what cudaenv must know of an interpreter. It runs on Python 2 too."""

import json
import platform
import site
import sys
import sysconfig

folders = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
folders += site.getsitepackages() if hasattr(site, "getsitepackages") else []
facts = {
    "version": ".".join(map(str, sys.version_info[:3])),
    "cpython": platform.python_implementation() == "CPython",
    "threaded": bool(sysconfig.get_config_var("Py_GIL_DISABLED")),
    "program": sys.executable,
    "sites": folders,
}
sys.stdout.write("\ncudaenv:" + json.dumps(facts) + "\n")
