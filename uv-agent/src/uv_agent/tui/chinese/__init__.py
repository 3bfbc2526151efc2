"""The app in Simplified Chinese. Each file here has a `WORDS`, a `SENTENCES` or both, by their English.

`WORDS` has what the app itself passes to `say` and `count`. Values fill the {} in order.

`SENTENCES` has what is put together in English elsewhere: notices, warnings and errors. Events, stored threads and the
model keep the English, and the app passes it to `translate` only to show it. The key is one line of the source's
string, with {} for each value. In the translation, {} or {0} copies a value as it is, and these ask more of it:

    {:ours}    it is in `SENTENCES` too, and is translated
    {:maybe}   it is translated if it is ours, as a cause that may be the system's own
    {:word}    it has no space, as a name or a URL
    {:number}  it is a number

Use them wherever someone else's text could otherwise fit the key. For `count(n, "step")`, add "{} step" and "{} steps".
`tests/uv_agent/test_chinese_catalogue.py` names each string of the source that is missing here, and each key that the
source no longer has. If only the model or a program reads a new string, list its place in that test instead.
"""

from functools import cache

from uv_agent.tui.chinese import cards, commands, processes, sandbox, scripts, setup, shared, trace, turns, undo
from uv_agent.tui.chinese.templates import Catalogue

CHINESE = {**cards.WORDS, **commands.WORDS, **processes.WORDS, **sandbox.WORDS, **trace.WORDS, **undo.WORDS}
SENTENCES = {**scripts.SENTENCES, **setup.SENTENCES, **shared.SENTENCES, **trace.SENTENCES, **turns.SENTENCES}
# A whole sentence that the app says itself may also come from the engine, and is written down only once.
SENTENCES |= {english: CHINESE[english] for english in CHINESE if english.endswith(".") and "{}" not in english}


class Chinese:
    def of_words(self, words: str) -> str:
        return CHINESE.get(words, words)

    def of_message(self, text: str) -> str:
        return _catalogue().translate(text)


@cache
def _catalogue() -> Catalogue:
    return Catalogue(SENTENCES, turns.FOLLOWED_BY_THE_PROVIDER)
