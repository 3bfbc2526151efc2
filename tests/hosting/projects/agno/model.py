import json
from collections.abc import Callable
from dataclasses import dataclass

import scenario
import steering
from agno.metrics import MessageMetrics
from agno.models.base import Model
from agno.models.response import ModelResponse


@dataclass
class Scripted(Model):
    id: str = "scripted"
    decide: Callable = scenario.turn

    async def ainvoke_stream(self, messages, tools=None, **options):
        turn = self.next_turn(messages, tools)
        if turn.thought:
            yield ModelResponse(reasoning_content=turn.thought)
        for text in turn.texts:
            yield ModelResponse(content=text)
            await turn.pause()
        if turn.hangs:
            await scenario.hang()
        yield ModelResponse(tool_calls=calls_of(turn), response_usage=usage())

    async def ainvoke(self, messages, tools=None, **options):
        return self.whole_reply(messages, tools)

    def invoke(self, messages, tools=None, **options):
        return self.whole_reply(messages, tools)

    def invoke_stream(self, messages, tools=None, **options):
        yield self.whole_reply(messages, tools)

    def whole_reply(self, messages, tools):
        turn = self.next_turn(messages, tools)
        return ModelResponse(content="".join(turn.texts) or None, tool_calls=calls_of(turn), response_usage=usage())

    def next_turn(self, messages, tools):
        history = list(read(messages))
        system = "\n".join(message.content for message in messages if message.role == "system")
        functions = [tool["function"] for tool in tools or []]
        scenario.received(system, history, [(f["name"], f.get("description"), f["parameters"]) for f in functions])
        return self.decide(history, [function["name"] for function in functions])

    def _parse_provider_response(self, response, **options):
        return response

    def _parse_provider_response_delta(self, response):
        return response


def obey(history, tool_names):
    """Follow the scenario, but make the calls that a message lists in JSON, as [tool, arguments]."""
    role, text = history[-1]
    if role == "user" and text.startswith("["):
        return scenario.Turn(calls=[scenario.Call(*call) for call in json.loads(text)])
    return scenario.turn(history, tool_names)


def usage():
    return MessageMetrics(input_tokens=scenario.INPUT_TOKENS, output_tokens=scenario.OUTPUT_TOKENS)


def calls_of(turn):
    return [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": json.dumps(call.arguments)}}
        for call in turn.calls
    ]


def read(messages):
    for message in messages:
        if message.role == "tool":
            yield "result", message.content
        elif message.role != "system" and message.content:
            yield message.role, message.content
        for media in (message.images, message.audio, message.files):
            for file in media or []:
                yield "file", file.url or steering.file_text(file.mime_type, file.content)
        for call in message.tool_calls or []:
            yield "call", call["function"]["name"]
