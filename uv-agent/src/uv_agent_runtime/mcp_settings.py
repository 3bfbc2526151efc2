"""From an entry of `mcp.json` to the settings with which its server is reached."""

from __future__ import annotations

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, quote, urlsplit

from .mcp_headers import HEADER_NAME
from .mcp_secrets import Secrets

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

_HTTP_TYPES = ("http", "streamablehttp", "sse")
_BRACED = (
    r"\$\{(?:(?P<source>[a-z]+):(?!-))?(?P<name>[A-Za-z_][\w.-]*|/)"
    r"(?::-(?P<default>(?:[^{}]|\{[^{}]*\})*))?\}"
)
_VARIABLE = re.compile(_BRACED)
_VARIABLE_IN_ENV = re.compile(_BRACED + r"|\$(?P<bare>\w+)")
_ENV_FILE_LINE = re.compile(r"""\s*(?:export\s+)?(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(.*))""")
_SECRET_NAME = re.compile(r"key|token|secret|pass|auth|credential", re.IGNORECASE)
_SHORTEST_KEY_IN_PATH = 16
_SIGN_IN_KEYS = ("oauth", "auth", "headersHelper")
_URL_PUNCTUATION = "%/:?#[]@!$&'()*+,;="


class UnusableServer(Exception):
    """An entry cannot be used. The message gives the cause and the fix, and holds none of its values."""


class UnsetVariable(UnusableServer):
    def __init__(self, name: str) -> None:
        super().__init__(f"the variable {name} is not set. Set it before you start uv-agent, or write ${{{name}:-}}.")
        self.name = name


@dataclass(frozen=True)
class Declaration:
    """An entry as its file has it. Its relative paths start at `base`."""

    name: str
    entry: object = field(repr=False)
    path: Path
    base: Path

    def get(self, key: str) -> Any:
        return self.entry.get(key) if isinstance(self.entry, dict) else None

    def text(self, key: str) -> str:
        value = self.get(key)
        return value if isinstance(value, str) else ""

    @property
    def disabled(self) -> bool:
        return str(self.get("disabled")).lower() == "true" or str(self.get("enabled")).lower() == "false"


@dataclass(frozen=True, repr=False)
class StdioSettings:
    name: str
    command: list[str]
    cwd: str | os.PathLike[str] | None
    env: Mapping[str, str] | None
    secrets: Secrets
    unset: tuple[str, ...] = ()
    """The variables that were left as written."""


@dataclass(frozen=True, repr=False)
class HttpSettings:
    name: str
    url: str
    headers: Mapping[str, str]
    uses_sse: bool
    secrets: Secrets


def resolve(declaration: Declaration, environ: Mapping[str, str]) -> StdioSettings | HttpSettings:
    """Check an entry and expand its variables. Raises UnusableServer."""
    if declaration.disabled:
        raise UnusableServer("it is disabled.")
    try:
        return _settings(declaration, environ)
    except ValueError:
        raise UnusableServer("it holds a character that no path or URL can have.") from None


def _settings(declaration: Declaration, environ: Mapping[str, str]) -> StdioSettings | HttpSettings:
    variables = _Variables(declaration.base, environ)
    kind = re.sub(r"[-_]", "", declaration.text("type").lower())
    has_url = bool(declaration.text("url"))
    if has_url and kind in _HTTP_TYPES:
        return _http_settings(declaration, variables, uses_sse=kind == "sse")
    if declaration.text("command"):
        return _stdio_settings(declaration, variables)
    if not has_url:
        raise UnusableServer('it needs a "command" or a "url", as a string.')
    if kind:
        raise UnusableServer('with a "url", its "type" must be "http" or "sse".')
    return _http_settings(declaration, variables, uses_sse=False)


class _Variables:
    """Expands `${...}` as VS Code, Cursor and Claude Code write it, and remembers the values as secrets."""

    def __init__(self, base: Path, environ: Mapping[str, str]) -> None:
        self.secrets = Secrets()
        self.unset: list[str] = []
        self._environ = dict(environ)
        self._predefined = {
            "workspaceFolder": str(base),
            "workspaceFolderBasename": base.name,
            "userHome": str(Path.home()),
            "pathSeparator": os.sep,
            "/": os.sep,
        }

    def define(self, values: Mapping[str, str]) -> None:
        """Add the variables that the entry itself sets."""
        self._environ.update(values)
        for name, value in values.items():
            if _SECRET_NAME.search(name):
                self.secrets.add(value, f"${{{name}}}")

    def expand(self, text: str) -> str:
        return _VARIABLE.sub(self._value, text)

    def expand_if_set(self, text: str, pattern: re.Pattern[str] = _VARIABLE) -> str:
        """Expand a text, but leave an unset `${NAME}` as written. It may be a shell's own variable, or optional."""
        return pattern.sub(self._value_if_set, text)

    def _value_if_set(self, match: re.Match[str]) -> str:
        try:
            return self._value(match)
        except UnsetVariable as error:
            self.unset.append(error.name)
            return match[0]

    def _value(self, match: re.Match[str]) -> str:
        bare = match.groupdict().get("bare")
        if bare and bare not in self._environ:
            return match[0]  # A password may hold a dollar sign.
        name = bare or match["name"]
        source = match["source"]
        if source not in (None, "env"):
            raise UnusableServer(f"only an editor can fill in ${{{source}:{name}}}. Use a variable, as in ${{NAME}}.")
        if source is None and not bare and name in self._predefined:
            return self._predefined[name]
        value = self._environ.get(name)
        if not value and match["default"] is not None:
            return self.expand(match["default"])
        if value is None:
            raise UnsetVariable(name)
        self.secrets.add(value, f"${{{name}}}")
        return value


def _stdio_settings(declaration: Declaration, variables: _Variables) -> StdioSettings:
    args = declaration.get("args") or []
    if not isinstance(args, list):
        raise UnusableServer('its "args" must be a list.')
    env = _read_env_file(declaration, variables)
    variables.define(env)
    for name, value in _table(declaration, "env").items():
        env[name] = variables.expand_if_set(value, _VARIABLE_IN_ENV)
    variables.define(env)  # The arguments may name them, as those of mcp-remote do.
    command = [os.path.expanduser(variables.expand(declaration.text("command")))]
    command += [variables.expand_if_set(_as_text(argument)) for argument in args]
    cwd = _path(declaration, "cwd", variables)
    return StdioSettings(declaration.name, command, cwd, env, variables.secrets, tuple(variables.unset))


def _http_settings(declaration: Declaration, variables: _Variables, *, uses_sse: bool) -> HttpSettings:
    for key in _SIGN_IN_KEYS:
        if declaration.get(key) and not declaration.get("headers"):
            raise UnusableServer(f'uv-agent cannot sign in with "{key}". Send a token, under "headers".')
    variables.define(_read_env_file(declaration, variables))
    url = _checked_url(variables.expand(declaration.text("url")).strip())
    for segment in urlsplit(url).path.split("/"):
        if len(segment) >= _SHORTEST_KEY_IN_PATH:
            variables.secrets.add(segment, "[key]")
    for name, value in parse_qsl(urlsplit(url).query):
        variables.secrets.add(value, f"[{name}]")
    headers = {}
    for name, template in _table(declaration, "headers").items():
        if not HEADER_NAME.fullmatch(name):
            raise UnusableServer('its "headers" must look like {"Authorization": "Bearer ${TOKEN}"}.')
        value = variables.expand(template).strip()
        if not (value.isascii() and value.isprintable()):
            raise UnusableServer(f"its header {name} holds a line break or a character that is not ASCII.")
        headers[name] = value
        variables.secrets.add(value, f"[{name}]")
        variables.secrets.add(value.partition(" ")[2], f"[{name}]")  # The token after "Bearer".
    return HttpSettings(declaration.name, url, headers, uses_sse, variables.secrets)


def _checked_url(url: str) -> str:
    """Return the URL with its path and query made fit to send."""
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise UnusableServer('its "url" must look like https://HOST/PATH or http://HOST:PORT/PATH.')
    if parts.username is not None:
        raise UnusableServer('its "url" holds a user name. Send an Authorization header, under "headers".')
    path = quote(parts.path, _URL_PUNCTUATION)
    query = quote(parts.query, _URL_PUNCTUATION)
    return parts._replace(path=path, query=query).geturl()


def _read_env_file(declaration: Declaration, variables: _Variables) -> dict[str, str]:
    """Read the NAME=value lines of the entry's `envFile`, if it has one."""
    if not declaration.get("envFile"):
        return {}
    try:
        text = _path(declaration, "envFile", variables).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UnusableServer(f'its "envFile" cannot be read: {error.strerror}.') from None
    except ValueError:
        raise UnusableServer('its "envFile" must name a file in UTF-8.') from None
    values = {}
    for line in text.split("\n"):
        if match := _ENV_FILE_LINE.match(line):
            name, double_quoted, single_quoted, unquoted = match.groups("")
            values[name] = double_quoted or single_quoted or unquoted.partition(" #")[0].strip()
    return values


def _path(declaration: Declaration, key: str, variables: _Variables) -> Path:
    value = declaration.get(key) or "."
    if not isinstance(value, str):
        raise UnusableServer(f'its "{key}" must be a string.')
    return declaration.base / os.path.expanduser(variables.expand(value))


def _table(declaration: Declaration, key: str) -> dict[str, str]:
    table = declaration.get(key) or {}
    if not isinstance(table, dict):
        raise UnusableServer(f'its "{key}" must be an object, as in {{"NAME": "value"}}.')
    return {name: _as_text(value) for name, value in table.items() if value is not None}


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)
