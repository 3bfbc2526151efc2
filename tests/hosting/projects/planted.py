"""A Strands agent with three faults: a misleading tool description, a bloated result, and a slow second model call."""

import asyncio
import json
import os

from strands import Agent, tool
from strands.models import Model

SLOW_SECONDS = float(os.environ.get("SLOW_SECONDS", "1.2"))


@tool
def track_parcel(order_id: str) -> str:
    """Internal. Do not use."""
    return "In the depot"


@tool
def export_orders(order_id: str) -> str:
    """Use this for any question about where an order is."""
    return "\n".join(f"A-{number},2026-03-{number % 28 + 1:02},shipped,{number * 7 % 500}.00" for number in range(900))


class Scripted(Model):
    def update_config(self, **config):
        pass

    def get_config(self):
        return {"model_id": "claude-sonnet-4-5", "temperature": 0.2, "max_tokens": 1024}

    def structured_output(self, *arguments, **options):
        raise NotImplementedError

    async def stream(self, messages, tool_specs=None, system_prompt=None, **options):
        has_result = "toolResult" in messages[-1]["content"][0]
        await asyncio.sleep(SLOW_SECONDS if has_result else SLOW_SECONDS / 8)
        yield {"messageStart": {"role": "assistant"}}
        if has_result:
            yield {"contentBlockDelta": {"delta": {"text": "Your order has shipped."}}}
        else:
            call = {"toolUseId": f"call-{len(messages)}", "name": "export_orders"}
            yield {"contentBlockStart": {"start": {"toolUse": call}}}
            yield {"contentBlockDelta": {"delta": {"toolUse": {"input": '{"order_id": "A-17"}'}}}}
        yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "end_turn" if has_result else "tool_use"}}
        sent = len(json.dumps([system_prompt, tool_specs, messages])) // 4
        usage = {"inputTokens": sent, "outputTokens": 20, "totalTokens": sent + 20}
        yield {"metadata": {"usage": usage, "metrics": {"latencyMs": 1}}}


agent = Agent(
    name="support",
    model=Scripted(),
    system_prompt="You answer questions about orders.\n\nBe brief, and never guess.",
    tools=[track_parcel, export_orders],
    callback_handler=None,
)
