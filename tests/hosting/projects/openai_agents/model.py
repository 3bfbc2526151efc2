import base64
import json

import scenario
import steering
from agents import Model, ModelResponse, Usage
from openai.types import responses

USAGE = Usage(
    requests=1,
    input_tokens=scenario.INPUT_TOKENS,
    output_tokens=scenario.OUTPUT_TOKENS,
    total_tokens=scenario.INPUT_TOKENS + scenario.OUTPUT_TOKENS,
)


class Scripted(Model):
    def __init__(self, decide=scenario.turn):
        self.decide = decide

    def next_turn(self, system_instructions, input, tools, handoffs):
        history = list(read(input))
        offered = [(tool.name, tool.description, tool.params_json_schema) for tool in tools]
        offered += [(each.tool_name, each.tool_description, each.input_json_schema) for each in handoffs]
        scenario.received(system_instructions, history, offered)
        return self.decide(history, [tool.name for tool in tools])

    async def get_response(
        self, system_instructions, input, model_settings, tools, output_schema, handoffs, *rest, **options
    ):
        turn = self.next_turn(system_instructions, input, tools, handoffs)
        if turn.hangs:
            await scenario.hang()
        return ModelResponse(output=list(output_of(turn)), usage=USAGE, response_id=None)

    async def stream_response(
        self, system_instructions, input, model_settings, tools, output_schema, handoffs, *rest, **options
    ):
        turn = self.next_turn(system_instructions, input, tools, handoffs)
        if turn.thought:
            yield responses.ResponseReasoningSummaryTextDeltaEvent.model_construct(
                type="response.reasoning_summary_text.delta", output_index=0, delta=turn.thought
            )
        for text in turn.texts:
            yield responses.ResponseTextDeltaEvent.model_construct(
                type="response.output_text.delta", output_index=1, delta=text
            )
            await turn.pause()
        if turn.hangs:
            await scenario.hang()
        usage = responses.ResponseUsage.model_construct(**vars(USAGE))
        response = responses.Response.model_construct(id="response", output=list(output_of(turn)), usage=usage)
        yield responses.ResponseCompletedEvent.model_construct(type="response.completed", response=response)


def output_of(turn):
    if turn.thought:
        summary = [{"type": "summary_text", "text": turn.thought}]
        yield responses.ResponseReasoningItem(type="reasoning", id="__fake_id__", summary=summary)
    if turn.texts:
        content = [{"type": "output_text", "text": "".join(turn.texts), "annotations": []}]
        yield responses.ResponseOutputMessage(
            type="message", id="__fake_id__", role="assistant", status="completed", content=content
        )
    for call in turn.calls:
        yield responses.ResponseFunctionToolCall(
            type="function_call", call_id=call.id, name=call.name, arguments=json.dumps(call.arguments)
        )


def read(items):
    for item in items:
        if item.get("type") == "function_call":
            yield "call", item["name"]
        elif item.get("type") == "function_call_output":
            yield "result", text_of(item["output"])
            yield from files_in(item["output"])
        elif "role" in item:
            yield item["role"], text_of(item["content"])
            yield from files_in(item["content"])


def files_in(content):
    for part in [] if isinstance(content, str) else content:
        address = part.get("image_url") or part.get("file_data")
        if audio := part.get("input_audio"):
            address = f"data:audio/{audio['format']};base64,{audio['data']}"
        if address:
            mime_type, _, data = address.removeprefix("data:").partition(";base64,")
            yield "file", steering.file_text(mime_type, base64.b64decode(data)) if data else address


def text_of(content):
    if isinstance(content, str):
        return content
    return "".join(part.get("text", "") for part in content)
