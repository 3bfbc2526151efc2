"""A request that says which of its values are secret."""

from __future__ import annotations

from collections.abc import Iterable

from ag_ui.core import RunAgentInput
from pydantic import Field


class InputWithSecrets(RunAgentInput):
    """A request whose messages hold what the user typed in a password field. The list itself is never sent."""

    secrets: list[str] = Field(default_factory=list, exclude=True, repr=False)

    @classmethod
    def of(cls, input: RunAgentInput, secrets: Iterable[str]) -> InputWithSecrets:
        return cls.model_construct(**dict(input), secrets=list(secrets))
