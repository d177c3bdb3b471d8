"""cudaenv.toml, lock and sync."""

import json
import re

import pytest

from support import archives, target
from support.catalog import artifact

SMALL = ("--profile", "minimal")


def lock_file(cudaenv):
    return cudaenv.cwd / "cudaenv.lock"


def plans(cudaenv):
    return json.loads(lock_file(cudaenv).read_text())["plans"]


def installed(cudaenv):
    return sorted(path.name for path in (cudaenv.home / "envs").glob("[!.]*"))


@pytest.fixture
def locked(cudaenv, catalog):
    plan = catalog.stock("12.6", *SMALL)
    cudaenv("lock", "12.6", *SMALL)
    return plan


def test_a_lock_is_stable_and_portable(cudaenv, catalog, locked):
    text = lock_file(cudaenv).read_text()
    assert [a["sha256"] for a in plans(cudaenv)[0]["artifacts"]] == [
        archives.sha256(catalog.file(each).read_bytes()) for each in locked["artifacts"]
    ]
    assert cudaenv.root.name not in text
    elsewhere = {
        "CUDAENV_MIRROR": "http://me:secret@127.0.0.1:1",
        "CUDAENV_HOME": cudaenv.root / "b",
    }
    assert cudaenv.json("lock", "12.6", *SMALL, env=elsewhere)["changed"] is False
    assert lock_file(cudaenv).read_text() == text


def test_sync_installs_exactly_the_lock_and_then_does_nothing(cudaenv, catalog, locked):
    assert cudaenv.json("sync", "--dry-run")["changed"] is True
    assert installed(cudaenv) == []
    catalog.install("12.6", *SMALL, "--with", "cublas")
    (below := cudaenv.cwd / "src").mkdir()
    assert cudaenv.json("sync", cwd=below)["changed"] is True
    assert list(cudaenv.prefix("12.6").rglob("*cublas*")) == []
    assert list(cudaenv.prefix("12.6").glob("bin/nvcc*")) != []
    assert cudaenv.json("sync")["changed"] is False
    assert cudaenv.json("sync", "--dry-run")["changed"] is False
    later = cudaenv.json("install", "12.6", "--with", "cublas", "--dry-run")
    assert later["profile"] == "minimal"


def test_sync_needs_no_manifest_entry(cudaenv, catalog, locked):
    lock = json.loads(lock_file(cudaenv).read_text())
    plan = lock["plans"][0]
    plan |= {"name": "19.2", "toolkit": "19.2.0"}
    plan["requires"] = {"linux_driver": "900.1", "windows_driver": "900.1", "targets": ["8.6"]}
    lock_file(cudaenv).write_text(json.dumps(lock))
    catalog.execute("DELETE FROM archives")
    assert cudaenv.error("sync", status=3)["code"] == "driver-too-old"
    cudaenv("sync", "--machine", cudaenv.machine("901.5", file="future.json"))
    assert cudaenv.json("prefix", "19")["toolkit"] == "19.2.0"


@pytest.mark.parametrize(
    ("machine", "code"),
    [
        ({"driver": "470.82"}, "driver-too-old"),
        ({"gpus": ["3.5"]}, "gpu-too-old"),
        ({"platform": "linux-sbsa"}, "unavailable"),
    ],
)
def test_sync_refuses_a_machine_that_cannot_run_it(cudaenv, locked, machine, code):
    cudaenv.use_machine(**machine)
    assert cudaenv.error("sync", status=3)["code"] == code
    assert installed(cudaenv) == []


def test_sync_refuses_a_gpu_that_a_locked_library_dropped(cudaenv, catalog):
    cudaenv("lock", "12.9", "--with", "cudnn=9.12")
    cudaenv.use_machine(gpus=["6.1"])
    assert "libraries" in cudaenv.error("sync", status=3)["message"]


def test_sync_never_falls_back_or_takes_other_bytes(cudaenv, catalog, locked):
    if not target.WINDOWS:
        catalog.stock("12.6", *SMALL, "--source", "conda")
    file = catalog.file(artifact(locked, "cuda_cudart"))
    file.write_bytes(file.read_bytes()[::-1])
    assert cudaenv.error("sync", status=1)["code"] == "wrong-hash"
    file.unlink()
    assert cudaenv.error("sync", status=1)["code"] == "unreachable"
    assert installed(cudaenv) == []


def test_each_machine_gets_its_own_plan(cudaenv, catalog):
    kinds = {"old": ("472.50", "3.7"), "mid": ("560.94", "6.1"), "new": ("580.95.05", "8.9")}
    files = {k: cudaenv.machine(d, [cc], file=f"{k}.json") for k, (d, cc) in kinds.items()}
    options = [word for file in files.values() for word in ("--machine", file)]
    cudaenv("lock", "--name", "lab", *options[4:], *options[:4], "-o", "other.lock")
    cudaenv("lock", "--name", "lab", *options, *options[:2])
    assert lock_file(cudaenv).read_text() == (cudaenv.cwd / "other.lock").read_text()

    def chosen(file):
        return cudaenv.json("sync", "--dry-run", "--machine", file)["toolkit"][:4]

    assert [chosen(file) for file in files.values()] == ["11.4", "12.6", "13.0"]
    assert chosen(cudaenv.machine("580.95.05", ["6.1"], file="updated.json")) == "12.6"
    assert chosen(cudaenv.machine("580.95.05", ["5.2"], file="stranger.json")) == "12.6"
    cudaenv.use_machine(None, [])
    assert "--machine" in cudaenv.error("sync", status=3)["hint"]


def test_a_hash_that_nobody_publishes_is_learnt_once(cudaenv, catalog):
    catalog.execute("UPDATE archives SET sha256 = '', md5 = '' WHERE release LIKE '10.2%'")
    request = ("10.2", *SMALL, "--source", "nvidia", "--allow-unverified")
    installer = catalog.file(catalog.stock(*request)["artifacts"][0])
    cudaenv("lock", *request)
    assert plans(cudaenv)[0]["artifacts"][0]["sha256"] == archives.sha256(installer.read_bytes())
    installer.unlink()
    assert cudaenv.json("lock", *request)["changed"] is False


def test_a_project_file_and_a_pin_give_the_request(cudaenv, catalog):
    (cudaenv.cwd / "machines").mkdir()
    cudaenv.machine("560.94", ["7.5"], file="work/machines/lab.json")
    text = """# ours
        name = "vision"
        profile = 'Minimal'
        machines = ['machines\\lab.json']
        with = ["cublas", "cufft"]
        [libraries]
        cudnn = 9.10
    """
    (cudaenv.cwd / "cudaenv.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    cudaenv("pin", "12.4")
    cudaenv("lock", "--without", "cufft", cwd=cudaenv.cwd / "machines")
    [plan] = plans(cudaenv)
    assert (plan["name"], plan["toolkit"][:4], plan["arch"]) == ("vision", "12.4", ["7.5"])
    assert plan["libraries"]["cudnn"].startswith("9.10")
    assert "cublas:lib" in plan["parts"] and "cufft:lib" not in plan["parts"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            'cuda = "12.6"\nprofil = "full"',
            'line 2: unknown key "profil" hint: did you mean profile',
        ),
        ('with = [\n<<<<<<< HEAD\n"nccl"]', "line 2: an unresolved merge conflict"),
        ("novel = 1\nformat = 2", "line 2: format 2 is newer"),
        ('name = "../out"', 'line 1: "../out" cannot name'),
        ("cuda = [12, 13]", "line 1: cuda takes one value"),
        ('[libraries]\nnccl = "*"\ncuda = 12', "line 3: cuda lies inside a table"),
    ],
)
def test_a_bad_project_file_names_the_line_and_the_cause(cudaenv, text, cause):
    (cudaenv.cwd / "cudaenv.toml").write_text(text)
    assert f"cudaenv.toml: {cause}" in cudaenv("lock", status=1).text
    assert not lock_file(cudaenv).exists()


def test_a_bad_lock_names_the_line_and_the_cause(cudaenv, locked):
    good = lock_file(cudaenv).read_text()
    edits = [
        ('"format": 1', '"format": 2', "format 2"),
        ('  "plans"', '<<<<<<< HEAD\n  "plans"', "merge conflict"),
        ('"format": 1,', '"format": 1, "extra": 1,', 'unknown key "extra"'),
        ('"unpacked"', '"unpakced"', 'unknown key "unpakced"'),
        (r'"size": \d+', '"size": "big"', '"size"'),
        ('"name": "12.6"', '"name": "../../out"', "cannot name an environment"),
        ('"path": "', '"path": "../', '"path"'),
        ('"path": "', '"path": "/', '"path"'),
        ('"path": "', '"path": "%2e%2e/', '"path"'),
        ('"path": "', '"folder": "../..", "path": "', '"folder"'),
        ('"path": "', '"local": "/etc/passwd", "path": "', 'unknown key "local"'),
        ('"arch": \\[\n', '"variables": [], "arch": [\n', 'unknown key "variables"'),
        ('"sha256": "', '"sha256": "x', '"sha256"'),
        ('"windows_driver": "', '"windows_driver": "x', '"windows_driver"'),
        (r'"source": "\w+"', '"source": "debian"', '"source"'),
        (r'"source": "\w+",(?=\s+"profile")', '"source": "debian",', '"source"'),
        (r'"version": "[^"]+"', '"version": "a \\"size\\""', '"version"'),
        (r'"extras": \{\}', '"extras": {"other": 1}', 'unknown key "other"'),
        (r'"extras": \{\}', '"extras": {"zlibwapi": "../x"}', '"zlibwapi"'),
        (r'"extras": \{\}', '"extras": {"gcc": {"version": "$(x)"}}', '"version"'),
        (r'"extras": \{\}', '"extras": {"compat": {"required": "yes"}}', '"required"'),
        (
            r'"extras": \{\}',
            '"extras": {"python": {"tag": "../x", "bindings": {"cupy": {}}}}',
            '"tag"',
        ),
        (r'"profile": "minimal"', '"profile": "$(x)"', '"profile"'),
        (r'"machines": \[\]', '"machines": [{"gpus": ["x"]}]', '"gpus"'),
        (r'"with": \[\]', '"source": "debian", "with": []', '"source"'),
        (r'"for": \[\]', '"for": ["bin/python3"]', '"for"'),
        (r'"for": \[\]', '"for": [".venv"]', '"for"'),
        ('"toolkit"', '"toolkit" 1', "not valid JSON"),
    ]
    for pattern, replacement, cause in edits:
        last = list(re.finditer(pattern, good))[-1]
        lock_file(cudaenv).write_text(good[: last.start()] + replacement + good[last.end() :])
        line = good.count("\n", 0, last.start()) + 1
        message = cudaenv.error("sync", status=1)["message"]
        assert re.search(rf"cudaenv\.lock: .*line {line}\b", message), (pattern, line, message)
        assert cause in message
    assert installed(cudaenv) == []
    lock_file(cudaenv).write_bytes(good.replace("\n", "\r\n").encode("utf-16"))
    assert cudaenv.json("sync", "--dry-run")["platform"] == target.current().platform


def test_an_inline_table_for_a_library_names_the_line(cudaenv):
    (cudaenv.cwd / "cudaenv.toml").write_text('[libraries]\ncudnn = {version = "8.9"}\n')
    said = cudaenv("lock", status=1).text
    assert "cudaenv.toml: line 2: cudnn takes a version" in said and 'cudnn = "VERSION"' in said
