"""Zip members are inflated as they arrive, and still the central directory decides."""

import io
import json
import stat
import struct
import threading
import zipfile

import pytest

from support import archives
from support.archives import Link, Program
from support.server import Fault, Server, wait_until

pytestmark = pytest.mark.threads

# Its size is unique, and when it has been inflated so has every member before it.
LAST = archives.sample(123_457, seed=9)
# A decoder reads a little ahead, and this keeps the end of the file away from it.
PADDING = {"padding": archives.sample(30_000, seed=8)}
FILES = {
    "lib/libbig.so.1": archives.sample(1_500_000),
    "lib/libbig.so": Link("libbig.so.1"),
    "bin/tool": Program(b"#!/bin/sh\n"),
    "empty": b"",
    **{f"include/{n}.h": archives.sample(n * 37, seed=n) for n in range(1, 40)},
    "last": LAST,
    **PADDING,
}


def scratch_files(store):
    return {path: path.stat() for path in store.home.glob("store/.*.new~*/scratch/*")}


def download(store, data, meanwhile=lambda early: None, **fields):
    """Holds the file's last byte back until LAST is on the disk."""
    rest = threading.Event()
    with Server() as server:
        server.files["a.whl"] = data
        server.faults = [Fault(cut_after=len(data) - 1, go_on=rest)]
        with store.start(store.item(data, f"{server.url}/a.whl", **fields)) as child:
            try:
                wait_until(lambda: len(LAST) in [s.st_size for s in scratch_files(store).values()])
                assert not list(store.home.glob("store/[!.]*"))
                meanwhile(scratch_files(store))
            finally:
                rest.set()
            return json.load(child.stdout)


def described(store, result):
    """All that a result says and leaves in the store, which is then emptied."""
    if "code" in result:
        return result["code"], result["message"].rpartition(": ")[2]
    (entry,) = result["entries"]
    folder = store.cudaenv.target.host_path(entry["folder"])
    modes = {path: stat.S_IMODE(path.stat().st_mode) for path in folder.rglob("*")}
    found = entry, store.content(entry), modes, (folder.parent / "list").read_text()
    assert [path.name for path in sorted(folder.parent.iterdir())] == ["files", "list"]
    store.cudaenv("gc")
    return found


def same_as_from_a_file(store, data, **fields):
    early = described(store, download(store, data, **fields))
    assert early == described(store, store.run(store.item(data, **fields), status=None))
    return early[1]


@pytest.mark.parametrize(
    "options",
    [{}, {"method": zipfile.ZIP_STORED}, {"zip64": True}]
    + [{"streamed": True}, {"streamed": True, "zip64": True}],
    ids=["deflated", "stored", "zip64", "descriptors", "zip64 descriptors"],
)
def test_every_form_gives_what_the_directory_says(store, options):
    assert same_as_from_a_file(store, archives.zip_archive(FILES, **options)) == FILES


@pytest.mark.linux("compares inodes")
@pytest.mark.parametrize("streamed", [False, True])
def test_only_wanted_members_are_written_and_none_twice(store, root, streamed):
    def link(early):
        for path in early:
            (root / f"early-{path.name}").hardlink_to(path)

    data = archives.zip_archive(FILES, streamed=streamed)
    (entry,) = download(store, data, link, keep=["bin/*", "last"])["entries"]
    kept = [store.cudaenv.target.host_path(entry["folder"]) / name for name in entry["members"]]
    assert len(kept) == 2
    assert {p.stat().st_ino for p in kept} == {p.stat().st_ino for p in root.glob("early-*")}


def edited(files, edit):
    """A zip whose central directory is changed after the members have been written."""
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (files | {"last": LAST} | PADDING).items():
            archive.writestr(name, content)
        edit(archive.filelist)
    return out.getvalue()


def change(index, **fields):
    return lambda listed: [setattr(listed[index], name, value) for name, value in fields.items()]


def share_the_first(listed):
    listed[1].header_offset, listed[1].CRC = listed[0].header_offset, listed[0].CRC


TWO = {"a": b"first", "b": b"other"}
EDITS = {
    "unlisted": (lambda listed: listed.pop(0), {"b": b"other"}),
    "renamed": (change(0, filename="c"), {"c": b"first", "b": b"other"}),
    "duplicate": (change(1, filename="a"), {"a": b"other"}),
    "duplicate listed first": (
        lambda listed: (change(1, filename="a")(listed), listed.reverse()),
        {"a": b"first"},
    ),
    "shared content": (share_the_first, {"a": b"first", "b": b"first"}),
    "wrong CRC": (change(0, CRC=1), "the zip archive is damaged or ends too early"),
    "wrong size": (change(0, file_size=4), "an entry's content is not of its stated size"),
    "outside": (
        change(0, filename="../a"),
        "its entry '../a' would lie outside the archive's folder",
    ),
    "encrypted": (change(0, flag_bits=1), "its entry 'a' is encrypted, or not packed with deflate"),
}


@pytest.mark.parametrize("case", EDITS)
def test_a_directory_that_disagrees_with_the_local_headers_wins(store, case):
    edit, expected = EDITS[case]
    if isinstance(expected, dict):
        expected = expected | {"last": LAST} | PADDING
    assert same_as_from_a_file(store, edited(TWO, edit)) == expected


def test_a_file_that_is_also_a_folder_is_refused(store):
    result = download(store, edited({"a": b"file", "a/b": b"below"}, lambda _: None))
    assert result["code"] == "bad-archive" and "clashes with another entry" in result["message"]


def test_a_local_header_that_lies_only_ends_the_early_work(store):
    files = {"last": LAST, "a": b"first" * 99, **PADDING}
    data = bytearray(archives.zip_archive(files))
    offset = zipfile.ZipFile(io.BytesIO(data)).getinfo("a").header_offset
    struct.pack_into("<II", data, offset + 18, 3, 7)
    assert same_as_from_a_file(store, bytes(data)) == files


def test_nothing_is_published_under_a_wrong_hash(store):
    assert download(store, archives.zip_archive(FILES), sha256="0" * 64)["code"] == "wrong-hash"
    assert store.names() == []
