"""Every key of the app, by the place where it works. The palette and /help are made from this table."""

from __future__ import annotations

from typing import NamedTuple

_LABELS = {
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
    "shift+left": "shift+←",
    "shift+right": "shift+→",
    "escape": "esc",
    "pageup": "pgup",
    "pagedown": "pgdn",
    "slash": "/",
    "plus": "+",
    "minus": "-",
    "full_stop": ".",
}


class Key(NamedTuple):
    names: str
    """Textual's names for the keys, with spaces between them."""
    meaning: str
    keywords: str = ""
    """Other words that a user may search for."""
    action: str = ""
    """The Textual action that the palette runs for it. No key that could lead to an answer may have one."""

    @property
    def label(self) -> str:
        return " ".join(_LABELS.get(name, name) for name in self.names.split())


class Place(NamedTuple):
    name: str
    """One or two words for a row of the palette."""
    where: str
    """What completes "It works …"."""
    way_there: str
    keys: tuple[Key, ...]


ANYWHERE = Place(
    "",
    "anywhere",
    "",
    (
        Key("ctrl+p", "search the commands and keys", "palette shortcuts"),
        Key(
            "ctrl+d",
            "open or close the inspector",
            "trace events cost tokens debug print output logs",
            "app.inspect",
        ),
        Key("escape", "stop the agent, or go back to the prompt", "cancel interrupt abort", "app.stop"),
        Key("ctrl+c", "copy the selected text, or stop the agent", "clipboard mouse", "app.copy_or_stop"),
        Key("shift+tab", "go back through the cards and messages", "focus select previous"),
        Key("pageup", "scroll up", "page", "page(-1)"),
        Key("pagedown", "scroll down", "page", "page(1)"),
        Key("ctrl+home", "go to the first message", "top start scroll", "top"),
        Key("ctrl+end", "go to the newest message", "bottom last follow scroll", "bottom"),
        Key("ctrl+q", "quit", "exit leave", "app.quit"),
    ),
)
PROMPT = Place(
    "prompt",
    "in the prompt",
    "Esc goes there.",
    (
        Key("enter", "send the message", "submit"),
        Key("ctrl+j", "start a new line", "newline break multiline"),
        Key("shift+enter", "start a new line, in some terminals", "newline break alt+enter"),
        Key("up down", "bring back an earlier message", "history recall"),
        Key("tab", "complete a command or an @file", "path attach"),
        Key("tab", "go to the open question, or a surface", "answer approval form"),
        Key("backspace", "at the start, remove the last file", "detach attachment"),
        Key("ctrl+g", "show a long paste, and then edit it", "unfold"),
        Key("ctrl+n", "go to the next branch of this thread", "fork", "app.next_branch"),
    ),
)
CARD = Place(
    "card",
    "on a card or a message",
    "Shift+Tab goes there.",
    (
        Key("enter space", "expand or fold the card", "open collapse tool"),
        Key("r", "show a tool's result as it was sent", "raw output"),
        Key("c", "copy a tool's result", "clipboard output"),
        Key("d", "find the card or reply in the trace", "inspector span"),
        Key("e", "edit your message, on a new branch", "change fork"),
        Key("o", "open a file that it holds", "image picture attachment"),
        Key("s", "save a file that it holds", "image picture attachment download"),
        Key("up down", "move through a result, table or files", "scroll tree"),
        Key("left right", "fold or open a part, or scroll a table", "tree"),
        Key("pageup pagedown", "scroll a table by a page"),
        Key("home end", "go to either end of a result or table", "first last"),
    ),
)
QUESTION = Place(
    "question",
    "on the buttons of an open question",
    "Tab goes there from the prompt.",
    (
        Key("y", "approve", "yes accept allow approval"),
        Key("n", "reject, or cancel the question", "no deny refuse approval"),
        Key("1 2 3 4 5 6", "give one of the listed answers", "choice option"),
        Key("e", "edit the arguments, if the agent allows it", "change approval"),
        Key("f", "give a reason, or fill in other fields", "fields reason"),
        Key("j", "write the answer as JSON", "payload raw"),
        Key("x", "dismiss the question, and send nothing", "stuck"),
        Key("left right", "choose a button"),
        Key("enter", "press the chosen button"),
    ),
)
FORM = Place(
    "form",
    "in a question's form or editor",
    "A question opens it.",
    (
        Key("ctrl+s", "send the answer", "submit"),
        Key("tab shift+tab", "go to the next or previous field"),
        Key("left right up down", "move among a field's options"),
        Key("space enter", "tick an option", "select checkbox"),
        Key("escape", "go back to the buttons"),
    ),
)
SURFACE = Place(
    "surface",
    "on a surface, which is a form or panel that the agent draws",
    "Tab goes there from the prompt.",
    (
        Key("tab shift+tab", "go to the next or previous control", "a2ui"),
        Key("enter space", "press a button, or tick an option", "a2ui checkbox select"),
        Key("left right up down", "change an option, a tab or a slider", "a2ui"),
        Key("shift+left shift+right", "move a slider further", "a2ui"),
        Key("home end", "move a slider to either end", "a2ui"),
        Key("backspace", "shorten the filter of a list", "a2ui search"),
    ),
)
INSPECTOR = Place(
    "inspector",
    "in the inspector",
    "Ctrl+D opens it.",
    (
        Key("left right", "turn to Trace, Events, State or Runs", "page tab"),
        Key("enter", "open the row", "span frame event detail trace"),
        Key("f", "fill the screen, or go back", "full screen maximize", "full_screen"),
        Key("slash", "filter the trace or the events", "search", "filter"),
        Key("w", "go to the next event with a warning", "problem", "warning"),
        Key("c", "copy the row, or the page", "clipboard trace event state"),
    ),
)
OPENED_ROW = Place(
    "opened row",
    "in a row of the trace or the events that you have opened",
    "Ctrl+D shows the rows, and Enter opens one.",
    (
        Key("s", "go to the system prompt", "trace model call instructions"),
        Key("t", "go to the model's tools", "trace model call"),
        Key("m", "go to the model's messages", "trace model call"),
        Key("n", "go to what is new in this call", "trace model"),
        Key("r", "go to the reply, or show raw text", "trace model call event"),
        Key("a", "show every part in full", "trace model call all expand"),
        Key("c", "copy the whole row as JSON", "trace event clipboard"),
        Key("left right", "fold or open a part of an event", "tree"),
    ),
)
COMPARISON = Place(
    "comparison",
    "in a comparison of two agents",
    "Start gentui with --vs TARGET.",
    (
        Key("ctrl+o", "go to the other agent's side", "switch versus", "other_side"),
        Key("ctrl+r", "show how replies and prompts differ", "diff compare versus", "diff"),
    ),
)
DIFF = Place(
    "diff",
    "in the diff of a comparison",
    "Ctrl+R opens it, if gentui was started with --vs TARGET.",
    (
        Key("tab shift+tab", "switch between replies and prompts"),
        Key("left right", "go to the previous or next turn"),
        Key("enter", "show or hide the lines that match", "unfold"),
        Key("space", "scroll down by a page"),
        Key("ctrl+r", "close the diff"),
    ),
)
REPLAY = Place(
    "replay",
    "in a replay",
    "Start gentui with --replay FILE.",
    (
        Key("space", "pause, or play on", "resume", "pause"),
        Key("left", "go back five seconds", "seek rewind", "skip(-5)"),
        Key("right", "go forward five seconds", "seek skip", "skip(5)"),
        Key("plus", "play faster", "speed =", "speed(1)"),
        Key("minus", "play slower", "speed", "speed(-1)"),
        Key("home", "go to the start", "rewind", "go_to_start"),
        Key("end", "go to the end", "", "go_to_end"),
        Key("full_stop", "step forward by one event", "next", "step"),
        Key("q", "quit", "exit leave", "app.quit"),
    ),
)
DIALOG = Place(
    "dialog",
    "in a list or dialog that a command has opened",
    "",
    (
        Key("up down", "move by a row"),
        Key("pageup pagedown", "move by a page"),
        Key("home end", "go to the first or last row"),
        Key("enter", "choose the row, or save the test"),
        Key("tab", "put a command of this list in the prompt"),
        Key("ctrl+x", "delete a thread in /threads (press twice)", "remove"),
        Key("ctrl+s", "save in /state, /context or /props"),
        Key("e", "edit the test in /save_test"),
        Key("escape", "close the dialog"),
    ),
)

PLACES = (ANYWHERE, PROMPT, CARD, QUESTION, FORM, SURFACE, INSPECTOR, OPENED_ROW, COMPARISON, DIFF, REPLAY, DIALOG)
