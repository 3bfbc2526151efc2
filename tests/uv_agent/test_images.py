"""Images within the providers' limits."""

import base64
import io
import subprocess
import sys

import pytest
from PIL import Image

from tests.uv_agent.harness import write
from tests.uv_agent.provider_rules import Strict, images_of, picture
from tests.uv_agent.wire_formats import Say, python
from uv_agent.images.fit import BadImage, fit


def look_at(*names):
    return python(f"from uv_agent_runtime import look_at\nfor name in {names}: look_at(name)")


def decoded(fitted):
    return [Image.open(io.BytesIO(base64.b64decode(part.base64))) for part in fitted.parts]


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


async def test_a_tall_screenshot_comes_in_parts_and_a_large_one_is_scaled(agent, model):
    write("tall.jpg", picture((1280, 9000), "JPEG"))
    write("large.jpg", picture((2500, 1250), "JPEG"))
    model.play(look_at("tall.jpg", "large.jpg"))
    await agent.say(level="anthropic_messages")
    assert [image.size for image in images_of(model.last)] == [(1280, 1540)] * 5 + [(1280, 1500), (2000, 1000)]
    assert "1280x9000, and comes in 6 overlapping parts, top to bottom" in model.last.raw
    assert "Scaled from 2500x1250 to 2000x1000" in model.last.raw


@pytest.mark.parametrize("size", [(2001, 1), (1, 60_000), (12_224, 3), (3, 12_225), (2001, 801)])
def test_any_shape_fits(size):
    parts = decoded(fit(saved(Image.new("1", size), "PNG")))
    assert len(parts) <= 8 and all(max(part.size) <= 2000 for part in parts)


def test_a_heavy_image_is_made_lighter():
    (part,) = fit(picture((800, 800), noise=True, compress_level=0)).parts
    assert part.media_type == "image/jpeg" and len(part.base64) <= 2_000_000


def test_conversion_keeps_what_the_image_shows():
    frames = [Image.new("RGB", (4, 4), colour) for colour in ("red", "blue")]
    (first,) = decoded(fit(saved(frames[0], "GIF", save_all=True, append_images=frames[1:])))
    assert (first.format, first.getpixel((0, 0))) == ("PNG", (255, 0, 0))
    grey = decoded(fit(saved(Image.new("I;16", (2001, 1), 128 * 257), "PNG")))[0]
    assert grey.getpixel((0, 0)) == (128, 128, 128)
    exif = Image.Exif()
    exif[0x0112] = 6  # The camera was on its side.
    assert "top to bottom" in fit(picture((2001, 8), "JPEG", exif=exif)).remark


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP"])
def test_a_damaged_image_is_refused(kind):
    data = picture((64, 64), kind, noise=True)
    with pytest.raises(BadImage, match="damaged"):
        fit(data[: len(data) // 2])


def test_pillow_is_not_imported_at_the_start():
    code = "import sys, uv_agent.ask; sys.exit('PIL' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


async def test_the_oldest_images_make_room_once_and_a_damaged_copy_is_left_out(agent, model, monkeypatch):
    monkeypatch.setattr("uv_agent.images.inputs._MAX_IMAGES", 4)
    for width in range(1, 7):
        write(f"{width}.png", picture((width, 1)))
    model.play(look_at("1.png", "2.png", "3.png", "4.png"), look_at("5.png"), look_at("6.png"))
    await agent.say()
    assert [[image.width for image in images_of(request)] for request in model.requests[1:]] == [
        [1, 2, 3, 4],
        [4, 5],
        [4, 5, 6],
    ]
    assert len(agent.notices) == 1 and "3 images" in agent.notices[0]
    await agent.restart()
    write(agent.state / "attachments" / agent.records("result")[-1]["images"][0]["file"], b"\x89PNG\r\n\x1a\n")
    await agent.say()
    assert [image.width for image in images_of(model.last)] == [4, 5] and "6.png: the stored" in agent.notices[0]


@pytest.mark.parametrize(
    ("fault", "kept"),
    [
        (lambda widths: 3 in widths and "Could not process image", [1, 2, 4]),
        (lambda widths: len(widths) > 3 and "At most 3 image(s) may be provided in one request.", [2, 3, 4]),
    ],
)
async def test_an_image_that_is_still_refused_is_left_out_for_good(agent, model, fault, kept):
    for width in range(1, 5):
        write(f"{width}.png", picture((width, 1)))
    steps = [look_at("1.png"), look_at("2.png", "3.png", "4.png"), Say("Seen.")]
    server = Strict(model, lambda request: fault([image.width for image in images_of(request)]), *steps)
    await agent.say()
    assert len(agent.notices) == 1 and "1 image (" in agent.notices[0]
    rejected = server.rejected
    await agent.restart()
    await agent.say()
    assert ([image.width for image in images_of(model.last)], server.rejected) == (kept, rejected)
