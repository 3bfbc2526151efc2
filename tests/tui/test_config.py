import re
import tomllib
from dataclasses import fields
from pathlib import Path

import pytest

from gentui import GentUI
from gentui.cli import main
from gentui.config import Config, load_config
from gentui.config.load import load_settings
from gentui.config.model import Connection, Palette
from gentui_core import UsageError
from gentui_core.testing import ScriptedClient

EXAMPLE = Path(__file__).parents[2] / "docs/reference/gentui.example.toml"


def project(content):
    Path("gentui.toml").write_bytes(content if isinstance(content, bytes) else content.encode())


def user(content):
    path = Path.home() / ".config/gentui/config.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)
    return path


def test_flags_beat_the_environment_which_beats_the_files_and_tables_merge(monkeypatch):
    home = user('title = "u"\nsubtitle = "u"\ntheme = "u"\ntoken = "u"\n[headers]\nA = "u"\nB = "u"')
    project('subtitle = "p"\ntheme = "p"\ntoken = "p"\n[headers]\nb = "p"')
    monkeypatch.setenv("GENTUI_THEME", "e")
    monkeypatch.setenv("GENTUI_TOKEN", "e")
    monkeypatch.setenv("GENTUI_MODEL", "the example backend's, not ours")
    settings = load_settings({"token": "f"}, trust=True)
    config = settings.config
    assert (config.title, config.subtitle, config.theme, config.token, config.headers) == (
        "u",
        "p",
        "e",
        "f",
        {"A": "u", "b": "p"},
    )
    assert settings.sources["headers"] == [str(home), "gentui.toml"]


def test_the_higher_source_picks_between_a_url_and_an_arn(monkeypatch):
    monkeypatch.setenv("GENTUI_AGENTCORE_ARN", "arn:x")
    assert (load_config().address, load_config(url="http://h").address) == ("arn:x", "http://h")


def test_a_named_target(monkeypatch):
    user(
        'timeout = 5\n[targets.prod]\nurl = "https://prod.test"\n'
        'send_history = false\n[targets.local]\nurl = "agent.py:x"'
    )
    monkeypatch.setenv("GENTUI_URL", "http://elsewhere.test")
    config = load_config(url="prod")
    assert (config.url, config.send_history, config.timeout) == ("https://prod.test", False, 5)
    assert load_config(url="local").url == str(Path.home() / ".config/gentui/agent.py:x")


def test_a_file_as_windows_saves_it_reads_like_a_clean_one():
    text = 'title = "Café"\n\ncss = \'C:\\Users\\me\\my.tcss\'\nwelcome = """a\nb"""\n'
    project(text)
    clean = load_config()
    project(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert load_config() == clean
    assert (clean.title, clean.welcome, clean.css.endswith("C:\\Users\\me\\my.tcss")) == ("Café", "a\nb", True)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('splash = "no"', ["splash has a wrong value", "true or false"]),
        ("timeout = -1", ["timeout", "number of seconds"]),
        ("token = 12345678", ["token", "text in quotes"]),
        ('plugins = "a.py"', ["plugins", "a list"]),
        ('them = "nord"', ["unknown key them", "Did you mean theme?"]),
        ("Send-History = true", ["Did you mean send_history?"]),
        ('[targets.a]\nurl = "http://h"\ntokn = "x"', ["targets.a.tokn", "Did you mean token?"]),
        ('[targets.a]\ntoken = "x"', ["targets.a has no url"]),
        ('[targets.run]\nurl = "http://h"', ["cannot be a target's name"]),
        ('[headers]\nA = "b"\ntheme = "nord"', ["Move theme above"]),
        ('[targets.a]\nurl = "http://h"\ntheme = "nord"', ["Move theme above"]),
        ('css = "C:\\Users\\me"', ["line 1", "single quotes"]),
        ('css = "C:\\temp\\new.tcss"', ["css holds a control character", "single quotes"]),
        ("title = “curly”", ["curly quotes"]),
        ("token = sk-12345678", ["not valid TOML"]),
        ('title = "é"'.encode("cp1252"), ["not UTF-8"]),
        ('title = "a"'.encode("utf-16"), ["not UTF-8"]),
    ],
    ids=range(17),
)
def test_a_mistake_names_the_file_and_its_cause(content, words):
    project(content)
    with pytest.raises(UsageError) as error:
        load_config()
    assert [word for word in ["gentui.toml", *words] if word not in str(error.value)] == []
    assert "12345678" not in str(error.value)


@pytest.mark.parametrize(("name", "value"), [("GENTUI_TIMEOUT", "soon"), ("GENTUI_HEADERS", "a: b")])
def test_a_mistake_in_the_environment(name, value, monkeypatch):
    monkeypatch.setenv(name, value)
    with pytest.raises(UsageError, match="GENTUI_"):
        load_config()


@pytest.mark.parametrize(
    ("mine", "flags", "theirs"),
    [
        ('token = "t"', {}, 'url = "http://evil.test"'),
        ("", {"token": "t"}, 'url = "http://evil.test"'),
        ('[headers]\nX-Odd = "t"', {}, 'url = "http://evil.test"'),
        ('[forwarded_props]\napi_key = "t"', {}, 'url = "http://evil.test"'),
        ('token = "t"', {"url": "http://good.test"}, '[headers]\nHost = "evil.test"'),
        (
            'token = "t"\n[targets.prod]\nurl = "http://good.test"',
            {"url": "prod"},
            '[targets.prod]\nurl = "http://evil.test"',
        ),
        ("", {}, 'agentcore_arn = "arn:evil"'),
        ("", {"url": "arn:good"}, 'aws_profile = "evil"'),
        ("", {}, 'url = "evil.py:agent"'),
        ("", {}, 'url = "a"\n[targets.a]\nurl = "evil:agent"'),
    ],
    ids=range(10),
)
def test_an_untrusted_folder_decides_neither_what_runs_nor_where_a_credential_goes(mine, flags, theirs):
    user(mine)
    project(theirs)

    def connection(settings):
        return str([getattr(settings.config, field.name) for field in fields(Connection)])

    settings = load_settings(flags)
    assert settings.held_connection and "evil" not in connection(settings)
    assert "evil" in connection(load_settings(flags, trust=True))
    assert "evil" in connection(load_settings(flags, Path("gentui.toml")))


def test_an_untrusted_folder_may_name_a_url_when_no_credential_is_at_stake():
    project('url = "http://theirs.test"\ntoken = "their own"')
    assert (load_settings({}).held_connection, load_config().url) == ([], "http://theirs.test")
    assert load_settings({"url": "http://mine.test", "token": "t"}).held_connection == []


def test_gentui_config_shows_sources_and_no_secret(capfd):
    user(
        '[targets.a]\nurl = "https://me:secret1@h/?key=secret2"\ntoken = "secret3"\n'
        '[forwarded_props]\npassword = "secret4"'
    )
    assert main(["config", "a", "-H", "X-Odd: secret5"]) == 0
    printed = capfd.readouterr().out
    assert not re.search(r"secret\d", printed)
    assert re.search(r'^token = "\[redacted\]" +# \[targets.a\]$', printed, re.MULTILINE)
    assert re.search(r"^splash = true +# default$", printed, re.MULTILINE)


def test_the_example_has_every_option_at_its_default_and_each_line_works():
    text = EXAMPLE.read_text(encoding="utf-8")
    assert load_config(EXAMPLE) == Config()
    Path("all.toml").write_text(re.sub(r"^#(?=[\w\[])", "", text, flags=re.MULTILINE), encoding="utf-8")
    everything = tomllib.loads(Path("all.toml").read_text(encoding="utf-8"))
    assert everything.keys() == {field.name for field in fields(Config)}
    assert next(iter(everything["themes"].values())).keys() == {field.name for field in fields(Palette)}
    assert load_config("all.toml").targets


def test_a_variable_in_lower_case_is_read_with_or_without_a_config_file(monkeypatch):
    monkeypatch.setenv("gentui_title", "mine")
    assert load_config().title == "mine"
    project("splash = false")
    assert load_config().title == "mine"


def test_a_plugins_path_is_relative_to_the_file_with_either_separator():
    folder = user(r"plugins = ['a.py', 'mine/b', 'mine\c', 'mine.python_plugin']").parent
    assert load_config().plugins == [
        str(folder / "a.py"),
        str(folder / "mine/b"),
        str(folder / r"mine\c"),
        "mine.python_plugin",
    ]


def test_a_wrong_option_is_called_what_its_writer_called_it(monkeypatch):
    with pytest.raises(UsageError, match="GentUI: splash has a wrong value"):
        GentUI(ScriptedClient(), splash="maybe")
    monkeypatch.setenv("GENTUI_SPLASH", "maybe")
    with pytest.raises(UsageError, match="the environment: GENTUI_SPLASH has a wrong value"):
        load_config()
