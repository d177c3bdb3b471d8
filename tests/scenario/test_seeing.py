"""`show`, `which`, sizes and links in `list`, and `remove` and `gc` with what they tell first."""

import shutil

import pytest

from support import archives, pythons, target
from support.environments import write_environment

SMALL = ("12.9.1", "--source", "nvidia", "--profile", "minimal")
CUBLAS = "cublas64_12.dll" if target.WINDOWS else "libcublas.so.12"


def listed(cudaenv, **options):
    return {env["name"]: env for env in cudaenv.json("list", **options)["environments"]}


def snapshot(folder):
    return {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}


@pytest.fixture
def two(cudaenv, catalog):
    catalog.install(*SMALL, "-n", "small")
    catalog.install(*SMALL, "-n", "big", "--with", "cublas")


def test_show_names_the_parts_the_advisories_and_why_it_is_meant(cudaenv, two):
    shown = cudaenv.json("show", "big")
    parts = {part["name"]: part for part in shown["components"]}
    assert parts["cublas"]["version"] == "12.9.1.4"
    assert (parts["cublas"]["kinds"], parts["cublas"]["sources"]) == (["dev", "lib"], ["nvidia"])
    assert "cufft" not in parts and "cublas:lib" in shown["parts"]
    assert (shown["meant_by"], shown["arch"], shown["findings"]) == ("named", ["8.6"], [])
    assert "cublas 12.9.1.4 nvidia" in cudaenv("info", "big").text
    offered = cudaenv("complete", "--", "drop", "--name", "big", ".cu").out.splitlines()
    assert [row.split("\t")[0] for row in offered] == ["cudart", "cublas"]

    cudaenv.use_machine(gpus=["12.0"])
    (advisory,) = cudaenv.json("show", "big")["findings"]
    assert (advisory["cause"], advisory["severity"]) == ("known-defect", "warning")

    def meant(**options):
        shown = cudaenv.json("show", **options)
        return shown["name"], shown["meant_by"]

    cudaenv("default", "small")
    assert meant() == ("small", "default")
    cudaenv("pin", "big")
    assert meant() == ("big", "pinned")
    assert cudaenv.target.path(cudaenv.cwd / ".cuda-version") in cudaenv("show").out
    assert meant(env=cudaenv.json("activate", "small")["variables"]) == ("small", "active")


@pytest.mark.linux("only there do libraries' names hold their versions")
def test_adopted_and_site_environments_are_shown_and_searched_too(cudaenv):
    kit, site = cudaenv.root / "kit", cudaenv.root / "site"
    names = ("cudart.so.12", "cublas.so.12", "cublas.so.12.6.4.1")
    files = {f"lib64/lib{name}": "" for name in names}
    archives.write_tree(kit, files | {"version.json": '{"cuda": {"version": "12.6.3"}}'})
    cudaenv.use_machine(gpus=["9.0"])
    cudaenv("adopt", kit, "-n", "kit")
    shown = cudaenv.json("show")
    versions = {part["name"]: part["version"] for part in shown["components"]}
    assert versions == {"cudart": None, "cublas": "12.6.4.1"}
    assert (shown["meant_by"], shown["size_bytes"], len(shown["findings"])) == ("only", None, 1)
    assert cudaenv.json("which", "libcublas.so.12")["inside"]
    assert "adopted" in cudaenv.error("which", "cudss_none.h", status=1)["hint"]

    write_environment(cudaenv, "theirs", "12.9.1", home=site)
    cudaenv.env["CUDAENV_SITE_HOME"] = site
    assert cudaenv.json("show", "theirs")["site"]
    hint = cudaenv.error("which", "cudss_none.h", "-n", "theirs", status=1)["hint"]
    assert "--name NEW --with cudss" in hint


def test_sizes_count_shared_files_once_and_dry_runs_foretell_what_is_freed(cudaenv, two):
    sizes, big = listed(cudaenv), cudaenv.json("show", "big")
    cublas = next(part["size_bytes"] for part in big["components"] if part["name"] == "cublas")
    (entry,) = [e for e in (cudaenv.home / "store").iterdir() if any(e.rglob("cublas*.h"))]
    assert cublas == sum(f.stat().st_size for f in (entry / "files").rglob("*") if f.is_file())
    shared = {env["size_bytes"] - env["unshared_bytes"] for env in sizes.values()}
    assert len(shared) == 1 and min(shared) > 0 and sizes["big"]["unshared_bytes"] > cublas
    together = sizes["big"]["size_bytes"] + sizes["small"]["unshared_bytes"]
    assert cudaenv.json("list")["size_bytes"] == together

    before = snapshot(cudaenv.home)
    assert cudaenv.error("rm", "big", "smal", status=1)["code"] == "no-environment"
    one = cudaenv.json("remove", "big", "--dry-run")
    both = cudaenv.json("remove", "--all", "--dry-run")
    assert (one["removed"], both["removed"]) == ("big", ["big", "small"])
    assert cublas < one["freed_bytes"] < both["freed_bytes"]
    assert snapshot(cudaenv.home) == before

    cudaenv("drop", "cublas", "-n", "big")
    before = snapshot(cudaenv.home)
    foretold = cudaenv.json("gc", "--dry-run")
    assert snapshot(cudaenv.home) == before
    assert foretold == cudaenv.json("gc") and foretold["freed_bytes"] == one["freed_bytes"]
    rest = both["freed_bytes"] - one["freed_bytes"]
    removed = cudaenv.json("uninstall", "small", "big", "small")
    assert (removed, listed(cudaenv)) == ({"removed": ["small", "big"], "freed_bytes": rest}, {})


def test_links_are_checked_against_the_virtual_environments(cudaenv):
    venvs = [pythons.Layout(cudaenv.cwd / name, windows=target.WINDOWS).root for name in "abcde"]
    a, b, c, d, e = paths = [cudaenv.target.path(venv) for venv in venvs]
    write_environment(cudaenv, "old", "12.6.3", request={"for": [e.replace("\\", "/")]})
    write_environment(cudaenv, "new", "12.9.1")
    for path in paths:
        cudaenv("link", "old", "--python", path)
    cudaenv("gc")
    assert cudaenv.json("show", "old")["links"] == paths
    cudaenv("link", "new", "--python", b)
    cudaenv("unlink", c)
    shutil.rmtree(venvs[3])
    assert {n: env["links"] for n, env in listed(cudaenv).items()} == {"old": [a, e], "new": [b]}

    newer = next(file for file in (cudaenv.home / "links").iterdir() if file.read_text()[-2] == "b")
    newer.write_text("cudaenv-linked\t2\n")
    assert "newer cudaenv" in cudaenv("link", "new", "--python", b).err
    assert newer.read_text() == "cudaenv-linked\t2\n"

    # The first release kept no records.
    shutil.rmtree(cudaenv.home / "links")
    result = cudaenv("remove", "old", "--json", env={"VIRTUAL_ENV": a})
    assert result.json == {"removed": "old", "freed_bytes": 0}
    assert [path for path in (a, b, c, d, e) if f"{path} is linked" in result.err] == [a, e]


def test_dry_runs_of_the_small_commands_change_nothing(cudaenv):
    write_environment(cudaenv, "old", "12.6.3")
    write_environment(cudaenv, "new", "12.9.1")
    venv = pythons.Layout(cudaenv.cwd / "venv", windows=target.WINDOWS).root
    cudaenv("link", "old", "--python", venv)
    cudaenv("default", "old")
    before = snapshot(cudaenv.home), snapshot(cudaenv.cwd)
    for line in (
        "pin new",
        "default new",
        "default --unset",
        "link new --python venv",
        "unlink venv",
    ):
        assert cudaenv(*line.split(), "--dry-run").text.startswith("Would"), line
    assert (snapshot(cudaenv.home), snapshot(cudaenv.cwd)) == before


def test_which_finds_what_wins_and_gives_the_add_for_what_comes_from_outside(cudaenv, two):
    def own(name, path):
        return cudaenv.target.path(cudaenv.prefix(name) / path)

    del cudaenv.env["CUDAENV_MANIFEST"]
    exe, libraries = (".exe", "bin") if target.WINDOWS else ("", "lib64")
    outside = cudaenv.root / "outside"
    archives.write_tree(outside, {CUBLAS: "", "cublas_v2.h": "", "libcufft_static.a": ""})
    archives.write_tree(outside, {f"{name}{exe}": archives.Program(b"") for name in ("ncu", "x")})
    variables = ("PATH", "LD_LIBRARY_PATH", "CPATH", "LIBRARY_PATH", "INCLUDE", "LIB")
    cudaenv.env |= dict.fromkeys(variables, outside)
    cudaenv.env |= cudaenv.json("activate", "big")["variables"]
    for file, folder in ((f"nvcc{exe}", "bin"), (CUBLAS, libraries), ("cuda_runtime.h", "include")):
        result = cudaenv("which", file.removesuffix(".exe"))
        assert (result.out.lower(), result.err) == (own("big", f"{folder}/{file}\n").lower(), "")
    assert cudaenv("which", "x").err == ""

    # The active environment's folders leave the paths, as they would for `run`.
    for file, thing in {
        CUBLAS: "cublas",
        "cublas_v2.h": "cublas",
        "libcufft_static.a": "cufft-static",
        f"ncu{exe}": "nsight-compute",
    }.items():
        result = cudaenv("which", file, "--name", "small")
        assert result.out == cudaenv.target.path(outside / file) + "\n"
        assert f"`cudaenv add {thing} --name small`" in result.err
    assert "`cudaenv add cudss`" in cudaenv.error("which", "cudss_none.h", status=1)["hint"]
    assert "CUDA 11.0 to" in cudaenv.error("which", "libcublas.so.11", status=1)["hint"]
    assert cudaenv("which", "nonesuch", status=1).out == ""
    assert cudaenv.error("which", "../x", status=2)["code"] == "usage"
