#!/usr/bin/env python3
"""Times cudaenv's zip and xz readers beside libarchive's and liblzma's, on NVIDIA's wheels."""

import argparse
import subprocess
import tempfile
import zipfile
from pathlib import Path

from inputs import XZ
from measure import Contender, Report, remove, run_afresh, shell


def repack(wheels: list[Path], work: Path) -> Path:
    """Packs the wheels' files as one of NVIDIA's component archives."""
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as members:
            members.extractall(work / "component-archive")
    archive = work / "component-archive.tar.xz"
    script = f'tar c --sort=name -C "$1" component-archive | {XZ} > "$2"'
    subprocess.run(shell(script, work, archive), check=True)
    remove([work / "component-archive"])
    return archive


def contenders(
    program: Path, readers: list[str], archive: Path, work: Path, *skipped: str
) -> list[Contender]:
    """One for each reader. It stops the benchmark if they do not all write the same files."""
    result = [
        Contender(name, [program, name, archive, work / name, *skipped], outputs=[work / name])
        for name in readers
    ]
    for each in result:
        run_afresh(each, each.command)
    for name in readers[1:]:
        subprocess.run(["diff", "-rq", work / readers[0], work / name], check=True)
    remove([work / name for name in readers])
    return result


def size(path: Path) -> str:
    return f"{path.stat().st_size / 1e6:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="unpack_with of a release build")
    parser.add_argument("--zip", type=Path, nargs="+", default=[], help="wheels to unpack")
    parser.add_argument("--xz", type=Path, nargs="+", help="wheels to repack as one .tar.xz")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    program = options.program.resolve()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        report = Report(options.rounds, work / "results.json")
        for wheel in options.zip:
            readers = ["cudaenv", "cudaenv-zlib", "libarchive"]
            title = f"{wheel.name} ({size(wheel)})"
            report.compare(title, contenders(program, readers, wheel, work))
        if options.xz:
            archive, readers = repack(options.xz, work), ["cudaenv", "liblzma"]
            for what, skipped in (("every file", []), ("without static libraries", ["*.a"])):
                title = f"One .tar.xz ({size(archive)}), {what}"
                report.compare(title, contenders(program, readers, archive, work, *skipped))


if __name__ == "__main__":
    main()
