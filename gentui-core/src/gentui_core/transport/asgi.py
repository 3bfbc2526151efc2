"""An ASGI app that offers any Client as an AG-UI endpoint, and as an AgentCore Runtime container."""

from __future__ import annotations

import json
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

from ag_ui.core import RunAgentInput
from pydantic import ValidationError

from gentui_core.client import Client
from gentui_core.errors import UsageError
from gentui_core.transport.guards import Guards, Refusal

try:
    from fastapi import FastAPI, Request, Response
    from fastapi.middleware.cors import CORSMiddleware
    from fastapi.responses import JSONResponse
    from starlette.datastructures import Headers
    from starlette.requests import ClientDisconnect
    from starlette.types import ASGIApp, Receive, Scope, Send

    from gentui_core.transport.asgi_stream import RunResponse
except ModuleNotFoundError as missing:
    raise UsageError(
        f"Serving needs {missing.name}, which is not installed",
        fix="Install gentui-core with its `server` extra, or add its two packages: pip install fastapi uvicorn",
    ) from None

__all__ = ["MAX_REQUEST_BYTES", "create_app"]

MAX_REQUEST_BYTES = 32 * 1024 * 1024
KEEP_ALIVE_SECONDS = 15.0
_INPUT_FIX = "Send an AG-UI RunAgentInput as JSON."
# How many of a bad request's faults are named, and how many characters each gets.
_MAX_PROBLEMS = 5
_PROBLEM_LIMIT = 200


def create_app(
    client: Client,
    *,
    token: str | None = None,
    public: bool = False,
    origins: Iterable[str] = (),
    max_request_bytes: int = MAX_REQUEST_BYTES,
    keep_alive: float = KEEP_ALIVE_SECONDS,
) -> FastAPI:
    """Make an ASGI app that serves `client`, and closes it at shutdown.

    POST /agent and /invocations run it, and GET /ping tells whether a run is going on.
    Every route but /ping needs `token`, if there is one. Only this machine is answered, unless `public` is set.
    Web pages are refused, but for those of `origins`. Runs overlap, so `client` must keep its threads apart.
    """
    guards = Guards(token, public, origins)
    runs: set[RunResponse] = set()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        try:
            yield
        finally:
            await client.aclose()

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.state.runs = runs

    @app.post("/agent")
    @app.post("/invocations")
    async def run(request: Request) -> Response:
        input = await _read_input(request, max_request_bytes)
        if isinstance(input, Refusal):
            return _refuse(input)
        return RunResponse(client, input, runs, keep_alive, secrets=[guards.token or ""])

    @app.get("/ping")
    async def ping() -> dict[str, str]:
        return {"status": "HealthyBusy" if runs else "Healthy"}

    # The last one added is the first to see a request. A browser's preflight carries no token, so CORS is between.
    app.add_middleware(_TokenGuard, guards=guards)
    if guards.origins:
        app.add_middleware(CORSMiddleware, allow_origins=guards.origins, allow_methods=["*"], allow_headers=["*"])
    app.add_middleware(_CallerGuard, guards=guards)
    return app


class _Guard:
    """Refuses the requests that fail `_check`. It is middleware, so that routes which someone adds are guarded too."""

    def __init__(self, app: ASGIApp, guards: Guards) -> None:
        self._app = app
        self._guards = guards

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else self._check(scope)
        if refusal is None:
            await self._app(scope, receive, send)
        else:
            response = _refuse(refusal)
            await response(scope, receive, send)

    def _check(self, scope: Scope) -> Refusal | None:
        raise NotImplementedError


class _CallerGuard(_Guard):
    def _check(self, scope: Scope) -> Refusal | None:
        host_and_port = scope.get("client")
        peer = host_and_port[0] if host_and_port else None
        return self._guards.check_caller(Headers(scope=scope), peer)


class _TokenGuard(_Guard):
    def _check(self, scope: Scope) -> Refusal | None:
        if scope["path"] == "/ping":
            return None
        return self._guards.check_token(Headers(scope=scope))


async def _read_input(request: Request, limit: int) -> RunAgentInput | Refusal:
    """Read a request's body, up to `limit` bytes, as the input of a run."""
    media_type, _, _ = request.headers.get("content-type", "").partition(";")
    if media_type.strip().lower() != "application/json":
        return Refusal(415, "The request's Content-Type is not JSON", "Send the header Content-Type: application/json.")
    too_large = Refusal(413, f"The request is larger than {limit / 2**20:g} MB", "Send less history.")
    if int(request.headers.get("content-length", 0)) > limit:
        return too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                return too_large
        # Pydantic's own parser refuses half of a surrogate pair, which JavaScript clients do send.
        return RunAgentInput.model_validate(json.loads(body))
    except ClientDisconnect:
        return Refusal(400, "The request was cut short", _INPUT_FIX)
    except ValidationError as error:
        return Refusal(422, _describe(error), _INPUT_FIX)
    except (ValueError, RecursionError) as error:
        return Refusal(400, f"The request is not JSON: {error}", _INPUT_FIX)


def _describe(error: ValidationError) -> str:
    """Name the first fields that are wrong, and what is wrong with each."""
    lines = []
    for problem in error.errors()[:_MAX_PROBLEMS]:
        field = ".".join(str(step) for step in problem["loc"]) or "body"
        lines.append(f"{field}: {problem['msg'][:_PROBLEM_LIMIT]}")
    return "; ".join(lines)


def _refuse(refusal: Refusal) -> Response:
    headers = {"www-authenticate": "Bearer"} if refusal.status == 401 else None
    return JSONResponse({"error": refusal.error, "fix": refusal.fix}, refusal.status, headers)
