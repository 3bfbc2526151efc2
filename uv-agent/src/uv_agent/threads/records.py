"""The lines of a thread file. docs/uv-agent/formats.md describes them; what is stored must open for good."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter

from gentui_core.models.reply import Call as Call
from gentui_core.models.reply import Usage as Usage
from gentui_core.protocol.wire import to_json
from uv_agent.paths import timestamp
from uv_agent.threads.change_records import Changes as Changes
from uv_agent.threads.change_records import FileChange as FileChange
from uv_agent.threads.change_records import FileState as FileState
from uv_agent.threads.change_records import FileTally as FileTally
from uv_agent.threads.change_records import Reversal as Reversal
from uv_agent.threads.change_records import Tally as Tally
from uv_agent.threads.entry import Entry as Entry

VERSION = 1


class Header(BaseModel):
    """The first line of the file."""

    type: Literal["thread"] = "thread"
    version: int = VERSION
    id: str
    at: str = Field(default_factory=timestamp)
    title: str = ""
    workspace: str = ""
    parent: str | None = None
    """The thread whose script started this one."""


class Image(BaseModel):
    file: str
    """A name in `attachments/`."""
    media_type: str
    source: str
    note: str = ""


class UsedLevel(BaseModel):
    """A level, and what it stood for at the time. What is not known is empty."""

    level: str
    origin: str = ""
    host: str = ""


class UserCommand(BaseModel):
    """A shell command that the user ran with `!`."""

    line: str
    output: str
    """Its start and its end, as it was printed."""
    exit_code: int | None = None
    """None if the user stopped it."""


class User(Entry):
    type: Literal["user"] = "user"
    text: str
    queued: bool = False
    """It joined a turn that was going on."""
    sent_to: UsedLevel | None = None
    """The level of the turn that it began."""


class Note(Entry):
    """Something that the host tells the model."""

    type: Literal["note"] = "note"
    text: str
    command: UserCommand | None = None
    """What the text tells of, for the screen."""


class LeftOut(BaseModel):
    """What one model's requests go without, since its provider would not take it. The thread keeps all of it."""

    native: list[str] = []
    """The ids of replies that are converted, as if they had come by another route."""
    images: dict[str, str] = {}
    """The source of each image, under its result's id and its index there."""
    texts: dict[str, int] = {}
    """How many characters of a record are sent, by its id."""
    stale_thinking: bool = False
    """The provider checks that nothing before a thinking block has changed."""

    def joined(self, later: LeftOut) -> LeftOut:
        return LeftOut(
            native=list(dict.fromkeys(self.native + later.native)),
            images=self.images | later.images,
            texts=self.texts | later.texts,
            stale_thinking=self.stale_thinking or later.stale_thinking,
        )

    def withholds(self, record: Entry) -> bool:
        return self.texts.get(record.id) == 0


class Reply(Entry):
    type: Literal["reply"] = "reply"
    text: str = ""
    reasoning: str = ""
    calls: list[Call] = Field(default_factory=list)
    level: str = ""
    origin: str = ""
    native: list[dict[str, Any]] = Field(default_factory=list)
    """The reply in the provider's own form, with its private reasoning. Only `origin` gets it back."""
    usage: Usage | None = None
    turn_cost: float | None = None
    """What the whole turn has cost so far, in US dollars. It is stored only under `runtime.max_cost`."""
    cut_short: str | None = None
    """Why the reply ended early. Its calls never run."""
    explanation: str = Field(default="", exclude=True)
    """The provider's words on a refusal. They are stored in the turn's `Failure`."""
    prefix: str | None = None
    """A digest of the request that it answered, to which its thinking is bound."""
    left_out: LeftOut | None = None
    """What `origin` goes without from here on, beside what earlier replies name."""

    @property
    def paused(self) -> bool:
        """The provider will go on with this reply if it is sent back as it is."""
        return self.cut_short in ("pause_turn", "compaction")


class Result(Entry):
    """How one call ended. `result_text.py` writes it for the model."""

    type: Literal["result"] = "result"
    call_id: str
    content: str
    failed: bool = False
    images: list[Image] = Field(default_factory=list)
    excerpts: dict[str, str] | None = None
    """What the model reads in place of a stream that `content` has cut, by the stream's name."""

    @classmethod
    def of_error(cls, call: Call, why: str) -> Result:
        """Make the result of a call that was not run."""
        return cls(call_id=call.id, content=to_json({"error": why}), failed=True)


class ContextUpdate(Entry):
    """The rules, skills and MCP servers that are new to the model, or have changed."""

    type: Literal["context"] = "context"
    text: str
    digests: dict[str, str]
    """Each section in force after this update."""


class Compaction(Entry):
    """A summary that takes the place of earlier records in the model's input."""

    type: Literal["compaction"] = "compaction"
    summary: str
    kept: list[str]
    """The ids of earlier records that the model still gets whole."""


class Pause(Entry):
    """The turn waits for an answer. It is open only while it is the last record."""

    type: Literal["pause"] = "pause"
    call_id: str
    interrupt: dict[str, Any]


class Answer(Entry):
    """The user's answer to a pause, as an AG-UI resume entry."""

    type: Literal["answer"] = "answer"
    entry: dict[str, Any]


class Failure(Entry):
    """A turn's error, for whoever opens the thread later. The model does not get it."""

    type: Literal["failure"] = "failure"
    message: str


MessageRecord = User | Note | Reply
Record = (
    User | Note | Reply | Result | ContextUpdate | Compaction | Pause | Answer | Failure | Changes | Tally | Reversal
)
RECORD: TypeAdapter[Record] = TypeAdapter(Annotated[Record, Field(discriminator="type")])
