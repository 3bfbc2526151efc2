"""A backend for `bench_suite`, in a process of its own. It prints its port, and serves HTTPS if given a PEM file.

A message is two numbers: the seconds to wait, and the deltas to send after that. Each delta is `word `.
"""

import asyncio
import json
import logging
import sys

import uvicorn
from ag_ui.core import Event
from pydantic import TypeAdapter
from starlette.requests import Request

from gentui_core.transport.serve import listen
from tests.agentcore.runtime import Runtime

EVENT_READER = TypeAdapter(Event)


async def deltas_for(text):
    seconds, count = text.split()
    await asyncio.sleep(float(seconds))
    return ["word "] * int(count)


async def agent_events(request):
    ids = {"threadId": request["threadId"], "runId": request["runId"]}
    deltas = await deltas_for(request["messages"][-1]["content"])
    return [
        {"type": "RUN_STARTED", **ids},
        {"type": "TEXT_MESSAGE_START", "messageId": "reply", "role": "assistant"},
        *({"type": "TEXT_MESSAGE_CONTENT", "messageId": "reply", "delta": delta} for delta in deltas),
        {"type": "TEXT_MESSAGE_END", "messageId": "reply"},
        {"type": "RUN_FINISHED", **ids},
    ]


async def model_events(request):
    deltas = await deltas_for(request["messages"][-1]["content"])
    choices = [{"index": 0, "delta": {"content": delta}} for delta in deltas]
    choices.append({"index": 0, "delta": {}, "finish_reason": "stop"})
    return [{"choices": [choice]} for choice in choices]


async def runtime_agent(input):
    for event in await agent_events(input.model_dump(by_alias=True)):
        yield EVENT_READER.validate_python(event)


async def app(scope, receive, send):
    if scope["path"].startswith("/runtimes/"):
        await RUNTIME(scope, receive, send)
        return
    make_events = model_events if scope["path"].endswith("/chat/completions") else agent_events
    events = await make_events(await Request(scope, receive).json())
    body = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
    await send({"type": "http.response.start", "status": 200, "headers": [(b"content-type", b"text/event-stream")]})
    await send({"type": "http.response.body", "body": body.encode()})


RUNTIME = Runtime(runtime_agent)

if __name__ == "__main__":
    # A stopped test hangs up, which is not worth a traceback.
    logging.disable()
    certificate = sys.argv[1] if sys.argv[1:] else None
    config = uvicorn.Config(app, log_config=None, lifespan="off", ssl_certfile=certificate)
    with listen("127.0.0.1", 0) as listener:
        print(listener.getsockname()[1], flush=True)
        uvicorn.Server(config).run([listener])
