"""The app's CPU for sub-agents that speak in turn: 3,000 of them against 300."""

from functools import partial

from tests.benchmarks.app_cpu import cpu_in_a_new_app
from tests.benchmarks.in_turns import medians_in_turns
from tests.support.entries import agent_finished, agent_started
from tests.support.events import result, text, tool

FEW = 300
# Each has three spans, and a run's trace holds 10,000.
MANY = 3000


def speaking_in_turn(count):
    """All begin, each by a call of its own. Then each speaks, each uses a tool, each speaks again, and each ends."""
    agents = [f"agent-{number}" for number in range(count)]
    rounds = [
        lambda agent: tool("delegate", {"to": agent}, id=f"call-{agent}"),
        lambda agent: [agent_started(agent, f"call-{agent}")],
        lambda agent: text("Let me look.", subagentRunId=agent),
        lambda agent: tool("lookup", {"q": agent}, "found", subagentRunId=agent),
        lambda agent: text("I have found it.", subagentRunId=agent),
        lambda agent: [agent_finished(agent), *result(f"call-{agent}", "done")],
    ]
    return [one for events_of in rounds for agent in agents for one in events_of(agent)] + text("ENDMARK")


def measure() -> dict[str, float]:
    seconds = medians_in_turns(
        few_s=partial(cpu_in_a_new_app, speaking_in_turn(FEW)),
        many_s=partial(cpu_in_a_new_app, speaking_in_turn(MANY)),
        traced_few_s=partial(cpu_in_a_new_app, speaking_in_turn(FEW), traced=True),
        traced_many_s=partial(cpu_in_a_new_app, speaking_in_turn(MANY), traced=True),
    )
    return seconds | {
        "ratio": seconds["many_s"] / seconds["few_s"],
        "traced_ratio": seconds["traced_many_s"] / seconds["traced_few_s"],
    }
