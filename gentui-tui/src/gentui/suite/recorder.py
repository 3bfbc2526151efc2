"""Records the conversation of an attempt that did not pass."""

from __future__ import annotations

import hashlib
import re
import time
from contextlib import closing
from pathlib import Path

from ag_ui.core import RunAgentInput

from gentui.credentials import credentials_in
from gentui.suite.plan import Plan
from gentui.targets import identity
from gentui_core import Observer, UsageError
from gentui_core.conversation.records import NewThread, Record
from gentui_core.journal.scrub import secrets_sent
from gentui_core.journal.writer import Journal

_LONGEST_SLUG = 40
_DIGEST_LENGTH = 10


def recording_name(plan: Plan, number: int) -> str:
    """Return the name of an attempt's recording.

    The test's next failure takes the same name, so the folder does not grow with every run.
    """
    case = plan.case
    words = re.findall(r"[a-z0-9]+", case.base_name.lower())
    slug = "-".join(words)[:_LONGEST_SLUG] or "test"
    place = f"{case.path.resolve()}:{case.key}:{plan.side}:{identity(plan.agent.config)}"
    digest = hashlib.sha256(place.encode("utf-8", "surrogatepass")).hexdigest()[:_DIGEST_LENGTH]
    return f"{slug}-{digest}-{number}.jsonl"


class Recorder(Observer):
    """Keeps a conversation's records in memory, since they are only written if it fails."""

    def __init__(self, thread_id: str) -> None:
        self._records: list[Record] = [NewThread(t=time.time(), thread_id=thread_id)]
        self.secrets: set[str] = set()
        """The credentials that were among the props, the context and the state."""

    def request(self, input: RunAgentInput) -> None:
        self.secrets.update(secrets_sent(input), credentials_in(input.state))

    def record(self, record: Record) -> None:
        self._records.append(record)

    def write(self, path: Path, plan: Plan) -> str:
        """Write the records to `path`, in place of what is there. Return why that failed, or "" if it did not."""
        config = plan.agent.config
        errors: list[OSError] = []
        try:
            path.unlink(missing_ok=True)
            secrets = [*plan.secrets, *self.secrets]
            journal = Journal(
                path, target=identity(config), secrets=secrets, prompts=config.trace, on_error=errors.append
            )
            with closing(journal):
                for record in self._records:
                    journal.record(record)
        except OSError as error:
            errors.append(error)
        except UsageError as error:
            return f"{error.title}: {error.detail}"
        return f"Cannot write {path}: {errors[-1].strerror}" if errors else ""
