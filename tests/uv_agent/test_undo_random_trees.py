"""On random trees and random edits, an undo is exact or names what is not, and so is a redo.

TEST_UNDO_SEEDS=5000 runs that many.
"""

import contextlib
import os
import random
import shutil
import stat
import subprocess
from types import SimpleNamespace

import pytest

from uv_agent.threads.records import User
from uv_agent.threads.store import ThreadStore
from uv_agent.undo import diff, scan, snapshots
from uv_agent.undo.ledger import Ledger
from uv_agent.undo.reversal import plan_reversal, reverse
from uv_agent.undo.tracker import Tracker

pytestmark = pytest.mark.skipif(shutil.which("git") is None, reason="git is not installed")

SEEDS = int(os.environ.get("TEST_UNDO_SEEDS", 16))
NAMES = [
    "a",
    "b",
    "a.b",
    "git~1",
    ".GIT",
    ".git ",
    "two\nlines",
    os.fsdecode(b"\xff\xfe"),
    ":(top)*",
    "-中",
    "x.secret",
]
NAMES_BEYOND_UNDO = ["node_modules", "build", "data", "data"]
FILE_MODES = [0o644, 0o600, 0o755, 0o444, 0o640]
FOLDER_MODES = [0o755, 0o700, 0o750]
LARGE = 300


def listing(folder):
    """Describe all that is below a folder, without any of undo's code."""
    found = {}
    for name in os.listdir(folder):
        path = folder / name
        mode = path.lstat().st_mode
        if stat.S_ISLNK(mode):
            found[name] = os.readlink(path)
            continue
        is_locked = not os.access(path, os.R_OK)
        if is_locked:
            path.chmod(mode | stat.S_IRWXU)
        if stat.S_ISDIR(mode):
            found[name] = mode
            found |= {f"{name}/{inner}": value for inner, value in listing(path).items()}
        else:
            found[name] = (mode, path.read_bytes() if stat.S_ISREG(mode) else None)
        if is_locked:
            path.chmod(mode)
    return found


class Editor:
    """Makes random edits. Unless it is `wild`, it makes none that is beyond undo."""

    def __init__(self, chance, workspace, outside, wild):
        self.chance = chance
        self.workspace = workspace
        self.outside = outside
        self.wild = wild
        self.edits = [self.write] * 4 + [self.append, self.mkdir, self.link, self.remove, self.move, self.chmod]
        if wild:
            self.edits += [self.write_large, self.make_pipe, self.write_many, self.write_rules, self.lock]

    def edit(self, times):
        for _ in range(times):
            with contextlib.suppress(OSError):
                self.chance.choice(self.edits)(self.place())

    def place(self):
        """Choose an entry that is there, or else a new name, and make real folders down to it."""
        # git would wait at a .gitignore that had become a pipe, until undo gave up on it.
        entries = sorted(name for name in listing(self.workspace) if {".git", ".gitignore"}.isdisjoint(name.split("/")))
        names = self.chance.choice(entries).split("/") if entries and self.chance.random() < 0.7 else []
        for _ in range(self.chance.choice([0, 0, 1, 2]) if names else self.chance.choice([1, 2])):
            names.append(self.chance.choice(NAMES + NAMES_BEYOND_UNDO if self.wild else NAMES))
        folder = self.workspace
        for name in names[:-1]:
            folder /= name
            if folder.is_symlink() or not folder.is_dir():
                self.mkdir(folder)
        return folder / names[-1]

    def remove(self, path):
        if path.is_symlink() or not path.is_dir():
            path.unlink(missing_ok=True)
        else:
            shutil.rmtree(path)

    def write(self, path, content=None):
        self.remove(path)
        usual = self.chance.choice(
            [b"", b"same\n", b"\0" + self.chance.randbytes(8), b"%d\r\n" % self.chance.randrange(99)]
        )
        path.write_bytes(content or usual)
        path.chmod(self.chance.choice(FILE_MODES))

    def append(self, path):
        if path.is_file() and not path.is_symlink():
            with path.open("r+b") as file:
                file.seek(0, self.chance.choice([os.SEEK_SET, os.SEEK_END]))
                file.write(self.chance.randbytes(1))

    def mkdir(self, path):
        self.remove(path)
        path.mkdir(self.chance.choice(FOLDER_MODES))

    def link(self, path):
        self.remove(path)
        path.symlink_to(self.chance.choice([path.name, "a", "..", self.outside, self.outside / "a", "nowhere"]))

    def move(self, path):
        target = self.place()
        path.rename(target)

    def chmod(self, path):
        if not path.is_symlink():
            path.chmod(self.chance.choice(FOLDER_MODES if path.is_dir() else FILE_MODES))

    def lock(self, path):
        if not path.is_symlink():
            path.chmod(self.chance.choice([0, 0o500]))

    def write_large(self, path):
        self.write(path, self.chance.randbytes(self.chance.choice([LARGE // 2, LARGE, LARGE * 3])))

    def make_pipe(self, path):
        self.remove(path)
        os.mkfifo(path)

    def write_many(self, path):
        self.mkdir(path)
        for number in range(self.chance.choice([4, 9])):
            self.write(path / f"{number}{self.chance.choice(['', '.secret'])}")

    def write_rules(self, path):
        folder = self.chance.choice([self.workspace, path.parent])
        self.write(folder / ".gitignore", self.chance.choice([b"\n", b"*\n", b"a\nb/*\n", b"data/\nbuild/\n!a\n"]))


def check(outcome, expected, workspace, wild):
    """Every difference must be named, lie within what is named, or be a folder that holds what is named."""
    named = [path.removesuffix("/") for path in [*outcome.kept, *outcome.failed, *(gap.path for gap in outcome.gaps)]]
    actual = listing(workspace)
    for path in actual.keys() | expected.keys():
        if actual.get(path) != expected.get(path):
            assert any(f"{path}/".startswith(f"{name}/") or name.startswith(f"{path}/") for name in named), path
    assert wild or (outcome.is_whole and actual == expected)


@pytest.mark.parametrize("seed", range(SEEDS))
async def test_undo_and_redo_are_exact_or_say_what_is_not(seed, tmp_path, monkeypatch):
    chance = random.Random(seed)
    wild = seed % 2 == 1
    if wild:
        monkeypatch.setattr(snapshots, "MAX_FILE_BYTES", LARGE - 1)
        monkeypatch.setattr(snapshots, "MAX_IGNORED_FILE_BYTES", LARGE // 3)
        monkeypatch.setattr(snapshots, "MAX_IGNORED_FILES", 6)
        monkeypatch.setattr(scan, "MAX_IGNORED_FOLDER_ENTRIES", 6)
    workspace = (tmp_path / "tree").resolve()
    outside = tmp_path / "outside"
    workspace.mkdir()
    outside.mkdir()
    (outside / "a").write_text("not the workspace's")
    untouched = listing(outside)
    (workspace / ".gitignore").write_text("*.secret\nbuild/\ndata/\n")
    editor = Editor(chance, workspace, outside, wild)
    editor.edit(20)
    if seed % 3 == 0:
        commands = "git init --template=; for path in a b build data/a; do git add --force $path; done"
        subprocess.run(commands, shell=True, cwd=workspace, capture_output=True)
    state = tmp_path / "state"
    stores = SimpleNamespace(workspace=workspace, threads=ThreadStore(state))

    before = listing(workspace)
    with stores.threads.open("thr_test", title="", workspace=workspace) as thread:
        thread.append(User(text="go"))
        for script in range(chance.choice([1, 2, 3])):
            if script == 0 or chance.random() < 0.3:  # As if the turn went on in a new process.
                stores.snapshots = snapshots.Snapshots(workspace, state / "snapshots")
            tracker = Tracker(stores.snapshots, thread)
            await tracker.before_script()
            editor.edit(chance.choice([1, 3, 8]))
            await tracker.after_script()
        tally = await tracker.after_turn()
    after = listing(workspace)

    if not Ledger(thread.records).done:
        assert after == before
        return
    [turn] = Ledger(thread.records).done
    if turn.files:
        named = {file.path for file in tally.files} | {file.source for file in tally.files}
        assert named - {None} == {change.path for change in turn.files}
        assert diff.patch(stores.snapshots.objects, turn.files).count(diff.WITHHELD) == sum(
            change.private for change in turn.files
        )
    for direction, expected in [("undo", before), ("redo", after), ("undo", before)]:
        plan = plan_reversal(stores, "thr_test", direction)
        assert not any(gap.kind == "unrecorded" for gap in plan.gaps)
        check(reverse(stores, "thr_test", plan, overwrite=seed % 4 == 1), expected, workspace, wild)
        assert listing(outside) == untouched
