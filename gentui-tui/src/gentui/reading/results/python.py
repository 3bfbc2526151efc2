"""Reads Python's `repr` of a list or a dict, which some frameworks send in place of JSON. Nothing is run."""

from __future__ import annotations

import ast

from gentui.reading.results.values import Bare, Field, Key, Object, Tuple, Value, check_depth
from gentui_core.python_text import python_expression

_NUMBER_NAMES = ("nan", "inf")


def parse_repr(text: str) -> Value:
    """Return the list or the dict of which `text` is the repr. Raises ValueError if it is anything else.

    Python must write it back the same, spaces aside. So broken JSON and a comment are not taken for a repr.
    """
    expression = python_expression(text.strip())
    if not isinstance(expression, ast.List | ast.Dict):
        raise ValueError("not a list or a dict")
    try:
        is_repr = _without_spaces(ast.unparse(expression)) == _without_spaces(text)
        value = _value_of(expression)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    if not is_repr:
        raise ValueError("not as Python writes it")
    check_depth(value)
    return value


def _without_spaces(text: str) -> str:
    return "".join(text.split())


def _value_of(node: ast.expr) -> Value:
    if isinstance(node, ast.List):
        return [_value_of(item) for item in node.elts]
    if isinstance(node, ast.Tuple):
        return Tuple(_value_of(item) for item in node.elts)
    if isinstance(node, ast.Dict):
        return Object([(_key_of(key), _value_of(item)) for key, item in zip(node.keys, node.values, strict=True)])
    if isinstance(node, ast.Call) and node.keywords and not node.args:
        return Object([_field_of(keyword) for keyword in node.keywords], ast.unparse(node.func))
    return _key_of(node)


def _field_of(keyword: ast.keyword) -> Field:
    if keyword.arg is None:
        raise ValueError("no repr has **")
    return keyword.arg, _value_of(keyword.value)


def _key_of(node: ast.expr | None) -> Key:
    """Return a string as it is, and any other part that a repr may have as its source."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value
    if isinstance(node, ast.Name) and node.id in _NUMBER_NAMES:
        return Bare(node.id)
    if isinstance(node, ast.Constant | ast.UnaryOp | ast.Call | ast.Set | ast.Tuple):
        return Bare(ast.unparse(node))
    raise ValueError("no part of a repr")
