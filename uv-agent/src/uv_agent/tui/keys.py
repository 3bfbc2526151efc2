"""The keys as /help and the composer's border name them. `ui.enter_sends` changes some."""

from __future__ import annotations

from gentui.tui.chat.view import ChatView
from gentui.tui.kit.draw.view import app_of
from uv_agent.tui.composer import Composer

_SEND = "Send. During a turn, queue for the model's next step"
_OTHER_KEYS = {
    "ctrl+c ctrl+c": "Stop the turn, or quit if there is none",
    "ctrl+p, /": "The commands",
    "ctrl+o": "Go back to a thread",
    "ctrl+s": "The thread, the model and the runner",
    "!": "Run a command yourself, and show it to the model",
    "@": "Complete a file's path",
    "↑ ↓": "Earlier messages, in an empty composer",
    "tab": "Go to the script that waits for approval",
    "shift+tab": "Go back through the cards; enter expands one",
    "r, c": "On a card: show its result as it was sent, copy it",
    "pgup pgdn": "Scroll; ctrl+home and ctrl+end go to the ends",
}


def key_meanings(*, enter_sends: bool) -> dict[str, str]:
    """List every key with its meaning, in English."""
    if enter_sends:
        return {
            "enter": _SEND,
            "ctrl+j, shift+enter": "Break the line",
            "esc": "Stop a running turn, clear the composer, or close the panel",
            **_OTHER_KEYS,
            "ctrl+c ctrl+c": "Stop a turn that runs or waits for approval, or else quit",
        }
    return {
        "enter": "Break the line",
        "ctrl+j, ctrl+enter": _SEND,
        "esc": "Clear the composer, or close the panel",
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
