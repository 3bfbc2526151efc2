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
_SKILL_FILE = re.compile(r"skill\.md", re.IGNORECASE)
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
        """Return the texts that the model is to know, by title."""
        sections = {f"rules in {rule.path}": rule.text for rule in self.rules}
        if self.skills:
            lines = (f"- {skill.name}: {skill.description} ({skill.path})" for skill in self.skills.values())
            sections["skills"] = "Read a skill's file before work that it covers.\n" + "\n".join(lines)
        if self.servers:
            lines = (f"- {server.name}: {server.description}" for server in self.servers.values())
            sections["MCP servers"] = "Reach one from a script with connect_named(name).\n" + "\n".join(lines)
        return sections

    def update(self, project: str, visible: dict[str, str], last_told: dict[str, str]) -> ContextUpdate | None:
        """Return what the model has yet to be told, if anything.

        `visible` is what its input holds now. `last_told` differs after a compaction, whose summary may still echo it.
        """
        sections = {"project": project, **self.sections()}
        digests = {name: digest(text) for name, text in sections.items()}
        parts = []
        for name, text in sections.items():
            if name not in visible:
                parts.append(f"## {name}\n{text}")
            elif visible[name] != digests[name]:
                parts.append(f"## {name} (changed: this replaces the earlier text)\n{text}")
        for name in last_told:
            if name not in sections:
                advice = f"Do not rely on the earlier {name}, unless a later update brings them back."
                parts.append(f"## {name} (removed)\n{advice}")
        if not parts:
            return None
        return ContextUpdate(text="\n\n".join(["<workspace_context>", *parts, "</workspace_context>"]), digests=digests)


def read_context(workspace: Path) -> WorkspaceContext:
    """Read the rules, skills and MCP declarations that apply in a workspace.

    A file that cannot be read becomes a warning: it must not stop the agent that could repair it.
    """
    warnings: list[str] = []
    rules = []
    for folder in dict.fromkeys([Path.home() / ".agents", *project_folders(workspace)]):
        rules += _read_rules(folder, warnings)
    skills = {}
    servers = {}
    for folder in agents_folders(workspace):
        skills.update(_read_skills(folder / "skills", warnings))
        servers.update(_read_servers(folder / "mcp.json", warnings))
    return WorkspaceContext(rules, skills, servers, warnings)


def _read_rules(folder: Path, warnings: list[str]) -> list[Rule]:
    rules = []
    for path in _files(folder, _RULE_FILE):
        text = _read(path, warnings).strip()
        if len(text) > MAX_RULE_CHARACTERS:
            warnings.append(f"Only the first {MAX_RULE_CHARACTERS:,} characters of {path} were loaded.")
            text = f"{text[:MAX_RULE_CHARACTERS]}\n[Cut here. Read the file for the rest.]"
        if text:
            rules.append(Rule(path, text))
    return rules


def _read_skills(folder: Path, warnings: list[str]) -> dict[str, Capability]:
    skills = {}
    for name in sorted(_names(folder)):
        for path in _files(folder / name, _SKILL_FILE):
            skill = _skill(path, _read(path, warnings))
            skills[skill.name] = skill
    return skills


def _read_servers(path: Path, warnings: list[str]) -> dict[str, Capability]:
    try:
        declarations = read_declarations(path)
    except (OSError, ValueError, RecursionError) as error:
        warnings.append(f"MCP servers were not loaded: {error}")
        return {}
    return {name: Capability(name, _one_line(entry.get("description")), path) for name, entry in declarations.items()}


def _names(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _files(folder: Path, pattern: re.Pattern[str]) -> list[Path]:
    """List a folder's files whose names match. AGENTS.md comes before its variants."""
    names = sorted(filter(pattern.fullmatch, _names(folder)), key=lambda name: (name.count("."), name))
    return [folder / name for name in names if os.path.isfile(folder / name)]


def _read(path: Path, warnings: list[str]) -> str:
    """Read the start of a file. One that cannot be read adds a warning, and counts as empty."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            return file.read(2 * MAX_RULE_CHARACTERS)
    except UnicodeError:
        warnings.append(f"{path} was not loaded: it is not UTF-8. Save it again as UTF-8.")
    except OSError as error:
        warnings.append(f"{path} was not loaded: {error.strerror}")
    return ""


def _skill(path: Path, text: str) -> Capability:
    """Describe a skill by its front matter, or else by its folder's name and its first line of prose."""
    fields: dict[str, object] = {}
    body = text
    if front := _FRONT_MATTER.match(text):
        fields = _front_matter(front[1])
        body = text[front.end() :]
    name = _one_line(fields.get("name")) or path.parent.name
    description = _one_line(fields.get("description")) or _one_line(_first_prose_line(body))
    return Capability(name, description, path)


def _first_prose_line(markdown: str) -> str:
    for line in markdown.split("\n"):
        if line.strip() and not line.startswith("#"):
            return line
    return ""


def _front_matter(text: str) -> dict[str, object]:
    try:
        fields = yaml.load(text, yaml.BaseLoader)  # Every scalar stays text.
    except (yaml.YAMLError, RecursionError):
        # `description: Use when: ...` is common, and is not YAML.
        fields = dict(re.findall(r"^(\w+):(.*)", text, re.MULTILINE))
    if not isinstance(fields, dict):
        return {}
    return {key.lower(): value for key, value in fields.items()}


def _one_line(value: object) -> str:
    if not isinstance(value, str):
        return ""
    return " ".join(value.split())[:_DESCRIPTION_CHARACTERS]
