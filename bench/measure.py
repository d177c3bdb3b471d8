"""Times commands in turn, and prints the medians."""

import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

MIB = 1024 * 1024


@dataclass
class Contender:
    name: str
    command: Sequence[str | Path]
    env: Mapping[str, str] = field(default_factory=dict)
    # Deleted before each run. They are what the run writes, so they give the disk used.
    outputs: Sequence[Path] = ()
    # Files that the outputs may share, and that do not count.
    shared: Sequence[Path] = ()
    # A command that prepares each run, and is not timed.
    before: Sequence[str | Path] = ()
    # The name by which a command line chooses it.
    tool: str = ""
    # It runs in the first round only, since a speed limit sets its time.
    once: bool = False


@dataclass
class Figures:
    wall: float
    cpu: float
    memory: float
    disk: float
    downloaded: float


def shell(script: str, *arguments: str | Path) -> list[str | Path]:
    return ["bash", "-euo", "pipefail", "-c", script, "bash", *arguments]


def remove(paths: Sequence[Path]) -> None:
    for path in paths:
        shutil.rmtree(path, ignore_errors=True)


def disk_used(contender: Contender) -> int:
    """du counts a file with several names once, under the first of its arguments."""
    outputs = [path for path in contender.outputs if path.exists()]
    if not outputs:
        return 0
    command: list[str | Path] = ["du", "-s", "-B1", *contender.shared, *outputs]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    return sum(int(line.split()[0]) for line in lines[len(contender.shared) :])


def environment(contender: Contender) -> dict[str, str]:
    return {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", **contender.env}


def run(contender: Contender, command: Sequence[str | Path]) -> tuple[float, float]:
    """Wall and CPU seconds, those of its children included."""
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        child = subprocess.Popen(
            command, env=environment(contender), stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        _, child.returncode, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        if child.returncode:
            log.seek(0)
            raise SystemExit(f"{contender.name} failed:\n{log.read().decode()[-3000:]}")
    return wall, usage.ru_utime + usage.ru_stime


def run_afresh(contender: Contender, command: Sequence[str | Path]) -> tuple[float, float]:
    remove(contender.outputs)
    if contender.before:
        run(contender, contender.before)
    return run(contender, command)


def measure_once(contender: Contender, repeats: int, sent: Callable[[], int]) -> Figures:
    sent_before = sent()
    # The child of a large process inherits its peak memory, so a small one starts the command.
    with tempfile.NamedTemporaryFile("r") as report:
        timer = ["time", "-f", "%M", "-o", report.name]
        wall, cpu = run_afresh(contender, [*timer, *contender.command])
        memory = int(report.read()) * 1024
    downloaded = sent() - sent_before
    if repeats:
        times = [run_afresh(contender, contender.command) for _ in range(repeats)]
        wall, cpu = (statistics.median(column) for column in zip(*times, strict=True))
    return Figures(wall, cpu, memory, disk_used(contender), downloaded)


def seconds(value: float) -> str:
    return f"{value:.1f} s" if value >= 1 else f"{value * 1000:.{1 if value < 0.1 else 0}f} ms"


class Report:
    def __init__(self, rounds: int, record: Path, sent: Callable[[], int] = lambda: 0) -> None:
        """`sent` gives the bytes that the server has sent so far."""
        self.sent = sent
        self.rounds = rounds
        self.record = record
        self.results: dict[str, dict[str, list[dict[str, float]]]] = {}

    def compare(
        self, title: str, contenders: Sequence[Contender], repeats: int = 0
    ) -> dict[str, Figures]:
        """With `repeats`, a round is the median of that many runs."""
        runs: dict[str, list[Figures]] = {each.name: [] for each in contenders}
        for turn in range(self.rounds):
            for each in (each for each in contenders if not (turn and each.once)):
                runs[each.name].append(measure_once(each, repeats, self.sent))
                # Otherwise the kernel would write them out while the next one is timed.
                remove(each.outputs)
        self.results[title] = {name: [asdict(run) for run in each] for name, each in runs.items()}
        self.record.write_text(json.dumps(self.results, indent=1))
        print(f"\n### {title}\n")
        print("| Tool | Download | Wall | Range | CPU | Peak memory | Disk |")
        print("|---|--:|--:|--:|--:|--:|--:|")
        return {name: self._row(name, each) for name, each in runs.items()}

    @staticmethod
    def _row(name: str, runs: list[Figures]) -> Figures:
        columns = zip(*(asdict(run).values() for run in runs), strict=True)
        median = Figures(*map(statistics.median, columns))
        walls = [run.wall for run in runs]
        disk = f"{median.disk / MIB:.{1 if median.disk < 100 * MIB else 0}f} MiB"
        cells = [
            name,
            f"{median.downloaded / 1e6:,.0f} MB" if median.downloaded else "",
            seconds(median.wall),
            f"{seconds(min(walls))} to {seconds(max(walls))}" if len(runs) > 1 else "one run",
            seconds(median.cpu),
            f"{median.memory / MIB:.0f} MiB",
            disk if median.disk else "",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
        return median


def print_ratio(what: str, numerator: float, denominator: float) -> None:
    print(f"- {what}: {numerator / denominator:.2f}×", flush=True)
