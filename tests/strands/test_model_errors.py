import socket

import pytest
from fastapi import FastAPI
from fastapi.responses import JSONResponse
from strands import Agent
from strands.models import BedrockModel
from strands.models.anthropic import AnthropicModel
from strands.models.ollama import OllamaModel
from strands.models.openai import OpenAIModel

from tests.strands.helpers import Recorder
from tests.support.serving import serving


@pytest.fixture
def closed_url():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


def refusing(status, body, **headers):
    app = FastAPI()
    app.post("/{path:path}")(lambda path: JSONResponse(body, status, headers))
    return serving(app)


async def test_no_aws_credentials(chat, monkeypatch, closed_url):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    monkeypatch.setenv("AWS_ENDPOINT_URL", closed_url)
    run = await chat(Agent()).send("go")
    assert "aws configure" in run.error.detail and "Traceback" not in str(run.error)


@pytest.mark.parametrize(
    ("code", "fix"), [("ExpiredTokenException", "aws sso login"), ("AccessDeniedException", "bedrock:InvokeModel")]
)
async def test_bedrock_refuses(chat, code, fix):
    with refusing(403, {"message": "No"}, **{"x-amzn-errortype": code}) as url:
        run = await chat(Agent(model=BedrockModel(endpoint_url=url))).send("go")
    assert fix in run.error.detail


async def test_ollama_is_down(chat, closed_url):
    run = await chat(Agent(model=OllamaModel(closed_url, model_id="tiny"))).send("go")
    assert f"Ollama does not answer at {closed_url}. Start it with `ollama serve`." in run.error.detail


async def test_a_subclass_of_the_ollama_model_gets_its_fix(chat, closed_url):
    class Tuned(OllamaModel):
        pass

    run = await chat(Agent(model=Tuned(closed_url, model_id="tiny"))).send("go")
    assert "`ollama serve`" in run.error.detail


@pytest.mark.parametrize("provider", ["openai", "anthropic", "bedrock"])
async def test_a_provider_that_does_not_answer(chat, monkeypatch, closed_url, provider):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    client_args = {"base_url": closed_url, "api_key": "dummy", "max_retries": 0}
    models = {
        "openai": lambda: OpenAIModel(client_args=client_args, model_id="tiny"),
        "anthropic": lambda: AnthropicModel(client_args=client_args, model_id="tiny", max_tokens=16),
        "bedrock": lambda: BedrockModel(endpoint_url=closed_url),
    }
    run = await chat(Agent(model=models[provider](), retry_strategy=None)).send("go")
    assert "Check your network" in run.error.detail


async def test_an_error_that_only_shares_a_providers_class_name_gets_no_fix(chat):
    class ProfileNotFound(Exception):
        pass

    def factory():
        raise ProfileNotFound("No such customer")

    assert (await chat(factory).send("go")).error.detail == "No such customer"


async def test_ollama_lacks_the_model(chat):
    with refusing(404, {"error": "model 'tiny' not found"}) as url:
        run = await chat(Agent(model=OllamaModel(url, model_id="tiny"))).send("go")
    assert "`ollama pull tiny`" in run.error.detail


async def test_a_refused_key_is_not_repeated(chat, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-a-real-key")
    with refusing(401, {"error": {"message": "Bad key: sk-not-a-real-key"}}) as url:
        session = chat(Agent(model=OpenAIModel(client_args={"base_url": url}, model_id="tiny")))
        seen = Recorder(session)
        run = await session.send("go")
    assert "Check the API key" in run.error.detail
    assert "sk-not-a-real-key" not in repr(seen.records)


async def test_a_missing_anthropic_key_is_named(chat, monkeypatch, closed_url):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    monkeypatch.delenv("ANTHROPIC_AUTH_TOKEN", raising=False)
    model = AnthropicModel(client_args={"base_url": closed_url}, model_id="tiny", max_tokens=16)
    run = await chat(Agent(model=model)).send("go")
    assert "Set ANTHROPIC_API_KEY" in run.error.detail
