"""The rules that apply everywhere in a workspace: `AGENTS.md`, or else `CLAUDE.md`, and the files that they import."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from uv_agent.workspace.markdown_files import names_in, read_start
from uv_agent_runtime.mcp_declarations import project_folders

MAX_RULE_CHARACTERS = 32_000
_MAX_IMPORTS = 10
_AGENTS_FILE = re.compile(r"agents(\..+)?\.md", re.IGNORECASE)
_CLAUDE_FILE = re.compile(r"claude(\.local)?\.md", re.IGNORECASE)
# Code is matched first, so that an @ inside it is passed over.
_IMPORT = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|(?<!\S)@(?P<path>[^\s`\0]+\.md)\b", re.DOTALL | re.IGNORECASE)


@dataclass(frozen=True)
class Rule:
    path: Path
    text: str


def rule_names(names: Iterable[str]) -> list[str]:
    """Choose the rule files among the names in one folder. A main file comes before its variants."""
    names = list(names)
    chosen = [name for name in names if _AGENTS_FILE.fullmatch(name)]
    if not any(name.lower() == "agents.md" for name in chosen):
        chosen += [name for name in names if _CLAUDE_FILE.fullmatch(name)]
    return sorted(chosen, key=lambda name: (name.count("."), name))


def read_rules(workspace: Path, warnings: list[str]) -> list[Rule]:
    """Read the rules of the home folder, and then those from the git root down to `workspace`."""
    reader = _RuleReader(warnings)
    reader.read_folder(Path.home() / ".agents", root=Path.home())
    folders = project_folders(workspace)
    for folder in folders:
        reader.read_folder(folder, root=folders[0])
    return reader.rules


class _RuleReader:
    """Reads each file once, however many links and imports lead to it."""

    def __init__(self, warnings: list[str]) -> None:
        self.rules: list[Rule] = []
        self._warnings = warnings
        self._seen: set[str] = set()
        self._imports = 0

    def read_folder(self, folder: Path, root: Path) -> None:
        """Read a folder's rules. They may import files below `root`."""
        for name in rule_names(names_in(folder)):
            self._read(folder / name, root)

    def _read(self, path: Path, root: Path) -> None:
        real_path = os.path.realpath(path)
        if real_path in self._seen:
            return
        self._seen.add(real_path)
        text = read_start(path, self._warnings).strip()
        if len(text) > MAX_RULE_CHARACTERS:
            self._warnings.append(f"Only the first {MAX_RULE_CHARACTERS:,} characters of {path} were loaded.")
            text = f"{text[:MAX_RULE_CHARACTERS]}\n[Cut here. Read the file for the rest.]"
        if text:
            self.rules.append(Rule(path, text))
        for match in _IMPORT.finditer(text):
            if match["path"]:
                self._import(match["path"], path, root)

    def _import(self, written: str, importer: Path, root: Path) -> None:
        folder = Path(os.path.realpath(importer)).parent
        path = Path(os.path.realpath(folder / os.path.expanduser(written)))
        if str(path) in self._seen:
            return
        if not path.is_relative_to(os.path.realpath(root)):
            cause = f"it is outside {root}"
        elif not os.path.isfile(path):
            cause = "there is no such file"
        elif self._imports == _MAX_IMPORTS:
            cause = f"at most {_MAX_IMPORTS} files are imported"
        else:
            self._imports += 1
            self._read(path, root)
            return
        self._warnings.append(f"@{written} in {importer} was not loaded: {cause}.")
