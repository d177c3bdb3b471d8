"""Making, changing and removing environments."""

import json
import os

import pytest

from support import archives
from support.catalog import artifact
from support.server import Fault, Server, refusing_url
from support.target import WINDOWS

posix = pytest.mark.linux("conda-forge's packages are for Linux")
NVCC = "bin/nvcc.exe" if WINDOWS else "bin/nvcc"
MINIMAL = ("--profile", "minimal", "--without", "gcc")


def files(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def names(folder):
    return {path.name for path in folder.rglob("*")}


def holds(prefix, library):
    return any(library in name and (".so" in name or ".dll" in name) for name in names(prefix))


def snapshot(folder):
    return {path: (path.lstat().st_ino, path.lstat().st_mtime_ns) for path in folder.rglob("*")}


def test_install_reports_its_plan_and_lists_it(cudaenv, catalog):
    plan = catalog.install("12.6")
    prefix = cudaenv.prefix("12.6")
    assert (plan["name"], plan["toolkit"], plan["changed"]) == ("12.6", "12.6.3", True)
    assert cudaenv.target.host_path(plan["prefix"]).samefile(prefix)
    assert (prefix / NVCC).is_file() and holds(prefix, "cublas") and holds(prefix, "cudnn")
    assert json.loads((prefix / "version.json").read_text())["cuda"]["version"] == "12.6.3"
    [listed] = cudaenv.json("list")["environments"]
    assert (listed["name"], listed["libraries"]) == ("12.6", plan["libraries"])


@pytest.mark.parametrize("text", [None, "{", '{"format": 1}', '{"format": 3, "toolkit": "9.0"}'])
def test_the_receipt_stands_in_for_the_activation_file(cudaenv, catalog, text):
    catalog.install("12.6", *MINIMAL)
    expected = cudaenv.json("activate", "12.6")["variables"]
    assert expected["CUDAARCHS"]
    file = cudaenv.prefix("12.6") / ".cudaenv/activation.json"
    original = file.read_text()
    file.unlink()
    if text:
        file.write_text(text)
    assert cudaenv.json("activate", "12.6")["variables"] == expected
    (finding,) = cudaenv.json("verify", "12.6", status=1)["findings"]
    assert finding["evidence"] == ".cudaenv/activation.json"
    cudaenv("verify", "12.6", "--repair")
    assert file.read_text() == original


def test_activating_needs_a_receipt_but_does_not_parse_it(cudaenv, catalog):
    catalog.install("12.6", *MINIMAL)
    expected = cudaenv.json("activate", "12.6")["variables"]
    receipt = cudaenv.prefix("12.6") / ".cudaenv/receipt.json"
    receipt.write_text("{")
    for name in (["12.6"], ["12"], []):
        assert cudaenv.json("activate", *name)["variables"] == expected
    receipt.unlink()
    assert cudaenv.error("activate", "12.6", status=1)["code"] == "no-environment"


def test_licences_and_sizes_come_before_the_download(cudaenv, catalog):
    catalog.stock("12.6", *MINIMAL)
    said = cudaenv("install", "12.6", *MINIMAL).err
    assert said.index("Licences: CUDA Toolkit") < said.index("Download:") < said.index("cuda_nvcc")
    assert "at the peak; final size" in said


def test_dry_run_changes_nothing(cudaenv, catalog):
    assert "Would install CUDA 12.6.3" in cudaenv("install", "12.6", "--dry-run").out
    assert not cudaenv.home.exists()


def test_installing_again_does_nothing(cudaenv, catalog):
    catalog.install("12.6", *MINIMAL)
    before = snapshot(cudaenv.prefix("12.6"))
    assert cudaenv.json("install", "12.6", "--offline")["changed"] is False
    assert snapshot(cudaenv.prefix("12.6")) == before


def test_a_change_keeps_what_the_environment_had(cudaenv, catalog):
    catalog.install("12.6.1", *MINIMAL, "--with", "cufft")
    plan = catalog.install("12.6", "--with", "curand")
    prefix = cudaenv.prefix("12.6")
    assert (plan["toolkit"], plan["profile"]) == ("12.6.1", "minimal")
    assert holds(prefix, "cufft") and holds(prefix, "curand") and not holds(prefix, "cublas")
    catalog.install("--name", "12.6", "--without", "cufft")
    assert holds(prefix, "curand") and not holds(prefix, "cufft")


def test_two_changes_at_once_both_count(cudaenv, catalog):
    catalog.install("12.6", *MINIMAL)
    catalog.stock("12.6", "--with", "cufft,curand")
    with Server(catalog.mirror) as server:
        server.always = Fault(delay=0.5)
        env = {"CUDAENV_MIRROR": server.url}
        children = [
            cudaenv.start("install", "12.6", "--with", name, env=env)
            for name in ("cufft", "curand")
        ]
        said = [child.communicate() for child in children]
    assert [child.returncode for child in children] == [0, 0], said
    assert holds(cudaenv.prefix("12.6"), "cufft") and holds(cudaenv.prefix("12.6"), "curand")


def test_a_larger_profile_downloads_no_library_twice(cudaenv, catalog):
    runtime = catalog.install("12.6", "--profile", "runtime")
    assert not (cudaenv.prefix("12.6") / "include").exists()
    catalog.stock("12.6", "--profile", "default")
    catalog.file(artifact(runtime, "libcublas")).unlink()
    cudaenv("install", "12.6", "--profile", "default")
    assert (cudaenv.prefix("12.6") / "include/cublas.h").is_file()


def test_a_second_environment_needs_no_source(cudaenv, catalog):
    catalog.install("12.6", *MINIMAL)
    with refusing_url() as url:
        env = {"CUDAENV_MIRROR": url}
        plan = cudaenv.json("install", "12.6", *MINIMAL, "--name", "second", "--offline", env=env)
    assert plan["download_bytes"] == 0
    assert files(cudaenv.prefix("second")) == files(cudaenv.prefix("12.6"))


def test_remove_frees_only_what_is_not_shared(cudaenv, catalog):
    catalog.install("12.6", *MINIMAL)
    shared = files(cudaenv.home / "store")
    catalog.install("12.6", *MINIMAL, "--name", "more", "--with", "cufft")
    cudaenv("default", "more")
    assert cudaenv.json("remove", "more")["freed_bytes"] > 0
    assert files(cudaenv.home / "store") == shared
    assert cudaenv.target.host_path(cudaenv("prefix").out.strip()).name == "12.6"
    cudaenv("remove", "cu126")
    assert not holds(cudaenv.home, "cudart")


def test_remove_never_guesses(cudaenv, catalog):
    catalog.install("12.6", *MINIMAL)
    for typed in ("12", "..", "../store", "12.5"):
        assert cudaenv.error("remove", typed, status=1)["code"] == "no-environment"
    assert (cudaenv.prefix("12.6") / NVCC).exists()


def test_gc_frees_what_a_change_left_and_respects_a_damaged_receipt(cudaenv, catalog):
    catalog.install("12.6", *MINIMAL, "--with", "cufft")
    catalog.install("12.6", "--without", "cufft")
    receipt = cudaenv.prefix("12.6") / ".cudaenv/receipt.json"
    text = receipt.read_text()
    receipt.write_text("{")
    assert "cudaenv remove 12.6" in cudaenv.error("gc", status=1)["hint"]
    receipt.write_text(text)
    assert cudaenv.json("gc")["freed_entries"] == 1
    assert not holds(cudaenv.home, "cufft") and holds(cudaenv.home / "store", "cudart")


def test_an_environment_of_a_newer_cudaenv_is_left_alone(cudaenv, catalog):
    catalog.install("12.6", *MINIMAL)
    receipt = cudaenv.prefix("12.6") / ".cudaenv/receipt.json"
    receipt.write_text(json.dumps(json.loads(receipt.read_text()) | {"format": 3}))
    assert cudaenv.error("install", "12.6", status=1)["code"] == "newer-format"


def test_a_bare_install_follows_the_projects_pin(cudaenv, catalog):
    (cudaenv.cwd / ".cuda-version").write_text("12.4\n")
    assert cudaenv.json("install", "--dry-run")["toolkit"] == "12.4.1"


@pytest.mark.parametrize("fault", ["wrong-hash", "bad-archive"])
def test_a_bad_download_leaves_the_environment_untouched(cudaenv, catalog, fault):
    catalog.install("12.6", *MINIMAL)
    before = snapshot(cudaenv.prefix("12.6"))
    cufft = artifact(catalog.stock("12.6", "--with", "cufft"), "libcufft")
    if fault == "wrong-hash":
        data = catalog.file(cufft).read_bytes()
        catalog.file(cufft).write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    else:
        catalog.put(cufft, archives.tar({"top/lib/../../../../escaped.so.1": "x"}))
    result = cudaenv("install", "12.6", "--with", "cufft", "--json", status=1)
    assert result.json["error"]["code"] == fault
    assert "falling back" not in result.err
    assert snapshot(cudaenv.prefix("12.6")) == before
    assert "escaped.so.1" not in names(cudaenv.root)


@pytest.mark.linux("Wine ignores a folder's permissions")
def test_an_ordinary_user_installs_and_a_read_only_home_is_explained(cudaenv, catalog):
    catalog.stock("12.6", *MINIMAL)
    cudaenv.drop_root()
    cudaenv("install", "12.6", *MINIMAL)
    assert cudaenv("run", "--", "nvcc").out == "nvcc 12.6.85\n"
    cudaenv.home.chmod(0o555)
    error = cudaenv.error("install", "12.6", "--name", "other", status=1)
    assert error["code"] == "permission-denied" and "CUDAENV_HOME" in error["hint"]


def test_too_little_space_suggests_ways_out(cudaenv, catalog):
    catalog.execute("UPDATE archives SET size = 1 << 39 WHERE name = 'libcublas'")
    error = cudaenv.error("install", "12.6", status=1)
    assert error["code"] == "no-space"
    assert "--profile" in error["hint"] and "config home" in error["hint"]


@pytest.mark.linux("the characters differ")
def test_a_home_that_nvcc_mishandles_gets_a_warning(cudaenv, catalog):
    plain = catalog.install("12.6", *MINIMAL, env={"CUDAENV_HOME": cudaenv.root / "Zoë's home"})
    odd = catalog.install("12.6", *MINIMAL, env={"CUDAENV_HOME": cudaenv.root / "$(touch x)"})
    assert not any("nvcc mishandles" in warning for warning in plain["warnings"])
    assert any("nvcc mishandles" in warning for warning in odd["warnings"])


@posix
def test_an_unreachable_host_falls_back_and_says_what_is_lost(cudaenv, catalog):
    catalog.stock("11.0", "--source", "conda")
    with refusing_url() as url, Server(catalog.conda) as channel:
        cudaenv.env |= {"CUDAENV_MIRROR": url, "CUDAENV_CONDA_URL": channel.url}
        result = cudaenv("install", "11.0", "--json")
        assert "falling back on conda-forge" in result.err and "without nvcc" in result.err
        assert {each["source"] for each in result.json["artifacts"]} == {"conda"}
        assert result.json["libraries"] == {"cudnn": "8.0.5"}
        again = cudaenv("install", "11.0", "--json")
    assert again.json["changed"] is False and "falling back" not in again.err
    assert os.readlink(cudaenv.prefix("11.0") / "lib64") == "targets/x86_64-linux/lib"


@posix
@pytest.mark.parametrize("promise", [("--profile", "default"), ("--with", "nvcc"), MINIMAL])
def test_no_fallback_loses_what_was_asked_for(cudaenv, catalog, promise):
    catalog.stock("11.0", "--source", "conda")
    error = cudaenv.error("install", "11.0", *promise, status=1)
    assert error["code"] == "unreachable" and "nvcc" in error["hint"]
    assert not cudaenv.prefix("11.0").exists()


def test_a_file_with_only_an_md5_warns_and_one_with_no_hash_needs_consent(cudaenv, catalog):
    where = "WHERE name = 'installer' AND release LIKE '11.0.%'"
    args = ("11.0", *MINIMAL, "--source", "nvidia")
    catalog.execute(f"UPDATE archives SET sha256 = '', md5 = '' {where}")
    assert "--allow-unverified" in cudaenv.error("install", *args, status=1)["hint"]
    plan = catalog.install(*args, "--allow-unverified", "--name", "unverified")
    seen = archives.sha256(catalog.file(plan["artifacts"][0]).read_bytes())
    receipt = json.loads((cudaenv.prefix("unverified") / ".cudaenv/receipt.json").read_text())
    assert receipt["artifacts"][0]["sha256"] == seen

    cudaenv("remove", "unverified")
    catalog.execute(f"UPDATE archives SET md5 = '{'0' * 32}' {where}")
    assert cudaenv.error("install", *args, status=1)["code"] == "wrong-hash"
    catalog.put(plan["artifacts"][0], catalog.file(plan["artifacts"][0]).read_bytes())
    assert "only an MD5" in cudaenv("install", *args).err


@posix
@pytest.mark.parametrize("compiler", [("--without", "gcc"), ()])
def test_when_every_source_fails_the_error_names_both(cudaenv, catalog, compiler):
    cudaenv.env["PATH"] = cudaenv.root / "no compilers"
    with Server(catalog.mirror) as mirror:
        # The compiler's absence shows first.
        mirror.always = Fault(status=404, delay=1)
        cudaenv.env["CUDAENV_MIRROR"] = mirror.url
        error = cudaenv.error("install", "11.0", *compiler, status=1)
    assert error["code"] == "unreachable"
    # A source's archives are fetched at once, so either of them may be the one that is named.
    first, _, second = error["message"].partition("; falling back on conda-forge failed too: ")
    assert f"cannot download {mirror.url}/compute/" in first
    assert "/linux-64/cudatoolkit-11.0.3" in second or "/linux-64/cudnn-8.0.5" in second
