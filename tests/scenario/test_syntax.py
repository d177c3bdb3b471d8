"""The TOML and YAML readers alone, through tests/programs/print_tree.c."""

import base64
import copy
import datetime
import json
import os
import random
from pathlib import Path

import pytest

READERS = {
    "string": str,
    "integer": int,
    "float": float,
    "bool": lambda text: text == "true",
    "datetime": lambda text: datetime.datetime.fromisoformat(text.upper()),
    "datetime-local": lambda text: datetime.datetime.fromisoformat(text.upper()),
    "date-local": datetime.date.fromisoformat,
    "time-local": datetime.time.fromisoformat,
    "null": lambda text: None,
}


def values(tree):
    """Python's values for a tree in toml-test's form."""
    if isinstance(tree, list):
        return [values(item) for item in tree]
    if isinstance(tree.get("type"), str):
        return READERS[tree["type"]](tree["value"])
    return {key: values(item) for key, item in tree.items()}


def exact(value):
    """Text in which 1, 1.0 and True differ, and two NaNs do not."""
    return json.dumps(value, sort_keys=True, default=repr)


@pytest.fixture
def read(cudaenv, root):
    """Gives each document's tree, or its error as a string."""
    program = copy.copy(cudaenv)
    program.command = cudaenv.target.program("tests/print_tree")

    def run(documents, ending="toml"):
        (root / "documents").mkdir()
        for number, text in enumerate(documents):
            data = text if isinstance(text, bytes) else text.encode()
            (root / "documents" / f"{number:05}.{ending}").write_bytes(data)
        return [json.loads(line) for line in program(root / "documents").out.split("\n")[:-1]]

    return run


@pytest.mark.skipif("CUDAENV_TOML_TEST" not in os.environ, reason="it needs toml-test's cases")
def test_toml_test(read):
    lines = Path(os.environ["CUDAENV_TOML_TEST"]).read_bytes().splitlines()
    cases = [json.loads(line) for line in lines]
    trees = read([base64.b64decode(case["toml_base64"]) for case in cases])
    assert len(trees) == len(cases) > 0
    for case, tree in zip(cases, trees, strict=True):
        if case["expected"] is None:
            assert isinstance(tree, str) and tree.startswith("line "), case["name"]
        else:
            assert not isinstance(tree, str), (case["name"], tree)
            assert exact(values(tree)) == exact(values(case["expected"])), case["name"]


def test_toml_errors_name_their_line(read):
    cases = {
        "[a]\nb = 1\n[a]": "line 3: a is already set on line 1",
        "a = {b = 1}\r\n\r\n[a.c]": "line 3: a is already set on line 1",
        "[a.b]\n[a]\nb.c = 1": "line 3: b is already set on line 1",
        "a = []\n[[a]]": "line 2: a is already set on line 1",
        'a = """\n\n"""\nb = 12.6.3': 'line 4: write "12.6.3" in quotes',
        "a = 2023-02-29": 'line 1: write "2023-02-29" in quotes',
        "\n# \x01": "line 2: a control character",
        b"\n\na = '\xe9'": "line 3: the text is not UTF-8",
        "a = {b = 1,}": "line 1: expected a key",
        "a = " + "[" * 100_000: "line 1: tables are nested too deeply",
        "a." * 100_000 + "b = 1": "line 1: tables are nested too deeply",
        "".join(f"k{n} = 1\n" for n in range(99_999)) + "k7 = 2": "line 100000: k7 is already set",
    }
    said = read(cases)
    assert [text[: len(start)] for text, start in zip(said, cases.values(), strict=True)] == [
        *cases.values()
    ]


KEYS = ["a", "b", "c", "'a'", '"b"', '""', '"a.b"', "1", '"\\u00e9"', '"\\u0000"']
SCALARS = [
    r"0",
    r"-17",
    r"+1_000",
    r"0xdead_BEEF",
    r"0o17",
    r"0b1_0",
    r"12.10",
    r"-0.0",
    r"6e-3",
    r"1E+1_0",
    r"inf",
    r"-nan",
    r"true",
    r"false",
    r'""',
    r"'C:\new'",
    r'"\t\"\\\U0001F600é"',
    r"'''it's'''''",
    r"2024-02-29",
    r"1979-05-27T07:32:00Z",
    r"1979-05-27t07:32:00.5-07:30",
    r"07:32:00.999",
    r"1979-05-27T00:00:00",
] + ['"""\na\\ \n  b""\r\n"""', "1979-05-27 07:32:00"]


def random_document(rng):
    def key():
        return rng.choice([".", " . "]).join(rng.choices(KEYS, k=rng.choice([1, 1, 2, 3])))

    def value(depth):
        form, count = rng.randrange(6) if depth < 3 else 5, rng.randrange(3)
        if form == 0:
            return "[" + "".join(value(depth + 1) + ", # c\n" for _ in range(count)) + "]"
        if form == 1:
            return "{" + ", ".join(f"{key()} = {value(depth + 1)}" for _ in range(count)) + "}"
        return rng.choice(SCALARS)

    forms = ["[{}]", "[[{}]]", "{} = {}", "{}={} # c"]
    lines = [rng.choice(forms).format(key(), value(0)) for _ in range(rng.randrange(1, 7))]
    text = rng.choice(["\n", "\r\n"]).join(lines)
    if rng.randrange(2):
        at = rng.randrange(len(text))
        text = text[:at] + rng.choice("\"'\\[]{}=,.#\n\r _-+:e01") + text[at + rng.randrange(2) :]
    return text


def test_toml_agrees_with_tomllib(read):
    tomllib = pytest.importorskip("tomllib")
    rng = random.Random(15)
    rounds = 250 * int(os.environ.get("CUDAENV_FUZZ_ROUNDS", "6"))
    documents = [random_document(rng) for _ in range(rounds)]
    accepted = 0
    for text, tree in zip(documents, read(documents), strict=True):
        try:
            expected = exact(tomllib.loads(text))
            accepted += 1
        except tomllib.TOMLDecodeError:
            expected = None
        assert (None if isinstance(tree, str) else exact(values(tree))) == expected, (text, tree)
    assert rounds / 4 < accepted < rounds * 3 / 4


def test_yaml_keeps_text_and_bounds_aliases(read):
    laughs = "a0: &a0 [x]\n" + "".join(
        f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 30)
    )
    chain = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 200))
    good = 'a: &x {v: 3.10, w: no}\nb: {<<: *x, w: "\\0"}\nc: [*x, ~]\n---\nd: 1'
    cases = {
        "a:\n  - b\n - c": "line 3: did not find expected key",
        "  a: 1\nb: 2": "line 2: did not find expected <document start>",
        b"a: 1\nb: \xe9 \n": "line 2: invalid trailing UTF-8",
        "\na: &a [*a]": "line 2: an alias names no earlier anchor",
        "[" * 100_000: "line 1: lists and mappings are nested too deeply",
        chain: "line 128: lists and mappings are nested too deeply",
        laughs: "line 8: there are more than 2000000 values",
    }
    tree, empty, *said = read([good, "# nothing", *cases], "yml")
    first = {"v": "3.10", "w": "no"}
    assert values(tree) == {"a": first, "b": {"v": "3.10", "w": "\0"}, "c": [first, None]}
    assert values(empty) is None
    assert [text[: len(start)] for text, start in zip(said, cases.values(), strict=True)] == [
        *cases.values()
    ]
