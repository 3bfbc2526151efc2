"""Short ways to write AG-UI events in their wire form."""

import itertools
import json

_ids = itertools.count()


def event(kind, **fields):
    return {"type": kind, **fields}


def text(*deltas, id=None, **tags):
    id = id or f"m{next(_ids)}"
    return [
        event("TEXT_MESSAGE_START", messageId=id, role="assistant", **tags),
        *(event("TEXT_MESSAGE_CONTENT", messageId=id, delta=delta, **tags) for delta in deltas),
        event("TEXT_MESSAGE_END", messageId=id, **tags),
    ]


def result(call, content, **fields):
    return [event("TOOL_CALL_RESULT", messageId=f"r{next(_ids)}", toolCallId=call, content=content, **fields)]


def tool(name, args, content=None, id=None, **tags):
    id = id or f"c{next(_ids)}"
    return [
        event("TOOL_CALL_START", toolCallId=id, toolCallName=name, **tags),
        event("TOOL_CALL_ARGS", toolCallId=id, delta=args if isinstance(args, str) else json.dumps(args), **tags),
        event("TOOL_CALL_END", toolCallId=id, **tags),
        *([] if content is None else result(id, content, **tags)),
    ]


STARTED = event("RUN_STARTED", threadId="t", runId="r")
FINISHED = event("RUN_FINISHED", threadId="t", runId="r")


def run(*steps, interrupts=(), **fields):
    """A script for ScriptedClient."""
    if interrupts:
        fields["outcome"] = {"type": "interrupt", "interrupts": list(interrupts)}
    return [STARTED, *steps, {**FINISHED, **fields}]


def interrupt(id, call=None, *keys, **fields):
    """`keys` are the properties that its schema has beside `approved`."""
    properties = {
        "approved": {"type": "boolean"},
        **{key: {"type": "object" if key == "editedArgs" else "string"} for key in keys},
    }
    schema = {"type": "object", "properties": properties, "required": ["approved"]}
    return {
        "id": id,
        "reason": "tool_call",
        "responseSchema": schema,
        **({"toolCallId": call} if call else {}),
        **fields,
    }
