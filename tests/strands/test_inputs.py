"""What is particular to Strands in taking state, context, props and files. tests/hosting has the rest."""

import pytest
from ag_ui.core import RunAgentInput, UserMessage
from strands import Agent, ToolContext, tool
from strands.models.anthropic import AnthropicModel
from strands.models.ollama import OllamaModel
from strands.models.openai import OpenAIModel

from gentui_core import Attachment, Notice
from gentui_strands import StrandsAGUIAdapter
from tests.strands.helpers import Recorder, items, replies
from tests.strands.test_teams import node, team
from tests.support.strands_model import Call, Gate, ScriptedModel, echo, results, said

IMAGE = Attachment("dot.png", "image/png", b"dot")
PDF = Attachment("Q3 report.v2.pdf", "application/pdf", b"%PDF")
SOUND = Attachment("hello.wav", "audio/wav", b"RIFF")
TEXT = Attachment("notes.md", "text/markdown", b"tea")


@tool(context=True)
def look(tool_context: ToolContext) -> str:
    """Look."""
    return f"{tool_context.invocation_state.get('customer')} {tool_context.agent.state.get('agui_context')}"


@tool(context=True)
def count(tool_context: ToolContext) -> str:
    """Count."""
    state = tool_context.agent.state
    state.set("count", (state.get("count") or 0) + 1)
    return str(state.get("count"))


def calling(name):
    return lambda messages: echo(messages) if results(messages) else Call(name)


def lost(session):
    warnings = [notice.text for notice in items(session, Notice) if notice.level == "warning"]
    return [text.partition(" did not reach")[0] for text in warnings]


@pytest.mark.parametrize("kind", ["graph", "swarm"])
async def test_each_node_of_a_team_gets_the_props_the_context_and_the_files(chat, kind):
    second = node("second", calling("look"), tools=[look])
    root = team(kind, second)
    session = chat(root, state={"tier": "gold"}, context={"Page": "home"}, forwarded_props={"customer": "u-42"})
    for _ in range(2):
        assert (await session.send("See", attachments=[IMAGE])).status == "success"
    assert replies(session)[-1] == "u-42 [{'description': 'Page', 'value': 'home'}]"
    for agent in (root.nodes["first"].executor, second):
        (message,) = agent.model.seen[0]
        assert said([message])[0].startswith("Context provided by the application:\n- Page: home\n\n")
        assert {"image": {"format": "png", "source": {"bytes": b"dot"}}} in message["content"]
    assert lost(session) == ["The state"]

    await session.retry()
    assert lost(session)[-2:] == ["The earlier messages", "The state"]


async def test_a_subagents_tools_get_the_inputs_and_no_secret_reaches_the_inspector(chat):
    expert = node("expert", calling("look"), tools=[look])
    agent = Agent(model=ScriptedModel(Call("expert", {"input": "Look"}), echo), tools=[expert.as_tool()])
    props = {"customer": "u-42", "api_key": "very-secret", "model": "large", "result": 1, "event": {}}
    session = chat(agent, context={"Page": "home"}, forwarded_props=props)
    seen = Recorder(session)
    await session.send("Go")
    assert replies(session)[-1].strip() == "u-42 [{'description': 'Page', 'value': 'home'}]"
    assert said(expert.model.seen[0]) == ["Look"]
    assert said(agent.messages) == ["Go"]
    assert lost(session) == ['"model" in the props']
    assert "u-42" in "".join(seen.traces("strands"))
    assert "very-secret" not in "".join(seen.traces("strands"))


@pytest.mark.parametrize(
    ("model", "kinds", "refused"),
    [
        (OllamaModel("http://127.0.0.1:1", model_id="mine"), ["image", "text", "text", "text"], [PDF, SOUND]),
        (OpenAIModel(model_id="mine"), ["image", "document", "text", "text"], [SOUND]),
        (AnthropicModel(model_id="mine", max_tokens=9), ["image", "document", "text", "document"], [SOUND]),
    ],
    ids=["ollama", "openai", "anthropic"],
)
async def test_a_provider_gets_only_blocks_that_it_can_send(chat, monkeypatch, model, kinds, refused):
    script = ScriptedModel()
    monkeypatch.setattr(model, "stream", script.stream)
    session = chat(Agent(model=model))
    assert (await session.send("", attachments=[IMAGE, PDF, SOUND, TEXT])).status == "success"
    assert [next(iter(block)) for block in script.seen[0][0]["content"]] == kinds
    assert model.format_request(script.seen[0])
    assert lost(session) == [f"{file.name} ({file.mime_type})" for file in refused]


async def test_documents_have_the_names_and_the_text_that_bedrock_needs(chat):
    agent = Agent(model=ScriptedModel())
    session = chat(agent)
    await session.send("", attachments=[PDF])
    await session.send("", attachments=[PDF, PDF])
    await session.retry()
    for messages in agent.model.seen[1:]:
        names = [block["document"]["name"] for each in messages for block in each["content"] if "document" in block]
        assert names == ["Q3 report v2", "Q3 report v2 (2)", "Q3 report v2 (3)"]
        assert len(said(messages)) == 2


async def test_an_edit_of_the_plan_reaches_the_todos_and_a_default_can_be_removed(chat):
    agent = Agent(model=ScriptedModel(), state={"todos": ["a"], "tier": "none", "theme": "dark"})
    session = chat(agent, state={"tier": "gold"})
    await session.send("Go")
    assert agent.state.get() == {"todos": ["a"], "tier": "gold", "theme": "dark"}
    session.set_state({"plan": ["b"], "todos": ["a"], "tier": "gold"})
    await session.send("Go")
    assert agent.state.get() == {"todos": ["b"], "tier": "gold"}


async def test_a_change_that_a_stopped_client_never_saw_is_not_taken_back(chat):
    gate = Gate()

    @tool(context=True)
    async def slow(tool_context: ToolContext) -> str:
        """Change the state, and take long."""
        tool_context.agent.state.set("count", 5)
        await gate.wait()
        return "done"

    session = chat(Agent(model=ScriptedModel(Call("slow"), calling("count")), tools=[slow, count]), state={"count": 1})
    running = session.send("Go")
    await gate.reached()
    session.stop()
    await running
    gate.open()
    await session.send("Count")
    assert replies(session)[-1] == "6"


async def test_a_client_that_never_sends_the_state_back_does_not_empty_it():
    agent = Agent(model=ScriptedModel(calling("count")), tools=[count])
    client = StrandsAGUIAdapter(agent)
    for id in ("one", "two"):
        input = RunAgentInput(thread_id="t", run_id=id, state={}, messages=[UserMessage(id=id, content="Count")])
        events = [event async for event in client.run(input)]
        assert events[-1].type == "RUN_FINISHED"
    assert agent.state.get("count") == 2
    await client.aclose()
