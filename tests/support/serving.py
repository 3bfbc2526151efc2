"""Real servers on free loopback ports."""

import threading
from contextlib import contextmanager

import uvicorn

from gentui_core.transport.serve import listen

DEADLINE = 60


@contextmanager
def serving(app, port=0):
    """Serve an ASGI app from a thread with its own event loop, and yield its URL, such as http://127.0.0.1:40123."""
    settled = threading.Event()

    class Server(uvicorn.Server):
        async def startup(self, sockets=None):
            try:
                await super().startup(sockets)
            finally:
                settled.set()

    server = Server(uvicorn.Config(app, log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=1))
    with listen("127.0.0.1", port) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            assert settled.wait(DEADLINE) and server.started, "the server did not start"
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join(DEADLINE)
