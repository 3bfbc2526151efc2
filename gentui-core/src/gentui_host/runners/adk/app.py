"""Makes an App of the user's target, and looks at its agents."""

from __future__ import annotations

from typing import Any

from google.adk.apps import App, ResumabilityConfig

from gentui_host.framework import is_instance

APP = "google.adk.apps.app.App"
_LLM_AGENT = "google.adk.agents.llm_agent.LlmAgent"
RUNNER = "google.adk.runners.Runner"
_WORKFLOW_AGENTS = (
    "google.adk.agents.loop_agent.LoopAgent",
    "google.adk.agents.parallel_agent.ParallelAgent",
    "google.adk.agents.sequential_agent.SequentialAgent",
)
SERVICES = ("session_service", "artifact_service", "memory_service", "credential_service")


def app_for(target: Any) -> Any:
    """Return the App to run, which is never the user's own object."""
    if is_instance(target, (RUNNER,)):
        app = target.app.model_copy(update={"name": target.app_name, "plugins": list(target.plugin_manager.plugins)})
    elif is_instance(target, (APP,)):
        app = target.model_copy()
    else:
        # An agent's name need not be a valid name for an App.
        app = App.model_construct(name=target.name, root_agent=target)
    if app.resumability_config is None and is_instance(app.root_agent, _WORKFLOW_AGENTS):
        # Otherwise only the agent that asked would go on after an answer.
        app.resumability_config = ResumabilityConfig.model_construct(is_resumable=True)
    return app


def resumes_alone(app: Any, name: str) -> bool:
    """Return whether the agent of this name is in a workflow agent that ADK cannot carry on after an answer."""
    root = app.root_agent
    is_resumable = app.resumability_config and app.resumability_config.is_resumable
    if not hasattr(root, "find_agent") or (is_resumable and not is_instance(root, (_LLM_AGENT,))):
        return False
    agent = root.find_agent(name)
    while agent is not None and not is_instance(agent, _WORKFLOW_AGENTS):
        agent = agent.parent_agent
    return agent is not None


def declares_client_tools(agent: Any) -> bool:
    """Return whether the user has placed the adapter's AGUIToolset, and so chosen who gets the client's tools."""
    if any(is_instance(tool, ("ag_ui_adk.agui_toolset.AGUIToolset",)) for tool in getattr(agent, "tools", ())):
        return True
    return any(declares_client_tools(member) for member in getattr(agent, "sub_agents", ()))
