"""The longest wait for a key when a list or a table of 150,000 characters comes at once, is resized or is reopened."""

from functools import partial

from tests.benchmarks.bench_big_markdown import BLOCKS
from tests.benchmarks.longest_wait import Gentui, UvAgent, measure_in_turns

_WIDE_ROW = "- " + "wide " * 18 + "END\n\nENDMARK"
LIST = BLOCKS["list"].removesuffix("\n\nENDMARK") + _WIDE_ROW


def at_once(text, formatted, app):
    return app.turn(app.reply([text]), formatted)


def resized(app):
    """The last item takes one row in a wide terminal, and two in a narrow one."""
    return app.resize(lambda screen, width: "wide END" in screen and screen.count("wide\n") == (width < 100))


def reopened(app):
    app.new_thread()
    app.send("/threads")
    app.terminal.see("esc")
    app.terminal.type("go")
    app.terminal.see("go  ")

    def choose():
        app.terminal.press("Enter")
        app.terminal.until(lambda: "esc c" not in app.terminal.screen(), poll=0.002)

    return app.longest_wait(choose, lambda screen: "• wide" in screen)


def measure() -> dict[str, float]:
    cases = {
        "table": partial(at_once, BLOCKS["table"], "┴"),
        "list": partial(at_once, LIST, "• wide"),
        "resized": resized,
        "reopened": reopened,
    }
    return measure_in_turns(Gentui(), **cases) | measure_in_turns(UvAgent(), **cases)
