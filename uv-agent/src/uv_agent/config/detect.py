"""A model for someone who has written no config."""

from __future__ import annotations

import os
from typing import Any

import httpx

from uv_agent.config.layers import Layer


def detect_model() -> Layer | None:
    if os.environ.get("OPENAI_API_KEY", "").strip():
        url = os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com/v1"
        model = {"model": "gpt-5.5", "api": "responses", "context_window_tokens": 258_000}
        return _layer("OPENAI_API_KEY", "openai", {"base_url": url, "api_key_env": "OPENAI_API_KEY"}, model)
    if os.environ.get("ANTHROPIC_API_KEY", "").strip():
        url = os.environ.get("ANTHROPIC_BASE_URL") or "https://api.anthropic.com"
        model = {"model": "claude-sonnet-5-6", "api": "anthropic_messages", "context_window_tokens": 200_000}
        return _layer("ANTHROPIC_API_KEY", "anthropic", {"base_url": url, "api_key_env": "ANTHROPIC_API_KEY"}, model)
    try:
        return _ollama()
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, LookupError, TypeError, AttributeError):
        return None


def _ollama() -> Layer | None:
    host = os.environ.get("OLLAMA_HOST", "").strip() or "127.0.0.1"
    url = httpx.URL(host if "://" in host else f"http://{host}")
    if "://" not in host and url.port is None:
        url = url.copy_with(port=11434)
    # Ollama's OpenAI routes use the server's context length, which no request can read or set.
    window = os.environ.get("OLLAMA_CONTEXT_LENGTH", "")
    with httpx.Client(base_url=url, timeout=httpx.Timeout(10, connect=1), trust_env=False) as http:
        for entry in http.get("/api/tags").json()["models"]:
            capabilities = http.post("/api/show", json={"model": entry["name"]}).json().get("capabilities", [])
            # A cloud model would send the user's code away without their having chosen that.
            if "tools" in capabilities and not entry.get("remote_host"):
                model = {
                    "model": entry["name"],
                    "api": "chat_completions",
                    "supports_images": "vision" in capabilities,
                    "context_window_tokens": int(window) if window.isdecimal() and int(window) else 32_768,
                }
                return _layer("Ollama", "ollama", {"base_url": f"{str(url).rstrip('/')}/v1"}, model)
    return None


def _layer(source: str, name: str, provider: dict[str, Any], model: dict[str, Any]) -> Layer:
    values = {
        "providers": {name: provider},
        "models": {name: {"provider": name, **model}},
        "levels": {"medium": {"model": name}},
    }
    return Layer(f"defaults ({source})", values)
