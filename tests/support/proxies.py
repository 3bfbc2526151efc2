"""Proxies on loopback."""

import contextlib
import socket
import socketserver
import threading
from types import SimpleNamespace


def remote(url):
    """The same loopback server, spelt in a short form that Gentui does not take for this machine."""
    return url.replace("127.0.0.1", "127.1")


@contextlib.contextmanager
def _serving(scheme, handle):
    proxy = SimpleNamespace(connections=0)

    class Handler(socketserver.StreamRequestHandler):
        rbufsize = 0

        def handle(self):
            proxy.connections += 1
            handle(self)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        proxy.url = f"{scheme}://127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield proxy
        finally:
            server.shutdown()


def refusing_proxy(status):
    """An HTTP proxy that answers everything with `status`."""

    def handle(connection):
        while connection.rfile.readline().strip():
            pass
        connection.wfile.write(f"HTTP/1.1 {status} No\r\ncontent-length: 0\r\nconnection: close\r\n\r\n".encode())
        connection.rfile.read()

    return _serving("http", handle)


def babbling_proxy():
    """Something else, where a SOCKS proxy was expected."""

    def handle(connection):
        connection.wfile.write(b"HTTP/1.1 400 No\r\n\r\n")
        connection.rfile.read()

    return _serving("socks5", handle)


def dropping_proxy():
    """An HTTP proxy that hangs up with no answer."""
    return _serving("http", lambda connection: None)


def socks_proxy():
    """A SOCKS 5 proxy that takes a host's name, and connects to the same port on loopback."""

    def handle(connection):
        read = connection.rfile.read
        read(read(2)[1])
        connection.wfile.write(b"\x05\x00")
        read(read(5)[4])
        with socket.create_connection(("127.0.0.1", int.from_bytes(read(2)))) as backend:
            connection.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
            threading.Thread(target=_copy, args=(backend, connection.request), daemon=True).start()
            _copy(connection.request, backend)

    return _serving("socks5", handle)


def _copy(source, sink):
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)
