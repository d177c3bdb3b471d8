"""Scores the plans of `install --for` on real projects, against the labels in projects.tsv.

python3 bench/projects.py CUDAENV CHECKOUTS --set a, where CHECKOUTS has a folder OWNER+NAME for
each project, at its commit. docs/benchmarks.md describes the labels.
"""

import argparse
import csv
import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

Row = dict[str, str]
Reply = dict[str, Any]

BENCH = Path(__file__).resolve().parent
MANIFESTS = BENCH.parent / "manifests"
MACHINE = {
    "platform": "linux-x86_64",
    "driver": {"version": "580.95.05"},
    "glibc": "2.36",
    "gpus": [{"name": "NVIDIA GeForce RTX 3090", "compute_capability": "8.6"}],
}
# Machine code for 8.0 also runs on 8.6, and CUDA 11 is the first that can make it.
RUNS_FROM = "8.0"
OLD_TOOLKITS = "..10"
UNSERVED = re.compile(r"is newer than CUDA|has no code for")
ERROR_CODES = {"refusal": "gpu-too-new", "nothing": "unavailable"}


def read_table(path: Path) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as table:
        return list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))


def at_most(left: str, right: str) -> bool:
    """Compares the numbers that both versions have, so 12.4.1 is at most 12.4 and at most 12."""
    pairs = list(zip(re.findall(r"\d+", left), re.findall(r"\d+", right), strict=False))
    return [int(number) for number, _ in pairs] <= [int(number) for _, number in pairs]


def between(version: str, first: str, last: str) -> bool:
    """An empty bound is open."""
    return at_most(first, version) and at_most(version, last)


def within(version: str, ranges: str) -> bool:
    """`ranges` is a list such as 11.8,12.2..12.9 or 2.4.. with no upper bound."""
    bounds = (part.split("..") for part in ranges.split(","))
    return any(between(version, ends[0], ends[-1]) for ends in bounds)


def terms(text: str) -> Row:
    return dict(term.split("=") for term in text.split())


class Judge:
    def __init__(self) -> None:
        self.builds = read_table(MANIFESTS / "framework-builds.tsv")
        frameworks = read_table(MANIFESTS / "frameworks.tsv")
        self.known = {row["name"] for row in frameworks}
        self.incidental = {row["name"] for row in frameworks if row["incidental"]}

    def frameworks(self, plan: Reply) -> Row:
        parts = (part.rpartition("-") for part in plan["name"].split("+"))
        return {name: release for name, _, release in parts if name in self.known}

    def has_build(self, name: str, release: str, plan: Reply) -> bool:
        """Ranges alone would let a label pass a release with a toolkit or cuDNN it cannot use."""
        cudnn = plan["libraries"].get("cudnn")
        for build in self.builds:
            if build["framework"] != name or not between(release, build["first"], build["last"]):
                continue
            if cudnn:
                has_cudnn = within(cudnn, build["cudnn"])
            else:
                from_wheels = build["runtime"] != "toolkit" and plan["own_libraries"]
                has_cudnn = from_wheels or not build["cudnn"]
            if (
                has_cudnn
                and between(plan["toolkit"], build["cuda_first"], build["cuda_last"])
                and at_most(RUNS_FROM, build["cc_last"])
            ):
                return True
        return False

    def plan_fits(self, plan: Reply, wanted: Row, others: Row) -> bool:
        named = self.frameworks(plan)
        found = {**plan["libraries"], **named, "cuda": plan["toolkit"]}
        if not all(key in found and within(found[key], wanted[key]) for key in wanted):
            return False
        allowed = others | wanted
        return all(
            name in allowed
            and within(release, allowed[name])
            and self.has_build(name, release, plan)
            for name, release in named.items()
            if name not in self.incidental
        )

    def fits(self, reply: Reply, answer: str, others: Row) -> bool:
        if "error" in reply:
            code: str = reply["error"]["code"]
            return code == ERROR_CODES.get(answer) or answer == f"error={code}"
        if answer == "refusal":
            warned = any(UNSERVED.search(warning) for warning in reply["warnings"])
            return warned and within(reply["toolkit"], OLD_TOOLKITS)
        return answer != "nothing" and self.plan_fits(reply, terms(answer), others)

    def is_right(self, reply: Reply, project: Row) -> bool:
        others = terms(project["others"])
        return any(self.fits(reply, answer, others) for answer in project["answers"].split(" | "))


def ask(cudaenv: Path, target: Path) -> Reply:
    """Plans with nothing installed, nothing to download from, and no Python on the PATH."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "machine.json").write_text(json.dumps(MACHINE))
        env = {"CUDAENV_MACHINE": str(folder / "machine.json")}
        for variable in ("CUDAENV_HOME", "CUDAENV_MIRROR", "HOME", "PATH"):
            (folder / variable).mkdir()
            env[variable] = str(folder / variable)
        command = [str(cudaenv), "install", "--for", str(target), "--dry-run", "--json"]
        try:
            done = subprocess.run(
                command, env=env, cwd=folder, capture_output=True, timeout=60, check=False
            )
            reply: Reply = json.loads(done.stdout)
        except (subprocess.TimeoutExpired, ValueError) as failure:
            return {"error": {"code": "no-answer", "message": str(failure)}}
    return reply


def describe(reply: Reply) -> str:
    if "error" in reply:
        return f"{reply['error']['code']}: {reply['error']['message']}"
    libraries = "".join(f", {name} {version}" for name, version in reply["libraries"].items())
    return f"{reply['name']}, CUDA {reply['toolkit']}{libraries}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cudaenv", type=Path)
    parser.add_argument("checkouts", type=Path)
    parser.add_argument("--set", choices=["a", "b", "c", "d"], required=True)
    options = parser.parse_args()
    projects = [row for row in read_table(BENCH / "projects.tsv") if row["set"] == options.set]
    targets = [
        options.checkouts.resolve() / row["repository"].replace("/", "+") / row["target"]
        for row in projects
    ]
    # A missing target would otherwise pass for a project that declares nothing.
    for path in (options.cudaenv, *targets):
        if not path.exists():
            parser.error(f"{path} is missing")

    judge = Judge()
    right = 0
    for project, target in zip(projects, targets, strict=True):
        reply = ask(options.cudaenv.resolve(), target)
        if judge.is_right(reply, project):
            right += 1
            continue
        print(f"{project['repository']} {project['target']}")
        print(f"  wanted {project['answers']}\n  got    {describe(reply)}")
    print(f"set {options.set}: {right} of {len(projects)} right ({right / len(projects):.0%})")


if __name__ == "__main__":
    main()
