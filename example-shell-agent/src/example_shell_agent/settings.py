"""The settings, from the environment and `.env`. `.env.example` describes each."""

from __future__ import annotations

from pathlib import Path

from dotenv import load_dotenv
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from gentui_core import UsageError


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="GENTUI_", env_ignore_empty=True)

    model: str = "ollama/qwen3:8b"
    ollama_host: str = Field(default="http://localhost:11434", validation_alias="OLLAMA_HOST")
    shell_cwd: Path = Path()
    shell_timeout: float = Field(default=30, gt=0, allow_inf_nan=False)
    shell_max_output: int = Field(default=8000, gt=0)
    memory: bool = True
    memory_dir: Path = Path("~/.local/share/example-shell-agent")
    token: SecretStr | None = None

    @field_validator("shell_cwd", "memory_dir")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().resolve()


def load_settings() -> Settings:
    """Read and check the settings. Raises UsageError for one that is wrong."""
    try:
        # The file goes into the environment, where each provider's library looks for its own keys.
        load_dotenv(".env", encoding="utf-8-sig")
        settings = Settings()
    except ValidationError as error:
        raise UsageError("A setting is wrong", _list_problems(error), "Change it in .env or the environment.") from None
    except (OSError, ValueError) as error:
        raise UsageError("Cannot read .env", str(error), "Save it as UTF-8 text.") from None
    if not settings.shell_cwd.is_dir():
        raise UsageError(f"{settings.shell_cwd} is not a folder", fix="Create it, or change GENTUI_SHELL_CWD.")
    return settings


def _list_problems(error: ValidationError) -> str:
    lines = []
    for problem in error.errors():
        field = str(problem["loc"][0])
        lines.append(f"GENTUI_{field.upper()}: {problem['msg']}")
    return "\n".join(lines)
