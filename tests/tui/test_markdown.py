import random

import pytest
from rich.cells import cell_len

from gentui.reading.markdown import parse_blocks
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import plain
from gentui.tui.kit.markdown import blocks, document
from gentui.tui.kit.markdown.document import Document
from gentui.tui.kit.themes import THEMES

INK = Ink(THEMES[0])
PIECES = [
    "# Title\n", "text ", "**bold** ", "*it", "alic* ", "`a|b` ", "\n", "\n\n", "\r\n", "- item\n", "  - inner\n",
    "1. one\n", "10) ten\n", "> quote\n", "```python\n", "```\n", "~~~\n", 'x = """\n', "    indented\n",
    "| a | b |\n", "|---|--:|\n", "---\n", "===\n", "[link](http://x.y) ", "[ref]: http://z\n", "<b>", "&#x202E;",
    "漢字😀 ", "\x1b[2J", "\t", "w" * 90,
    "line\n" * 45, "```markdown\n", "$$\n", "\\[\n", "+ new\n", "-old\n", " # in\n", "<br>", "__a__", "\\",
]  # fmt: skip


def rows(text, width=40):
    return [line.text.rstrip() for line in Document(width, INK).update(text)]


def styled(lines):
    return [[(character, segment.style) for segment in line.segments for character in segment.text] for line in lines]


@pytest.mark.parametrize("seed", range(120))
def test_any_chunking_renders_like_the_whole(seed, monkeypatch):
    chance = random.Random(seed)
    monkeypatch.setattr(document, "MAX_MARKDOWN", chance.choice([150, 100_000, 100_000]))
    text, width = "".join(chance.choices(PIECES, k=30)), chance.choice([24, 40, 100])
    growing, end = Document(width, INK), 0
    while end < len(text):
        end += chance.choice([1, 2, 7, 60])
        lines = growing.update(text[:end])
    assert styled(lines) == styled(Document(width, INK).update(text))
    assert all(cell_len(line.text) <= width and not set(line.text) & set("\x1b\u202e\n\t") for line in lines)


LONG_BLOCKS = {
    "bullets": ("", ["- item **x**\n", "- a\n  - b\n", "- c\n\n", "-\n", "- d\nlazy\n", "- ```\n  e\n", "- a | b\n"]),
    "numbers": ("", ["1. one\n", "22. two\n\n    more\n", " 3. three\r\n"]),
    "quote": ("> q\n", ["> a\n", ">\n", "> - b\n", "> + c\n", "> 90%\n", ">> d\n", "> e\nlazy\n", "     > # F\n"]),
    "table": ("| a | b |\n|---|--:|\n", ["| 1 | `x|y` |\n", "| 2 |\n", "3 | **4**\n", "| 5 | 6 |\r\n"]),
}
STRAYS = [*PIECES, "| 1 | 2 | 3 |\n", f"| {'wide ' * 9} | 1 |\n", "+ new\n"]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", LONG_BLOCKS)
def test_any_chunking_of_a_long_block_renders_like_the_whole(kind, seed):
    chance = random.Random(seed)
    head, rows = LONG_BLOCKS[kind]
    pieces = chance.choices(rows, k=90)
    for _ in range(seed % 3):
        pieces.insert(chance.randrange(90), chance.choice(STRAYS))
    text = "".join([chance.choice(["", "Intro\n", "- x\n\nIntro\n\n"]), head, *pieces, "\nEnd"])
    growing, end = Document(40, INK), 0
    while end < len(text):
        end += chance.choice([1, 7, 60, 200])
        lines = growing.update(text[:end])
    assert styled(lines) == styled(Document(40, INK).update(text))


@pytest.mark.parametrize(
    ("head", "row"), [("", "- item\n"), ("", "1. a\n   - b\n"), ("", "> a\n>\n"), ("a | b\n-|-\n", "1 | 2\n")]
)
def test_an_open_block_is_not_parsed_again_from_its_start(head, row, monkeypatch):
    growing = Document(40, INK)
    growing.update(head + row * 300)
    parsed = []
    monkeypatch.setattr(blocks, "parse_blocks", lambda text, **how: parsed.append(text) or parse_blocks(text, **how))
    growing.update(head + row * 301)
    assert 0 < len("".join(parsed)) < len(row * 60)


def test_a_late_row_with_too_many_cells_turns_a_long_table_into_text():
    text = "Intro\n\na | b\n-|-\n" + "1 | 2\n" * 100
    growing = Document(40, INK)
    growing.update(text)
    assert [line.text for line in growing.update(text + "1 | 2 | 3")] == (text + "1 | 2 | 3").split("\n")


@pytest.mark.parametrize("seed", range(40))
def test_wrapping_loses_no_character(seed):
    chance = random.Random(seed)
    text = "".join(chance.choices(["word ", " ", "\n", "漢", "😀", "é", "x" * 30], k=60))
    width = chance.randint(2, 50)
    lines = plain(text, width, strict=seed % 2 == 0)
    assert "".join(line.text + line.glue for line in lines) == text + "\n"
    assert all(cell_len(line.text) <= width for line in lines)


@pytest.mark.parametrize("text", ["\u0301", "a\n\ufe0f\nb", "word \u200d", "\u0301" * 50], ids=range(4))
def test_a_row_whose_characters_take_no_cell_is_kept(text):
    assert "".join(line.text + line.glue for line in plain(text, 4)) == text + "\n"


def test_a_text_that_is_replaced_is_drawn_anew():
    growing = Document(40, INK)
    growing.update("one\n\ntwo\nthree\nfour\n")
    assert [line.text for line in growing.update("other")] == ["other"]


def test_blocks():
    assert rows("# Hi\n3. a\n4. b\n   - c\n\n> q\n\n| x | y |\n|---|--:|\n| one | 2 |") == [
        "Hi", "", "3. a", "4. b", "   ◦ c", "", "▎ q", "",
        "╭─────┬────╮", "│ x   │  y │", "├─────┼────┤", "│ one │  2 │", "╰─────┴────╯",
    ]  # fmt: skip


def test_code_is_highlighted():
    [line] = Document(40, INK).update("```python\nreturn 'a'\n```")
    colors = {segment.text: segment.style.color for segment in line.segments}
    assert (colors["return"], colors["'a'"]) == (INK.secondary.color, INK.success.color)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("list[int] and [/tmp] [bold]x", "list[int] and [/tmp] [bold]x"),
        ("<!-- hidden --> <script>", "<!-- hidden --> <script>"),
        ("[bank](http://evil.test)", "bank (http://evil.test)"),
        ("[1]: http://x.test", "[1]: http://x.test"),
        ("| a |\n|---|\n| 1 | extra |", "extra"),
        ("> " * 60 + "deep", "deep"),
        ("|" + " heading |" * 12 + "\n|" + "-|" * 12 + "\n|" + " value |" * 12, "heading: value"),
    ],
    ids=range(7),
)
def test_nothing_that_was_written_is_hidden(text, kept):
    assert kept in "".join(rows(text, 60)).replace("▎ ", "")
