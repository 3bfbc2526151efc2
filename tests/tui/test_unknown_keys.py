"""What a config file's reader is told about a key that is in the wrong place, or does not exist."""

from dataclasses import fields
from pathlib import Path

import pytest

from gentui.config import Config, load_config
from gentui_core import UsageError

TARGET = '[targets.a]\nurl = "demo"\n'


def load(text):
    Path("my.toml").write_text(text)
    return load_config("my.toml")


def fix_for(text):
    with pytest.raises(UsageError, match="unknown key") as error:
        load(text)
    return error.value.fix


@pytest.mark.parametrize("place", ["", TARGET])
@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ('judge = "demo"', "Write judge: at the top of a suite"),
        ("tests = []", "tests belongs in a suite"),
        ('model = "m"', 'url = "openai://MODEL"'),
        ('target = "demo"', 'Write url = "agent.py"'),
        ('profile = "dev"', "Did you mean aws_profile?"),
        ('API-Key = "k"', "Did you mean token?"),
        ('primary = "red"', "primary belongs in a [themes.NAME] table."),
        ("input = 1", "input belongs in a [prices.MODEL] table."),
        ("stat = {}", "Did you mean state?"),
        ("timout = 1", "Did you mean timeout?"),
    ],
)
def test_the_fix_says_where_a_key_belongs(place, line, advice):
    assert advice in fix_for(place + line)


@pytest.mark.parametrize("key", ["suite", "port", "repeat", "host", "retries", "name", "tools"])
def test_a_key_that_is_like_no_other_gets_the_list_and_no_guess(key):
    assert fix_for(f"{key} = 1").startswith("The keys that can go here are: agentcore_arn, ")


@pytest.mark.parametrize("table", ["[themes.mine]", "[prices.mine]"])
def test_a_setting_below_a_table_is_sent_to_the_top(table):
    assert fix_for(f'{table}\nstate = "@state.json"').startswith("Move state above the first [table] line.")


def test_state_goes_at_the_top_or_in_a_target():
    assert load("state = { a = 1 }").state == {"a": 1}
    assert load(f'url = "a"\n{TARGET}state = {{ b = 2 }}').state == {"b": 2}


def test_a_tool_or_header_that_is_named_like_a_newer_setting_still_loads():
    released = (Path(__file__).parents[1] / "release/samples/28bb54d/public_surface.txt").read_text().splitlines()
    newer = [field.name for field in fields(Config) if f"gentui.toml: {field.name}" not in released]
    assert "python" in newer
    for name in newer:
        config = load(f'[widgets]\n{name} = "cards:Card"\n[headers]\n{name} = "on"')
        assert (config.widgets, config.headers) == ({name: "cards:Card"}, {name: "on"})
    with pytest.raises(UsageError, match="Move trace above"):
        load("[headers]\ntrace = false")
