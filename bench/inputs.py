"""The benchmark's archives: real wheels and conda packages, and files packed as NVIDIA does."""

import contextlib
import hashlib
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import shell

Plan = dict[str, Any]

RELEASE = "12.9"
# The dictionary of xz's default level, with a quicker search for matches.
XZ_ONE_BLOCK = "xz -T1 --lzma2=preset=1,dict=8MiB"
XZ = "xz -T0 --lzma2=preset=1,dict=8MiB --block-size=24MiB"
TARGET = "targets/x86_64-linux"


@dataclass(frozen=True)
class Repacked:
    """An install whose archives from NVIDIA are stood in for by conda-forge's files of RELEASE."""

    folder: str  # its mirror, below work/www
    arguments: tuple[str, ...]
    platform: str = "linux-x86_64"
    xz: str = XZ


_NVIDIA = (RELEASE, "--source", "nvidia")
_MODEST = (*_NVIDIA, "--profile", "minimal", "--with", "cufft", "--without", "gcc")
# The wheels lack nvcc. NVIDIA's archive of it may have a single block, which is the slower case.
DEFAULT = Repacked("default", (RELEASE,), xz=XZ_ONE_BLOCK)
XZ_BLOCKS = Repacked("xz-blocks", _MODEST)
XZ_SINGLE = Repacked("xz-single", _MODEST, xz=XZ_ONE_BLOCK)
ZIP = Repacked("zip", _NVIDIA, "windows-x86_64")
# The full profile keeps the files, which belong to a later release.
RUNFILE = Repacked(
    "runfile", ("11.0", "--source", "nvidia", "--profile", "full", "--without", "cudnn,gcc")
)


def machine_file(work: Path, platform: str) -> Path:
    path = work / f"{platform}.json"
    gpu = {"name": "A100", "compute_capability": "8.0"}
    driver = {"version": "580.95.05"}
    path.write_text(json.dumps({"platform": platform, "driver": driver, "gpus": [gpu]}))
    return path


def plan(cudaenv: Path, work: Path, arguments: list[str], platform: str = "linux-x86_64") -> Plan:
    command: list[str | Path] = [cudaenv, "install", "--dry-run", "--json", *arguments]
    command += ["--machine", machine_file(work, platform)]
    # With a place of their own, the wheels count although the mirror does not have them.
    places = {"CUDAENV_MIRROR": str(work / "no-mirror"), "CUDAENV_WHEELS_URL": str(work / "wheels")}
    env = {**os.environ, "CUDAENV_HOME": str(work / "no-home"), **places}
    result: Plan = json.loads(subprocess.check_output(command, env=env))
    return result


def fetch_packages(cudaenv: Path, work: Path, channel: Path, arguments: list[str]) -> Plan:
    """Has the conda client get what the channel's folder lacks, by way of a kept download."""
    wanted = plan(cudaenv, work, [*arguments, "--source", "conda"])
    paths = [each["path"] for each in wanted["artifacts"]]
    if not all((channel / path).exists() for path in paths):
        home = work / "fetching"
        env = {**os.environ, "CUDAENV_HOME": str(home), "CUDAENV_KEEP_ARCHIVES": "on"}
        env["CUDAENV_MIRROR"] = str(work / "no-mirror")
        command: list[str | Path] = [cudaenv, "install", *arguments, "--source", "conda"]
        command += ["--machine", machine_file(work, "linux-x86_64")]
        subprocess.run(command, env=env, check=True)
        for path in (path for path in paths if not (channel / path).exists()):
            (channel / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(next(home.glob(f"downloads/*/{Path(path).name}")), channel / path)
        shutil.rmtree(home)
    return wanted


def of_source(wanted: Plan, source: str) -> list[dict[str, Any]]:
    return [each for each in wanted["artifacts"] if each["source"] == source]


def fetch_wheels(folder: Path, wanted: Plan) -> list[Path]:
    """Has pip get the plan's wheels that the folder lacks, as PROJECT/FILE.whl."""
    for wheel in of_source(wanted, "wheels"):
        file = folder / wheel["path"]
        if file.exists():
            continue
        with tempfile.NamedTemporaryFile("w") as listed:
            version = file.name.split("-")[1]
            print(f"{wheel['name']}=={version} --hash=sha256:{wheel['sha256']}", file=listed)
            listed.flush()
            pip: list[str | Path] = [sys.executable, "-m", "pip", "download", "-q", "--no-deps"]
            pip += ["--no-cache-dir", "-d", file.parent, "-r", listed.name]
            subprocess.run(pip, check=True)
    return [folder / wheel["path"] for wheel in of_source(wanted, "wheels")]


def package_record(artifact: dict[str, Any]) -> dict[str, Any]:
    stem = Path(artifact["path"]).name.removesuffix(".conda").removesuffix(".tar.bz2")
    name, version, build = stem.rsplit("-", 2)
    record = {"name": name, "version": version, "build": build, "build_number": 0, "depends": []}
    subdir = artifact["path"].split("/")[0]
    return record | {"subdir": subdir, "sha256": artifact["sha256"], "size": artifact["size"]}


def make_channel(folder: Path, packages: Path, wanted: Plan) -> None:
    """A channel of just these packages, with no dependencies, so that nobody has to solve."""
    shutil.rmtree(folder, ignore_errors=True)
    for subdir in ("linux-64", "noarch"):
        (folder / subdir).mkdir(parents=True)
        index: dict[str, Any] = {"info": {"subdir": subdir}, "packages": {}, "packages.conda": {}}
        for artifact in wanted["artifacts"]:
            path = artifact["path"]
            if path.startswith(subdir):
                (folder / path).symlink_to(packages / path)
                kind = "packages.conda" if path.endswith(".conda") else "packages"
                index[kind][Path(path).name] = package_record(artifact)
        (folder / subdir / "repodata.json").write_text(json.dumps(index))


def _component_trees(folder: Path, packages: Path, artifacts: list[dict[str, Any]]) -> None:
    """A folder for each component, laid out like NVIDIA's archives."""
    for artifact in artifacts:
        raw, tree = folder / "raw", folder / artifact["component"]
        raw.mkdir(parents=True)
        script = 'unzip -p "$1" "pkg-*" | zstd -d | tar x -C "$2"'
        subprocess.run(shell(script, packages / artifact["path"], raw), check=True)
        for path in sorted(raw.rglob("*")):
            relative = str(path.relative_to(raw)).removeprefix(f"{TARGET}/")
            beside = path.is_symlink() and "/" not in os.readlink(path)
            if beside or (path.is_file() and not path.is_symlink()):
                (tree / relative).parent.mkdir(parents=True, exist_ok=True)
                path.rename(tree / relative)
        shutil.rmtree(raw)


def _pack_component(tree: Path, archive: Path, xz: str) -> None:
    top = archive.name.removesuffix(".tar.xz").removesuffix(".zip")
    staged = tree.with_name("staged")
    archive.parent.mkdir(parents=True, exist_ok=True)
    (staged / top).mkdir(parents=True)
    for path in tree.rglob("*"):
        name = str(path.relative_to(tree))
        if archive.suffix == ".zip" and ".so" in path.name:
            name = f"bin/{path.name.removeprefix('lib').replace('.so', '64')}.dll"
        if not path.is_dir() and not (archive.suffix == ".zip" and path.is_symlink()):
            (staged / top / name).parent.mkdir(parents=True, exist_ok=True)
            os.link(path, staged / top / name, follow_symlinks=False)
    (staged / top / "LICENSE").touch()
    pack = 'zip -qr "$3" "$2"'
    if archive.suffix == ".xz":
        # Without the tar's end marker, which no reader needs, enlarge() can repeat the archive.
        pack = f'tar c -b1 "$2" | head -c -1024 | {xz} > "$3"'
    subprocess.run(shell(f'cd "$1"; {pack}', staged, top, archive), check=True)
    shutil.rmtree(staged)


def _pack_runfile(trees: Path, archive: Path, wanted: Plan) -> None:
    libraries = {a["component"] for a in wanted["artifacts"] if a["name"].startswith("lib")}
    builds = trees / "pkg/builds"
    for tree in sorted(trees.iterdir()):
        is_library = tree.name in libraries
        place = builds / f"{'lib' if is_library else 'cuda_'}{tree.name}"
        (place / TARGET).mkdir(parents=True)
        for part in tree.iterdir():
            part.rename(place / (TARGET if part.name in ("include", "lib") else "") / part.name)
    archive.parent.mkdir(parents=True, exist_ok=True)
    command: list[str | Path] = ["makeself", "--quiet", "--nomd5", "--nocrc", "--complevel", "6"]
    subprocess.run([*command, builds.parent, archive, "CUDA", "true"], check=True)


def repack(cudaenv: Path, work: Path, packages: Path, kind: Repacked) -> list[Path]:
    """Fills the kind's mirror once, and gives its archives."""
    mirror, staged, trees = work / "www" / kind.folder, work / "packing", work / "trees"
    artifacts = of_source(plan(cudaenv, work, list(kind.arguments), kind.platform), "nvidia")
    archives = [mirror / each["path"] for each in artifacts]
    if all(path.exists() for path in archives):
        return archives
    for folder in (mirror, staged, trees):
        shutil.rmtree(folder, ignore_errors=True)
    wanted = fetch_packages(cudaenv, work, packages, [RELEASE])
    if kind == RUNFILE:
        _component_trees(trees, packages, wanted["artifacts"])
        _pack_runfile(trees, staged / artifacts[0]["path"], wanted)
    else:
        needed = {each["component"] for each in artifacts}
        _component_trees(
            trees, packages, [a for a in wanted["artifacts"] if a["component"] in needed]
        )
        # Where NVIDIA splits a component, the first archive gets all of its files.
        left = {tree.name: tree for tree in trees.iterdir()}
        for artifact in artifacts:
            tree = left.pop(artifact["component"], trees / "nothing")
            _pack_component(tree, staged / artifact["path"], kind.xz)
    shutil.rmtree(trees)
    mirror.parent.mkdir(exist_ok=True)
    staged.rename(mirror)
    return archives


def enlarge(mirror: Path, copy: Path, archives: list[Path], largest: Path, times: int) -> Path:
    """Copies a mirror, repeating one archive's members. xz streams may follow one another."""
    larger = copy / largest.relative_to(mirror)
    for path in archives:
        link = copy / path.relative_to(mirror)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(path)
    larger.unlink()
    with larger.open("wb") as file:
        for _ in range(times):
            with largest.open("rb") as source:
                shutil.copyfileobj(source, file)
    return larger


def write_manifest(original: Path, copy: Path, mirror: Path, archives: list[Path]) -> None:
    """The built-in manifest with the hashes of the repacked archives."""
    shutil.copy(original, copy)
    with contextlib.closing(sqlite3.connect(copy)) as database, database:
        for path in archives:
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            database.execute(
                "UPDATE archives SET sha256 = ?, size = ? WHERE path = ?",
                (digest, path.stat().st_size, str(path.relative_to(mirror))),
            )
