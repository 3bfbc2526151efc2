"""Getting the model's next reply to a thread: the request, compaction, and what is done when either goes wrong."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path

import ag_ui.core as ag

from gentui_core.errors import GentuiError
from gentui_core.models.failures import ContextOverflow, ProviderError, scrubbed
from gentui_core.text import one_line
from uv_agent.config.load import Route
from uv_agent.engine import compaction
from uv_agent.engine.budget import ContextUse
from uv_agent.engine.cost import TurnCost
from uv_agent.engine.engine import Engine
from uv_agent.engine.recovery import Recovery, after_refusal
from uv_agent.engine.reporter import Reporter
from uv_agent.engine.tool import RUN_PYTHON
from uv_agent.images.inputs import ImageInputs, load_images
from uv_agent.providers import endings
from uv_agent.providers.models import Accounts
from uv_agent.providers.rejections import Rejected, cause_of
from uv_agent.providers.wire import Prompt
from uv_agent.spans import SpanScope
from uv_agent.threads.history import close_abandoned_calls, images_in, model_input, since_last_answer
from uv_agent.threads.records import Failure, LeftOut, Reply, Result
from uv_agent.threads.store import StoredThread
from uv_agent.threads.views import COMPACTED, cut_short_notice, left_out_notice

_MAX_PAUSES = 10
_MAX_CUT_REPLIES = 3
_CAUSE_CHARACTERS = 200


class Requester:
    """Makes the model requests of one turn.

    `usage` gets one entry for each request. `after_compaction` tells the model again what a summary has replaced.
    """

    def __init__(
        self,
        engine: Engine,
        thread: StoredThread,
        route: Route,
        report: Reporter,
        workspace: Path,
        usage: list[ag.TokenUsage],
        spans: SpanScope,
        after_compaction: Callable[[], Awaitable[None]],
    ) -> None:
        self._engine = engine
        self._thread = thread
        self._route = route
        self._report = report
        self._workspace = workspace
        self._usage = usage
        self._spans = spans
        self._after_compaction = after_compaction
        self._compaction_failed = False
        self._cost = TurnCost.current()

    async def next_reply(self) -> Reply:
        """Ask the model until it gives a whole reply, and return that. Raises ProviderError if it does not.

        Every reply is stored. The calls of one that was cut short get a result at once, so that they never run.
        """
        await self._cost.require_price(self._route)
        await self._compact_if_due()
        pauses = 0
        cut_replies = 0
        while True:
            reply = await self._accepted_reply()
            if not reply.cut_short:
                return reply
            for call in reply.calls:
                result = Result.of_error(call, endings.not_run(reply))
                self._thread.append(result)
                self._report.result(result)
            if reply.paused and pauses < _MAX_PAUSES:
                pauses += 1
                continue
            cut_replies += 1
            if cut_replies == _MAX_CUT_REPLIES or not await self._prepare_to_go_on(reply):
                raise scrubbed(endings.failure_of(self._route, reply), self._engine.config.secrets())

    async def compact_now(self, focus: str) -> None:
        """Replace the thread by a summary, however full it is. Raises GentuiError, and the thread is then as it was."""
        settings = self._engine.config.settings.runtime.compression
        window = self._route.model.context_window_tokens
        plan = compaction.plan_for_all(self._thread.active, window, settings)
        if plan is None:
            self._report.notice("There is too little to summarise.")
        else:
            self._report.notice("Summarising earlier messages.")
            summary = await self._summarise(plan, window, focus)
            close_abandoned_calls(self._thread)
            self._thread.append(plan.record(summary))
            self._report.notice(COMPACTED)
        self._report_state()

    async def _prepare_to_go_on(self, cut: Reply) -> bool:
        """Say whether asking again can do better than a reply that was cut short, and make room for that."""
        if cut.cut_short in endings.AT_THE_CAP and cut.calls:
            self._warn(f"{cut_short_notice(cut)} Its script was not run, and the model is asked for a shorter one.")
            await self._compact_if_due()
            return True
        if cut.cut_short in endings.WINDOW_FULL:
            self._warn(cut_short_notice(cut))
            return await self._compact_when_full()
        return False

    async def _accepted_reply(self) -> Reply:
        """Send the thread. If the provider rejects it, summarise it or leave something out, and send it again."""
        known = self._thread.left_out(self._route.origin)
        recovery = Recovery(self._thread.active, self._route, known)
        may_compact = True
        complaint = ""
        while True:
            images = await self._load_images(known.joined(recovery.left_out))
            newly_left_out = recovery.left_out.joined(LeftOut(images=images.crowded_out))
            try:
                reply = await self._request(known.joined(newly_left_out), images)
                break
            except (Rejected, ContextOverflow) as error:
                cause = cause_of(error, self._route)
                if cause == "size" and may_compact:
                    may_compact = False
                    if await self._compact_when_full():
                        recovery = Recovery(self._thread.active, self._route, known)
                        continue
                if cause == "unknown" and not self._last_request_failed():
                    raise  # It may have nothing to do with the thread, and a guess that seemed to help would stay.
                if cause is None or not recovery.try_next(cause, images.sent()):
                    raise
                complaint = complaint or one_line(error.detail or error.title, _CAUSE_CHARACTERS)
        self._store(reply, newly_left_out, complaint)
        return reply

    def _last_request_failed(self) -> bool:
        return any(isinstance(record, Failure) for record in since_last_answer(self._thread.records))

    async def _load_images(self, left_out: LeftOut) -> ImageInputs:
        records = list(self._thread.active)
        if not images_in(records):
            return ImageInputs()
        supported = self._route.model.supports_images is not False
        images = await asyncio.to_thread(load_images, records, self._engine.images, left_out, supported=supported)
        for warning in self._engine.new_warnings(images.warnings):
            self._warn(warning)
        return images

    async def _request(self, left_out: LeftOut, images: ImageInputs) -> Reply:
        """Send the thread to the model once. Of a reply that breaks off, the text is stored."""
        self._cost.require_room()
        self._report_state()
        items = model_input(self._thread, self._route.origin, left_out, images.inputs)
        system = self._engine.system_prompt(self._workspace)
        prompt = Prompt(system, items, [RUN_PYTHON], drops_stale_thinking=left_out.stale_thinking)
        accounts = Accounts(self._spans, self._engine.config.secrets(), self._cost.add)
        try:
            reply = await self._engine.models.complete(self._route, prompt, self._report, accounts)
        except BaseException as error:
            if text := self._report.end_reply([]):
                why = "stopped" if isinstance(error, asyncio.CancelledError) else "error"
                self._thread.append(Reply(text=text, level=self._route.level, cut_short=why))
            raise
        self._report.end_reply(reply.calls, goes_on=reply.paused)
        return reply

    def _store(self, reply: Reply, left_out: LeftOut, complaint: str) -> None:
        """Store a reply, with what later requests on its route must leave out, and tell the user of that."""
        if self._would_be_refused_again(reply):
            left_out = left_out.joined(after_refusal(self._thread.active, reply))
        if left_out != LeftOut():
            reply.left_out = left_out
            notice = left_out_notice(left_out)
            self._warn(f"{notice} The provider said: {complaint}" if complaint else notice)
        reply.turn_cost = self._cost.spent
        self._thread.append(reply)
        self._add_usage(self._route, reply)
        self._report_state()

    def _would_be_refused_again(self, reply: Reply) -> bool:
        """Anthropic says that it refuses until the refused turn is removed. Others are given a second try."""
        if reply.cut_short not in endings.BLOCKED:
            return False
        previous = self._thread.last_reply()
        is_second = previous is not None and previous.cut_short in endings.BLOCKED
        return is_second or self._route.model.api == "anthropic_messages"

    async def _compact_if_due(self) -> None:
        runtime = self._engine.config.settings.runtime
        use = self._engine.context_use(self._thread, self._route)
        if runtime.auto_compress and compaction.is_due(use, runtime.compression):
            await self._compact(use, f"{use.used_tokens:,} of {use.window_tokens:,} tokens used")

    async def _compact_when_full(self) -> bool:
        """Compact on the provider's word that the window is full at this size, whatever the config says."""
        if not self._engine.config.settings.runtime.auto_compress:
            return False
        use = self._engine.context_use(self._thread, self._route)
        full = replace(use, window_tokens=min(use.used_tokens, use.window_tokens))
        return await self._compact(full, "the provider says that the context is full")

    async def _compact(self, use: ContextUse, why: str) -> bool:
        """Replace the older records with a summary, and say whether that was done. A failure is only a warning."""
        settings = self._engine.config.settings.runtime.compression
        plan = compaction.plan(self._thread.active, use, self._engine.fixed_tokens(), settings)
        if plan is None or self._compaction_failed:
            return False
        self._cost.require_room()
        self._report.notice(f"Summarising earlier messages ({why}).")
        try:
            summary = await self._summarise(plan, use.window_tokens)
        except GentuiError as error:
            self._compaction_failed = True
            self._warn(f"Carrying on without a summary. {error}")
            return False
        self._thread.append(plan.record(summary))
        await self._after_compaction()
        self._report.notice(COMPACTED)
        return True

    async def _summarise(self, plan: compaction.Plan, window: int, focus: str = "") -> str:
        """Ask the summariser, which is the turn's own model with this `window` unless the config names another."""
        config = self._engine.config
        settings = config.settings.runtime.compression
        route = self._route
        if settings.model_level:
            route = config.route(settings.model_level)
            window = route.model.context_window_tokens
        await self._cost.require_price(route)
        prompt = plan.prompt(settings, window, self._thread.left_out(self._route.origin), focus)
        listener = compaction.SilentListener(self._warn)
        secrets = config.secrets()
        with self._spans.open("step", "summary") as span:
            accounts = Accounts(self._spans.inside(span), secrets, self._cost.add)
            reply = await self._engine.models.complete(route, prompt, listener, accounts)
            self._add_usage(route, reply)
            if reply.cut_short:
                raise scrubbed(endings.failure_of(route, reply), secrets)
            if not reply.text.strip():
                raise ProviderError("The model gave an empty summary")
        return reply.text

    def _warn(self, warning: str) -> None:
        self._report.notice(warning, "warning")

    def _add_usage(self, route: Route, reply: Reply) -> None:
        usage = reply.usage
        if usage is None:
            return
        input_tokens = usage.total_input()
        output_tokens = usage.total_output()
        self._usage.append(
            ag.TokenUsage(
                provider=route.model.provider,
                model=route.model.model,
                input_tokens=input_tokens,
                output_tokens=output_tokens,
                total_tokens=input_tokens + output_tokens,
                reasoning_tokens=usage.reasoning_tokens,
                cached_input_tokens=usage.cached_tokens,
            )
        )

    def _report_state(self) -> None:
        use = self._engine.context_use(self._thread, self._route)
        context = {"usedTokens": use.used_tokens, "windowTokens": use.window_tokens, "estimated": use.estimated}
        level = self._route.level
        model = self._route.model.model
        self._report.state({"threadId": self._thread.id, "level": level, "model": model, "context": context})
