import asyncio
import base64
import json
from collections.abc import Callable

import scenario
import steering
from langchain_core.language_models import BaseChatModel
from langchain_core.language_models.chat_models import generate_from_stream
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk
from langchain_core.utils.function_calling import convert_to_openai_tool


class Scripted(BaseChatModel):
    decide: Callable = scenario.turn

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **options):
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools])

    def turn(self, messages, tools):
        history = list(read(messages))
        system = "\n\n".join(message.text for message in messages if message.type == "system")
        functions = [tool["function"] for tool in tools]
        offered = [(each["name"], each.get("description"), each["parameters"]) for each in functions]
        scenario.received(system, history, offered)
        return self.decide(history, [each["name"] for each in functions])

    def _generate(self, messages, stop=None, run_manager=None, **options):
        return generate_from_stream(self._stream(messages, **options))

    def _stream(self, messages, stop=None, run_manager=None, tools=(), **options):
        yield from chunks(self.turn(messages, tools))

    async def _astream(self, messages, stop=None, run_manager=None, tools=(), **options):
        turn = self.turn(messages, tools)
        if not turn.hangs:
            for piece in chunks(turn):
                yield piece
                await turn.pause()
            return
        # It begins before the text is sent, since a stop may come as soon as that is shown.
        hanging = asyncio.create_task(scenario.hang())
        try:
            await asyncio.sleep(0)
            for piece in chunks(turn):
                yield piece
            await hanging
        finally:
            hanging.cancel()


def chunks(turn):
    if turn.thought:
        yield chunk(additional_kwargs={"reasoning_content": turn.thought})
    for text in turn.texts:
        yield chunk(text)
    for index, call in enumerate(turn.calls):
        whole = {"id": call.id, "name": call.name, "args": json.dumps(call.arguments), "index": index}
        yield chunk(tool_call_chunks=[whole])
    usage = {"input_tokens": scenario.INPUT_TOKENS, "output_tokens": scenario.OUTPUT_TOKENS}
    yield chunk(usage_metadata={**usage, "total_tokens": sum(usage.values())})


def chunk(content="", **fields):
    return ChatGenerationChunk(message=AIMessageChunk(content, **fields))


def read(messages):
    roles = {"human": "user", "ai": "assistant", "tool": "result"}
    for message in messages:
        if message.type in roles and (message.text or message.type == "tool"):
            yield roles[message.type], str(message.text)
        if not isinstance(message.content, str):
            yield from files_in(message)
        for call in getattr(message, "tool_calls", ()):
            yield "call", call["name"]


def files_in(message):
    for block in message.content_blocks:
        if "base64" in block:
            yield "file", steering.file_text(block["mime_type"], base64.b64decode(block["base64"]))
        elif "url" in block:
            yield "file", block["url"]
