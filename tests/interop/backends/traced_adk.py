# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "ag-ui-adk==0.11.0",
#   "google-adk==2.17.1",
#   "ag-ui-protocol==1.0.0",
#   "fastapi[opentelemetry]==0.168.5",
#   "uvicorn==0.58.0",
# ]
# ///
"""Google ADK, which needs no code to export its spans."""

import json

import traced
from ag_ui_adk import ADKAgent, add_adk_fastapi_endpoint
from fastapi import FastAPI
from google.adk.agents import LlmAgent
from google.adk.models import BaseLlm, LlmResponse
from google.genai import types
from scenario import multiply, serve


def read(contents):
    history = []
    for content in contents:
        for part in content.parts:
            if part.function_call:
                history.append(["call", part.function_call.name])
            elif part.function_response:
                history.append(["result", json.dumps(part.function_response.response)])
            else:
                history.append(["assistant" if content.role == "model" else "user", part.text])
    return history


class Scripted(BaseLlm):
    model: str = "scripted"

    async def generate_content_async(self, llm_request, stream=False):
        config = llm_request.config
        tools = {function.name: function.description for function in config.tools[0].function_declarations}
        text, call = traced.reply(config.system_instruction, read(llm_request.contents), tools)
        if call:
            call_id, name, arguments = call
            part = types.Part(function_call=types.FunctionCall(id=call_id, name=name, args=json.loads(arguments)))
        else:
            part = types.Part(text=text)
            yield LlmResponse(content=types.ModelContent([part]), partial=True)
        usage = types.GenerateContentResponseUsageMetadata(
            prompt_token_count=traced.INPUT_TOKENS,
            cached_content_token_count=traced.CACHED_TOKENS,
            candidates_token_count=traced.OUTPUT_TOKENS,
        )
        yield LlmResponse(content=types.ModelContent([part]), usage_metadata=usage)


agent = LlmAgent(name="scripted", model=Scripted(), instruction=traced.INSTRUCTIONS, tools=[multiply, traced.divide])
app = FastAPI()
add_adk_fastapi_endpoint(app, ADKAgent(agent, app_name="traced", user_id="u"), path="/agent")

if __name__ == "__main__":
    serve(app)
