"""The longest wait for a key when 5 MB of output or JSON arrives, is expanded, is resized and changes theme."""

import itertools
import json
from functools import partial
from pathlib import Path

from tests.benchmarks.longest_wait import Gentui, UvAgent, measure_in_turns

_ROW = "{:06} " + "some words " * 6 + "tail.\n"
PLAIN = "".join(map(_ROW.format, range(64_000)))
COLORED = "".join(map(_ROW.replace("some", "\x1b[32msome\x1b[0m", 2).format, range(52_000)))
RECORDS = json.dumps([{"id": number, "name": f"item {number}", "tags": ["a", "b"]} for number in range(90_000)])
_THEMES = itertools.cycle(["gentui-light", "gentui"])


def command_arrives(output, app):
    result = json.dumps({"command": "cat", "exit_code": 0, "output": output})
    return app.turn(app.call("run_command", {}, result))


def shell_arrives(output, app):
    app.new_thread()
    file = Path(app.home, "output.txt")
    file.write_text(output)
    app.terminal.type("!")
    return app.longest_wait(partial(app.send, f"cat {file}"), lambda screen: "exit 0" in screen)


def expanded(app):
    """Expand the card, and go to the end of it as soon as that is there."""

    def shows_the_end(screen):
        if "expand" not in screen:
            app.terminal.press("C-End")
        return "expand" not in screen and ("063999" in screen or "051999" in screen)

    return app.longest_wait(partial(app.click, "enter to expand"), shows_the_end)


def resized(app):
    """A line takes one row in a wide terminal, and two in a narrow one."""
    return app.resize(lambda screen, width: screen.count("tail.") > 5 and (screen.count("tail.") < 22) == (width < 100))


def themed(app):
    return app.longest_wait(partial(app.send, f"/theme {next(_THEMES)}"), lambda screen: True, seconds=1)


def records_arrive(app):
    return app.turn(app.call("search", {}, RECORDS), "90,000 items")


def records_expanded(app):
    return app.longest_wait(partial(app.click, "enter to expand"), lambda screen: "items 0–" in screen)


def output_cases(arrives):
    cases = {}
    for name, output in (("plain", PLAIN), ("colored", COLORED)):
        cases[f"{name}_arrives"] = partial(arrives, output)
        cases[f"{name}_expanded"] = expanded
        cases[f"{name}_resized"] = resized
    return cases


def measure() -> dict[str, float]:
    only_in_gentui = {"themed": themed, "json_arrives": records_arrive, "json_expanded": records_expanded}
    figures = measure_in_turns(Gentui(), **output_cases(command_arrives), **only_in_gentui)
    return figures | measure_in_turns(UvAgent(), **output_cases(shell_arrives))
