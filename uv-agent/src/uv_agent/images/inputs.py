"""A thread's images as model input, within what one request may hold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from uv_agent.images.store import ImageStore
from uv_agent.runner.script import BadCall
from uv_agent.threads.history import UserInput, image_caption, images_in, since_last_answer
from uv_agent.threads.records import Image, LeftOut, Record

# Anthropic takes 100 images in a request. Gemini and Bedrock take 20 MB, of which some must be left for text.
_MAX_IMAGES = 100
_MAX_BASE64_BYTES = 17_000_000


@dataclass
class ImageInputs:
    """What stands for each image in one request. The keys are those of `images_in`."""

    inputs: dict[str, list[UserInput]] = field(default_factory=dict)
    crowded_out: dict[str, str] = field(default_factory=dict)
    """The source of each image for which the request has no room."""
    warnings: list[str] = field(default_factory=list)

    def sent(self) -> list[str]:
        """List the keys of the images whose pixels are in the request."""
        return [key for key, inputs in self.inputs.items() if inputs[0].image]


def load_images(records: Sequence[Record], store: ImageStore, left_out: LeftOut, *, supported: bool) -> ImageInputs:
    """Read and scale the images of `records`. If they are too many, the oldest make room."""
    images = images_in(records)
    loaded = ImageInputs()
    for key, image in images.items():
        if not supported:
            loaded.inputs[key] = [UserInput(f"{image_caption(image)}\n(Left out: this model takes no images.)")]
        elif key not in left_out.images:
            try:
                loaded.inputs[key] = _inputs(image, store)
            except BadCall as problem:
                loaded.inputs[key] = [UserInput(f"{image_caption(image)}\n(Left out: {problem})")]
                loaded.warnings.append(f"The model does not get the image {image.source}: {problem}")

    unseen = images_in(since_last_answer(records))
    for key in _crowded_out(loaded, unseen):
        del loaded.inputs[key]
        loaded.crowded_out[key] = images[key].source
    return loaded


def _inputs(image: Image, store: ImageStore) -> list[UserInput]:
    fitted = store.fitted(image.file)
    first, *others = fitted.parts
    inputs = [UserInput(f"{image_caption(image)}\n{fitted.remark}".strip(), first)]
    for number, part in enumerate(others, 2):
        inputs.append(UserInput(f"Part {number} of {len(fitted.parts)}", part))
    return inputs


def _crowded_out(loaded: ImageInputs, unseen: dict[str, Image]) -> list[str]:
    """Choose the oldest images, if the request is over a limit.

    Those that the model has seen go until it is half full, since each change costs the prompt cache and the thinking.
    """
    kept = loaded.sent()
    dropped: list[str] = []
    if _fullness(loaded, kept) <= 1:
        return dropped
    while kept and _fullness(loaded, kept) > (1 if kept[0] in unseen else 0.5):
        dropped.append(kept.pop(0))
    return dropped


def _fullness(loaded: ImageInputs, keys: list[str]) -> float:
    """Return the share that these images take of the nearer limit."""
    sizes = [len(item.image.base64) for key in keys for item in loaded.inputs[key] if item.image]
    return max(len(sizes) / _MAX_IMAGES, sum(sizes) / _MAX_BASE64_BYTES)
