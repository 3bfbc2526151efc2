import json
import re
from pathlib import Path
from textwrap import dedent, indent

import pytest

from gentui.suite.load import load_suite
from gentui.suite.model import Unquoted
from gentui_core import UsageError
from gentui_core.approvals.answer import Answer


def write(test, rows):
    """Write a suite of one test. Its rows are a CSV text, or else a list that is saved as JSONL."""
    name = "rows.csv"
    if not isinstance(rows, str):
        name = "rows.jsonl"
        rows = "\n".join(map(json.dumps, rows))
    Path(name).write_text(rows, "utf-8")
    test = dedent(test).strip()
    if not test.startswith("name:"):
        test = f"name: it\n{test}"
    Path("s.yaml").write_text(f"tests:\n- cases: {name}\n{indent(test, '  ')}\n", "utf-8")
    return Path("s.yaml")


def load(test, rows):
    return load_suite(write(test, rows)).cases


def turn(keys, rows):
    return load(f"turns:\n- say: hi\n  {keys}", rows)[0].turns[0]


def load_text(text):
    Path("s.yaml").write_text(dedent(text), "utf-8")
    return load_suite(Path("s.yaml")).cases


def test_the_example_in_the_docs(gentui):
    page = (Path(__file__).parents[3] / "docs/guides/datasets.md").read_text("utf-8")
    rows, suite = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)[:2]
    Path("weather.csv").write_text(rows)
    Path("suite.yaml").write_text(suite)
    result = gentui("test", "suite.yaml", "-k", "row 3:")
    assert result.code == 0 and "1 passed" in result.out, result.out + result.err


def test_only_the_wrong_row_fails_and_the_results_name_it(gentui, agent):
    test = """
        turns:
        - say: 'work [["pay", {"amount": {{paid}}, "fast": true}]]'
          expect:
            tools: [{name: pay, args: {amount: {{amount}}, fast: {{fast}}}}]
    """
    suite = write(test, "id;paid;amount;fast\nA-1;129.5;129,50;TRUE\n;;;\nA-2;99999;7;TRUE\n")
    result = gentui("test", suite, "--target", agent.url, "--json", "out.json")
    tests = json.loads(Path("out.json").read_text())["tests"]
    assert result.code == 1 and "it [row 4: A-2]" in result.out
    assert [(test["row"]["number"], test["status"]) for test in tests] == [(2, "passed"), (4, "failed")]


def test_a_mistake_in_the_last_row_stops_the_run_before_it_starts(gentui, agent):
    suite = write("turns: {say: delete a, answer: '{{decision}}'}", "decision\napprove\nrejcet\n")
    result = gentui("test", suite, "--target", agent.url)
    assert result.code == 2 and "rows.csv, row 3, column decision" in result.err
    assert not agent.inputs


def test_a_placeholder_works_in_any_text():
    Path("a.txt").write_text("hello")
    test = """
        name: greets {{ Who }}
        ui_tools: {{flag}}
        context: { {{who}}: {{n}} times}
        state: {names: [{{who}}, {{WHO}}]}
        attach: {{file}}
        user: {goal: {{who}} wants {{n}}, max_turns: {{n}}}
        answer: {reject: not {{who}}}
        expect:
          asked: "{{flag}}"
          max_cost: {{cost}}
          max_seconds: "{{cost}}"
          max_tokens: {{n}}
          judge: |
            It names {{who}}
    """
    (case,) = load(test, "who;n;flag;file;cost\nAda;3;TRUE;a.txt;0,05")
    (one,) = case.turns
    assert (case.name, case.base_name, case.ui_tools) == ("greets Ada [row 2]", "greets {{ Who }}", True)
    assert (case.user.goal, case.user.max_turns) == ("Ada wants 3", 3)
    assert (one.inputs.context, one.inputs.state) == ({"Ada": "3 times"}, {"names": ["Ada", "Ada"]})
    assert [file.name for file in one.inputs.attachments] == ["a.txt"]
    assert one.answer == Answer("reject", "not Ada")
    assert [expectation.value for expectation in one.expect] == [True, 0.05, 0.05, 3, "It names Ada"]


def test_literal_braces():
    cases = load_text("""
        context: {suite: '{{a}}'}
        tests:
        - name: with cases
          cases: [{a: '{{b}}', b: x}]
          turns: {say: '{{{{a}}}} {{{a}}} {{{{ {"k": {"n": 1}}'}
        - name: without
          turns:
          - say: fill in {{a}} and {{{{b}}}}
    """)
    assert cases[0].turns[0].inputs.context == {"suite": "{{a}}"}
    assert [case.turns[0].say for case in cases] == ['{{a}} {{{b}}} {{ {"k": {"n": 1}}', "fill in {{a}} and {{{{b}}}}"]


def test_braces_in_quotes_do_not_hide_those_that_end_a_mapping():
    (case,) = load_text("""tests: {name: it, turns: {say: "{{", props: {a: '{{'}}}""")
    assert (case.turns[0].say, case.turns[0].inputs.props) == ("{{", {"a": "{{"})


def test_a_bare_placeholder_needs_cases():
    with pytest.raises(UsageError, match="Only a test with cases"):
        load_text("tests: {name: it, turns: {say: {{question}}}}")


@pytest.mark.parametrize(
    ("cell", "compared", "sent"),
    [
        ("129.50", Unquoted("129.50", 129.5), 129.5),
        ("FALSE", Unquoted("FALSE", False), False),
        ("Null", Unquoted("Null", None), "Null"),
        ("007", "007", "007"),
        ("[a]", "[a]", "[a]"),
        ("@a.json", "@a.json", "@a.json"),
    ],
)
def test_a_csv_cell_as_a_whole_value(cell, compared, sent):
    one = turn("props: {a: {{a}}}\n  expect: {state: {a: '{{a}}'}}", f"a\n{cell}")
    assert one.expected("state") == {"a": compared}
    assert json.dumps(one.inputs.props) == json.dumps({"a": sent})


def test_quotes_send_a_csv_cell_as_text():
    one = turn("props: {zip: '{{zip}}', land: '{{land}}', note: {{note}}}", "zip,land,note\n12345,NO,")
    assert one.inputs.props == {"zip": "12345", "land": "NO", "note": ""}


@pytest.mark.parametrize("value", ["12", "no", "", 1e-7, False, None, [], [1, "2"], {"a": {"b": "{{a}}", "c": None}}])
def test_a_json_cell_keeps_its_type(value):
    one = turn("props: {a: '{{a}}'}\n  expect: {state: {a: {{a}}}}", [{"a": value}])
    assert json.dumps(one.inputs.props) == json.dumps(one.expected("state")) == json.dumps({"a": value})


def test_lists_and_objects_stand_for_several_values():
    row = {"words": ["a", "b"], "args": {"n": 1}, "answers": ["approve", "Reject"]}
    one = turn("answers: {{answers}}\n  expect: {contains: {{words}}, tools: {name: t, args: {{args}}}}", [row])
    assert one.answers == [Answer("approve"), Answer("reject")]
    assert [expectation.value for expectation in one.expect[:2]] == ["a", "b"]
    assert one.expected("tools")[0].args == {"n": 1}


def test_a_yaml_cell_is_read_like_a_value_of_the_suite():
    (case,) = load_text("""
        tests:
        - name: it
          cases:
          - {price: 1.10, land: NO, zip: '12345', note: }
          turns: {say: {{price}} {{land}}{{note}}, props: {price: {{price}}, zip: {{zip}}}}
    """)
    assert case.name == "it [row 5: 1.10]"
    assert (case.turns[0].say, case.turns[0].inputs.props) == ("1.10 NO", {"price": 1.1, "zip": "12345"})
    assert case.row.cells == {"price": "1.10", "land": "NO", "zip": "12345", "note": None}


def test_a_cell_in_a_pattern_matches_only_itself():
    pattern = turn("expect: {matches: '^x{{a}}?$'}", "a\n1.5|(").expected("matches")
    assert [bool(pattern.search(text)) for text in ("x1.5|(", "x", "x1.5|", "x105|(")] == [True, True, False, False]


def test_a_cell_in_a_schema_is_no_pattern():
    keys = """expect:
    json:
      schema:
        properties: {pattern: {const: {{a}}}, id: {pattern: '^{{a}}$'}, n: {maximum: {{n}}}}
        patternProperties: {'^{{a}}$': false}
    """
    schema = turn(keys, "a,n\n.*,5").expected("json")
    assert schema.mismatch({"pattern": ".*", "id": ".*", "n": 5}) is None
    for answer in ({"pattern": "x"}, {"id": "x"}, {"n": 6}, {".*": 1}):
        assert schema.mismatch(answer)


def test_an_object_in_a_cell_is_never_a_schema():
    value = {"schema": {"type": "object"}}
    assert turn("expect: {json: {{a}}}", [{"a": value}]).expected("json") == value


@pytest.mark.parametrize(
    ("answer", "cell", "meant"),
    [
        ("'{{a}}'", " Reject ", Answer("reject")),
        ("{approved: {{a}}}", "FALSE", Answer("custom", {"approved": False})),
        ("{payload: '{{a}}'}", "Lisbon", Answer("custom", "Lisbon")),
        ("{edit: {path: {{a}}}}", "b.txt", Answer("edit", {"path": "b.txt"})),
    ],
)
def test_an_answer_from_a_cell(answer, cell, meant):
    assert turn(f"answer: {answer}", f"a\n{cell}").answer == meant


@pytest.mark.parametrize(
    ("keys", "cell", "says"),
    [
        ("answer: '{{a}}'", "rejcet", "not an answer"),
        ("answer: '{{a}}'", "0", "not an answer"),
        ("answer: '{{a}}!'", "reject", "not an answer"),
        ("answer: {{a}}", {"rejcet": "why"}, "not an answer"),
        ("answers: {{a}}", ["approve", "no"], "not an answer"),
        ("answer: { {{a}}: why}", "rejcet", "cannot come from a cell"),
        ("answer: {approved: {{a}}}", "flase", "not true, false or a number"),
        ("answer: {approved: '{{a}}'}", "FALSE", "may take any text for a yes"),
        ("answer: {payload: '{{a}}'}", "No", "may take any text for a yes"),
        ("answer: {approved: '{{a}}'}", "", "blank cell"),
        ("props: {vip: {{a}}}", "no", "a word or a boolean"),
        ("expect: {contains: 'Order {{a}}'}", "", "blank cell"),
        ("expect: {matches: '{{a}}'}", "", "blank cell"),
        ("expect: {not_tools: {name: pay, args: {id: {{a}}}}}", "", "blank cell"),
        ("expect: {judge: 'It says {{a}}'}", None, "blank cell"),
        ("expect: {not_contains: {{a}}}", None, "is empty"),
        ("expect: {not_contains: {{a}}}", [], "is empty"),
        ("expect: {contains_any: {{a}}}", ["x", " "], "is empty"),
        ("expect: {state: {{a}}}", {}, "keys to compare"),
        ("expect: {max_cost: {{a}}}", "cheap", "US dollars"),
        ("expect: {max_tokens: {{a}}}", "1.5", "whole number"),
        ("expect: {python: {{a}}}", "checks.py:f", "cannot come from a cell"),
        ("expect: {python: {{a}}}", ["checks.py:f"], "cannot come from a cell"),
        ("expect: {{a}}", {"contains": "x"}, "cannot come from a cell"),
        ("expect: { {{a}}: x}", "contains", "cannot come from a cell"),
        ("expect: {json: {schema: {{a}}}}", "@a.json", "cannot come from a cell"),
        ("expect: {json: {schema: {items: {{a}}}}}", {"pattern": "."}, "cannot come from a cell"),
        ("expect: {json: {schema: {$ref: {{a}}}}}", "#", "cannot come from a cell"),
        ("state: {{a}}", "@a.json", "cannot come from a cell"),
        ("attach: {{a}}", "../a.txt", "cannot attach a file outside"),
        ("attach: {{a}}", "~/a.txt", "cannot attach a file outside"),
        ("attach: files/{{a}}", "../a.txt", "cannot attach a file outside"),
        ("attach: {{a}}", "gone.txt", "gone.txt"),
    ],
)
def test_a_cell_that_cannot_be_used_is_named(keys, cell, says):
    rows = f"id,a\n1,{cell}" if isinstance(cell, str) else [{"a": cell}]
    with pytest.raises(UsageError) as mistake:
        turn(keys, rows)
    assert re.match(r"s.yaml:6:\d+: ", str(mistake.value))
    assert re.search(r"rows\.(csv, row 2|jsonl, row 1), column a\.", str(mistake.value))
    assert says in str(mistake.value)


@pytest.mark.parametrize(
    ("test", "says"),
    [
        ("target: {{a}}\nturns: {say: hi}", "target cannot come from a cell"),
        ("user: {goal: hi, target: 'openai://{{a}}'}\nexpect: {contains: x}", "target cannot come from a cell"),
        ("turns: {say: '{a}'}", "uses no column"),
        ("turns: {say: '{{a}} {{a}'}", "must be followed by a column's name"),
        ("turns: {say: {{a}}, state: &s {a: *s}}", "nested too deeply"),
    ],
)
def test_a_mistake_in_a_test_with_cases(test, says):
    with pytest.raises(UsageError, match=says):
        load(test, "a\ndemo")


def test_a_row_keeps_its_key_when_the_file_is_rearranged():
    def keys(rows):
        return {case.turns[0].say: case.key for case in load("turns: {say: {{q}}}", rows)}

    assert keys("q,n\na,1\nb,2").items() <= keys("N;Q;notes\n3;c;new\n2;b;\n1;a;").items()
    assert keys("id,q\n7,old")["old"] == keys("id,q\n8,other\n7,new")["new"]
    assert keys("name,q\nAda,a\nAda,b")["b"] == keys("name,q\nAda,b\nAda,a")["b"]
    assert len({case.key for case in load("turns: {say: {{q}}}", "q\na\na")}) == 2


def test_the_limit_on_aliases_counts_a_test_once(monkeypatch):
    monkeypatch.setattr("gentui.suite.nodes.MAX_VALUES", 100)
    test = "turns: [&turn {say: {{q}}, expect: {contains: [a, b]}}, *turn]"
    assert len(load(test, "q\n" + "hi\n" * 200)) == 200
    with pytest.raises(UsageError, match="aliases expand"):
        load(test.replace("*turn", "*turn, " * 20), "q\nhi")


def test_a_large_test_with_many_rows_is_refused():
    with pytest.raises(UsageError, match="5,000,000 values"):
        load(f"turns: {{say: {{{{q}}}}, state: {{a: {[1] * 2500}}}}}", "q\n" + "hi\n" * 2000)
