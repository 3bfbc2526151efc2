import random
from pathlib import Path

import pytest

from tests.uv_agent.harness import write
from uv_agent_runtime import read_text, replace

BOM = "\ufeff"


def refusal(old, new="changed"):
    before = Path("f").read_bytes()
    with pytest.raises(ValueError) as caught:
        replace("f", old, new)
    assert Path("f").read_bytes() == before
    return str(caught.value)


@pytest.mark.parametrize(("bom", "ending"), [("", "\n"), (BOM, "\n"), ("", "\r\n"), (BOM, "\r\n")])
def test_any_piece_is_replaced_if_it_is_there_once_and_the_file_keeps_its_form(bom, ending):
    rng = random.Random(bom + ending)
    replaced = 0
    for _ in range(150):
        text = "".join(rng.choices("ab é\n\x0c", k=20)) + "\n" + rng.choice(["", "z"])
        start = rng.randrange(len(text))
        old = text[start : start + rng.randint(1, 8)]
        new = "".join(rng.choices("ab\n", k=rng.randrange(5)))
        write("f", bom + text.replace("\n", ending))
        if sum(text.startswith(old, at) for at in range(len(text))) > 1:
            assert "times" in refusal(old, new)
            continue
        typed_ending = rng.choice(["\n", "\r\n"])
        replace("f", old.replace("\n", typed_ending), new.replace("\n", typed_ending))
        assert read_text("f") == bom + text.replace(old, new).replace("\n", ending)
        replaced += 1
    assert 50 < replaced < 150


def test_the_mode_a_link_foreign_bytes_and_mixed_endings_survive():
    write("real", b"caf\xe9\na\r\nb\nc\r\nd\n").chmod(0o751)
    Path("link").symlink_to("real")
    assert replace("link", "a\nb\nc\nd\n", "a\nb\nC\nmore\nd\n") == "link: replaced at line 2."
    assert Path("real").read_bytes() == b"caf\xe9\na\r\nb\nC\r\nmore\r\nd\n"
    assert (Path("link").is_symlink(), Path("real").stat().st_mode & 0o777) == (True, 0o751)


def test_white_space_at_line_ends_may_differ_if_one_place_fits():
    write("f", "a \r\n    \r\nb\r\nc \r\nd\r\nc\t\r\nd\r\n")
    replace("f", "a\n\nb", "x\ny")
    assert read_text("f") == "x\r\ny\r\nc \r\nd\r\nc\t\r\nd\r\n"
    assert "Only white space differs" in refusal("c\nd")


def test_several_matches_are_listed_by_line():
    write("f", "x = 1\ny\nx = 1\naaa\n" + "z\n" * 30)
    assert "2 times (lines 1, 3)" in refusal("x = 1")
    assert "2 times (lines 4, 4)" in refusal("aa")
    assert "30 times (lines 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, ...)" in refusal("z")
    assert "old is empty" in refusal("")


@pytest.mark.parametrize(
    ("old", "shown"),
    [
        ("sum(price)", "expected |sum(price)\n     line 3 |\treturn sum(prices) + tax"),
        ("total(prices):\n\ttax = 3\n\treturn sum", "differs:\n   expected |\ttax = 3\n     line 2 |\ttax = 2"),
        ("    tax = 2\n", "→ a tab):\n   expected |····tax·=·2\n     line 2 |→tax·=·2"),
        ("(prices):\n\treturn sum(prices) + tax\nprint(a", "You left this out:\n     line 2 |\ttax = 2"),
        ("print(a b)", "expected |print(a·b)\n     line 4 |print(a\\xa0b)"),
        ("end\n", "last line has no line ending."),
    ],
)
def test_no_match_shows_the_difference_and_no_more(old, shown):
    write("f", "def total(prices):\n\ttax = 2\n\treturn sum(prices) + tax\nprint(a\xa0b)\nend")
    assert refusal(old).endswith(shown)


def test_a_replacement_that_was_already_made_is_pointed_out():
    write("f", "a\nrate = 1\n")
    replace("f", "rate = 1", "rate = 2")
    assert "new is already at line 2" in refusal("rate = 1", "rate = 2")
