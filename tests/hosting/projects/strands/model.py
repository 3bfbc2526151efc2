import json

import scenario
import steering
from strands.models import Model


class Scripted(Model):
    def __init__(self, decide=scenario.turn):
        self.decide = decide

    def update_config(self, **config):
        pass

    def get_config(self):
        return {}

    def structured_output(self, *arguments, **options):
        raise NotImplementedError

    async def stream(self, messages, tool_specs=None, system_prompt=None, **options):
        history = list(read(messages))
        tools = [(spec["name"], spec["description"], spec["inputSchema"]["json"]) for spec in tool_specs or []]
        scenario.received(system_prompt, history, tools)
        turn = self.decide(history, [name for name, _, _ in tools])
        yield {"messageStart": {"role": "assistant"}}
        if turn.thought:
            yield {"contentBlockDelta": {"delta": {"reasoningContent": {"text": turn.thought}}}}
            yield {"contentBlockStop": {}}
        for text in turn.texts:
            yield {"contentBlockDelta": {"delta": {"text": text}}}
            await turn.pause()
        if turn.hangs:
            await scenario.hang()
        if turn.texts:
            yield {"contentBlockStop": {}}
        for call in turn.calls:
            yield {"contentBlockStart": {"start": {"toolUse": {"toolUseId": call.id, "name": call.name}}}}
            yield {"contentBlockDelta": {"delta": {"toolUse": {"input": json.dumps(call.arguments)}}}}
            yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "tool_use" if turn.calls else "end_turn"}}
        usage = {"inputTokens": scenario.INPUT_TOKENS, "outputTokens": scenario.OUTPUT_TOKENS}
        yield {"metadata": {"usage": {**usage, "totalTokens": sum(usage.values())}, "metrics": {"latencyMs": 1}}}


def read(messages):
    for message in messages:
        for block in message["content"]:
            if "text" in block:
                yield message["role"], block["text"]
            elif "toolUse" in block:
                yield "call", block["toolUse"]["name"]
            elif "toolResult" in block:
                yield "result", "".join(part.get("text", "") for part in block["toolResult"]["content"])
                yield from files_in(block["toolResult"]["content"])
            yield from files_in([block])


def files_in(blocks):
    for block in blocks:
        for kind in block.keys() & {"image", "audio", "document"}:
            yield "file", steering.file_text(f"{kind}/{block[kind]['format']}", block[kind]["source"]["bytes"])
