"""The settings. Flags override the environment, which overrides the project's file, which overrides the user's."""

from gentui.config.load import load_config
from gentui.config.model import Config

__all__ = ["Config", "load_config"]
