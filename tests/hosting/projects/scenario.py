"""What the projects share: the script that their models follow, and their tools.

Each project's `agent.py` has an `agent` with these tools, and `remember`, which sets the state's `color` to its
argument. `delete_file` needs approval. Its `team.py` has an agent that hands the word `delegate` to another, named
`expert`, whose model follows `expert_turn`. Each model call reports `INPUT_TOKENS` and `OUTPUT_TOKENS`,
and tells `received` what it was sent. The agent of `agent.py` has `INSTRUCTIONS` in its system prompt.
"""

import asyncio
import json
import os
import threading
import time
import uuid
from dataclasses import dataclass, field
from pathlib import Path

GREETING = "Hello"
THOUGHT = "Let me think."
INSTRUCTIONS = "You follow a script.\nNever improvise."
INPUT_TOKENS = 10
OUTPUT_TOKENS = 5
KEEPS_LOG = True

_HERE = Path(__file__).parent
_CALLS = {
    "tool": [("multiply", {"a": 125, "b": 42})],
    "paced": [("multiply", {"a": 125, "b": 42})],
    "instant": [("multiply", {"a": 125, "b": 42})],
    "delete": [("delete_file", {"path": "a.txt"})],
    "both": [("delete_file", {"path": "a.txt"}), ("delete_file", {"path": "b.txt"})],
    "mixed": [("multiply", {"a": 2, "b": 3}), ("delete_file", {"path": "a.txt"})],
    "frontend": [("show_table", {"title": "T", "columns": ["x"], "rows": [[1]]})],
    "remember": [("remember", {"color": "teal"})],
}


@dataclass
class Call:
    name: str
    arguments: dict
    id: str = field(default_factory=lambda: f"call_{uuid.uuid4().hex[:8]}")


@dataclass
class Turn:
    """What a model is to stream, in this order. If it `hangs`, it must then await `hang()`."""

    thought: str = ""
    texts: list = field(default_factory=list)
    calls: list = field(default_factory=list)
    hangs: bool = False
    seconds_per_text: float = 0

    async def pause(self):
        """A model awaits this after each text."""
        if self.seconds_per_text:
            await asyncio.sleep(self.seconds_per_text)


def turn(history, tool_names):
    """Return the model's next turn.

    `history` is what the model was sent, without its instructions, as (role, text) pairs. A role is user, assistant,
    call (the text is the tool's name) or result. `tool_names` are the tools that it was offered.
    """
    _refuse_calls_without_results(history)
    word, results = _newest_message_and_results(history)
    if results and word in ("delete", "both"):
        return Turn(texts=[f"{'DELETED' if 'removed ' in result else 'KEPT'} " for result in results])
    if results and word in ("paced", "instant"):
        words = [f"word{number} " for number in range(100)]
        return Turn(texts=words, seconds_per_text=0.01 if word == "paced" else 0)
    if results:
        return Turn(texts=["Result: ", " ".join(results)])
    if word == "hello":
        return Turn(texts=[GREETING, ", ", "world", "!"])
    if word == "count":
        return Turn(texts=[str(sum(role == "user" for role, _ in history))])
    if word == "recall":
        return Turn(texts=[" | ".join(f"{role}: {text}" for role, text in history[:-1]) or "nothing"])
    if word == "think":
        return Turn(thought=THOUGHT, texts=["Thought ", "it over."])
    if word == "slow":
        return Turn(texts=["Thinking about it"], hangs=True)
    if word == "fail":
        raise RuntimeError("scripted model failure")
    if word == "render":
        return Turn(calls=[Call("render_a2ui", _form()["call"])])
    if word.startswith("act "):
        return Turn(calls=[Call("act", {"action": word.removeprefix("act ")})])
    calls = [Call(name, arguments) for name, arguments in _CALLS.get(word, []) if name in tool_names]
    if calls:
        return Turn(calls=calls)
    return Turn(texts=["You said: ", word])


def received(system, history, tools):
    """Keep what a model was sent, for a test to compare with the trace. `tools` are (name, description, schema)."""
    if not KEEPS_LOG:
        return
    tools = [{"name": name, "description": about or "", "parameters": schema} for name, about, schema in tools]
    with (_HERE / "received.log").open("a") as log:
        print(json.dumps({"system": system or "", "history": history, "tools": tools}), file=log)


def expert_turn(history):
    """The expert multiplies, and then says what it found."""
    if any(role == "result" and "5250" in text for role, text in history[-2:]):
        return Turn(texts=["The expert says ", "5250."])
    return Turn(calls=[Call("multiply", {"a": 125, "b": 42})])


async def hang():
    _log("hanging")
    try:
        await asyncio.Event().wait()
    finally:
        _log("cancelled")


def multiply(a: int, b: int) -> str:
    """Multiply two integers."""
    _log("multiplied")
    return str(a * b)


def delete_file(path: str) -> str:
    """Pretend to delete a file."""
    _log(f"removed {path}")
    return f"removed {path}"


def act(action: str) -> str:
    """Do one of the things that half-broken tools do."""
    if action == "raise":
        raise KeyError("no such order")
    if action == "print":
        print("printed by the tool")
    elif action == "exit":
        print("about to exit")
        raise SystemExit(3)
    elif action == "debug":
        answer = 6 * 7
        breakpoint()
        return f"debugged {answer}"
    elif action == "stick":
        _log(f"stuck in {os.getpid()}")
        threading.Event().wait()
    elif action == "meet":
        return _meet()
    elif action == "form as text":
        return json.dumps(_form()["envelope"])
    elif action == "form as data":
        return _form()["envelope"]
    return "done"


def _form():
    """The surface that a test has put in the project, as the arguments of a `call` and as an `envelope`."""
    return json.loads((_HERE / "form.json").read_text())


def _meet():
    """Return only once another conversation is in this tool too."""
    _log("arrived")
    deadline = time.monotonic() + 20
    while (_HERE / "tools.log").read_text().count("arrived") < 2:
        if time.monotonic() > deadline:
            return "alone"
        time.sleep(0.01)
    return "met"


def _log(line):
    with (_HERE / "tools.log").open("a") as log:
        print(line, file=log)


def _word_in(text):
    """For the press of a button, it is the name that was entered."""
    if text.startswith("The user pressed"):
        text = json.loads(text.partition("Context: ")[2])["name"]
    return text.strip().lower()


def _newest_message_and_results(history):
    word = "(no user message)"
    results = []
    for role, text in history:
        if role == "user":
            word = _word_in(text)
            results = []
        elif role == "result":
            results.append(text)
    return word, results


def _refuse_calls_without_results(history):
    """Real providers refuse such a history."""
    waiting = 0
    for role, _ in history:
        if role == "call":
            waiting += 1
        elif role == "result":
            waiting -= 1
        if waiting < 0:
            raise RuntimeError(f"a result answers no call: {history}")
        if waiting and role == "user":
            break
    if waiting:
        raise RuntimeError(f"a call has no result: {history}")
