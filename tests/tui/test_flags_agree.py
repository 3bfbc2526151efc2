"""The same flag means the same in every command of `gentui`."""

import json
import re
import shlex
from collections import defaultdict
from pathlib import Path

import pytest

from gentui.address import COMMANDS
from gentui.cli import main
from gentui.cli.parsers import SUBCOMMANDS, app_parser

PARSERS = {"": app_parser(), **{name: command.new_parser() for name, command in SUBCOMMANDS.items()}}
SUITE = "target: demo\ntests:\n- name: greets\n  turns:\n  - {say: hello, expect: {not_contains: zebra}}\n"


def refusal(capfd, *argv):
    with pytest.raises(SystemExit, match=r"^2$"):
        main(argv)
    return capfd.readouterr().err


def test_every_command_has_a_parser():
    assert set(SUBCOMMANDS) == set(COMMANDS)


def test_a_flag_takes_the_same_value_to_the_same_place_in_every_command():
    meanings = defaultdict(lambda: defaultdict(list))
    for command, parser in PARSERS.items():
        for action in parser._actions:
            meaning = (type(action), action.dest, action.nargs, action.type, action.const, action.default)
            for flag in action.option_strings:
                meanings[flag][repr((*meaning, action.metavar, action.option_strings))].append(command)
    differing = {flag: list(commands.values()) for flag, commands in meanings.items() if len(commands) > 1}
    assert differing == {
        # A server's --token locks the server, and programs rely on that.
        "--token": [["", "run", "test", "check", "config"], ["serve"]],
        # Alone it prints, everywhere. The results of tests may also go to a file, to be a later run's baseline.
        "--json": [["run", "check"], ["test"]],
    }


@pytest.mark.parametrize("line", ["--json suite.yaml", "suite.yaml --json", "suite.yaml --json -"])
def test_json_alone_prints_the_results_and_leaves_the_suite_alone(capfd, line):
    Path("suite.yaml").write_text(SUITE)
    assert main(["test", *line.split()]) == 0
    printed = capfd.readouterr()
    assert json.loads(printed.out)["ok"] is True
    assert "greets" in printed.err
    assert Path("suite.yaml").read_text() == SUITE


def test_json_with_a_file_writes_the_results_there(capfd):
    Path("suite.yaml").write_text(SUITE)
    assert main(["test", "suite.yaml", "--json", "out.json"]) == 0
    assert json.loads(Path("out.json").read_text())["ok"] is True
    assert "1 passed" in capfd.readouterr().out


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("test s.yaml --state {}", "has no --state. Write state: in the suite."),
        ("test s.yaml --record x", "--recordings FOLDER says where"),
        ("run --target demo", "as in: gentui run agent.py"),
        ("run demo --vs demo", "has no --vs. It goes with `gentui`, `gentui test`."),
        ("demo -mhello", "has no -m. It goes with `gentui run`, `gentui check`."),
        ("run demo --aprove", "Did you mean --approve?"),
        ("run demo --zebra", "`gentui run --help` lists its flags."),
        ("run demo -m hello there", 'quote it: -m "hello there"'),
        ("run demo hello", "Write -m before each message"),
        ("demo --context page is here", "Put quotes around a value that has spaces."),
    ],
)
def test_a_flag_that_a_command_lacks_is_refused_with_advice(capfd, line, advice):
    assert advice in refusal(capfd, *line.split())


@pytest.mark.parametrize("flags", [["--token=sk-secret"], ["--token", "sk-secret"]])
def test_the_value_of_an_unknown_flag_is_not_repeated(capfd, flags):
    assert "sk-secret" not in refusal(capfd, "trust", *flags)


@pytest.mark.parametrize("command", PARSERS)
def test_help_fits_a_small_terminal_and_its_examples_parse(command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    parser = PARSERS[command]
    text = parser.format_help()
    assert len(parser.format_usage().splitlines()) <= 2
    assert max(map(len, text.splitlines())) <= 80
    assert all(action.help for action in parser._actions)
    for example in re.findall(rf"^  (?:.*\| )?{parser.prog} (.*?)(?:  |$)", text, re.MULTILINE):
        parser.parse_args(shlex.split(example))


def test_a_python_file_without_its_suffix_is_suggested(capfd):
    Path("agent.py").touch()
    assert main(["run", "agent", "-m", "hello"]) == 2
    assert "Did you mean agent.py?" in capfd.readouterr().err
