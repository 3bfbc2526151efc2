"""An agent with OpenAI's real client, which its author traces with OpenInference. The file `url` names its server."""

from pathlib import Path

from agno.agent import Agent
from agno.models.openai import OpenAIChat
from openinference.instrumentation.agno import AgnoInstrumentor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor
from scenario import INSTRUCTIONS, multiply

HERE = Path(__file__).parent

exporter = ConsoleSpanExporter(out=(HERE / "own.log").open("a"), formatter=lambda span: f"{span.name}\n")
provider = TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(exporter))
AgnoInstrumentor().instrument(tracer_provider=provider)

model = OpenAIChat(
    id="gpt-4o",
    base_url=(HERE / "url").read_text(),
    api_key="dummy-key",
    temperature=0.5,
    request_params={"extra_headers": {"x-team": "dummy-header"}},
)
agent = Agent(name="mine", model=model, instructions=INSTRUCTIONS, tools=[multiply])
