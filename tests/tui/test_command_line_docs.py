"""The pages about the command line and the settings say what the program does."""

import re
import shlex
from pathlib import Path

from gentui.cli import main
from gentui.cli.parsers import SUBCOMMANDS, app_parser

DOCS = Path(__file__).parents[2] / "docs"
REFERENCE = (DOCS / "reference/command-line.md").read_text()
PARSERS = {"app": app_parser(), **{name: command.new_parser() for name, command in SUBCOMMANDS.items()}}


def commands_with(flag):
    return {name for name, parser in PARSERS.items() if flag in parser._option_string_actions}


def test_the_reference_lists_every_command():
    assert set(re.findall(r"^\| `gentui ([a-z]+)", REFERENCE, re.MULTILINE)) == set(SUBCOMMANDS)


def test_the_reference_says_which_commands_have_each_flag():
    rows = [line.split(" | ") for line in REFERENCE.splitlines() if line.startswith("| `-")]
    assert len(rows) > 10
    for flags, *cells in rows:
        commands = set(PARSERS) - {"export", "trust"}
        if len(cells) == 2:
            commands = set(re.findall(r"\w+", cells[0]))
        for flag in re.findall(r"`(-[\w-]+)", flags):
            assert commands_with(flag) == commands, flag


def test_the_first_example_of_settings(capfd):
    page = (DOCS / "guides/configuration.md").read_text()
    writes_the_file, *commands = re.search(r"```sh\n(.*?)```", page, re.DOTALL)[1].splitlines()
    _, text, _, name = shlex.split(writes_the_file)
    Path(name).write_text(text)
    assert [main(shlex.split(command)[1:]) for command in commands] == [0, 0]
    assert re.search(r"```text\n(.*?)```", page, re.DOTALL)[1] in capfd.readouterr().out
