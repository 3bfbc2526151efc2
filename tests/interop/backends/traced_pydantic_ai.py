# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "pydantic-ai-slim[ag-ui]==2.82.0",
#   "ag-ui-protocol==1.0.0",
#   "fastapi[opentelemetry]==0.168.4",
#   "uvicorn==0.58.0",
# ]
# ///
"""Pydantic AI, which needs one line to export its spans."""

import os
from contextlib import asynccontextmanager

os.environ["PYDANTIC_AI_NO_VERSION_CHECK"] = "1"
os.environ["PYDANTIC_AI_NO_BANNER"] = "1"

import traced
from fastapi import FastAPI, Request
from pydantic_ai import Agent, RequestUsage
from pydantic_ai.models.function import DeltaToolCall, FunctionModel
from pydantic_ai.ui.ag_ui import AGUIAdapter
from scenario import multiply, serve

Agent.instrument_all()


def read(messages):
    history = []
    for message in messages:
        for part in message.parts:
            if part.part_kind == "tool-call":
                history.append(["call", part.tool_name])
            elif part.part_kind == "tool-return":
                history.append(["result", part.content])
            else:
                history.append(["assistant" if part.part_kind == "text" else "user", part.content])
    return history


async def stream(messages, info):
    tools = {tool.name: tool.description for tool in info.function_tools}
    text, call = traced.reply(info.instructions, read(messages), tools)
    if call:
        call_id, name, arguments = call
        yield {0: DeltaToolCall(name=name, json_args=arguments, tool_call_id=call_id)}
    else:
        yield text


class Scripted(FunctionModel):
    @asynccontextmanager
    async def request_stream(self, *args, **kwargs):
        """Stream with the script's token counts in place of FunctionModel's estimate."""
        async with super().request_stream(*args, **kwargs) as response:
            yield response
            response._usage = RequestUsage(
                input_tokens=traced.INPUT_TOKENS,
                cache_read_tokens=traced.CACHED_TOKENS,
                output_tokens=traced.OUTPUT_TOKENS,
            )


model = Scripted(stream_function=stream, model_name="scripted")
agent = Agent(model, instructions=traced.INSTRUCTIONS, tools=[multiply, traced.divide])
app = FastAPI()


@app.post("/agent")
async def run(request: Request):
    return await AGUIAdapter.dispatch_request(request, agent=agent)


if __name__ == "__main__":
    serve(app)
