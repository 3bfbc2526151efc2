"""A model for someone who has written no config."""

from __future__ import annotations

import os
from typing import Any

import httpx

from uv_agent.config.layers import Layer

_OLLAMA_PORT = 11434
_OLLAMA_WINDOW_TOKENS = 32_768


def detect_model() -> Layer | None:
    """Make a config layer from OpenAI's key, else Anthropic's, else a local Ollama. None if there is none of them."""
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
    """Ask Ollama for its first local model that calls tools."""
    url = _ollama_url()
    with httpx.Client(base_url=url, timeout=httpx.Timeout(10, connect=1), trust_env=False) as http:
        for entry in http.get("/api/tags").json()["models"]:
            details = http.post("/api/show", json={"model": entry["name"]}).json()
            capabilities = details.get("capabilities", [])
            # A cloud model would send the user's code away without their having chosen that.
            if "tools" not in capabilities or entry.get("remote_host"):
                continue
            model = {
                "model": entry["name"],
                "api": "chat_completions",
                "supports_images": "vision" in capabilities,
                "context_window_tokens": _ollama_window_tokens(),
            }
            return _layer("Ollama", "ollama", {"base_url": str(url).rstrip("/") + "/v1"}, model)
    return None


def _ollama_url() -> httpx.URL:
    """Read OLLAMA_HOST, which is a URL, or a host with or without a port."""
    host = os.environ.get("OLLAMA_HOST", "").strip() or "127.0.0.1"
    if "://" in host:
        return httpx.URL(host)
    url = httpx.URL(f"http://{host}")
    if url.port is None:
        return url.copy_with(port=_OLLAMA_PORT)
    return url


def _ollama_window_tokens() -> int:
    """Guess the server's context length. Ollama's OpenAI routes use it, and no request can read or set it."""
    window = os.environ.get("OLLAMA_CONTEXT_LENGTH", "")
    if window.isdecimal() and int(window) > 0:
        return int(window)
    return _OLLAMA_WINDOW_TOKENS


def _layer(source: str, name: str, provider: dict[str, Any], model: dict[str, Any]) -> Layer:
    values = {
        "providers": {name: provider},
        "models": {name: {"provider": name, **model}},
        "levels": {"medium": {"model": name}},
    }
    return Layer(f"defaults ({source})", values)
