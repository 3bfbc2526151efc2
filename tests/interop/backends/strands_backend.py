# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "ag-ui-strands==1.0.2",
#   "strands-agents==1.70.0",
#   "ag-ui-protocol==1.0.0",
#   "fastapi==0.168.4",
#   "uvicorn==0.58.0",
# ]
# ///
"""Strands Agents behind ag-ui-strands, with a scripted model."""

import json
import os

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ["AWS_ACCESS_KEY_ID"] = "dummy"
os.environ["AWS_SECRET_ACCESS_KEY"] = "dummy"
os.environ["AWS_DEFAULT_REGION"] = "us-east-1"
os.environ["OTEL_SDK_DISABLED"] = "true"

from ag_ui_strands import StrandsAgent, StrandsAgentConfig, ToolBehavior, add_strands_fastapi_endpoint
from fastapi import FastAPI
from scenario import THOUGHT, delete_file, multiply, received, script, serve
from strands import Agent, tool
from strands.models import Model


class Scripted(Model):
    def update_config(self, **config):
        pass

    def get_config(self):
        return {"model_id": "scripted"}

    async def structured_output(self, *args, **kwargs):
        raise NotImplementedError
        yield

    async def stream(self, messages, tool_specs=None, system_prompt=None, **kwargs):
        received(messages)
        users, results = [], []
        for message in messages:
            for block in message["content"] if message["role"] == "user" else []:
                if "toolResult" in block:
                    parts = block["toolResult"]["content"]
                    results.append("".join(p["text"] if "text" in p else json.dumps(p.get("json")) for p in parts))
                elif "text" in block:
                    users.append(block["text"])
                    results = []
        kind, items = script(users, results)
        yield {"messageStart": {"role": "assistant"}}
        if kind == "think":
            yield {"contentBlockDelta": {"delta": {"reasoningContent": {"text": THOUGHT}}}}
            yield {"contentBlockStop": {}}
        if kind == "calls":
            for call_id, name, args in items:
                yield {"contentBlockStart": {"start": {"toolUse": {"toolUseId": call_id, "name": name}}}}
                for piece in (args[:6], args[6:]):
                    yield {"contentBlockDelta": {"delta": {"toolUse": {"input": piece}}}}
                yield {"contentBlockStop": {}}
        else:
            for piece in items:
                yield {"contentBlockDelta": {"delta": {"text": piece}}}
            yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "tool_use" if kind == "calls" else "end_turn"}}
        yield {
            "metadata": {
                "usage": {"inputTokens": 10, "outputTokens": 5, "totalTokens": 15},
                "metrics": {"latencyMs": 1},
            }
        }


agent = Agent(model=Scripted(), tools=[tool(multiply), tool(delete_file)], callback_handler=None)
config = StrandsAgentConfig(tool_behaviors={"delete_file": ToolBehavior(interrupt_on_call=True)})
app = FastAPI()
add_strands_fastapi_endpoint(app, StrandsAgent(agent, name="scripted", config=config), "/agent")

if __name__ == "__main__":
    serve(app)
