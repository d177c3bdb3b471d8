"""Scores `explain` on public failure reports, which are kept outside the repository."""

import json
import os
from pathlib import Path

import pytest

from support import target

REPORTS = Path(
    os.environ.get("CUDAENV_TEST_REPORTS", target.REPO / "../shared/cases/reports.jsonl")
)


def describe(report):
    machine = {"platform": report["platform"]}
    if report["driver"]:
        machine["driver"] = None if report["driver"] == "none" else {"version": report["driver"]}
    if report["gpu"]:
        machine["gpus"] = [{"name": "GPU", "compute_capability": report["gpu"]}]
    return machine


def misses(report, finding):
    """Stricter than cause and toolkit alone: no useless toolkit, and the right library."""
    if finding["cause"] != report["cause"]:
        yield "cause"
    expected = report["cuda"]
    if expected and (not finding["cuda"] or finding["cuda"][0] not in expected):
        yield "toolkit"
    if expected == [] and finding["cuda"]:
        yield "guessed a toolkit"
    if report["library"] and finding["library"] != report["library"]:
        yield "library"


@pytest.mark.skipif(not REPORTS.exists(), reason="the reports are not beside the checkout")
def test_public_reports_get_their_cause_and_a_toolkit_that_fixes_it(cudaenv):
    reports = [json.loads(line) for line in REPORTS.read_text().splitlines()]
    machine = cudaenv.root / "machine.json"
    wrong = []
    for report in reports:
        machine.write_text(json.dumps(describe(report)))
        answer = cudaenv.json("explain", "--machine", machine, input=report["log"], status=None)
        finding = answer["findings"][0]
        if faults := list(misses(report, finding)):
            wrong.append(f"{report['id']}: {faults}, expected {report['cause']}, got {finding}")
    print(f"{len(reports) - len(wrong)} of {len(reports)} right", *wrong, sep="\n")
    assert reports
    assert len(wrong) <= len(reports) // 22
