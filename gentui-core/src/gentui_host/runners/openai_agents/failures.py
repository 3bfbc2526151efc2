"""Puts the SDK's failures into words."""

from __future__ import annotations

from typing import Any

import agents

from gentui_host.errors import describe
from gentui_host.runners.openai_agents.items import output_text


def explain(error: BaseException) -> str:
    """Describe a failure. The SDK's own words for a tripwire name neither the guardrail nor what it found."""
    if isinstance(error, agents.InputGuardrailTripwireTriggered | agents.OutputGuardrailTripwireTriggered):
        return _explain_tripwire(error.guardrail_result.guardrail, error.guardrail_result.output)
    if isinstance(error, agents.ToolInputGuardrailTripwireTriggered | agents.ToolOutputGuardrailTripwireTriggered):
        return _explain_tripwire(error.guardrail, error.output)
    return describe(error)


def _explain_tripwire(guardrail: Any, output: Any) -> str:
    line = f"The guardrail {guardrail.get_name()} stopped the run."
    if output.output_info is None:
        return line
    return f"{line}\nIt reported: {output_text(output.output_info)}"
