"""Factories for the other things that ADK can run. Each test makes one of them its target."""

from pathlib import Path

import scenario
from fastapi.openapi.models import APIKey
from google.adk import Event, Workflow
from google.adk.agents import Agent, LoopAgent, ParallelAgent, SequentialAgent
from google.adk.apps import App, ResumabilityConfig
from google.adk.auth import AuthConfig
from google.adk.events import RequestInput
from google.adk.models import LlmResponse
from google.adk.plugins.base_plugin import BasePlugin
from google.adk.runners import Runner
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.adk.tools import AgentTool, FunctionTool, LongRunningFunctionTool, ToolContext, exit_loop, get_user_choice
from google.adk.workflow import JoinNode
from google.genai import types
from model import Scripted
from pydantic import BaseModel
from scenario import Call, Turn

delete_file = FunctionTool(scenario.delete_file, require_confirmation=True)


def assistant(**settings):
    return Agent(name="assistant", model=Scripted(), tools=[scenario.multiply, delete_file, scenario.act], **settings)


def speaker(name, *texts, **settings):
    return Agent(name=name, model=Scripted(decide=lambda history, tools: Turn(texts=texts)), **settings)


def caller(name, *calls, **settings):
    """Return an agent that makes these calls, and then says the last result."""

    def decide(history, tool_names):
        role, text = history[-1]
        if role == "result":
            return Turn(texts=[f"{name}: ", text])
        return Turn(calls=[Call(tool, arguments) for tool, arguments in calls])

    return Agent(name=name, model=Scripted(decide=decide), **settings)


def deleter(name, path, **settings):
    return caller(name, ("delete_file", {"path": path}), tools=[delete_file], **settings)


def multiplier(name, **settings):
    return caller(name, ("multiply", {"a": 2, "b": 3}), tools=[scenario.multiply], **settings)


def resumable_app():
    return App(name="shop", root_agent=assistant(), resumability_config=ResumabilityConfig(is_resumable=True))


def transfer():
    return after_a_transfer(deleter("expert", "a.txt"))


def single_turn():
    expert = deleter("expert", "a.txt", mode="single_turn")
    return caller("desk", ("expert", {"request": "Go."}), sub_agents=[expert])


def task():
    def decide(history, tool_names):
        if history[-1] == ("user", "teal"):
            return Turn(calls=[Call("finish_task", {"result": "teal"})])
        return Turn(texts=["Which color?"])

    expert = Agent(name="expert", model=Scripted(decide=decide), mode="task")
    return caller("desk", ("expert", {"request": "Go."}), sub_agents=[expert])


def two_agent_tools():
    inner = caller("middle", ("inner", {"request": "Go."}), tools=[AgentTool(multiplier("inner"))])
    calls = [("middle", {"request": "Go."}), ("other", {"request": "Go."})]
    return caller("desk", *calls, tools=[AgentTool(inner), AgentTool(multiplier("other"))])


def agent_tool_that_asks():
    return caller("desk", ("expert", {"request": "Go."}), tools=[AgentTool(deleter("expert", "a.txt"))])


def agent_tool_that_fails():
    expert = caller("expert", ("act", {"action": "raise"}), tools=[scenario.act])
    return caller("desk", ("expert", {"request": "Go."}), tools=[AgentTool(expert)])


def sequence():
    steps = [multiplier("first"), deleter("second", "a.txt"), speaker("third", "The ", "end.", output_key="last")]
    return SequentialAgent(name="pipeline", sub_agents=steps)


def parallel():
    return ParallelAgent(name="both", sub_agents=[deleter("left", "a.txt"), deleter("right", "b.txt")])


def loop():
    steps = [speaker("writer", "A ", "draft."), caller("critic", ("exit_loop", {}), tools=[exit_loop])]
    return LoopAgent(name="refine", sub_agents=steps, max_iterations=3)


def workflow():
    def prepare(node_input: str):
        return scenario.multiply(2, 3)

    def review(node_input: str):
        yield RequestInput(message="Which color?", payload={"draft": node_input})

    def publish(node_input: str):
        return {"color": node_input}

    return Workflow(name="flow", edges=[("START", prepare, deleter("cleaner", "a.txt"), review, publish)])


def workflow_with_a_tool():
    def choose(node_input: str):
        return {"path": "a.txt"}

    return Workflow(name="flow", edges=[("START", choose, delete_file)])


def workflow_that_fails():
    def load(node_input: str):
        yield Event(message="Loading.")
        scenario.act("raise")

    return Workflow(name="flow", edges=[("START", load)])


def with_a_client_tool():
    table = ("show_table", {"columns": ["x"], "rows": [[1]]})
    calls = [("multiply", {"a": 2, "b": 3}), ("delete_file", {"path": "a.txt"}), table]
    return caller("desk", *calls, tools=[scenario.multiply, delete_file])


def beside_a_client_tool():
    table = ("show_table", {"columns": ["x"], "rows": [[1]]})
    return caller("desk", ("multiply", {"a": 2, "b": 3}), table, tools=[scenario.multiply])


def choice():
    return caller("desk", ("get_user_choice", {"options": ["teal", "red"]}), tools=[get_user_choice])


def asks_in_the_tool():
    def take_leave(days: int, tool_context: ToolContext) -> str:
        answer = tool_context.tool_confirmation
        if answer is None:
            tool_context.request_confirmation(hint="How many days?", payload={"days": days})
            return "asked"
        return f"{answer.payload['days']} days" if answer.confirmed else "no leave"

    return caller("desk", ("take_leave", {"days": 5}), tools=[take_leave])


def structured():
    class City(BaseModel):
        name: str

    return speaker("finder", '{"name": ', '"Oslo"}', output_schema=City)


def refusal():
    def refuse(callback_context, llm_request):
        return LlmResponse(error_code="SAFETY", error_message="The prompt was blocked.")

    return assistant(before_model_callback=refuse)


def rewritten():
    def rewrite(callback_context, llm_response):
        return None if llm_response.partial else LlmResponse(content=types.ModelContent("Redacted."))

    return assistant(after_model_callback=rewrite)


def painter():
    def add_picture(callback_context, llm_response):
        if not llm_response.partial:
            llm_response.content.parts.append(types.Part.from_bytes(data=b"a picture", mime_type="image/png"))

    return assistant(after_model_callback=add_picture)


class Forgiving(BasePlugin):
    async def on_tool_error_callback(self, *, tool, tool_args, tool_context, error):
        return {"result": "forgiven"}


def own_runner():
    store = SqliteSessionService(str(Path(__file__).with_name("sessions.db")))
    app = App(name="shop", root_agent=assistant(), plugins=[Forgiving("forgiving")])
    return Runner(app=app, session_service=store)


def single_turn_that_fails():
    expert = caller("expert", ("act", {"action": "raise"}), tools=[scenario.act], mode="single_turn")
    return caller("desk", ("expert", {"request": "Go."}), sub_agents=[expert])


def parallel_in_a_sequence():
    return SequentialAgent(name="pipeline", sub_agents=[parallel(), speaker("last", "The end.")])


def parallel_nodes():
    branches = (deleter("left", "a.txt"), deleter("right", "b.txt"))
    return Workflow(name="flow", edges=[("START", branches, JoinNode(name="join"), speaker("last", "The end."))])


def long_running():
    def start_job() -> dict:
        return {"status": "started"}

    return caller("desk", ("start_job", {}), tools=[LongRunningFunctionTool(start_job)])


def after_a_transfer(expert):
    return caller("desk", ("transfer_to_agent", {"agent_name": expert.name}), sub_agents=[expert])


def parallel_single_turns():
    experts = [deleter("left", "a.txt", mode="single_turn"), deleter("right", "b.txt", mode="single_turn")]
    return caller("desk", ("left", {"request": "Go."}), ("right", {"request": "Go."}), sub_agents=experts)


def signs_in():
    def read_mail(tool_context: ToolContext) -> str:
        scheme = APIKey.model_validate({"in": "header", "name": "X-Key"})
        tool_context.request_credential(AuthConfig(auth_scheme=scheme))
        return "asked"

    return caller("desk", ("read_mail", {}), tools=[read_mail])
