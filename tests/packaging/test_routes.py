"""Each way to install, outside the checkout. CI runs the tests with `wheels` in their names, which are quicker."""

import sys
import tomllib
from pathlib import Path

from packaging.version import Version

from tests.agentcore.runtime import ARN
from tests.packaging.user import documented, shell
from tests.packaging.workspace import OURS, PACKAGES, VERSION, lower_bounds, needs_registry

pytestmark = needs_registry


def test_a_clone_with_uv_run(user, monkeypatch):
    shell('git clone "$REPO" clone')
    monkeypatch.chdir("clone")
    user.approves_a_command("uv run gentui", documented("uv run server --scripted"))
    user.sees_a_chart(documented("uv run gentui --demo"))
    user.runs_a_script(documented("uv run uv-agent"))


def test_a_clone_with_uv_tool_takes_extras_and_updates(user, monkeypatch):
    shell('git clone "$REPO" clone')
    monkeypatch.chdir("clone")
    shell(documented("uv tool install ./uv-agent"))
    user.runs_a_script("uv-agent")
    shell(documented('uv tool install --reinstall "./gentui-tui[a2ui,strands,agentcore]"'))
    with Path("gentui-core/src/gentui_core/__init__.py").open("a") as source:
        source.write("import sys\nprint('updated', file=sys.stderr)\n")
    shell(documented("uv tool upgrade --reinstall gentui"))
    monkeypatch.chdir("..")
    assert "updated" in shell("gentui run demo -m hello").stderr
    user.chats_with_agentcore("gentui")
    user.chats_with_strands("uvx gentui")


def test_git_with_uvx(user):
    user.chats(documented('uvx --from "git+$REPO#subdirectory=gentui-tui" gentui'))
    user.runs_a_script(documented('uvx --from "git+$REPO#subdirectory=uv-agent" uv-agent'))
    gentui = documented('uvx --from "gentui[strands,agentcore] @ git+$REPO#subdirectory=gentui-tui" gentui')
    user.chats_with_agentcore(gentui)
    user.chats_with_strands(gentui)


def test_git_with_uv_tool_gives_plain_names_and_takes_extras_later(user):
    shell(documented('uv tool install "git+$REPO#subdirectory=gentui-tui"'))
    shell(documented('uv tool install "git+$REPO#subdirectory=uv-agent"'))
    user.chats("uvx gentui")
    user.runs_a_script("uvx uv-agent")

    assert "gentui[agentcore]" in shell(f"gentui run {ARN} -m hi", status=2).stderr
    shell(documented('uv tool install "gentui[strands,agentcore] @ git+$REPO#subdirectory=gentui-tui"'))
    user.chats_with_agentcore("gentui")
    user.chats_with_strands("uvx gentui")


def test_git_with_the_pip_that_python_ships(user):
    user.activate(f"{sys.executable} -m venv")
    shell(documented('pip install "git+$REPO"'))
    assert user.installed().items() >= dict.fromkeys(OURS, VERSION).items()
    user.approves_a_command("gentui", "server --scripted")
    user.runs_a_script("uv-agent")


def test_git_with_uv_pip_at_the_lowest_versions_that_we_allow(user):
    bounds = dict(sorted(lower_bounds(), key=lambda bound: Version(bound[1])))
    Path("lowest.txt").write_text("".join(f"{name}=={version}\n" for name, version in bounds.items()))
    user.activate()
    shell("UV_CONSTRAINT=lowest.txt " + documented('uv pip install "git+$REPO"'))
    installed = user.installed()
    assert installed.items() >= dict.fromkeys(OURS, VERSION).items()
    assert {name for name in bounds if Version(installed.get(name, "0")) != Version(bounds[name])} == {
        "pytest",
        "strands-harness",
    }
    user.approves_a_command("gentui", "server --scripted")
    user.chats_with_agentcore("gentui")
    user.sees_a_chart("gentui --demo")
    user.runs_a_script("uv-agent")
    user.talks_to_uv_agents_app("uv-agent")


def test_git_in_an_agents_own_project(user):
    shell("uv init --bare --name my-agent")
    shell(documented('uv add --dev "gentui-strands @ git+$REPO#subdirectory=gentui-strands"'))
    user.chats_with_strands("uv run gentui")
    locked = tomllib.loads(Path("uv.lock").read_text())["package"]
    assert {row["name"] for row in locked if "git" in row["source"]} == {"gentui", "gentui-core", "gentui-strands"}


def test_wheels_with_pip_bring_no_cloud_until_the_advice_is_followed(user):
    user.activate()
    shell(documented('pip install --find-links "$WHEELS" gentui==1.0.0'))
    installed = user.installed().keys()
    assert installed & {*OURS, "strands-agents", "boto3", "botocore"} == {"gentui", "gentui-core"}
    user.chats("gentui")
    user.sees_a_chart("gentui --demo")

    Path("agent.py").write_text("import strands")
    for target, extra in {"agent.py:agent": "strands", ARN: "agentcore"}.items():
        message = shell(f"gentui run {target} -m hi", status=2).stderr
        assert f"gentui[{extra}]" in message and "docs/guides/install.md" in message and "Traceback" not in message
    assert "gentui[strands]" in shell("python -c 'from gentui.adapters.strands import show_chart'", status=1).stderr

    shell(documented('pip install --find-links "$WHEELS" "gentui[strands,agentcore]==1.0.0"'))
    user.chats_with_strands("gentui")
    user.chats_with_agentcore("gentui")


def test_wheels_with_uv_and_then_every_extra(user):
    user.runs_a_script(documented('uvx --find-links "$WHEELS" uv-agent==1.0.0'))
    user.activate()
    shell(documented('uv pip install --find-links "$WHEELS" gentui-strands==1.0.0'))
    user.chats_with_strands("gentui")

    added = {"gentui-agentcore", "ollama", "strands-harness", "openai", "anthropic"}
    assert not added & user.installed().keys()
    extras = [f"'{package.name}[{extra}]=={VERSION}'" for package in PACKAGES for extra in package.extras]
    shell(f'uv pip install --find-links "$WHEELS" {" ".join(extras)}')
    assert added <= user.installed().keys()


def test_wheels_behind_plain_names(user):
    user.export(documented('export UV_FIND_LINKS="$WHEELS" PIP_FIND_LINKS="$WHEELS"'))
    user.chats(documented("uvx gentui"))
    user.runs_a_script(documented("uvx uv-agent"))
    user.talks_to_uv_agents_app("uvx uv-agent")
    user.activate()
    shell(documented("pip install gentui-strands"))
    user.chats_with_strands("gentui")


def test_wheels_of_the_two_libraries_work_with_no_terminal_app(user):
    user.activate()
    shell(f'uv pip install --find-links "$WHEELS" gentui-agentcore=={VERSION}')
    assert not user.installed().keys() & {"gentui", "textual", "rich", "fastapi", "strands-agents"}
    program = f"""
import asyncio
from gentui_agentcore import AgentCoreClient
from gentui_core import HttpClient, Session

async def main():
    session = Session(AgentCoreClient({ARN!r}))
    await session.send("hi")
    await session.aclose()
    print(session.conversation.items[-1].text)

asyncio.run(main())
"""
    Path("program.py").write_text(program)
    assert shell("python program.py").stdout == "Hello there\n"
