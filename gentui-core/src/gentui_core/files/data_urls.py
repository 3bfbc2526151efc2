"""The files that a text holds as `data:` URLs."""

from __future__ import annotations

import re
from typing import NamedTuple

from gentui_core.files.file import File, base64_size, clean_name, clean_type
from gentui_core.text import file_size

# Outside a Markdown link, a shorter one is left as it is. It may well be an example in a piece of code.
_SHORTEST_BARE_DATA = 400
_LONGEST_LINK_TEXT = 1000

_HEADER = re.compile(r"data:(?P<type>[\w.+-]{1,40}/[\w.+-]{1,100})?(?P<parameters>(?:;[\w.%=+-]{1,200}){0,8}),")
_BASE64 = re.compile(r"[A-Za-z0-9+/=_-]*")
# In a link, the data may be broken into lines, and may hold brackets in pairs.
_LINK_DATA = re.compile(r"""(?:[^ \t\r\n()<>]++|\r?\n(?=[A-Za-z0-9+/=])|\([^\s()]*+\))*+""")
_LINK_START = re.compile(r"!?\[(?P<text>[^\[\]\n]*)\]\(<?\Z")
_LINK_END = re.compile(r""">?(?: +"[^"\n]{0,500}"| +'[^'\n]{0,500}')? *\)""")


class Contents(NamedTuple):
    """What a message says, and the files that come with it."""

    text: str
    files: tuple[File, ...] = ()


class DataUrlScanner:
    """Takes the data URLs out of a text that grows. Each character of their data is looked at once."""

    def __init__(self) -> None:
        self._text = ""
        self._data_ends: dict[int, int] = {}
        """How far the data that starts at each position is known to go."""
        self._files: dict[tuple[int, int], File] = {}
        """By the start and the end of their data."""

    def scan(self, text: str, *, streaming: bool = False) -> Contents:
        """Return `text` with each file's label in the place of its URL or link, and the files that are whole."""
        if not text.startswith(self._text):
            self._data_ends.clear()
            self._files.clear()
        self._text = text
        pieces = []
        files = []
        copied = 0
        searched = 0
        while header := _HEADER.search(text, searched):
            link = _link_before(text, header.start(), not_before=copied)
            data_end = self._find_end(header.end(), _LINK_DATA if link else _BASE64)
            searched = data_end
            link_end = _LINK_END.match(text, data_end) if link else None
            is_arriving = streaming and data_end >= len(text) - len("\r\n") and link_end is None
            is_long = data_end - header.end() >= _SHORTEST_BARE_DATA
            if not (link_end or is_long or (link and is_arriving)):
                continue
            name = link["text"] if link else ""
            pieces.append(text[copied : link.start() if link else header.start()])
            copied = link_end.end() if link_end else data_end
            searched = copied
            if is_arriving:
                pieces.append(_arriving_label(header, name, data_end))
            else:
                files.append(self._file(header, name, data_end))
                pieces.append(files[-1].label)
        return Contents("".join([*pieces, text[copied:]]), tuple(files))

    def _find_end(self, start: int, pattern: re.Pattern[str]) -> int:
        """Return where the data that begins at `start` ends, going on from where the last scan stopped."""
        data = pattern.match(self._text, self._data_ends.get(start, start))
        assert data is not None
        self._data_ends[start] = data.end()
        return data.end()

    def _file(self, header: re.Match[str], name: str, data_end: int) -> File:
        place = (header.end(), data_end)
        if place not in self._files:
            self._files[place] = _file_of(header, name, self._text[header.end() : data_end])
        return self._files[place]


class Base64Filter:
    """Puts its size in the place of a data URL's base64, in text that is printed piece by piece."""

    _MARK = ";base64,"

    def __init__(self) -> None:
        self._last_passed = ""
        self._held: str | None = None
        """The start of the base64 that is arriving, which is printed after all if it turns out to be short."""
        self._digits = 0

    def feed(self, text: str, *, is_last: bool) -> str:
        """Return what to print for the next piece of the text."""
        output = []
        position = 0
        while position < len(text):
            if self._held is None:
                end = self._end_of_mark(text, position)
                output.append(text[position:end])
                self._note_passed(output[-1])
            else:
                end = self._hold_base64(text, position)
                if end < len(text):
                    output.append(self._release())
            position = end
        if is_last:
            output.append(self._release())
        return "".join(output)

    def _end_of_mark(self, text: str, position: int) -> int:
        """Return the position behind the next comma, where a mark may end, or else the end of the text."""
        comma = text.find(",", position)
        return len(text) if comma < 0 else comma + 1

    def _note_passed(self, text: str) -> None:
        self._last_passed = (self._last_passed + text)[-len(self._MARK) :]
        if self._last_passed == self._MARK:
            self._held = ""
            self._digits = 0

    def _hold_base64(self, text: str, position: int) -> int:
        data = _BASE64.match(text, position)
        assert data is not None and self._held is not None
        self._held = (self._held + data[0])[:_SHORTEST_BARE_DATA]
        self._digits += len(data[0].rstrip("="))
        return data.end()

    def _release(self) -> str:
        held = self._held or ""
        self._held = None
        if len(held) < _SHORTEST_BARE_DATA:
            return held
        return f"… {file_size(base64_size(self._digits))}"


def file_of_url(url: str, name: str) -> File | None:
    """Return the file that `url` holds, if it is a data URL."""
    header = _HEADER.match(url)
    return None if header is None else _file_of(header, name, url[header.end() :])


def _file_of(header: re.Match[str], name: str, encoded: str) -> File:
    mime_type = clean_type(header["type"] or "text/plain")
    is_base64 = header["parameters"].lower().endswith(";base64")
    return File(clean_name(name, mime_type), mime_type, encoded, is_base64)


def _link_before(text: str, position: int, not_before: int) -> re.Match[str] | None:
    """Return the start of the Markdown link or image whose address begins at `position`, if there is one."""
    if not text.endswith(("](", "](<"), 0, position):
        return None
    return _LINK_START.search(text, max(position - _LONGEST_LINK_TEXT, not_before), position)


def _arriving_label(header: re.Match[str], name: str, data_end: int) -> str:
    file = _file_of(header, name, "")
    size = file_size(base64_size(data_end - header.end()))
    return f"[{file.name} · {file.mime_type} · {size} so far]"
