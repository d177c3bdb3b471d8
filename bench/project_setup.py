#!/usr/bin/env python3
"""Times `cudaenv setup` beside the same work typed by hand, and prints Markdown."""

import argparse
import json
import os
import re
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

import inputs
from installs import CACHE, MB, REPO, REQUEST_SECONDS
from measure import Contender, Report, print_ratio, remove, run_afresh, shell
from nginx import nginx
from slow_link import Link, slow_link

BY_HAND = """cd "$1"
uv venv --python "$3" .venv
uv pip install --python .venv -r requirements.txt
"""
TOOLKIT = '"$2" install --for .venv --link\n'


@dataclass
class Project:
    requirements: list[str]
    module: str


PROJECTS = {
    "torch": Project(["torch==2.7.1", "numpy"], "torch"),
    "tensorflow": Project(["tensorflow==2.4.1", "protobuf<3.21"], "tensorflow"),
    "faster-whisper": Project(["faster-whisper"], "faster_whisper"),
}


def make_index(folder: Path, python: str, requirements: list[str]) -> None:
    """Has pip get the wheels once, and lists them as a package index does."""
    if (folder / "whole").exists():
        return
    command: list[str | Path] = [python, "-m", "pip", "wheel", "-q", "--use-pep517"]
    subprocess.run([*command, "-w", folder / "files", *requirements], check=True)
    for wheel in folder.glob("files/*.whl"):
        page = folder / re.sub(r"[_.]+", "-", wheel.name.split("-")[0].lower()) / "index.html"
        page.parent.mkdir(exist_ok=True)
        page.write_text(f'<a href="../files/{wheel.name}">{wheel.name}</a>')
    (folder / "whole").touch()


def compare(name: str, cudaenv: Path, work: Path, url: str, report: Report) -> None:
    project, folder, scratch = PROJECTS[name], work / "projects" / name, work / "scratch"
    outputs = [folder / ".venv", scratch]
    remove(outputs)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "requirements.txt").write_text("\n".join(project.requirements))
    env = {
        "HOME": str(Path.home()),
        "CUDAENV_HOME": str(scratch / "home"),
        "CUDAENV_MACHINE": str(inputs.machine_file(work, "linux-x86_64")),
        "CUDAENV_MIRROR": str(work / "no-mirror"),
        "CUDAENV_SOURCES": "conda",
        "CUDAENV_CONDA_URL": f"{url}/channel-{name}",
        "UV_CACHE_DIR": str(scratch / "uv"),
        "UV_DEFAULT_INDEX": f"{url}/index-{name}",
        "UV_PYTHON_DOWNLOADS": "never",
    }
    setup: list[str | Path] = [cudaenv, "setup", folder, "--yes"]
    dry_run = [*setup, "--dry-run", "--json"]
    plan = json.loads(subprocess.check_output(dry_run, env={"PATH": os.environ["PATH"], **env}))
    making = plan["steps"][0]
    if making[0] != "uv":
        raise SystemExit(f"put uv and Python {plan['python']} on the PATH")
    python = making[making.index("--python") + 1]
    make_index(work / "www" / f"index-{name}", python, project.requirements)
    script = BY_HAND
    if plan["artifacts"]:
        script += TOOLKIT
        wanted = ["--for", str(folder / "requirements.txt")]
        packages = CACHE.resolve() / "conda"
        channel = inputs.fetch_packages(cudaenv, work, packages, wanted)
        inputs.make_channel(work / "www" / f"channel-{name}", packages, channel)
    if not report.rounds:
        return
    ours = Contender("setup", setup, env, outputs)
    scripts = {
        "by hand": script,
        "by hand, and an import": f"{script}.venv/bin/python -c 'import {project.module}'",
    }
    others = [
        replace(ours, name=title, command=shell(text, folder, cudaenv, python))
        for title, text in scripts.items()
    ]
    figures = report.compare(name, [ours, *others])
    print()
    for other in others:
        print_ratio(f"setup against {other.name}", figures["setup"].wall, figures[other.name].wall)
    run_afresh(ours, setup)
    report.compare(f"{name}, with nothing changed", [replace(ours, outputs=())], repeats=5)
    remove(outputs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=REPO / "build", help="a release build")
    parser.add_argument("--work", type=Path, default=CACHE / "bench")
    parser.add_argument("--rounds", type=int, default=3, help="0 only prepares the inputs")
    parser.add_argument("--speed", type=int, default=125, help="of the link, in MB/s")
    parser.add_argument("--only", nargs="+", choices=PROJECTS, default=PROJECTS)
    options = parser.parse_args()
    work = options.work.resolve()
    (work / "www").mkdir(parents=True, exist_ok=True)
    link = Link(options.speed * MB, request_seconds=REQUEST_SECONDS)
    with nginx(work) as site, slow_link(site.port, link) as port:
        report = Report(options.rounds, work / "setup.json", site.bytes_sent)
        for name in options.only:
            cudaenv = options.build.resolve() / "cudaenv"
            compare(name, cudaenv, work, f"http://127.0.0.1:{port}", report)


if __name__ == "__main__":
    main()
