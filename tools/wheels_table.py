#!/usr/bin/env python3
r"""Prints manifests/archives/wheels.tsv from what pip and uv find in the user's package index.

The toolkits are the releases of the cuda-toolkit wheel, each with the wheels that it pins. Each
argument adds a library's project. Only the cuda-toolkit wheels are downloaded, because uv's lock
file has the size and SHA-256 of the others.

    tools/wheels_table.py cudnn=nvidia-cudnn-cu{11,12,13} nccl=nvidia-nccl-cu{11,12,13} \
        cutensor=cutensor-cu{11,12,13} cusparselt=nvidia-cusparselt-cu{12,13} \
        cudss=nvidia-cudss-cu{12,13} > manifests/archives/wheels.tsv
"""

import csv
import json
import re
import statistics
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

Row = dict[str, str]
ARCHIVES = Path(__file__).resolve().parents[1] / "manifests" / "archives"
PLATFORMS = {
    "x86_64": "linux-x86_64",
    "aarch64": "linux-sbsa",
    "win_amd64": "windows-x86_64",
    "win_arm64": "windows-arm64",
}


class Entry(NamedTuple):
    """A project's place in a release. Its packagings are its wheel versions, oldest first."""

    product: str
    release: str
    built: str
    project: str
    version: str
    packagings: list[str]


class Wheel(NamedTuple):
    file: str
    sha256: str
    size: int


def run(*command: str) -> str:
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout


def numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in re.findall(r"\d+", version))


def first_parts(version: str, count: int) -> str:
    return ".".join(version.split(".")[:count])


def family(name: str) -> str:
    """The same word for the wheel's and the archive's names of one component."""
    word = re.sub(r"^(nvidia-)?(cuda[-_]|lib)?|-cu\d+$|[-_]", "", name)
    return "cudart" if word == "runtime" else word


@cache
def nvidia_archives() -> dict[str, list[Row]]:
    """The rows of NVIDIA's archives, by family."""
    families = defaultdict(list)
    for path in sorted(ARCHIVES.glob("*.tsv")):
        if path.name != "wheels.tsv":
            lines = path.read_text().splitlines()
            for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
                if row["source"] == "nvidia":
                    families[family(row["name"])].append(row)
    return families


@cache
def published(project: str) -> dict[str, list[str]]:
    """The packagings of each version that is not yanked. A placeholder's version starts 0.0."""
    # pip lists only the versions that have a wheel for a platform that it is given.
    linuxes = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in range(5, 50))]
    tags = [f"{linux}_{cpu}" for linux in linuxes for cpu in ("x86_64", "aarch64")]
    options = [f"--platform={tag}" for tag in (*tags, "win_amd64", "win_arm64")]
    options += ["--python-version=3", "--implementation=py", "--only-binary=:all:"]
    listing = json.loads(run("pip", "index", "versions", "--json", *options, project))
    packagings = defaultdict(list)
    for version in sorted(listing["versions"], key=numbers):
        if not version.startswith("0.0."):
            packagings[version.partition(".post")[0]].append(version)
    return dict(packagings)


def pins(packaging: str) -> set[tuple[str, str]]:
    """What a cuda-toolkit wheel pins. Where it allows a range, the release has the lowest."""
    with tempfile.TemporaryDirectory() as folder:
        run("pip", "download", "--no-deps", "--dest", folder, f"cuda-toolkit=={packaging}")
        with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
            name = next(name for name in wheel.namelist() if name.endswith("/METADATA"))
            metadata = wheel.read(name).decode()
    return set(re.findall(r"^Requires-Dist: ([\w-]+)[^;]*?[=>]=(\d+(?:\.\d+)*)", metadata, re.M))


def toolkit_entries() -> Iterator[Entry]:
    newest = {first_parts(v, 3): all_of[-1] for v, all_of in published("cuda-toolkit").items()}
    for release, packaging in newest.items():
        for project, pin in sorted(pins(packaging)):
            # One cuda-toolkit wheel repeats the pins of the release before, so NVIDIA's index wins.
            archives = nvidia_archives()[family(project)]
            indexed = {row["version"] for row in archives if row["release"] == release}
            version = pin if pin in indexed else max(indexed, key=numbers, default=pin)
            packagings = published(project).get(version, [])
            if packagings or is_yanked(project, version):
                yield Entry("cuda", release, "", project, version, packagings or [version])
            else:
                print(f"{release} pins {project} {version}, which is missing", file=sys.stderr)


def library_entries(product: str, project: str) -> Iterator[Entry]:
    releases = {row["version"]: row["release"] for row in nvidia_archives()[family(project)]}
    for version, packagings in published(project).items():
        # Some wheels leave out the build number that NVIDIA's archive has.
        builds = [known for known in releases if first_parts(known, 3) == version]
        build = builds[0] if len(builds) == 1 else version
        if build not in releases:
            # A second build of a release needs a name of its own.
            release = first_parts(build, 3)
            releases[build] = build if release in releases.values() else release
        built = project.rpartition("-cu")[2]
        yield Entry(product, releases[build], built, project, build, packagings)


def lock(versions: dict[str, str]) -> Iterator[tuple[str, Wheel]]:
    """The wheels of one version of each project, whatever the projects depend on."""
    requirements = [f"{project}=={version}" for project, version in versions.items()]
    text = '[project]\nname = "table"\nversion = "0"\nrequires-python = ">=3"\n'
    text += f"dependencies = {json.dumps(requirements)}\n"
    text += "".join(f'[[tool.uv.dependency-metadata]]\nname = "{name}"\n' for name in versions)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "pyproject.toml").write_text(text)
        run("uv", "lock", "--quiet", "--no-build", "--project", folder)
        packages = tomllib.loads(Path(folder, "uv.lock").read_text())["package"]
    for package in packages:
        for wheel in package.get("wheels", []):
            file = wheel["url"].rpartition("/")[2]
            yield package["name"], Wheel(file, wheel["hash"].removeprefix("sha256:"), wheel["size"])


def is_yanked(project: str, unlisted: str) -> bool:
    """A yanked wheel is still its release's own, and pip fetches it by its exact version."""
    try:
        return bool(list(lock({project: unlisted})))
    except subprocess.CalledProcessError as error:
        # uv exits with 1 when there is no such version, and with 2 when it could not ask.
        if error.returncode != 1:
            raise
        return False


def find_wheels(entries: list[Entry]) -> dict[tuple[str, str], list[Wheel]]:
    """The wheels of each project and packaging."""
    wanted = defaultdict(set)
    for entry in entries:
        wanted[entry.project].update(entry.packagings)
    wheels = defaultdict(list)
    for batch in zip_longest(*wanted.values()):
        versions = {project: v for project, v in zip(wanted, batch, strict=True) if v}
        for project, wheel in lock(versions):
            wheels[project, versions[project]].append(wheel)
    return wheels


def glibc(file: str) -> str:
    """The lowest glibc that the wheel's tags name."""
    tags = file.replace("manylinux2010", "manylinux_2_12")
    tags = tags.replace("manylinux2014", "manylinux_2_17")
    versions = [".".join(parts) for parts in re.findall(r"manylinux_(\d+)_(\d+)", tags)]
    return "" if "manylinux1_" in file else min(versions, key=numbers, default="")


def license_of(entry: Entry) -> str:
    """What most of NVIDIA's archives of the component say; for a toolkit, those of its series."""
    rows = [row for row in nvidia_archives()[family(entry.project)] if row["license"]]
    series = first_parts(entry.release, 2)
    near = [r for r in rows if r["product"] == "cuda" and first_parts(r["release"], 2) == series]
    return statistics.mode(row["license"] for row in near or rows)


def preference(wheel: Wheel) -> tuple[tuple[int, ...], int, str]:
    """Of a platform's files, the one for the oldest glibc comes first, and then its last build."""
    build = re.search(r"-(\d+)-py", wheel.file)
    return numbers(glibc(wheel.file)), -int(build[1]) if build else 0, wheel.file


def entry_rows(entry: Entry, wheels: dict[tuple[str, str], list[Wheel]]) -> Iterator[list[str]]:
    license = license_of(entry)
    for ending, platform in PLATFORMS.items():
        found: dict[str, Wheel] = {}
        for packaging in reversed(entry.packagings):
            for wheel in sorted(wheels[entry.project, packaging], key=preference):
                if wheel.file.endswith(f"{ending}.whl"):
                    found.setdefault(packaging, wheel)
        # A framework may pin a library's earlier packaging, and a lock then needs its hash.
        for packaging, wheel in list(found.items())[: 1 if entry.product == "cuda" else None]:
            yield [
                *("wheels", entry.product, entry.release, platform, entry.built, entry.project),
                packaging if entry.product == "cuda" else entry.version,
                *(f"{entry.project}/{wheel.file}", wheel.sha256, "", str(wheel.size)),
                *(glibc(wheel.file), license, "package-files"),
            ]


def main() -> None:
    libraries = [re.fullmatch(r"(\w+)=([\w-]+-cu\d+)", argument) for argument in sys.argv[1:]]
    if not libraries or None in libraries:
        sys.exit(f"usage: {sys.argv[0]} PRODUCT=PROJECT-cuMAJOR...")
    entries = list(toolkit_entries())
    for library in filter(None, libraries):
        entries += library_entries(library[1], library[2])
    wheels = find_wheels(entries)
    rows = [row for entry in entries for row in entry_rows(entry, wheels)]
    print((ARCHIVES / "cuda.tsv").read_text().partition("\n")[0])
    for cells in sorted(rows, key=lambda r: (r[1], numbers(r[2]), r[4], r[5], r[3])):
        print("\t".join(cells))


if __name__ == "__main__":
    main()
