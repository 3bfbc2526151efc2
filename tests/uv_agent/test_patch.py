import difflib
import random
import subprocess
import textwrap
from pathlib import Path

import pytest

from uv_agent_runtime import PatchError, apply_patch

# Few distinct lines make contexts repeat, and several of them look like a patch's own syntax.
LINES = ["a", "b", "    c", "", " ", "-- x", "++ y", "@@ -1 +1 @@", "\\ z", "é\u2028中", "\x0c", "*** End Patch", "```"]
NAMES = ["a.txt", "b/c.py", "with space.md", "ü.txt", 'q"uote', "b/deep/er.txt", "end "]


def random_lines(rng):
    return rng.choices(LINES, k=rng.randrange(25))


def edited(rng, lines):
    lines = list(lines)
    for _ in range(rng.randint(1, 4)):
        at = rng.randint(0, len(lines))
        lines[at : at + rng.randrange(3)] = rng.choices(LINES, k=rng.randrange(3))
    return lines


def diff(old, new, name="f", context=3):
    return "".join(f"{line}\n" for line in difflib.unified_diff(old, new, name, name, n=context, lineterm=""))


def joined(lines, ending="\n"):
    return "".join(line + ending for line in lines).encode()


def tree(root=Path()):
    return {
        path.relative_to(root).as_posix(): (path.read_bytes(), path.stat().st_mode & 0o777)
        for path in root.rglob("*")
        if path.is_file() and ".git" not in path.parts
    }


def write(name, data):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)


def git(*args):
    command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *args]
    return subprocess.run(command, capture_output=True, check=True).stdout.decode()


@pytest.mark.parametrize("context", [0, 1, 3])
@pytest.mark.parametrize(("bom", "ending"), [(b"", "\n"), (b"\xef\xbb\xbf", "\r\n")])
def test_any_difflib_diff_applies_and_keeps_the_files_endings(context, bom, ending):
    rng = random.Random(context)
    for _ in range(300):
        old = [*random_lines(rng), "a"]
        new = edited(rng, old)
        if old != new:
            write("f", bom + joined(old, ending))
            assert apply_patch(diff(old, new, context=context)).changed_files == ["f"]
            assert Path("f").read_bytes() == bom + joined(new, ending)


@pytest.mark.parametrize("seed", range(4))
def test_any_git_diff_applies(seed):
    rng = random.Random(seed)

    def save(name, lines, style):
        bom, ending = style
        data = joined(lines, ending)
        write(name, (bom if any(lines) else b"") + (data.removesuffix(ending.encode()) if rng.random() < 0.3 else data))
        Path(name).chmod(rng.choice([0o644, 0o644, 0o755]))

    git("init", "-q")
    names = [f"{number}/{name}" for number in range(25) for name in NAMES]
    files = {
        name: (random_lines(rng), (rng.choice([b"", b"\xef\xbb\xbf"]), rng.choice(["\n", "\r\n"]))) for name in names
    }
    for name, (lines, style) in files.items():
        save(name, lines, style)
    git("add", "-A")
    git("commit", "-qm", "before")
    for name, (lines, style) in files.items():
        action = rng.choice(["edit", "edit", "delete", "rename", "copy", "add"])
        if action in ("delete", "rename"):
            Path(name).unlink()
        if action in ("edit", "copy"):
            save(name, edited(rng, lines), style)
        if action in ("rename", "copy"):
            save(f"{name}.moved", rng.choice([lines, edited(rng, lines)]), style)
        if action == "add":
            save(f"new/{name}", random_lines(rng), style)
    git("add", "-A")
    git("commit", "-qm", "after")
    expected = tree()
    patch = git(
        *[["diff", "HEAD^"], ["diff", "-U0", "HEAD^"], ["show", "-C"], ["format-patch", "-1", "--stdout"]][seed]
    )
    git("checkout", "-q", "HEAD^")
    apply_patch(patch)
    assert tree() == expected


def test_a_damaged_patch_applies_or_changes_no_file():
    rng = random.Random(7)
    failures = 0
    for _ in range(300):
        patch = "--- /dev/null\n+++ b/new/file\n@@ -0,0 +1 @@\n+x\n"
        Path("new/file").unlink(missing_ok=True)
        for name in "fgh":
            old = random_lines(rng)
            write(name, joined(old))
            patch += diff(old, edited(rng, old), name)
        lines = patch.split("\n")
        lines[rng.randrange(len(lines))] = rng.choice(["-absent", " absent", "junk", "@@", "--- a/none", "+++ "])
        before = tree()
        result = apply_patch("\n".join(lines), check=False)
        if result.returncode:
            failures += 1
            assert (tree(), result.changed_files) == (before, [])
            assert result.stderr
    assert failures > 100


def test_a_write_that_fails_rolls_back_the_earlier_ones():
    write("edited", "a\n")
    write("deleted", "a\n")
    write("plain", "a file, not a folder\n")
    before = tree()
    with pytest.raises(PatchError, match="None of this patch was applied"):
        apply_patch(
            "*** Begin Patch\n*** Update File: edited\n-a\n+b\n*** Delete File: deleted\n"
            "*** Add File: made/x\n+x\n*** Add File: plain/x\n+x\n*** End Patch"
        )
    assert tree() == before
    assert not Path("made").exists()


@pytest.mark.parametrize("header", ["@@ -40,9 +40,1 @@", "@@ -1,3 +1,3 @@", "@@", "@@ ... @@"])
def test_wrong_counts_and_line_numbers_do_not_matter(header):
    write("f", "one\ntwo  \nthree\n")
    write("g", "x\n")
    apply_patch(f"```diff\n--- a/f\n+++ b/f\n{header}\n two\n-three\n+3\n--- a/g\n+++ b/g\n{header}\n-x\n+y\n```\n")
    assert (Path("f").read_text(), Path("g").read_text()) == ("one\ntwo  \n3\n", "y\n")


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_the_begin_patch_form(ending):
    write("m.py", "class A:\n    def f():\n        pass\n\nclass B:\n    def f():\n        pass\n\nend")
    write("gone", "x")
    Path("m.py").chmod(0o751)
    patch = """
*** Begin Patch
*** Add File: docs/new.md
+# New

+text
*** Delete File: gone
*** Update File: m.py
*** Move to: n.py
@@ class B:
@@     def f():
-        pass
+        return 1

@@
 end
+more
*** End of File
*** End Patch
"""
    assert apply_patch(patch.replace("\n", ending)).changed_files == ["docs/new.md", "gone", "m.py", "n.py"]
    moved = b"class A:\n    def f():\n        pass\n\nclass B:\n    def f():\n        return 1\n\nend\nmore"
    assert tree() == {"n.py": (moved, 0o751), "docs/new.md": (b"# New\n\ntext\n", 0o644)}


def test_a_link_stays_a_link_and_foreign_bytes_survive():
    write("real", b"caf\xe9\nold\n")
    Path("link").symlink_to("real")
    apply_patch("--- link\n+++ link\n@@\n-old\n+new\n")
    assert Path("link").is_symlink()
    assert Path("real").read_bytes() == b"caf\xe9\nnew\n"


def test_a_rough_line_number_chooses_between_two_places():
    write("f", "x\n" + "-\n" * 50 + "x\n")
    apply_patch("--- f\n+++ f\n@@ -48 +48 @@\n-x\n+y\n")
    assert Path("f").read_text() == "x\n" + "-\n" * 50 + "y\n"


@pytest.mark.parametrize(
    ("patch", "message"),
    [
        ("--- f\n+++ f\n@@\n-same\n+x\n", r"f: hunk 1 .* fits in 2 places \(lines 2, 4\)"),
        ("--- f\n+++ f\n@@\n-total = 2\n+x\n", r"(?s)hunk 1 .* fits nowhere.*line 3 \|    total = 1"),
        ("--- f\n+++ f\n@@\n-total = 1\n+x\n", "fits nowhere"),
        ("--- f\n+++ f\n@@\n-first\n+x\n@@\n-first\n+y\n", "hunk 2 .* an earlier hunk"),
        ("--- f\n+++ f\n@@\nfirst\n+x\n", "must start with a space"),
        ("--- f\n+++ f\n-first\n+x\n", "no hunk follows"),
        ("--- none\n+++ none\n@@\n-a\n+b\n", "none: no such file"),
        ("--- /dev/null\n+++ f\n@@\n+b\n", "f already exists"),
        ("--- f\n+++ /dev/null\n@@\n-first\n", "lines that the patch does not show"),
        ("--- /dev/null\n+++ ../out\n@@\n+b\n", "outside"),
        ("diff --git a/f b/f\nindex 1..2 100644\nBinary files a/f and b/f differ\n", "Binary"),
        ("please fix it", "No file is named"),
    ],
)
def test_errors_name_the_cause(patch, message):
    write("f", "first\nsame\n    total = 1\nsame\n")
    with pytest.raises(PatchError, match=message):
        apply_patch(patch)


def in_form(form, name, hunk):
    headers = {
        "plain": f"--- a/{name}\n+++ b/{name}\n@@ -1,2 +1,2 @@\n",
        "miscounted": f"--- {name}\n+++ {name}\n@@ -3,2 +3,2 @@\n",
        "git": f"diff --git a/{name} b/{name}\n--- a/{name}\n+++ b/{name}\n@@\n",
        "begin": f"*** Begin Patch\n*** Update File: {name}\n@@\n",
    }
    return headers[form] + hunk + ("*** End Patch\n" if form == "begin" else "")


every_form = pytest.mark.parametrize("form", ["plain", "miscounted", "git", "begin"])


def refusal(hunk):
    return apply_patch(in_form("plain", "f", hunk), check=False).stderr


def test_one_wrong_line_in_a_long_hunk_is_all_that_the_error_shows():
    rng = random.Random(3)
    for _ in range(30):
        lines = [rng.choice(["", "    )", f"    step({number})", f"x = {number}"]) for number in range(120)]
        write("f", joined(lines))
        start = rng.randrange(60)
        wrong = start + rng.randrange(40)
        real = lines[wrong]
        lines[wrong] = "mistaken"
        message = refusal("".join(f"-{line}\n" for line in lines[start : start + 40]))
        assert message.split("\n")[1:] == [
            f"The nearest text starts at line {start + 1}.",
            "The text differs:",
            "   expected |mistaken",
            f"{f'line {wrong + 1}':>11} |{real}",
        ]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (
            ["    x = 25"],
            "Only white space differs (· is a space, → a tab):\n   expected |····x·=·25\n    line 25 |→x·=·25",
        ),
        (["\tx\u200b = 25"], "The text differs:\n   expected |\tx\\u200b = 25\n    line 25 |\tx = 25"),
        ([], "You left this out:\n    line 25 |\tx = 25"),
        (["\tx = 25", "extra"], "The file lacks this after line 25:\n   expected |extra"),
    ],
)
def test_each_kind_of_difference_can_be_seen(written, shown):
    lines = [f"\tx = {number}" for number in range(1, 31)]
    write("f", joined(lines, "\r\n"))
    lines[24:25] = written
    assert refusal("".join(f"-{line}\n" for line in lines)).endswith(f"starts at line 1.\n{shown}")


def test_a_difference_far_along_a_line_is_shown():
    write("f", f"{'x' * 900} right\n")
    expected, found = refusal(f"-{'x' * 900} wrong\n").split("\n")[-2:]
    assert expected.endswith("x wrong") and found.endswith("x right")
    assert len(found) < 200


@every_form
@pytest.mark.parametrize("copied", ["", "\ufeff"])
def test_a_bom_stays_whatever_happens_to_the_first_line(form, copied):
    results = {
        f"+top\n {copied}a\n": "top\na\nb\n",
        f"-{copied}a\n+top\n+{copied}a\n": "top\na\nb\n",
        f"-{copied}a\n+top\n b\n": "top\nb\n",
        f"-{copied}a\n b\n": "b\n",
        f" {copied}a\n-b\n": "a\n",
        f"+a\n {copied}a\n": "a\na\nb\n",
    }
    for hunk, text in results.items():
        write("f", "\ufeffa\nb\n")
        apply_patch(in_form(form, "f", hunk))
        assert Path("f").read_text() == f"\ufeff{text}", hunk


def test_a_hunk_that_changes_only_the_bom_is_obeyed():
    write("f", "a\n")
    apply_patch(in_form("plain", "f", "-a\n+\ufeffa\n"))
    assert Path("f").read_text() == "\ufeffa\n"
    apply_patch(in_form("plain", "f", "-\ufeffa\n+a\n"))
    assert Path("f").read_text() == "a\n"


@every_form
def test_a_space_after_a_name_counts_only_if_the_file_has_it(form):
    for name in ("f", "f ", "g"):
        write(name, "a\n")
    assert apply_patch(in_form(form, "f ", "-a\n+b\n")).changed_files == ["f "]
    assert apply_patch(in_form(form, "g", "-a\n+b\n").replace("g\n", "g \n")).changed_files == ["g"]
    assert apply_patch(in_form(form, "g ", "-b\n+c\n")).changed_files == ["g"]


@pytest.mark.parametrize(
    ("patch", "names"),
    [
        ("--- /dev/null \n+++ b/new \n@@\n+x\n", {"f ", "new"}),
        ("--- /dev/null\n+++ b/new \t\n@@\n+x\n", {"f ", "new "}),
        ("--- a/f \n+++ /dev/null \n@@\n-a\n", set()),
        ("diff --git a/f  b/g\nrename from f \nrename to g \n", {"g"}),
        ("*** Add File: new \n+x\n", {"f ", "new"}),
        ("*** Delete File: f \n", set()),
        ("*** Update File: f \n*** Move to: g \n", {"g"}),
        ("*** Update File: f \n*** Move to: d/f \n", {"d/f "}),
    ],
)
def test_a_space_after_a_name_that_comes_or_goes(patch, names):
    write("f ", "a\n")
    apply_patch(patch)
    assert set(tree()) == names


@every_form
def test_a_patch_may_be_indented_with_the_code_around_it(form):
    rng = random.Random(form)
    for _ in range(40):
        added = [*rng.choices(["", "  ", "    x = '\\n'", "\ty", "@@ z", "*** z"], k=3), "last"]
        write("f", "def f():\n\n    pass\nend\n")
        patch = in_form(form, "f", " def f():\n\n-    pass\n" + "".join(f"+{line}\n" for line in added))
        margin = rng.choice(["", "  ", "        ", "\t"])
        indented = textwrap.indent(patch, margin)
        # In a raw string, the backslash that should join the first two lines stays.
        opened = rng.choice([indented, indented.lstrip(), f"\n{indented}", f"\\\n{indented}"])
        apply_patch(opened + rng.choice(["", margin, "    "]))
        assert Path("f").read_bytes() == joined(["def f():", "", *added, "end"])
