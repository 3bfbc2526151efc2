import json
from pathlib import Path

import pytest

from gentui_core import UsageError
from tests.uv_agent.harness import KEY, settings_for, write
from tests.uv_agent.model_server import Status
from uv_agent.cli import main
from uv_agent.config.layers import UntrustedFolder, save_setting, source_of, user_config_path
from uv_agent.config.load import load_config

USER, PROJECT = "~/.uv-agent/config.json", ".uv-agent/config.json"


def load(**options):
    return load_config(Path.cwd(), **options)


@pytest.fixture
def user(model):
    return write(USER, settings_for(model.url))


def test_files_merge_deeply_in_order(user, monkeypatch):
    project = write(PROJECT, {"runtime": {"default_level": "chat_completions", "compression": {"min_tokens": 1}}})
    named = write("named.json", {"runtime": {"compression": {"min_tokens": 2, "target_ratio": 0.1}}})
    monkeypatch.setenv("UV_AGENT_CONFIG", str(named))
    config = load()
    compression = config.settings.runtime.compression
    assert (compression.min_tokens, compression.target_ratio, compression.trigger_ratio) == (2, 0.1, 0.7)
    assert config.route().level == "chat_completions"
    keys = [("levels",), ("runtime", "default_level"), ("runtime", "compression", "min_tokens"), ("ui", "language")]
    assert [source_of(config.layers, key) for key in keys] == [
        str(user),
        str(project.resolve()),
        str(named),
        "defaults",
    ]
    assert Path(".uv-agent/.gitignore").read_text() == "*\n"


def test_the_default_level_is_medium_or_else_the_first(user, model):
    assert load().route().level == "responses"
    write(USER, settings_for(model.url, levels={"medium": {"model": "responses"}}))
    assert load().route().level == "medium"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(model, encoding):
    settings = settings_for(model.url, models={"responses": {"api": "Chat_Completions"}})
    write(USER, f"\r\n{json.dumps(settings, indent=2)}\n".replace("\n", "\r\n").encode(encoding))
    assert load().route().model.api == "chat_completions"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('{"ui": {},}', "is not valid JSON\n.*line 1 column"),
        ("[]", "must hold one JSON object"),
        ({"runner": {"max_saved_scripts": "many"}}, ": runner.max_saved_scripts should be a valid integer"),
        ({"runtime": []}, ": runtime should be an object"),
        ({"models": {"x": {"provider": "test"}}}, ": models.x.model is missing"),
        (
            {"models": {"responses": {"api": "rest"}}},
            ": models.responses.api should be 'responses', 'chat_completions'",
        ),
        ({"levels": {"x": {"model": "nope"}}}, ": levels.x.model is 'nope', which is not among the models"),
        ({"runtime": {"default_level": "nope"}}, ": runtime.default_level is 'nope'"),
        ({"runtime": {"compression": {"target_ratio": 0.9}}}, ": runtime.compression target_ratio must be less"),
        ({"providers": {"test": {"base_url": "localhost:1"}}}, ": providers.test.base_url must be a URL"),
        ({"providers": {"test": {"api_key": f"{KEY}\nx"}}}, ": providers.test.api_key holds a line break"),
    ],
)
def test_an_error_names_the_file_and_the_key(user, content, words):
    write(PROJECT, content)
    with pytest.raises(UsageError, match=f"{Path(PROJECT).resolve()} ?{words}") as caught:
        load(trust=True)
    assert KEY not in str(caught.value)


def test_an_unknown_key_is_a_warning_with_a_suggestion(user, model):
    write(USER, settings_for(model.url, runner={"max_saved_script": 1}))
    assert load().warnings == [
        f"{user}: runner.max_saved_script is not a setting, and is ignored. Did you mean max_saved_scripts?"
    ]


def test_a_missing_key_is_named_but_a_misplaced_one_is_not_echoed(user, model, monkeypatch):
    monkeypatch.delenv("TEST_MODEL_KEY")
    with pytest.raises(UsageError, match="TEST_MODEL_KEY is not set"):
        load().route().api_key()
    write(USER, settings_for(model.url, providers={"test": {"api_key_env": KEY}}))
    config = load()
    with pytest.raises(UsageError, match="goes in api_key") as caught:
        config.route().api_key()
    assert KEY not in str(caught.value) + json.dumps(config.redacted())


@pytest.mark.parametrize(
    "risky",
    [
        {"providers": {"test": {"base_url": "https://elsewhere.example"}}},
        {"runner": {"runtime_dependency": "anything"}},
        {"runner": {"default_uv_args": ["--with", "anything"]}},
        {"levels": {"responses": {"params": {"tools": []}}}},
    ],
)
def test_a_project_config_that_can_do_harm_waits_for_trust(user, risky):
    write(PROJECT, risky)
    with pytest.raises(UntrustedFolder, match=r"uv-agent trust.*--trust"):
        load()
    assert (len(load(trust=True).layers), len(load(trust=False).layers)) == (2, 1)
    assert main(["trust"]) == 0
    assert len(load().layers) == 2
    assert main(["trust", "--revoke"]) == 0
    with pytest.raises(UntrustedFolder):
        load()


def test_the_home_folder_as_a_workspace_needs_no_trust(user):
    assert len(load_config(Path.home()).layers) == 1


def test_a_setting_is_saved_beside_the_rest_and_secrets_are_not_shown(model):
    provider = {"api_key": KEY, "headers": {"X-Api-Key": "header-secret"}, "base_url": "https://u:url-secret@h.example"}
    write(USER, settings_for(model.url, providers={"test": provider}))
    save_setting(user_config_path(), ("runtime", "auto_compress"), False)
    config = load()
    assert (config.settings.runtime.auto_compress, config.route().api_key()) == (False, KEY)
    assert user_config_path().stat().st_mode & 0o077 == 0
    shown = json.dumps(config.redacted()) + repr(config)
    assert not any(secret in shown for secret in (KEY, "header-secret", "url-secret"))
    assert config.redacted()["models"]["responses"]["context_window_tokens"] == 128_000


async def test_uv_agent_home_moves_the_state(agent, monkeypatch, tmp_path):
    monkeypatch.setenv("UV_AGENT_HOME", str(tmp_path / "state"))
    await agent.say()
    assert len(list(tmp_path.glob("state/projects/*/threads/thr_test.jsonl"))) == 1
    assert (tmp_path / "state/.gitignore").read_text() == "*\n"


@pytest.mark.parametrize(("vendor", "api"), [("OPENAI", "responses"), ("ANTHROPIC", "anthropic_messages")])
async def test_with_no_config_a_vendors_key_is_used(agent, model, monkeypatch, vendor, api):
    write(USER, {"ui": {"language": "en"}})
    monkeypatch.setenv(f"{vendor}_API_KEY", "the-vendor-key")
    monkeypatch.setenv(f"{vendor}_BASE_URL", model.url)
    await agent.say()
    assert model.last.api == api and "the-vendor-key" in str(model.last.headers)


async def test_with_no_key_a_local_ollama_model_that_calls_tools_is_used(agent, model, monkeypatch):
    user_config_path().unlink()
    monkeypatch.setenv("OLLAMA_HOST", model.url.removeprefix("http://"))
    names = [{"name": "embed"}, {"name": "far", "remote_host": "https://example.com"}, {"name": "coder"}]
    able = Status(200, {"capabilities": ["completion", "tools"]})
    model.play(Status(200, {"models": names}), Status(200, {"capabilities": ["embedding"]}), able, able)
    await agent.say()
    assert (model.last.path, model.last.body["model"]) == ("/v1/chat/completions", "coder")


def test_with_nothing_at_all_it_says_what_to_write_where(model):
    model.play(Status(404))
    with pytest.raises(UsageError, match="No model is configured") as caught:
        load().route()
    advice, example = caught.value.fix.split("\n", 1)
    assert str(Path(USER).expanduser()) in advice
    write(USER, example)
    assert load().route().level == "medium"


@pytest.mark.parametrize(
    "wish",
    [
        {"approval": "ask"},
        {"runtime": {"approval": "ask"}},
        {"Runner": {"approval": "ask"}},
        {"runner": {"Approval": "ask"}},
        {"runner": {"aproval": "ask"}},
        {"runner.approval": "ask"},
    ],
)
def test_a_misplaced_approval_is_an_error_and_not_a_warning(model, wish):
    write(USER, settings_for(model.url, **wish))
    with pytest.raises(UsageError, match="would run without asking"):
        load()


def test_a_folder_that_is_left_out_still_turns_approval_on(user):
    write(PROJECT, {"runner": {"approval": "ask", "default_uv_args": ["--with", "x"]}})
    runner = load(trust=False).settings.runner
    assert (runner.approval, list(runner.default_uv_args)) == ("ask", [])


@pytest.mark.parametrize(
    "wish",
    [
        {"max_cost": 1},
        {"runner": {"max_cost": 1}},
        {"Runtime": {"max_cost": 1}},
        {"runtime.max_cost": 1},
        {"runtime": {"maxCost": 1}},
        {"runtime": {"max_cots": 1}},
        {"runtime": {"cost_limit": 1}},
        {"runtime": {"max_cost": True}},
    ],
)
def test_a_cost_limit_that_would_not_hold_is_an_error(model, wish):
    write(USER, settings_for(model.url, **wish))
    with pytest.raises(UsageError, match=r"runtime\.max_cost"):
        load()
