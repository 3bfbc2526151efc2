import json
from contextlib import asynccontextmanager

import scenario
import steering
from pydantic_ai import BinaryContent, RequestUsage
from pydantic_ai.models.function import DeltaThinkingPart, DeltaToolCall, FunctionModel


class Scripted(FunctionModel):
    def __init__(self, decide=scenario.turn):
        super().__init__(stream_function=self.stream, model_name="scripted")
        self.decide = decide

    @asynccontextmanager
    async def request_stream(self, *arguments, **options):
        async with super().request_stream(*arguments, **options) as response:
            yield response
            # FunctionModel makes up its own counts.
            response._usage = RequestUsage(input_tokens=scenario.INPUT_TOKENS, output_tokens=scenario.OUTPUT_TOKENS)

    async def stream(self, messages, info):
        history = list(read(messages))
        offered = [*info.function_tools, *info.output_tools]
        tools = [(tool.name, tool.description, tool.parameters_json_schema) for tool in offered]
        scenario.received(system_prompt(messages, info), history, tools)
        turn = self.decide(history, [tool.name for tool in info.function_tools])
        if turn.thought:
            yield {"thought": DeltaThinkingPart(content=turn.thought)}
        for text in turn.texts:
            yield text
            await turn.pause()
        if turn.hangs:
            await scenario.hang()
        for index, call in enumerate(turn.calls):
            yield {index: DeltaToolCall(name=call.name, tool_call_id=call.id)}
            yield {index: DeltaToolCall(json_args=json.dumps(call.arguments))}


def system_prompt(messages, info):
    prompts = [part.content for part in messages[0].parts if part.part_kind == "system-prompt"]
    if info.instructions:
        prompts.append(info.instructions)
    return "\n\n".join(prompts)


def read(messages):
    for message in messages:
        for part in message.parts:
            if part.part_kind == "user-prompt":
                yield from read_prompt([part.content] if isinstance(part.content, str) else part.content)
            elif part.part_kind == "text":
                yield "assistant", part.content
            elif part.part_kind == "tool-call":
                yield "call", part.tool_name
            elif part.part_kind == "tool-return":
                yield "result", part.model_response_str()
                yield from read_prompt(getattr(part, "files", ()))


def read_prompt(items):
    for item in items:
        if isinstance(item, str):
            yield "user", item
        elif isinstance(item, BinaryContent):
            yield "file", steering.file_text(item.media_type, item.data)
        else:
            yield "file", item.url
