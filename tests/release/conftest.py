import subprocess

import pytest

from gentui.cli import main
from tests.release.backend import served_backend
from tests.release.stored import MANIFEST, SAMPLES, placeholders, unpack
from tests.tui.conftest import no_plugins_left_behind  # noqa: F401
from tests.uv_agent.model_server import ModelServer

RELEASES = sorted(path.parent.name for path in SAMPLES.glob(f"*/{MANIFEST}"))


@pytest.fixture
def backend():
    with served_backend() as backend:
        yield backend


@pytest.fixture
def model():
    with ModelServer() as model:
        yield model


@pytest.fixture(params=RELEASES)
def upgraded(request, isolated, tmp_path, monkeypatch, backend, model):
    """The home folder and the project of someone who used that release, and has just upgraded."""
    root = tmp_path.resolve()
    unpack(SAMPLES / request.param, root, placeholders(root, backend.url, model.url))
    monkeypatch.setenv("HOME", str(root / "home"))
    monkeypatch.chdir(root / "shop")
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key")
    monkeypatch.setenv("OLLAMA_HOST", model.url)
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("LANGUAGE", "en")


@pytest.fixture
def gentui(capfd):
    """The command, in this process. It returns what `subprocess.run` would."""

    def run(*arguments):
        code = main(list(arguments))
        return subprocess.CompletedProcess(arguments, code, *capfd.readouterr())

    return run
