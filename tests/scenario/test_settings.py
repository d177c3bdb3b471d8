import stat

import pytest

from support import target


@pytest.fixture
def files(cudaenv):
    """The user's settings file and the site's."""
    cudaenv.env["CUDAENV_MIRROR"] = None
    folder = "AppData/Roaming" if target.WINDOWS else ".config"
    user = cudaenv.root / "user" / folder / "cudaenv/config"
    user.parent.mkdir(parents=True)
    return user, cudaenv.env["CUDAENV_SITE_CONFIG"]


def setting(cudaenv, key, **options):
    found = cudaenv.json("config", **options)["settings"][key]
    return found["value"], found["origin"]


def test_a_variable_wins_over_the_users_file_which_wins_over_the_sites(cudaenv, files):
    user, site = (cudaenv.target.path(file) for file in files)
    assert setting(cudaenv, "jobs") == (None, "default")
    cudaenv("config", "--site", "jobs", "2")
    assert setting(cudaenv, "jobs") == ("2", site)
    cudaenv("config", "jobs", "3")
    assert setting(cudaenv, "jobs") == ("3", user)
    variable = {"CUDAENV_JOBS": "4"}
    assert setting(cudaenv, "jobs", env=variable) == ("4", "CUDAENV_JOBS")
    assert "CUDAENV_JOBS overrides it" in cudaenv("config", "jobs", "5", env=variable).err
    cudaenv("config", "--unset", "jobs")
    assert cudaenv("config", "jobs").out == "2\n"
    files[0].write_text("jobs =\n")
    assert setting(cudaenv, "jobs") == (None, user)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_as_people_save_them(cudaenv, files, encoding):
    text = (
        "# ours\r\n\r\n Keep_Archives=Yes  # for now\r\nsources = Conda, NVIDIA\r\n"
        'mirror = "~/café #1/"\r\nca-file = ca.pem\r\nconda-url = HTTP://127.0.0.1:1/c/'
    )
    files[0].write_bytes(text.encode(encoding))
    values = {key: found["value"] for key, found in cudaenv.json("config")["settings"].items()}
    assert (values["keep-archives"], values["sources"]) == ("on", "conda,nvidia")
    assert values["mirror"] == cudaenv.target.path(cudaenv.root / "user/café #1")
    assert values["ca-file"] == cudaenv.target.path(files[0].parent / "ca.pem")
    assert values["conda-url"] == "http://127.0.0.1:1/c"


def test_setting_keeps_the_other_lines_and_fixes_a_bad_one(cudaenv, files):
    files[0].write_text("# ours\njobs = many\nsources = conda\n")
    assert "line 2" in cudaenv.error("prefix", status=1)["message"]
    cudaenv("config", "jobs", "8")
    assert files[0].read_text() == "# ours\njobs = 8\nsources = conda\n"
    folder = cudaenv.root / "it's #1"
    cudaenv("config", "mirror", folder)
    assert setting(cudaenv, "mirror")[0] == cudaenv.target.path(folder)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\nmiror = x", 'line 2: there is no setting "miror" hint: did you mean mirror?'),
        ("jobs 4", "line 1: expected `key = value`"),
        ("jobs = 1\nJOBS = 2", "line 2: jobs is set a second time"),
        ("home = 'x", "line 1: a quote is left open"),
        ("sources = pypi", "not a list of wheels, nvidia, debs and conda"),
        ("mirror = ftp://127.0.0.1", "must start with https, http or file"),
        ("<<<<<<< HEAD", "line 1: an unresolved merge conflict"),
        ("novel = 1\nformat = 2", "format 2 is newer"),
        ("#" * 300_000, "config"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_file_names_the_line_and_the_cause(cudaenv, files, text, cause):
    files[1].write_text(text)
    assert cause in cudaenv("config", status=1).text


def test_a_bad_value_changes_nothing(cudaenv, files):
    for args in (["jobs", "0"], ["keep-archives", "maybe"], ["hom", "x"], ["--unset"]):
        cudaenv("config", *args, status=2)
    assert not files[0].exists()
    files[0].write_text("format = 2\n")
    assert cudaenv.error("config", "jobs", "2", status=1)["code"] == "newer-format"
    assert files[0].read_text() == "format = 2\n"


def test_passwords_are_never_shown(cudaenv, files):
    results = [
        cudaenv("config", "mirror", "https://me:secret@127.0.0.1:1/m", "--json"),
        cudaenv("config", "proxy", "me:secret@127.0.0.1:1"),
        cudaenv("config", "conda-url", "https://me:sec/secret@127.0.0.1/", status=2),
        cudaenv("config", "conda-url", "https://me:12/secret@127.0.0.1/", status=2),
        cudaenv("config", "conda-url", "https://127.0.0.1/?token=secret", status=2),
        cudaenv("config", "proxy=me:secret@127.0.0.1", status=2),
        cudaenv("config", "proxy"),
        cudaenv("config", "--json"),
        cudaenv("config"),
    ]
    assert [result.text for result in results if "secret" in result.text] == []
    assert "https://***@127.0.0.1:1/m" in results[-1].out
    assert "me:secret@" in files[0].read_text()


@pytest.mark.linux("permissions and links")
def test_the_users_file_is_private_and_the_sites_is_public(cudaenv, files):
    kept = cudaenv.root / "dotfiles"
    kept.write_text("")
    files[0].symlink_to(kept)
    cudaenv("config", "jobs", "2", umask=0o022)
    cudaenv("config", "--site", "jobs", "2", umask=0o077)
    assert files[0].is_symlink()
    assert [stat.S_IMODE(file.stat().st_mode) for file in files] == [0o600, 0o644]
