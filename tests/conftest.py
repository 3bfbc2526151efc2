import compileall
import gc
import os
import signal
import sys
from pathlib import Path

import pytest

# These start many processes, and run only when they are named. CI names them, with every framework installed.
collect_ignore = [
    "hosting",
    "interop",
    "strands/test_targets.py",
    "tui/test_closed_streams.py",
    "tui/test_real_terminal.py",
    "tui/suite/test_pytest_plugin.py",
    "uv_agent/test_app_approval.py",
    "uv_agent/test_app_cards.py",
    "uv_agent/test_app_chinese.py",
    "uv_agent/test_app_commands.py",
    "uv_agent/test_app_keys.py",
    "uv_agent/test_ask.py",
    "uv_agent/test_mcp_protocol.py",
    "uv_agent/test_process_hosts.py",
    "uv_agent/test_prune.py",
    "uv_agent/test_runner.py",
    "uv_agent/test_sandbox.py",
    "uv_agent/test_sandbox_guards.py",
    "uv_agent/test_undo.py",
    "uv_agent/test_undo_reach.py",
]

# A shell's `&` makes a process ignore Ctrl+C, and the children that tests interrupt would inherit that.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


# Many tests start a fresh interpreter, which is several times slower without bytecode.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False


def pytest_configure(config):
    """Compile our source before any worker starts. A hosted child keeps its bytecode in each test's empty home."""
    if not hasattr(config, "workerinput"):
        for folder in Path(__file__).parents[1].glob("*/src"):
            compileall.compile_dir(folder, quiet=2)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What collection imports lives for good, so spare the garbage collector from walking it, as the app does."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(20_000, 20, 20)
        gc.enable()


@pytest.hookimpl(optionalhook=True, wrapper=True)
def pytest_xdist_auto_num_workers():
    """One worker more than there are cores, because many tests wait for a terminal or a child process."""
    cores = yield
    return cores + 1


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """Every test gets an empty home and working folder, dummy keys, and no way to a cloud."""
    for name in list(os.environ):
        is_setting = name.startswith(("GENTUI_", "UV_AGENT_", "AWS_", "XDG_", "OPENAI_", "ANTHROPIC_", "OLLAMA_"))
        if is_setting or name in ("VIRTUAL_ENV", "CONDA_PREFIX") or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.setenv("OTEL_SDK_DISABLED", "true")
    monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))
