"""What can be wrong with a surface."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

ProblemKind: TypeAlias = Literal["invalid", "incomplete", "unknown-component", "unknown-property", "limit"]
"""`incomplete`: a component is missing, and a later message may bring it. `limit`: it is valid, but too big for us."""


class Problem(NamedTuple):
    kind: ProblemKind
    text: str
    """One sentence, for a person or a model. It holds the backend's text."""
