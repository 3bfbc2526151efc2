"""One turn: model, scripts, model, until the model has nothing more to run."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ag_ui.core as ag

from gentui_core.errors import GentuiError, UsageError
from gentui_core.models.failures import ProviderError
from gentui_core.protocol.wire import to_json, to_wire
from gentui_core.text import count
from uv_agent.config.load import Route
from uv_agent.engine import approval
from uv_agent.engine.engine import Engine
from uv_agent.engine.reporter import Reporter
from uv_agent.engine.requester import Requester
from uv_agent.engine.services import HostServices
from uv_agent.engine.tool import read_call
from uv_agent.providers.endings import not_run
from uv_agent.runner.run import Run
from uv_agent.runner.script import BadCall, Script
from uv_agent.sandbox import telling
from uv_agent.sandbox.confinement import Confinement
from uv_agent.sandbox.status import SandboxStatus
from uv_agent.spans import SpanScope
from uv_agent.threads.history import close_abandoned_calls
from uv_agent.threads.records import Answer, Call, Failure, MessageRecord, Pause, Result, User
from uv_agent.threads.store import StoredThread
from uv_agent.undo.tracker import Tracker
from uv_agent.workspace.context import read_context
from uv_agent.workspace.project import describe_project


class TurnRunner:
    """Runs one turn in a thread whose lock is held."""

    def __init__(
        self,
        engine: Engine,
        thread: StoredThread,
        route: Route,
        report: Reporter,
        workspace: Path,
        depth: int,
        usage: list[ag.TokenUsage],
        spans: SpanScope,
        *,
        nested: bool = False,
        later: approval.LaterScripts = "auto",
    ) -> None:
        self.thread = thread
        self.route = route
        self.report = report
        self.depth = depth
        self.interrupt: ag.Interrupt | None = None
        """The question at which the turn has paused."""
        self.answer = ""
        """The text of the model's latest reply."""
        self._engine = engine
        self._workspace = workspace
        self._usage = usage
        """Gets one entry for each request, nested agents' and the summariser's included."""
        self._spans = spans
        self._script_spans = spans
        """Inside the span of the latest script, which is the one that can start a nested agent."""
        self._nested = nested
        self._later = later
        """A turn that began by asking goes on so, even if it is answered in a process that would not ask."""
        self._resumed = False
        self._requester = Requester(engine, thread, route, report, workspace, usage, spans, self._update_context)
        self._project = ""
        """Read once in a turn, since results already name the files that change."""
        # What a nested agent changes is part of the script that started it.
        self._tracker = None if nested else Tracker(engine.snapshots, thread, self._warn_once)

    async def run(self, messages: Sequence[MessageRecord], resume: Sequence[ag.ResumeEntry] = ()) -> None:
        """Run the turn until it is done or has paused.

        However this ends, each call in the thread has a result, but for those that wait on `interrupt`.
        """
        answers = self._take_answer(resume)
        if answers:
            self._resumed = True
        else:
            close_abandoned_calls(self.thread)
        try:
            if self._tracker and not self._resumed:
                await self._tracker.before_turn()
            await self._loop(messages, answers)
        except BaseException as error:
            for call in self.thread.open_calls():
                self._add_result(Result.of_error(call, "Not run: the turn ended first."))
            if isinstance(error, GentuiError):
                self.thread.append(Failure(message=str(error)))
            raise
        finally:
            # A pause is open only while it is the last record.
            if not self.interrupt:
                await self._add_tally()

    async def run_nested(self, prompt: str, thread: StoredThread, route: Route, report: Reporter, folder: Path) -> str:
        """Run a nested agent's turn, and return its answer."""
        with self._script_spans.open("agent", "ask") as span:
            turn = TurnRunner(
                self._engine,
                thread,
                route,
                report,
                folder,
                self.depth + 1,
                self._usage,
                self._spans.inside(span),
                nested=True,
                later=self._later,
            )
            await turn.run([User(text=prompt)])
        return turn.answer

    async def _loop(self, messages: Sequence[MessageRecord], answers: dict[str, ag.ResumeEntry]) -> None:
        """Finish the calls that a pause left open. Then ask the model and run its calls, in turns."""
        rounds = self._engine.config.settings.runtime.max_agent_rounds
        inbox = self._engine.inbox(self.thread.id)
        await self._run_calls(answers)
        if self.interrupt:
            inbox.extend(messages)
            return
        await self._add_context_and_messages(messages)
        for step in range(rounds):
            if step > 0:
                await self._update_context()
            self._add_queued_messages()
            reply = await self._requester.next_reply()
            self.answer = reply.text
            if not reply.calls and not reply.text.strip():
                # After work has been done, some models have nothing to add. Before it, the request went unanswered.
                if step == 0 and not self._resumed:
                    raise ProviderError("The model gave an empty reply", fix="Send it again, or try another level.")
                self.report.notice("The model ended the turn without a reply.", "warning")
            await self._run_calls({})
            if self.interrupt:
                return
            if not reply.calls and not inbox.messages:
                return
        raise GentuiError(
            f"Stopped after {count(rounds, 'step')} in one turn",
            fix='Say "continue" to go on, or raise runtime.max_agent_rounds.',
        )

    async def _add_context_and_messages(self, messages: Sequence[MessageRecord]) -> None:
        """Tell the model of the workspace, and then store the turn's messages. A stop meanwhile does not lose them."""
        try:
            self._project = await asyncio.to_thread(describe_project, self._workspace)
            await self._update_context()
        finally:
            for record in messages:
                self.thread.append(record)

    def _take_answer(self, resume: Sequence[ag.ResumeEntry]) -> dict[str, ag.ResumeEntry]:
        """Store the answer to the open pause, and return it by call id.

        Storing it closes the pause, so it cannot be used twice.
        """
        if not resume:
            return {}
        pause = self.thread.open_pause
        answered_ids = [entry.interrupt_id for entry in resume]
        if pause is None or answered_ids != [pause.interrupt["id"]]:
            raise UsageError("This thread is not waiting for that answer", "Nothing was run.", "Send a new message.")
        self.thread.append(Answer(entry=to_wire(resume[0])))
        self._later = approval.later_scripts(pause)
        return {pause.call_id: resume[0]}

    def _add_queued_messages(self) -> None:
        for queued in self._engine.inbox(self.thread.id).take():
            record = queued.model_copy(update={"text": self._engine.scrub(queued.text)})
            self.thread.append(record)
            self.report.record_added(record)

    async def _add_tally(self) -> None:
        if self._tracker is None:
            return
        if tally := await self._tracker.after_turn():
            self.report.record_added(tally)

    def _warn(self, warning: str) -> None:
        self.report.notice(warning, "warning")

    def _warn_once(self, warning: str) -> None:
        if self._engine.new_warnings([warning]):
            self._warn(warning)

    async def _update_context(self) -> None:
        """Tell the model of the project, and of rules, skills and servers that are new to it, or have changed."""
        context = await asyncio.to_thread(read_context, self._workspace, self._engine.config.script_variables())
        sandbox = await asyncio.to_thread(self._engine.sandbox.status)
        for warning in [*context.warnings, *telling.warnings_for(sandbox)]:
            self._warn_once(warning)
        visible = self.thread.context_digests(since_compaction=True)
        last_told = self.thread.context_digests(since_compaction=False)
        limits = telling.for_model(sandbox, self._engine.sandbox.writable_roots(sandbox.mode))
        if update := context.update(self._project, visible, last_told, limits):
            self.thread.append(update.model_copy(update={"text": self._engine.scrub(update.text)}))

    async def _run_calls(self, answers: dict[str, ag.ResumeEntry]) -> None:
        """Run the open calls until one needs approval. They go in order, since one often needs another's files."""
        reply = self.thread.last_reply()
        for call in self.thread.open_calls():
            try:
                if reply and reply.cut_short:  # An earlier release could pause at such a call.
                    raise BadCall(not_run(reply))
                asked = read_call(call, self._engine.runs, self._engine.config.settings.runner)
                # Read once, so that the script runs under the sandbox that decided whether to ask.
                sandbox = await asyncio.to_thread(self._engine.sandbox.status)
                script = self._approve_or_pause(call, asked, answers.get(call.id), sandbox)
                if script is None:
                    return
                if self._tracker:
                    await self._tracker.before_script()
                try:
                    await self._run_traced_script(call, script, sandbox, edited=script.code != asked.code)
                finally:
                    # A script that is stopped may have changed files too.
                    if self._tracker and (changes := await self._tracker.after_script()):
                        self.report.script_changed(call, changes)
            except BadCall as error:
                self._add_result(Result.of_error(call, str(error)))

    def _asks_about_every_script(self, sandbox: SandboxStatus) -> bool:
        if self._later == "approved":
            return False
        if sandbox.asks_instead:
            return True
        if self._engine.chosen_approval:
            return self._engine.chosen_approval != "auto"
        return self._later == "ask" or self._engine.approval != "auto"

    def _approve_or_pause(
        self, call: Call, script: Script, answer: ag.ResumeEntry | None, sandbox: SandboxStatus
    ) -> Script | None:
        """Return what may run for a call, or else pause to ask and return None. A refusal raises BadCall."""
        asks = self._asks_about_every_script(sandbox)
        if answer is None and not asks and not script.unsandboxed:
            return script
        if self._nested:
            raise BadCall("Not run: it needs approval, which a nested agent cannot ask for.")
        settings = self._engine.config.settings.runner
        question = approval.question(call, script, settings, sandbox, "ask" if asks else self._later)
        if answer is not None:
            allowed = approval.approved(script, answer, self._engine.runs, settings)
            # A no always holds. A yes is asked for again if what would run has changed since it was shown.
            if approval.is_answered_by(question, answer):
                if approval.covers_rest_of_turn(script, answer):
                    self._later = "approved"
                return allowed
        self.thread.append(Pause(call_id=call.id, interrupt=to_wire(question)))
        self.interrupt = question
        return None

    async def _run_traced_script(self, call: Call, script: Script, sandbox: SandboxStatus, *, edited: bool) -> None:
        with self._spans.open("tool", call.name, lambda: {"call_id": call.id}) as span:
            self._script_spans = self._spans.inside(span)
            outcome = await self._run_script(call, script, sandbox, edited=edited)
            span.end(error=_script_failure(outcome))

    async def _run_script(self, call: Call, script: Script, sandbox: SandboxStatus, *, edited: bool) -> dict[str, Any]:
        """Run a script and return its result. That is stored even if the turn is stopped meanwhile."""
        config = self._engine.config
        # At about four characters to a token, two full streams then take a quarter of the window.
        limit = min(config.settings.runner.max_output_bytes, self.route.model.context_window_tokens // 2)
        confinement = Confinement() if script.unsandboxed else self._engine.sandbox.confinement(sandbox)
        run = Run(script, self._engine.runs, config, self._workspace, limit, confinement)
        services = HostServices(self._engine, self, call, confinement)
        extra: dict[str, Any] = {}
        if script.unsandboxed and sandbox.holds:
            extra["unsandboxed"] = self._engine.scrub(script.unsandboxed)
        if edited:
            extra["edited_by_user"] = script.code
        self.report.run_started(call, run.id, script.id)
        try:
            await run.execute(
                thread_id=self.thread.id,
                depth=self.depth,
                on_output=lambda text: self.report.output(call, text),
                on_install=lambda dependencies: self.report.installing(call, dependencies),
                on_event=lambda event: self.report.script_event(call, event),
                handle=services.handle,
            )
        except (BadCall, OSError) as error:
            extra["error"] = str(error)
        finally:
            outcome = run.result() | extra
            failed = outcome["returncode"] != 0
            result = Result(
                call_id=call.id,
                content=to_json(outcome),
                failed=failed,
                images=services.images,
                excerpts=run.excerpts(),
            )
            self._add_result(result)
        return outcome

    def _add_result(self, result: Result) -> None:
        self.thread.append(result)
        self.report.result(result)


def _script_failure(outcome: dict[str, Any]) -> str | None:
    """Say why a script failed, or return None if it did not."""
    if "error" in outcome:
        return str(outcome["error"])
    if outcome["timed_out"]:
        return "The script ran out of time."
    if outcome["returncode"] != 0:
        return f"Exit code {outcome['returncode']}."
    return None
