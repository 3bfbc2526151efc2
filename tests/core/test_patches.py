"""Deltas change the state and activities in place, which no one who has read them may notice."""

import json
import random
from copy import deepcopy

import jsonpatch
import pytest
from jsonpointer import JsonPointerException

from gentui_core import Observer, Session
from gentui_core.testing import ScriptedClient
from tests.support.events import event, run

ACTIVITY = {"messageId": "a", "activityType": "progress"}
FIRST = {"a": {"b": [1, {"c": 2}], "d": {}}, "plan": [{"e": []}], "z": 0}


def paths_in(value, path=""):
    members = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [path, *(inner for key, member in members for inner in paths_in(member, f"{path}/{key}"))]


def operation_for(document, chance):
    paths = paths_in(document)[1:] or ["/a"]
    kind = chance.choice(["add", "add", "add", "replace", "remove", "move", "copy"])
    path = chance.choice(paths)
    if kind not in ("replace", "remove"):
        path = chance.choice(["", path]) + chance.choice(["/0", "/-", "/a", "/plan", f"/k{chance.randrange(9)}"])
    if kind in ("move", "copy"):
        sources = [source for source in paths if not path.startswith(source)]
        return {"op": kind, "from": chance.choice(sources or ["/gone"]), "path": path}
    if kind == "remove":
        return {"op": kind, "path": path}
    return {"op": kind, "path": path, "value": chance.choice([1, "x", [], {}, {"n": [{}]}])}


def patches_and_results(chance, count):
    """Make patches, many of which fail half way, and the JSON that each leaves by the library's own account."""
    document = FIRST
    patches = []
    results = []
    for _ in range(count):
        patch = []
        changed = deepcopy(document)
        try:
            for _ in range(chance.randint(1, 3)):
                patch.append(operation_for(changed, chance))
                changed = json.loads(json.dumps(jsonpatch.apply_patch(changed, patch[-1:], in_place=True)))
            document = changed
        except (jsonpatch.JsonPatchException, JsonPointerException, TypeError):
            pass
        patches.append(patch)
        results.append(json.dumps(document))
    return patches, results


class Keeper(Observer):
    """After some of the deltas, keeps what `read` returns, beside the number of the delta."""

    def __init__(self, read, chance):
        self.kept = {}
        self._read = read
        self._chance = chance
        self._deltas = 0

    def event(self, event):
        if event.type.value.endswith("_DELTA"):
            if self._chance.random() < 0.2:
                self.kept[self._deltas] = self._read()
            self._deltas += 1


def state_session(patches):
    deltas = [event("STATE_DELTA", delta=patch) for patch in patches]
    return Session(ScriptedClient(run(event("STATE_SNAPSHOT", snapshot=FIRST), *deltas)))


@pytest.mark.parametrize("seed", range(12))
async def test_a_state_that_was_read_stays_as_it_was(seed):
    chance = random.Random(seed)
    patches, results = patches_and_results(chance, 60)
    session = state_session(patches)
    states = Keeper(lambda: session.conversation.state, chance)
    plans = Keeper(lambda: session.conversation.state_document.read_member("plan"), chance)
    versions = Keeper(lambda: session.conversation.state_document.version, chance)
    for observer in (states, plans, versions):
        session.observe(observer)
    await session.send("go")
    assert json.dumps(session.conversation.state) == results[-1]
    for number, state in states.kept.items():
        assert json.dumps(state) == results[number]
    for number, plan in plans.kept.items():
        assert plan == json.loads(results[number]).get("plan")
    for number, version in versions.kept.items():
        assert json.dumps(version.value) == results[number]


@pytest.mark.parametrize("seed", range(12))
async def test_an_activity_that_was_read_stays_as_it_was(seed):
    chance = random.Random(seed)
    patches, results = patches_and_results(chance, 60)
    not_an_object = [{"op": "add", "path": "/new", "value": 1}, {"op": "replace", "path": "", "value": []}]
    deltas = [event("ACTIVITY_DELTA", patch=patch, **ACTIVITY) for patch in [*patches, not_an_object]]
    results.append(results[-1])
    session = Session(ScriptedClient(run(event("ACTIVITY_SNAPSHOT", content=FIRST, **ACTIVITY), *deltas)))
    contents = Keeper(lambda: session.conversation.to_wire()[-1]["content"], chance)
    session.observe(contents)
    await session.send("go")
    assert json.dumps(session.conversation.to_wire()[-1]["content"]) == results[-1]
    for number, content in contents.kept.items():
        assert json.dumps(content) == results[number]


async def test_a_patch_that_fails_after_thousands_takes_back_only_itself():
    patches = [[{"op": "add", "path": f"/key{number}", "value": number}] for number in range(2100)]
    failing = [{"op": "remove", "path": "/a"}, {"op": "remove", "path": "/gone"}]
    session = state_session([*patches, failing])
    await session.send("go")
    expected = FIRST | {f"key{number}": number for number in range(2100)}
    assert json.dumps(session.conversation.state) == json.dumps(expected)
    assert [warning.rule for warning in session.warnings] == ["patch-failed"]
