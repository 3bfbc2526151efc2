"""The shape of a results file. Its keys are promised for good, and its texts hold no known secret."""

from __future__ import annotations

from typing import Any, Literal, NotRequired, TypeAlias

from typing_extensions import TypedDict

FORMAT = "gentui-results"
VERSION = 1

AttemptStatus: TypeAlias = Literal["passed", "failed", "error"]
"""`error`: a judge, a simulated user or a Python check gave no usable answer, so nothing is known of the agent."""
TestStatus: TypeAlias = Literal["passed", "failed", "error", "unfinished"]
CheckStatus: TypeAlias = Literal["passed", "failed", "error", "skipped"]
ChangeKind: TypeAlias = Literal["broke", "fixed", "noise", "same", "unknown", "added", "removed"]
"""`noise`: the pass rates differ by no more than chance explains. `unknown`: one side has no verdict."""


class UsageData(TypedDict):
    """What no one reported is None, and so is a cost with an unknown price in it. A cost is in US dollars."""

    inputTokens: int | None
    outputTokens: int | None
    cachedTokens: int | None
    reasoningTokens: int | None
    cost: float | None


class CheckData(TypedDict):
    turn: int
    """With a simulated user it is 1, here and in a judgement, and stands for the whole conversation."""
    line: int
    kind: str
    """Its key under `expect`, `fill` or `press` if that could not be done, or `run` for what every turn must do."""
    status: CheckStatus
    expected: str
    happened: str
    """Empty for an exact check that passed. For a criterion, it is the judge's reason."""


class VerdictData(TypedDict):
    criterion: str
    verdict: Literal["pass", "fail", "unsure"]
    reason: str


class JudgementData(TypedDict):
    turn: int
    target: str
    model: str | None
    prompt: str
    reply: str
    verdicts: list[VerdictData]
    error: str | None
    """Why there are no verdicts."""
    seconds: float
    usage: UsageData


class SimulatedUserData(TypedDict):
    goal: str
    target: str
    model: str | None
    prompt: str
    usage: UsageData


class EntryData(TypedDict):
    """One thing in a conversation. Its `type` says which of the optional keys it has."""

    type: Literal["message", "tool", "question", "notice"]
    turn: int
    agent: NotRequired[str]
    """The sub-agent that it belongs to."""
    role: NotRequired[str]
    """Of a message: user, assistant, reasoning and so on. It is `surface` for what a surface showed."""
    surface: NotRequired[str]
    """The id of that surface."""
    text: NotRequired[str]
    """Of a message, a question or a notice."""
    files: NotRequired[list[str]]
    """A label for each file in a message or a tool's result."""
    name: NotRequired[str]
    arguments: NotRequired[str]
    result: NotRequired[str | None]
    status: NotRequired[str]
    traceback: NotRequired[str]
    """These five are a tool call's."""
    answer: NotRequired[str | None]
    """Of a question. None if it was left open."""
    level: NotRequired[str]
    """Of a notice: info, warning or error."""


class AttemptData(TypedDict):
    number: int
    status: AttemptStatus
    seconds: float
    """The agent's time, without that of a judge or a simulated user. So is `usage`."""
    usage: UsageData
    checks: list[CheckData]
    warnings: list[str]
    toolFailed: NotRequired[bool]
    """Whether one of the warnings is about a tool that failed."""
    judgements: list[JudgementData]
    simulatedUser: SimulatedUserData | None
    printed: list[str]
    recording: str | None
    conversation: list[EntryData]
    trace: list[dict[str, Any]]
    """The spans, as `gentui run --json` gives them."""


class RowData(TypedDict):
    number: int
    cells: dict[str, Any]


class TestData(TypedDict):
    id: str
    """The same in every run, also if rows or tests are added before it."""
    name: str
    """It names the row, if there is one."""
    file: str
    line: int
    row: RowData | None
    target: str
    status: TestStatus
    attempts: list[AttemptData]


class TotalsData(TypedDict):
    tests: int
    passed: int
    failed: int
    errors: int
    unfinished: int
    seconds: float
    """The sum over all attempts, as `usage` is."""
    usage: UsageData
    judgeUsage: UsageData
    """That of judges and simulated users."""


class SideData(TypedDict):
    """The results on one target, or on the suites' own targets."""

    label: str
    totals: TotalsData
    tests: list[TestData]


class CountsData(TypedDict):
    """How the attempts at one test ended on one side."""

    id: str
    status: TestStatus
    passed: int
    failed: int
    errors: int


class ChangeData(TypedDict):
    name: str
    change: ChangeKind
    before: CountsData | None
    after: CountsData | None


class FigureData(TypedDict):
    """The sum of each test's mean for an attempt, over the tests that both sides finished."""

    before: float | None
    after: float | None


class ComparisonData(TypedDict):
    """From the baseline to this run, or from A to B."""

    before: str
    after: str
    changes: list[ChangeData]
    """One for each test of either side."""
    seconds: FigureData
    tokens: FigureData
    cost: FigureData


class ResultsData(SideData):
    format: str
    version: int
    gentui: str
    started: str
    """In ISO 8601, in UTC."""
    seconds: float
    """From the start of the run to its end."""
    repeat: int
    passRate: float
    minPass: float
    ok: bool
    vs: NotRequired[SideData]
    """Side B. The top level is side A."""
    comparison: NotRequired[ComparisonData]
