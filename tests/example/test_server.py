import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import httpx
import pytest
from fastapi import FastAPI
from fastapi.responses import JSONResponse

from example_shell_agent.providers import make_model, ollama_problem
from example_shell_agent.server import main
from example_shell_agent.settings import Settings, load_settings
from gentui.cli import main as gentui
from tests.support.serving import serving

BIN = Path(sys.executable).parent
EXAMPLE = Path(__file__).parents[2] / "example-shell-agent" / ".env.example"


@pytest.fixture(autouse=True)
def closed_url(isolated):
    """No test may find a real Ollama, and none may leave what it read from .env in the environment."""
    with socket.socket() as reserved, patch.dict(os.environ):
        reserved.bind(("127.0.0.1", 0))
        url = os.environ["OLLAMA_HOST"] = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        yield url


@contextmanager
def started(*flags):
    """Yields the URL, and what the server has said."""
    command = [BIN / "server", "--port", "0", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            said = ""
            while "Connect:" not in said:
                said += (line := process.stdout.readline())
                assert line, said
            yield said.split()[-1], said
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.stdout.read(), process.wait()) == ("", 0)


def test_from_the_command_line_only_an_approval_makes_the_file():
    with started("--scripted") as (url, said):
        assert url.startswith("http://127.0.0.1:") and "not a real model" in said
        for flags, code, content in [([], 3, None), (["--reject"], 0, None), (["--approve"], 0, "x\n")]:
            status = gentui(["run", url, "-m", "$ echo x >> made", *flags])
            assert (status, Path("made").read_text() if Path("made").exists() else None) == (code, content)


def test_it_says_that_ollama_is_down_and_still_serves_behind_its_guards():
    Path(".env").write_text("GENTUI_TOKEN=open-sesame\n")
    body = {"threadId": "t", "runId": "r", "messages": [{"id": "m", "role": "user", "content": "hello"}]}
    token = {"authorization": "Bearer open-sesame"}
    refused = [({}, 401), ({**token, "host": "evil.example"}, 403), ({**token, "origin": "http://evil.example"}, 403)]
    with started() as (url, said):
        assert "Run `ollama serve`" in said
        for headers, status in refused:
            assert httpx.post(url, json=body, headers=headers).status_code == status
        assert httpx.post(url, json={}, headers=token).status_code == 422


@pytest.mark.parametrize(("status", "expected"), [(404, "`ollama pull qwen3:8b`"), (500, "status 500"), (200, None)])
def test_the_ollama_check(status, expected):
    ollama = FastAPI()
    ollama.post("/api/show")(lambda: JSONResponse({"error": "No", "model_info": {}}, status))
    with serving(ollama) as url:
        problem = ollama_problem(Settings(OLLAMA_HOST=url.removeprefix("http://")))
    assert expected in problem if expected else problem is None


@pytest.mark.parametrize(
    ("name", "kind", "id"),
    [
        ("ollama/hf.co/some/model:q4", "OllamaModel", "hf.co/some/model:q4"),
        ("OpenAI/a-model", "OpenAIModel", "a-model"),
        ("anthropic/a-model", "AnthropicModel", "a-model"),
        ("bedrock/a-model", "BedrockModel", "a-model"),
    ],
)
def test_each_provider(name, kind, id):
    Path(".env").write_text(f"GENTUI_MODEL={name}\nOPENAI_API_KEY=dummy\nANTHROPIC_API_KEY=dummy\n")
    model = make_model(load_settings())
    assert (type(model).__name__, model.get_config()["model_id"]) == (kind, id)


def test_the_example_file_holds_the_defaults():
    defaults = Settings()
    Path(".env").write_text(EXAMPLE.read_text())
    assert load_settings() == defaults


def test_a_file_saved_on_windows_and_the_environment_wins():
    text = 'gentui_shell_timeout = 5\r\n\r\nGENTUI_MEMORY="Off"\r\nGENTUI_SHELL_MAX_OUTPUT=1\r\nGENTUI_TOKEN=\r\n'
    Path(".env").write_bytes(text.encode("utf-8-sig"))
    os.environ["GENTUI_SHELL_MAX_OUTPUT"] = "2"
    settings = load_settings()
    assert (settings.shell_timeout, settings.memory, settings.shell_max_output, settings.token) == (5, False, 2, None)


@pytest.mark.parametrize(
    ("env", "flags", "expected"),
    [
        (b"GENTUI_SHELL_TIMEOUT=soon", [], "GENTUI_SHELL_TIMEOUT: Input should be a valid number"),
        (b"GENTUI_SHELL_CWD=absent", [], "absent is not a folder"),
        (b"GENTUI_MODEL=qwen3", [], "Write provider/model"),
        (b"GENTUI_MODEL=openai/a-model", [], "Set OPENAI_API_KEY"),
        ("GENTUI_MEMORY=false".encode("utf-16"), [], "Save it as UTF-8"),
        (b"", ["--scripted", "--host", "0.0.0.0"], "--no-auth"),
    ],
)
def test_a_wrong_start_names_its_fix(capsys, env, flags, expected):
    Path(".env").write_bytes(env)
    # No such port exists, so not even a broken guard could make this listen.
    assert main([*flags, "--port", "99999"]) == 2
    assert expected in capsys.readouterr().err
