"""The README's examples run as written, and the manual's links lead somewhere."""

import json
import re
import shlex
import subprocess

import pytest

from support import compilers, driver, target

README = (target.REPO / "README.md").read_text()
V100 = {
    "platform": "linux-x86_64",
    "driver": {"version": "550.54.14"},
    "gpus": [{"name": "Tesla V100", "compute_capability": "7.0"}],
}

pytestmark = pytest.mark.linux("the examples are for bash")


@pytest.fixture
def reader(cudaenv, catalog):
    """A user at the README's machine, with the default home and cudaenv on PATH."""
    cudaenv.env["CUDAENV_MACHINE"].write_text(json.dumps(V100))
    cudaenv.env |= {"CUDAENV_HOME": None, "PATH": f"{target.BUILD}:{cudaenv.env['PATH']}"}
    catalog.stock("12.4")
    return cudaenv


def test_the_transcript_is_what_happens(reader):
    [transcript] = re.findall(r"```console\n(.*?)```", README, re.DOTALL)
    commands = [line for line in transcript.splitlines() if line.startswith("$ ")]
    script = "".join(f"echo {shlex.quote(line)}\n{line[2:]}\n" for line in commands)
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    seen = subprocess.run(["bash", "-c", script], env=reader.variables(), cwd=reader.cwd, **options)
    shown = re.sub("notice: CUDAENV_MANIFEST .*\n", "", seen.stdout)
    assert shown.replace(reader.env["HOME"], "/home/you") == transcript


def test_the_table_of_commands(reader, catalog):
    commands = [shlex.split(text) for text in re.findall(r"\| `cudaenv (.*?)` \|", README)]
    assert ["doctor"] in commands
    # Hide the real machine's toolkits and libraries from doctor.
    driver.system_file(reader, "/etc/ld.so.cache")
    compilers.have(reader, "11.4.0")
    for command in commands:
        if command[0] in ("install", "add"):
            catalog.stock(*command[1:], command=command[0])
        result = reader(*command)
        if command == ["doctor"]:
            assert "Tesla V100, compute capability 7.0" in result.text
            assert result.out.endswith("No fault found.\n")


def test_links_between_pages_resolve():
    manual = list((target.REPO / "docs").glob("*.md"))
    broken = []
    for page in [*target.REPO.glob("*.md"), *manual]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            linked = page.parent / path if path else page
            text = linked.read_text() if linked.is_file() else ""
            titles = re.findall(r"^#+ (.*)", text, re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
            if not linked.exists() or (anchor and anchor not in anchors):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
    assert [page.name for page in manual if f"docs/{page.name}" not in README] == []
