# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "ag-ui-langgraph==0.0.47",
#   "langgraph==1.3.6",
#   "langchain==1.7.1",
#   "langchain-core==1.9.6",
#   "openinference-instrumentation-langchain==0.1.80",
#   "ag-ui-protocol==1.0.0",
#   "fastapi[opentelemetry]==0.168.4",
#   "uvicorn==0.58.0",
# ]
# ///
"""LangGraph, whose spans come from OpenInference."""

import os

os.environ["LANGSMITH_TRACING"] = "false"

import traced
from ag_ui_langgraph import LangGraphAgent, add_langgraph_fastapi_endpoint
from fastapi import FastAPI
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.language_models.chat_models import generate_from_stream
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk
from langchain_core.tools import tool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from openinference.instrumentation.langchain import LangChainInstrumentor
from scenario import multiply, serve

LangChainInstrumentor().instrument()

ROLES = {"human": "user", "ai": "assistant", "tool": "result"}


def read(messages):
    history = []
    for message in messages:
        if message.text:
            history.append([ROLES[message.type], str(message.text)])
        history += [["call", call["name"]] for call in getattr(message, "tool_calls", [])]
    return history


class Scripted(BaseChatModel):
    model: str = "scripted"

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **kwargs):
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools])

    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        return generate_from_stream(self._stream(messages, **kwargs))

    def _stream(self, messages, stop=None, run_manager=None, **kwargs):
        system, *rest = messages
        tools = {tool["function"]["name"]: tool["function"]["description"] for tool in kwargs["tools"]}
        text, call = traced.reply(str(system.text), read(rest), tools)
        if call:
            call_id, name, arguments = call
            chunks = [{"id": call_id, "name": name, "args": arguments, "index": 0}]
            yield ChatGenerationChunk(message=AIMessageChunk(content="", tool_call_chunks=chunks))
        else:
            yield ChatGenerationChunk(message=AIMessageChunk(content=text))
        usage = {
            "input_tokens": traced.INPUT_TOKENS,
            "input_token_details": {"cache_read": traced.CACHED_TOKENS},
            "output_tokens": traced.OUTPUT_TOKENS,
            "total_tokens": traced.INPUT_TOKENS + traced.OUTPUT_TOKENS,
        }
        yield ChatGenerationChunk(message=AIMessageChunk(content="", usage_metadata=usage))


tools = [tool(multiply), tool(traced.divide)]
graph = create_agent(Scripted(), tools, system_prompt=traced.INSTRUCTIONS, checkpointer=InMemorySaver())
app = FastAPI()
add_langgraph_fastapi_endpoint(app, LangGraphAgent(name="scripted", graph=graph), "/agent")

if __name__ == "__main__":
    serve(app)
