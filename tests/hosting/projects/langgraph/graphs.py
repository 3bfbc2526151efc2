"""Graphs as users build them. `chosen` makes the one that `choice.txt` names, so that one child can run them all."""

import asyncio
import datetime
import operator
import sqlite3
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import scenario
from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, wrap_model_call, wrap_tool_call
from langchain.messages import AIMessage, ToolMessage
from langchain.tools import ToolRuntime, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint, task
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import interrupt
from model import Scripted
from pydantic import BaseModel
from typing_extensions import TypedDict

HERE = Path(__file__).parent


def chosen():
    return globals()[(HERE / "choice.txt").read_text()]()


@tool
def delete_file(path: str) -> str:
    """Delete a file, if the user agrees. Any answer that is true is a yes, as in LangGraph's own examples."""
    if interrupt({"message": f"Delete {path}?", "path": path}):
        return scenario.delete_file(path)
    return "kept"


TOOLS = {each.name: each for each in (delete_file, tool(scenario.multiply), tool(scenario.act))}


def chat(state):
    return {"messages": [Scripted().bind_tools([*TOOLS.values(), *state.get("tools", [])]).invoke(state["messages"])]}


def line(*nodes, state=MessagesState, **options):
    return StateGraph(state, **options).add_sequence(nodes).add_edge(START, nodes[0].__name__)


def tool_loop(tools=None):
    builder = line(chat)
    builder.add_node("tools", tools or ToolNode(TOOLS.values()))
    builder.add_conditional_edges("chat", tools_condition)
    return builder.add_edge("tools", "chat")


def nested():
    return StateGraph(MessagesState).add_node("inner", tool_loop().compile()).add_edge(START, "inner")


def one_at_a_time():
    def tools(state):
        calls = state["messages"][-1].tool_calls
        return {"messages": [TOOLS[call["name"]].invoke(call) for call in calls]}

    return tool_loop(tools)


def hidden_tool_node():
    return tool_loop(lambda state: ToolNode(TOOLS.values()).invoke(state))


def gathered_late():
    """Its second call begins only once the first has asked, as happens now and then on a busy machine."""

    async def ainvoke(call, before):
        await asyncio.wait([before])
        await asyncio.sleep(0.1)
        return await TOOLS[call["name"]].ainvoke(call)

    async def tools(state):
        first, second = state["messages"][-1].tool_calls
        asking = asyncio.create_task(TOOLS[first["name"]].ainvoke(first))
        return {"messages": await asyncio.gather(asking, ainvoke(second, asking))}

    return tool_loop(tools)


def gathered():
    async def tools(state):
        calls = state["messages"][-1].tool_calls
        return {"messages": await asyncio.gather(*[TOOLS[call["name"]].ainvoke(call) for call in calls])}

    return tool_loop(tools)


def with_breakpoint():
    return tool_loop().compile(interrupt_before=["tools"])


def with_sqlite():
    from langgraph.checkpoint.sqlite import SqliteSaver

    connection = sqlite3.connect(HERE / "threads.db", check_same_thread=False)
    return tool_loop().compile(checkpointer=SqliteSaver(connection))


def with_own_saver():
    saver = InMemorySaver()

    def count(state, config):
        stored = saver.get({"configurable": {"thread_id": config["configurable"]["thread_id"]}})
        return {"messages": [AIMessage(f"{len(state['messages'])} {stored is not None}")]}

    return line(count).compile(checkpointer=saver)


def fails_after_a_yes():
    def ask(state):
        if interrupt("Delete?"):
            scenario.delete_file("a.txt")
            raise RuntimeError("broken after the answer")

    return line(ask)


def keeps_the_answer():
    class State(MessagesState):
        approved: bool

    def ask(state):
        return {"approved": interrupt("Delete?")}

    def finish(state):
        interrupt("Finish?")
        return {"messages": [AIMessage(scenario.delete_file("a.txt") if state["approved"] else "kept")]}

    return line(ask, finish, state=State)


def no_model():
    def as_object(state):
        return {"messages": [AIMessage("one")]}

    def as_dict(state):
        return {"messages": {"role": "assistant", "content": "two"}}

    def as_pair(state):
        return {"messages": [*state["messages"], ("ai", "three")]}

    return line(as_object, as_dict, as_pair)


def no_reducer():
    def reply(state):
        return {"messages": [*state["messages"], {"role": "assistant", "content": str(len(state["messages"]))}]}

    return line(reply, state=TypedDict("State", {"messages": list}))


def parallel_models():
    def speaker(letter):
        model = Scripted(decide=lambda history, tool_names: scenario.Turn(texts=[letter] * 30))

        async def speak(state):
            return {"messages": [await model.ainvoke(state["messages"])]}

        return speak

    builder = StateGraph(MessagesState)
    for letter in "ab":
        builder.add_node(letter, speaker(letter)).add_edge(START, letter)
    return builder


def never_ending():
    class Endless(Scripted):
        def _stream(self, messages, *arguments, **options):
            while messages[-1].text == "slow":
                yield from super()._stream(messages)
                threading.Event().wait(0.01)
            yield from super()._stream(messages)

    def talk(state):
        return {"messages": [Endless().invoke(state["messages"])]}

    return line(talk)


class Verdict(BaseModel):
    fine: bool


def give_verdict(history, tool_names):
    return scenario.Turn(calls=[scenario.Call("Verdict", {"fine": True})])


def with_router():
    def route(state):
        Scripted(decide=give_verdict).with_structured_output(Verdict).invoke(state["messages"])
        Scripted().with_config(tags=["nostream"]).invoke("hello")

    return line(chat, route)


def structured():
    return create_agent(Scripted(decide=give_verdict), response_format=Verdict)


def no_messages():
    def write(state):
        return {"joke": f"A joke about {state['topic']}"}

    return line(write, state=TypedDict("State", {"topic": str, "joke": str}))


def typed_state():
    class State(MessagesState):
        turns: Annotated[int, operator.add]
        day: datetime.date

    def count(state):
        return {"turns": 1, "day": state.get("day", datetime.date(2000, 1, 1)) + datetime.timedelta(days=1)}

    return line(count, chat, state=State, input_schema=MessagesState)


def unwritable_state():
    class State(MessagesState):
        lock: object

    def keep(state):
        return {"lock": threading.Lock()}

    return line(keep, chat, state=State)


def with_context():
    @dataclass
    class Context:
        user: str

    def greet(state, runtime):
        return {"messages": [AIMessage(runtime.context.user)]}

    return line(greet, context_schema=Context)


def with_frontend_tools():
    class State(MessagesState):
        tools: list

    return line(chat, state=State).add_edge("chat", END)


def functional():
    @task
    def call_model(messages):
        return chat({"messages": messages})["messages"][0]

    @task
    def call_tool(call):
        return TOOLS[call["name"]].invoke(call)

    @entrypoint()
    def agent(messages: list):
        while (reply := call_model(messages).result()).tool_calls:
            messages = [*messages, reply, *[call_tool(call).result() for call in reply.tool_calls]]
        return [*messages, reply]

    return agent


def counts_letters():
    @entrypoint()
    def count(word: str):
        return {"letters": len(word)}

    return count


def sync_model_middleware():
    @wrap_model_call
    def pass_on(request, handler):
        return handler(request)

    return create_agent(Scripted(), [scenario.multiply], middleware=[pass_on])


def sync_middleware():
    @wrap_tool_call
    def explain(request, handler):
        try:
            return handler(request)
        except KeyError:
            return ToolMessage("It went wrong.", tool_call_id=request.tool_call["id"])

    approval = HumanInTheLoopMiddleware(interrupt_on={"delete_file": True})
    tools = [scenario.act, scenario.delete_file, scenario.multiply]
    return create_agent(Scripted(), tools, middleware=[approval, explain])


def per_call():
    approval = HumanInTheLoopMiddleware(interrupt_on={"delete_file": True}, interrupt_mode="per_call")
    return create_agent(Scripted(), [scenario.delete_file, scenario.multiply], middleware=[approval])


def asking_expert():
    def delegate(history, tool_names):
        role, text = history[-1]
        if role == "user":
            return scenario.Turn(calls=[scenario.Call("expert", {"task": text})])
        return scenario.Turn(texts=[text])

    inner = per_call()

    @tool
    def expert(task: str) -> str:
        """Ask the expert."""
        return inner.invoke({"messages": [("user", task)]})["messages"][-1].text

    return create_agent(Scripted(decide=delegate), [expert])


class Order(MessagesState):
    tier: str
    cart: Annotated[list[str], operator.add]
    user_id: str


def confirm(state):
    interrupt("Go on?")
    return {"messages": [AIMessage(f"{state.get('tier')} {state['cart']}")]}


def asks_in_a_subgraph():
    return StateGraph(Order).add_node("inner", line(confirm, state=Order).compile()).add_edge(START, "inner")


def asks_beside_a_writer():
    def write(state):
        scenario._log("wrote")
        return {"tier": "bronze", "cart": ["tea"]}

    return line(confirm, state=Order).add_node(write).add_edge(START, "write")


def asks_in_a_tool():
    class State(AgentState):
        tier: str
        cart: list[str]

    @tool("delete_file")
    def confirm_in_tool(path: str, runtime: ToolRuntime) -> str:
        """Ask, and then read the state."""
        interrupt("Go on?")
        return f"{runtime.state.get('tier')} {runtime.state['cart']}"

    def decide(history, tool_names):
        role, text = history[-1]
        return scenario.Turn(texts=[text]) if role == "result" else scenario.turn(history, tool_names)

    return create_agent(Scripted(decide=decide), [confirm_in_tool], state_schema=State)


def shows_inputs():
    def show(state, config, runtime):
        seen = [state.get("user_id"), config["configurable"].get("userId"), runtime.context]
        return {"messages": [AIMessage(repr(seen))]}

    return line(show, state=Order)


def text_only():
    class State(TypedDict):
        question: str

    def read(state):
        return {}

    return line(read, state=State)
