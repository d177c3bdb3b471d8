"""Links that fail or crawl for a while, and when a fault may change the source."""

import json
import threading
import time

import pytest

from support import archives
from support.server import TLS_KINDS, Fault, Server, refusing_url, tls_server, wait_until

FILES = {"lib/libbig.so": archives.sample(900_000)}
DATA = archives.tar(FILES, None)
THIRD = len(DATA) // 3
HASTY = {"CUDAENV_TIMEOUT": 1}
RUNTIME = ("13.0", "--profile", "runtime", "--without", "cudnn")
posix = pytest.mark.linux("conda-forge's packages are for Linux")


@pytest.fixture
def server():
    with Server() as running:
        running.files["a.tar"] = DATA
        yield running


@pytest.fixture
def item(store, server):
    return store.item(DATA, f"{server.url}/a.tar")


@pytest.fixture(params=TLS_KINDS)
def secure(cudaenv, root, request):
    with tls_server(root / "server.pem", request.param) as running:
        cudaenv.env["CUDAENV_CA_FILE"] = root / "server.pem"
        running.files["a.tar"] = DATA
        yield running


def fetch(store, item, **options):
    result = store.run(item, **options)
    assert store.content(result["entries"][0]) == FILES
    return result["notes"]


@pytest.mark.threads
@pytest.mark.parametrize("seconds", [0.5, pytest.param(62, marks=pytest.mark.slow)])
def test_a_host_that_answered_for_one_archive_is_awaited_for_the_next(store, server, item, seconds):
    server.files["b.tar"] = small = archives.tar({"a": "b"})
    cut = threading.Event()
    server.faults = [Fault(cut_after=THIRD, go_on=cut)]
    both = [item, store.item(small, f"{server.url}/b.tar")]
    with store.start(*both, env={"CUDAENV_JOBS": 1}) as child:
        wait_until(lambda: server.sent)
        with server.refusing():
            cut.set()
            time.sleep(seconds)
        result = json.load(child.stdout)
    assert [store.content(entry) for entry in result["entries"]] == [FILES, {"a": b"b"}]
    assert len(result["notes"]) <= 2


@pytest.mark.parametrize(
    "fault", [Fault(503), Fault(502), Fault(drop=True)], ids=["503", "502", "drop"]
)
def test_patience_is_a_time_and_not_five_tries(store, server, item, fault):
    server.faults = [Fault(cut_after=THIRD)] + [fault] * 6
    fetch(store, item, env={"CUDAENV_TIMEOUT": 4})
    assert server.sent == len(DATA)


@pytest.mark.threads
@pytest.mark.parametrize("fault", [Fault(503), Fault(drop=True)], ids=["503", "no answer"])
def test_an_outage_that_lasts_says_that_the_next_run_resumes(store, server, item, fault):
    server.faults, server.always = [Fault(cut_after=THIRD)], fault
    error = store.fails(item, env=HASTY)
    assert error["code"] == "download-failed"
    assert "run the same command again" in error["hint"]
    server.always = Fault()
    fetch(store, item)
    assert server.sent == len(DATA)


def test_a_server_that_only_ever_fails_is_unreachable_in_the_end(store, server, item):
    server.always = Fault(500)
    assert store.fails(item, env=HASTY)["code"] == "unreachable"
    assert len(server.requests) >= 3


def test_a_failed_handshake_is_tried_again(store, secure):
    secure.reset_connections = {1, 2}
    fetch(store, store.item(DATA, f"{secure.url}/a.tar"))
    assert secure.connections == 3


@pytest.mark.parametrize(("status", "tries"), [(502, 3), (503, 3), (403, 1)])
def test_a_tunnels_5xx_is_tried_again(store, server, secure, status, tries):
    server.tunnel_port, server.faults = secure.listener.server_port, [Fault(status)] * 2
    item = store.item(DATA, f"{secure.url}/a.tar")
    result = store.run(item, env={"CUDAENV_PROXY": server.url}, status=int(status == 403))
    assert len(server.requests) == tries
    assert status != 403 or "the proxy answers HTTP 403" in result["message"]


@pytest.mark.threads
def test_a_connection_that_crawls_is_replaced(store, server, item):
    server.faults = [Fault(cut_after=THIRD, trickle=True)]
    notes = fetch(store, item, env={"CUDAENV_TIMEOUT": 3})
    assert notes == ["archive: the connection has become slow; trying a new one"]
    assert server.requests[1].start >= THIRD


@pytest.mark.parametrize("ranges", [True, False])
def test_a_link_that_is_just_slow_is_left_to_finish(store, server, ranges):
    server.files["b.tar"] = data = archives.tar({"a": archives.sample(8000)}, None)
    offer = {} if ranges else {"Accept-Ranges": "none"}
    server.always = Fault(speed=2500, ignore_range=not ranges, headers=offer)
    store.run(store.item(data, f"{server.url}/b.tar"), env={"CUDAENV_TIMEOUT": 3})
    assert len(server.requests) <= 3


@pytest.fixture
def every_source(cudaenv, catalog):
    """A mirror on a server, and pip and conda-forge ready to take its place."""
    plan = catalog.stock(*RUNTIME, "--source", "wheels")
    catalog.stock(*RUNTIME, "--source", "conda")
    folders = {str(catalog.file(each).parent) for each in plan["artifacts"]}
    cudaenv.env |= {"PIP_FIND_LINKS": " ".join(folders), "CUDAENV_SOURCES": "wheels,conda"}
    with Server(catalog.mirror) as mirror:
        cudaenv.env |= {"CUDAENV_MIRROR": mirror.url, "CUDAENV_JOBS": 1, **HASTY}
        yield mirror


@posix
def test_after_real_progress_a_fault_turns_to_no_other_source_or_client(cudaenv, every_source):
    every_source.faults, every_source.always = [Fault(), Fault()], Fault(drop=True)
    said = cudaenv("install", *RUNTIME, "--json", status=1)
    assert said.json["error"]["code"] == "download-failed"
    assert "resumes" in said.json["error"]["hint"]
    assert "with pip" not in said.err and "falling back" not in said.err
    every_source.always = Fault()
    assert cudaenv.json("install", *RUNTIME)["source"] == "wheels"
    served = [request.path for request in every_source.requests if request.sent]
    assert len(served) == len(set(served))


@posix
def test_a_missing_file_goes_to_pip_even_after_progress(cudaenv, every_source):
    every_source.faults = [Fault(), Fault(), Fault(404)]
    assert cudaenv("install", *RUNTIME).err.count("with pip") == 1


@posix
def test_the_first_error_stays_when_there_is_no_client(cudaenv, catalog):
    request = ("11.0", "--source", "conda", "--profile", "runtime", "--without", "cudnn")
    catalog.stock(*request)
    with Server() as channel:
        channel.always = Fault(407)
        env = {"CUDAENV_MIRROR": channel.url, "CUDAENV_CONDA_URL": None, "PATH": cudaenv.root}
        error = cudaenv.error("install", *request, env=env, status=1)
    assert "HTTP 407" in error["message"] and "need micromamba" in error["message"]
    assert "proxy's password" in error["hint"]


@posix
def test_the_first_error_stays_whatever_the_fallback_fails_with(cudaenv, catalog):
    request = ("11.0", "--without", "cudnn,gcc")
    plan = catalog.stock(*request, "--source", "conda")
    catalog.file(plan["artifacts"][0]).write_bytes(b"damaged")
    with refusing_url() as url:
        error = cudaenv.error("install", *request, env={"CUDAENV_MIRROR": url}, status=1)
    first, _, second = error["message"].partition("; falling back on conda-forge failed too: ")
    assert error["code"] == "wrong-hash" and "is not the expected file" in second
    assert f"cannot download {url}" in first and "out of reach" not in first


@posix
@pytest.mark.parametrize("status", [401, 407])
def test_a_wanted_password_is_not_taken_for_a_missing_index(cudaenv, catalog, server, status):
    server.always = Fault(status)
    env = {"CUDAENV_MIRROR": server.url}
    error = cudaenv.error("install", "11.0", "--source", "debs", env=env, status=1)
    assert "password" in error["hint"]
    assert len(server.requests) == 1
