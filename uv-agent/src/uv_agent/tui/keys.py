"""The keys as /help, the palette and the composer's border name them. `ui.enter_sends` changes some."""

from __future__ import annotations

from gentui.tui.chat.view import ChatView
from gentui.tui.kit.draw.view import app_of
from uv_agent.tui.composer import Composer

_SEND = "Send the message, or queue it during a turn"
_OTHER_KEYS = {
    "ctrl+c ctrl+c": "Stop the turn, or quit if there is none",
    "ctrl+p, /": "Search the commands and keys",
    "ctrl+o": "Resume an earlier thread",
    "ctrl+s": "Show the thread, model, tokens, cost and disk use",
    "!": "Run a shell command, and show it to the model",
    "@": "Complete a file's path",
    "↑ ↓": "Bring back an earlier message, in an empty prompt",
    "tab": "Go to the script that waits for approval",
    "shift+tab": "Go back through the cards; enter expands one",
    "pgup pgdn": "Scroll; ctrl+home and ctrl+end go to the ends",
    "ctrl+g": "Show a long paste, and then edit it",
    "ctrl+z": "Undo the last edit in the prompt",
    "ctrl+q": "Quit (press it twice)",
}

KEYS_BY_PLACE = {
    "On a card": {
        "r": "Show the result as it was sent",
        "c": "Copy the result",
    },
    "In an approval": {
        "y": "Approve the script",
        "a": "Approve it and the rest of the turn",
        "e": "Edit the script; ctrl+s approves it",
        "n": "Reject the script",
        "r": "Reject it, and give a reason",
    },
    "In /diff and /runs": {
        "tab": "Choose another turn or script",
    },
    "In /runs": {
        "ctrl+r": "Show the raw output",
        "ctrl+y": "Copy the output",
    },
    "In /undo and /redo": {
        "ctrl+f": "Overwrite files that you changed",
        "s": "Skip the turn, if offered",
    },
    "In /ps": {
        "ctrl+x": "Stop the process (press it twice)",
    },
    "In /trace": {
        "enter": "Open a request to the model",
        "c": "Copy the row",
    },
    "In a /trace request": {
        "s": "Go to the system prompt",
        "t": "Go to the tools",
        "m": "Go to the messages",
        "n": "Go to what is new",
        "r": "Go to the reply",
        "a": "Show every part in full",
    },
}
"""The keys that work in only one place, with their meanings in English."""


def key_meanings(*, enter_sends: bool) -> dict[str, str]:
    """List the main screen's keys with their meanings, in English."""
    if enter_sends:
        return {
            "enter": _SEND,
            "ctrl+j, shift+enter": "Start a new line",
            "esc": "Stop the turn, clear the prompt, or close the panel",
            **_OTHER_KEYS,
            "ctrl+c ctrl+c": "Stop a running or waiting turn, or else quit",
        }
    return {
        "enter": "Start a new line",
        "ctrl+j, ctrl+enter": _SEND,
        "esc": "Clear the prompt, or close the panel",
        **_OTHER_KEYS,
    }


def composer_hints(view: ChatView, composer: Composer, usual: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Return the hints for the composer's border. They differ from the `usual` ones only while it has the keyboard."""
    say = app_of(view).say
    if not composer.has_focus:
        return usual
    if composer.holds_command and not view.chat.busy:
        send_key = "enter" if composer.enter_sends else "^j"
        return [(send_key, say("run in your shell, outside the sandbox")), ("esc", say("cancel"))]
    if not composer.enter_sends:
        return usual
    hints = []
    for key, meaning in usual:
        if key == "^j":
            hints += [("enter", meaning), ("^j", say("new line"))]
        elif key == "^c ^c" and view.chat.busy:
            hints.append(("esc", meaning))
        else:
            hints.append((key, meaning))
    return hints
