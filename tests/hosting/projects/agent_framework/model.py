import base64
import json

import scenario
import steering
from agent_framework import (
    BaseChatClient,
    ChatMiddlewareLayer,
    ChatResponseUpdate,
    Content,
    FunctionInvocationLayer,
)


class Scripted(FunctionInvocationLayer, ChatMiddlewareLayer, BaseChatClient):
    def __init__(self, decide=scenario.turn):
        super().__init__()
        self.decide = decide

    def _inner_get_response(self, *, messages, stream, options, **kwargs):
        async def updates():
            history = list(read(messages))
            tools = options.get("tools") or []
            system = [options.get("instructions"), *(message.text for message in messages if message.role == "system")]
            offered = [(tool.name, tool.description, tool.parameters()) for tool in tools]
            scenario.received("\n".join(filter(None, system)), history, offered)
            turn = self.decide(history, [tool.name for tool in tools])
            if turn.thought:
                yield update(Content.from_text_reasoning(text=turn.thought))
            for text in turn.texts:
                yield update(Content.from_text(text))
                await turn.pause()
            if turn.hangs:
                await scenario.hang()
            for call in turn.calls:
                yield update(Content.from_function_call(call.id, call.name, arguments=json.dumps(call.arguments)))
            usage = {"input_token_count": scenario.INPUT_TOKENS, "output_token_count": scenario.OUTPUT_TOKENS}
            yield update(Content.from_usage(usage))

        response = self._build_response_stream(updates(), response_format=options.get("response_format"))
        return response if stream else response.get_final_response()


def update(content):
    return ChatResponseUpdate(role="assistant", contents=[content])


def read(messages):
    for message in messages:
        if message.role != "system" and message.text:
            yield message.role, message.text
        for content in message.contents:
            if content.type == "function_call":
                yield "call", content.name
            elif content.type == "function_result":
                yield "result", content.result
            yield from files_in([content, *(content.items or [])])


def files_in(contents):
    for content in contents:
        if content.type == "uri":
            yield "file", content.uri
        elif content.type == "data":
            yield "file", steering.file_text(content.media_type, base64.b64decode(content.uri.partition(",")[2]))
