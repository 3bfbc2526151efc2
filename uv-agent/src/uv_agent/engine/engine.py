"""What the turns in one workspace share."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from gentui_core.protocol.wire import to_json
from gentui_core.redact import scrub
from uv_agent.config.load import Config, Route
from uv_agent.config.schema import Approval, SandboxMode
from uv_agent.engine.budget import ContextUse, context_use, estimate_text
from uv_agent.engine.prompt import system_prompt
from uv_agent.engine.tool import RUN_PYTHON
from uv_agent.images.store import ImageStore
from uv_agent.paths import project_state
from uv_agent.providers.models import Models
from uv_agent.runner.processes import BackgroundProcesses
from uv_agent.runner.store import RunStore
from uv_agent.sandbox.sandbox import Sandbox
from uv_agent.threads.records import MessageRecord, User
from uv_agent.threads.store import StoredThread, ThreadStore, stored_id
from uv_agent.undo.snapshots import Snapshots


class Inbox:
    """What waits for the model's next step in one thread. A running turn does not end while a message waits."""

    def __init__(self) -> None:
        self._waiting: list[MessageRecord] = []

    def add_message(self, text: str) -> None:
        """Queue a message from the user."""
        self._waiting.append(User(text=text, queued=True))

    def extend(self, records: Iterable[MessageRecord]) -> None:
        self._waiting += records

    @property
    def messages(self) -> list[str]:
        return [record.text for record in self._waiting if isinstance(record, User)]

    def take(self) -> list[MessageRecord]:
        """Empty the inbox, and return what was in it."""
        taken = self._waiting
        self._waiting = []
        return taken


class Engine:
    """Holds one workspace's config, stores and connections.

    The config, the level and the approval mode may be changed at any time. A running turn keeps its level.
    """

    def __init__(
        self,
        workspace: Path,
        config: Config,
        *,
        level: str | None = None,
        approval: Approval | None = None,
        sandbox: SandboxMode | None = None,
    ) -> None:
        self.workspace = workspace.resolve()
        self.config = config
        self.level = level
        self.chosen_approval = approval
        self.project = project_state(self.workspace)
        self.threads = ThreadStore(self.project)
        self.runs = RunStore(self.project)
        self.images = ImageStore(self.project)
        self.snapshots = Snapshots(self.workspace, self.project / "snapshots")
        self.models = Models()
        self.sandbox = Sandbox(self.workspace, lambda: self.config, sandbox)
        self.processes = BackgroundProcesses()
        # A script can also start the `uv-agent` command itself, which must not escape the nesting limit.
        depth = os.environ.get("UV_AGENT_DEPTH", "")
        self.depth = int(depth) if depth.isdecimal() else 0
        self._inboxes: dict[str, Inbox] = defaultdict(Inbox)
        self._warned: set[str] = set()

    async def aclose(self) -> None:
        """Stop the background processes, remove the sandbox's temp folder and close the connections."""
        await self.processes.aclose()
        await self.sandbox.aclose()
        await self.models.aclose()

    def use_config(self, config: Config) -> None:
        """Take a config that has been read again. A chosen level that it no longer has is forgotten."""
        self.config = config
        if self.level not in config.settings.levels:
            self.level = None

    def choose_level(self, level: str | None) -> None:
        """Use a level in place of the config's default. None goes back to that."""
        self.level = level

    def choose_approval(self, approval: Approval | None) -> None:
        """Use an approval mode in place of the config's. None goes back to that."""
        self.chosen_approval = approval

    def flags_to_resume(self, thread_id: str) -> str:
        """Return the flags that go on with a thread, for a command that the user is told to run.

        That command must not be one that stops asking, or that leaves the sandbox.
        """
        flags = f"--thread {thread_id}"
        if self.chosen_approval == "ask":
            flags += " --approval ask"
        if self.sandbox.chosen in ("workspace", "read-only"):
            flags += f" --sandbox {self.sandbox.chosen}"
        return flags

    @property
    def approval(self) -> Approval:
        return self.chosen_approval or self.config.settings.runner.approval

    def inbox(self, thread_id: str) -> Inbox:
        return self._inboxes[stored_id(thread_id)]

    def system_prompt(self, workspace: Path) -> str:
        return system_prompt(workspace, list(self.config.settings.levels))

    def fixed_tokens(self) -> int:
        """Estimate what every request holds: the system prompt and the tool's definition."""
        return estimate_text(self.system_prompt(self.workspace) + to_json(vars(RUN_PYTHON)))

    def context_use(self, thread: StoredThread, route: Route) -> ContextUse:
        return context_use(thread, self.fixed_tokens(), route.model.context_window_tokens)

    def scrub(self, text: str) -> str:
        """Remove the providers' credentials from a text."""
        return scrub(text, self.config.secrets())

    def new_warnings(self, warnings: Iterable[str]) -> list[str]:
        """Return the warnings that have not been given yet, and note them as given. Their causes recur at each step."""
        new = [warning for warning in warnings if warning not in self._warned]
        self._warned.update(new)
        return new
