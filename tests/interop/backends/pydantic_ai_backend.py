# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "pydantic-ai-slim[ag-ui]==2.82.0",
#   "ag-ui-protocol==1.0.0",
#   "fastapi==0.168.4",
#   "uvicorn==0.58.0",
# ]
# ///
"""Pydantic AI behind its AGUIAdapter, with a scripted model."""

import os

os.environ["PYDANTIC_AI_NO_VERSION_CHECK"] = "1"
os.environ["PYDANTIC_AI_NO_BANNER"] = "1"
os.environ["OTEL_SDK_DISABLED"] = "true"

from fastapi import FastAPI, Request
from pydantic_ai import Agent, DeferredToolRequests, Tool
from pydantic_ai.models.function import DeltaThinkingPart, DeltaToolCall, FunctionModel
from pydantic_ai.ui.ag_ui import AGUIAdapter
from scenario import THOUGHT, delete_file, multiply, received, script, serve


async def stream(messages, info):
    received(messages)
    users, results = [], []
    for part in (p for m in messages for p in m.parts):
        if part.part_kind == "user-prompt":
            users.append(str(part.content))
            results = []
        elif part.part_kind in ("tool-return", "retry-prompt"):
            results.append(str(part.content))
    kind, items = script(users, results)
    if kind == "think":
        yield {0: DeltaThinkingPart(content=THOUGHT)}
    for index, item in enumerate(items):
        if kind == "calls":
            call_id, name, args = item
            yield {index: DeltaToolCall(name=name, json_args=args[:6], tool_call_id=call_id)}
            yield {index: DeltaToolCall(json_args=args[6:])}
        else:
            yield item


agent = Agent(
    FunctionModel(stream_function=stream),
    tools=[multiply, Tool(delete_file, requires_approval=True)],
    output_type=[str, DeferredToolRequests],
)
app = FastAPI()


@app.post("/agent")
async def run(request: Request):
    return await AGUIAdapter.dispatch_request(request, agent=agent)


if __name__ == "__main__":
    serve(app)
