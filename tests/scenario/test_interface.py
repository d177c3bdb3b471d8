"""A script written against any release must work with this one, which may only add to it.

tests/stored/interface/VERSION holds what that release offered, one fact to a line. The files are
never changed. CUDAENV_TEST_STORE=1 adds this release's.
"""

import os

import pytest

from support import interface, target

STORED = target.REPO / "tests/stored/interface"


def without_repeats(facts):
    """A key that has a line with its type needs none without."""
    typed = {fact.rpartition(" ")[0] for fact in facts if fact.startswith("json ")}
    return sorted(facts - typed)


@pytest.mark.parametrize(
    "kind",
    [
        "commands",
        "settings",
        pytest.param("results", marks=pytest.mark.linux("the examples run scripts and a Python")),
    ],
)
@pytest.mark.exhaustive
def test_what_each_release_offered_is_still_offered(cudaenv, kind):
    offered = getattr(interface, kind)(cudaenv)
    file = STORED / cudaenv.json("--version")["version"] / f"{kind}.txt"
    if os.environ.get("CUDAENV_TEST_STORE"):
        file.parent.mkdir(exist_ok=True)
        with file.open("x") as out:
            out.writelines(f"{fact}\n" for fact in without_repeats(offered))
    assert file.exists(), "run the tests once with CUDAENV_TEST_STORE=1, and commit the files"
    for release in sorted(STORED.iterdir()):
        recorded = (release / file.name).read_text().splitlines()
        lost = [fact for fact in recorded if fact not in offered]
        assert not lost, f"{release.name} offered these:\n" + "\n".join(lost)
