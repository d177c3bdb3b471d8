#!/usr/bin/env python3
"""Times cudaenv beside uv, pixi, micromamba, plain tools and bare decoders, and prints Markdown."""

import argparse
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import inputs
from contenders import OURS, TOOLS, Contenders
from measure import Contender, Figures, Report, print_ratio, remove, run_afresh
from nginx import nginx
from slow_link import Link, slow_link

REPO = Path(__file__).resolve().parents[1]
CACHE = Path(os.environ.get("CUDAENV_TEST_CACHE", Path.home() / ".cache/cudaenv-tests"))
MB = 1_000_000
REQUEST_SECONDS = 0.05


@dataclass
class Bench:
    build: Path  # the folder
    work: Path
    packages: Path
    make: Contenders
    tools: list[str]
    report: Report

    @property
    def planner(self) -> Path:
        return self.build / "cudaenv"

    def chosen(self, contenders: list[Contender]) -> list[Contender]:
        return [each for each in contenders if each.tool in self.tools]

    def compare(self, title: str, contenders: list[Contender], repeats: int = 0) -> None:
        contenders = self.chosen(contenders)
        if contenders and self.report.rounds:
            print_ratios(contenders, self.report.compare(title, contenders, repeats))

    def wheels(self, arguments: list[str]) -> tuple[inputs.Plan, list[Path]]:
        plan = inputs.plan(self.planner, self.work, arguments)
        return plan, inputs.fetch_wheels(self.work / "www/wheels", plan)

    def channel(self, release: str) -> inputs.Plan:
        plan = inputs.fetch_packages(self.planner, self.work, self.packages, [release])
        inputs.make_channel(self.work / "www" / release, self.packages, plan)
        return plan

    def repacked(
        self, kind: inputs.Repacked, make: Contenders
    ) -> tuple[list[Contender], list[Path]]:
        """cudaenv's installs, and those of their archives that stand in for NVIDIA's."""
        archives = inputs.repack(self.planner, self.work, self.packages, kind)
        manifest, mirror = self.work / f"{kind.folder}.db", self.work / "www" / kind.folder
        inputs.write_manifest(self.build / "manifest.db", manifest, mirror, archives)
        env = {
            "CUDAENV_MIRROR": f"{make.url}/{kind.folder}",
            "CUDAENV_WHEELS_URL": f"{make.url}/wheels",
            "CUDAENV_MANIFEST": str(manifest),
        }
        return make.ours(kind.arguments, env, kind.platform), archives


def print_ratios(contenders: list[Contender], figures: dict[str, Figures]) -> None:
    print()
    for ours in (each for each in contenders if each.tool in OURS):
        for other in (each for each in contenders if each.tool not in OURS):
            mine, theirs = figures[ours.name].wall, figures[other.name].wall
            if other.tool == "curl":
                print_ratio(f"{ours.name}, time against {other.name}", mine, theirs)
            else:
                print_ratio(f"{ours.name}, speed against {other.name}", theirs, mine)


def sizes(archives: list[Path]) -> str:
    count = f"{len(archives)} archives, " if len(archives) > 1 else ""
    return f"{count}{sum(path.stat().st_size for path in archives) / MB:,.0f} MB"


def runtime_wheels(bench: Bench, where: str = "on loopback") -> None:
    arguments = [inputs.RELEASE, "--profile", "runtime"]
    plan, wheels = bench.wheels(arguments)
    ours = bench.make.ours(arguments, {"CUDAENV_WHEELS_URL": f"{bench.make.url}/wheels"})
    title = f"{inputs.RELEASE}'s runtime from wheels, {where} ({sizes(wheels)})"
    bench.compare(title, [*ours, bench.make.uv(plan)])


def capped_connections(bench: Bench) -> None:
    with slow_link(bench.make.port, Link(connection_speed=20 * MB)) as port:
        slow = replace(bench, make=replace(bench.make, port=port))
        runtime_wheels(slow, "with 20 MB/s for each connection")


def default_install(bench: Bench, speed: int) -> None:
    _, wheels = bench.wheels([inputs.RELEASE])
    packages = bench.channel(inputs.RELEASE)
    with slow_link(bench.make.port, Link(speed * MB, request_seconds=REQUEST_SECONDS)) as port:
        make = replace(bench.make, port=port)
        ours, archives = bench.repacked(inputs.DEFAULT, make)
        peers = make.peers(f"{make.url}/{inputs.RELEASE}", packages, "first")
        pixi = [each for each in peers if each.tool == "pixi"]
        link = f"a link of {speed} MB/s and {REQUEST_SECONDS * 1000:.0f} ms a request"
        title = f"`install {inputs.RELEASE}` over {link} ({sizes(wheels + archives)})"
        bench.compare(title, [*ours, make.transfer_alone(wheels + archives), *pixi])


def nvidia_format(bench: Bench, kind: inputs.Repacked, name: str) -> None:
    ours, archives = bench.repacked(kind, bench.make)
    others = [bench.make.plain(archives), bench.make.bare(archives)]
    bench.compare(f"NVIDIA's formats: {name} ({sizes(archives)})", [*ours, *others])


def xz_formats(bench: Bench) -> None:
    nvidia_format(bench, inputs.XZ_BLOCKS, "xz in blocks of 24 MiB")
    nvidia_format(bench, inputs.XZ_SINGLE, "xz in a single block")


def conda_install(bench: Bench, release: str) -> None:
    plan, make = bench.channel(release), bench.make
    channel = f"{make.url}/{release}"
    ours = make.ours([release, "--source", "conda"], {"CUDAENV_CONDA_URL": channel})
    archives = [bench.packages / each["path"] for each in plan["artifacts"]]
    contenders = [*ours, *make.peers(channel, plan, "first"), make.bare(archives)]
    bench.compare(f"Cold install of conda-forge's {release} ({sizes(archives)})", contenders)


def reuse(bench: Bench) -> None:
    """A second environment, and starting a command, once conda-forge's packages are installed."""
    release, make = inputs.RELEASE, bench.make
    plan, channel = bench.channel(release), f"{make.url}/{release}"
    ours = make.ours([release, "--source", "conda"], {"CUDAENV_CONDA_URL": channel})
    if not bench.report.rounds:
        return
    for each in bench.chosen([*ours, *make.peers(channel, plan, "first")]):
        run_afresh(each, each.command)
    os.sync()
    peers = make.peers(channel, plan, "second")
    second_environment(bench, ours, peers)
    start_up(bench, ours, peers, release)
    remove([make.out("")])


def second_environment(bench: Bench, ours: list[Contender], peers: list[Contender]) -> None:
    contenders = [
        replace(
            each,
            command=[*each.command, "--name", "second"],
            outputs=[bench.make.out(each.tool) / "envs/second"],
            shared=[bench.make.out(each.tool) / "store"],
        )
        for each in ours
    ]
    for each, cache in zip(peers, ("root", "cache"), strict=True):
        home = bench.make.out(each.tool)
        contenders.append(replace(each, outputs=[home / "second"], shared=[home / cache]))
    bench.compare("A second environment from the store", contenders, repeats=5)


def start_up(bench: Bench, ours: list[Contender], peers: list[Contender], name: str) -> None:
    forms = {"run": [name, "--", "true"], "activate": [name, "--shell", "bash"]}
    contenders = [
        Contender(f"{each.name} {verb}", [each.command[0], verb, *rest], each.env, tool=each.tool)
        for each in ours
        for verb, rest in forms.items()
    ]
    for each, option in zip(peers, ("-p", "--manifest-path"), strict=True):
        command = [each.name, "run", option, str(bench.make.out(each.tool) / "first"), "true"]
        contenders.append(Contender(f"{each.name} run", command, each.env, tool=each.tool))
    bench.compare("Starting a command", contenders, repeats=15)


def larger_archive(bench: Bench) -> None:
    ours, archives = bench.repacked(inputs.XZ_BLOCKS, bench.make)
    largest = max(archives, key=lambda path: path.stat().st_size)
    original = bench.work / "www" / inputs.XZ_BLOCKS.folder
    contenders = []
    for times in (1, 10):
        mirror, manifest = bench.work / f"www/times-{times}", bench.work / f"times-{times}.db"
        larger = inputs.enlarge(original, mirror, archives, largest, times)
        inputs.write_manifest(Path(ours[0].env["CUDAENV_MANIFEST"]), manifest, mirror, [larger])
        env = {
            **ours[0].env,
            "CUDAENV_MIRROR": f"{bench.make.url}/{mirror.name}",
            "CUDAENV_MANIFEST": str(manifest),
        }
        name = f"{ours[0].name}, largest archive {sizes([larger])}"
        contenders.append(replace(ours[0], name=name, env=env, once=True))
    bench.compare("Memory with an archive ten times as large (xz)", contenders)
    remove(list(bench.work.glob("www/times-*")))


Section = Callable[[Bench], None]
USUAL: dict[str, Section] = {
    "wheels": runtime_wheels,
    "capped": capped_connections,
    "link-125": partial(default_install, speed=125),
    "link-25": partial(default_install, speed=25),
    "xz": xz_formats,
    "conda-12.9": partial(conda_install, release=inputs.RELEASE),
    "reuse": reuse,
}
ON_REQUEST: dict[str, Section] = {
    "conda-11.0": partial(conda_install, release="11.0"),
    "zip": partial(nvidia_format, kind=inputs.ZIP, name="zip"),
    "runfile": partial(nvidia_format, kind=inputs.RUNFILE, name="a gzip runfile"),
    "memory": larger_archive,
}


def main() -> None:
    sections = USUAL | ON_REQUEST
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=REPO / "build", help="a release build")
    parser.add_argument("--portable", type=Path, help="the portable binary, to time as well")
    parser.add_argument(
        "--work", type=Path, default=CACHE / "bench", help="its tools/bin is searched for peers"
    )
    parser.add_argument("--rounds", type=int, default=3, help="0 only prepares the inputs")
    parser.add_argument(
        "--only", nargs="+", choices=sections, default=USUAL, help=f"default: {' '.join(USUAL)}"
    )
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS, help="default: all")
    options = parser.parse_args()
    work, build = options.work.resolve(), options.build.resolve()
    (work / "www").mkdir(parents=True, exist_ok=True)
    os.environ["PATH"] += f"{os.pathsep}{work / 'tools/bin'}"
    builds = {"cudaenv": build / "cudaenv"}
    if options.portable:
        builds["portable"] = options.portable.resolve()
    with nginx(work) as site:
        report = Report(options.rounds, work / "results.json", site.bytes_sent)
        make = Contenders(builds, work, site.port)
        bench = Bench(build, work, CACHE.resolve() / "conda", make, options.tools, report)
        for section in options.only:
            sections[section](bench)


if __name__ == "__main__":
    main()
