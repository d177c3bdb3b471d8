"""Times `why` beside cuobjdump, and `explain` on logs of growing size.

python3 bench/diagnosis.py CUDAENV LIBRARY, with cuobjdump on PATH. LIBRARY is a real one of about
500 MB, such as libcublasLt.so.
"""

import argparse
import json
import random
import tempfile
from pathlib import Path

from measure import Contender, Report, print_ratio, shell

MACHINE = {
    "platform": "linux-x86_64",
    "driver": {"version": "580.95.05"},
    "gpus": [{"name": "H100", "compute_capability": "9.0"}],
}
# A build and a training run, full of the words that the patterns look for.
LINES = [
    "[{n}/9000] /usr/local/cuda/bin/nvcc -O3 -gencode arch=compute_80,code=sm_80 -c src/k{n}.cu",
    "\x1b[32m2026-01-02 03:04:05.{n}\x1b[0m INFO epoch {n} loss 0.{n} on device cuda:0, lr 3e-4",
    'src/k{n}.cu({n}): warning #177-D: variable "t{n}" was declared but never referenced',
    "I dso_loader.cc:49] Successfully opened dynamic library libcublas.so.11",
    "-- Looking for feature_{n} in libm - not found",
    '  File "/home/me/venv/lib/python3.11/site-packages/torch/nn/module.py", line {n}, in forward',
]
FAULT = "ImportError: libcusolver.so.10: cannot open shared object file: No such file or directory"


def write_log(path: Path, size: int) -> None:
    dice = random.Random(1)
    with path.open("w") as log:
        while size > 0:
            size -= log.write(dice.choice(LINES).format(n=dice.randrange(9000)) + "\n")
        log.write(FAULT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cudaenv", type=Path)
    parser.add_argument("library", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "machine.json").write_text(json.dumps(MACHINE))
        env = {"CUDAENV_HOME": str(folder), "CUDAENV_MACHINE": str(folder / "machine.json")}
        report = Report(options.rounds, folder / "figures.json")

        size = options.library.stat().st_size // 10**6
        ours = Contender("cudaenv why", [options.cudaenv, "why", options.library], env)
        peer = Contender("cuobjdump --list-elf", ["cuobjdump", "--list-elf", options.library])
        figures = report.compare(f"{options.library.name}, {size} MB", [ours, peer], repeats=1)
        print_ratio("why's time over cuobjdump's", figures[ours.name].wall, figures[peer.name].wall)

        # The fault is on the last line, so a run counts only when it has read everything.
        script = '{ "$1" explain "$2" || true; } | grep -q libcusolver.so.10'
        logs = []
        for megabytes in (1, 10, 100):
            path = folder / f"{megabytes}.log"
            write_log(path, megabytes * 10**6)
            logs.append(Contender(f"{megabytes} MB", shell(script, options.cudaenv, path), env))
        figures = report.compare("cudaenv explain", logs)
        print_ratio("time for ten times the log", figures["100 MB"].wall, figures["10 MB"].wall)


if __name__ == "__main__":
    main()
