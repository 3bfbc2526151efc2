"""Rules, skills and MCP servers, and the updates that tell the model of them."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from uv_agent.paths import digest
from uv_agent.threads.records import ContextUpdate
from uv_agent.workspace.deeper_rules import DeeperRules, find_deeper_rules
from uv_agent.workspace.rules import Rule, read_rules
from uv_agent.workspace.servers import Server, read_servers
from uv_agent.workspace.skills import Skill, read_skills


@dataclass(frozen=True)
class WorkspaceContext:
    rules: list[Rule]
    deeper_rules: DeeperRules
    skills: dict[str, Skill]
    servers: dict[str, Server]
    rule_warnings: list[str]
    """About the files of rules and of skills."""
    server_file_warnings: list[str]

    @property
    def warnings(self) -> list[str]:
        of_servers = [warning for server in self.servers.values() for warning in server.warnings]
        return [*self.rule_warnings, *self.server_file_warnings, *of_servers]

    @property
    def offered_servers(self) -> list[Server]:
        return [server for server in self.servers.values() if server.is_offered]

    def sections(self) -> dict[str, str]:
        """Return the texts that the model is to know, by title."""
        sections = {f"rules in {rule.path}": rule.text for rule in self.rules}
        if self.deeper_rules.may_exist:
            sections["rules in deeper folders"] = _deeper_rules_text(self.deeper_rules)
        if self.skills:
            lines = (f"- {skill.name}: {skill.description} ({skill.path})" for skill in self.skills.values())
            sections["skills"] = "Read a skill's file before work that it covers.\n" + "\n".join(lines)
        if self.offered_servers:
            lines = (f"- {server.name}: {server.description}".removesuffix(": ") for server in self.offered_servers)
            sections["MCP servers"] = "Reach one from a script with connect_named(name).\n" + "\n".join(lines)
        return sections

    def update(
        self, project: str, visible: dict[str, str], last_told: dict[str, str], sandbox: str = ""
    ) -> ContextUpdate | None:
        """Return what the model has yet to be told, if anything.

        `visible` is what its input holds now. `last_told` differs after a compaction, whose summary may still echo it.
        """
        sections = {"project": project, **self.sections()}
        if sandbox:
            sections["sandbox"] = sandbox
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


def read_context(workspace: Path, script_variables: Mapping[str, str] = os.environ) -> WorkspaceContext:
    """Read the rules, skills and MCP servers that apply in a workspace. It blocks.

    A file that cannot be read becomes a warning: it must not stop the agent that could repair it.
    """
    rule_warnings: list[str] = []
    server_file_warnings: list[str] = []
    return WorkspaceContext(
        rules=read_rules(workspace, rule_warnings),
        deeper_rules=find_deeper_rules(workspace),
        skills=read_skills(workspace, rule_warnings),
        servers=read_servers(workspace, script_variables, server_file_warnings),
        rule_warnings=rule_warnings,
        server_file_warnings=server_file_warnings,
    )


def _deeper_rules_text(deeper: DeeperRules) -> str:
    lines = ["Before you work in a folder, read its rules and those of the folders above it, if you have not yet."]
    lines += [f"- {path}" for path in deeper.paths]
    if not deeper.complete:
        lines.append("Not all are listed here, so look for an AGENTS.md, or else a CLAUDE.md, where you work.")
    return "\n".join(lines)
