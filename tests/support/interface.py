"""Observes what a build offers to scripts, as facts of one line each.

Each function here gives one kind of fact. tests/stored/interface has those of every release.
"""

import json
import re
import shutil

from support import archives, binaries, compilers, driver, pythons
from support.catalog import Catalog
from support.releases import publish_release
from support.server import Server

FLAG = re.compile(r"^  (?:(-\w), )?(--[a-z-]+)( [A-Z]\S*)?", re.MULTILINE)
TYPES = {str: "string", bool: "boolean", int: "number", float: "number"}
TYPES |= {list: "array", dict: "object"}
SMALL = "12.6.3 --profile minimal"


def _flags(command, text):
    for letter, name, value in FLAG.findall(text):
        for flag in filter(None, (letter, name)):
            yield f"flag {command} {flag} {'takes a value' if value else 'takes no value'}"


def commands(cudaenv):
    """The parser and the help read one table, so the help tells what the parser takes."""
    overview = cudaenv("help").out
    facts = set(_flags("*", overview))
    for name in re.findall(r"^  ([a-z]+) {2,}[A-Z]", overview, re.MULTILINE):
        facts |= {f"command {name}", *_flags(name, cudaenv(name, "--help").out)}
    return facts


def settings(cudaenv):
    """A setting counts when its variable, and also `config`, gives it a value."""
    values = dict.fromkeys(("home", "mirror", "conda-url", "site-home"), cudaenv.cwd)
    values |= dict.fromkeys(("machine", "ca-file"), cudaenv.machine())
    values |= {"sources": "conda,nvidia", "keep-archives": "on", "jobs": "3"}
    values["proxy"] = "http://127.0.0.1:1"
    facts = set()
    for key, value in values.items():
        variable = "CUDAENV_" + key.upper().replace("-", "_")
        shown = cudaenv.json("config", key, env={variable: value})
        if shown["origin"] == variable:
            facts.add(f"setting {key} is read from {variable}")
        cudaenv("config", key, value, env={variable: None})
        if cudaenv.json("config", key, env={variable: None})["value"] == shown["value"]:
            facts.add(f"setting {key} is read from the file")
        cudaenv("config", "--unset", key)
    return facts


def _keys(value, path):
    """Every key's path, alone and with its type. `[]` stands for an array's items."""
    if path:
        yield path
    if path and value is not None:
        yield f"{path} {TYPES[type(value)]}"
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _keys(inner, f"{path}.{key}")
    if isinstance(value, list):
        for item in value:
            yield from _keys(item, f"{path}[]")


class _Examples:
    """Runs command lines, and notes each one's exit status and the keys of its JSON."""

    def __init__(self, cudaenv):
        self.cudaenv, self.facts = cudaenv, set()

    def __call__(self, line, when="", prints_json=True, **options):
        result = self.cudaenv(*["--json"] * prints_json, *line.split(), status=None, **options)
        printed = result.json if prints_json else {}
        outcome = f"exits with {result.status}"
        if "error" in printed:
            outcome += f" and the code {printed['error']['code']}"
        self.facts.add(f"status `{line}`{when and ' '}{when} {outcome}")
        command = "error" if "error" in printed else line.split()[0]
        self.facts |= {f"json {command} {key}" for key in _keys(printed, "")}
        return printed


def _install(run, cudaenv, catalog):
    pythons.Venv(cudaenv.cwd / "venv").add("numpy", "2.1.0")
    pythons.wheel(cudaenv.root / "index", "cupy-cuda12x", "14.0.0", {"cupy.py": ""})
    cudaenv.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": cudaenv.root / "index"}
    for option in ("--source nvidia", "--source conda"):
        run(f"install 12.6.3 {option} --dry-run")
    for profile in ("minimal", "runtime", "default", "full"):
        run(f"install 12.6.3 --profile {profile} --dry-run")
    for version in ("12", "12.6", "v12.6", "cuda-12.6", "cu126", "latest"):
        run(f"install {version} --dry-run")
    run("install 12.6.3 --for torch==2.7.1 --dry-run")
    run("install --for tensorflow==2.15.0 --dry-run")
    run("install 10.2 --machine volta.json --allow-unverified --dry-run")
    run("install 8.0.61 --machine pascal-windows.json --dry-run")
    run("install 13.1.0 --with compat --machine a100.json --dry-run")
    run("install 11.8.0 --with cudnn=8.6.0 --machine windows.json --dry-run")
    request = f"{SMALL} --with cudnn=9.5.1 --with gcc=13 --with cupy --python venv"
    compilers.stock_conda(catalog, catalog.stock(*request.split()))
    run(f"install {request} --link")
    run("list")
    run("list --available")
    run("list --available --verbose")
    run("verify 12.6")
    (cudaenv.prefix("12.6") / "bin/ptxas").unlink()
    run("verify 12.6", "with a file missing")
    run("verify 12.6 --repair", "with a file missing")
    publish_release(cudaenv, "12.6.99").rename(cudaenv.cwd / "redistrib_12.6.99.json")
    run("update --from redistrib_12.6.99.json")
    return request


def _use(run, cudaenv):
    for line in ("default", "default 12.6", "default --unset", "pin 12.6", "prefix"):
        run(line)
    (cudaenv.cwd / ".cuda-version").unlink()
    active = run("activate 12.6")["variables"]
    run("deactivate", env=active)
    run("list", "in an active environment", env=active)
    run("unlink venv")
    run("link 12.6 --python venv")
    for shell in ("bash", "zsh", "sh", "fish", "tcsh", "powershell"):
        run(f"init {shell}")
        run(f"activate 12.6 --shell {shell}", prints_json=False)
    github = {name: cudaenv.root / name for name in ("GITHUB_ENV", "GITHUB_PATH")}
    run("activate 12.6 --shell github", prints_json=False, env=github)
    for shell in ("bash", "zsh", "fish", "tcsh", "powershell"):
        run(f"completions {shell}", prints_json=False)
    # Completion scripts that users saved call this hidden command.
    run("complete -- .ins", prints_json=False)
    archives.write_tree(cudaenv.cwd, {"exit-7": archives.Program(b"#!/bin/sh\nexit 7\n")})
    run("run 12.6 -- ./exit-7", prints_json=False)
    run("shell 12.6 --shell ./exit-7", prints_json=False)
    for line in ("config", "config jobs", "config jobs 3", "config --unset jobs", "--version"):
        run(line)


def _provision(run, cudaenv, catalog, request):
    run(f"lock {request} --machine ampere.json")
    with_pip = {"PATH": cudaenv.cwd / "venv/bin"}
    run("mirror served cudaenv.lock", env=with_pip)
    run("bundle cudaenv.lock", env=with_pip)
    run("sync --dry-run")
    run("sync cudaenv.bundle --name synced")
    run("modulefiles modules")
    run("remove synced")
    run("modulefiles modules", "after a removal")
    run("gc")
    run("lock 12.6.3 --profile minimal --machine ampere.json --machine volta.json -o two.lock")
    spoiled = catalog.stock("12.4.1", "--profile", "minimal")["artifacts"][0]
    catalog.file(spoiled).write_bytes(catalog.file(spoiled).read_bytes()[::-1])
    run("install 12.4.1 --profile minimal --source nvidia", "with an altered archive")


def _diagnose(run, cudaenv):
    run("detect --machine jetson.json")
    run("detect --machine wsl.json")
    driver.install(cudaenv, gpus=[driver.RTX_3090])
    run("detect")
    run("detect --verbose")
    run("detect", "with a hidden GPU", env={"CUDA_VISIBLE_DEVICES": ""})
    run("detect", "with a stub library", env={"FAKE_CUDA": driver.STUB})
    run("detect", "with CUDAENV_PROBE_TIMEOUT=soon", env={"CUDAENV_PROBE_TIMEOUT": "soon"})
    kit = cudaenv.cwd / "kit"
    header = "#define CUDNN_MAJOR 9\n#define CUDNN_MINOR 5\n#define CUDNN_PATCHLEVEL 1\n"
    stated = json.dumps({"cuda": {"version": "12.6.3"}})
    archives.write_tree(kit, {"version.json": stated, "include/cudnn_version.h": header})
    (kit / "lib64").mkdir()
    for name in ("cudart.so.12", "nvrtc.so.12", "cublas.so.12", "cudnn.so.9"):
        shutil.copy(driver.FAKES / "toolkit/libtoolkit.so", kit / f"lib64/lib{name}")
    cudaenv.env |= {"FAKE_TOOLKIT": "ok", "FAKE_TOOLKIT_LEVEL": "12.6"}
    run("adopt kit --name kit")
    run("adopt kit venv", "when one is no toolkit")
    run("test kit")
    run("test 12.6", "when its libraries do not load")
    run("doctor")
    run("doctor --machine old.json")
    for name in ("libcudart.so.11.0", "libcudnn.so.8"):
        run("explain", f"on a missing {name}", input=f"{name}: cannot open shared object file")
    run("explain", "on other text", input="nothing of note")
    library = binaries.elf(cudaenv.root / "lib/libcudart.so.11.0")
    code = binaries.fatbin("sm_86", "compute_80") + binaries.fatbin(
        "sm_70", cubin=binaries.EMPTY_CUBIN
    )
    binaries.elf(cudaenv.cwd / "app", links=[library], code=code, program=True)
    run("why app", "with a missing library")
    run("why app", env={"LD_LIBRARY_PATH": f"{library.parent}:{cudaenv.env['LD_LIBRARY_PATH']}"})
    binaries.dll(cudaenv.cwd / "app.exe", delayed={"cublas64_12.dll": ["f"]}, program=True)
    run("why app.exe")


def _fail(run, cudaenv):
    (cudaenv.cwd / "bad.lock").write_text("{")
    (cudaenv.cwd / "new.lock").write_text('{"format": 999}')
    (cudaenv.cwd / "cut.bundle").write_bytes((cudaenv.cwd / "cudaenv.bundle").read_bytes()[:600])
    for line in (
        "no-such-command",
        "list --no-such-flag",
        "install --name",
        "prefix absent",
        "sync absent.lock",
        "sync bad.lock",
        "sync new.lock",
        "sync cut.bundle",
        "install 99.9",
        "install 12.6.3 --name refused --machine old.json",
        "install 13.0 --machine volta.json",
        "install --machine bare.json",
        "install 12.6.3 --with gcc=99",
        "install 12.5.1 --profile minimal --source nvidia",
    ):
        run(line)
    run("config", "with CUDAENV_JOBS=many", env={"CUDAENV_JOBS": "many"})
    with Server() as server:
        slow = {"CUDAENV_MIRROR": server.url, "CUDAENV_TIMEOUT": "soon"}
        run("update", "with CUDAENV_TIMEOUT=soon", env=slow)
    site = {"CUDAENV_SITE_CONFIG": cudaenv.cwd / "bad.lock"}
    run("config", "with a bad file in CUDAENV_SITE_CONFIG", env=site)


def results(cudaenv):
    """Exit statuses, error codes and JSON keys. Activation's variables are among the keys."""
    compilers.have(cudaenv, "12.2.0")
    machines = {
        "ampere": {"glibc": "2.28"},
        "volta": {"gpus": ["7.0"]},
        "old": {"driver": "470.82.01"},
        "a100": {"driver": "535.54.03", "gpus": ["8.0"]},
        "windows": {"driver": "581.15", "platform": "windows-x86_64"},
        "pascal-windows": {"driver": "560.94", "gpus": ["6.1"], "platform": "windows-x86_64"},
        "bare": {"driver": None, "gpus": []},
        "wsl": {"driver": "581.15", "wsl": True},
        "jetson": {"platform": "linux-aarch64", "gpus": ["8.7"], "l4t": "36.4"},
    }
    for name, machine in machines.items():
        cudaenv.machine(file=f"work/{name}.json", **machine)
    cudaenv.env["CUDAENV_MACHINE"] = cudaenv.cwd / "ampere.json"
    run, catalog = _Examples(cudaenv), Catalog(cudaenv)
    request = _install(run, cudaenv, catalog)
    _use(run, cudaenv)
    _provision(run, cudaenv, catalog, request)
    _fail(run, cudaenv)
    _diagnose(run, cudaenv)
    return run.facts
