"""Scripts that start background processes, and ways to see those from outside."""

import socket
import sys
from pathlib import Path

import pytest

HELPERS = "from uv_agent_runtime import *\n"
TRY = """
def attempt(function, *args, **keywords):
    try:
        function(*args, **keywords)
    except Exception as error:
        print(f"{type(error).__name__}: {error}")
"""
# One child leaves the session, and one is orphaned too. Each writes its pid.
FAMILY = """
setsid sh -c 'echo $$ >> pids; exec sleep 600' &
(setsid sh -c 'echo $$ >> pids; exec sleep 600' &)
echo $$ >> pids
until [ $(wc -l < pids) = 3 ]; do sleep 0.01; done
echo all here
exec sleep 600
"""
START_FAMILY = HELPERS + f"start_process({FAMILY!r}, name='family', wait_for='all here')\n"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, only the process group is reached")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def start_server(port):
    command = [sys.executable, "-S", "-m", "http.server", "-b", "127.0.0.1", str(port)]
    return HELPERS + f"start_process({command}, name='web', wait_for={port})\n"


def fetch(port):
    return f"""
import socket
with socket.create_connection(("127.0.0.1", {port})) as connection:
    connection.sendall(b"GET /page.txt HTTP/1.0\\r\\n\\r\\n")
    print(connection.makefile().read().splitlines()[-1])
"""


def family():
    pids = Path("pids").read_text().split()
    assert len(pids) == 3
    return pids
