#!/usr/bin/env python3
"""Times cudaenv's zip and xz readers beside libarchive's and liblzma's."""

import argparse
import subprocess
import tempfile
from pathlib import Path

from inputs import XZ
from measure import Contender, Report, remove, run_afresh, shell


def repack(folder: Path, work: Path) -> Path:
    """Packs the folder as NVIDIA packs a component."""
    archive = work / "component.tar.xz"
    script = f'tar c --sort=name -C "$1" "$2" | {XZ} > "$3"'
    subprocess.run(shell(script, folder.parent, folder.name, archive), check=True)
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
    parser.add_argument("--xz", type=Path, help="a folder to pack as one .tar.xz")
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
            archive, readers = repack(options.xz.resolve(), work), ["cudaenv", "liblzma"]
            for what, skipped in (("every file", []), ("without static libraries", ["*.a"])):
                title = f"One .tar.xz ({size(archive)}), {what}"
                report.compare(title, contenders(program, readers, archive, work, *skipped))


if __name__ == "__main__":
    main()
