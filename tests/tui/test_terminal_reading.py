"""A program's output, read and drawn with no app."""

import random
import re

import pytest
from rich.cells import cell_len
from textual.theme import BUILTIN_THEMES

from gentui.reading.terminal import TextStyle, read_terminal, without_styles
from gentui.reading.terminal.colors import contrast
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.terminal import terminal_excerpt, terminal_lines
from gentui.tui.kit.themes import THEMES
from gentui_core.process import Capture

INK = Ink(THEMES[0])
MARK = " ‹overwritten›"


def escaped(text):
    return text.replace("␛", "\x1b")


def bar(percent, name=""):
    return f"\r{name}{percent:3}%|{'█' * (percent // 10):10}| {percent}/100"


def drawn(lines):
    return [[segment for segment in line.segments if segment.text] for line in lines]


def texts(lines):
    return [line.text for line in lines]


@pytest.mark.parametrize(
    ("codes", "style"),
    [
        ("32", TextStyle(2)),
        ("01;91;104", TextStyle(9, 12, bold=True)),
        ("38;5;208;48;2;1;2;3;4", TextStyle(208, (1, 2, 3), underline=True)),
        ("38:5:208;48:2::1:2:3", TextStyle(208, (1, 2, 3))),
        ("38:2:1:2:3", TextStyle((1, 2, 3))),
        ("1;2;3;4;7;9", TextStyle(None, None, True, True, True, True, True, True)),
        ("1;2;3;4;7;9;31;41;22;23;24;27;29;39;49", TextStyle()),
        ("31;;1", TextStyle(bold=True)),
        ("4:3", TextStyle(underline=True)),
        ("4;4:0", TextStyle()),
        ("58;2;1;3;9", TextStyle()),
        ("31;38;5;999;38;2;1", TextStyle(1)),
        ("8;5", TextStyle()),
        (">4;1", TextStyle()),
    ],
)
def test_a_style_is_read_and_holds_on_the_next_line(codes, style):
    assert read_terminal(f"\x1b[{codes}ma\nb\x1b[m\nc") == [[("a", style)], [("b", style)], [("c", TextStyle())]]


@pytest.mark.parametrize(
    ("printed", "shown"),
    [
        ("a\r\nb\r\r\nc\r", "a\nb\nc"),
        ("copied 10%\rcopied 100%", "copied 100%"),
        ("copied 10%\b\b\b99%", "copied 99%"),
        ("wait -\b\\\b|", "wait |"),
        ("⠋ Resolving\r␛[2K⠙ Preparing\r␛[2KInstalled", "Installed"),
        ("⠋␛[1G␛[0K⠙␛[1G␛[0Kadded 3 packages", "added 3 packages"),
        (
            "a1: Waiting\nb2: [=>  ] 1MB\n␛[1A␛[2K\rb2: Pull complete\r␛[1B",
            "a1: Waiting\nb2: Pull complete\n",
        ),
        ("␛[?25lone ━━━ 1%\ntwo ━━━ 1%\r␛[2K␛[1A␛[2Kone ━━━ 9%\ntwo ━━━ 8%␛[?25h", "one ━━━ 9%\ntwo ━━━ 8%"),
        ("one 1%\ntwo 1%\n␛[2F␛[Jone 2%\ntwo 3%", "one 2%\ntwo 3%"),
        ("at ␛71%␛82%␛[s!␛[u?", "at 2%?"),
        ("a␛[3Cb␛[8Gc", "a   b  c"),
        ("東\tx\ne\u0301\tx", "東      x\ne\u0301       x"),
        ("␛[m東\tx\ne␛[1m\u0301\tx", "東      x\ne\u0301       x"),
        ("a␛(B␛[m\x0fb␛=␛[6n␛[2 q␛]9;4;1;50\x07", "ab"),
        ("a␛[3", "a"),
        ("a␛", "a"),
    ],
)
def test_progress_ends_as_its_last_frame(printed, shown):
    assert without_styles(escaped(printed)) == shown


@pytest.mark.parametrize(
    ("printed", "shown"),
    [
        ("secret\rok    ", f"ok{MARK}"),
        ("3 failed\r0", f"0 failed{MARK}"),
        ("FAILED [ 50%]\rPASSED", f"PASSED [ 50%]{MARK}"),
        (f"secret{bar(1)}{bar(2)}", f"{bar(2)[1:]}{MARK}"),
        ("s\b \be\b \b", MARK),
        ("abcdef␛[3D␛[K", f"abc{MARK}"),
        ("abcdef␛[3D␛[1K", f"    ef{MARK}"),
        ("abc␛[2Kd", f"   d{MARK}"),
        ("東京\rx", f"x 京{MARK}"),
        ("東京␛[2Gx", f" x京{MARK}"),
        ("secret\n␛[A␛[2K\nok", f"{MARK}\nok"),
        ("a\nsecret␛[A␛[J", f"a\n{MARK}"),
        ("secret␛[H␛[2J␛[3Jok␛cfine", "secret\nok\nfine"),
        ("␛]8;id=1;https://evil.test␛\\docs␛]8;;␛\\ here", "docs here ‹https://evil.test›"),
        ("␛]8;;https://a.test\x07https://a.test␛]8;;\x07", "https://a.test"),
        ("a␛]52;c;c2VjcmV0\x07␛]0;title␛\\␛Pq#0␛\\", "a ‹OSC 52;c;c2VjcmV0› ‹OSC 0;title› ‹DCS q#0›"),
    ],
)
def test_text_cannot_hide_behind_a_move_or_in_a_sequence(printed, shown):
    assert without_styles(escaped(printed)) == shown


def test_bars_that_count_on_a_wrap_erase_no_line_above_them():
    spinner = f"␛[2m{'⠋ Preparing':60}␛[0m"
    bars = f"{spinner}␛[2m{'rich ------------ 0 B/9 KiB':60}␛[0m"
    printed = f"Resolved\n{spinner}\r␛[2K{bars}"
    assert without_styles(escaped(printed)).split("\n")[1] == "⠋ Preparing"
    printed += "␛[1A\r␛[2K␛[1B\r␛[2K␛[1APrepared"
    assert without_styles(escaped(printed)) == "Resolved\nPrepared"


def test_what_is_not_understood_is_marked_and_swallows_nothing():
    printed = "\x1b]0;never ended\nnext \x9b31m\x9dx \x1bz \x00\u202e\x07"
    assert without_styles(printed) == "␛]0;never ended\nnext ‹U+009B›31m‹U+009D›x ␛z ␀‹U+202E›␇"


def test_a_huge_number_or_line_costs_no_more_than_its_text():
    assert without_styles("\x1b[999999999Cx\x1b[999999999By").split("\n") == [" " * 200 + "x", " " * 200 + "y"]
    assert without_styles(f"\x1b[{'9' * 5000}m") == f"␛[{'9' * 5000}m"
    assert without_styles("\x1b[1mx" + "東" * 3000) == "x" + "東" * 3000


@pytest.mark.parametrize("theme", [*THEMES, *BUILTIN_THEMES.values()], ids=lambda theme: theme.name)
def test_every_colour_can_be_read_in_every_theme(theme):
    ink = Ink(theme)
    page = ";".join(map(str, ink.page))
    text = ";".join(map(str, ink.text))
    codes = [f"38;2;{page}", f"48;2;{text}", f"7;38;2;{page}", "7", "2", "2;7"]
    for index in [*range(17), 231, 232, 244]:
        codes += [f"{extra}38;5;{index}" for extra in ("", "2;", "7;", f"48;5;{index};")] + [f"48;5;{index}"]
    for code in codes:
        ((_, style, _),) = terminal_lines(f"\x1b[{code}mx", 10, ink)[0].segments
        assert not (style.reverse or style.conceal)
        if theme.ansi and style.bgcolor is None:
            assert style.color is None or style.color.number not in (None, 0, 7, 8, 15)
        else:
            assert contrast(style.color.triplet, style.bgcolor.triplet if style.bgcolor else ink.page) >= 4.5, code


def test_an_excerpt_counts_a_progress_bar_as_one_line():
    frames = "".join(bar(step // 50) for step in range(5001))
    last = bar(100)[1:]
    for tail in (False, True):
        assert texts(terminal_excerpt(f"a\n{frames}\nb\n\x1b[0m", 3, 60, INK, tail=tail)) == ["a", last, "b"]
    lines = texts(terminal_excerpt(f"{frames}\n" * 9 + f"{frames}\r{' ' * 30}\r", 2, 60, INK))
    assert lines == [last, last, "… the start of 9 lines · click or enter to expand"]


def test_an_excerpt_of_nested_bars_never_shows_a_stale_frame():
    def nested(steps):
        return "".join(f"{bar(100 * step // steps)}\n{bar(7, 'in')}\x1b[A" for step in range(steps + 1))

    last = [bar(100)[1:], bar(7, "in")[1:]]
    assert texts(terminal_excerpt(nested(500), 3, 70, INK)) == last
    note, *rows = texts(terminal_excerpt(nested(5000), 2, 70, INK))
    assert note.startswith("… the end of") and rows == last


@pytest.mark.parametrize("middle", ["x\n" * 50_000, "\x1b[1mx\x1b[22m" * 20_000, bar(1) * 5000 + "\n"], ids=len)
def test_an_excerpt_keeps_the_colour_in_force(middle):
    (green,) = terminal_lines("\x1b[32mEND", 40, INK)[0].segments
    for padding in range(9):
        lines = terminal_excerpt(f"\x1b[32m{middle[:60_000]}\x1b[22m{'y' * padding} END", 2, 40, INK, tail=True)
        assert lines[-1].segments[-1].style == green.style
        assert not any("m" in line.text for line in lines[1:])


def test_a_stream_is_never_cut_inside_a_colour_code():
    for limit in range(30, 70):
        capture = Capture(limit)
        for character in "\x1b[38;5;208mx" * 20:
            capture.add(character)
        head, note, tail = capture.text.split("\n")
        assert set(without_styles(head + tail)) == {"x"}
        assert note == f"[... {12 * 20 - len(head + tail)} characters omitted ...]"


STYLES = ["␛[31m", "␛[0m", "␛[1;7;8m", "␛[38:2::0:0:0m", "␛(B", "␛]0;t\x07", "␛[2J", "␛[5C", "\t", "\n", "\r\n"]
MOVES = ["\r", "\b", "␛[K", "␛[1K", "␛[2K", "␛[A", "␛[9B", "␛[3D", "␛[G", "␛[J", "␛7", "␛8", "␛M"]
ODD = ["␛", "␛[", "␛]", "␛P", "␛]8;;", "\x07", "\x9b", "\x00", "\u202e", "\ud83d", "東", "\u0301", "👩\u200d💻"]
CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202e\ud800-\udfff]")


def generated(chance, pieces):
    """Return output, and the words in it. No word is part of another."""
    words = [f"Q{''.join(chance.choices('abcdefgh', k=6))}Z" for _ in range(chance.randrange(1, 25))]
    printed = "".join(f"{''.join(chance.choices(pieces, k=chance.randrange(4)))} {word} " for word in words)
    return escaped(printed), words


@pytest.mark.parametrize("seed", range(4))
def test_any_output_is_drawn_safely_within_its_width(seed):
    chance = random.Random(seed)
    for _ in range(100):
        printed, _ = generated(chance, STYLES + MOVES + ODD)
        width = chance.randrange(8, 90)
        lines = terminal_lines(printed, width, INK)
        for tail in (False, True):
            lines += terminal_excerpt(printed, 3, width, INK, tail=tail, note="…")
        for line in lines:
            assert cell_len(line.text) <= width and not CONTROL.search(line.text), repr(printed)


@pytest.mark.parametrize("seed", range(4))
def test_every_word_is_shown_or_a_row_says_that_it_was_overwritten(seed):
    chance = random.Random(seed)
    for _ in range(100):
        printed, words = generated(chance, STYLES)
        shown = without_styles(printed)
        assert re.findall("Q[a-h]+Z", shown) == words and MARK not in shown, repr(printed)

        printed, words = generated(chance, STYLES + MOVES)
        shown = without_styles(printed)
        assert MARK in shown or all(word in shown for word in words), repr(printed)


@pytest.mark.parametrize("seed", range(4))
def test_an_excerpt_has_the_rows_of_the_whole(seed):
    chance = random.Random(seed)
    for _ in range(100):
        printed = "start" + generated(chance, STYLES + ODD + MOVES[: chance.choice([5, 99])])[0]
        printed += chance.choice(["", "\x1b", "\x1b\n", "\n\x1b[m"])
        whole = drawn(terminal_lines(printed, 5000, INK))
        head = drawn(terminal_excerpt(printed, 2, 5000, INK))
        tail = drawn(terminal_excerpt(printed, 2, 5000, INK, tail=True))
        if len(whole) <= 3:
            assert head == tail == whole, repr(printed)
        else:
            assert (head[:2], tail[1:]) == (whole[:2], whole[-2:]), repr(printed)
            assert f" {len(whole)} lines" in head[2][0].text
