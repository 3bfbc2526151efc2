"""What the Python backends share: the script that their models follow, their two tools, and how they are served.

Run one with `uv run --script tests/interop/backends/strands_backend.py 8001`. Say hello, count, tool, delete, both,
frontend, think or fail.
"""

import json
import socket
import sys
import uuid
from functools import cache

import uvicorn

THOUGHT = "Let me think."
_CALLS = {
    "tool": [("multiply", {"a": 125, "b": 42})],
    "delete": [("delete_file", {"path": "a.txt"})],
    "both": [("delete_file", {"path": "a.txt"}), ("delete_file", {"path": "b.txt"})],
    "frontend": [("show_table", {"title": "T", "columns": ["x"], "rows": [[1]]})],
}
_removed = []
_newest_request = []


def received(messages):
    """Keep what the model was sent, in whatever form its framework has."""
    _newest_request[:] = map(repr, messages)


def script(users, results):
    """A turn's kind (text, think or calls) and items, from the user's texts and the results since the newest."""
    # Agno adds a request's context to the user's message.
    word = users[-1].partition("<additional context>")[0].strip().lower() if users else "(no user message)"
    if results and word in ("delete", "both"):
        return "text", [f"{'DELETED' if 'removed ' in result else 'KEPT'} [{result}] " for result in results]
    if results:
        return "text", ["Result: ", " ".join(results)]
    if word == "count":
        return "text", [str(len(users))]
    if word == "fail":
        raise RuntimeError("scripted model failure")
    if word == "think":
        return "think", ["Thought ", "it over."]
    if word in _CALLS:
        return "calls", [(f"call_{uuid.uuid4().hex[:8]}", name, json.dumps(args)) for name, args in _CALLS[word]]
    return "text", ["Hello", ", ", "world", "!"] if word == "hello" else ["You said: ", word]


def multiply(a: int, b: int) -> str:
    """Multiply two integers."""
    return str(a * b)


def delete_file(path: str) -> str:
    """Pretend to delete a file."""
    _removed.append(path)
    return f"removed {path}"


@cache
def _listener():
    return socket.create_server(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 0))


def own_url():
    """It has the port that the command line names, or a free one."""
    return f"http://127.0.0.1:{_listener().getsockname()[1]}"


def serve(app):
    """Print the URL, and listen."""

    @app.post("/removed")
    def removed():
        """What `delete_file` has really been called with since this was last asked."""
        paths, _removed[:] = sorted(_removed), []
        return paths

    @app.post("/received")
    def newest_request():
        return _newest_request

    print(own_url(), flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([_listener()])
