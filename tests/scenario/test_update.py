"""Learning releases that the binary does not know."""

import json
import shutil
import sqlite3
from contextlib import closing
from functools import partial

import pytest

from support import archives, contents
from support.listings import UPSTREAM
from support.releases import REDIST, publish_release
from support.server import Fault, Server


@pytest.fixture
def publish(cudaenv):
    cudaenv.env["CUDAENV_MIRROR"] = cudaenv.root / "mirror"
    cudaenv.use_machine("700.10", ["9.0"])
    return partial(publish_release, cudaenv)


def chosen(cudaenv, *args):
    return cudaenv.json("install", "--dry-run", *args)


def test_a_new_patch_release_installs_after_update(cudaenv, publish):
    publish("12.6.9")
    assert chosen(cudaenv, "12.6")["toolkit"] == "12.6.3"
    assert [each["release"] for each in cudaenv.json("update")["imported"]] == ["12.6.9"]
    assert cudaenv.json("install", "12.6", "--profile", "minimal")["toolkit"] == "12.6.9"
    assert cudaenv.json("update")["imported"] == []


def test_the_index_is_read_over_http_and_known_releases_are_not_fetched(cudaenv, publish):
    publish("13.5.7")
    with Server(cudaenv.root / "mirror") as server:
        links = [
            f"<a href='redistrib_{v}.json'>redistrib_{v}.json</a>" for v in ("12.6.3", "13.5.7")
        ]
        server.files[f"{REDIST}/"] = "".join(links).encode()
        assert "Learnt cuda 13.5.7" in cudaenv("update", env={"CUDAENV_MIRROR": server.url}).out
    assert not any("12.6.3" in request.path for request in server.requests)


@pytest.mark.parametrize("release", ["13.9.0", "14.0.0"])
def test_a_toolkit_with_no_facts_installs_only_by_name(cudaenv, publish, release):
    cudaenv("update", "--from", publish(release))
    assert chosen(cudaenv)["name"] == chosen(cudaenv, "latest")["name"] == "13.5"
    plan = cudaenv.json("install", release, "--profile", "minimal")
    assert any("no compatibility facts" in warning for warning in plan["warnings"])
    cudaenv.use_machine("535.104.05", ["9.0"])
    assert cudaenv.error("install", release, "--dry-run", status=3)["code"] == "driver-too-old"


def test_the_driver_of_a_new_toolkit_is_derived_from_its_index(cudaenv, publish):
    driver = {"nvidia_driver": {"version": "710.20.01"}}
    cudaenv("update", "--from", publish("14.0.0", lambda index: index.update(driver)))
    assert "710" in cudaenv.error("install", "14.0", "--dry-run", status=3)["message"]


def test_built_in_rows_win(cudaenv, publish):
    before = chosen(cudaenv, "12.6")["artifacts"]
    assert cudaenv.json("update", "--from", publish("12.6.3"))["imported"] == []
    assert chosen(cudaenv, "12.6")["artifacts"] == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_index_as_windows_saves_it(cudaenv, publish, encoding):
    file = publish("12.6.9")
    file.write_text(json.dumps(json.loads(file.read_text()), indent=1), encoding, newline="\r\n")
    assert len(cudaenv.json("update", "--from", file)["imported"]) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("<html>Please sign in</html>", "not valid JSON"),
        ('{"release_label": "12.6.8", "cuda_nvcc": {"version": "12.', "not valid JSON"),
        ("[1, 2]", "know"),
        ('{"cuda_nvcc": {"12.6.8": {"files": []}}}', "shape"),
        ('{"cuda_nvcc": {"files": []}}', "shape"),
        ({"relative_path": "../../../etc/x.tar.xz"}, "leaves the mirror"),
        ({"relative_path": "%2e%2e/x.tar.xz"}, "leaves the mirror"),
        ({"relative_path": "https://example.invalid/x.tar.xz"}, "leaves the mirror"),
        ({"sha256": "abc"}, "64 hexadecimal digits"),
        ({"size": "large"}, "size"),
    ],
)
def test_a_bad_index_is_refused_and_the_others_import(cudaenv, publish, change, message):
    cudaenv("update", "--from", publish("12.6.6"))
    before = (cudaenv.home / "manifest.db").read_bytes()
    if isinstance(change, str):
        bad = publish("12.6.8")
        bad.write_text(change)
    else:
        platform = cudaenv.target.platform
        bad = publish("12.6.8", lambda index: index["cuda_cudart"][platform].update(change))
    error = cudaenv.error("update", "--from", bad, status=1)
    assert message in error["message"] and bad.name in error["message"]
    assert (cudaenv.home / "manifest.db").read_bytes() == before

    publish("12.6.7")
    publish("12.6.9")
    result = cudaenv("update", "--json")
    assert [each["release"] for each in result.json["imported"]] == ["12.6.7", "12.6.9"]
    assert [place.endswith(bad.name) for place in result.json["refused"]] == [True]
    assert message in result.text and bad.name in result.err
    cudaenv("install", "12.6.8", "--dry-run", status=3)
    assert "up to date" not in cudaenv("update").out

    publish("12.6.8")
    assert [each["release"] for each in cudaenv.json("update")["imported"]] == ["12.6.8"]


def listing(*labels):
    return " ".join(f"redistrib_{label}.json" for label in labels).encode()


def test_a_listing_may_run_ahead_of_its_files(cudaenv, publish):
    publish("12.6.9")
    with Server(cudaenv.root / "mirror") as server:
        server.files[f"{REDIST}/"] = listing("12.6.8", "12.6.9")
        result = cudaenv("update", env={"CUDAENV_MIRROR": server.url})
    assert "Learnt cuda 12.6.9" in result.out
    assert "12.6.8" in result.err and "404" in result.err


def test_a_mirror_that_stops_serving_fails_the_update(cudaenv, publish):
    publish("12.6.9")
    with Server(cudaenv.root / "mirror") as server:
        server.faults.append(Fault(body=listing("12.6.9")))
        server.always = Fault(status=403)
        error = cudaenv.error("update", env={"CUDAENV_MIRROR": server.url}, status=1)
    assert error["code"] == "unreachable" and "403" in error["message"]


def test_the_early_files_that_list_no_toolkit_are_no_fault(cudaenv, publish):
    early = {"fabricmanager": {"465.19.01": {"linux-x86_64": "fabricmanager/x.tar.gz"}}}
    publish("12.6.9").with_name("redistrib_11.3.0.json").write_text(json.dumps(early))
    report = cudaenv.json("update")
    assert report["refused"] == [] and len(report["imported"]) == 1


@pytest.mark.skipif(not UPSTREAM.is_dir(), reason="no ../shared/upstream")
def test_the_whole_real_index_imports(cudaenv, catalog):
    for product in (UPSTREAM / "redist").iterdir():
        shutil.copytree(product, catalog.mirror / "compute" / product.name / "redist")
    requests = [(v, "--source", "nvidia", "--without", "gcc") for v in ("11.7", "12.9", "13.5")]
    before = [chosen(cudaenv, *request, "--force")["artifacts"] for request in requests]
    assert cudaenv.json("update") == {"imported": [], "refused": []}

    (cudaenv.home / "manifest.db").unlink()
    catalog.execute("DELETE FROM archives WHERE evidence = 'redist' AND product <> 'tensorrt'")
    report = cudaenv.json("update")
    assert report["refused"] == [] and len(report["imported"]) > 100
    assert [chosen(cudaenv, *request, "--force")["artifacts"] for request in requests] == before


@pytest.mark.linux("it runs the stand-in nvcc")
def test_learnt_releases_install_from_nvidias_archives_although_there_are_wheels(cudaenv, catalog):
    request = ("13.0", "--profile", "minimal", "--with", "cudnn", "--without", "gcc")
    catalog.stock(*request, "--source", "wheels")
    assert {each["source"] for each in chosen(cudaenv, *request)["artifacts"]} == {"wheels"}
    publish_release(cudaenv, "13.0.9")
    data = archives.tar(contents.below("top", contents.library("cudnn", "9.99.0", False)), "xz")
    record = {"relative_path": "cudnn/new.tar.xz", "sha256": archives.sha256(data)}
    index = {"cudnn": {"version": "9.99.0.1", "linux-x86_64": {"cuda13": record}}}
    files = {"cudnn/new.tar.xz": data, "redistrib_9.99.0.json": json.dumps(index)}
    archives.write_tree(catalog.mirror / "compute/cudnn/redist", files)
    with Server(catalog.mirror) as server:
        server.files[f"{REDIST}/"] = listing("13.0.9")
        server.files["compute/cudnn/redist/"] = listing("9.99.0")
        cudaenv.env["CUDAENV_MIRROR"] = server.url
        cudaenv("update")
        plan = cudaenv.json("install", *request)
    assert (plan["toolkit"], plan["libraries"]) == ("13.0.9", {"cudnn": "9.99.0"})
    assert {each["source"] for each in plan["artifacts"]} == {"nvidia"}
    assert cudaenv("run", "--", "nvcc").out == "nvcc 13.0.9\n"
    assert (cudaenv.prefix("13.0") / "lib64/libcudnn.so").read_text() == "cudnn 9.99.0"


@pytest.mark.linux("Windows has no glibc")
def test_a_learnt_release_needs_the_glibc_of_those_before_it(cudaenv, publish):
    def add_cublas(index):
        index["libcublas"] = index["cuda_cudart"]

    cudaenv("update", "--from", publish("12.9.9", add_cublas))
    cudaenv.use_machine(glibc="2.17")
    warnings = chosen(cudaenv, "12.9.9")["warnings"]
    assert any("libcublas" in warning and "glibc 2.27" in warning for warning in warnings)


@pytest.mark.parametrize("damage", [b"", b"not a database" * 100])
def test_a_damaged_overlay_is_ignored_and_replaced(cudaenv, publish, damage):
    cudaenv("update", "--from", publish("12.6.9"))
    (cudaenv.home / "manifest.db").write_bytes(damage)
    assert "cudaenv update" in cudaenv("install", "12.6", "--dry-run").err
    cudaenv("update")
    assert chosen(cudaenv, "12.6")["toolkit"] == "12.6.9"


def test_a_newer_overlay_is_never_overwritten(cudaenv, publish):
    cudaenv("update", "--from", publish("12.6.8"))
    with closing(sqlite3.connect(cudaenv.home / "manifest.db")) as db:
        db.execute("PRAGMA user_version = 2")
    assert cudaenv.error("update", "--from", publish("12.6.9"), status=1)["code"] == "newer-format"


@pytest.fixture
def site(cudaenv, publish):
    """The overlay of a site that has learnt two releases."""
    cudaenv.env["CUDAENV_SITE_HOME"] = home = cudaenv.root / "site"
    driver = {"nvidia_driver": {"version": "710.20.01"}}
    for file in (publish("12.6.9"), publish("14.0.0", lambda index: index.update(driver))):
        cudaenv("update", "--from", file, env={"CUDAENV_HOME": home})
    return home / "manifest.db"


def test_users_know_what_the_site_learnt_and_what_they_did(cudaenv, publish, site):
    before = site.read_bytes()
    assert cudaenv.json("install", "12.6", "--profile", "minimal")["toolkit"] == "12.6.9"
    assert "710" in cudaenv.error("install", "14.0", "--dry-run", status=3)["message"]
    alone = chosen(cudaenv, "12.6.9", "--name", "twice")["artifacts"]
    for release in ("12.4.9", "12.6.9"):
        cudaenv("update", "--from", publish(release))
    assert chosen(cudaenv, "12.4")["toolkit"] == "12.4.9"
    assert chosen(cudaenv, "12.6.9", "--name", "twice")["artifacts"] == alone
    assert site.read_bytes() == before
    cudaenv.env["CUDAENV_SITE_HOME"] = None
    assert cudaenv.error("install", "14.0", "--dry-run", status=3)["code"] == "unknown-version"


@pytest.mark.parametrize(
    "fault",
    [
        "garbage",
        "PRAGMA user_version = 2",
        "ALTER TABLE archives ADD COLUMN more",
        pytest.param("closed", marks=pytest.mark.linux("Wine ignores permissions")),
    ],
)
def test_a_fault_in_the_sites_overlay_is_reported_and_stops_nobody(cudaenv, publish, site, fault):
    index = publish("12.4.9")
    if fault == "garbage":
        site.write_text(fault * 100)
    elif fault == "closed":
        cudaenv.drop_root()
        site.parent.chmod(0)
    else:
        with closing(sqlite3.connect(site)) as db:
            db.execute(fault)
    assert (
        cudaenv("update", "--from", index).err.count(f"ignoring {cudaenv.target.path(site)}") == 1
    )
    assert chosen(cudaenv, "12.4")["toolkit"] == "12.4.9"


def test_the_manifest_is_never_replaced_in_silence(cudaenv, catalog, publish):
    said = cudaenv("--quiet", "--json", "update", "--from", publish("12.6.9")).err
    assert said.count("CUDAENV_MANIFEST") == 1 and "manifest.db" in said
    assert cudaenv("--quiet", "pin", "12.6", env={"CUDAENV_MANIFEST": None}).err == ""
