"""Our cache, for adapters and for the bytecode that the child compiles. It may be deleted at any time."""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path

_VERSION = "v1"


def cache_folder() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(base) / "gentui" / _VERSION


def name_for(value: object) -> str:
    """Return a name for a file or folder in the cache, which is the same for the same JSON-like value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
