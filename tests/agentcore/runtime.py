"""AWS's own AGUIApp, behind a stand-in for the AgentCore service that can turn requests away."""

import asyncio
import json
import threading
from urllib.parse import unquote

from bedrock_agentcore.runtime import AGUIApp
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from gentui_core import Emitter

ARN = "arn:aws:bedrock-agentcore:eu-west-1:123456789012:runtime/my_agent-AbCdEfGhIj"


def api_error(status, code, message="AWS says no"):
    return JSONResponse({"message": message}, status, {"x-amzn-errortype": code})


def stream_error(status, code, message="AWS says no"):
    event = json.dumps({"type": "RUN_ERROR", "code": code, "message": message})
    return Response(f"data: {event}\n\n", status, media_type="text/event-stream")


async def until(event):
    """Wait, in either loop, for something that the other's thread does."""
    assert await asyncio.to_thread(event.wait, 60)


class Runtime:
    """`answers` are ASGI apps that take the next requests, one each, in place of the agent."""

    def __init__(self, agent=None):
        self.answers = []
        self.requests = []
        self.sessions = []
        self.go_on = threading.Event()
        self.run_closed = threading.Event()
        self.app = AGUIApp()
        self.app.entrypoint(agent or self.agent)

    async def agent(self, input, context):
        self.sessions.append(context.session_id)
        emit = Emitter(input)
        try:
            for event in emit.start() + emit.text("Hello"):
                yield event
            if input.messages[-1].content == "wait":
                await until(self.go_on)
            for event in emit.text(" there") + emit.finish():
                yield event
        finally:
            self.run_closed.set()

    @property
    def arns(self):
        """From the raw path, where the ARN must be one encoded segment."""
        return [unquote(request.scope["raw_path"].decode().split("/")[2]) for request in self.requests]

    async def __call__(self, scope, receive, send):
        if scope["type"] == "http":
            self.requests.append(Request(scope))
            if self.answers:
                return await self.answers.pop(0)(scope, receive, send)
            assert scope["path"].startswith("/runtimes/") and scope["path"].endswith("/invocations")
            scope = {**scope, "path": "/invocations"}
        return await self.app(scope, receive, send)
