"""A bare model as the target of the commands, a config and a suite."""

import json
from pathlib import Path

import pytest

from gentui.config import load_config
from gentui.targets import OTEL_IGNORED, address_from_identity, identity
from tests.core.test_models import KEY, model  # noqa: F401
from tests.uv_agent.model_server import Status

pytestmark = pytest.mark.usefixtures("model")


@pytest.mark.parametrize(
    "address",
    ["ollama://qwen3:0.6b", "OpenAI://Meta/Llama:instruct", "openai://@cf/model.json", "openai://bot.py@2025"],
)
def test_a_models_name_arrives_as_it_was_typed_wherever_it_is_named(gentui, model, address):  # noqa: F811
    Path("sub").mkdir()
    Path("sub/my.toml").write_text(f"send_history = false\n[targets.mine]\nurl = '{address}'\nsystem = 'Named.'")
    turn = {"say": "hi", "expect": {"contains": "done"}}
    Path("sub/suite.yaml").write_text(json.dumps({"target": address, "tests": [{"name": "it", "turns": [turn]}]}))

    typed = gentui("run", address, "-m", "hi", "--system", "Typed.", "--otel", "--record", "run.jsonl")
    assert (typed.code, typed.out, typed.err.strip()) == (0, "done\n", OTEL_IGNORED)
    assert gentui("test", "sub/suite.yaml").code == 0
    assert gentui("run", "mine", "-c", "sub/my.toml", "-m", "one", "-m", "two").code == 0

    assert {request.body["model"] for request in model.requests} == {address.partition("://")[2]}
    assert [request.items[0]["content"] for request in model.requests] == ["Typed.", "hi", "Named.", "Named."]
    assert model.last.said == ["one", "two"]
    assert json.loads(Path("run.jsonl").read_text().splitlines()[0])["target"] == address
    assert address_from_identity(identity(load_config(url=address))).relative_to(Path("sub")) == address


def test_the_key_is_in_no_output_though_the_provider_repeats_it(gentui, model):  # noqa: F811
    repeats_it = {"choices": [{"message": {"content": f"You sent {KEY}"}}]}
    model.play(Status(200, repeats_it), Status(401, {"error": {"message": f"Bad key {KEY}"}}))
    done = gentui("run", "openai://m", "-m", "one", "-m", "two", "--json", "--record", "run.jsonl")
    assert (done.code, "Bad key [redacted]" in done.out) == (1, True)
    assert KEY not in done.out + done.err + Path("run.jsonl").read_text()


def test_a_credential_for_another_target_does_not_go_to_a_provider(gentui, model):  # noqa: F811
    def sent(*arguments):
        assert gentui("run", *arguments, "-m", "hi").code == 0
        return model.last.headers.get("authorization"), model.last.headers.get("x-org")

    credentials = "token = 'from-file'\nheaders = {X-Org = 'acme'}\n"
    tables = f"[targets.plain]\nurl = 'ollama://m'\n[targets.own]\nurl = 'ollama://m'\n{credentials}"
    Path("backend.toml").write_text(f"url = '{model.url}/agent'\n{credentials}{tables}")
    Path("model.toml").write_text(f"url = 'openai://m'\n{credentials}")
    assert sent("openai://m", "-c", "backend.toml") == (f"Bearer {KEY}", None)
    assert sent("plain", "-c", "backend.toml") == (None, None)
    assert sent("own", "-c", "backend.toml") == ("Bearer from-file", "acme")
    assert sent("-c", "model.toml") == ("Bearer from-file", "acme")
    assert sent("ollama://m", "--token", "typed", "-H", "X-Org: typed") == ("Bearer typed", "typed")


def test_a_model_without_its_slashes_is_suggested(gentui):
    assert "Did you mean ollama://qwen3:0.6b?" in gentui("run", "ollama/qwen3:0.6b", "-m", "hi").err
