"""A Strands agent whose prompt, tool and reply come from a `version.py` beside it."""

import asyncio

import version
from strands import Agent, tool
from strands.models import Model
from strands.vended_interventions.hitl import HumanInTheLoop


@tool
def find_order(order_id: str) -> str:
    """Look an order up."""
    return "Shipped on 3 March."


@tool
def track_parcel(order_id: str) -> str:
    """Ask the carrier where an order is."""
    return "In the depot in Leeds."


@tool
def refund(order_id: str) -> str:
    """Pay an order back."""
    return "Refunded."


class Scripted(Model):
    def update_config(self, **config):
        pass

    def get_config(self):
        return {"model_id": "claude-sonnet-4-5"}

    def structured_output(self, *arguments, **options):
        raise NotImplementedError

    async def stream(self, messages, tool_specs=None, system_prompt=None, **options):
        last = messages[-1]["content"][0]
        await asyncio.sleep(version.SECONDS)
        yield {"messageStart": {"role": "assistant"}}
        if "toolResult" in last:
            result = last["toolResult"]["content"][0]["text"]
            yield {"contentBlockDelta": {"delta": {"text": version.REPLY.format(result)}}}
        else:
            call = {
                "toolUseId": f"call-{len(messages)}",
                "name": "refund" if "refund" in last["text"] else version.TOOL,
            }
            yield {"contentBlockStart": {"start": {"toolUse": call}}}
            yield {"contentBlockDelta": {"delta": {"toolUse": {"input": '{"order_id": "A-17"}'}}}}
        yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "end_turn" if "toolResult" in last else "tool_use"}}
        sent = len(str([system_prompt, tool_specs, messages])) // 4
        usage = {"inputTokens": sent, "outputTokens": 20, "totalTokens": sent + 20}
        yield {"metadata": {"usage": usage, "metrics": {"latencyMs": 1}}}


agent = Agent(
    model=Scripted(),
    system_prompt=version.PROMPT,
    tools=[globals()[version.TOOL], refund],
    interventions=[HumanInTheLoop(allowed_tools=[version.TOOL])],
    callback_handler=None,
)
