"""Which Python runs the agent, what is added to it, and which variables it gets."""

import os
import shutil
import sys
import venv
from pathlib import Path

import pytest

from gentui_core import UsageError
from tests.hosting.environments import environment_with, needs_index
from tests.hosting.helpers import connect, fingerprint, gentui, say, write
from tests.hosting.test_finding import CLIENT

PREFIX = "import os, sys\ndef agent(text): return os.path.basename(sys.prefix)\n"
VARIABLE = "import os\ndef agent(text): return os.environ.get(text, 'unset')\n"
OURS = os.path.basename(sys.prefix)


def make_venv(folder, **modules):
    venv.create(folder, symlinks=True)
    (packages,) = Path(folder).glob("lib/python*/site-packages")
    for name, text in modules.items():
        write(packages / f"{name}.py", text)


async def test_the_order_of_environments(host, monkeypatch):
    write("project/src/bot.py", PREFIX)
    assert host("project/src/bot.py").client.label == "bot.py in Gentui's environment · function"
    make_venv("active")
    monkeypatch.setenv("VIRTUAL_ENV", str(Path("active").absolute()))
    assert await say(host("project/src/bot.py"), "hi") == "active"
    make_venv("project/.venv")
    assert host("project/src/bot.py").client.label == "bot.py in project/.venv · function"
    make_venv("named")
    for python in ("named", "named/bin/python"):
        assert await say(host("project/src/bot.py", python=python), "hi") == "named"


async def test_the_child_has_the_projects_packages_and_none_of_ours_and_writes_nothing(host):
    make_venv(".venv", only_here="WORD = 'found'", sitecustomize="print('a banner', end='')")
    write("words.py", "")
    write(
        "bot.py",
        "import importlib.util, shutil, only_here, words\n"
        "def agent(text): return f\"{only_here.WORD} {importlib.util.find_spec('httpx')} {shutil.which('python')}\"",
    )
    before = fingerprint(".")
    assert await say(host("bot.py"), "hi") == f"found None {Path('.venv/bin/python').absolute()}"
    assert fingerprint(".") == before


async def test_a_venv_or_dotenv_in_a_folder_that_anybody_may_write_to_is_not_used(host):
    make_venv("public/.venv")
    write("public/.env", "COLOR=red")
    write("public/mine/bot.py", VARIABLE)
    os.chmod("public", 0o1777)
    session = host("public/mine/bot.py")
    assert "Gentui's environment" in session.client.label
    assert await say(session, "COLOR") == "unset"


async def test_what_only_gentuis_environment_has_runs_there(host, notes):
    make_venv(".venv")
    write("bot.py", "import httpx\n" + PREFIX)
    session = host("bot.py")
    assert (
        await notes.next("instead")
        == "httpx is missing from .venv, or does not work there. The agent runs in Gentui's own environment instead."
    )
    assert "Gentui's environment" in session.client.label
    with pytest.raises(UsageError, match="No module named 'httpx'"):
        connect("bot.py", python=".venv")


async def test_a_reload_that_needs_gentuis_environment_moves_there(host, notes):
    make_venv(".venv")
    write("bot.py", PREFIX)
    session = host("bot.py", reload=True)
    write("bot.py", "import httpx\n" + PREFIX)
    await notes.next("Reloaded")
    assert "Gentui's environment" in session.client.label


def test_when_neither_environment_will_do_the_projects_error_stands():
    make_venv(".venv", only_here="")
    write("bot.py", "import only_here\nimport httpx\n")
    with pytest.raises(UsageError, match=r"\.venv/bin/python\. Install httpx there"):
        connect("bot.py")


def test_with_no_environment_the_fix_is_to_make_one(monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    write("bot.py", "import not_installed")
    with pytest.raises(UsageError, match="Run `uv venv` in your project"):
        connect("bot.py")
    make_venv(".venv")
    with pytest.raises(UsageError, match="Install not_installed there"):
        connect("bot.py")


async def test_a_venv_whose_python_has_gone(host, notes):
    make_venv(".venv")
    os.unlink(".venv/bin/python")
    os.symlink("/no/such/python", ".venv/bin/python")
    write("bot.py", PREFIX)
    host("bot.py")
    await notes.next(".venv has no Python that works.")
    write("bot.py", "import only_there")
    with pytest.raises(UsageError, match="Make the environment again"):
        connect("bot.py")


def test_a_wrong_python_is_explained():
    write("bot.py", PREFIX)
    with pytest.raises(UsageError, match="There is no Python at nowhere"):
        connect("bot.py", python="nowhere")
    with pytest.raises(UsageError, match="exited with code 1"):
        connect("bot.py", python=shutil.which("false"))


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8", "\r\n"), ("utf-8-sig", "\r\n"), ("utf-8", " \n")]
)
async def test_a_script_block_comes_before_the_venv(host, monkeypatch, encoding, newline):
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_PYTHON", sys.executable)
    make_venv(".venv")
    text = "# /// script\n# dependencies = []\n# ///\n" + PREFIX
    Path("bot.py").write_bytes(text.replace("\n", newline).encode(encoding))
    before = fingerprint(".")
    session = host("bot.py")
    assert session.client.label == "bot.py in script environment · function"
    assert await say(session, "hi") != ".venv"
    assert fingerprint(".") == before


def test_a_script_block_that_cannot_be_installed(monkeypatch):
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_PYTHON", sys.executable)
    write("bot.py", '# /// script\n# dependencies = ["not-installed"]\n# ///\nimport not_installed')
    with pytest.raises(UsageError, match=r"(?s)Cannot install what bot.py needs.*uv sync --script"):
        connect("bot.py")


def test_offline_a_missing_adapter_gives_the_command(monkeypatch, tmp_path):
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    make_venv(".venv", only_here="")
    write("bot.py", f"import only_here\n{CLIENT}agent = Shout()")
    with pytest.raises(UsageError) as raised:
        connect("bot.py")
    python = Path(".venv/bin/python").absolute()
    assert raised.value.fix.endswith(f"uv pip install --python {python} 'ag-ui-protocol>=1.0,<2'")


@needs_index
async def test_an_adapter_is_installed_once_behind_the_users_packages(host, notes, monkeypatch, shared, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    root = environment_with(["pydantic==2.12.5"], shared)
    write("bot.py", f"{CLIENT}agent = Shout()\nimport pydantic\nprint('pydantic', pydantic.VERSION)")
    before = fingerprint(root)
    assert await say(host("bot.py", python=str(root)), "hi") == "HI"
    await notes.next("Installing ag-ui-protocol")
    assert await notes.next("pydantic 2") == "pydantic 2.12.5"
    assert [path.name for path in tmp_path.glob("gentui/*/adapters/*/*/site-packages/[a-z]*[a-z]")].count(
        "pydantic"
    ) == 0
    assert fingerprint(root) == before

    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "empty"))
    larger = environment_with(["pydantic==2.12.5", "six"], shared)
    assert await say(host("bot.py", python=str(larger)), "hi") == "HI"


@needs_index
async def test_an_adapter_whose_pins_clash_is_tried_with_a_warning(host, notes, monkeypatch, shared, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    root = environment_with(["pydantic==2.10.6"], shared)
    write("bot.py", f"{CLIENT}agent = Shout()")
    assert await say(host("bot.py", python=str(root)), "hi") == "HI"
    assert "pydantic" in await notes.next("may not work with the versions in your environment")


async def test_the_nearest_dotenv_is_loaded_without_overriding(host, monkeypatch):
    monkeypatch.setenv("SET", "outside")
    write(".env", "ABOVE=the project")
    write("project/pyproject.toml", "")
    Path("project/.env").write_bytes('\ufeffCOLOR="teal é"\r\n\r\nexport SET=inside\r\nBARE\r\n'.encode())
    write("project/src/bot.py", VARIABLE)
    session = host("project/src/bot.py")
    assert [await say(session, name) for name in ("COLOR", "SET", "ABOVE")] == ["teal é", "outside", "unset"]
    assert "COLOR" not in os.environ


def test_a_dotenv_in_another_encoding_is_named():
    Path(".env").write_text("COLOR=teal", encoding="utf-16")
    write("bot.py", VARIABLE)
    with pytest.raises(UsageError, match=r"\.env is not UTF-8"):
        connect("bot.py")


def test_a_key_from_the_dotenv_reaches_no_log_or_recording():
    write(".env", "SHOP_API_KEY=sk-very-secret")
    write(
        "bot.py", "import os\nkey = os.environ['SHOP_API_KEY']\ndef agent(text):\n print(key)\n raise ValueError(key)"
    )
    done = gentui("run", "bot.py", "-m", "hi", "--record", "run")
    assert done.returncode == 1 and "[redacted]" in done.stderr
    assert "sk-very-secret" not in done.stderr + Path("run.jsonl").read_text()


@pytest.mark.parametrize("setting", ['python = "other"', 'watch = ["other"]'])
def test_an_untrusted_folder_cannot_choose_the_python_or_what_is_watched(setting):
    make_venv("other")
    write("bot.py", PREFIX)
    write("gentui.toml", setting)
    refused = gentui("run", "bot.py", "-m", "hi")
    assert refused.returncode == 2 and "not trusted" in refused.stderr
    expected = "other" if "python" in setting else OURS
    assert gentui("run", "bot.py", "-m", "hi", "--trust").stdout == f"{expected}\n"


def test_the_working_folder_lends_nothing_to_a_file_elsewhere(tmp_path):
    make_venv(".venv")
    write(".env", "COLOR=red")
    write(tmp_path / "bot.py", VARIABLE)
    assert gentui("run", tmp_path / "bot.py", "-m", "COLOR", "-m", "VIRTUAL_ENV").stdout == "unset\nunset\n"
