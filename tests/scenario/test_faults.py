"""After any fault an environment is whole or absent, the others work, and the next run succeeds."""

import errno
import json
import os
import random
import shutil
import signal
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import pytest

from support import archives, target
from support.faults import debris, faults, preloaded, set_aside, snapshot, write
from support.server import Server

NEW = ["11.0", "--source", "conda", "--profile", "runtime", "--name", "env"]
KEPT = ["11.2", "--source", "conda", "--profile", "runtime", "--without", "cudnn", "--name", "kept"]
SMALL = [*NEW, "--without", "cudnn"]
# conda-forge's packages are for Linux only.
PORTABLE = ["12.6", "--source", "nvidia", "--profile", "minimal"]
OPERATIONS = ["install", "change", "change on NFS", "remove", "repair", "gc", "update"]
LIBRARY = "lib64/libcudart.so.11.0.3"
ADDED = {"bin/mine": "a script", "notes/todo.txt": "notes"}


def release_index(root):
    name = "cuda_cudart/linux-x86_64/cuda_cudart-linux-x86_64-19.0.1-archive.tar.xz"
    file = {"relative_path": name, "sha256": "a" * 64, "md5": "a" * 32, "size": "1"}
    component = {"name": "cudart", "license": "CUDA", "version": "19.0.1", "linux-x86_64": file}
    path = root / "redistrib_19.0.0.json"
    path.write_text(json.dumps({"release_product": "cuda", "cuda_cudart": component}))
    return path


class Trial:
    """One operation on the environment `env`, which can be run again from the same start."""

    def __init__(self, cudaenv, catalog, server, operation):
        self.cudaenv = cudaenv
        self.operation = operation
        # There the locks are files, which a killed process leaves behind.
        self.system = {"lack": "exchange", "flock": errno.ENOLCK} if "NFS" in operation else {}
        catalog.stock(*NEW)
        catalog.install(*KEPT)
        cudaenv.env["CUDAENV_CONDA_URL"] = server.url
        self.command = self._prepare()
        self.start = cudaenv.root / "start"
        subprocess.run(["cp", "-a", cudaenv.home, self.start], check=True)
        self.kept = snapshot(cudaenv.prefix("kept"))
        self.before = self.state()
        log = cudaenv.root / "steps"
        cudaenv(*self.command, env=faults(log=log, **self.system))
        self.steps = log.read_text().split()
        self.after = self.state()
        assert self.after != self.before or operation == "gc"

    def _prepare(self):
        cudaenv = self.cudaenv
        if self.operation == "install":
            return ["install", *SMALL]
        if self.operation == "update":
            return ["update", "--from", release_index(cudaenv.root)]
        cudaenv("install", *SMALL)
        for path, text in ADDED.items():
            write(cudaenv.prefix("env") / path, text)
        if self.operation == "gc":
            shutil.rmtree(cudaenv.prefix("env"))
            return ["gc"]
        if self.operation == "repair":
            damaged = cudaenv.prefix("env") / LIBRARY
            damaged.chmod(0o644)
            damaged.write_bytes(damaged.read_bytes().upper())
            return ["verify", "env", "--repair"]
        return (
            ["remove", "env"] if self.operation == "remove" else ["install", *NEW, "--with=cudnn"]
        )

    def state(self):
        if self.operation == "update":
            return "19.0" in self.cudaenv("list", "--available").out
        return snapshot(self.cudaenv.prefix("env"))

    def reset(self):
        shutil.rmtree(self.cudaenv.home)
        subprocess.run(["cp", "-a", self.start, self.cudaenv.home], check=True)

    def run(self, **settings):
        self.reset()
        with self.cudaenv.start(*self.command, env=faults(**self.system, **settings)) as child:
            said = child.communicate(timeout=120)[1].decode()
        return child.returncode, said

    def check(self, what):
        cudaenv = self.cudaenv
        # Any command completes a replacement that died between its two renames.
        assert cudaenv("run", "kept", "--", "true").status == 0
        state = self.state()
        assert state in (self.before, self.after), what
        assert snapshot(cudaenv.prefix("kept")) == self.kept, what
        if self.operation != "remove" or state is not None:
            cudaenv(*self.command, env=faults(**self.system))
        assert self.state() == self.after, what
        cudaenv("gc")
        assert not debris(cudaenv.home), what
        aside = set_aside(cudaenv.home)
        added = {path: text.encode() for path, text in ADDED.items()}
        if self.operation == "remove":
            assert aside == added, what
        elif self.operation == "repair":
            assert list(aside.values()) == [b"CUDART 11.0.3"], what
        else:
            assert not aside, what
        if self.operation in ("change", "change on NFS", "repair"):
            assert added.items() <= self.state().items(), what
        in_use = {"gc": 1, "remove": 1, "update": 1, "install": 2, "repair": 2}
        assert len(list(cudaenv.home.glob("store/[!.]*"))) == in_use.get(self.operation, 3), what

    def chosen_steps(self, every):
        """Unless `every`, the steps around each rename and a spread of the others."""
        renames = {i for i, name in enumerate(self.steps, 1) if name in ("rename", "exchange")}
        spread = range(2, len(self.steps) + 1, max(len(self.steps) // 3, 1))
        if every:
            return range(1, len(self.steps) + 1)
        return sorted({*renames, *(step + 1 for step in renames), *spread} - {len(self.steps) + 1})


@pytest.fixture
def server(catalog):
    with Server(catalog.conda) as running:
        yield running


@pytest.fixture
def trial(cudaenv, catalog, server, request):
    return Trial(cudaenv, catalog, server, request.param)


THOROUGHNESS = [
    pytest.param(False, id="some"),
    pytest.param(True, id="all", marks=pytest.mark.slow),
]


@preloaded
@pytest.mark.parametrize("every", THOROUGHNESS)
@pytest.mark.parametrize("trial", OPERATIONS, indirect=True)
def test_kill_and_interrupt_at_each_step(trial, every):
    statuses = Counter()
    for step in trial.chosen_steps(every):
        for how in [signal.SIGKILL, signal.SIGINT][: 2 if every or step % 2 else 1]:
            status, said = trial.run(step=step, signal=int(how))
            statuses[status] += 1
            assert status in (0, -how) or (status == 1 and "interrupted" in said), said
            trial.check(f"{how.name} at step {step}, {trial.steps[step - 1]}")
    assert statuses[-signal.SIGKILL] >= len(trial.chosen_steps(every)) // 2


@preloaded
@pytest.mark.parametrize("every", THOROUGHNESS)
@pytest.mark.parametrize("trial", ["install", "change on NFS", "update"], indirect=True)
def test_full_disk_or_quota_at_each_step(trial, every):
    failures = 0
    for step in trial.chosen_steps(every)[:: 1 if every else 2]:
        number = errno.ENOSPC if step % 2 else errno.EDQUOT
        status, said = trial.run(step=step, errno=number)
        assert status == 0 or (status == 1 and os.strerror(number) in said), said
        failures += status
        trial.check(f"no space from step {step}, {trial.steps[step - 1]}")
    assert failures


@preloaded
@pytest.mark.slow
@pytest.mark.parametrize("trial", OPERATIONS, indirect=True)
def test_a_thousand_random_kills(trial):
    """Kills come from outside, at any instant. Only those that hit a live process count."""
    rng = random.Random(trial.operation)
    started = time.monotonic()
    trial.run()
    duration = time.monotonic() - started
    kills = 0
    while kills < 1000 / len(OPERATIONS):
        trial.reset()
        with trial.cudaenv.start(*trial.command, env=faults(**trial.system)) as child:
            time.sleep(rng.uniform(0, duration))
            child.kill()
            child.communicate()
        if child.returncode == -signal.SIGKILL:
            kills += 1
            trial.check(f"kill {kills}")


@preloaded
@pytest.mark.parametrize("lack", ["hardlink", "hardlink symlink exchange"])
def test_file_systems_without_links(cudaenv, catalog, lack):
    catalog.stock(*NEW)
    for arguments in (SMALL, [*NEW, "--with=cudnn"]):
        cudaenv("install", *arguments, env=faults(lack=lack))
    for name, text in (("libcudart.so", "cudart 11.0.3"), ("libcudnn.so.8", "cudnn 8.0.5.39")):
        library = cudaenv.prefix("env") / "lib64" / name
        assert library.read_text() == text
        assert library.stat().st_nlink == 1
        assert library.is_symlink() != ("symlink" in lack)
    cudaenv("verify", "env")


@pytest.mark.linux("needs a second file system")
@pytest.mark.parametrize("folder", ["", "store", "envs", "downloads"])
def test_a_home_or_a_part_of_it_on_another_file_system(cudaenv, catalog, server, folder):
    catalog.stock(*NEW)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as elsewhere:
        if Path(elsewhere).stat().st_dev == cudaenv.root.stat().st_dev:
            pytest.skip("the temporary folder is in /dev/shm itself")
        (cudaenv.home / folder).parent.mkdir(exist_ok=True)
        (cudaenv.home / folder).symlink_to(elsewhere)
        cudaenv("install", *NEW, env={"CUDAENV_CONDA_URL": server.url})
        assert (cudaenv.prefix("env") / LIBRARY).read_text() == "cudart 11.0.3"
        cudaenv("remove", "env")
        assert not list(cudaenv.home.glob("store/*"))


@pytest.mark.parametrize("lost", ["store/*/files/*/include/cudart.h", "store/*/list"])
def test_store_files_left_empty_by_a_power_cut(cudaenv, catalog, lost):
    catalog.install(*PORTABLE, "--name", "env")
    before = snapshot(cudaenv.prefix("env"))
    files = list(cudaenv.home.glob(lost))
    assert files
    for file in files:
        file.chmod(0o644)
        file.write_bytes(b"")
    for name in ("second", "env"):
        cudaenv("install", *PORTABLE, "--name", name)
        cudaenv("verify", name)
    assert snapshot(cudaenv.prefix("env")) == before


def test_a_newer_store_format_is_not_overwritten(cudaenv, catalog):
    catalog.install(*PORTABLE)
    listing = next(cudaenv.home.glob("store/*/list"))
    listing.write_text(listing.read_text().replace("cudaenv-entry\t1", "cudaenv-entry\t2"))
    assert cudaenv.error("install", *PORTABLE, "--name=other", status=1)["code"] == "newer-format"
    assert "cudaenv-entry\t2" in listing.read_text()


@pytest.fixture
def mirror(cudaenv, catalog):
    with Server(catalog.mirror) as running:
        cudaenv.env["CUDAENV_MIRROR"] = running.url
        yield running


def finish(children):
    results = [(child.communicate(timeout=120)[1].decode(), child.returncode) for child in children]
    assert [said for said, status in results if status] == []


def install_as(name):
    return ["install", *PORTABLE, "--name", name]


@pytest.mark.threads
def test_eight_processes_download_each_archive_once(cudaenv, catalog, mirror):
    plan = catalog.stock(*PORTABLE)
    mirror.always.delay = 0.1
    finish([cudaenv.start(*install_as(f"env{number % 6}")) for number in range(8)])
    assert sorted(r.path for r in mirror.requests) == sorted(a["path"] for a in plan["artifacts"])
    for number in range(6):
        cudaenv("verify", f"env{number}")


@pytest.mark.threads
def test_eight_processes_install_remove_and_collect(cudaenv, catalog, mirror):
    plan = catalog.stock(*PORTABLE)
    for turn in range(3):
        commands = [install_as(f"env{turn}-{number}") for number in range(3)]
        commands += [["remove", f"env{turn - 1}-{number}"] for number in range(3 if turn else 0)]
        commands += [["gc"], ["gc"], install_as("env")]
        random.Random(turn).shuffle(commands)
        finish([cudaenv.start(*command) for command in commands])
        for number in range(3):
            cudaenv("verify", f"env{turn}-{number}")
    assert len(mirror.requests) == len(plan["artifacts"])
    assert len(list(cudaenv.home.glob("envs/*"))) == 4
    assert not debris(cudaenv.home)


@pytest.mark.linux("measured by GNU time")
@pytest.mark.parametrize(("codec", "limit"), [("zstd", 150), ("bzip2", 150), ("xz blocks", 512)])
def test_memory_does_not_grow_with_the_archive(cudaenv, root, codec, limit):
    if b"san_init" in (target.BUILD / "cudaenv").read_bytes():
        pytest.skip("a sanitizer's own memory would be measured")
    piece = archives.tar({"filler": bytes(8_000_000)}, None).rstrip(b"\0").ljust(8_000_512, b"\0")
    stream = archives.compress(piece, codec)
    request = root / "request.json"
    peaks = []
    for count in (4, 40):
        files = [root / f"archive-{count}-{number}" for number in range(3)]
        for number, file in enumerate(files):
            file.write_bytes(stream * count + bytes(4 * number))
        request.write_text(
            json.dumps({"items": [{"location": str(f), "keep": ["-"]} for f in files]})
        )
        command = ["/usr/bin/time", "-f", "%M", *cudaenv.target.program("tests/fetch_archives")]
        with request.open() as stdin:
            env = cudaenv.variables({"CUDAENV_JOBS": 16})
            run = subprocess.run(command, stdin=stdin, env=env, capture_output=True, check=True)
        peaks.append(int(run.stderr) / 1024)
    assert max(peaks) < limit, peaks
