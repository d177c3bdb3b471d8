#!/usr/bin/env python3
"""Prints manifests/archives/conda.tsv from conda-forge's repodata.json for linux-64 and noarch.

A conda client keeps both in its package cache. A release gets the packages whose versions NVIDIA's
own release has, and is left out unless they make a working compiler.
"""

import csv
import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Record = dict[str, Any]
MANIFESTS = Path(__file__).resolve().parents[1] / "manifests"
LIBRARIES = {"cudnn", "nccl", "cutensor", "cusparselt", "cudss"}
METAPACKAGES = {
    "cuda-compiler",
    "cuda-libraries-dev",
    "cuda-command-line-tools",
    "cuda-visual-tools",
}
ESSENTIAL = {
    "cuda-nvcc-tools",
    "cuda-nvcc-dev_linux-64",
    "cuda-cudart_linux-64",
    "cuda-cudart-dev_linux-64",
    "cuda-cudart-static_linux-64",
    "cuda-cccl_linux-64",
}
# Packages that conda-forge splits from one of NVIDIA's archives share its version.
SPLIT_FROM = {
    "crt": "nvcc",
    "nvvm": "nvcc",
    "nvptxcompiler": "nvcc",
    "driver": "cudart",
}


def table(name: str) -> list[dict[str, str]]:
    with (MANIFESTS / name).open() as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def family(package: str) -> str:
    """The same word for NVIDIA's and conda-forge's names of one component."""
    name = package.removesuffix("_linux-64").replace("_", "-")
    name = re.sub(r"^(cuda-|lib)|-(dev|static|tools|impl)$", "", name)
    return SPLIT_FROM.get(name, name)


def numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in re.findall(r"\d+", version))


def preference(record: Record) -> tuple[bool, int, bool]:
    """A cuda-gdb that links Python needs conda's own libpython and GDB's modules, which an
    environment does not have, so a build without Python comes before any with it."""
    stands_alone = not any(d.startswith("python_abi ") for d in record["depends"])
    return stands_alone, record["build_number"], record["file"].endswith(".conda")


def read_records(paths: list[str]) -> list[Record]:
    """The records, with the best build of each version last."""
    records = []
    for path in paths:
        data = json.loads(Path(path).read_text())
        for file, record in (data["packages"] | data["packages.conda"]).items():
            records.append(record | {"file": file, "depends": record.get("depends") or []})
    return sorted(records, key=preference)


def lowest(record: Record, names: str) -> str:
    """The highest of the record's lower bounds on the named dependencies."""
    found = [re.match(rf"(?:{names}) (?:>=)?(\d+(?:\.\d+)?)", d) for d in record["depends"]]
    return max((match[1] for match in found if match), key=numbers, default="")


def built_for(record: Record) -> str:
    built = lowest(record, "cuda-version|cudatoolkit")
    exact = any(d.startswith(f"cudatoolkit {built}|") for d in record["depends"])
    return built if exact else built.removesuffix(".0")


def row(record: Record, product: str, release: str, built: str = "") -> list[str]:
    return [
        *("conda", product, release, "linux-x86_64", built, record["name"], record["version"]),
        *(f"{record['subdir']}/{record['file']}", record["sha256"], "", str(record["size"])),
        lowest(record, "__glibc"),
        record["license"].removeprefix("LicenseRef-").replace("-", " "),
        "conda-forge",
    ]


def release_versions(records: list[Record]) -> dict[str, dict[str, str]]:
    """For each release, the version of each family."""
    pins: dict[str, dict[str, str]] = defaultdict(dict)
    for record in records:
        if record["name"] in METAPACKAGES:
            for name, _, version in (d.partition(" ") for d in record["depends"]):
                pins[record["version"]][family(name)] = version.removesuffix(".*")
    for archive in table("archives/cuda.tsv"):
        if archive["platform"] == "linux-x86_64":
            pins[archive["release"]][family(archive["name"])] = archive["version"]
    return pins


def toolkit_rows(records: list[Record], names: list[str]) -> Iterator[list[str]]:
    newest = {(r["name"], r["version"]): r for r in records}
    for (name, version), record in newest.items():
        if name == "cudatoolkit":
            yield row(record, "cuda", version)
    for release, pins in release_versions(records).items():
        keys = [(name, pins.get(family(name))) for name in names]
        found = [newest[key] for key in keys if key in newest]
        if {record["name"] for record in found} >= ESSENTIAL:
            yield from (row(record, "cuda", release) for record in found)


def library_rows(records: list[Record], components: dict[str, str]) -> Iterator[list[str]]:
    builds = {f"{r['name']} {r['version']} {r['build']}": r for r in records}
    newest = {}
    for record in records:
        name = record["name"]
        is_metapackage = any(d.startswith(f"lib{name}-dev ") for d in record["depends"])
        if components.get(name) not in LIBRARIES or is_metapackage:
            continue
        # A -dev package is built for whatever its library is.
        owners = [builds[d] for d in record["depends"] if d in builds and name.endswith("-dev")]
        built = built_for(owners[0] if owners else record)
        if built:
            newest[name, record["version"], built] = record
    for (name, version, built), record in newest.items():
        yield row(record, components[name], version, built)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(f"usage: {sys.argv[0]} REPODATA.json...")
    components = {
        p["name"]: p["component"] for p in table("packages.tsv") if p["source"] == "conda"
    }
    records = read_records(sys.argv[1:])
    split = [name for name, owner in components.items() if owner not in LIBRARIES]
    rows = [*toolkit_rows(records, split), *library_rows(records, components)]
    print("\t".join(table("archives/cuda.tsv")[0]))
    for cells in sorted(rows, key=lambda r: (r[1], numbers(r[2]), r[4], r[5])):
        print("\t".join(cells))


if __name__ == "__main__":
    main()
