"""Serves the benchmark's archives on loopback, and counts what it sends."""

import contextlib
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Site:
    port: int
    log: Path

    def bytes_sent(self) -> int:
        return sum(map(int, self.log.read_text().split()))


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextlib.contextmanager
def nginx(work: Path) -> Iterator[Site]:
    """Serves work/www."""
    site = Site(_free_port(), work / "sent.log")
    for stale in (site.log, work / "nginx.pid"):
        stale.unlink(missing_ok=True)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{kind}_temp_path nginx-temp; " for kind in kinds)
    (work / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {}\n"
        f"http {{ log_format sent $body_bytes_sent; access_log {site.log.name} sent;\n"
        f"  sendfile on; {temporary}\n"
        f"  server {{ listen 127.0.0.1:{site.port}; root www; log_not_found off; }} }}\n"
    )
    program = shutil.which("nginx") or "/usr/sbin/nginx"
    with subprocess.Popen([program, "-p", work, "-e", "stderr", "-c", "nginx.conf"]) as server:
        try:
            while server.poll() is None and not (work / "nginx.pid").exists():
                time.sleep(0.01)
            yield site
        finally:
            server.terminate()
