"""What each project's `steered.py` shares: the script of its model, and what its tools report.

`steered.py` has an `agent` whose model follows `turn`, and these tools:

    look         returns `report` of what it finds in the framework's own places
    look_later   the same, and needs approval
    remember     sets the state's `color` to its argument, and returns `was` and the color before
    delete_file  the scenario's, which needs approval
    draw         returns the text `CAPTION` and the image `PNG`

Its state may have the keys `color`, `tier` and `cart`, a list. Its props may have `customer` and `region`.
The model lists a file that it is sent as `("file", file_text(mime_type, data))`, and a text file may be text.

`steered.toml` says where each input arrives: in the `tool`, in the `model`'s request, or nowhere, with a `notice`.
A tool's image arrives as `parts`, or as `text`.
"""

import base64
import hashlib
import json

import scenario

CAPTION = "A red dot."
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC",
)

_CALLS = {
    "look": ("look", {}),
    "look later": ("look_later", {}),
    "draw": ("draw", {}),
    "remember teal": ("remember", {"color": "teal"}),
    "remember red": ("remember", {"color": "red"}),
    "delete a": ("delete_file", {"path": "a.txt"}),
    "delete b": ("delete_file", {"path": "b.txt"}),
}


def turn(history, tool_names):
    """Call the tool that a line of the newest message names, and then repeat its result. Otherwise say `Noted.`"""
    scenario._refuse_calls_without_results(history)
    newest = []
    for role, text in reversed(history):
        if role in ("assistant", "call"):
            break
        newest.append((role, text))
    results = [text for role, text in newest if role == "result"]
    if results:
        return scenario.Turn(texts=["Result: ", *results])
    # A framework may put the context before the message, or after it.
    lines = [line.strip() for role, text in newest if role == "user" for line in text.splitlines()]
    calls = [scenario.Call(*_CALLS[line]) for line in lines if line in _CALLS]
    return scenario.Turn(calls=calls) if calls else scenario.Turn(texts=["Noted."])


def report(state, context, props):
    """Log what a tool has found. Each is a mapping, the context by description, or None."""
    found = {
        "state": _present(state, ("color", "tier", "cart")),
        "context": dict(context or {}),
        "props": _present(props, ("customer", "region")),
    }
    scenario._log(f"found {json.dumps(found)}")
    return "looked"


def file_text(mime_type, data):
    return f"{mime_type} {hashlib.sha256(data).hexdigest()[:12]}"


def _present(values, keys):
    return {key: values[key] for key in keys if values and values.get(key)}
