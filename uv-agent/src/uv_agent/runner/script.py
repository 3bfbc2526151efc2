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


class BadCall(ValueError):
    """A mistake of the model's or a script's. The message goes back to it."""


@dataclass(frozen=True)
class Script:
    code: str
    uv_args: tuple[str, ...]
    script_args: tuple[str, ...]
    timeout_s: float

    @property
    def id(self) -> str:
        return f"scr_{digest(self.code)}"

    def metadata(self) -> dict[str, Any]:
        """The PEP 723 block, with `dependencies` in one spelling and order. Raises BadCall."""
        try:
            metadata = tomllib.loads(_block(self.code))
        except tomllib.TOMLDecodeError as error:
            raise BadCall(f"The `# /// script` block is not valid TOML: {error}") from None
        listed = metadata.get("dependencies", [])
        if not isinstance(listed, list) or not all(isinstance(each, str) for each in listed):
            raise BadCall("In the `# /// script` block, dependencies must be a list of strings.")
        requirements = (_normalise(each.strip()) for each in listed)
        return {
            **metadata,
            "dependencies": sorted({name + rest for name, rest in requirements if name not in _OWN_NAMES}),
        }


def gist(code: str) -> str:
    """The code on one line, without the comments and imports with which every script begins."""
    lines = (line.strip() for line in code[:4000].split("\n"))
    telling = [line for line in lines if line and not re.match(r"#|(import|from) [^;]*$", line)]
    return one_line(" ⏎ ".join(telling) or code, 100)


def write_block(metadata: dict[str, Any]) -> str:
    """The same text for the same metadata."""
    lines = "".join(f"# {_toml(key)} = {_toml(value)}\n" for key, value in sorted(metadata.items()))
    return f"# /// script\n{lines}# ///\n"


def _block(code: str) -> str:
    lines = [line.rstrip() for line in code.removeprefix("\ufeff").split("\n")]
    # A later block is text that the script holds, such as another script that it writes.
    first_string = next((index for index, line in enumerate(lines) if _opens_string(line)), len(lines))
    if "# /// script" not in lines[:first_string]:
        return ""
    content: list[str] = []
    for line in lines[lines.index("# /// script") + 1 :]:
        if line == "# ///":
            return "\n".join(content)
        if not line.startswith("#"):
            break
        content.append(line[1:].removeprefix(" "))
    raise BadCall("The `# /// script` block must hold only comment lines, and end with a line of `# ///`.")


def _opens_string(line: str) -> bool:
    """True for code that starts a triple-quoted string; a docstring starts its line, and may precede the block."""
    return re.match(r"""[^#"']*[=(,][^#]*(\"{3}|'{3})""", line) is not None


def _normalise(requirement: str) -> tuple[str, str]:
    match = _REQUIREMENT_NAME.match(requirement)
    rest = requirement[match.end() :] if match else ""
    if not match or rest.startswith(("+", ":", "/")):  # A bare URL or path.
        return "", requirement
    return re.sub(r"[-_.]+", "-", match[0]).lower(), rest if re.search("[@;]", rest) else "".join(rest.split())


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in sorted(value.items())) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=lambda moment: moment.isoformat())
