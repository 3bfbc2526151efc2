"""The simple commands in a bash script, wherever they stand: in chains, pipes, loops, functions and substitutions."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_BASH = Language(tree_sitter_bash.language())
_PRINTERS = ("echo", "printf")


@dataclass
class Command:
    words: list[str]
    """Without their quotes. Variables and substitutions stay as they were written."""
    writes: list[str] = field(default_factory=list)
    input: str | None = None
    """None if nothing is piped or redirected into it. Otherwise the text, as far as the script shows it."""
    forks_itself: bool = False


def parse(script: str) -> list[Command]:
    """Raises ValueError for a script that is not bash."""
    root = Parser(_BASH).parse(script.replace("\\\n", "").encode()).root_node
    if root.has_error or "\0" in script:
        raise ValueError(script)
    return list(_commands(root))


def _commands(
    node: Node, input: str | None = None, redirects: tuple[Node, ...] = (), function: str = "", forked: bool = False
) -> Iterator[Command]:
    """A redirection that follows a list or a pipeline is parsed as that of the whole, but belongs to its last part."""
    children = node.named_children
    redirects += tuple(child for child in children if child.type.endswith("_redirect"))
    forked |= node.type == "pipeline" or (node.next_sibling is not None and node.next_sibling.type == "&")
    if node.type == "function_definition":
        function, forked = _text(children[0]), False
    elif node.type == "command" or (redirects and not node.type.endswith(("_statement", "list", "pipeline"))):
        command = _command(node, input, redirects)
        command.forks_itself = forked and command.words[:1] == [function]
        yield command
        redirects = ()
    parts = [child for child in children if not child.type.endswith("_redirect")]
    if redirects and not parts:
        yield _command(node, input, redirects)
    for child in children:
        # What follows a here-document's marker on its line is parsed as a part of the here-document.
        fed = _input_of(child) if child.type == "heredoc_redirect" else input
        found = list(_commands(child, fed, redirects if child in parts[-1:] else (), function, forked))
        yield from found
        if node.type == "pipeline":
            input = _printed(found[0]) if found else ""


def _command(node: Node, input: str | None, redirects: tuple[Node, ...]) -> Command:
    name = node.child_by_field_name("name") if node.type == "command" else None
    command = Command([_word(part) for part in (name, *node.children_by_field_name("argument")) if part], input=input)
    for redirect in redirects:
        # `rm 2>/dev/null -rf /` is parsed as three destinations.
        destinations = [_word(part) for part in redirect.children_by_field_name("destination")]
        command.words += destinations[1:]
        if _text(redirect).lstrip("0123456789").startswith("<"):
            command.input = _input_of(redirect)
        else:
            command.writes += destinations[:1]
    return command


def _input_of(redirect: Node) -> str:
    if redirect.type == "herestring_redirect":
        return _word(redirect.named_children[-1])
    return "".join(_text(child) for child in redirect.children if child.type == "heredoc_body")


def _printed(command: Command) -> str:
    if command.words and command.words[0] in _PRINTERS:
        return " ".join(word for word in command.words[1:] if word not in ("-e", "-n")).replace("\\n", "\n")
    return command.input or "" if command.words == ["cat"] else ""


def _word(node: Node) -> str:
    text = _text(node)
    if node.type in ("concatenation", "command_name"):
        return "".join(map(_word, node.children))
    if node.type == "raw_string":
        return text[1:-1]
    if node.type == "string":
        return re.sub(r'\\(["\\$`])', r"\1", text[1:-1])
    if node.type == "ansi_c_string":
        return text[2:-1].encode("latin-1", "backslashreplace").decode("unicode_escape", "replace")
    return re.sub(r"\\(.)", r"\1", text)


def _text(node: Node) -> str:
    return (node.text or b"").decode()
