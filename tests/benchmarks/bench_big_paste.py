"""The longest wait for a key when a megabyte is pasted, typed after, sent and shown, in both apps."""

from functools import partial
from pathlib import Path

from tests.benchmarks.longest_wait import Gentui, UvAgent, measure_in_turns

SIZE = 1_000_000
LINES = "".join(f"{number:06} café@example.com\tsaid a few words about this line\n" for number in range(20_000))[:SIZE]
ONE_LINE = LINES.replace("\n", " ")


def pasted(text, app):
    app.new_thread()
    file = Path(app.home, "paste.txt")
    file.write_text(text)
    app.terminal.tmux("load-buffer", str(file))
    paste = partial(app.terminal.tmux, "paste-buffer", "-p")
    return app.longest_wait(paste, lambda screen: True, seconds=1, keep_typing=True)


def sent(text, app):
    message = text + app.typed
    app.script = app.reply(["ENDMARK"])
    send = partial(app.terminal.press, app.SEND_KEY)
    wait = app.longest_wait(send, lambda screen: "ENDMARK" in screen and "more lines" in screen)
    _, request = app.server.last
    assert request["messages"][-1]["content"].endswith(message)
    return wait


def measure() -> dict[str, float]:
    cases = {}
    for name, text in (("lines", LINES), ("one_line", ONE_LINE)):
        cases[f"{name}_pasted"] = partial(pasted, text)
        cases[f"{name}_sent"] = partial(sent, text)
    return measure_in_turns(Gentui(), **cases) | measure_in_turns(UvAgent(), **cases)
