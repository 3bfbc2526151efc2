"""Real providers' chat models, which bind tools in their own forms. Their replies are scripted, in their own blocks.

`chosen` makes the agent for the provider that `choice.txt` names.
"""

import base64
from pathlib import Path

import scenario
from langchain.agents import create_agent
from langchain.messages import AIMessage, SystemMessage
from langchain.tools import tool
from langchain_anthropic import ChatAnthropic
from langchain_aws import ChatBedrockConverse
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_google_genai import ChatGoogleGenerativeAI
from langchain_openai import ChatOpenAI

CALL = {"id": "call_1", "name": "multiply", "args": {"a": 125, "b": 42}}
IMAGE = b"x" * 300
BASE64 = base64.b64encode(IMAGE).decode()
BY_LIFETIME = {"cache_read": 60, "cache_creation": 0, "ephemeral_5m_input_tokens": 30}
COUNTS = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120, "output_token_details": {"reasoning": 15}}
OPTIONS = {"temperature": 0.5, "disable_streaming": True}


def chosen():
    return globals()[Path(__file__).with_name("choice.txt").read_text()]()


def agent_with(model_class, options, *, provider, blocks, details, image, own_tool):
    class Scripted(model_class):
        async def _agenerate(self, messages, *arguments, **options):
            reply = AIMessage("Done.")
            if messages[-1].type == "human":
                reply = AIMessage(blocks, tool_calls=[CALL], response_metadata={"model_provider": provider})
            reply.usage_metadata = {**COUNTS, "input_token_details": details}
            return ChatResult(generations=[ChatGeneration(message=reply)])

    @tool(response_format="content_and_artifact")
    def multiply(a: int, b: int):
        """Multiply two integers."""
        return [{"type": "text", "text": "5250"}, image], "The model is not sent this."

    system = SystemMessage([{"type": "text", "text": scenario.INSTRUCTIONS}])
    return create_agent(Scripted(**options, **OPTIONS), [multiply, own_tool], system_prompt=system)


def openai():
    return agent_with(
        ChatOpenAI,
        {"model": "gpt-4.1", "api_key": "hunter2", "model_kwargs": {"extra_headers": {"X-Team": "hunter2"}}},
        provider="openai",
        blocks=[
            {"type": "reasoning", "id": "rs_1", "summary": [{"type": "summary_text", "text": scenario.THOUGHT}]},
            {"type": "function_call", "call_id": "call_1", "name": "multiply", "arguments": '{"a":125,"b":42}'},
        ],
        details={"flex_cache_read": 60, "flex_cache_creation": 30, "flex": 40},
        image={"type": "image_url", "image_url": {"url": f"data:image/png;base64,{BASE64}"}},
        own_tool={"type": "mcp", "server_label": "search", "authorization": "hunter2"},
    )


def anthropic():
    return agent_with(
        ChatAnthropic,
        {"model": "claude-sonnet-4-5", "api_key": "hunter2"},
        provider="anthropic",
        blocks=[
            {"type": "thinking", "thinking": scenario.THOUGHT, "signature": "signed"},
            {"type": "tool_use", "id": "call_1", "name": "multiply", "input": CALL["args"]},
        ],
        details=BY_LIFETIME,
        image={"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": BASE64}},
        own_tool={"type": "web_search_20250305", "name": "web_search"},
    )


def aws():
    return agent_with(
        ChatBedrockConverse,
        {"model": "us.amazon.nova-pro-v1:0", "region_name": "us-east-1"},
        provider="bedrock_converse",
        blocks=[
            {"type": "reasoning_content", "reasoning_content": {"text": scenario.THOUGHT, "signature": "signed"}},
            {"type": "tool_use", "id": "call_1", "name": "multiply", "input": CALL["args"]},
        ],
        details=BY_LIFETIME,
        image={"type": "image", "image": {"format": "png", "source": {"bytes": IMAGE}}},
        own_tool={"cachePoint": {"type": "default"}},
    )


def google():
    return agent_with(
        ChatGoogleGenerativeAI,
        {"model": "gemini-2.5-flash", "api_key": "hunter2"},
        provider="google_genai",
        blocks=[{"type": "thinking", "thinking": scenario.THOUGHT}],
        details={"cache_read": 60, "cache_creation": 30},
        image={"type": "image", "base64": BASE64, "mime_type": "image/png"},
        own_tool={"google_search": {}},
    )
