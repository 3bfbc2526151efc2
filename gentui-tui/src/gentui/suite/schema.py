"""The JSON Schema of a suite, from which editors complete and explain its keys.

The loader has the last word. A schema sees only what the editor's YAML parser made of the file, and so cannot tell
a quoted value from an unquoted one.
"""

from __future__ import annotations

from typing import Any

from gentui.suite.checks.calls import OTHER_STATUS_WORDS, STATUSES
from gentui.suite.model import VERSION

Schema = dict[str, Any]

# This is the newest draft that every editor knows in full.
_DRAFT = "http://json-schema.org/draft-07/schema#"


def suite_schema() -> Schema:
    definitions = {
        "test": _test(),
        "turn": _turn(),
        "user": _user(),
        "expect": _expect(),
        "tool": _tool(),
        "answer": _answer(),
        "column": _column(),
    }
    return {"$schema": _DRAFT, "$comment": "A Gentui suite.", **_suite(), "definitions": definitions}


def _suite() -> Schema:
    keys = {
        "version": {"description": "The version of the suite format.", "enum": [VERSION, str(VERSION)]},
        "target": _key(
            "What to test: a URL, agent.py[:name], an AgentCore ARN, openai://MODEL, a recording, demo, or a name "
            "from [targets]. A file is relative to the suite.",
            _TEXT,
        ),
        "judge": _key("The model that decides the criteria under judge, such as openai://MODEL.", _TEXT),
        "tool_errors": _TOOL_ERRORS,
        **_INPUTS,
        "tests": _key("The tests. Each is a new conversation.", *_one_or_more(_named("test"))),
    }
    return _mapping(keys, required=["tests"])


def _test() -> Schema:
    keys = {
        "name": _key("What results call this test.", _TEXT),
        "target": _key("What this test talks to, in place of the suite's target.", _TEXT),
        "cases": {
            "description": "A CSV, TSV, JSONL or YAML file, or a list of rows. The test runs once for each row, with "
            "each '{{column}}' filled in.",
            "oneOf": [{"type": "string"}, *_one_or_more({"type": "object"})],
        },
        "ui_tools": _key(
            "Whether the agent is offered tables, charts, forms, approvals and surfaces as tools.", *_FLAG
        ),
        "tool_errors": _TOOL_ERRORS,
        **_INPUTS,
        "turns": _key("The messages to send, in order. The first turn to fail ends the test.", *_TURNS),
        "user": _key("A model that plays the user, in place of turns. expect then covers all of it.", _named("user")),
        **_RESPONSE,
    }
    only_with_a_user = {"user": ["expect"], "expect": ["user"], "answer": ["user"], "answers": ["user"]}
    return {
        **_mapping(keys, required=["name"]),
        "oneOf": [{"required": ["turns"]}, {"required": ["user"]}],
        "dependencies": only_with_a_user,
        "not": {"required": ["answer", "answers"]},
    }


def _turn() -> Schema:
    value = {"anyOf": [{"type": ["string", "number", "boolean", "array"]}, _named("column")]}
    fields = {"type": "object", "minProperties": 1, "additionalProperties": value}
    keys = {
        "say": _key("The user's message.", _TEXT),
        "fill": _key("What to enter on a surface: a value for each field, by its label or its id.", fields),
        "press": _key("The button or tab to press on a surface, by its label, its id or its action's name.", _TEXT),
        **_INPUTS,
        **_RESPONSE,
    }
    without_a_message = {"not": {"anyOf": [{"required": ["say"]}, {"required": ["attach"]}]}}
    return {
        **_mapping(keys),
        "anyOf": [{"required": [key]} for key in ("say", "attach", "fill", "press")],
        "dependencies": {"fill": without_a_message, "press": without_a_message},
        "not": {"required": ["answer", "answers"]},
    }


def _user() -> Schema:
    keys = {
        "goal": _key("Who the user is and what they want, with the facts that they know.", _TEXT),
        "target": _key("The model that plays the user. By default it is the judge.", _TEXT),
        "max_turns": _key("How many messages the user may send.", *_count(minimum=1)),
    }
    return _mapping(keys, required=["goal"])


def _expect() -> Schema:
    calls = _one_or_more(_TEXT, _named("tool"))
    no_calls = {"type": "array", "maxItems": 0}
    messages = _one_or_more({"type": ["string", "number"], "pattern": r"\S"})
    functions = _one_or_more({"type": "string", "pattern": r"\.[pP][yY]:[^\s:]+$"})
    seconds = _number({"type": "number", "exclusiveMinimum": 0}, r"^\d+(\.\d+)?$")
    dollars = _number({"type": "number", "minimum": 0}, r"^\$?\d*\.?\d+$")
    keys = {
        "contains": _key("The reply has this text, or each of a list, in any letter case.", *_TEXTS),
        "contains_any": _key("The reply has at least one of these texts, in any letter case.", *_TEXTS),
        "not_contains": _key("The reply has none of these texts, in any letter case.", *_TEXTS),
        "matches": _key("The reply matches this Python regular expression, or each of a list.", *_TEXTS),
        "json": _key(
            "The answer is JSON with these values, or fits {schema: ...}. true accepts any JSON.",
            {"type": ["object", "array"]},
            {"enum": [True, "yes", "on"]},
        ),
        "shows": _key("A surface of this turn shows this text, or each of a list, in any letter case.", *_TEXTS),
        "tools": _key("These calls were made in this order, with any between. [] means none.", *calls, no_calls),
        "tools_any_order": _key("These calls were all made, in any order.", *calls),
        "not_tools": _key("None of these calls was made.", *calls),
        "tool_errors": _TOOL_ERRORS,
        "asked": _key("Whether the agent asked a question, or texts that a question has.", *_FLAG, *_TEXTS),
        "state": _key("The shared state has these values after the turn. It may have more.", _KEYS_TO_COMPARE),
        "error": _key("The run failed, and its message has this text, or each of a list.", *messages),
        "prompt_contains": _key("The trace shows that a model was sent this text, or each of a list.", *_TEXTS),
        "max_seconds": _key("The turn ended within this many seconds. It is stopped at the limit.", *seconds),
        "max_tokens": _key("The turn used at most this many tokens.", *_count(minimum=1)),
        "max_cost": _key("The turn's model calls cost at most this many US dollars.", *dollars),
        "max_tool_calls": _key("The agent made at most this many tool calls.", *_count(minimum=0)),
        "max_model_calls": _key("The trace has at most this many model calls.", *_count(minimum=0)),
        "python": _key(
            "Your function, as checks.py:name. To fail the turn, it asserts or returns a reason.", *functions
        ),
        "judge": _key("A criterion in plain words, or a list of them, for the suite's judge to decide.", *_TEXTS),
    }
    return _mapping(keys)


def _tool() -> Schema:
    data = {"type": "array", "minItems": 1}
    keys = {
        "name": _key("The tool's name.", _TEXT),
        "args": _key("The call's arguments have these values. It may have more.", _KEYS_TO_COMPARE),
        "result": _key("Texts that the result contains, or values that it has.", _TEXT, _KEYS_TO_COMPARE, data),
        "status": _key("How the call ended.", {"enum": [*STATUSES, *OTHER_STATUS_WORDS]}),
    }
    return _mapping(keys, required=["name"])


def _answer() -> Schema:
    """Any other value is a payload, which is sent as it is."""
    forms = {
        "reject": _key("Reject, with this reason.", _TEXT),
        "edit": _key("Approve the call with these arguments in place of its own.", {"type": "object"}),
        "payload": {"description": "Send this value as it is."},
    }
    decision = {"enum": ["approve", "reject", "cancel"]}
    payloads = [{"type": "object", "minProperties": 2}, {"type": ["string", "number", "boolean"]}]
    return {"anyOf": [decision, {"type": "object", "properties": forms}, *payloads]}


def _column() -> Schema:
    """With no quotes, an editor reads `{{column}}` as a mapping whose one key is a mapping too."""
    quoted = {"type": "string", "pattern": r"\{\{[^{}]+\}\}"}
    names = {"pattern": r"^\{", "doNotSuggest": True}
    unquoted = {"type": "object", "minProperties": 1, "maxProperties": 1, "propertyNames": names}
    return {"description": "A cell of the row, from the test's cases.", "oneOf": [quoted, unquoted]}


def _mapping(keys: dict[str, Schema], required: list[str] | None = None) -> Schema:
    schema = {"type": "object", "properties": keys, "additionalProperties": False, "minProperties": 1}
    if required:
        schema["required"] = required
    return schema


def _named(definition: str) -> Schema:
    return {"$ref": f"#/definitions/{definition}"}


def _key(description: str, *forms: Schema) -> Schema:
    """Describe a key whose value has one of these forms, or comes from a dataset."""
    return {"description": description, "anyOf": [*forms, _named("column")]}


def _list_of(*forms: Schema) -> Schema:
    return {"type": "array", "minItems": 1, "items": {"anyOf": [*forms, _named("column")]}}


def _one_or_more(*forms: Schema) -> list[Schema]:
    return [_list_of(*forms), *forms]


def _number(number: Schema, quoted_pattern: str) -> list[Schema]:
    return [number, {"type": "string", "pattern": quoted_pattern}]


def _count(*, minimum: int) -> list[Schema]:
    return _number({"type": "integer", "minimum": minimum}, r"^\d+$")


# Where text is expected, the loader takes 42 and true for what was typed.
_TEXT: Schema = {"type": ["string", "number", "boolean"], "pattern": r"\S"}
_TEXTS = _one_or_more(_TEXT)
_FLAG: list[Schema] = [{"type": "boolean"}, {"type": "string", "pattern": "^(yes|no|on|off)$"}]
_KEYS_TO_COMPARE: Schema = {"type": "object", "minProperties": 1}
_DATA_OR_FILE: list[Schema] = [{"type": "object"}, {"type": "string", "pattern": "^@"}]
_CONTEXT: Schema = {"type": "object", "additionalProperties": {"anyOf": [_TEXT, _named("column")]}}
_TURNS = _one_or_more(_named("turn"))

_TOOL_ERRORS = _key(
    "What a failed tool does, unless the turn expects it: false fails the test, and true allows it. By default it "
    "gives a warning.",
    *_FLAG,
)
_INPUTS = {
    "state": _key("The state that the agent is given: an object, or '@file.json'.", *_DATA_OR_FILE),
    "context": _key("AG-UI context for the agent: a value for each description.", _CONTEXT),
    "props": _key("The forwarded props: an object, or '@file.json'.", *_DATA_OR_FILE),
    "attach": _key("A file, or a list of files, to send with the message. A path is relative to the suite.", *_TEXTS),
}
_RESPONSE = {
    "answer": _key(
        "The answer to each question: approve, reject, cancel, {reject: why}, {edit: arguments} or a payload.",
        _named("answer"),
    ),
    "answers": _key("One answer for each question, in order.", *_one_or_more(_named("answer"))),
    "expect": _key("What must hold afterwards.", _named("expect")),
}
