"""Every release in the manifest can be planned, and agrees with the facts that it was made from."""

import csv
import json
import sqlite3
from contextlib import closing

import pytest

from support import target

UPSTREAM = target.REPO.parent / "shared/upstream"
PLATFORMS = [
    "linux-x86_64",
    "linux-sbsa",
    "linux-aarch64",
    "linux-ppc64le",
    "windows-x86_64",
    "windows-arm64",
]

pytestmark = pytest.mark.linux("it plans every platform here, and is slow there")
needs_upstream = pytest.mark.skipif(not UPSTREAM.is_dir(), reason="no ../shared/upstream")


def query(statement, *values):
    with closing(sqlite3.connect(target.BUILD / "manifest.db")) as db:
        return db.execute(statement, values).fetchall()


def records(node):
    if isinstance(node, dict) and "relative_path" in node and len(node) <= 4:
        yield node
    elif isinstance(node, dict):
        for child in node.values():
            yield from records(child)


def corrections():
    if not UPSTREAM.is_dir():
        return []
    with (UPSTREAM / "hashes.tsv").open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


@pytest.fixture(scope="module")
def upstream():
    """Each address that upstream gives, with the hashes that it gives for it."""
    facts = {}
    for name in ("installers", "cudnn-legacy", "nccl") if UPSTREAM.is_dir() else ():
        with (UPSTREAM / f"{name}.tsv").open() as file:
            for row in csv.DictReader(file, delimiter="\t"):
                facts[row["url"].replace("http://", "https://")] = {
                    row["sha256"] or row["md5"] or None
                }
    for path in UPSTREAM.glob("redist/*/*.json"):
        product = path.parent.name
        folder = "machine-learning" if product == "tensorrt" else f"{product}/redist"
        for record in records(json.loads(path.read_text())):
            url = (
                f"https://developer.download.nvidia.com/compute/{folder}/{record['relative_path']}"
            )
            facts.setdefault(url, set()).add(record["sha256"])
    for row in corrections():
        host = "developer" if row["path"].startswith("downloads/") else "developer.download"
        hashes = {row["sha256"] or None}
        if row["what_is_new"].startswith("corrected path"):
            facts = {url: known for url, known in facts.items() if known != hashes}
        facts[f"https://{host}.nvidia.com/{row['path']}"] = hashes
    return facts


@pytest.mark.parametrize("platform", PLATFORMS)
@pytest.mark.exhaustive
def test_every_release_plans(cudaenv, upstream, platform):
    cudaenv.env["CUDAENV_MIRROR"] = None
    cudaenv.use_machine(None, [], platform=platform)
    releases = query(
        "SELECT DISTINCT source, release FROM archives WHERE product = 'cuda' AND platform = ?",
        platform,
    )
    assert releases
    for source, release in releases:
        args = ("--profile", "full") if source == "nvidia" else ()
        plan = cudaenv.json(
            "install",
            release,
            "--dry-run",
            "--source",
            source,
            "--allow-unverified",
            "--without",
            "gcc",
            *args,
        )
        assert plan["toolkit"] == release and "cudart:lib" in plan["parts"]
        only_libraries = source == "conda" and release[:2] not in ("12", "13")
        assert ("nvcc:bin" in plan["parts"]) != only_libraries
        for artifact in plan["artifacts"]:
            assert artifact["url"].startswith("https://") == (artifact["source"] != "conda")
            if upstream and artifact["source"] == "nvidia":
                assert {artifact["sha256"] or artifact.get("md5")} == upstream[artifact["url"]]


@needs_upstream
def test_the_manifest_has_every_upstream_file_that_can_be_installed(upstream):
    rows = query("SELECT path, iif(sha256 = '', md5, sha256) FROM archives WHERE source = 'nvidia'")
    by_path = {url.split("/", 3)[3]: hashes for url, hashes in upstream.items()}
    assert all((digest or None) in by_path[path] for path, digest in rows)
    left_out = {path.split("/")[3] for path in by_path.keys() - {path for path, _ in rows}}
    unwanted = (
        "driver",
        "fabric",
        "imex",
        "nscq",
        "nvsdm",
        "nvlsm",
        "mft",
        "collectx",
        "nvidia_fs",
        "samples",
        "demo",
        "documentation",
        "nsight",
        "nvvp",
        "sandbox",
        "ctadvisor",
        "jit",
    )
    assert [name for name in left_out if not any(word in name for word in unwanted)] == []


@needs_upstream
def test_the_manifest_has_every_size_that_was_found_later():
    sizes = {row["path"]: int(row["size"]) for row in corrections() if row["size"]}
    assert len(sizes) > 20 and sizes.items() <= set(query("SELECT path, size FROM archives"))


@needs_upstream
@pytest.mark.parametrize("product", ["cuda/redistrib_12.6.3", "cudnn/redistrib_9.27.0"])
def test_the_importer_makes_the_checked_in_rows(cudaenv, product):
    rows = cudaenv(
        "update", "--from", UPSTREAM / f"redist/{product}.json", "--table"
    ).out.splitlines()
    table = (
        (target.REPO / f"manifests/archives/{product.split('/')[0]}.tsv").read_text().splitlines()
    )
    assert len(rows) > 5 and set(rows) <= set(table)


def test_every_evidence_key_is_explained():
    guide = (target.REPO / "manifests/README.md").read_text()
    tables = query(
        "SELECT m.name FROM sqlite_schema m, pragma_table_info(m.name) c WHERE c.name = 'evidence'"
    )
    cells = {cell for (table,) in tables for (cell,) in query(f"SELECT evidence FROM {table}")}
    keys = {key for cell in cells for key in cell.split()}
    assert len(keys) > 10 and [key for key in keys if f"`{key}`" not in guide] == []
