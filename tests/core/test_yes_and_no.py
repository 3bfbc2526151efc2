"""Yes and no are read from any schema that plainly means them, and from no other."""

import random

import pytest

from gentui_core import Answer, UsageError
from tests.core.test_session import answered, asked
from tests.support.events import result, run, tool

BOOLEAN = {"type": "boolean"}


def fields(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def words(*values):
    return {"type": "string", "enum": list(values)}


def kind(value, **more):
    return fields(["type"], type={"const": value}, **more)


async def asking(schema):
    question = {"id": "i", "reason": "tool_call", "toolCallId": "c", "responseSchema": schema}
    return await asked(run(tool("delete", {}, id="c"), interrupts=[question]), run(result("c", "ended")))


async def entry_for(schema, answer):
    """The resume entry, and the status that the call ends in."""
    session = await asking(schema)
    (entry,) = (await answered(session, answer))["resume"]
    return entry, session.conversation.calls["c"].status


PLAIN = [
    (BOOLEAN, True, False),
    ({"type": ["string", "boolean"]}, True, False),
    ({"anyOf": [{"type": "string"}, BOOLEAN, {"type": "null"}]}, True, False),
    ({"enum": [False, True]}, True, False),
    (words("approved", "rejected"), "approved", "rejected"),
    (words("DENY", "Allow"), "Allow", "DENY"),
    (words("n", "y"), "y", "n"),
    (words("cancel", "ok", "reject", "approve", "escalate"), "approve", "reject"),
    (words("allow-always", "allowOnce", "deny"), "allowOnce", "deny"),
    ({"oneOf": [{"const": 1, "title": "Yes"}, {"const": 0, "title": "No"}]}, 1, 0),
    ({"$ref": "#/$defs/A", "$defs": {"A": words("accept", "decline")}}, "accept", "decline"),
    (fields(isApproved=BOOLEAN, note={"type": "string"}), {"isApproved": True}, {"isApproved": False}),
    (fields(remember=BOOLEAN, allow=BOOLEAN), {"allow": True}, {"allow": False}),
    (fields(["rejected"], rejected=BOOLEAN), {"rejected": False}, {"rejected": True}),
    (fields(approved={"anyOf": [BOOLEAN, {"type": "null"}]}), {"approved": True}, {"approved": False}),
    (fields(approved=words("yes", "no")), {"approved": "yes"}, {"approved": "no"}),
    (fields(["status"], status=words("approve", "reject")), {"status": "approve"}, {"status": "reject"}),
    (fields(review=fields(confirmed=BOOLEAN)), {"review": {"confirmed": True}}, {"review": {"confirmed": False}}),
    ({"allOf": [fields(["answer"]), fields(answer=BOOLEAN)]}, {"answer": True}, {"answer": False}),
    ({"oneOf": [kind("approve"), kind("reject", why={"type": "string"})]}, {"type": "approve"}, {"type": "reject"}),
]


@pytest.mark.parametrize(("schema", "yes", "no"), PLAIN, ids=range(len(PLAIN)))
async def test_approve_and_reject_send_the_schemas_own_words(schema, yes, no):
    for answer, payload, status in [
        (Answer("approve"), yes, "done"),
        (Answer("reject"), no, "rejected"),
        (Answer("custom", yes), yes, "done"),
        (Answer("custom", no), no, "rejected"),
    ]:
        entry = {"interruptId": "i", "status": "resolved", "payload": payload}
        assert await entry_for(schema, answer) == (entry, status)


@pytest.mark.parametrize(
    ("schema", "choices"),
    [
        (words("red", "green"), ["red", "green"]),
        (fields(["size"], size={"enum": [1, 2]}, note={"type": "string"}), ["1", "2"]),
        (fields(dry_run=BOOLEAN), ["dry_run: true", "dry_run: false"]),
        (fields(keep_backup=words("yes", "no")), ["yes", "no"]),
        ({"oneOf": [{"const": True, "title": "Reject"}, {"const": False, "title": "Approve"}]}, ["Reject", "Approve"]),
        (words(*"abcdefg"), []),
        (words("a" * 41, "b"), []),
        (fields(["approved", "ticket"], approved=BOOLEAN, ticket={"type": "string"}), []),
        (fields(approved={"type": "string"}), []),
        ({"$ref": "#"}, []),
        (fields(next={"$ref": "#"}, other={"$ref": "#"}), []),
    ],
    ids=range(11),
)
async def test_any_other_schema_is_never_guessed_at(schema, choices):
    session = await asking(schema)
    (question,) = session.questions
    assert (question.yes_or_no, [choice.label for choice in question.choices]) == (False, choices)
    with pytest.raises(UsageError, match="more than yes or no"):
        session.answer(question, Answer("approve"))
    assert await entry_for(schema, Answer("reject")) == ({"interruptId": "i", "status": "cancelled"}, "rejected")


async def test_a_no_is_used_even_where_no_option_is_a_plain_yes():
    entry, status = await entry_for(words("ship", "hold", "reject"), Answer("reject"))
    assert (entry["payload"], status) == ("reject", "rejected")


@pytest.mark.parametrize("value", ["no", {"answer": "no"}, {"action": "cancel"}])
async def test_a_word_in_a_form_is_data_and_rejects_nothing(value):
    schema = fields(["answer", "action"], answer={"type": "string"}, action={"type": "string"})
    assert (await entry_for(schema, Answer("custom", value)))[1] == "done"


@pytest.mark.parametrize("seed", range(5))
async def test_no_schema_makes_a_rejection_equal_to_an_approval(seed):
    chance = random.Random(seed)

    def schema(depth):
        leaves = [BOOLEAN, words(*chance.sample(["yes", "no", "deny", "allow", "x"], 2)), {"$ref": "#"}, 3, None, {}]
        if not depth:
            return chance.choice(leaves)
        names = chance.sample(["approved", "denied", "answer", "x"], 2)
        inner = [schema(depth - 1) for _ in names]
        objects = fields(names[: chance.randrange(3)], **dict(zip(names, inner, strict=True)))
        return chance.choice([objects, {chance.choice(["oneOf", "anyOf", "allOf", "enum", "required"]): inner}])

    for _ in range(40):
        one = schema(chance.randint(1, 3))
        no, status = await entry_for(one, Answer("reject"))
        assert status == "rejected"
        if (await asking(one)).questions[0].yes_or_no:
            assert (await entry_for(one, Answer("approve")))[0] != no
