# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "ag-ui-strands==1.0.2",
#   "strands-agents==1.70.0",
#   "ag-ui-protocol==1.0.0",
#   "fastapi[opentelemetry]==0.168.4",
#   "uvicorn==0.58.0",
# ]
# ///
"""Strands Agents, which needs no code to export its spans."""

import traced
from ag_ui_strands import StrandsAgent, add_strands_fastapi_endpoint
from fastapi import FastAPI
from scenario import multiply, serve
from strands import Agent, tool
from strands.models import Model


def read(messages):
    history = []
    for message in messages:
        for block in message["content"]:
            if "toolUse" in block:
                history.append(["call", block["toolUse"]["name"]])
            elif "toolResult" in block:
                history.append(["result", block["toolResult"]["content"][0]["text"]])
            else:
                history.append([message["role"], block["text"]])
    return history


class Scripted(Model):
    def __init__(self):
        self.config = {"model_id": "scripted"}

    def update_config(self, **config):
        pass

    def get_config(self):
        return self.config

    async def structured_output(self, *args, **kwargs):
        raise NotImplementedError
        yield

    async def stream(self, messages, tool_specs=None, system_prompt=None, **kwargs):
        tools = {spec["name"]: spec["description"] for spec in tool_specs}
        text, call = traced.reply(system_prompt, read(messages), tools)
        yield {"messageStart": {"role": "assistant"}}
        if call:
            call_id, name, arguments = call
            yield {"contentBlockStart": {"start": {"toolUse": {"toolUseId": call_id, "name": name}}}}
            yield {"contentBlockDelta": {"delta": {"toolUse": {"input": arguments}}}}
        else:
            yield {"contentBlockDelta": {"delta": {"text": text}}}
        yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "tool_use" if call else "end_turn"}}
        # Bedrock counts cached tokens apart from the input.
        usage = {
            "inputTokens": traced.INPUT_TOKENS - traced.CACHED_TOKENS,
            "cacheReadInputTokens": traced.CACHED_TOKENS,
            "outputTokens": traced.OUTPUT_TOKENS,
            "totalTokens": traced.INPUT_TOKENS + traced.OUTPUT_TOKENS,
        }
        yield {"metadata": {"usage": usage, "metrics": {"latencyMs": 1}}}


tools = [tool(multiply), tool(traced.divide)]
agent = Agent(model=Scripted(), system_prompt=traced.INSTRUCTIONS, tools=tools, callback_handler=None)
app = FastAPI()
add_strands_fastapi_endpoint(app, StrandsAgent(agent, name="scripted"), "/agent")

if __name__ == "__main__":
    serve(app)
