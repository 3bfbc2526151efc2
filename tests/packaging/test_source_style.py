"""The rules of CONTRIBUTING that ruff has no check for."""

import ast

import pytest

from tests.packaging.workspace import ROOT

SOURCE = sorted(ROOT.glob("*/src/**/*.py"))


def clever_lines(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.IfExp) and sum(isinstance(part, ast.IfExp) for part in ast.walk(node)) > 1:
            yield node.lineno, "a ternary inside a ternary"
        if (
            isinstance(node, ast.Assign)
            and isinstance(node.targets[0], ast.Tuple)
            and isinstance(node.value, ast.Tuple)
        ):
            yield node.lineno, "several assignments on one line"
        if (
            isinstance(node, ast.BinOp)
            and isinstance(node.op, ast.Mult)
            and any(map(is_condition, (node.left, node.right)))
        ):
            yield node.lineno, "a value times a condition"


def is_condition(node):
    if isinstance(node, ast.Call):
        return isinstance(node.func, ast.Name) and node.func.id == "bool"
    return isinstance(node, ast.Compare) or (isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not))


@pytest.mark.parametrize("line", ["a if b else f(c if d else e)", "a, b = 1, 2", "[a] * (b > 1)", "'a' * bool(b)"])
def test_a_clever_line_is_found(line):
    assert len(list(clever_lines(line))) == 1


def test_the_source_has_no_clever_line():
    found = [
        f"{path.relative_to(ROOT)}:{line}: {what}"
        for path in SOURCE
        for line, what in clever_lines(path.read_text(encoding="utf-8"))
    ]
    assert SOURCE and found == []


def test_no_module_is_named_with_a_leading_underscore():
    """A module is internal unless it has `__all__`, in every package alike."""
    assert [path for path in SOURCE if path.name.startswith("_") and not path.name.startswith("__")] == []
