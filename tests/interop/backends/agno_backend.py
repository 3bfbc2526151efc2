# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "agno[agui,os,sqlite]==3.1.10",
#   "ag-ui-protocol==1.0.0",
#   "fastapi==0.168.4",
#   "uvicorn==0.58.0",
# ]
# ///
"""Agno behind its AGUI interface, with a scripted model. Its path is /agui."""

import os

os.environ["AGNO_TELEMETRY"] = "false"
os.environ["OTEL_SDK_DISABLED"] = "true"

from dataclasses import dataclass

from agno.agent import Agent
from agno.db.in_memory import InMemoryDb
from agno.models.base import Model
from agno.models.response import ModelResponse
from agno.os.interfaces.agui import AGUI
from agno.tools import tool
from fastapi import FastAPI
from scenario import THOUGHT, delete_file, multiply, received, script, serve


@dataclass
class Scripted(Model):
    id: str = "scripted"
    name: str = "scripted"
    provider: str = "scripted"

    def invoke_stream(self, messages, **kwargs):
        received(messages)
        users, results = [], []
        for message in messages:
            if message.role == "user":
                users.append(str(message.content))
                results = []
            elif message.role == "tool":
                results.append(str(message.content))
        kind, items = script(users, results)
        if kind == "think":
            yield ModelResponse(reasoning_content=THOUGHT)
        if kind == "calls":
            calls = [{"id": i, "type": "function", "function": {"name": n, "arguments": a}} for i, n, a in items]
            yield ModelResponse(role="assistant", tool_calls=calls)
        else:
            for piece in items:
                yield ModelResponse(role="assistant", content=piece)

    async def ainvoke_stream(self, messages, **kwargs):
        for response in self.invoke_stream(messages):
            yield response

    def invoke(self, *args, **kwargs):
        raise NotImplementedError

    async def ainvoke(self, *args, **kwargs):
        raise NotImplementedError

    def _parse_provider_response(self, response, **kwargs):
        return response

    def _parse_provider_response_delta(self, response):
        return response


agent = Agent(
    model=Scripted(),
    tools=[tool(multiply), tool(requires_confirmation=True)(delete_file)],
    db=InMemoryDb(),
    add_history_to_context=True,
    num_history_runs=100,
    telemetry=False,
)
app = FastAPI()
app.include_router(AGUI(agent=agent).get_router())

if __name__ == "__main__":
    serve(app)
