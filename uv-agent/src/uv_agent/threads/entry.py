"""The base of a thread's records."""

from __future__ import annotations

from pydantic import BaseModel, Field

from uv_agent.paths import new_id, timestamp


class Entry(BaseModel):
    """What every line after the header has."""

    id: str = Field(default_factory=lambda: new_id("rec"))
    at: str = Field(default_factory=timestamp)
