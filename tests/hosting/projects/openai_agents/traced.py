"""Factories for agents whose traces could go wrong. Each test makes one of them its target."""

import agents
import scenario
from agents import Agent, ModelSettings, RunConfig, Runner, function_tool, handoff
from agents.run import ModelInputData
from model import Scripted
from scenario import Call, Turn

multiply = function_tool(scenario.multiply)


def calling(name, **arguments):
    """Return a model that makes one call, and then says its result."""

    def decide(history, tool_names):
        role, text = history[-1]
        return Turn(texts=[text]) if role == "result" else Turn(calls=[Call(name, arguments)])

    return Scripted(decide)


def filtered():
    def rewrite(data):
        return ModelInputData(input=[{"role": "user", "content": "hello"}], instructions="Rewritten.")

    hidden = function_tool(scenario.act, is_enabled=lambda context, agent: False)
    inner = Agent(name="inner", instructions="Original.", model=Scripted(), tools=[multiply, hidden])

    @function_tool
    def consult() -> str:
        return Runner.run_sync(inner, "secret", run_config=RunConfig(call_model_input_filter=rewrite)).final_output

    def instructions(context, agent):
        return f"You are {agent.name}."

    return Agent(name="outer", instructions=instructions, model=calling("consult"), tools=[consult])


class Down(agents.Model):
    async def get_response(self, *arguments, **options):
        raise ConnectionError("the provider is down")

    async def stream_response(self, *arguments, **options):
        raise ConnectionError("the provider is down")
        yield


class Fallback(Down):
    async def stream_response(self, system_instructions, *arguments, **options):
        try:
            async for event in Down().stream_response(system_instructions, *arguments, **options):
                yield event
        except ConnectionError:
            async for event in Scripted().stream_response("Be brief.", *arguments, **options):
                yield event


def fallback():
    return Agent(name="assistant", instructions="Be thorough.", model=Fallback())


def retried():
    failures = [ConnectionError("try again")]

    def decide(history, tool_names):
        if failures:
            raise failures.pop()
        return scenario.turn(history, tool_names)

    retry = agents.ModelRetrySettings(max_retries=1, backoff={"initial_delay": 0}, policy=lambda context: True)
    return Agent(name="assistant", model=Scripted(decide), model_settings=ModelSettings(retry=retry))


def with_credentials():
    settings = ModelSettings(temperature=0.5, tool_choice="auto", extra_headers={"X-Pass": "hush"})
    config = {"type": "mcp", "server_label": "wiki", "connector_id": "connector_gmail", "authorization": "hush"}
    return Agent(name="assistant", model="gpt-4.1", model_settings=settings, tools=[agents.HostedMCPTool(config)])


def with_an_image():
    @function_tool
    def photo():
        return agents.ToolOutputImage(image_url="data:image/png;base64,AAAAAAAA")

    return Agent(name="assistant", model=calling("photo"), tools=[photo])


def broken_shell():
    return Agent(name="assistant", model="shell", tools=[agents.ShellTool(executor=lambda _: scenario.act("raise"))])


def broken_handoff():
    broken = handoff(Agent(name="billing"), on_handoff=lambda context: scenario.act("raise"))
    return Agent(name="assistant", model=calling("transfer_to_billing"), handoffs=[broken])


class Processor(agents.TracingProcessor):
    def on_span_end(self, span):
        scenario._log(span.span_data.type)

    def ignore(self, *arguments):
        pass

    on_trace_start = on_trace_end = on_span_start = shutdown = force_flush = ignore


def with_own_tracing():
    agents.set_trace_processors([Processor()])
    agents.set_tracing_disabled(False)
    return Agent(name="assistant", model="gpt-4.1", tools=[multiply])
