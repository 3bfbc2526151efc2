"""The credentials in the settings."""

from __future__ import annotations

from dataclasses import replace

from gentui.config.model import Config
from gentui.credentials import credentials_in


def credentials_of(config: Config) -> list[str]:
    """Return the config's `secrets`, without those of its props and context that only have a suspect name."""
    of_the_connection = replace(config, forwarded_props={}, context={}).secrets
    return [*of_the_connection, *credentials_in([config.forwarded_props, config.context])]
