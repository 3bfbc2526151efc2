import base64
import io
import json
import random

import pytest

from gentui_core import Session, UsageError
from gentui_core.files.blocks import contents_of_text, file_of_part, with_files_named
from gentui_core.files.data_urls import Base64Filter, DataUrlScanner
from gentui_core.files.file import File
from gentui_core.files.saving import save
from gentui_core.headless import Progress
from gentui_core.testing import ScriptedClient
from tests.support.events import run, text, tool

DATA = random.Random(0).randbytes(3001)
BASE64 = base64.b64encode(DATA).decode()
URL = f"data:image/png;base64,{BASE64}"


def part(value=BASE64, mime_type="image/png", name="a.png", source="data", kind="image"):
    source = {"type": source, "value": value, "mimeType": mime_type}
    return {"type": kind, "source": source, "metadata": {"filename": name}}


@pytest.mark.parametrize(
    ("given", "label"),
    [
        (part(), "[a.png · image/png · 3 kB]"),
        (part(URL, name=None), "[image · image/png · 3 kB]"),
        (part(URL, None, source="url"), "[a.png · image/png · 3 kB]"),
        (part(mime_type="Image/PNG; x=1", name="a\x1b[2J\nb"), "[a␛[2J b · image/png · 3 kB]"),
        (part("http://localhost/a%20b.png?x=1", None, "", "url"), "[a b.png · http://localhost/a%20b.png?x=1]"),
        (part("file-1", None, 7, "file"), "[image · file-1]"),
    ],
)
def test_a_part_is_named(given, label):
    assert file_of_part(given).label == label


@pytest.mark.parametrize(
    "block",
    [
        {"type": "image", "data": BASE64, "mimeType": "image/png"},
        {"type": "resource", "resource": {"uri": "file:///a.png", "mimeType": "image/png", "blob": BASE64}},
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": BASE64}},
        {"type": "image", "base64": base64.encodebytes(DATA).decode(), "mime_type": "image/png"},
        {"type": "audio", "data": base64.urlsafe_b64encode(DATA).decode().rstrip("="), "mimeType": "audio/wav"},
        {"image_url": {"url": URL}},
        json.dumps(part()),
    ],
    ids=range(7),
)
def test_a_block_in_json_is_found_and_the_rest_stays(block):
    named, [file] = contents_of_text(json.dumps({"content": [block], "other": 1}))
    assert (file.read(), file.size, json.loads(named)["other"]) == (DATA, len(DATA), 1)
    assert file.label in named and len(named) < 300


def test_what_is_no_file_is_left_as_it_came():
    for value in (
        '{ "mimeType": "text/plain", "data": "hello" }',
        "data: 1, 2",
        '<img src="data:image/gif;base64,R0">',
    ):
        assert with_files_named(value) is value


def test_json_inside_json_at_any_depth_is_left_as_it_came():
    value = json.dumps(part())
    for _ in range(8):
        value = "[" * 90 + json.dumps(value) + "]" * 90
    assert contents_of_text(value) == (value, ())


def test_any_chunking_of_a_reply_finds_the_same_files_and_shows_no_base64():
    wrapped = base64.encodebytes(DATA).decode().strip()
    reply = f'A ![one]({URL} "title") b [two](<data:text/csv,a%2C(b)>)\n{URL} c ![](data:image/png;base64,{wrapped}).'
    expected = "A [one · image/png · 3 kB] b [two · text/csv · 5 B]\n{0} c {0}.".format("[image · image/png · 3 kB]")
    for seed in range(10):
        chance = random.Random(seed)
        scanner = DataUrlScanner()
        end = 0
        while end < len(reply):
            end += chance.choice([1, 2, 7, 200])
            assert BASE64[400:420] not in scanner.scan(reply[:end], streaming=True).text
        shown, files = scanner.scan(reply)
        assert (shown, [file.read() for file in files]) == (expected, [DATA, b"a,(b)", DATA, DATA])


def test_any_chunking_of_printed_text_gives_the_size_for_long_base64():
    reply = f"a, ![b]({URL}), data:image/gif;base64,R0 and {URL}"
    for size in (1, 5, 900, len(reply)):
        printed = Base64Filter()
        pieces = [printed.feed(reply[start : start + size], is_last=False) for start in range(0, len(reply), size)]
        assert "".join(pieces) + printed.feed("", is_last=True) == reply.replace(BASE64, "… 3 kB")


@pytest.mark.parametrize(
    ("name", "mime_type", "saved"),
    [
        ("Photo.JPEG", "image/jpeg", "Photo.JPEG"),
        ("../../.bashrc", "text/plain", "bashrc.txt"),
        ("C:\\x\\-rf run.sh", "image/png", "rf-run.sh.png"),
        ("conftest.py", "text/plain", "conftest.py.txt"),
        ("..", "", "file.bin"),
        ("图\0表", "application/pdf", "图-表.pdf"),
        ("𠀀" * 120, "image/webp", "𠀀" * 55 + ".webp"),
    ],
    ids=range(7),
)
def test_a_name_is_only_data(tmp_path, name, mime_type, saved):
    assert save(File(name, mime_type, BASE64), tmp_path) == tmp_path / saved


def test_saving_never_overwrites_and_says_why_it_fails(tmp_path):
    (tmp_path / "a.png").write_text("mine")
    (tmp_path / "a-2.png").symlink_to(tmp_path / "elsewhere")
    assert save(file_of_part(part()), tmp_path) == tmp_path / "a-3.png"
    assert ((tmp_path / "a.png").read_text(), (tmp_path / "a-3.png").read_bytes()) == ("mine", DATA)
    for given, folder, reason in [
        (part("not base64!"), tmp_path, "not valid base64"),
        (part("file-1", source="file"), tmp_path, "is not fetched"),
        (part(), tmp_path / "missing", "No such file"),
    ]:
        with pytest.raises(UsageError, match=reason):
            save(file_of_part(given), folder)
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.parametrize(("is_terminal", "data"), [(True, "… 3 kB"), (False, BASE64)], ids=["terminal", "pipe"])
async def test_progress_names_files_and_only_a_pipe_gets_their_base64(is_terminal, data):
    answer = io.StringIO()
    answer.isatty = lambda: is_terminal
    log = io.StringIO()
    session = Session(ScriptedClient(run(tool("draw", {}, [part()]), text("![b](", URL[:99], URL[99:], ")"))))
    session.observe(Progress(answer, log))
    await session.send("go")
    assert log.getvalue().splitlines()[1:] == ["tool draw: done", "file [a.png · image/png · 3 kB]"]
    assert answer.getvalue() == f"![b](data:image/png;base64,{data})\n"
