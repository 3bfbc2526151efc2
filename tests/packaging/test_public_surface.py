"""What every later release must keep. A line may be added to public_surface.txt, but never removed or changed."""

import ast
import dataclasses
import inspect
import io
import os
import re
import sys
from contextlib import redirect_stdout
from importlib import import_module
from importlib.metadata import distribution, entry_points
from pathlib import Path
from unittest.mock import Mock, patch

import pytest
from pydantic import BaseModel

from gentui import pytest_plugin
from gentui.address import COMMANDS
from gentui.config import Config
from gentui.tui.shell.app import GentuiApp
from gentui.tui.shell.commands import BUILT_IN
from gentui.tui.shell.versus.versus import COMMAND_HELP as COMPARISON_HELP
from uv_agent.config import schema
from uv_agent.tui.commands import COMMANDS as UV_AGENT_COMMANDS

ROOT = Path(__file__).parents[2]
PINNED = Path(__file__).with_name("public_surface.txt")
DISTRIBUTIONS = ("gentui-core", "gentui", "gentui-agentcore", "gentui-strands", "example-shell-agent", "uv-agent")
COMMAND_LINES = ["gentui", *(f"gentui {name}" for name in COMMANDS), "server", "uv-agent"]
COMMAND_LINES += [f"uv-agent {name}" for name in ("ask", "serve", "trust", "prune")]

# These classes have members for our own use too. Users may rely on the ones named here, and do not make them.
READ_ONLY = {
    "Conversation": "messages items state to_wire",
    "Item": "id owner started ended dropped",
    "Message": "role text streaming calls to_wire",
    "ToolCall": "name arguments args status result_text question",
    "Step": "name status",
    "Subagent": "name description status result",
    "Notice": "text level error kind",
    "Question": "message call details schema interrupt yes_or_no editable answer expired",
    "Run": "id thread_id status error started ended first_token usage",
    "GentuiApp": "mount_chat submit_text new_thread notify state thread_id",
    "OpenSpan": "end note_first_token update",
    "Stopwatch": "hold start note_arrival note_arrival_on",
    "Turn": "say reply json tool_calls questions state error seconds tokens cost trace row",
}
PARTLY_PUBLIC = {
    "Session": (
        "send retry answer resume dismiss stop wait new_thread set_state observe aclose busy ready last_run context"
    ),
    "Observer": "request event warning changed",
    "FrontendTool": "name description parameters handler",
    "Config": "",
    "Tracer": "start is_enabled",
    "ComponentWidget": "on_props show set_value press",
    "ToolWidget": "on_start on_args on_end on_result on_error on_interrupt show submit answer singleton",
}
ATTRIBUTES = {
    "Session": "client thread_id conversation questions usage warnings",
    "ToolWidget": "args call_id tool_name",
    "ComponentWidget": "props",
    "GentuiError": "title detail fix",
    "ScriptedClient": "inputs closed",
}
# Only our own code passes these to a constructor.
INTERNAL_PARAMETERS = {"FrontendTool": ["context"]}


def signature(function, internal=()):
    """Names, order, kinds and whether each has a default: what a caller depends on."""
    marks = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    parts = [
        marks.get(p.kind, "")
        + p.name
        + ("=" if p.kind is p.KEYWORD_ONLY else "")
        + ("?" if p.default is not p.empty else "")
        for p in inspect.signature(function).parameters.values()
        if p.name not in ("self", "cls", *internal)
    ]
    return f"({', '.join(parts)})"


def describe(prefix, cls):
    name = cls.__name__
    has_constructor = (
        name not in READ_ONLY and inspect.isfunction(cls.__init__) and not getattr(cls, "_is_protocol", False)
    )
    if has_constructor and name != "Config":
        yield prefix + signature(cls.__init__, INTERNAL_PARAMETERS.get(name, ()))
    else:
        yield prefix
    fields = [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
    chosen = (READ_ONLY | PARTLY_PUBLIC).get(name)
    members = (
        [member for member in dict.fromkeys([*fields, *vars(cls)]) if member[0] != "_"]
        if chosen is None
        else chosen.split()
    )
    source = "".join(
        inspect.getsource(base) for base in cls.__mro__ if base.__module__.startswith(("gentui", "uv_agent"))
    )
    for member in [*members, *ATTRIBUTES.get(name, "").split()]:
        value = getattr(cls, member, None)
        assert member in fields or hasattr(cls, member) or f"self.{member}" in source, f"{prefix}.{member} is gone"
        yield f"{prefix}.{member}{signature(value) if inspect.isroutine(value) and member not in fields else ''}"


def public_modules():
    for path in sorted(ROOT.glob("*/src/**/*.py")):
        if re.search(r"^__all__|as __all__", path.read_text(encoding="utf-8"), re.MULTILINE):
            yield import_module(".".join(path.relative_to(ROOT).with_suffix("").parts[2:]).removesuffix(".__init__"))


def python_names():
    for module in public_modules():
        if module.__name__ == "gentui_core.events":
            yield "gentui_core.events: all of ag_ui.core"
            continue
        for name in module.__all__:
            value, prefix = getattr(module, name), f"{module.__name__}.{name}"
            if inspect.isclass(value):
                yield from describe(prefix, value)
            else:
                yield prefix + (signature(value) if inspect.isfunction(value) else "")
    yield from describe("the app, in a plugin: app", GentuiApp)


def help_of(program, *arguments):
    [script] = entry_points(group="console_scripts", name=program)
    with (
        patch.dict(os.environ, COLUMNS="300"),
        patch.object(sys, "argv", [program, *arguments, "--help"]),
        redirect_stdout(io.StringIO()) as printed,
        pytest.raises(SystemExit, match=r"^0$"),
    ):
        script.load()()
    return printed.getvalue()


def flags():
    for line in COMMAND_LINES:
        text = help_of(*line.split())
        listed = " ".join(re.findall(r"^  (-\S+(?: .*?)?)(?:  |$)", text, re.MULTILINE))
        yield from (
            f"{line} {flag}"
            for flag in re.findall(r"(?<![\w-])--?[A-Za-z][\w-]*", listed)
            if flag not in ("-h", "--help")
        )


def pytest_flags():
    parser = Mock()
    pytest_plugin.pytest_addoption(parser)
    yield from (f"pytest {call.args[0]}" for call in parser.getgroup().addoption.call_args_list)


def settings():
    yield from (f"gentui.toml: {field.name}" for field in dataclasses.fields(Config))
    for name, model in vars(schema).items():
        if inspect.isclass(model) and issubclass(model, BaseModel) and model.__module__ == schema.__name__:
            yield from (f"uv-agent config.json: {name}.{key}" for key in model.model_fields)
    yield from (f"gentui /{name}" for name in BUILT_IN)
    yield from (f"gentui --vs /{name}" for name in COMPARISON_HELP)
    yield from (f"uv-agent /{name}" for name in UV_AGENT_COMMANDS)
    for name in DISTRIBUTIONS:
        yield from (f"{name} entry point: {point.group} {point.name}" for point in distribution(name).entry_points)
        yield from (f"{name}[{extra}]" for extra in distribution(name).metadata.get_all("Provides-Extra") or ())


def split_signature(line):
    name, _, parameters = line.removesuffix(")").partition("(")
    return name, parameters.split(", ") if parameters else []


def extends(new_line, old_line):
    """Whether a function has only gained optional parameters, so that every old call means what it did."""
    (new_name, new), (old_name, old) = split_signature(new_line), split_signature(old_line)
    if new_name != old_name or not (new_line.endswith(")") and old_line.endswith(")")):
        return False
    old_positional = [parameter for parameter in old if "=" not in parameter and "**" not in parameter]
    added = [parameter for parameter in new if parameter not in old]
    return (
        set(old) <= set(new)
        and new[: len(old_positional)] == old_positional
        and all(parameter.endswith("?") for parameter in added)
    )


def check_against(pinned_file, surface, *, update):
    """An update only ever adds lines. A line that no longer holds fails, with or without it."""
    pinned = set(pinned_file.read_text(encoding="utf-8").splitlines())
    lost = [line for line in sorted(pinned - surface) if not any(extends(new, line) for new in surface)]
    assert not lost, f"A release promised these, so bring them back: {lost}"
    if update:
        pinned_file.write_text("\n".join(sorted(pinned | surface)) + "\n", encoding="utf-8")
        return
    new = sorted(surface - pinned)
    assert not new, f"To promise these for good, run with TEST_UPDATE_SNAPSHOTS=1: {new}"


def test_the_public_surface_is_the_pinned_one():
    surface = {*python_names(), *flags(), *pytest_flags(), *settings()}
    check_against(PINNED, surface, update=bool(os.environ.get("TEST_UPDATE_SNAPSHOTS")))


@pytest.mark.parametrize("now", ["g(a, b?)", "f", "f(a)", "f(a, b)", "f(b?, a)", "f(a, b?, c=)", "f(a, c?, b?)"])
def test_an_update_never_removes_a_line(tmp_path, now):
    file = tmp_path / "surface.txt"
    file.write_text("f(a, b?)\n")
    with pytest.raises(AssertionError, match="bring them back"):
        check_against(file, {now}, update=True)
    assert file.read_text() == "f(a, b?)\n"


def test_a_new_optional_parameter_is_a_new_line_beside_the_old(tmp_path):
    file = tmp_path / "surface.txt"
    file.write_text("f(a, b?)\n")
    with pytest.raises(AssertionError, match="TEST_UPDATE_SNAPSHOTS"):
        check_against(file, {"f(a, b?, c=?)"}, update=False)
    check_against(file, {"f(a, b?, c=?)"}, update=True)
    assert file.read_text() == "f(a, b?)\nf(a, b?, c=?)\n"
    check_against(file, {"f(a, b?, c=?)"}, update=False)


def test_what_people_copy_imports_only_public_names():
    files = [*ROOT.glob("docs/**/*.md"), *ROOT.glob("*/README.md")]
    imports = [
        match
        for file in files
        for match in re.findall(r"^from (gentui\S*) import (.+)", file.read_text(encoding="utf-8"), re.MULTILINE)
    ]
    assert {f"{module}.{name}" for module, names in imports for name in names.split(", ")} - pinned_names() == set()


@pytest.mark.parametrize(
    ("files", "of"),
    [
        ("gentui-agentcore/src/**/*.py", "gentui_core"),
        ("gentui-strands/src/**/*.py", "gentui_core"),
        ("gentui-strands/examples/*.py", "gentui"),
        ("example-shell-agent/src/**/*.py", "gentui"),
    ],
)
def test_the_adapters_and_the_examples_import_only_public_names(files, of):
    imported = set()
    for file in ROOT.glob(files):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                imported.update(f"{node.module}.{alias.name}" for alias in node.names)
            elif isinstance(node, ast.Import):
                imported.update(alias.name for alias in node.names)
    ours = {name for name in imported if name.startswith(of)}
    assert ours and ours - pinned_names() == set()


def test_each_public_module_and_each_name_of_core_is_on_the_architecture_page():
    page = (ROOT / "docs/reference/architecture.md").read_text(encoding="utf-8")
    mentioned = set(re.findall(r"`([\w.]+)", page))
    wanted = set()
    for module in public_modules():
        wanted.add(module.__name__)
        if module.__name__.startswith("gentui_core") and module.__name__ != "gentui_core.events":
            wanted.update(module.__all__)
    assert wanted - mentioned == set()


def pinned_names():
    return {re.split(r"[(:]", line)[0] for line in PINNED.read_text(encoding="utf-8").splitlines()}
