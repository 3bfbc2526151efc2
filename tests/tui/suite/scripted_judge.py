"""Plays a judge on a ModelServer, from nothing but the prompt that it is sent."""

import json
import re

from tests.uv_agent.wire_formats import Say


class Prompt:
    def __init__(self, request):
        self.text = request.said[-1]
        self.id = re.search(r'"id": "(\w+)"', self.text)[1]
        self.criteria = [json.loads(line) for line in re.findall(r'^\d+\. (".*")$', self.text, re.MULTILINE)]
        block = re.search(r"^BEGIN (\w+)\n(.*)\nEND \1$", self.text, re.MULTILINE | re.DOTALL)[2]
        self.conversation = [json.loads(line) for line in block.split("\n")]

    @property
    def reply(self):
        return [entry["text"] for entry in self.conversation if entry.get("role") == "assistant"][-1]

    def answer(self, *words):
        verdicts = [
            {"criterion": number, "reason": f"Reason {number} for {word}.", "verdict": word}
            for number, word in enumerate(words, start=1)
        ]
        return json.dumps({"id": self.id, "verdicts": verdicts})


def saying(write):
    """A step of a ModelServer's script. `write` is given the Prompt, and returns the judge's text."""
    return lambda request: Say(write(Prompt(request)))


def verdicts(*words):
    return saying(lambda prompt: prompt.answer(*words))
