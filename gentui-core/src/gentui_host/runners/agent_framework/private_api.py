"""The names that the framework and its adapter do not promise to keep."""

from __future__ import annotations

import functools
import sys
from typing import Any

import agent_framework
from agent_framework import _sessions
from agent_framework_ag_ui import _agent, _run_common, _utils, _workflow

WORKFLOW = "agent_framework._workflows._workflow.Workflow"
FUNCTIONAL_WORKFLOW = "agent_framework._workflows._functional.FunctionalWorkflow"
WORKFLOW_DEFINITION = "agent_framework._workflows._functional.FunctionalWorkflowDefinition"
WORKFLOW_AGENT = "agent_framework._workflows._agent.WorkflowAgent"
FUNCTION_EXECUTOR = "agent_framework._workflows._function_executor.FunctionExecutor"
WORKFLOW_EXECUTOR = "agent_framework._workflows._workflow_executor.WorkflowExecutor"
HANDOFF_REQUEST = "agent_framework_orchestrations._handoff.HandoffAgentUserRequest"


AgentAdapter = _agent.AgentFrameworkAgent
WorkflowAdapter = _workflow.AgentFrameworkWorkflow
FlowState = _run_common.FlowState
emit_content = _run_common._emit_content
close_reasoning = _run_common._close_reasoning_block
make_json_safe = _utils.make_json_safe


def state_of(workflow: Any) -> Any:
    """Return the State that a workflow's executors share."""
    return workflow._runner.state


def values_in(state: Any) -> dict[str, Any]:
    """Return what a State has committed. `export_state` would copy every executor's conversation too."""
    return dict(state._committed)


@functools.cache
def allow_state_types_again() -> None:
    """Let a module that calls `register_state_type` be imported again. The framework would refuse its new classes."""
    original = agent_framework.register_state_type
    registry = _sessions._STATE_TYPE_REGISTRY

    @functools.wraps(original)
    def register(cls: type, **options: Any) -> None:
        for type_id, known in list(registry.items()):
            if known.cls is not cls and repr(known.cls) == repr(cls):
                del registry[type_id]
        original(cls, **options)

    for module in (agent_framework, sys.modules[original.__module__]):
        vars(module)["register_state_type"] = register
