"""What is found inside a result, with no screen."""

import json

import pytest

from gentui.reading.results import indented_text, read_result, summary_of, table_of, text_of
from gentui.reading.results.writing import json_text, searchable, unescaped

ROWS = '[{"title": "a", "score": 1.10}, {"title": "b", "score": 2}]'


def block(text, **extras):
    return {"type": "text", "text": text, **extras}


@pytest.mark.parametrize(
    ("sent", "notes"),
    [
        (ROWS, []),
        (json.dumps(ROWS), ["JSON encoded twice"]),
        (json.dumps(json.dumps(ROWS)), ["JSON encoded twice", "JSON encoded twice"]),
        (json.dumps([block(ROWS)]), ["content blocks"]),
        (json.dumps([{"text": ROWS}]), ["content blocks"]),
        (f'[{{"json": {ROWS}}}]', ["content blocks"]),
        (json.dumps({"content": [block(ROWS)]}), ["content blocks"]),
        (json.dumps([block('{"title": "a", "score": 1.10}'), block('{"title": "b", "score": 2}')]), ["content blocks"]),
        (json.dumps(json.dumps([block(ROWS)])), ["JSON encoded twice", "content blocks"]),
        (repr([block(ROWS)]), ["Python repr", "content blocks"]),
        (json.dumps(repr([block(ROWS)])), ["a JSON string", "Python repr", "content blocks"]),
    ],
)
def test_the_same_rows_are_found_in_each_wrapper(sent, notes):
    result = read_result(sent)
    assert (json_text(result.value), result.notes, result.beside) == (ROWS, notes, ())
    assert summary_of(result.value) == "2 items: title, score"
    assert table_of(result.value).columns == ["title", "score"]


@pytest.mark.parametrize(
    "sent",
    [
        "[1.10, 1e400, -0, 1E5, 123456789012345678901234567890, NaN]",
        f"[{'9' * 5000}]",
        '{"a": 1, "a": "1", " a": "", "b": null}',
        '[{"text": "a post", "likes": 3}]',
        '[{"type": "text", "text": "a", "score": 1}]',
        '[{"text": "a", "text": "b"}]',
        '{"content": [{"text": "a"}], "content": []}',
        '{"content": [], "isError": true}',
        '[{"type": "text", "text": "a"}, {"type": "tool_use"}]',
        "[" * 100 + "]" * 100,
    ],
    ids=lambda sent: sent[:40],
)
def test_data_is_kept_as_it_was_written(sent):
    result = read_result(sent)
    assert (json_text(result.value), result.wrappers) == (sent, ())
    assert "".join(indented_text(result.value).split()) == "".join(sent.split())


@pytest.mark.parametrize(
    "sent",
    [
        "",
        "[ERROR] no such file",
        "[ERROR]",
        " 42",
        '{"a": 1,}',
        '{"a": True}',
        "[1, 2] # and more",
        "{'a': 1.10}",
        "['a' 'b']",
        "[1 + 1]",
        "{**others}",
        '{"a": 1} {"a": 2}',
        "[" * 101 + "]" * 101,
        "[" * 100_000,
        repr(["a"] * 30_000),
    ],
    ids=lambda sent: sent[:30],
)
def test_what_is_in_doubt_stays_text(sent):
    result = read_result(sent)
    assert (result.value, result.wrappers) == (sent, ())


def test_all_that_comes_beside_content_blocks_is_kept():
    image = {"type": "image", "data": "x"}
    sent = {"content": [block("No", annotations={"priority": 1}), image], "isError": True, "structuredContent": {}}
    result = read_result(json.dumps(sent))
    assert (result.value, result.is_error) == ("No", True)
    assert {key: json_text(value) for key, value in result.beside} == {
        "isError": "true",
        "structuredContent": "{}",
        "content[0].annotations": '{"priority": 1}',
        "content[1]": json.dumps(image),
    }
    assert not read_result(json.dumps({**sent, "isError": "true"})).is_error


def test_a_repr_keeps_its_own_spellings():
    value = read_result("{1: None, '1': (True, Decimal('1.10')), 'd': Document(page='a\\nb')}").value
    assert json_text(value) == """{1: None, "1": (True, Decimal('1.10')), "d": Document(page="a\\nb")}"""


@pytest.mark.parametrize("text", ["1", "-1.5e3", "true", "None", "null", "", " a", "a ", '"a"', "[]", "{}", "(1, 2)"])
def test_a_string_that_could_pass_for_something_else_has_quotes(text):
    assert text_of(read_result(json.dumps([text, "a"])).value[0]) == f'"{text}"'


def test_a_table_is_a_list_of_flat_objects_or_the_only_one_in_an_object():
    table = table_of(read_result('{"query": "q", "images": [], "results": [{"a": null}, {"b": ["x"]}]}').value)
    assert (table.name, table.columns, table.rows) == ("results", ["a", "b"], [{"a": None}, {"b": ["x"]}])
    assert table.beside == (("query", "q"), ("images", []))
    for other in (
        "[]",
        "[{}]",
        '[{"a": {"b": 1}}]',
        '[{"a": 1}, 2]',
        '[{"a": 1, "a": 2}]',
        f'{{"a": {ROWS}, "b": {ROWS}}}',
    ):
        assert table_of(read_result(other).value) is None


def test_only_the_escapes_of_visible_letters_are_undone():
    assert unescaped(r'"\u6771\u4eac \ud83d\ude00 \\u6771 \u0022 \u202e\u00e9 \ud83d \u67') == (
        r'"東京 😀 \\u6771 \u0022 \u202eé \ud83d \u67'
    )


def test_a_search_sees_letters_however_often_they_were_encoded():
    text = "東京 😀"
    for _ in range(4):
        text = json.dumps([text])
        assert "東京 😀" in searchable(text)


def test_json_inside_a_value_on_one_line_shows_its_letters_and_other_text_keeps_its_backslashes():
    assert text_of([json.dumps(["東"]), r"\u6771"]) == r'["[\"東\"]", "\\u6771"]'
