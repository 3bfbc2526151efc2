"""Reloading, with a plain function for an agent. The contract test reloads each framework."""

import os
from pathlib import Path

import pytest

from gentui_core import UsageError
from tests.hosting.helpers import connect, eventually, say, write


def bot(reply="'v1'", before=""):
    return f"{before}\ndef agent(text):\n    return {reply}\n"


async def test_a_save_is_loaded_in_the_same_process(host, notes):
    write("bot.py", bot("f'v1 {os.getpid()}'", "import os"))
    session = host("bot.py", reload=True)
    first = await say(session, "hi")
    write("bot.py", bot("f'v2 {os.getpid()}'", "import os"))
    assert await notes.next("Reloaded") == "Reloaded bot.py."
    assert await say(session, "hi") == first.replace("v1", "v2")


async def test_what_a_reload_replaces_is_freed(host, notes):
    before = "import gc, weakref\nclass Cycle: pass\ncycle = Cycle()\ncycle.itself = cycle"
    write("bot.py", bot(before=f"{before}\ngc.first_cycle = weakref.ref(cycle)"))
    session = host("bot.py", reload=True)
    await say(session, "hi")
    write("bot.py", bot("[gc.collect(), repr(gc.first_cycle())][1]", "import gc"))
    await notes.next("Reloaded")
    assert await say(session, "hi") == "None"


async def test_an_edit_of_the_same_size_in_the_same_second_is_not_missed(host):
    write("bot.py", bot("words.WORD", "import words"))
    write("words.py", "WORD = 'v0'")
    os.utime("words.py", ns=(0, 10**18))
    session = host("bot.py", reload=True)
    for version in range(1, 4):
        write("words.py", f"WORD = 'v{version}'")
        os.utime("words.py", ns=(0, 10**18 + version))
        assert await say(session, "hi") == f"v{version}"


@pytest.mark.parametrize(
    ("address", "before"),
    [
        ("shop/bot.py", "from .parts import words"),
        ("shop.bot:agent", "from .parts import words"),
        ("shop/bot.py", "from parts import words"),
    ],
)
async def test_a_module_in_a_package_is_watched_even_if_saved_by_renaming(host, notes, address, before):
    write("shop/__init__.py", "")
    write("shop/bot.py", bot("words.WORD", before))
    write("shop/parts/words.py", "WORD = 'v1'")
    session = host(address, reload=True)
    write("shop/parts/words.tmp", "WORD = 'v2'")
    os.replace("shop/parts/words.tmp", "shop/parts/words.py")
    await notes.next("Reloaded words.py")
    assert await say(session, "hi") == "v2"


async def test_a_module_that_is_imported_late_is_watched(host, notes):
    write("bot.py", bot("__import__('late.words').words.WORD"))
    write("late/words.py", "WORD = 'v1'")
    session = host("bot.py", reload=True)
    assert await say(session, "hi") == "v1"
    write("late/words.py", "WORD = 'v2'")
    await notes.next("Reloaded words.py")
    assert await say(session, "hi") == "v2"


async def test_a_prompt_file_and_the_dotenv_are_watched(host, notes):
    before = "import os, pathlib\nprompt = pathlib.Path('texts/prompt.md').read_text()\nmark = os.getenv('MARK', '.')"
    write("bot.py", bot("prompt + mark", before))
    write("texts/prompt.md", "Be brief")
    session = host("bot.py", reload=True)
    write("texts/prompt.md", "Be kind")
    await notes.next("Reloaded prompt.md")
    assert await say(session, "hi") == "Be kind."
    write(".env", "MARK=!")
    await notes.next("Reloaded .env")
    assert await say(session, "hi") == "Be kind!"
    os.unlink(".env")
    assert await say(session, "hi") == "Be kind."


async def test_a_file_that_the_agent_writes_causes_no_reload(host):
    before = "from pathlib import Path\nmemory = Path('memory.txt')\nseen = [memory.read_text()]"
    write("bot.py", bot("seen.append(memory.write_text(text)) or str(len(seen))", before))
    write("memory.txt", "")
    session = host("bot.py", reload=True)
    assert [await say(session, text) for text in ("a", "bb", "ccc")] == ["2", "3", "4"]


async def test_the_agents_own_log_and_database_in_a_watched_folder_cause_no_reload(host, notes):
    before = "import logging, sqlite3\nlogging.basicConfig(filename='bot.log')\nseen = []"
    use = "logging.error(text) or seen.append(sqlite3.connect('bot.db').executescript(f'create table {text} (x)'))"
    write("bot.py", bot(f"{use} or str(len(seen))", before))
    session = host("bot.py", watch=["."])
    assert [await say(session, text) for text in ("a", "b", "c")] == ["1", "2", "3"]
    write("prompt.md", "")
    assert await notes.next("Reloaded") == "Reloaded prompt.md."


async def test_a_load_that_changes_a_watched_file_does_not_go_on_for_ever(host, notes):
    write("stamp", "")
    write("bot.py", bot(before="import os\nos.system('echo more >> stamp')\nopen('stamp').close()"))
    assert await say(host("bot.py", reload=True), "hi") == "v1"
    await notes.next("stamp changes at every load")


async def test_watch_adds_a_file_or_a_folder_and_implies_reload(host, notes, tmp_path):
    write("bot.py", bot())
    write(tmp_path / "rules.txt", "")
    write("skills/deep/one.md", "")
    host("bot.py", watch=[str(tmp_path / "rules.txt"), "skills"])
    write(tmp_path / "rules.txt", "new")
    await notes.next("Reloaded rules.txt.")
    write("skills/deep/.two.md.swp", "")
    write("skills/deep/two.md", "")
    assert await notes.next("two.md") == "Reloaded two.md."
    with pytest.raises(UsageError, match="There is no absent to watch"):
        connect("bot.py", watch=["absent"])


async def test_a_broken_edit_is_shown_and_the_old_agent_stays_until_it_is_mended(host, notes):
    write("bot.py", bot())
    session = host("bot.py", reload=True)
    write("bot.py", bot("words.WORD", "import words"))
    assert "The old agent stays" in await notes.next("No module named 'words'")
    write("words.py", "WORD = 1 / 0")
    assert 'words.py", line 1' in await notes.next("ZeroDivisionError")
    assert await say(session, "hi") == "v1"
    write("words.py", "WORD = 'v2'")
    await notes.next("Reloaded")
    assert await say(session, "hi") == "v2"


async def test_an_edit_that_hangs_or_crashes_is_left_at_the_next_save(host):
    write("bot.py", bot())
    session = host("bot.py", reload=True)
    write("bot.py", "import threading\nopen('hanging', 'w').close()\nthreading.Event().wait()")
    await eventually(Path("hanging").exists)
    write("bot.py", bot("'v2'"))
    assert await say(session, "hi") == "v2"
    write("bot.py", "import os\nos._exit(5)")
    assert "exited with code 5" in str((await session.send("hi")).error)
    write("bot.py", bot("'v3'"))
    assert await say(session, "hi") == "v3"


async def test_without_reload_an_edit_waits_for_the_command(host, notes):
    write("bot.py", bot())
    session = host("bot.py")
    write("bot.py", bot("'v2'"))
    assert await say(session, "hi") == "v1"
    session.client.reload()
    assert await say(session, "hi") == "v2"
    await notes.next("Reloaded bot.py.")
