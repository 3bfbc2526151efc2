"""Rules, skills and MCP declarations, and the updates that tell the model of them."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from uv_agent.paths import digest
from uv_agent.threads.records import ContextUpdate
from uv_agent_runtime.mcp_declarations import agents_folders, project_folders, read_declarations

MAX_RULE_CHARACTERS = 32_000
_DESCRIPTION_CHARACTERS = 1024
_RULE_FILE = re.compile(r"agents(\..+)?\.md", re.IGNORECASE)
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)---", re.DOTALL)


@dataclass(frozen=True)
class Rule:
    path: Path
    text: str


@dataclass(frozen=True)
class Capability:
    """A skill or an MCP server."""

    name: str
    description: str
    path: Path


@dataclass
class WorkspaceContext:
    rules: list[Rule] = field(default_factory=list)
    skills: dict[str, Capability] = field(default_factory=dict)
    servers: dict[str, Capability] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def sections(self) -> dict[str, str]:
        sections = {f"rules in {rule.path}": rule.text for rule in self.rules}
        if self.skills:
            lines = (f"- {skill.name}: {skill.description} ({skill.path})" for skill in self.skills.values())
            sections["skills"] = "Read a skill's file before work that it covers.\n" + "\n".join(lines)
        if self.servers:
            lines = (f"- {server.name}: {server.description}" for server in self.servers.values())
            sections["MCP servers"] = "Reach one from a script with connect_named(name).\n" + "\n".join(lines)
        return sections

    def update(self, visible: dict[str, str], last_told: dict[str, str]) -> ContextUpdate | None:
        """What the model has yet to hear, if anything.

        `visible` is what its input holds now. `last_told` differs after a compaction, whose summary may still echo it.
        """
        sections = self.sections()
        digests = {name: digest(text) for name, text in sections.items()}
        parts = [
            f"## {name}{' (changed: this replaces the earlier text)' if name in visible else ''}\n{text}"
            for name, text in sections.items()
            if visible.get(name) != digests[name]
        ]
        parts += [
            f"## {name} (removed)\nDo not rely on the earlier {name}, unless a later update brings them back."
            for name in last_told
            if name not in sections
        ]
        if not parts:
            return None
        return ContextUpdate(text="\n\n".join(["<workspace_context>", *parts, "</workspace_context>"]), digests=digests)


def read_context(workspace: Path) -> WorkspaceContext:
    """A file that cannot be read becomes a warning: it must not stop the agent that could repair it."""
    context = WorkspaceContext()
    for folder in dict.fromkeys([Path.home() / ".agents", *project_folders(workspace)]):
        for path in _files(folder, _RULE_FILE):
            if text := _read(path, context).strip():
                context.rules.append(Rule(path, _bounded(text, path, context)))
    for folder in agents_folders(workspace):
        for name in sorted(_names(folder / "skills")):
            for path in _files(folder / "skills" / name, re.compile(r"skill\.md", re.IGNORECASE)):
                skill = _skill(path, _read(path, context))
                context.skills[skill.name] = skill
        try:
            for name, entry in read_declarations(folder / "mcp.json").items():
                context.servers[name] = Capability(name, _one_line(entry.get("description")), folder / "mcp.json")
        except (OSError, ValueError, RecursionError) as error:
            context.warnings.append(f"MCP servers were not loaded: {error}")
    return context


def _names(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _files(folder: Path, pattern: re.Pattern[str]) -> list[Path]:
    """AGENTS.md comes before its variants."""
    names = sorted(filter(pattern.fullmatch, _names(folder)), key=lambda name: (name.count("."), name))
    return [folder / name for name in names if os.path.isfile(folder / name)]


def _read(path: Path, context: WorkspaceContext) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return file.read(2 * MAX_RULE_CHARACTERS)
    except UnicodeError:
        context.warnings.append(f"{path} was not loaded: it is not UTF-8. Save it again as UTF-8.")
    except OSError as error:
        context.warnings.append(f"{path} was not loaded: {error.strerror}")
    return ""


def _bounded(text: str, path: Path, context: WorkspaceContext) -> str:
    if len(text) <= MAX_RULE_CHARACTERS:
        return text
    context.warnings.append(f"Only the first {MAX_RULE_CHARACTERS:,} characters of {path} were loaded.")
    return f"{text[:MAX_RULE_CHARACTERS]}\n[Cut here. Read the file for the rest.]"


def _skill(path: Path, text: str) -> Capability:
    front = _FRONT_MATTER.match(text)
    fields = _front_matter(front[1]) if front else {}
    body = (line for line in text[front.end() if front else 0 :].split("\n") if line.strip() and line[0] != "#")
    description = _one_line(fields.get("description")) or _one_line(next(body, ""))
    return Capability(_one_line(fields.get("name")) or path.parent.name, description, path)


def _front_matter(text: str) -> dict[str, object]:
    try:
        fields = yaml.load(text, yaml.BaseLoader)  # Every scalar stays text.
    except (yaml.YAMLError, RecursionError):
        # `description: Use when: ...` is common, and is not YAML.
        fields = dict(re.findall(r"^(\w+):(.*)", text, re.MULTILINE))
    return {key.lower(): value for key, value in fields.items()} if isinstance(fields, dict) else {}


def _one_line(value: object) -> str:
    return " ".join(value.split())[:_DESCRIPTION_CHARACTERS] if isinstance(value, str) else ""
