"""What to set on a backend so that its spans reach Gentui. This imports nothing, so that any screen can show it."""

from __future__ import annotations

DEFAULT_PORT = 4318


def traces_url(port: int) -> str:
    return f"http://127.0.0.1:{port}/v1/traces"


def backend_variables(port: int) -> dict[str, str]:
    """Return the environment variables for a backend on this machine. docs/guides/tracing-servers.md explains each."""
    return {
        "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": traces_url(port),
        "OTEL_BSP_SCHEDULE_DELAY": "100",
        "OTEL_SEMCONV_STABILITY_OPT_IN": "gen_ai_latest_experimental,gen_ai_tool_definitions",
        "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "SPAN_ONLY",
        "FASTAPI_OTEL_AUTO_CONFIGURE": "true",
    }
