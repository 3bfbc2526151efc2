import asyncio

from strands import tool

from gentui_core import Answer, Message, Notice, Observer, Subagent, ToolCall


@tool
def multiply(a: float, b: float) -> float:
    """Multiply two numbers."""
    return a * b


def items(session, kind):
    return [item for item in session.conversation.items if isinstance(item, kind)]


def replies(session, role="assistant"):
    return [item.text for item in items(session, Message) if item.role == role and item.owner is None]


def cards(session):
    return [(call.name, call.status, call.result_text) for call in items(session, ToolCall)]


def notices(session):
    return [notice.text for notice in items(session, Notice)]


def subagents(session):
    return [(agent.name, agent.status) for agent in items(session, Subagent)]


async def answer(session, *answers):
    for question, given in zip(session.questions, answers, strict=True):
        session.answer(question, Answer(given) if isinstance(given, str) else given)
    return await session.resume()


async def until(session, condition):
    changed = asyncio.Event()

    class Waiter(Observer):
        def changed(self, item):
            changed.set()

    forget = session.observe(Waiter())
    async with asyncio.timeout(60):
        while not condition():
            await changed.wait()
            changed.clear()
    forget()


class Recorder(Observer):
    def __init__(self, session):
        self.events, self.records, self.inputs = [], [], []
        session.observe(self)

    def event(self, event):
        self.events.append(event)

    def record(self, record):
        self.records.append(record)

    def request(self, input):
        self.inputs.append(input)

    def traces(self, source):
        return [record.text for record in self.records if getattr(record, "source", None) == source]
