"""An agent with OpenAI's real client, which its author traces with OpenTelemetry. The file `url` names its server."""

from pathlib import Path

from agent_framework import Agent
from agent_framework.observability import enable_instrumentation
from agent_framework.openai import OpenAIChatCompletionClient
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor
from scenario import INSTRUCTIONS, multiply

HERE = Path(__file__).parent

exporter = ConsoleSpanExporter(out=(HERE / "own.log").open("a"), formatter=lambda span: f"{span.name}\n")
provider = TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(exporter))
trace.set_tracer_provider(provider)
enable_instrumentation()

client = OpenAIChatCompletionClient(model="gpt-4o", base_url=(HERE / "url").read_text(), api_key="dummy-key")
options = {"temperature": 0.5, "extra_headers": {"x-team": "dummy-header"}}
agent = Agent(client=client, name="mine", instructions=INSTRUCTIONS, tools=[multiply], default_options=options)
