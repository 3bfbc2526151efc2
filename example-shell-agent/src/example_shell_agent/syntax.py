"""Finds the simple commands in a bash script: in chains, pipes, loops, functions and substitutions."""

from __future__ import annotations

import re
import string
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_BASH = Language(tree_sitter_bash.language())
_PRINTERS = ("echo", "printf")
# The ends of the node types that pass their redirections on to their last part.
_CONTAINER_TYPES = ("_statement", "list", "pipeline")


@dataclass(frozen=True)
class Command:
    words: list[str]
    """Its name and arguments, without their quotes. Variables and substitutions stay as they were written."""
    writes: list[str] = field(default_factory=list)
    """The files that its output is redirected to."""
    input: str | None = None
    """None if nothing is piped or redirected into it. Otherwise the text, as far as the script shows it."""
    forks_itself: bool = False
    """It calls the function that it stands in, in a new process."""


def parse(script: str) -> list[Command]:
    """Return every simple command in the script. Raises ValueError for a script that is not bash."""
    without_continuations = script.replace("\\\n", "")
    root = Parser(_BASH).parse(without_continuations.encode()).root_node
    if root.has_error or "\0" in script:
        raise ValueError(script)
    return list(_commands(root))


def _commands(
    node: Node, input: str | None = None, redirects: tuple[Node, ...] = (), function: str = "", forked: bool = False
) -> Iterator[Command]:
    """Yield the commands in `node`.

    `input` and `redirects` are those that reach the node from outside. `function` names the function around it, and
    `forked` says whether it runs in another process than that function's.
    """
    children = node.named_children
    parts = [child for child in children if not _is_redirect(child)]
    redirects += tuple(child for child in children if _is_redirect(child))
    forked = forked or _starts_a_process(node)

    if node.type == "function_definition":
        function = _text(children[0])
        forked = False
    elif node.type == "command" or (redirects and not node.type.endswith(_CONTAINER_TYPES)):
        command = _command(node, input, redirects)
        calls_own_function = command.words[:1] == [function]
        yield replace(command, forks_itself=forked and calls_own_function)
        redirects = ()
    if redirects and not parts:
        # A redirection with no command still opens its file.
        yield _command(node, input, redirects)

    last_part = parts[-1] if parts else None
    for child in children:
        # What follows a here-document's marker on its line is parsed as a part of the here-document.
        child_input = _input_of(child) if child.type == "heredoc_redirect" else input
        # A redirection that follows a list or a pipeline is parsed as that of the whole, but belongs to its last part.
        child_redirects = redirects if child == last_part else ()
        found = list(_commands(child, child_input, child_redirects, function, forked))
        yield from found
        if node.type == "pipeline":
            input = _output_of(found[0]) if found else ""


def _is_redirect(node: Node) -> bool:
    return node.type.endswith("_redirect")


def _starts_a_process(node: Node) -> bool:
    """Return whether the node is a pipeline, or is sent to the background."""
    if node.type == "pipeline":
        return True
    return node.next_sibling is not None and node.next_sibling.type == "&"


def _command(node: Node, input: str | None, redirects: tuple[Node, ...]) -> Command:
    words = []
    name = node.child_by_field_name("name")
    if node.type == "command" and name is not None:
        words.append(_word(name))
    words += [_word(argument) for argument in node.children_by_field_name("argument")]
    writes = []
    for redirect in redirects:
        # `rm 2>/dev/null -rf /` is parsed as three destinations.
        destinations = [_word(part) for part in redirect.children_by_field_name("destination")]
        words += destinations[1:]
        operator = _text(redirect).lstrip(string.digits)
        if operator.startswith("<"):
            input = _input_of(redirect)
        else:
            writes += destinations[:1]
    return Command(words, writes, input)


def _input_of(redirect: Node) -> str:
    """Return the text of a here-string or a here-document. That of a file is not known, and counts as empty."""
    if redirect.type == "herestring_redirect":
        return _word(redirect.named_children[-1])
    return "".join(_text(child) for child in redirect.children if child.type == "heredoc_body")


def _output_of(command: Command) -> str:
    """Return what the command prints, as far as the script shows it."""
    if command.words and command.words[0] in _PRINTERS:
        printed = [word for word in command.words[1:] if word not in ("-e", "-n")]
        return " ".join(printed).replace("\\n", "\n")
    if command.words == ["cat"]:
        return command.input or ""
    return ""


def _word(node: Node) -> str:
    """Return a word without its quotes and escapes."""
    text = _text(node)
    if node.type in ("concatenation", "command_name"):
        return "".join(_word(child) for child in node.children)
    if node.type == "raw_string":
        return text[1:-1]
    if node.type == "string":
        return re.sub(r'\\(["\\$`])', r"\1", text[1:-1])
    if node.type == "ansi_c_string":
        inside = text.removeprefix("$")[1:-1]
        return inside.encode("latin-1", "backslashreplace").decode("unicode_escape", "replace")
    return re.sub(r"\\(.)", r"\1", text)


def _text(node: Node) -> str:
    return (node.text or b"").decode()
