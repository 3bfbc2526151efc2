"""A function from the user's text to the reply, or a generator of the reply's pieces. Either may be async.

It gets the state, the context, the props and the files through parameters with those names.
"""

from __future__ import annotations

import asyncio
import functools
import inspect
from collections.abc import AsyncGenerator, AsyncIterable, Iterator
from contextlib import aclosing
from copy import deepcopy
from typing import Any

from gentui_host import events, inputs
from gentui_host.errors import HostError
from gentui_host.events import Event
from gentui_host.framework import Framework, Request
from gentui_host.history import Message
from gentui_host.inputs import File
from gentui_host.signatures import arguments_for, named_parameters

_END = object()
_INPUTS = ("state", "context", "props", "files")


class Function(Framework):
    name = "function"

    @classmethod
    def accepts(cls, value: object) -> bool:
        """Accept a function that needs one argument beside the inputs. One that needs none is a factory."""
        is_function = inspect.isfunction(value) or inspect.ismethod(value) or isinstance(value, functools.partial)
        if not is_function:
            return False
        named = dict.fromkeys(named_parameters(value, _INPUTS, skip=1))
        return takes(value, "text", **named) and not takes(value)

    async def run(self, request: Request) -> AsyncGenerator[Any, None]:
        yield events.run_started(request)
        messages = [message for message in request["messages"] if message["role"] == "user"]
        if not messages:
            raise HostError("The request has no message from the user.")
        call = _Call(self.source.agent, request, messages[-1])
        for notice in call.notices():
            yield notice
        function = self.source.agent
        if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
            reply = function(call.text(), **call.arguments)
        else:
            reply = await asyncio.to_thread(function, call.text(), **call.arguments)
        if inspect.isawaitable(reply):
            reply = await reply
        if reply is None:
            raise HostError(
                "The function returned None.", fix="Make it return the reply, or yield the reply in pieces."
            )
        result = None
        if isinstance(reply, str | Iterator | AsyncIterable):
            message_id = events.new_id()
            async with aclosing(_pieces(reply)) as pieces:
                async for piece in pieces:
                    if not isinstance(piece, str):
                        raise HostError(f"The function yielded {type(piece).__name__}.", fix="Yield only text.")
                    if piece:
                        yield events.text(message_id, piece)
        else:
            result = reply
        for event in call.state_change():
            yield event
        yield events.run_finished(request, result=result)


class _Call:
    """Makes the function's arguments for one request."""

    def __init__(self, function: Any, request: Request, message: Message) -> None:
        self._request = request
        self._message = message
        self._taken = named_parameters(function, _INPUTS, skip=1)
        self._given: dict[str, Any] = {
            "state": request.get("state") or {},
            "context": inputs.context_by_description(request),
            "props": inputs.props_of(request),
        }
        values = deepcopy(self._given)
        if "files" in self._taken:
            values["files"] = [_as_dict(file) for file in inputs.files_of(message)]
        self.arguments = arguments_for(function, {name: values[name] for name in self._taken})

    def text(self) -> str:
        """Return what the user typed. Without a `files` parameter, a text file is a part of that."""
        if "files" in self._taken:
            return "\n".join(piece for piece in inputs.content_of(self._message) if isinstance(piece, str))
        return inputs.as_plain_text(self._message)

    def notices(self) -> list[Event]:
        notices = inputs.shape_notices({**self._request, "state": None})
        for name, value in self._given.items():
            if value and name not in self._taken:
                text = f"The {name} did not reach the agent. Give the function a parameter named `{name}`."
                notices += inputs.notice_once(self._request, text, value)
        for file in inputs.files_of(self._message):
            if "files" not in self._taken and not file.is_text:
                notices += inputs.file_notice(self._request, file, "Give the function a parameter named `files`.")
        return notices

    def state_change(self) -> list[Event]:
        """Return a snapshot if the function has changed the state that it was given."""
        state = self.arguments.get("state", self._given["state"])
        return [] if state == self._given["state"] else [events.state(state)]


def takes(function: Any, *arguments: object, **keywords: object) -> bool:
    """Return whether `function` can be called with just these arguments."""
    try:
        inspect.signature(function).bind(*arguments, **keywords)
    except (TypeError, ValueError):
        return False
    return True


def _as_dict(file: File) -> dict[str, Any]:
    if file.has_data:
        return {"name": file.name, "mime_type": file.mime_type, "data": file.data()}
    return {"name": file.name, "mime_type": file.mime_type, "url": file.address()}


async def _pieces(reply: str | Iterator[Any] | AsyncIterable[Any]) -> AsyncGenerator[Any, None]:
    if isinstance(reply, str):
        yield reply
    elif isinstance(reply, AsyncIterable):
        async for piece in reply:
            yield piece
    else:
        while (piece := await asyncio.to_thread(next, reply, _END)) is not _END:
            yield piece
