"""Steps for the scripted server that hold a request to a provider's documented rules."""

import base64
import hashlib
import io
import json
import random
import re

from PIL import Image

from tests.uv_agent.model_server import Events, Status
from tests.uv_agent.wire_formats import FORMATS, Say

# A call that is answered without starting uv.
IDLE = {"script_id": "scr_none"}
BOUND = "Invalid `signature` in `thinking` block. The block is bound to a different conversation."


def bad_request(message, **fields):
    return Status(400, {"type": "error", "error": {"type": "invalid_request_error", "message": message, **fields}})


def picture(size, kind="PNG", *, colour="teal", noise=False, **options):
    image = Image.new("RGB", size, colour)
    if noise:
        image.frombytes(random.Random(colour).randbytes(size[0] * size[1] * 3))
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def images_of(request):
    """Decode the images of a request, in any of the three APIs."""
    found = re.findall(r'(?:;base64,|"media_type": ?"image/\w+", ?"data": ?")([\w+/=]+)', request.raw)
    return [Image.open(io.BytesIO(base64.b64decode(data))) for data in found]


def thinking_of(request):
    return [block["thinking"] for message in request.items for block in message["content"] if "thinking" in block]


class Strict:
    """Plays `steps` and then says "done", but only to a request in which `fault` finds nothing."""

    def __init__(self, model, fault, *steps):
        self.fault = fault
        self.steps = list(steps)
        self.rejected = 0
        model.default = self

    def __call__(self, request):
        if fault := self.fault(request):
            self.rejected += 1
            return bad_request(fault) if isinstance(fault, str) else fault
        return self.steps.pop(0) if self.steps else Say("done")


class Claude(Strict):
    """Signs each thinking block against the request before it, and names the block that came before it.

    Like a gateway, it knows no beta header.
    """

    def __init__(self, model, *steps):
        super().__init__(model, claude_fault, *steps)
        self._model = model

    def __call__(self, request):
        step = super().__call__(request)
        if not isinstance(step, Say) or request.api != "anthropic_messages":
            return step
        number = len(self._model.requests)
        signatures = [block["signature"] for _, block in _signed_blocks(request.body)]
        previous = signatures[-1].partition(".")[0] if signatures else "none"
        signature = f"{_prefix_hash(request.body, len(request.items))}.{previous}"
        events = json.dumps(FORMATS[request.api](step, number)[1])
        events = events.replace(f"PRIVATE-{number}", signature).replace(f"PRIVATE-redacted-{number}", signature)
        return Events(json.loads(events))


def claude_fault(request):
    if request.api != "anthropic_messages":
        return None
    if "anthropic-beta" in request.headers or "block_binding" in request.raw:
        return "Extra inputs are not permitted"
    if request.items[-1]["role"] != "user":
        return "This model does not support assistant message prefill."
    for index, message in enumerate(request.items):
        if not message["content"] or any(not block.get("text", "x").strip() for block in message["content"]):
            return f"messages.{index}: text content blocks must be non-empty"
    previous = None
    for index, block in _signed_blocks(request.body):
        prefix, _, follows = block["signature"].partition(".")
        leaves_a_gap = previous not in (None, prefix, follows)
        if prefix != _prefix_hash(request.body, index) or leaves_a_gap:
            return f"messages.{index}.content.0: {BOUND}"
        previous = prefix
    return None


def _signed_blocks(body):
    for index, message in enumerate(body["messages"]):
        for block in message["content"]:
            if "thinking" in block["type"]:
                yield index, {"signature": block.get("data")} | block


def _prefix_hash(body, index):
    before = [
        [message["role"], [block for block in message["content"] if "thinking" not in block["type"]]]
        for message in body["messages"][:index]
    ]
    return hashlib.sha256(json.dumps([body["system"], body.get("tools"), before]).encode()).hexdigest()[:24]
