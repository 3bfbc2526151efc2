"""One turn: model, scripts, model, until the model has nothing more to run."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ag_ui.core as ag

from gentui_core.errors import GentuiError, UsageError
from gentui_core.protocol.wire import to_json, to_wire
from gentui_core.text import count
from uv_agent.config.load import Route
from uv_agent.engine import approval, compaction
from uv_agent.engine.budget import ContextUse
from uv_agent.engine.reporter import Reporter
from uv_agent.engine.services import Services
from uv_agent.engine.tool import RUN_PYTHON, read_call
from uv_agent.providers.wire import ContextOverflow, Prompt, ProviderError
from uv_agent.runner.run import Run
from uv_agent.runner.script import BadCall, Script
from uv_agent.threads.history import close_abandoned_calls, model_input
from uv_agent.threads.records import Answer, Call, Failure, Pause, Reply, Result, Spoken
from uv_agent.threads.store import Thread
from uv_agent.threads.views import COMPACTED, cut_short_notice
from uv_agent.undo.tracker import Tracker
from uv_agent.workspace.context import read_context

if TYPE_CHECKING:
    from uv_agent.engine.engine import Engine


@dataclass
class Turn:
    engine: Engine
    thread: Thread
    route: Route
    report: Reporter
    workspace: Path
    depth: int
    usage: list[ag.TokenUsage] = field(default_factory=list)
    """One entry for each request, nested agents' and the summariser's included."""
    nested: bool = False
    resumed: bool = False
    interrupt: ag.Interrupt | None = None
    answer: str = ""
    keeps_asking: bool = False
    """A turn that began by asking goes on so, even if it is answered in a process that would not ask."""
    _compaction_failed: bool = False

    def __post_init__(self) -> None:
        # What a nested agent changes is part of the script that started it.
        self._tracker = None if self.nested else Tracker(self.engine.snapshots, self.thread, self._warn_once)

    def nest(self, thread: Thread, route: Route, report: Reporter, workspace: Path) -> Turn:
        turn = Turn(self.engine, thread, route, report, workspace, self.depth + 1, self.usage, nested=True)
        turn.keeps_asking = self.keeps_asking
        return turn

    async def run(self, messages: Sequence[Spoken], resume: Sequence[ag.ResumeEntry] = ()) -> None:
        """However this ends, each call in the thread has a result, but for those that wait on `interrupt`."""
        answers = self._take_answer(resume)
        self.resumed = bool(answers)
        self.keeps_asking |= self.resumed
        if not self.resumed:
            close_abandoned_calls(self.thread)
        try:
            if self._tracker and not self.resumed:
                await self._tracker.before_turn()
            await self._loop(messages, answers)
        except BaseException as error:
            self._close_open_calls("Not run: the turn ended first.")
            if isinstance(error, GentuiError):
                self.thread.append(Failure(message=str(error)))
            raise
        finally:
            # A pause is open only while it is the last record.
            if self._tracker and not self.interrupt and (tally := await self._tracker.after_turn()):
                self.report.taken_in(tally)

    async def _loop(self, messages: Sequence[Spoken], answers: dict[str, ag.ResumeEntry]) -> None:
        rounds = self.engine.config.settings.runtime.max_agent_rounds
        await self._run_calls(answers)
        if self.interrupt:
            self.engine.inbox(self.thread.id).extend(messages)
            return
        for step in range(rounds):
            self._update_context()
            self._take_in(messages)
            messages = ()
            reply = await self._next_reply()
            if not (reply.calls or reply.text.strip()):
                # After work has been done, some models have nothing to add. Before it, the request went unanswered.
                if step == 0 and not self.resumed:
                    raise ProviderError("The model gave an empty reply", fix="Send it again, or try another level.")
                self.report.notice("The model ended the turn without a word.", "warning")
            await self._run_calls({})
            if self.interrupt or not (reply.calls or self.engine.inbox(self.thread.id).messages):
                return
        raise GentuiError(
            f"Stopped after {count(rounds, 'step')} in one turn",
            fix='Say "continue" to go on, or raise runtime.max_agent_rounds.',
        )

    def _take_answer(self, resume: Sequence[ag.ResumeEntry]) -> dict[str, ag.ResumeEntry]:
        """The answer to the open pause, by call id. Storing it closes the pause, so it cannot be used twice."""
        if not resume:
            return {}
        pause = self.thread.records[-1] if self.thread.records else None
        if not isinstance(pause, Pause) or [entry.interrupt_id for entry in resume] != [pause.interrupt["id"]]:
            raise UsageError("This thread has no such open question", "Nothing was run.", "Send a new message.")
        self.thread.append(Answer(entry=to_wire(resume[0])))
        return {pause.call_id: resume[0]}

    def _close_open_calls(self, why: str) -> None:
        for call in self.thread.open_calls():
            self._fail_call(call, why)

    def _take_in(self, messages: Sequence[Spoken]) -> None:
        for record in messages:
            self.thread.append(record)
        for record in self.engine.inbox(self.thread.id).take():
            record.text = self.engine.scrub(record.text)
            self.thread.append(record)
            self.report.taken_in(record)

    def _warn_once(self, warning: str) -> None:
        if self.engine.unseen([warning]):
            self.report.notice(warning, "warning")

    def _update_context(self) -> None:
        context = read_context(self.workspace)
        for warning in context.warnings:
            self._warn_once(warning)
        digests = self.thread.context_digests
        if update := context.update(digests(since_compaction=True), digests(since_compaction=False)):
            update.text = self.engine.scrub(update.text)
            self.thread.append(update)

    async def _next_reply(self) -> Reply:
        runtime = self.engine.config.settings.runtime
        use = self.engine.context_use(self.thread, self.route)
        if runtime.auto_compress and compaction.is_due(use, runtime.compression):
            await self._compact(use)
        try:
            return await self._request()
        except ContextOverflow:
            # The provider's word is that the window is full at this size, whatever the config says.
            use = self.engine.context_use(self.thread, self.route)
            full = ContextUse(use.used_tokens, min(use.used_tokens, use.window_tokens), use.estimated)
            if not (runtime.auto_compress and await self._compact(full)):
                raise
            return await self._request()

    async def _request(self) -> Reply:
        self._report_state()
        images = self.route.model.supports_images is not False
        items = model_input(self.thread.active, self.engine.runs.attachments, images=images)
        prompt = Prompt(self.engine.system_prompt(self.workspace), items, [RUN_PYTHON])
        try:
            reply = await self.engine.models.complete(self.route, prompt, self.report, self.engine.config.secrets())
        except BaseException as error:
            if text := self.report.end_reply([]):
                why = "stopped" if isinstance(error, asyncio.CancelledError) else "error"
                self.thread.append(Reply(text=text, level=self.route.level, cut_short=why))
            raise
        self.report.end_reply(reply.calls)
        self.thread.append(reply)
        self._count(self.route, reply)
        self._report_state()
        self.answer = reply.text
        if reply.cut_short:
            self.report.notice(cut_short_notice(reply), "warning")
        return reply

    async def _compact(self, use: ContextUse) -> bool:
        config = self.engine.config
        settings = config.settings.runtime.compression
        plan = compaction.plan(self.thread.active, use, self.engine.fixed_tokens(), settings)
        if plan is None or self._compaction_failed:
            return False
        route = config.route(settings.model_level) if settings.model_level else self.route
        window = route.model.context_window_tokens if settings.model_level else use.window_tokens
        self.report.notice(f"Summarising earlier messages ({use.used_tokens:,} of {use.window_tokens:,} tokens used).")
        listener = compaction.Unheard(lambda text: self.report.notice(text, "warning"))
        try:
            reply = await self.engine.models.complete(route, plan.prompt(settings, window), listener, config.secrets())
            self._count(route, reply)
            if not reply.text.strip():
                raise ProviderError("The model gave an empty summary")
        except GentuiError as error:
            self._compaction_failed = True
            self.report.notice(f"Carrying on without a summary. {error}", "warning")
            return False
        self.thread.append(plan.record(reply.text))
        self._update_context()
        self.report.notice(COMPACTED)
        return True

    async def _run_calls(self, answers: dict[str, ag.ResumeEntry]) -> None:
        """In order, since parallel calls often depend on one another's files."""
        for call in self.thread.open_calls():
            try:
                asked = read_call(call, self.engine.runs, self.engine.config.settings.runner)
                script = self._allowed(call, asked, answers.get(call.id))
                if script is None:
                    return
                if self._tracker:
                    await self._tracker.before_script()
                await self._run_script(call, script, edited=script.code != asked.code)
                if self._tracker:
                    await self._tracker.after_script()
            except BadCall as error:
                self._fail_call(call, str(error))

    def _allowed(self, call: Call, script: Script, answer: ag.ResumeEntry | None) -> Script | None:
        """What may run for a call, or None if the turn has paused to ask. A refusal is a BadCall."""
        mode = self.engine.chosen_approval or ("ask" if self.keeps_asking else self.engine.approval)
        if answer is None and mode == "auto":
            return script
        if self.nested:
            raise BadCall("Not run: it needs approval, which a nested agent cannot ask for.")
        settings = self.engine.config.settings.runner
        question = approval.question(call, script, settings)
        if answer is not None:
            allowed = approval.approved(script, answer, self.engine.runs, settings)
            if answer.interrupt_id == question.id:
                return allowed
        self.thread.append(Pause(call_id=call.id, interrupt=to_wire(question)))
        self.interrupt = question
        return None

    async def _run_script(self, call: Call, script: Script, *, edited: bool) -> None:
        config = self.engine.config
        # At about four characters to a token, two full streams then take a quarter of the window.
        limit = min(config.settings.runner.max_output_bytes, self.route.model.context_window_tokens // 2)
        run = Run(script, self.engine.runs, config, self.workspace, limit)
        services = Services(self, call)
        extra: dict[str, Any] = {"edited_by_user": script.code} if edited else {}
        self.report.run_started(call, run.id, script.id)
        try:
            await run.execute(
                thread_id=self.thread.id,
                depth=self.depth,
                on_output=lambda text: self.report.output(call, text),
                on_event=lambda event: self.report.script_event(call, event),
                handle=services.handle,
            )
        except (BadCall, OSError) as error:
            extra["error"] = str(error)
        finally:
            outcome = run.result() | extra
            failed = outcome["returncode"] != 0
            self._store(Result(call_id=call.id, content=to_json(outcome), failed=failed, images=services.images))

    def _fail_call(self, call: Call, why: str) -> None:
        self._store(Result(call_id=call.id, content=to_json({"error": why}), failed=True))

    def _store(self, result: Result) -> None:
        self.thread.append(result)
        self.report.result(result)

    def _count(self, route: Route, reply: Reply) -> None:
        if usage := reply.usage:
            input_tokens = _with_part(usage.input_tokens, usage.cached_tokens)
            output_tokens = _with_part(usage.output_tokens, usage.reasoning_tokens)
            self.usage.append(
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
        use = self.engine.context_use(self.thread, self.route)
        context = {"usedTokens": use.used_tokens, "windowTokens": use.window_tokens, "estimated": use.estimated}
        model = self.route.model.model
        self.report.state({"threadId": self.thread.id, "level": self.route.level, "model": model, "context": context})


def _with_part(total: int, part: int) -> int:
    """AG-UI counts a part inside its total. A provider whose part is the larger has counted it beside."""
    return total + part if part > total else total
