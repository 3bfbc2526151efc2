"""Seeded AG-UI streams: valid ones, and the same shuffled or mutated."""

import copy
import itertools
import json

from tests.support.events import event

_TEXTS = ["a", " ", "\n", "é😀", "\u2028", "**b**", '"', "{"]
_ARGUMENTS = [{}, {"path": "a"}, {"a": {"b": [1, None]}}, {"rows": [[1]]}, {"command": "ls"}]
_SCHEMAS = [
    {"type": "boolean"},
    {"type": ["string", "boolean"]},
    {"type": "string", "enum": ["approved", "rejected", "later"]},
    {"type": "object", "properties": {"approved": {"type": "boolean"}, "editedArgs": {}, "reason": {}}},
    {"properties": {"n": {"$ref": "#/$defs/N"}}, "required": ["n"], "$defs": {"N": {"enum": [1, 2]}}},
]
_ODD_VALUES = [None, "", " ", "x", 0, -1, 1.5, True, [], {}, [None], [{}], {"type": "x"}, "\ud83d", "user", "tool"]


class Streams:
    """Makes the responses of one thread. Ids are unique within it, as AG-UI demands."""

    def __init__(self, chance):
        self._chance = chance
        self._numbers = itertools.count()

    def valid(self, input):
        ids = {"threadId": input.thread_id, "runId": input.run_id}
        self._unanswered = []
        self._history = [message.model_dump(by_alias=True) for message in input.messages]
        parts = [self._part({}) for _ in range(self._chance.randint(1, 4))]
        middle = self._interleaved(parts)
        return [event("RUN_STARTED", protocolVersion="1.0", **ids), *middle, *self._ending(ids)]

    def shuffled(self, input):
        """Events are moved, repeated or lost."""
        events = self.valid(input)
        for _ in range(self._chance.randint(1, 5)):
            taken = self._chance.choice(events)
            fate = self._chance.choice(["moved", "repeated", "lost"])
            if fate != "repeated" and len(events) > 1:
                events.remove(taken)
            if fate != "lost":
                events.insert(self._chance.randint(0, len(events)), taken)
        return events

    def mutated(self, input):
        """Fields at any depth are removed, or given an odd value or another field's."""
        events = copy.deepcopy(self._chance.choice([self.valid, self.shuffled])(input))
        for _ in range(self._chance.randint(1, 3)):
            places = [place for one in events for place in _places(one)]
            holder, key = self._chance.choice(places or [([None], 0)])
            texts = [other[name] for other, name in places if isinstance(other[name], str)]
            roll = self._chance.random()
            if roll < 0.15:
                del holder[key]
            elif roll < 0.55:
                holder[key] = self._chance.choice([*texts, ""])
            else:
                holder[key] = copy.deepcopy(self._chance.choice(_ODD_VALUES))
        return events

    def _id(self):
        return f"id{next(self._numbers)}"

    def _interleaved(self, parts):
        events = []
        while parts := [part for part in parts if part]:
            events.append(self._chance.choice(parts).pop(0))
        return events

    def _part(self, tag):
        makers = [self._text, self._reasoning, self._call, self._call, self._step, self._activity, self._subagent]
        makers += [self._text_around_a_part, self._delegation]
        if not tag:
            makers += [self._state, self._snapshot]
        return self._chance.choice(makers)(tag)

    def _deltas(self):
        return self._chance.choices(_TEXTS, k=self._chance.randint(1, 3))

    def _text_around_a_part(self, tag):
        id = self._id()
        return [*self._text(tag, id), *self._part(tag), *self._text(tag, id)]

    def _text(self, tag, id=None):
        id = id or self._id()
        if self._chance.random() < 0.3:
            return [event("TEXT_MESSAGE_CHUNK", messageId=id, delta=delta, **tag) for delta in self._deltas()]
        return [
            event("TEXT_MESSAGE_START", messageId=id, role="assistant", **tag),
            *(event("TEXT_MESSAGE_CONTENT", messageId=id, delta=delta, **tag) for delta in self._deltas()),
            event("TEXT_MESSAGE_END", messageId=id, **tag),
        ]

    def _reasoning(self, tag):
        id = self._id()
        return [
            event("REASONING_START", messageId=id, **tag),
            event("REASONING_MESSAGE_START", messageId=id, role="reasoning", **tag),
            *(event("REASONING_MESSAGE_CONTENT", messageId=id, delta=delta, **tag) for delta in self._deltas()),
            event("REASONING_MESSAGE_END", messageId=id, **tag),
            event("REASONING_ENCRYPTED_VALUE", subtype="message", entityId=id, encryptedValue="e", **tag),
            event("REASONING_END", messageId=id, **tag),
        ]

    def _call(self, tag):
        id = self._id()
        name = self._chance.choice(["delete", "front", "ask_approval"])
        arguments = self._chance.choice(_ARGUMENTS)
        events = self._announced(id, name, arguments, tag)
        if self._chance.random() < 0.5:
            return [*events, event("TOOL_CALL_RESULT", messageId=self._id(), toolCallId=id, content="ok", **tag)]
        self._unanswered.append(id)
        if self._chance.random() < 0.3:
            self._unanswered.append(self._id())
            original = {"originalFunctionCall": {"id": id, "name": name, "args": arguments}}
            events += self._announced(self._unanswered[-1], "adk_request_confirmation", original, tag)
        return events

    def _announced(self, id, name, arguments, tag):
        """A call, which is sometimes closed and opened again in the middle of its arguments."""
        text = json.dumps(arguments)
        cut = self._chance.randint(1, len(text) - 1)
        start = event("TOOL_CALL_START", toolCallId=id, toolCallName=name, **tag)
        end = event("TOOL_CALL_END", toolCallId=id, **tag)
        first, second = (event("TOOL_CALL_ARGS", toolCallId=id, delta=part, **tag) for part in (text[:cut], text[cut:]))
        reopening = [end, start] if self._chance.random() < 0.2 else []
        return [start, first, *reopening, second, end]

    def _step(self, tag):
        name = self._id()
        return [event("STEP_STARTED", stepName=name, **tag), event("STEP_FINISHED", stepName=name, **tag)]

    def _activity(self, tag):
        fields = {"messageId": self._id(), "activityType": "search", **tag}
        patch = [{"op": "add", "path": "/found/-", "value": 1}]
        return [
            event("ACTIVITY_SNAPSHOT", content={"found": []}, **fields),
            event("ACTIVITY_DELTA", patch=patch, **fields),
        ]

    def _delegation(self, tag):
        id = self._id()
        agents = [self._subagent(tag, parentToolCallId=id) for _ in range(self._chance.randint(1, 2))]
        events = [*self._announced(id, "ask", {"input": "a"}, tag), *self._interleaved(agents)]
        if self._chance.random() < 0.7:
            return [*events, event("TOOL_CALL_RESULT", messageId=self._id(), toolCallId=id, content="a", **tag)]
        self._unanswered.append(id)
        return events

    def _subagent(self, tag, **origin):
        own = {"subagentRunId": self._id()}
        parent = {"parentSubagentRunId": tag["subagentRunId"]} if tag else {}
        ending = self._chance.choice([event("SUBAGENT_FINISHED", **own), event("SUBAGENT_ERROR", message="no", **own)])
        return [event("SUBAGENT_STARTED", name="helper", **own, **parent, **origin), *self._part(own), ending]

    def _state(self, tag):
        patch = [{"op": "add", "path": "/n", "value": self._chance.choice(_ARGUMENTS)}]
        return [event("STATE_SNAPSHOT", snapshot={"plan": []}), event("STATE_DELTA", delta=patch)]

    def _snapshot(self, tag):
        kept = [message for message in self._history if self._chance.random() < 0.9]
        added = {"id": self._id(), "role": "assistant", "content": "stored"}
        return [event("MESSAGES_SNAPSHOT", messages=[*kept, added])]

    def _ending(self, ids):
        roll = self._chance.random()
        if roll < 0.1:
            return [event("RUN_ERROR", message="no", code="E")]
        if roll < 0.2:
            value = self._chance.choice([self._interrupt(), json.dumps({"message": "Sure?"}), self._actions()])
            return [event("CUSTOM", name="on_interrupt", value=value), event("RUN_FINISHED", **ids)]
        interrupts = [self._interrupt() for _ in range(self._chance.randint(1, 2))]
        if "toolCallId" in interrupts[0] and self._chance.random() < 0.3:
            interrupts[0]["id"] = interrupts[0]["toolCallId"]
        fields = self._chance.choice(
            [
                {},
                {"result": {"n": 1}, "usage": [{"inputTokens": 2, "outputTokens": 1, "totalTokens": 3}]},
                {"outcome": {"type": "cancelled"}},
                {"outcome": {"type": "success", "pendingToolCallIds": self._unanswered}},
                {"outcome": {"type": "interrupt", "interrupts": interrupts}},
                {"outcome": {"type": "interrupt", "interrupts": interrupts}},
            ]
        )
        return [event("RUN_FINISHED", **ids, **fields)]

    def _actions(self):
        metadata = {"action_requests": [{"name": "delete", "args": {"path": "a"}}], "review_configs": []}
        return self._chance.choice([metadata, json.dumps(metadata)])

    def _interrupt(self):
        """In one of the frameworks' ways."""
        call = self._chance.choice([*self._unanswered, self._id()])
        schema = self._chance.choice(_SCHEMAS)
        described = {"mastra": {"toolName": "delete", "args": self._chance.choice(_ARGUMENTS)}}
        fields = self._chance.choice(
            [
                {"reason": "tool_call", "toolCallId": call, "responseSchema": schema},
                {"reason": "confirmation", "toolCallId": call},
                {"reason": "crewai:human_feedback", "responseSchema": schema, "metadata": {"crewai": {"output": 1}}},
                {"reason": "mastra:tool_approval", "toolCallId": call, "metadata": described},
                {"reason": "graph", "metadata": {"langgraph": {"raw": self._actions()}}},
            ]
        )
        return {"id": self._id(), **fields}


def _places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _places(value[key])
