"""The examples of docs/guides/other-frameworks.md, with the real frameworks and a scripted model."""

import shutil

import pytest

from tests.hosting.environments import PROJECTS, Project, environment_with, needs_index
from tests.hosting.helpers import eventually, gentui, say, shown, write
from tests.packaging.workspace import ROOT, blocks
from tests.strands.helpers import Recorder, until

pytestmark = needs_index

PAGE = "docs/guides/other-frameworks.md"

LLAMAINDEX_AGENT = """
import scenario
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.base.llms.types import ChatMessage, ChatResponse, TextBlock, ToolCallBlock
from llama_index.core.llms.mock import MockFunctionCallingLLM

def read(messages):
    for message in messages:
        if message.content:
            yield "result" if message.role == "tool" else message.role.value, message.content
        yield from (("call", block.tool_name) for block in message.blocks if isinstance(block, ToolCallBlock))

async def stream(turn):
    blocks = [ToolCallBlock(tool_call_id=c.id, tool_name=c.name, tool_kwargs=c.arguments) for c in turn.calls]
    message = ChatMessage(role="assistant", blocks=[TextBlock(text="".join(turn.texts)), *blocks])
    for text in turn.texts or [""]:
        yield ChatResponse(message=message, delta=text)
    if turn.hangs:
        await scenario.hang()

class Scripted(MockFunctionCallingLLM):
    async def astream_chat(self, messages, **options):
        return stream(scenario.turn(list(read(messages)), ["multiply"]))

agent = FunctionAgent(llm=Scripted(), tools=[scenario.multiply])
"""

CREW = """
import re

from crewai import Agent, BaseLLM, Crew, Task

class Scripted(BaseLLM):
    def call(self, messages, *arguments, **options):
        topics = re.findall(r"Write about (\\w+)", str(messages))
        if "failure" in topics:
            raise RuntimeError("scripted model failure")
        return f"Final Answer: All about {' and '.join(topics)}."

writer = Agent(role="Writer", goal="Write", backstory="A writer.", llm=Scripted(model="scripted"))
task = Task(description="Write about {topic}.", expected_output="One line.", agent=writer)
crew = Crew(agents=[writer], tasks=[task])
"""


@pytest.fixture
def project_with(shared, tmp_path):
    def make(framework, requirement, file, source):
        (example,) = [block for block in blocks(ROOT / PAGE, "python") if f"from {file} import" in block]
        assert requirement.partition("==")[2] in (ROOT / PAGE).read_text()
        write(tmp_path / "chat.py", example)
        write(tmp_path / f"{file}.py", source)
        shutil.copy(PROJECTS / "scenario.py", tmp_path)
        (tmp_path / ".venv").symlink_to(environment_with([requirement], shared))
        return Project(framework, tmp_path)

    return make


@pytest.fixture
def llamaindex(project_with):
    return project_with("llamaindex", "llama-index-core==0.14.26", "agent", LLAMAINDEX_AGENT)


@pytest.fixture
def crewai(project_with, monkeypatch):
    monkeypatch.setenv("CREWAI_TRACING_ENABLED", "false")
    monkeypatch.setenv("OTEL_SDK_DISABLED", "true")
    return project_with("crewai", "crewai==1.15.44", "crew", CREW)


async def test_the_llamaindex_example(llamaindex, host):
    session = host(llamaindex.target("chat.py"))
    seen = Recorder(session)
    assert await say(session, "hello") == "Hello, world!"
    assert [event.delta for event in seen.events if event.type == "TEXT_MESSAGE_CONTENT"][:2] == ["Hello", ", "]
    assert await say(session, "tool") == "Result: 5250"
    assert await say(session, "count") == "3"
    assert "scripted model failure" in str((await session.send("fail")).error)

    running = session.send("slow")
    await until(session, lambda: shown(session) == ["Thinking about it"])
    await eventually(lambda: "hanging" in llamaindex.log())
    session.stop()
    assert (await running).status == "stopped"
    await eventually(lambda: llamaindex.log() == ["multiplied", "hanging", "cancelled"])
    assert await say(session, "hello") == "Hello, world!"

    session.new_thread()
    assert await say(session, "count") == "1"


async def test_the_crewai_example(crewai, host):
    session = host(crewai.target("chat.py"))
    assert await say(session, "owls") == "All about owls."
    assert "scripted model failure" in str((await session.send("failure")).error)
    assert await say(session, "bees") == "All about bees."


@pytest.mark.parametrize(
    ("framework", "file", "named"),
    [("llamaindex", "agent.py", "LlamaIndex's FunctionAgent"), ("crewai", "crew.py", "CrewAI's Crew")],
)
def test_the_error_for_the_bare_object_points_to_the_page(request, framework, file, named):
    project = request.getfixturevalue(framework)
    done = gentui("run", project.target(file), "-m", "hello")
    assert done.returncode != 0
    message = " ".join(done.stderr.split())
    assert named in message
    assert PAGE in message
    assert "Traceback" not in message
