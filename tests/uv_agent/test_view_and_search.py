"""`view` and `search`, as models call them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.uv_agent.harness import write
from tests.uv_agent.test_patch import git
from uv_agent_runtime import search, view


def paths(glob=None):
    return [line.split(":")[0] for line in search("needle", glob)]


def plant(*names):
    for name in names:
        write(name, "needle\n")


async def test_each_way_to_call_them_shows_the_text_once_and_in_order(agent):
    write("a.py", "one\n")
    viewed = "a.py, lines 1-1 of 1:\n1\tone\n"
    found = "a.py:1:one\n"
    calls = {
        "view('a.py')": viewed,
        "print(view('a.py'))": viewed,
        "search('one')": found,
        "print(search('one'))": found,
        "print('hits:', search('one', glob='*.py'))": f"hits: {found}",
        "print(f\"{search('two')}\")": "No match for `two` in 1 file.\n",
        "kept = view('a.py')": "",
        "print(kept[-3:])": "one\n",
        "if search('one') and not search('two'): print('yes')": "yes\n",
        "for _ in range(20): view(*['a.py'])": viewed * 20,
        "view('a.py') if kept else search('one')": viewed,
        "def show(path): return view(path)": "",
        "show('a.py')": viewed,
        "print(show('a.py'))": viewed,
        "print(''.join(map(view, ['a.py'])))": viewed,
        "print('\\n'.join(search('one')))": found,
    }
    code = "from uv_agent_runtime import *\n" + "".join(f"{call}\nprint('--')\n" for call in calls)
    assert (await agent.output(code)).split("--\n") == [*calls.values(), ""]


def test_a_star_import_leaves_a_scripts_own_names_alone():
    code = (
        "from dataclasses import replace\nsearch = 'mine'\nfrom uv_agent_runtime import *\n"
        "print(replace.__module__, search, view.__name__)\n"
        "from uv_agent_runtime import search\nprint(search.__name__)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "dataclasses mine view\nsearch\n"


@pytest.mark.parametrize(
    ("limits", "numbers"),
    [
        ((), [1, 2, 3, 4, 5]),
        ((2, 3), [2, 3]),
        ((0, 2), [1, 2]),
        ((4, 99), [4, 5]),
        ((4, -1), [4, 5]),
        ((-2,), [4, 5]),
    ],
)
def test_view_shows_a_part_and_the_number_of_lines(limits, numbers):
    write("f", "a\nb\nc\nd\ne\n")
    heading, *lines = view("f", *limits).split("\n")
    assert heading == f"f, lines {numbers[0]}-{numbers[-1]} of 5:"
    assert lines == [f"{number}\t{' abcde'[number]}" for number in numbers]


def test_lines_are_counted_as_git_counts_them():
    write("f", "\ufeffa\x0cb\r\nc\u2028d\re\x1b[0m\r\n".encode() + b"caf\xe9 needle")
    assert view("f") == "f, lines 1-3 of 3:\n1\ta␌b\n2\tc\u2028d␍e␛[0m\n3\tcaf\ufffd needle"
    assert git("grep", "--no-index", "-no", "needle") == "f:3:needle\n"
    assert search("needle$|^a.b$") == "f:1:a\x0cb\nf:3:caf\ufffd needle"


def test_view_says_why_it_has_no_lines_to_show():
    write("src/app.py", "a\n")
    write("src/pkg/empty", "")
    write("wide", "a".encode("utf-16"))
    assert view("src/app.py", 7) == "src/app.py has 1 line, and none from start=7 to end=None."
    assert view("src/pkg/empty") == "src/pkg/empty is empty."
    assert view(Path("src")) == "src is a folder with 2 items:\napp.py\npkg/"
    with pytest.raises(FileNotFoundError, match=r"^app.py: no such file. Did you mean src/app.py\?$"):
        view("app.py")
    with pytest.raises(ValueError, match="binary, or text in UTF-16"):
        view("wide")


def test_search_skips_what_git_ignores_unless_it_is_named(monkeypatch):
    git("init", "-q")
    git("init", "-q", "inner")
    write(".gitignore", "*.log\nbuild/\n")
    write("inner/.gitignore", "out\n")
    plant("src/tracked.py", "src/forced.log", "deleted")
    git("add", "-f", "src", "deleted")
    Path("deleted").unlink()
    plant("src/new ü.py", "src/a.log", "build/lib/b.py", "inner/c.py", "inner/out")
    write("binary", b"needle\0")
    Path("link").symlink_to("src/tracked.py")
    os.mkfifo("pipe")
    assert paths() == ["inner/c.py", "src/forced.log", "src/new ü.py", "src/tracked.py"]
    assert paths("build") == paths("build/**/*.py") == ["build/lib/b.py"]
    assert paths("src/a.log") == ["src/a.log"]
    monkeypatch.chdir("src")
    assert paths() == ["forced.log", "new ü.py", "tracked.py"]


@pytest.mark.parametrize("has_git", [True, False])
def test_search_outside_a_repository_skips_caches_and_environments(monkeypatch, has_git):
    plant("a.py", ".github/b.yml", "node_modules/c.js", "env/pyvenv.cfg", "env/lib/d.py")
    os.mkfifo("pipe")
    if not has_git:
        git("init", "-q")
        plant(".git/needle")
        monkeypatch.setenv("PATH", "")
    assert paths() == [".github/b.yml", "a.py"]


def test_search_runs_no_program_that_the_repository_names(tmp_path):
    git("init", "-q")
    plant("a.py")
    git("add", "a.py")
    git("config", "core.fsmonitor", f"touch {tmp_path}/ran; false")
    assert paths() == ["a.py"]
    assert not (tmp_path / "ran").exists()
    git("ls-files", "--others", "--cached")
    assert (tmp_path / "ran").exists()


def test_globs_as_models_write_them():
    everything = ["a.py", "app/[id]/e.ts", "b.md", "src/c.py", "src/pkg/d.py"]
    plant(*everything)
    in_src = ["src/c.py", "src/pkg/d.py"]
    expected = {
        ("*.py", "**/*.py"): ["a.py", *in_src],
        ("src", "src/", "./src", "src/**", "src/**/*", "src/**/*.py", Path("src")): in_src,
        ("src/*.py", "src/c.py", "c.py", "./src/c.py"): ["src/c.py"],
        ("pkg", "pkg/*.py", "**/pkg/**", "src/*/d.py"): ["src/pkg/d.py"],
        ("*.{md,ts}", ("*.md", "app", "b.md")): ["app/[id]/e.ts", "b.md"],
        ("app/[id]", "app/[id]/*.ts", "**/[id]/e.ts"): ["app/[id]/e.ts"],
        ("./*.py",): ["a.py"],
        ("", ".", "*", "**", "**/*"): everything,
    }
    for globs, files in expected.items():
        assert {glob: paths(glob) for glob in globs} == dict.fromkeys(globs, files)
    assert paths(f"{Path.cwd()}/src/*.py") == [f"{Path.cwd()}/src/c.py"]
    assert str(search("needle", "*.rs")) == f"No file to search matches *.rs in {Path.cwd()}."


@pytest.mark.parametrize(
    ("pattern", "numbers", "note"),
    [
        ("foo(", [1], r"no regular expression .* foo\\\($"),
        (r"foo(|^class \w+", [1, 3], "no regular expression"),
        ("*args", [1], "no regular expression"),
        ("items[0]", [2], "plain text"),
        ("\bfoo\b", [1], r"args\)$"),
        (re.compile("FOOD", re.IGNORECASE), [3], "Food:$"),
        ("bar(", [], "^No match .* 1 file.\nThat is no regular expression"),
        (r"\)\nitems", [], "cannot span lines"),
    ],
)
def test_a_pattern_is_read_as_it_was_meant(pattern, numbers, note):
    write("f", "foo(*args)\nitems[0]\nclass Food:\n")
    result = search(pattern)
    assert [int(line.split(":")[1]) for line in result.splitlines()] == numbers
    assert re.search(note, str(result))


def test_the_report_is_bounded_and_the_value_is_whole():
    long_line = "x" * 5000 + "needle" + "y" * 5000
    write("a.js", long_line)
    write("b", "needle\n" * 3000)
    write("c", "needle\n" * 2)
    result = search("needle")
    assert (len(list(result)), next(iter(result))) == (3003, f"a.js:1:{long_line}")
    first, *shown, note = str(result).split("\n")
    assert first == f"a.js:1:[4940 characters]…{'x' * 60}needle{'y' * 134}…[4866 characters]"
    assert len(str(result)) < 13_000
    assert note.startswith(f"Left out {3002 - len(shown)} of 3003 lines.")
    assert note.endswith(f"b ({3000 - len(shown)}), c (2).")
