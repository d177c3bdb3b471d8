"""A relay on loopback that behaves like a real link: limited as a whole or for each connection.

nginx's own limit holds for each request and lets its first second through at once, which would
reward a tool for making more of them.
"""

import contextlib
import fcntl
import os
import socket
import socketserver
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass

PIECE = 256 * 1024
# A real link has a queue too, which covers for a reader that is briefly late.
QUEUE_SECONDS = 0.05


@dataclass(frozen=True)
class Link:
    speed: int | None = None  # of all connections together, in bytes a second
    connection_speed: int | None = None
    request_seconds: float = 0  # how long each request takes to arrive


class _Limit:
    def __init__(self, speed: int | None) -> None:
        self.speed = speed
        self.lock = threading.Lock()
        self.free_at = 0.0

    def wait_for_turn(self, size: int) -> None:
        if not self.speed:
            return
        with self.lock:
            now = time.monotonic()
            self.free_at = max(self.free_at, now - QUEUE_SECONDS) + size / self.speed
            pause = self.free_at - now
        time.sleep(max(pause, 0))


def _pass_requests(client: socket.socket, server: socket.socket, delay: float) -> None:
    with contextlib.suppress(OSError):
        while data := client.recv(PIECE):
            time.sleep(delay)
            server.sendall(data)
        server.shutdown(socket.SHUT_WR)


def _pass_answers(server: socket.socket, client: socket.socket, limits: list[_Limit]) -> None:
    """The bytes stay in the kernel, so that the relay takes little from the tool being timed."""
    outlet, inlet = os.pipe()
    with contextlib.suppress(OSError):
        fcntl.fcntl(inlet, fcntl.F_SETPIPE_SZ, PIECE)
        while size := os.splice(server.fileno(), inlet, PIECE):
            for limit in limits:
                limit.wait_for_turn(size)
            while size:
                size -= os.splice(outlet, client.fileno(), size)
    os.close(outlet)
    os.close(inlet)


@contextlib.contextmanager
def slow_link(server_port: int, link: Link) -> Iterator[int]:
    """Gives the relay's port."""
    shared = _Limit(link.speed)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with socket.create_connection(("127.0.0.1", server_port)) as server:
                ends = (self.request, server, link.request_seconds)
                threading.Thread(target=_pass_requests, args=ends, daemon=True).start()
                _pass_answers(server, self.request, [_Limit(link.connection_speed), shared])

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay, False) as relay:
        relay.daemon_threads = True
        relay.request_queue_size = 64
        relay.server_bind()
        relay.server_activate()
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield relay.server_address[1]
        finally:
            relay.shutdown()
