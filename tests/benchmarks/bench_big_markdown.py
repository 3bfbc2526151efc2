"""The longest wait for a key while one Markdown block of 150,000 characters streams and closes, in both apps."""

import itertools
from functools import partial

from tests.benchmarks.longest_wait import Gentui, UvAgent, measure_in_turns, pieces

SIZE = 150_000
_SLOW_END = 1200


def block(row, head="", foot=""):
    text = head
    numbers = itertools.count()
    while len(text) < SIZE:
        text += row.format(next(numbers))
    return f"{text}{foot}\n\nENDMARK"


BLOCKS = {
    "list": block("- Item **{}** has `code` and a few more words\n"),
    "table": block("| {0} | **name {0}** | `code` | a few words |\n", "| n | name | id | note |\n|--:|---|---|---|\n"),
    "nested": block("  - Item **{}** has `code`\n    - and a few more words\n", "- All of it\n"),
    "quote": block("> Remark **{}** has `code` and a few more words\n>\n"),
    "fence": block("value_{0} = compute({0}, 'text')  # a remark\n", "```python\n", "```"),
    "paragraph": block("word{} and "),
}


def streamed(text, app, *, is_thought=False):
    """Most of the text comes within half a second, and its end at a model's pace."""
    deltas = []
    for delta in [*pieces(text[:-_SLOW_END], 3000), *pieces(text[-_SLOW_END:], 12)]:
        deltas += [delta, 0.01]
    return app.turn(app.reply(deltas, is_thought=is_thought))


def measure() -> dict[str, float]:
    cases = {name: partial(streamed, text) for name, text in BLOCKS.items()}
    cases["thought"] = partial(streamed, BLOCKS["list"], is_thought=True)
    return measure_in_turns(Gentui(), **cases) | measure_in_turns(UvAgent(), **cases)
