"""Takes each request to its thread."""

from __future__ import annotations

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from google.adk.artifacts import InMemoryArtifactService
from google.adk.auth.credential_service.in_memory_credential_service import InMemoryCredentialService
from google.adk.memory import InMemoryMemoryService
from google.adk.runners import Runner

from gentui_host import history
from gentui_host.errors import HostError
from gentui_host.framework import Request
from gentui_host.recent import RecentThreads
from gentui_host.runners.adk.app import SERVICES, app_for
from gentui_host.runners.adk.run import Run
from gentui_host.runners.adk.spans import trace_adk
from gentui_host.runners.adk.thread import DEFAULT_USER_ID, SessionStore, Thread, user_id_in


class AdkRunner:
    def __init__(self, target: Any) -> None:
        trace_adk()
        self._target = target
        self._app = app_for(target)
        self._threads = RecentThreads[Thread]()

    async def run(self, request: Request) -> AsyncGenerator[Any, None]:
        thread = self._threads.get(request["threadId"]) or self._new_thread(user_id_in(request))
        messages = history.own_messages(request)
        if not messages:
            raise HostError("The request has no message from the user.")
        # The result of a client's tool need not come last, since a parallel agent may have spoken after the call.
        is_new_turn = messages[-1]["role"] == "user" and not history.is_answer(request)
        if is_new_turn:
            thread = self._for_new_turn(thread, user_id_in(request))
        self._threads.put(request["threadId"], thread)
        answers = {} if is_new_turn else thread.answers_in(request)
        if not is_new_turn and (refusal := thread.refusal_of(request, answers)):
            for event in refusal:
                yield event
            return
        async with aclosing(Run(self._app, thread, request, answers).stream()) as stream:
            async for event in stream:
                yield event

    async def aclose(self) -> None:
        await Runner(app=self._app, **self._new_thread(DEFAULT_USER_ID).services).close()

    def _for_new_turn(self, thread: Thread, user_id: str) -> Thread:
        """Return a thread with nothing open. It is rebuilt if need be, unless its session is in the user's store."""
        if isinstance(self._target, Runner):
            return replace(thread, open_calls={}, waiting={})
        if thread.is_whole and not thread.waiting and user_id == thread.user_id:
            return thread
        return self._new_thread(user_id)

    def _new_thread(self, user_id: str) -> Thread:
        """Without a Runner of the user's, a thread has its own services, so that no `user:` state leaks to another."""
        if isinstance(self._target, Runner):
            return Thread({name: getattr(self._target, name) for name in SERVICES}, user_id)
        classes = (SessionStore, InMemoryArtifactService, InMemoryMemoryService, InMemoryCredentialService)
        return Thread({name: service() for name, service in zip(SERVICES, classes, strict=True)}, user_id)
