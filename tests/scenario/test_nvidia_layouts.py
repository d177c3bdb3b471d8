"""Where the files of NVIDIA's downloads land, and what becomes of entries that lack some.

Each layout runs on a small stand-in, and on the fuller listing in ../shared when that is there.
"""

import re

import pytest

from support import listings
from support.archives import Link
from support.catalog import artifact
from support.layouts import ARM, LAYOUTS
from support.listings import LISTINGS, origin

pytestmark = pytest.mark.linux("the stand-ins' programs are shell scripts")
needs_listings = pytest.mark.skipif(not LISTINGS.is_dir(), reason="no ../shared/upstream")


def serve(cudaenv, catalog, layout, lines):
    """Returns the arguments of an install that takes the archive with these members."""
    cudaenv.use_machine("620.70.06", ["7.5"], platform=layout.platform)
    files = listings.files_of(lines)
    args = [*layout.request.split(), "--without", "cudnn,gcc"]
    if layout.artifact == "installer" and args[0] == "12.6":
        # NVIDIA has this release in components, so an installer is used only when it is given.
        file = cudaenv.cwd / "cuda_12.6.3_561.17_windows.exe"
        installer = {"name": "installer", "version": "12.6.3"}
        file.write_bytes(listings.pack(files, installer, layout.platform))
        return [*args, "--from", file]
    plan = catalog.stock(*args)
    wanted = artifact(plan, layout.artifact)
    # The usual stand-ins for one component's archives all hold the same files.
    for other in plan["artifacts"]:
        if other["component"] == wanted["component"] and other is not wanted:
            catalog.put(
                other, listings.pack({"top/LICENSE": other["name"]}, other, layout.platform)
            )
    catalog.put(wanted, listings.pack(files, wanted, layout.platform))
    return args


def install_and_check(cudaenv, layout, args, name="checked"):
    cudaenv("install", *args, "--name", name)
    prefix = cudaenv.prefix(name)
    found = {path: origin(prefix / path) for path in layout.placed}
    assert found == {path: layout.top + member for path, member in layout.placed.items()}
    for command, member in layout.launchers.items():
        assert cudaenv("run", name, "--", command).out == f"{layout.top}{member}\n"
    assert [path for pattern in layout.absent for path in prefix.glob(pattern)] == []
    assert [path for path in prefix.rglob("*") if not path.exists()] == []
    return prefix


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_small_stand_in(cudaenv, catalog, name):
    layout = LAYOUTS[name]
    install_and_check(cudaenv, layout, serve(cudaenv, catalog, layout, layout.own_lines()))


@needs_listings
@pytest.mark.parametrize("name", [name for name, layout in LAYOUTS.items() if layout.listing])
def test_a_whole_listing(cudaenv, catalog, name):
    layout = LAYOUTS[name]
    lines = (LISTINGS / f"{layout.listing}.txt").read_text().splitlines()
    prefix = install_and_check(cudaenv, layout, serve(cudaenv, catalog, layout, lines))
    members = {
        path for path, held in listings.files_of(lines).items() if not isinstance(held, Link)
    }
    lost = members - {origin(path) for path in prefix.rglob("*")}
    assert sorted(path for path in lost if not re.search(layout.skipped, path)) == []


@needs_listings
def test_every_listing_has_a_layout():
    tested = {layout.listing for layout in LAYOUTS.values()}
    assert {path.stem for path in LISTINGS.iterdir()} == tested - {None}


def test_the_dlls_of_windows_on_arm_go_on_the_path(cudaenv, catalog):
    [layout] = [each for each in LAYOUTS.values() if each.platform == ARM]
    prefix = install_and_check(cudaenv, layout, serve(cudaenv, catalog, layout, layout.own_lines()))
    table = (prefix / ".cudaenv/variables").read_text().splitlines()
    assert f"library\tPATH\t{prefix}/bin/arm64" in table
    assert "arm64" in (prefix / "activate.bat").read_text()


def install_as_the_first_release(cudaenv, catalog, args, left_out):
    """Makes the environment `old` from entries that have no marks, and lack some members."""
    catalog.execute("UPDATE omissions SET platform = 'not ' || platform")
    cudaenv("install", *args, "--name", "old")
    for listing in cudaenv.home.glob("store/*/list"):
        rows = listing.read_text().splitlines(keepends=True)
        listing.chmod(0o644)
        listing.write_text("".join(row for row in rows if not re.search(left_out, row)))
    cudaenv("install", *args, "--name", "old", "--force")
    catalog.execute("UPDATE omissions SET platform = substr(platform, 5)")


def downloads(cudaenv, args):
    return cudaenv.json("install", *args, "--name", "other", "--dry-run")["download_bytes"] > 0


OMITTED = [
    ("cuda-gdb", "share/gdb/python/"),
    ("runfile 10.0", "NsightCompute"),
    ("runfile 10.1", "NsightSystems"),
    ("runfile 10.2", "nvvmx/libdevice/"),
    ("runfile 11.0", "/Sanitizer/"),
    ("runfile 11.2", "nvvm-prev/libdevice/"),
    ("the profiler's headers", "/include/cuda_?[pP]rofiler"),
]


@pytest.mark.parametrize(("name", "left_out"), OMITTED)
def test_an_entry_that_lacks_files_is_unpacked_again_once(cudaenv, catalog, name, left_out):
    layout = LAYOUTS[name]
    args = serve(cudaenv, catalog, layout, layout.own_lines())
    install_as_the_first_release(cudaenv, catalog, args, left_out)
    assert downloads(cudaenv, args)
    install_and_check(cudaenv, layout, args)
    assert not downloads(cudaenv, args)
    cudaenv("verify", "old")
    install_and_check(cudaenv, layout, [*args, "--force", "--offline"], name="old")


@pytest.mark.parametrize("name", ["cuda-gdb", "runfile 11.2", "nvprof", "Nsight Systems"])
def test_an_entry_that_lacks_nothing_still_serves(cudaenv, catalog, name):
    layout = LAYOUTS[name]
    args = serve(cudaenv, catalog, layout, layout.own_lines())
    install_as_the_first_release(cudaenv, catalog, args, left_out="nothing at all")
    assert not downloads(cudaenv, args)
    install_and_check(cudaenv, layout, args)


def test_an_entry_serves_those_who_do_not_want_what_it_lacks(cudaenv, catalog):
    layout = LAYOUTS["runfile 11.0"]
    args = serve(cudaenv, catalog, layout, layout.own_lines())
    install_as_the_first_release(cudaenv, catalog, args, "/Sanitizer/")
    assert not downloads(cudaenv, ["11.0", "--without", "cudnn,gcc"])


def test_an_archive_that_never_had_the_files_is_not_fetched_for_ever(cudaenv, catalog):
    layout = LAYOUTS["cuda-gdb"]
    args = serve(cudaenv, catalog, layout, [f"{layout.top}bin/cuda-gdb"])
    cudaenv("install", *args)
    assert not downloads(cudaenv, args)


def test_an_old_environment_is_repaired_from_its_own_entry(cudaenv, catalog):
    layout = LAYOUTS["cuda-gdb"]
    args = serve(cudaenv, catalog, layout, layout.own_lines())
    install_as_the_first_release(cudaenv, catalog, args, "share/gdb/python/")
    (cudaenv.prefix("old") / "bin/cuda-gdb").unlink()
    cudaenv("verify", "old", "--repair", env={"CUDAENV_MIRROR": cudaenv.root / "empty mirror"})
    assert origin(cudaenv.prefix("old") / "bin/cuda-gdb")


def test_an_old_entry_serves_when_the_users_installer_is_gone(cudaenv, catalog):
    layout = LAYOUTS["runfile 11.2"]
    args = serve(cudaenv, catalog, layout, layout.own_lines())
    file = catalog.file(artifact(catalog.stock(*args), "installer")).rename(cudaenv.cwd / "x.run")
    install_as_the_first_release(cudaenv, catalog, [*args, "--from", file], "nvvm-prev/libdevice/")
    file.unlink()
    assert cudaenv.json("install", "--name", "old", "--arch", "8.0")["changed"]
    assert origin(cudaenv.prefix("old") / "bin/nvcc")
