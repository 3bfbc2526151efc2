"""`python: FILE:NAME`: a function of the turn, which asserts or returns the reason why the turn is wrong."""

from __future__ import annotations

import asyncio
import inspect
import io
import sys
import traceback
from collections.abc import Callable, Iterable
from contextvars import copy_context
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

from yaml import Node

from gentui.background import in_background
from gentui.paths import user_path
from gentui.suite.checks.errors import CheckError
from gentui.suite.checks.json_answer import NOT_JSON, structured_answer
from gentui.suite.nodes import Document
from gentui.suite.outcome import Outcome, tool_calls
from gentui.suite.typos import likely_meant
from gentui.testing import Turn
from gentui.trace_json import turn_json
from gentui_core import Message, UsageError
from gentui_core.hosting.printed import printed_sink
from gentui_core.protocol.wire import new_id

_SECONDS = 600


@dataclass
class PythonCheck:
    written: str
    path: Path
    name: str
    function: Callable[[Turn], Any] | None = field(default=None, compare=False)
    """`import_functions` sets it, since reading a suite must run no code."""


def read(doc: Document, node: Node, key: str) -> list[PythonCheck]:
    return [_read_check(doc, item, key) for item in doc.items(node, key)]


def _read_check(doc: Document, node: Node, key: str) -> PythonCheck:
    doc.refuse_cells(node, key)
    written = doc.text(node, key).strip()
    file, _, name = written.rpartition(":")
    if not file.lower().endswith(".py") or not name.isidentifier():
        raise doc.error(node, f"{key} must name a file and a function", "Write it like checks.py:is_polite.")
    path = doc.path.parent / user_path(file)
    if not path.is_file():
        raise doc.error(node, f"there is no file {path}", "Its path is relative to the suite.")
    return PythonCheck(written, path, name)


def import_functions(checks: Iterable[PythonCheck]) -> None:
    """Find the function of each check. Each file is run once. Raises UsageError."""
    modules: dict[Path, ModuleType] = {}
    for check in checks:
        if check.path not in modules:
            modules[check.path] = _import(check.path)
        names = vars(modules[check.path])
        if not callable(names.get(check.name)):
            meant = likely_meant(check.name, [name for name, value in names.items() if callable(value)])
            fix = f"Did you mean {meant}?" if meant else f"Define it like: def {check.name}(turn): ..."
            raise UsageError(f"{check.path} has no function {check.name}", fix=fix)
        check.function = names[check.name]


def _import(path: Path) -> ModuleType:
    """Run a file as a module that may import its neighbours. Its asserts stay, even under PYTHONOPTIMIZE."""
    module = ModuleType(f"gentui_checks_{new_id().replace('-', '')}")
    module.__file__ = str(path.resolve())
    vars(module)["print"] = _print_under_the_test
    sys.modules[module.__name__] = module
    folder = str(path.resolve().parent)
    if folder not in sys.path:
        sys.path.append(folder)
    try:
        exec(compile(path.read_bytes(), module.__file__, "exec", dont_inherit=True, optimize=0), vars(module))
    except (Exception, SystemExit) as error:
        fix = "Correct the file."
        if isinstance(error, ImportError):
            fix = "Checks run in Gentui's own environment, so install what they import beside it."
        raise UsageError(f"Cannot import {path}", _describe_exception(error, path), fix) from None
    return module


def _print_under_the_test(*values: Any, file: Any = None, **options: Any) -> None:
    """Stand in for `print` in a file of checks, so that its lines go with their test and have secrets hidden."""
    sink = printed_sink.get()
    if sink is None or file not in (None, sys.stdout, sys.stderr):
        print(*values, file=file, **options)
        return
    text = io.StringIO()
    print(*values, file=text, **options)
    for line in text.getvalue().splitlines():
        sink(line)


def describe(check: PythonCheck) -> str:
    return f"{check.written} passes"


async def mismatch(check: PythonCheck, outcome: Outcome) -> str | None:
    """Call the function in a thread, so that a slow one does not add to the times of other tests."""
    turn = _public_turn(outcome)
    context = copy_context()
    try:
        return await asyncio.wait_for(in_background(lambda: context.run(_call, check, turn)), _SECONDS)
    except TimeoutError:
        raise CheckError(f"it had not returned after {_SECONDS} s") from None


def _call(check: PythonCheck, turn: Turn) -> str | None:
    assert check.function is not None
    try:
        returned = check.function(turn)
        if inspect.iscoroutine(returned):
            returned = asyncio.run(returned)
    except AssertionError as error:
        return str(error) or _failed_line(error)
    except BaseException as error:
        raise CheckError(_describe_exception(error, check.path)) from None
    if returned is None or returned is True:
        return None
    if returned is False:
        return "it returned False"
    if isinstance(returned, str) and returned:
        return returned
    what = "an empty text" if isinstance(returned, str) else f"a value of the type {type(returned).__name__}"
    raise CheckError(f"it returned {what}. Return None or True to pass, and a reason or False to fail")


def _failed_line(error: AssertionError) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{Path(frame.filename).name}:{frame.lineno}: {frame.line}"


def _describe_exception(error: BaseException, path: Path) -> str:
    """Write an exception with the last line of the user's file that it passed through."""
    text = f"{type(error).__name__}: {error}"
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path.resolve())]
    return f"{path.name}:{frames[-1].lineno}: {text}" if frames else text


def _public_turn(outcome: Outcome) -> Turn:
    said = [item.text for item in outcome.items if isinstance(item, Message) and item.local and item.role == "user"]
    answer = structured_answer(outcome)
    return Turn(
        say="\n".join(said),
        reply=outcome.reply,
        json=None if answer is NOT_JSON else deepcopy(answer),
        tool_calls=[call for call in tool_calls(outcome.items) if not call.hidden],
        questions=list(outcome.questions),
        state=deepcopy(outcome.state),
        error=outcome.run.error,
        seconds=outcome.seconds,
        tokens=outcome.tokens,
        cost=outcome.prices.cost(outcome.model_uses),
        trace=deepcopy([span for turn in outcome.trace for span in turn_json(turn, outcome.prices)]),
        row=deepcopy(outcome.row.cells) if outcome.row else {},
    )
