import json
from collections.abc import Callable

import scenario
import steering
from google.adk.models import BaseLlm, LlmResponse
from google.genai import types


class Scripted(BaseLlm):
    model: str = "scripted"
    decide: Callable = scenario.turn

    async def generate_content_async(self, llm_request, stream=False):
        config = llm_request.config
        scenario.received(config.system_instruction, list(read(llm_request.contents, json.dumps)), offered(config))
        turn = self.decide(list(read(llm_request.contents, bare_result)), list(llm_request.tools_dict))
        parts = [types.Part(text=turn.thought, thought=True)] if turn.thought else []
        if stream:
            for part in [*parts, *(types.Part(text=text) for text in turn.texts)]:
                yield LlmResponse(content=types.ModelContent([part]), partial=True)
                await turn.pause()
        if turn.hangs:
            await scenario.hang()
        if turn.texts:
            parts.append(types.Part(text="".join(turn.texts)))
        for call in turn.calls:
            parts.append(types.Part(function_call=types.FunctionCall(id=call.id, name=call.name, args=call.arguments)))
        usage = types.GenerateContentResponseUsageMetadata(
            prompt_token_count=scenario.INPUT_TOKENS, candidates_token_count=scenario.OUTPUT_TOKENS
        )
        yield LlmResponse(content=types.ModelContent(parts), usage_metadata=usage)


def offered(config):
    functions = [function for tool in config.tools or [] for function in tool.function_declarations or []]
    return [(function.name, function.description, schema_of(function)) for function in functions]


def schema_of(function):
    if function.parameters is None:
        return function.parameters_json_schema
    return function.parameters.model_dump(mode="json", by_alias=True, exclude_none=True)


def bare_result(response):
    return str(response.get("result", response))


def file_in(part):
    blob = part.inline_data
    return "file", steering.file_text(blob.mime_type, blob.data) if blob else part.file_data.file_uri


def read(contents, result_text):
    for content in contents:
        for part in content.parts or []:
            if part.function_call:
                yield "call", part.function_call.name
            elif part.function_response:
                yield "result", result_text(part.function_response.response)
                yield from (file_in(file) for file in part.function_response.parts or [])
            elif part.inline_data or part.file_data:
                yield file_in(part)
            elif part.text and not part.thought:
                yield "user" if content.role == "user" else "assistant", part.text
