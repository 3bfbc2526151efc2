"""Real MCP servers of each age. As a script, it serves one on stdio: python mcp_servers.py AGE"""

import sys
from typing import Annotated

import anyio
from mcp.server import runner
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.stdio import stdio_server
from pydantic import Field
from starlette.responses import JSONResponse, RedirectResponse

NEW = "2026-07-28"
OLD = "2025-11-25"


def make_server():
    server = MCPServer("sums", log_level="CRITICAL")

    @server.tool()
    async def add(a: int, b: int, context: Context) -> int:
        await context.report_progress(1)
        return a + b

    @server.tool()
    def locate(region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]) -> str:
        return region

    @server.tool()
    def fail(why: str) -> None:
        raise ToolError(why)

    @server.tool()
    async def stall() -> None:
        await anyio.sleep(600)

    @server.resource("notes://{name}")
    def note(name: str) -> str:
        return "a note"

    return server


class Gateway:
    """Stands before an SDK's app: it notes each request, and lets only those of one age through."""

    def __init__(self, app, age="both"):
        self.app = app
        self.age = age
        self.requests = []
        self.redirects = {}
        self.answer_once = None

    async def __call__(self, scope, receive, send):
        app = self.app
        if scope["type"] == "http":
            headers = {name.decode(): value.decode() for name, value in scope["headers"]}
            self.requests.append((scope["method"], headers))
            app = self._own_answer(scope["path"], headers) or app
        await app(scope, receive, send)

    def _own_answer(self, path, headers):
        if path in self.redirects:
            return RedirectResponse(self.redirects[path])
        if self.answer_once:
            answer = self.answer_once
            self.answer_once = None
            return answer
        is_new = headers.get("mcp-protocol-version") == NEW
        if self.age == "old" and is_new:
            return refusal(-32600, "Bad Request: Missing session ID")
        if self.age == "new" and not is_new:
            return refusal(-32020, "MCP-Protocol-Version is missing")
        return None


def refusal(code, message, **data):
    return JSONResponse({"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": message, "data": data}}, 400)


async def serve_stdio(age):
    """The SDK serves both ages, and chooses between these two loops by the first request."""
    server = make_server()._lowlevel_server
    loop = {"old": runner.serve_loop, "new": runner._serve_modern_stream}[age]
    async with stdio_server() as (reader, writer), server.lifespan(server) as state:
        await loop(server, reader, writer, lifespan_state=state, raise_exceptions=False)


if __name__ == "__main__":
    anyio.run(serve_stdio, sys.argv[1])
