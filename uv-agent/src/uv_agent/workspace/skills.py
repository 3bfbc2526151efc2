"""Skills: the name and description of each `.agents/skills/NAME/SKILL.md`."""

from __future__ import annotations

import contextlib
import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

import yaml

from uv_agent.workspace.markdown_files import names_in, read_start, short_line
from uv_agent_runtime.mcp_declarations import agents_folders

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---", re.DOTALL | re.MULTILINE)
_FIELD_START = re.compile(r"""^["']?([\w-]+)["']?[ \t]*:(?!//)""", re.MULTILINE)
_BLOCK_START = re.compile(r"[>|][-+\d]{0,2}(?=\s)")
# A # with no space after it is text, as in "closes #12".
_COMMENT = re.compile(r"(?:^#|(?<=\s)#(?=\s)).*", re.MULTILINE)


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    path: Path


def read_skills(workspace: Path, warnings: list[str]) -> dict[str, Skill]:
    """Read the skills that apply in a workspace, by name. Of two with one name, the deeper wins."""
    skills = {}
    for folder in agents_folders(workspace):
        for path in _skill_files(folder / "skills"):
            if text := read_start(path, warnings):
                skill = _skill(path, text)
                skills[skill.name] = skill
    return skills


def _skill_files(folder: Path) -> list[Path]:
    paths = []
    for skill_name in names_in(folder):
        paths += [folder / skill_name / name for name in names_in(folder / skill_name) if name.lower() == "skill.md"]
    return paths


def _skill(path: Path, text: str) -> Skill:
    """Describe a skill by its front matter, or else by its folder's name and its first line of prose."""
    fields = {}
    body = text
    if front := _FRONT_MATTER.match(text):
        fields = _split_fields(front[1])
        body = text[front.end() :]
    name = short_line(_field_text(fields.get("name", ""))) or path.parent.name
    description = short_line(_field_text(fields.get("description", ""))) or short_line(_first_prose_line(body))
    return Skill(name, description, path)


def _split_fields(front_matter: str) -> dict[str, str]:
    """Return what is written after each key. Front matter is often not YAML, so one field must not spoil another."""
    _, *pieces = _FIELD_START.split(textwrap.dedent(front_matter))
    return {key.lower(): written for key, written in zip(pieces[::2], pieces[1::2], strict=True)}


def _field_text(written: str) -> str:
    """Read a quoted or block value as YAML if it is YAML, and any other as its words."""
    value = written.strip()
    block_start = _BLOCK_START.match(f"{value}\n")
    if block_start or value.startswith(("'", '"')):
        with contextlib.suppress(yaml.YAMLError, RecursionError, ValueError):
            parsed = yaml.load(f"value: {value}", yaml.BaseLoader)
            if list(parsed) == ["value"] and isinstance(parsed["value"], str):
                return _join_surrogates(parsed["value"])
    if block_start:
        return value[block_start.end() :]
    value = _COMMENT.sub("", written).strip()
    if value.startswith(("'", '"')) and value.endswith(value[0]):
        return value[1:-1]
    return value


def _join_surrogates(text: str) -> str:
    """Join the halves of a character that was escaped as JSON does it. YAML leaves them apart."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _first_prose_line(markdown: str) -> str:
    for line in markdown.split("\n"):
        if line.strip() and not line.startswith("#"):
            return line
    return ""
