"""What the libraries that a release links in must do, which a system's own may not."""

import pytest

from support import archives, target
from support.server import Server, make_certificate

RELEASED = "CMAKE_FIND_ROOT_PATH:" in (target.BUILD / "CMakeCache.txt").read_text()
pytestmark = pytest.mark.skipif(not RELEASED, reason="needs a build from packaging/build.sh")


@pytest.mark.parametrize("skipped", [65_536, 3 * 65_536])
def test_seven_zip_skips_whole_buffers_at_the_start_of_a_block(store, skipped):
    files = {"a": archives.sample(skipped), "b": b"wanted"}
    assert store.unpack(archives.seven_zip(files), keep=["b"]) == {"b": b"wanted"}


@pytest.mark.linux("Windows' TLS is the system's")
def test_the_settings_of_the_systems_openssl_are_not_read(store, root):
    """They may name modules that only that OpenSSL has."""
    (root / "openssl.cnf").write_text(
        "config_diagnostics = 1\nopenssl_conf = top\n[top]\nproviders = providers\n"
        "[providers]\nfips = fips\n[fips]\nactivate = 1\n"
    )
    env = {"OPENSSL_CONF": root / "openssl.cnf", "CUDAENV_CA_FILE": root / "server.pem"}
    with Server(certificate=make_certificate(root / "server.pem")) as server:
        server.files["a"] = data = archives.tar({"file": b"content"})
        entry = store.run(store.item(data, f"{server.url}/a"), env=env)["entries"][0]
    assert store.content(entry) == {"file": b"content"}
