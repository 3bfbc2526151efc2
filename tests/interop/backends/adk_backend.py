# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "ag-ui-adk==0.11.0",
#   "google-adk==2.17.1",
#   "ag-ui-protocol==1.0.0",
#   "fastapi==0.168.5",
#   "uvicorn==0.58.0",
# ]
# ///
"""Google ADK behind ag-ui-adk, with a scripted model.

/agent has the adapter's defaults, /outcome adds the standard interrupt outcome, and /app is a resumable App with it.
"""

import json
import os

os.environ["OTEL_SDK_DISABLED"] = "true"

from ag_ui_adk import ADKAgent, AGUIToolset, add_adk_fastapi_endpoint
from fastapi import FastAPI
from google.adk.agents import LlmAgent
from google.adk.apps import App, ResumabilityConfig
from google.adk.models import BaseLlm, LlmResponse
from google.adk.tools import FunctionTool
from google.genai import types
from scenario import THOUGHT, delete_file, multiply, received, script, serve


def read(contents):
    users = []
    results = []
    for content in contents:
        for part in content.parts or []:
            if part.function_response:
                response = part.function_response.response
                results.append(str(response.get("result", response)))
            elif part.text and content.role == "user":
                users.append(part.text)
                results = []
    return users, results


class Scripted(BaseLlm):
    model: str = "scripted"

    async def generate_content_async(self, llm_request, stream=False):
        received(llm_request.contents)
        kind, items = script(*read(llm_request.contents))
        if kind == "calls":
            calls = [types.FunctionCall(id=id, name=name, args=json.loads(args)) for id, name, args in items]
            yield LlmResponse(content=types.ModelContent([types.Part(function_call=call) for call in calls]))
            return
        thought = [types.Part(text=THOUGHT, thought=True)] if kind == "think" else []
        if stream:
            for part in [*thought, *(types.Part(text=item) for item in items)]:
                yield LlmResponse(content=types.ModelContent([part]), partial=True)
        whole = types.ModelContent([*thought, types.Part(text="".join(items))])
        yield LlmResponse(content=whole, partial=False, turn_complete=True)


def make():
    tools = [multiply, FunctionTool(delete_file, require_confirmation=True), AGUIToolset()]
    return LlmAgent(name="scripted", model=Scripted(), tools=tools)


app = FastAPI()
resumable = App(name="app", root_agent=make(), resumability_config=ResumabilityConfig(is_resumable=True))
add_adk_fastapi_endpoint(app, ADKAgent(make(), app_name="plain", user_id="u"), path="/agent")
add_adk_fastapi_endpoint(app, ADKAgent(make(), app_name="o", user_id="u", emit_interrupt_outcome=True), path="/outcome")
add_adk_fastapi_endpoint(app, ADKAgent.from_app(resumable, user_id="u", emit_interrupt_outcome=True), path="/app")

if __name__ == "__main__":
    serve(app)
