"""Holds the Chinese words and sentences to the source. `uv_agent/tui/chinese/__init__.py` says how to add one."""

import ast
import re
from functools import cache
from pathlib import Path

import pytest

import gentui
import gentui_core
import uv_agent
from uv_agent.tui.chinese import CHINESE, SENTENCES, Chinese
from uv_agent.tui.chinese.templates import PLACE

AGENT = Path(uv_agent.__file__).parent
CORE = Path(gentui_core.__file__).parent
WIDGETS = Path(gentui.__file__).parent / "tui"

# What the app can show comes from these files. Those of the first group can call `say` themselves.
SCREEN = [
    *AGENT.glob("tui/**/*.py"),
    *WIDGETS.glob("chat/tra[cn]*/*.py"),
    *WIDGETS.glob("widgets/results/*.py"),
    *(WIDGETS / f"chat/questions/{name}.py" for name in ("buttons", "off_screen", "offers", "panel", "writer")),
    *(WIDGETS / f"kit/{name}.py" for name in ("app", "picker", "terminal", "thumbnail", "draw/terminal")),
    *(WIDGETS / f"kit/{name}.py" for name in ("pastes", "paste_dialog", "draw/deferred")),
    *(WIDGETS / f"widgets/{name}.py" for name in ("arguments", "generic", "a2ui/frame", "a2ui/view")),
    WIDGETS / "chat/view.py",
    AGENT / "undo/gaps.py",
]
ENGINE = [
    *(path for path in AGENT.rglob("*.py") if path not in SCREEN),
    *(AGENT.parent / f"uv_agent_runtime/mcp_{name}.py" for name in ("declarations", "settings")),
    *(CORE / f"{name}.py" for name in ("models/failures", "models/request", "transport/connections", "trust")),
]
# Of core's other sentences, only some can come up in this app.
PARTLY_SHOWN = [
    *CORE.glob("conversation/*.py"),
    *CORE.glob("files/*.py"),
    *CORE.glob("spans/*.py"),
    CORE / "text.py",
    WIDGETS / "chat/questions/schema.py",
    WIDGETS.parent / "reading/drop_note.py",
    WIDGETS.parent / "export/files.py",
]

# Files, and names in them, whose English never shows in the app.
NOT_SHOWN = {
    # The other commands
    "uv_agent/": "__init__.py ask.py cli.py prune.py serve.py",
    "uv_agent/client.py": "__init__",
    # What the model is told. That includes all of a script's output, and the errors that are raised in a script.
    "uv_agent/engine/": "prompt.py compaction.py services.py",
    "uv_agent/engine/approval.py": "_message",
    "uv_agent/engine/tool.py": "RUN_PYTHON",
    "uv_agent/images/fit.py": "_fit",
    "uv_agent/images/inputs.py": "load_images _inputs",
    "uv_agent/images/store.py": "attach",
    "uv_agent/runner/": "commands.py install.py process.py process_launcher.py process_supervisor.py pythons.py",
    "uv_agent/runner/processes.py": "BackgroundProcesses",
    "uv_agent/sandbox/telling.py": "for_model",
    "uv_agent/sandbox/launcher/main.py": "main",
    "uv_agent/threads/": "plain_output.py result_text.py user_commands.py",
    "uv_agent/threads/history.py": "_ANSWER_AGAIN _REPLY_WITHHELD _TEXT_WITHHELD _IMAGE_LEFT_OUT image_caption "
    "user_role_text",
    "uv_agent/workspace/": "context.py project.py",
    # Exports
    "uv_agent/tui/commands/": "export_cards.py",
    "uv_agent/tui/commands/export.py": "_with_diff",
    # What only programs read
    "uv_agent/providers/": "rejections.py wire.py",
    "uv_agent/sandbox/launch.py": "_START _FAILURE_PREFIX",
    "uv_agent/tui/diff.py": "_title",
    "uv_agent/undo/diff.py": "WITHHELD _private_section",
    # What only gentui's own app does
    "gentui/tui/chat/transcript/": "hooks.py",
    "gentui/tui/chat/transcript/views.py": "ActionView",
}

# Single strings of the same kinds: class names, keys, values that code compares, and errors for programmers.
NOT_WORDS = {
    "notice info",
    "notice {}",
    "start shown",
    "own code",
    "protected folders",
    "pgup pgdn",
    "tab {}",
    "{}/{} · enter {}",
    "{} uv-agent {}",
    "{} (category: {})",
    "value: {}",
    "Value error,",
    "[Cut here. Read the file for the rest.]",
    "ctrl+x again to delete",
    "not in the backend's history",
    "A message is text, not {}",
    "Only a Textual widget can be mounted, not {}",
    "the thread was opened for reading",
}

# Keys that the source puts together from several strings, each with the string that it is held to.
PUT_TOGETHER = {
    "HTTP {} from {}": "HTTP {} {}",
    "HTTP {} from the proxy {} ({})": "{} from {}",
    "Cannot connect to the proxy {} ({})": "Cannot connect to {}",
    "{} (tried {} times)": "(tried {} times)",
    "{} image ({})": "{} image",
    "{} images ({})": "{} images",
    "{}; {}": ";",
    "{}.json: {} {}": "{}: {} {}",
    "{}: Input should be a list of strings": "Input should be a list of strings",
    'The user {} the file changes of the turn "{}".': 'The user {} {} file changes of the turn "{}".',
    'The user {} only part of the file changes of the turn "{}".': "only part of the",
    "These are as they were before it: {}.": "These are as they were {} it: {}.",
    "These are as they were after it: {}.": "These are as they were {} it: {}.",
    "the stored copy {}": "the stored copy",
    "{} holds a line break or a character that is not ASCII": "{} {}",
}


def template_of(node):
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value
    if isinstance(node, ast.JoinedStr):
        return "".join(part.value if isinstance(part, ast.Constant) else "{}" for part in node.values)
    return None


def called(node):
    return getattr(node.func, "attr", getattr(node.func, "id", "")) if isinstance(node, ast.Call) else ""


def strings_in(node, names=(), said=False):
    """Yield each string but docstrings, with the names that it stands under and whether it goes to `say`."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    if called(node) in ("compile", "Binding", "cast", "query"):
        return
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        names = (*names, node.name)
    elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
        names = (*names, node.targets[0].id)
    if called(node) == "count" and len(node.args) == 2 and (noun := template_of(node.args[1])):
        yield from ((f"{{}} {noun}{ending}", names, False) for ending in ("", "s"))
        return
    children = list(ast.iter_child_nodes(node))
    if (template := template_of(node)) is not None:
        yield template, names, said
        children = [child for child in children if isinstance(child, ast.FormattedValue)]
    words = []
    if called(node) in ("say", "_say"):
        words = node.args[:1]
    elif called(node) == "count":
        words = node.args[1:]
    elif said and isinstance(node, ast.IfExp):
        words = [node.body, node.orelse]
    for child in children:
        yield from strings_in(child, names, child in words)


@cache
def strings_of(path):
    if "chinese" in path.parts:
        return []
    return list(strings_in(ast.parse(path.read_text(encoding="utf-8"))))


def lines_of(template):
    return [line.strip() for line in template.split("\n")]


def is_prose(line):
    """Whether it has a word beside another word or a value."""
    return re.search(r"(?<![-/\w])[A-Za-z']{2,}[.,:]? (\(?\{\}|[A-Za-z]{2})|\{\} [a-z]{2}", line) is not None


def is_shown(path, names):
    place = path.as_posix().rpartition("/src/")[2]
    folder = place.removesuffix(path.name)
    if path.name in NOT_SHOWN.get(folder, "").split():
        return False
    return not {*NOT_SHOWN.get(place, "").split(), "CSS", "DEFAULT_CSS"} & set(names)


def test_every_sentence_that_the_app_can_show_has_its_chinese():
    missing = []
    for path in [*SCREEN, *ENGINE]:
        for template, names, said in strings_of(path):
            if said and path in SCREEN:
                lacking = [] if template in CHINESE else [template]
            elif is_shown(path, names) and not (path in SCREEN and template in CHINESE):
                lacking = [line for line in lines_of(template) if is_prose(line) and not is_in_a_key(line)]
            else:
                lacking = []
            missing += [f"{path.as_posix().rpartition('/src/')[2]} {'.'.join(names)}: {line!r}" for line in lacking]
    assert not missing, "\n".join(missing)


def is_in_a_key(line):
    return line in SENTENCES or line in PUT_TOGETHER.values() or line in NOT_WORDS


def test_every_sentence_of_the_catalogue_is_still_in_the_source():
    paths = [*SCREEN, *ENGINE, *PARTLY_SHOWN]
    lines = {line for path in paths for template, _, _ in strings_of(path) for line in lines_of(template)}
    stale = [english for english in SENTENCES if PUT_TOGETHER.get(english, english) not in lines]
    assert not set(stale) - set(CHINESE), stale


def sample_of(english):
    """Fill a key with values of the kinds that its translation asks for."""
    places = list(PLACE.finditer(SENTENCES[english]))
    values = {}
    for order, place in enumerate(places):
        index = int(place["index"] or order)
        values[index] = "Undo is off" if place["kind"] == "ours" else f"{index + 1}234"
    assert sorted(values) == list(range(english.count("{}"))), english
    for index in sorted(values):
        english = english.replace("{}", values[index], 1)
    return english


def test_each_sentence_is_recognised_and_keeps_all_its_values():
    for english, chinese in SENTENCES.items():
        sample = sample_of(english)
        shown = Chinese().of_message(sample)
        assert re.findall(r"\d234", sample) == sorted(re.findall(r"\d234", shown)), english
        assert all(part in shown for part in PLACE.sub("\n", chinese).split("\n")), (sample, shown)


@pytest.mark.parametrize(
    ("english", "chinese"),
    [
        (
            "HTTP 503 Service Unavailable from main: Busy. Try later. Retry 1 of 3 in 0.9 s.",
            "HTTP 503 Service Unavailable，来自 main: Busy. Try later。0.9 秒后进行第 1/3 次重试。",
        ),
        (
            "HTTP 400 Bad Request from main (tried 4 times)\nmodel is not set\nTry again later.\nkey is not set\n"
            "Check the account's plan and credit.",
            "HTTP 400 Bad Request，来自 main（已尝试 4 次）\nmodel is not set\nTry again later.\nkey is not set\n"
            "请检查账户的套餐和余额。",
        ),
        (
            "Undo is off. git failed in /a b: Disk full. Install git, and start uv-agent again.",
            "撤销已关闭。git 在 /a b 中失败：Disk full. 请安装 git，然后重新启动 uv-agent。",
        ),
        (
            "/my files/config.json: ui.them is not a setting, and is ignored. Did you mean theme?",
            "/my files/config.json：ui.them 不是设置项，已被忽略。你是指 theme 吗？",
        ),
        (
            "Left out of what this model is sent: 2 images (a.png, {0}.png); some of its earlier reasoning. "
            "The thread on disk is whole. The provider said: Nothing was run",
            "发送给此模型的内容中省略了：2 张图片（a.png, {0}.png）；它较早的部分推理。磁盘上的会话是完整的。"
            "提供方的说法：Nothing was run",
        ),
        (
            "The MCP server db in /a/mcp.json is left out: it is disabled.",
            "已略过 /a/mcp.json 中的 MCP 服务器 db：它已被禁用。",
        ),
        (
            'The user undid only part of the file changes of the turn "Fix it. Now". These are as they were before it: '
            "a.py. This could not be put back: big.bin was deleted (too large); git's HEAD moved from 1a to 2b.",
            "你只撤销了“Fix it. Now”这一轮的部分文件改动。以下文件已恢复到该轮之前：a.py。"
            "以下内容无法恢复：删除了 big.bin（文件过大）；git 的 HEAD 从 1a 移到了 2b。",
        ),
        ("Your API key is not set. Request failed: it is odd", "Your API key is not set. Request failed: it is odd"),
        ("a.json: b " * 190, "a.json: b " * 190),
    ],
    ids=range(9),
)
def test_sentences_are_found_inside_one_another_and_the_rest_is_left_alone(english, chinese):
    assert Chinese().of_message(english) == chinese
