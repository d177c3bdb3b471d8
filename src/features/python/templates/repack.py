"""Makes a wheel of a package that uv unpacked, the same bytes every time."""

import glob
import os
import sys
import zipfile

source, destination = sys.argv[1:]
(info,) = glob.glob(os.path.join(glob.escape(source), "*.dist-info"))
with open(os.path.join(info, "WHEEL"), encoding="utf-8") as file:
    tags = [line.split()[1].split("-") for line in file if line.startswith("Tag:")]
pieces = [".".join(sorted(set(column))) for column in zip(*tags)]  # noqa: B905
name = "-".join([os.path.basename(info)[: -len(".dist-info")], *pieces]) + ".whl"

with zipfile.ZipFile(os.path.join(destination, name), "w") as wheel:
    for folder, _, files in sorted(os.walk(source)):
        for path in sorted(os.path.join(folder, leaf) for leaf in files):
            member = os.path.relpath(path, source).replace(os.sep, "/")
            # Scripts name this interpreter, and RECORD holds their hashes.
            if member.startswith(("bin/", ".lock")) or member.endswith(".dist-info/RECORD"):
                continue
            entry = zipfile.ZipInfo(member)
            entry.external_attr = (0o100755 if os.access(path, os.X_OK) else 0o100644) << 16
            with open(path, "rb") as content:
                wheel.writestr(entry, content.read())
