import asyncio
import base64
import io
import os
import tempfile
from pathlib import Path

import pytest
from PIL import Image
from rich.style import Style

from gentui.search import search
from gentui.tui.kit import thumbnail
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.opener import is_safe_to_open
from gentui.tui.kit.themes import THEMES
from gentui.tui.kit.thumbnail import Thumbnail, Unreadable
from gentui.tui.widgets.base import ToolWidget
from gentui.tui.widgets.registry import register_widget
from gentui_core.attachments import Attachment
from gentui_core.files.file import File
from tests.core.test_files import BASE64, DATA, URL, part
from tests.support.events import run, text, tool
from tests.tui.conftest import chat

DARK = Ink(next(theme for theme in THEMES if theme.dark))
LIGHT = Ink(next(theme for theme in THEMES if not theme.dark))


def encoded(image, format="PNG", **options):
    output = io.BytesIO()
    image.save(output, format, **options)
    return output.getvalue()


def colors(data, width=80, ink=DARK):
    """The colour of the upper pixel of each cell."""
    lines = Thumbnail(data).lines(width, ink, Style())
    return [[tuple(cell.style.color.triplet) for cell in line.segments] for line in lines]


def shape(rows):
    return len(rows[0]), len(rows)


def test_a_preview_is_small_and_keeps_its_shape_its_rotation_and_its_greys():
    wide = Image.new("RGB", (400, 200), "red")
    turned = Image.Exif()
    turned[0x0112] = 6
    assert shape(colors(encoded(wide))) == (48, 12)
    assert shape(colors(encoded(wide), width=20)) == (20, 5)
    assert shape(colors(encoded(wide, "JPEG", exif=turned))) == (12, 12)
    assert shape(colors(encoded(Image.new("P", (5000, 1)), "GIF"))) == (72, 1)
    assert colors(encoded(Image.new("I;16", (1, 1), 0x8000))) == [[(128, 128, 128)]]


def test_black_on_transparent_is_seen_in_dark_and_light():
    drawing = Image.new("RGBA", (2, 2))
    drawing.putpixel((0, 0), (0, 0, 0, 255))
    assert colors(encoded(drawing), ink=LIGHT) == [[(0, 0, 0), LIGHT.background.rgb]]
    assert colors(encoded(drawing), ink=DARK) == [[(0, 0, 0), (235, 235, 235)]]
    assert colors(encoded(Image.new("RGBA", (1, 1)))) == [[DARK.background.rgb]]


def test_a_damaged_or_huge_image_is_refused(monkeypatch):
    whole = encoded(Image.effect_noise((100, 100), 50))
    for data in (b"", DATA, whole[:500]):
        with pytest.raises(Unreadable, match="cannot be read"):
            Thumbnail(data)
    for module, limit in ((thumbnail, "MOST_PIXELS"), (Image, "MAX_IMAGE_PIXELS")):
        with monkeypatch.context() as small, pytest.raises(Unreadable, match="too large"):
            small.setattr(module, limit, 1000)
            Thumbnail(whole)


def test_only_what_cannot_run_is_opened():
    def is_opened(mime_type, data):
        return is_safe_to_open(File("a", mime_type, data, is_base64=False))

    assert is_opened("text/plain", "1 < 2") and is_opened("application/pdf", "%25PDF-1.7")
    assert not any(is_opened(kind, "x") for kind in ("text/html", "image/svg+xml", "application/x-sh", ""))
    assert not any(is_opened("image/png", data) for data in ("#!/bin/sh", " <svg>", "[Desktop Entry]"))
    assert not is_opened("text/plain", "Hello <SCRIPT>")


@pytest.fixture
def opened(tmp_path, monkeypatch):
    """The file in which a fake opener writes what it was given, and where its output goes."""
    opener = tmp_path / "bin/xdg-open"
    opener.parent.mkdir()
    opener.write_text(f'#!/bin/sh\necho "$1" "$(readlink /proc/$$/fd/2)" > {tmp_path}/opened\n')
    opener.chmod(0o700)
    monkeypatch.setenv("PATH", f"{opener.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("DISPLAY", "fake")
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "opened"


async def test_a_results_files_are_shown_under_any_widget_and_opened_or_saved(opened, monkeypatch):
    @register_widget("draw")
    class Draw(ToolWidget):
        def on_result(self, text):
            self.show("Drawn")

    red = encoded(Image.new("RGB", (8, 4), "red"))
    parts = [
        part(base64.b64encode(red).decode(), name="red.png"),
        part("PGI+", "text/html", "page", kind="document"),
        part("not base64!", name="bad.png"),
        part("http://localhost/far.png", name="", source="url"),
    ]
    async with chat(run(tool("draw", {}, parts))) as ui:
        await ui.turn("go")
        await ui.see(f"red.png · image/png · {len(red)} B  open  save", "page · text/html · 3 B  save", "Drawn")
        await ui.see("▀" * 8, "No preview: the data is not valid base64.", "far.png · image/png · http://localhost/far")

        await ui.click("▀" * 8)
        await ui.until(lambda: opened.exists() and opened.read_text())
        path, output = opened.read_text().split()
        assert (Path(path).read_bytes(), Path(path).parent.stat().st_mode & 0o777, output) == (red, 0o700, os.devnull)
        assert "▾" not in ui.screen()
        await ui.click("bad.png")
        await ui.toast("bad.png is damaged")

        monkeypatch.delenv("DISPLAY")
        await ui.press("shift+tab")
        await ui.see("open o  save s")
        await ui.press("o")
        await ui.toast("Nothing here can open it. It is at /")
        await ui.press("down", "s")
        await ui.toast("page.html")
        assert Path("page.html").read_text() == "<b>"


async def test_a_reply_and_a_message_name_their_files_everywhere(opened):
    gate = asyncio.Event()
    start, *deltas, end = text(f"Look: ![chart]({URL[:2022]}", f"{URL[2022:]}) and ![](http://localhost/far.png)")
    async with chat(run(start, deltas[0], gate, deltas[1], end)) as ui:
        ui.app.chat.send("", attachments=[Attachment("scan.pdf", "application/pdf", DATA)])
        await ui.see("❯ ▪ scan.pdf · application/pdf · 3 kB", "Look: [chart · image/png · 2 kB so far]")
        gate.set()
        await ui.see("▪ chart · image/png · 3 kB  open  save", "[image: far.png]")

        conversation = ui.app.session.conversation
        await ui.say("/export_md files.md")
        await ui.toast("Wrote")
        exported = Path("files.md").read_text(encoding="utf-8")
        assert "[scan.pdf · application/pdf · 3 kB]" in exported and "Look: [chart · image/png · 3 kB] and" in exported
        assert [len(list(search(conversation, query))) for query in ("scan.pdf", BASE64[50:60])] == [1, 0]

        await ui.say("/copy")
        await ui.until(lambda: ui.app.clipboard.startswith("Look: [chart · image/png · 3 kB] and"))

        await ui.say("/files scan")
        await ui.see("application/pdf · 3 kB · from you")
        await ui.press("enter")
        await ui.toast("scan.pdf")
        assert Path("scan.pdf").read_bytes() == DATA

        await ui.press("ctrl+d")
        await ui.click("reply")
        await ui.see("Step · reply", "Look: [chart · image/png · 3 kB] and")
        await ui.press("escape", "right")
        await ui.see("run 1 [scan.pdf · application/pdf · 3 kB]")
        await ui.click("run 1 [")
        await ui.see("Files are shown by name")
        await ui.press("r")
        await ui.see("[scan.pdf")
        assert BASE64[:20] not in ui.screen()
