# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "ag-ui-langgraph==0.0.47",
#   "langgraph==1.3.6",
#   "langchain==1.7.1",
#   "langchain-core==1.9.6",
#   "ag-ui-protocol==1.0.0",
#   "fastapi==0.168.4",
#   "uvicorn==0.58.0",
# ]
# ///
"""LangGraph behind ag-ui-langgraph, with a scripted model.

/agent keeps the adapter's defaults (legacy on_interrupt only) and pauses with interrupt();
/outcome adds emit_interrupt_outcome; /hitl pauses with LangChain's HumanInTheLoopMiddleware.
"""

import json
import os

os.environ["LANGSMITH_TRACING"] = "false"
os.environ["LANGCHAIN_TRACING_V2"] = "false"
os.environ["OTEL_SDK_DISABLED"] = "true"

from ag_ui_langgraph import LangGraphAgent, add_langgraph_fastapi_endpoint
from fastapi import FastAPI
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.language_models.chat_models import generate_from_stream
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import interrupt
from scenario import THOUGHT, delete_file, multiply, received, script, serve


class Scripted(BaseChatModel):
    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **kwargs):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        return generate_from_stream(self._stream(messages))

    def _stream(self, messages, stop=None, run_manager=None, **kwargs):
        received(messages)
        users, results = [], []
        for message in messages:
            if message.type == "human":
                users.append(str(message.text))
                results = []
            elif message.type == "tool":
                results.append(str(message.text))
        kind, items = script(users, results)

        def chunk(content="", **fields):
            return ChatGenerationChunk(message=AIMessageChunk(content=content, **fields))

        if kind == "think":
            yield chunk(additional_kwargs={"reasoning_content": THOUGHT})
        for index, item in enumerate(items):
            if kind == "calls":
                call_id, name, args = item
                yield chunk(tool_call_chunks=[{"id": call_id, "name": name, "args": "", "index": index}])
                for piece in (args[:6], args[6:]):
                    yield chunk(tool_call_chunks=[{"id": None, "name": None, "args": piece, "index": index}])
            else:
                yield chunk(item)
        yield chunk(usage_metadata={"input_tokens": 10, "output_tokens": 5, "total_tokens": 15})


@tool("delete_file")
def ask_then_delete(path: str) -> str:
    """Pretend to delete a file once a human agrees. The answer's shape is this graph's own choice."""
    answer = interrupt({"message": f"Delete {path}?", "path": path})
    if isinstance(answer, dict) and answer.get("approved") is True:
        return delete_file(answer.get("editedArgs", {}).get("path", path))
    return f"refused: {json.dumps(answer)}"


class State(MessagesState):
    tools: list


def build():
    async def chat(state: State):
        return {"messages": [await Scripted().ainvoke(state["messages"])]}

    def route(state: State):
        frontend = {t["name"] for t in state.get("tools", [])}
        return "tools" if any(c["name"] not in frontend for c in state["messages"][-1].tool_calls) else END

    graph = StateGraph(State)
    graph.add_node("chat", chat)
    graph.add_node("tools", ToolNode([tool(multiply), ask_then_delete]))
    graph.add_edge(START, "chat")
    graph.add_conditional_edges("chat", route)
    graph.add_edge("tools", "chat")
    return graph.compile(checkpointer=InMemorySaver())


hitl = create_agent(
    Scripted(),
    [tool(multiply), tool(delete_file)],
    middleware=[HumanInTheLoopMiddleware(interrupt_on={"delete_file": True})],
    checkpointer=InMemorySaver(),
)
app = FastAPI()
add_langgraph_fastapi_endpoint(app, LangGraphAgent(name="plain", graph=build()), "/agent")
add_langgraph_fastapi_endpoint(
    app, LangGraphAgent(name="outcome", graph=build(), emit_interrupt_outcome=True), "/outcome"
)
add_langgraph_fastapi_endpoint(app, LangGraphAgent(name="hitl", graph=hitl), "/hitl")

if __name__ == "__main__":
    serve(app)
