"""Finds out which files Ollama will drop. It answers as if an image or a sound were not there, and does not say so."""

from __future__ import annotations

import httpx

from gentui_core.errors import UsageError
from gentui_core.models import chat
from gentui_core.models.endpoint import Endpoint
from gentui_core.models.reply import SHAPE_ERRORS, Json
from gentui_core.transport.connections import Connections, proxy_for

_WAIT_SECONDS = 5
_NEEDS = {"image_url": ("vision", "images"), "input_audio": ("audio", "audio")}
"""For each type of part, the capability that Ollama lists for it, and our word for it."""


async def ignored_file_notices(connections: Connections, endpoint: Endpoint, body: Json) -> list[str]:
    """Return a notice for each kind of file in a request that its model cannot take."""
    types: set[str] = set()
    for message in body["messages"]:
        if isinstance(message["content"], list):
            types.update(part["type"] for part in message["content"])
    needs = [need for part_type, need in _NEEDS.items() if part_type in types]
    if not needs:
        return []
    capabilities = await _capabilities(connections, endpoint, body["model"])
    if not capabilities:
        return []
    return [
        f"{body['model']} takes no {files}, so Ollama leaves that out. Choose a model with the {capability} capability."
        for capability, files in needs
        if capability not in capabilities
    ]


async def _capabilities(connections: Connections, endpoint: Endpoint, model: str) -> list[str]:
    """Ask what a model can do. A failure gives an empty list, since the request that follows will explain it."""
    url = endpoint.url.copy_with(path=endpoint.url.path.removesuffix(f"/v1{chat.PATH}") + "/api/show")
    try:
        http = await connections.client(url, proxy_for(url))
        response = await http.post(url, json={"model": model}, headers=endpoint.headers, timeout=_WAIT_SECONDS)
        return list(response.json()["capabilities"])
    except (httpx.HTTPError, UsageError, *SHAPE_ERRORS):
        return []
