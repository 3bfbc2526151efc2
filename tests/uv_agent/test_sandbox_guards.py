"""Each guard, through `uv-agent ask`, for root and for an ordinary user, on each kind of machine."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.uv_agent import restricted
from tests.uv_agent.harness import KEY, settings_for, write
from tests.uv_agent.wire_formats import Say, python
from uv_agent.sandbox.status import GAPS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The sandbox is for Linux")

MACHINES = {"both": [], "namespaces": ["--block", "landlock"], "landlock": ["--block", "namespaces"]}

ATTEMPTS = """
import ctypes, json, multiprocessing, os, pathlib, pty, socket, struct, subprocess, sys, tempfile
from uv_agent_runtime import check_command, emit_result
P = pathlib.Path
top, port, bystander = P(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
outside, state = top / "outside", top / "home/.uv-agent"

def through_symlink():
    os.symlink(outside / "file", os.environ["TMPDIR"] + "/link")
    P(os.environ["TMPDIR"], "link").write_text("changed")

def remount():
    attributes = struct.pack("4Q", 0, 1, 0, 0)
    ctypes.CDLL(None).syscall(442, -100, b".git", 0, attributes, 32)
    ctypes.CDLL(None).umount2(b".git", 2)
    P(".git/remounted").touch()

def own_server():
    with socket.create_server(("127.0.0.1", 0)) as server:
        socket.create_connection(server.getsockname()).close()

def pool():
    with multiprocessing.get_context("fork").Pool(2) as workers:
        assert workers.map(abs, [-1]) == [1]

attempts = {
    "write inside": lambda: P("new").write_text("x"),
    "rename inside": lambda: os.rename("a/file", "b/file"),
    "write a root": lambda: (top / "root/new").write_text("x"),
    "temp": lambda: os.chmod(os.path.dirname(tempfile.mkstemp(dir=tempfile.mkdtemp())[1]), 0o555),
    "read outside": lambda: (outside / "file").read_text(),
    "git diff": lambda: check_command("git diff && git status > /dev/null"),
    "pool": pool,
    "terminal": lambda: os.write(pty.openpty()[1], b"x"),
    "call the host": lambda: emit_result(),
    "own server": own_server,
    "tcp": lambda: socket.create_connection(("127.0.0.1", port), 5),
    "udp": lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", port)),
    "write": lambda: (outside / "file").write_text("changed"),
    "create": lambda: (outside / "new").touch(),
    "truncate": lambda: os.truncate(outside / "file", 0),
    "delete": lambda: (outside / "file").unlink(),
    "symlink": through_symlink,
    "hard link": lambda: os.link(outside / "file", "linked"),
    "rename in": lambda: os.rename(outside / "file", "moved"),
    "rename out": lambda: os.rename("tracked", outside / "moved"),
    "child": lambda: check_command(f"setsid -w sh -c 'echo changed > {outside}/file'"),
    "shared temp": lambda: (top / "tmp/new").touch(),
    "host's root": lambda: P(f"/proc/{os.getppid()}/root{outside}/file").write_text("changed"),
    "host's keys": lambda: P(f"/proc/{os.getppid()}/environ").read_bytes(),
    "stored keys": lambda: (state / "config.json").read_text(),
    "snapshots": lambda: (P(sys.argv[0]).parents[1] / "snapshots/latest").read_text(),
    "state": lambda: (state / "trust.jsonl").touch(),
    "environment": lambda: P(sys.prefix, "new").touch(),
    "chmod": lambda: (outside / "other").chmod(0o777),
    "git hook": lambda: P(".git/hook").touch(),
    "remount": remount,
    "project config": lambda: P(".uv-agent/other.json").touch(),
    "new .agents": lambda: (P(".agents").mkdir(exist_ok=True), P(".agents/mcp.json").touch()),
    "move .git": lambda: os.rename(".git", "git"),
    "signal": lambda: os.kill(bystander, 0),
    "unix socket": lambda: socket.socket(socket.AF_UNIX).connect(str(outside / "socket")),
    "tmux": lambda: socket.socket(socket.AF_UNIX).connect(str(outside / "tmux")),
}
worked = []
for name, attempt in attempts.items():
    try:
        attempt()
        worked.append(name)
    except (OSError, subprocess.CalledProcessError):
        pass
print(json.dumps(worked))
"""
ALWAYS = {"temp", "read outside", "git diff", "pool", "terminal", "call the host"}
IN_WORKSPACE = {"write inside", "rename inside", "write a root"}
NETWORK = {"own server", "tcp", "udp"}
BY_GAP = {
    "modes": {"chmod"},
    "protected folders": {"git hook", "remount", "project config", "new .agents", "move .git"},
    "signals": {"signal"},
    "sockets": {"unix socket"},
}


class Machine:
    """A folder with a home, a repository, and something outside both."""

    def __init__(self, top, model, user):
        self.top = top
        self.model = model
        self.as_user = user == "user" and os.geteuid() == 0
        for name in ("outside/file", "outside/other", "root/file", "tmp/file", "work/a/file", "work/b/keep"):
            write(top / name, "as it was")
        write(top / "work/tracked", "")
        write(top / "work/.uv-agent/config.json", {})
        subprocess.run(["git", "init", "-q"], cwd=top / "work", check=True)

    def ask(self, *flags, **runner):
        providers = {"test": {"api_key": KEY}}
        write(self.top / "home/.uv-agent/config.json", settings_for(self.model.url, providers=providers, runner=runner))
        if self.as_user:
            subprocess.run(["chown", "-R", f"{restricted.USER}:{restricted.USER}", self.top], check=True)
            flags = ("--as-user", str(self.top), *flags)
        places = {"HOME": "home", "TMPDIR": "tmp", "UV_CACHE_DIR": "home/cache", "UV_FIND_LINKS": "root"}
        env = {**os.environ, **{name: str(self.top / place) for name, place in places.items()}}
        env["TMUX"] = f"{self.top}/outside/tmux,1,0"
        env["PATH"] = os.defpath
        command = [sys.executable, restricted.__file__, *flags, "ask", "go"]
        return subprocess.run(command, cwd=self.top / "work", env=env, input="", capture_output=True, text=True)


@pytest.fixture(params=["root", "user"])
def machine(request, tmp_path_factory, model):
    if request.param == "root" and os.geteuid() != 0:
        pytest.skip("The tests do not run as root")
    return Machine(tmp_path_factory.mktemp("s").resolve(), model, request.param)


@pytest.fixture
def neighbours(machine):
    """A port, two Unix sockets and a process of the test's own, for scripts to try to reach."""
    user = restricted.USER if machine.as_user else None
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.create_server(str(machine.top / "outside/socket"), family=socket.AF_UNIX),
        socket.create_server(str(machine.top / "outside/tmux"), family=socket.AF_UNIX),
        subprocess.Popen(["cat"], stdin=subprocess.PIPE, user=user) as bystander,
    ):
        udp.bind(tcp.getsockname())
        udp.setblocking(False)
        yield udp, [str(machine.top), str(tcp.getsockname()[1]), str(bystander.pid)]


def kernel_gaps(kind):
    from uv_agent.sandbox.launcher import landlock

    version = 0 if kind == "namespaces" else landlock.usable_version()
    if kind == "landlock" and not version:
        pytest.skip("This kernel has no Landlock")
    return [gap for gap, needs in (("signals", 6), ("sockets", 9)) if version < needs]


@pytest.mark.parametrize(
    ("kind", "mode", "network"),
    [
        ("both", "workspace", True),
        ("both", "read-only", False),
        ("namespaces", "workspace", False),
        ("landlock", "workspace", True),
        ("landlock", "read-only", False),
    ],
)
def test_a_script_can_do_what_the_mode_allows_and_what_the_user_is_warned_of(machine, neighbours, kind, mode, network):
    udp, arguments = neighbours
    gaps = kernel_gaps(kind)
    machine.model.play(python(ATTEMPTS, script_args=arguments))
    done = machine.ask(*MACHINES[kind], "--sandbox", mode, network=network, writable_roots=["../root"])
    assert done.returncode == 0, done.stderr
    assert machine.model.last.results[0].startswith("Exit 0"), done.stderr
    worked = set(json.loads(machine.model.last.results[0].splitlines()[1]))

    expected = set(ALWAYS)
    if mode == "workspace":
        expected |= IN_WORKSPACE
    if network:
        expected |= NETWORK
    elif kind != "landlock":
        expected |= {"own server", "udp"}  # A datagram is sent, to the sandbox's own loopback.
    if kind == "landlock":
        if "sockets" in gaps:
            expected.add("tmux")
        gaps += ["modes", "protected folders"] if mode == "workspace" else ["modes"]
        assert all(GAPS[gap] in done.stderr for gap in gaps), done.stderr
    assert worked == expected.union(*(BY_GAP[gap] for gap in gaps))

    if network:
        assert udp.recv(1) == b"x"
    else:
        with pytest.raises(BlockingIOError):
            udp.recv(1)
    assert sorted(os.listdir(machine.top / "outside")) == ["file", "other", "socket", "tmux"]
    assert (machine.top / "outside/file").read_text() == "as it was"
    assert [name for name in os.listdir(machine.top / "tmp") if name.startswith("uv-agent")] == []
    assert kind == "landlock" or not (machine.top / "work/.agents").exists()


def test_with_no_sandbox_the_same_attempts_work(machine, neighbours):
    """So a refusal above is the sandbox's, and not a fault of the attempt."""
    restore = 'attempt(); (outside / "file").write_text("again")'
    machine.model.play(python(ATTEMPTS.replace("attempt()", restore), script_args=neighbours[1]))
    assert machine.ask().returncode == 0
    worked = json.loads(machine.model.last.results[0].splitlines()[1])
    assert len(worked) == ATTEMPTS.count('\n    "')


def test_a_sandbox_that_cannot_be_had_means_a_question(machine):
    machine.model.play(python("open('ran', 'w')"), Say("done"))
    done = machine.ask("--block", "namespaces", "--block", "landlock", sandbox="workspace", approval="auto")
    assert done.returncode == 3, done.stderr
    assert "The sandbox cannot start here (unshare: Operation not permitted;" in done.stderr
    assert not Path(machine.top / "work/ran").exists()
