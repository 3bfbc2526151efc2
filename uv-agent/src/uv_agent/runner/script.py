"""A script to run, and its PEP 723 metadata."""

from __future__ import annotations

import json
import re
import tomllib
from dataclasses import dataclass
from typing import Any

from gentui_core.text import one_line
from uv_agent.paths import digest

_REQUIREMENT_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")
# Models list these because they import the runtime. On PyPI the names are other people's.
_OWN_NAMES = ("uv-agent", "uv-agent-runtime")
_COMMENT_OR_IMPORT = re.compile(r"#|(import|from) [^;]*$")
_GIST_CHARACTERS = 100
_GIST_SOURCE_CHARACTERS = 4000


class BadCall(ValueError):
    """A mistake of the model's or a script's. The message goes back to it."""


@dataclass(frozen=True)
class Script:
    code: str
    uv_args: tuple[str, ...]
    script_args: tuple[str, ...]
    timeout_s: float
    unsandboxed: str = ""
    """The model's reason for running it outside the sandbox, if it asks for that."""

    @property
    def id(self) -> str:
        return f"scr_{digest(self.code)}"

    def metadata(self) -> dict[str, Any]:
        """Parse the PEP 723 block, with `dependencies` in one spelling and order. Raises BadCall."""
        try:
            metadata = tomllib.loads(_block(self.code))
        except tomllib.TOMLDecodeError as error:
            raise BadCall(f"The `# /// script` block is not valid TOML: {error}") from None
        listed = metadata.get("dependencies", [])
        if not isinstance(listed, list) or not all(isinstance(each, str) for each in listed):
            raise BadCall("In the `# /// script` block, dependencies must be a list of strings.")
        dependencies = set()
        for requirement in listed:
            name, rest = _normalise(requirement.strip())
            if name not in _OWN_NAMES:
                dependencies.add(name + rest)
        return {**metadata, "dependencies": sorted(dependencies)}


def gist(code: str) -> str:
    """Put the code on one line, without the comments and imports with which every script begins."""
    lines = [line.strip() for line in code[:_GIST_SOURCE_CHARACTERS].split("\n")]
    statements = [line for line in lines if line and not _COMMENT_OR_IMPORT.match(line)]
    return one_line(" ⏎ ".join(statements) or code, _GIST_CHARACTERS)


def write_block(metadata: dict[str, Any]) -> str:
    """Write a PEP 723 block. The same metadata always gives the same text."""
    lines = "".join(f"# {_toml(key)} = {_toml(value)}\n" for key, value in sorted(metadata.items()))
    return f"# /// script\n{lines}# ///\n"


def _block(code: str) -> str:
    """Return the TOML in the code's `# /// script` block, which is empty if there is none. Raises BadCall."""
    lines = [line.rstrip() for line in code.removeprefix("\ufeff").split("\n")]
    start = _block_start(lines)
    if start is None:
        return ""
    content: list[str] = []
    for line in lines[start + 1 :]:
        if line == "# ///":
            return "\n".join(content)
        if not line.startswith("#"):
            break
        content.append(line.removeprefix("#").removeprefix(" "))
    raise BadCall("The `# /// script` block must hold only comment lines, and end with a line of `# ///`.")


def _block_start(lines: list[str]) -> int | None:
    for index, line in enumerate(lines):
        if line == "# /// script":
            return index
        if _opens_string(line):
            break  # A later block is text that the script holds, such as another script that it writes.
    return None


def _opens_string(line: str) -> bool:
    """Say whether code opens a triple-quoted string. A docstring does not count, since it may precede the block."""
    return re.match(r"""[^#"']*[=(,][^#]*(\"{3}|'{3})""", line) is not None


def _normalise(requirement: str) -> tuple[str, str]:
    """Split a requirement into its normalised name and the rest. A bare URL or path has no name."""
    match = _REQUIREMENT_NAME.match(requirement)
    if match is None:
        return "", requirement
    rest = requirement[match.end() :]
    if rest.startswith(("+", ":", "/")):
        return "", requirement
    name = re.sub(r"[-_.]+", "-", match[0]).lower()
    if "@" in rest or ";" in rest:  # White space counts in a URL or a marker.
        return name, rest
    return name, "".join(rest.split())


def _toml(value: Any) -> str:
    """Write a value as inline TOML, with its keys sorted."""
    if isinstance(value, dict):
        pairs = [f"{_toml(key)} = {_toml(item)}" for key, item in sorted(value.items())]
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=lambda moment: moment.isoformat())
