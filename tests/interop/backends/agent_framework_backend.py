# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "agent-framework-ag-ui==1.8.1",
#   "agent-framework-core==1.26.0",
#   "ag-ui-protocol==0.1.22",
#   "fastapi==0.162.7",
#   "uvicorn==0.58.0",
# ]
# ///
"""Microsoft Agent Framework behind agent-framework-ag-ui, with a scripted model."""

import os

os.environ["AGENT_FRAMEWORK_USER_AGENT_DISABLED"] = "true"
os.environ["AGENT_FRAMEWORK_FEATURE_MASK_DISABLED"] = "true"
os.environ["ENABLE_INSTRUMENTATION"] = "false"
os.environ["OTEL_SDK_DISABLED"] = "true"

from agent_framework import (
    Agent,
    BaseChatClient,
    ChatResponse,
    ChatResponseUpdate,
    Content,
    FunctionInvocationLayer,
    ResponseStream,
    tool,
)
from agent_framework_ag_ui import add_agent_framework_fastapi_endpoint
from fastapi import FastAPI
from scenario import THOUGHT, delete_file, multiply, received, script, serve


class Scripted(FunctionInvocationLayer, BaseChatClient):
    def _inner_get_response(self, *, messages, stream, options, **kwargs):
        received(message.to_dict() for message in messages)
        users, results = [], []
        for message in messages:
            for content in message.contents:
                if content.type == "function_result":
                    results.append(str(content.result))
                elif content.type == "text" and message.role == "user":
                    users.append(content.text)
                    results = []

        async def updates():
            kind, items = script(users, results)
            if kind == "think":
                yield ChatResponseUpdate(role="assistant", contents=[Content.from_text_reasoning(text=THOUGHT)])
            for item in items:
                if kind == "calls":
                    content = Content.from_function_call(call_id=item[0], name=item[1], arguments=item[2])
                else:
                    content = Content.from_text(item)
                yield ChatResponseUpdate(role="assistant", contents=[content])

        response = ResponseStream(updates(), finalizer=ChatResponse.from_updates)
        return response if stream else response.get_final_response()


agent = Agent(
    client=Scripted(), name="scripted", tools=[tool(multiply), tool(delete_file, approval_mode="always_require")]
)
app = FastAPI()
add_agent_framework_fastapi_endpoint(app, agent, "/agent", single_user=True)

if __name__ == "__main__":
    serve(app)
