"""Settings: flags over the environment, over the project's file, over the user's."""

from gentui.config.load import load_config
from gentui.config.model import Config

__all__ = ["Config", "load_config"]
