# /// script
# requires-python = ">=3.11,<3.14"
# dependencies = [
#   "ag-ui-crewai==1.0.0",
#   "crewai==1.15.44",
#   "litellm==1.114.2",
#   "ag-ui-protocol==1.0.0",
#   "fastapi==0.115.14",
#   "uvicorn==0.58.0",
# ]
# ///
"""A CrewAI Flow behind ag-ui-crewai, with a scripted model. It asks with @human_feedback.

/agent has the adapter's defaults, and /outcome adds the standard interrupt outcome.
As in CrewAI's default, there is no default_outcome: a cancelled question takes the first outcome, which is "approved".
"""

import json
import os
import tempfile

from chat_api import add_model, base_url

os.environ.update(
    CREWAI_DISABLE_TELEMETRY="true",
    CREWAI_DISABLE_TRACKING="true",
    CREWAI_DISABLE_VERSION_CHECK="true",
    CREWAI_TRACING_ENABLED="false",
    CREWAI_STORAGE_DIR=tempfile.mkdtemp(),
    OTEL_SDK_DISABLED="true",
    LITELLM_LOCAL_MODEL_COST_MAP="True",
    OPENAI_API_KEY="x",
    OPENAI_BASE_URL=base_url(),
    OPENAI_API_BASE=base_url(),
)

from ag_ui_crewai import CopilotKitState, add_crewai_flow_fastapi_endpoint, agui_feedback_provider, copilotkit_stream
from ag_ui_crewai.sdk import copilotkit_emit_tool_result
from crewai.flow import Flow, human_feedback, listen, router, start
from fastapi import FastAPI
from litellm import acompletion
from scenario import delete_file, multiply, script, serve

OUTCOMES = ["approved", "rejected"]


def decide(users, results):
    """CrewAI also has the model sort the user's feedback into one of the outcomes."""
    listed = ", ".join(OUTCOMES)
    if users and listed in users[-1]:
        feedback = users[-1].replace(listed, "")
        return "text", [json.dumps({"outcome": "rejected" if "rejected" in feedback else "approved"})]
    return script(users, results)


class State(CopilotKitState):
    calls: list[dict] = []  # noqa: RUF012


class Chat(Flow[State]):
    async def speak(self):
        stream = await acompletion(model="openai/scripted", messages=self.state.messages, stream=True, max_retries=0)
        message = (await copilotkit_stream(stream)).choices[0].message
        self.state.messages.append(message)
        return [{"id": c.id, "name": c.function.name, "args": c.function.arguments} for c in message.tool_calls or []]

    async def finish(self, run):
        for call in self.state.calls:
            result = run(**json.loads(call["args"]))
            await copilotkit_emit_tool_result(call["id"], result)
            self.state.messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
        await self.speak()

    @start()
    async def chat(self):
        self.state.calls = await self.speak()
        if self.state.calls and self.state.calls[0]["name"] == "multiply":
            await self.finish(multiply)

    @router(chat)
    def route(self):
        return "risky" if self.state.calls and self.state.calls[0]["name"] == "delete_file" else "done"

    @listen("risky")
    @human_feedback(message="Delete it?", emit=OUTCOMES, llm="openai/scripted", provider=agui_feedback_provider)
    def review(self):
        return [json.loads(call["args"]) for call in self.state.calls]

    @listen("approved")
    async def delete(self):
        await self.finish(delete_file)

    @listen("rejected")
    async def keep(self):
        await self.finish(lambda path: "The user said no.")


app = FastAPI()
add_model(app, decide)
add_crewai_flow_fastapi_endpoint(app, Chat(), "/agent")
add_crewai_flow_fastapi_endpoint(app, Chat(), "/outcome", emit_interrupt_outcome=True)

if __name__ == "__main__":
    serve(app)
