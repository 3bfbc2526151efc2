"""No credential is in either format, and what only looks like one is left as it is."""

import json
from pathlib import Path

import pytest

from tests.support.events import event, run, text, tool
from tests.tui.conftest import chat
from tests.tui.export.recordings import exported, file_result, record_every_field, record_turn
from tests.tui.suite.page.document import content_of

SECRET = "plain_wordsOnly"


def texts_in(content):
    if isinstance(content, dict):
        content = list(content.values())
    if isinstance(content, list):
        return [text for part in content for text in texts_in(part)]
    return [content] if isinstance(content, str) else []


def all_that_is_in(html, markdown):
    return "\n".join([*texts_in(content_of(html)), markdown])


def both():
    return all_that_is_in(exported("html"), exported("md"))


@pytest.mark.parametrize("source", ["config", "environment", "known form"])
def test_a_credential_in_every_field_is_taken_out(source, monkeypatch):
    secret = "ghp_0123456789abcdefHALF" if source == "known form" else 'p<a>"s_s\\é*HALF'
    if source == "config":
        Path("gentui.toml").write_text(f"[targets.a]\nurl = 'demo'\ntoken = '{secret}'", encoding="utf-8")
    elif source == "environment":
        monkeypatch.setenv("SHOP_API_KEY", secret)
    record_every_field(lambda name: f"{name} {secret} end")
    shown = both()
    assert "HALF" not in shown and "reply [redacted] end" in shown


@pytest.mark.parametrize(
    "named",
    [
        tool("login", {"user": "ann", "password": SECRET}),
        tool("login", f'{{"apiKey": "{SECRET}'),
        tool("f", {}, json.dumps(json.dumps({"body": json.dumps({"access_token": SECRET})}))),
        tool("f", {}, f"Settings(client_secret='{SECRET}')"),
        tool("f", {"env": [{"name": "DB_PASSWORD", "value": SECRET}], "api_keys": ["other-key-1"]}),
        tool("env", {}, f"HOME=/home/ann\n\x1b[31mGITHUB_TOKEN\x1b[0m={SECRET}\n"),
        tool("sh", {"command": f"curl -H 'Authorization: Bearer {SECRET}' localhost"}),
        tool("f", {}, f"HTTP/1.1 200 OK\r\nSet-Cookie: session={SECRET}; Path=/\r\n"),
        tool("sh", {"command": f"deploy --token={SECRET}"}),
        text(f"Use postgres://ann:{SECRET}@db/shop"),
        text(f"See http://127.0.0.1/a?b=1&api_key={SECRET}&c=2"),
        [event("STATE_SNAPSHOT", snapshot={"auth": {"token": SECRET}}), event("STATE_SNAPSHOT", snapshot={})],
        [event("STATE_DELTA", delta=[{"op": "add", "path": "/password", "value": SECRET}])],
        file_result(".env", "text/plain", f"API_KEY={SECRET}".encode()),
    ],
)
def test_a_value_that_one_place_names_as_a_credential_is_taken_out_everywhere(named):
    coloured = f"{SECRET[:5]}\x1b[1m{SECRET[5:]}"
    record_turn(text("It is ", SECRET[:4], f"{SECRET[4:]}."), tool("grep", {}, coloured), named)
    shown = both()
    assert "wordsOnly" not in shown and "It is [redacted]." in shown


def test_a_short_one_is_taken_out_where_it_is_named():
    record_turn(tool("pay", {"pin": 4711, "password": "abc", "amount": 4711}), target="http://ann:pw@h/?key=k")
    shown = both()
    assert '{"pin": "[redacted]", "password": "[redacted]", "amount": 4711}' in shown
    assert "Conversation with http://[redacted]@h/?key=[redacted]" in shown


def test_a_key_in_a_diff_and_one_among_a_pictures_bytes_are_taken_out():
    diff = "------BEGIN PRIVATE KEY-----\n-MIIEvQIBADAN\n------END PRIVATE KEY-----\n+kept"
    record_turn(tool("f", {"password": SECRET}, diff), file_result("a.png", "image/png", b"\x89PNG" + SECRET.encode()))
    shown = both()
    assert "-[redacted]\n+kept" in shown and "MIIE" not in shown
    assert "data:image" not in shown and "left out, since it holds a credential" in shown


def test_each_of_many_is_taken_out():
    tokens = [f"token-{number}-x" for number in range(300)]
    record_turn(tool("f", [{"token": token} for token in tokens]), text(" ".join(tokens)))
    assert "token-" not in both()


def test_what_only_has_a_suspect_name_is_left():
    data = {"auth": "required", "code": 42501, "sort_key": "created_at", "max_tokens": 100000, "token": "the"}
    data |= {"auth_error": "Token has expired", "next_page_token": "abc123def456", "password": "$PASSWORD"}
    code = "def login(password: str):\n    token = next(tokens)\n    api_key = os.environ['KEY']\n    f(token=token)"
    record_turn(tool("f", data, code))
    markdown = exported("md")
    assert json.dumps(data) in markdown and code in markdown


async def test_the_app_takes_out_those_of_its_connection_and_its_props():
    secrets = ["bearer-one", "header-two", "props-three", "typed-four"]
    options = {"token": secrets[0], "headers": {"X-Api-Key": secrets[1]}, "forwarded_props": {"api_key": secrets[2]}}
    async with chat(run(text(*" ".join(secrets))), **options) as ui:
        await ui.say(f'/props {{"secret": "{secrets[3]}"}}')
        await ui.turn("go")
        for name in ("a.html", "a.md"):
            await ui.say(f"/export {name}")
            await ui.toast(f"Wrote {name}")
    shown = all_that_is_in(*[Path(name).read_text(encoding="utf-8") for name in ("a.html", "a.md")])
    assert [secret for secret in secrets if secret in shown] == []
    assert " ".join(["[redacted]"] * 4) in shown
