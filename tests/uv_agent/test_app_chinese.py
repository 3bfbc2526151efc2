"""Drives the app in Chinese, and looks for English. All that the user, the model and scripts write here is Chinese."""

import re

import pytest

from tests.support.terminal import Terminal, needs_tmux
from tests.uv_agent.harness import COMMAND, write
from tests.uv_agent.model_server import Cut, Status
from tests.uv_agent.screens import opened
from tests.uv_agent.wire_formats import Say, python
from uv_agent.tui.commands import COMMANDS

pytestmark = pytest.mark.usefixtures("shop")

# Names that are the same in any language: keys, programs, formats, and what is typed in a config.
NAMES = """
    ctrl shift tab enter esc pgup pgdn home end
    gentui uv uv-agent python shell git prune trust token id json mcp http api url utf landlock stdout kb mb
    ask auto workspace read-only off true false code dependencies ui zh language theme approval responses test params
"""
# Paths, commands, flags and identifiers, what stands in quotes, and the reason that comes with a status.
NOT_PROSE = re.compile(r"""[\w~.-]*[/_][\w./~-]*|[\w-]*\.\w[\w.-]*|--\w+|`.*?`|".*?"|HTTP \d+[A-Za-z ]*""", re.ASCII)


def english_in(text):
    words = re.findall(r"[A-Za-z][A-Za-z-]+|(?<=\d)s\b", NOT_PROSE.sub(" ", text))
    return {word for word in words if word.lower() not in NAMES.split()}


async def expect_chinese(ui, *texts, leave_out=None):
    await ui.until(lambda: all(text in ui.screen() + ui.toasts() for text in texts))
    shown = f"{ui.screen()}\n{ui.toasts()}"
    assert not english_in(re.sub(leave_out, "", shown) if leave_out else shown), shown


@pytest.fixture(autouse=True)
def in_chinese(agent, shop, monkeypatch):
    monkeypatch.setattr("uv_agent.providers.models._FIRST_BACKOFF_SECONDS", 0)
    agent.configure(ui={"language": "zh", "主题": 1}, providers={"test": {"max_retries": 1}})


async def test_every_command(model):
    write("AGENTS.md", "规则\n@没有.md")
    write(".agents/skills/技能/SKILL.md", "---\n---\n内容")
    write(".agents/mcp.json", {"servers": {"服务": {}}})
    code = (
        "from uv_agent_runtime import *\nopen('文件.txt', 'w').write('内容')\n"
        "start_process('sleep 99', name='进程')\nprint(ask('问题').text)"
    )
    model.play(python(code, description="标题"), Say("回答", reasoning="思考"), Say("完成"))
    pages = {
        "help": "按键",
        "status": "超时",
        "context": "未加载",
        "rules": "没有这个文件",
        "mcp": "字符串形式",
        "models": "级别",
        "skills": "技能",
        "skill": "技能",
        "sandbox": "沙箱",
        "level": "级别",
        "approval": "批准",
        "threads": "你好",
        "diff": "末尾",
        "undo": "撤销",
        "config": "来源",
        "trace": "毫秒",
        "ps": "进程",
        "runs": "日志",
        "scripts": "脚本",
    }
    toasts = {"raw": "原样", "panel": "Esc", "redo": "重做", "export": "已写入"}
    assert {*pages, *toasts, "compact", "new", "clear", "quit"} == set(COMMANDS)
    scripts = r"from uv_agent_runtime .*|open\(.*|start_process.*|print\(.*|sleep 99|is running\] No output"
    async with opened((120, 60)) as ui:
        await ui.turn("你好")
        await expect_chinese(ui, "◈ 子智能体", "不是设置项", "已略过", "± 文件.txt", leave_out=scripts)
        for name, words in pages.items():
            await ui.command(f"/{name}")
            await ui.until(lambda: ui.app.has_dialog)
            await ui.settle()
            await expect_chinese(ui, words, leave_out=scripts)
            await ui.close()
        await ui.command("/trace", "毫秒")
        await ui.press("enter")
        # What the model was sent is indented under each heading, or follows the name of a message that it had before.
        sent = r"(?m)^\W{0,2} {4}.*$|(用户|结果|run_python|推理|助手)  .*|stream=true.*|completed"
        await expect_chinese(ui, "系统提示词", "与上次调用相比", leave_out=sent)
        await ui.press("escape")
        await ui.close()
        await ui.command("/config", "来源")
        await ui.command("sources")
        await expect_chinese(ui, "默认值", "不是设置项", leave_out=r'(?m)"\w+":.*')
        await ui.press("escape")
        await ui.see("language")
        await ui.close()
        for name, words in toasts.items():
            await ui.command(f"/{name}")
            await expect_chinese(ui, words, leave_out=scripts)
        await ui.command("/compact")
        await expect_chinese(ui, "无需压缩", leave_out=scripts)
        for name in ("new", "clear"):
            await ui.command(f"/{name}")
            await ui.gone("❯ 你好")
            await expect_chinese(ui, "● 就绪")
        await ui.command("/quit")
        await expect_chinese(ui, "退出")


async def test_the_usual_failures_live_and_in_a_reopened_thread(model):
    mistakes = [{"description": "标题", **call} for call in ({}, {"script_id": "scr_x"}, {"code": "# /// script\n"})]
    model.play(
        *[Status(500, "故障")] * 2,
        Status(401, "密钥"),
        Say("一半", ending="content_filter"),
        Say("一半", [{"description": "标题", "code": "1"}], ending="max_output_tokens"),
        Say(calls=mistakes),
        Say(calls=[{}], name="工具"),
        Say(),
        Say(),
        Cut(Say("说到一半"), 2, hang=True),
    )
    endings = ["次重试", "已尝试 2 次", "api_key_env 指定", "过滤器", "改写得更短", "应传入", "没有说任何话", "空回复"]
    async with opened((140, 90)) as ui:
        for _ in range(5):
            await ui.turn("继续")
        await ui.say("继续")
        await expect_chinese(ui, "● 说到", "工作中")
        await ui.press("ctrl+c", "ctrl+c")
        await expect_chinese(ui, *endings, "● 已停止")
    async with opened((140, 90), thread=ui.app.session.thread_id) as ui:
        await expect_chinese(ui, "已尝试 2 次", "过滤器", "回复被中断（已停止）")
        thread = ui.app.agent.engine.threads.read(ui.app.session.thread_id)
    assert "(tried 2 times)" in next(record.message for record in thread.records if record.type == "failure")
    assert model.last.results[0].startswith("Not run: your reply was cut off")


async def test_no_model_and_no_key(model, monkeypatch):
    model.default = Status(404)
    monkeypatch.delenv("TEST_MODEL_KEY")
    async with opened((120, 40)) as ui:
        await ui.turn("你好")
        await expect_chinese(ui, "未设置 TEST_MODEL_KEY", "智能体运行失败")
    write("~/.uv-agent/config.json", {"ui": {"language": "zh"}})
    async with opened((120, 40)) as ui:
        await expect_chinese(ui, "尚未配置模型", leave_out="Ollama")


@needs_tmux
def test_the_trust_question_and_what_is_printed_at_exit():
    write(".uv-agent/config.json", {"runner": {"default_uv_args": ["--offline"]}})
    with Terminal(*COMMAND, "--level", "没有", size=(200, 24)) as terminal:
        terminal.see("信任此文件夹吗？")
        assert not english_in(terminal.screen())
        terminal.say("n")
        terminal.see("错误：没有名为 '没有' 的级别")
        terminal.see("请从以下选择")
