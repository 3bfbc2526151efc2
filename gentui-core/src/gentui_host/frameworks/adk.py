"""Google's Agent Development Kit."""

from __future__ import annotations

from collections.abc import AsyncGenerator
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any, ClassVar

from gentui_host import imports
from gentui_host.framework import Framework, Request, Source


class Adk(Framework):
    name = "Google ADK"
    agent_classes = ("google.adk.agents.base_agent.BaseAgent", "google.adk.workflow.Workflow")
    team_classes = ("google.adk.apps.app.App",)
    builder_classes = ("google.adk.runners.Runner",)
    adapter: ClassVar[dict[str, str]] = {"ag_ui_adk": "ag-ui-adk>=0.11,<0.12"}

    def __init__(self, source: Source) -> None:
        _import_adapter()
        from gentui_host.runners.adk.runner import AdkRunner

        super().__init__(source)
        self._runner = AdkRunner(source.agent)

    @classmethod
    def warm_up(cls) -> None:
        for module in ("flows.llm_flows.auto_flow", "models.google_llm", "tools.vertex_ai_search_tool"):
            import_module(f"google.adk.{module}")

    def run(self, request: Request) -> AsyncGenerator[Any, None]:
        return self._runner.run(request)

    async def aclose(self) -> None:
        await self._runner.aclose()


@cache
def _import_adapter() -> None:
    """Import what a run needs, without the web server, A2UI's catalogs and OAuth, which together take a second."""
    a2ui_functions = ("heal_json_arg", "normalize_catalog_dict", "render_catalog_instructions")
    imports.defer_package_init("ag_ui_adk")
    imports.defer_package_init("fastapi")
    with imports.defer_model_builds():
        import_module("ag_ui.core")
        import_module("fastapi.openapi.models")
    with (
        imports.defer_import("ag_ui_adk.a2ui_google_sdk", *a2ui_functions),
        imports.defer_import("authlib.integrations.requests_client", "OAuth2Session"),
        imports.defer_import("authlib.oauth2.rfc6749", "OAuth2Token"),
    ):
        import_module("ag_ui_adk.adk_agent")
        # ADK 2 would import this at the first message. ADK 1 has no such class.
        with suppress(ImportError):
            from google.adk.workflow import Workflow  # noqa: F401
