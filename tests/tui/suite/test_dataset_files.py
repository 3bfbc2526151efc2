import csv
import io
import json
import random
from pathlib import Path

import pytest
import yaml

from gentui.suite.load import load_suite
from gentui.suite.model import Unquoted
from gentui_core import UsageError

TEST = "{say: {{question}}, expect: {state: {amount: {{amount}}}}}"
CLEAN = "id,question,amount\nA-1,Où est-il?,129.5\nA-2,Refund it,7\n"
MEANING = [("A-1", "Où est-il?", 129.5), ("A-2", "Refund it", 7)]


def load(content, name="rows.csv", turn=TEST):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    Path("s.yaml").write_text(f"tests:\n- name: it\n  cases: {name}\n  turns:\n  - {turn}\n")
    return load_suite(Path("s.yaml")).cases


def amount_of(case):
    amount = case.turns[0].expected("state")["amount"]
    return amount.value if isinstance(amount, Unquoted) else amount


def meaning(cases):
    return [(case.row.key, case.turns[0].say, amount_of(case)) for case in cases]


@pytest.mark.parametrize(
    ("content", "numbers"),
    [
        (CLEAN.rstrip(), [2, 3]),
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), [2, 3]),
        (CLEAN.replace("\n", "\r"), [2, 3]),
        (CLEAN.replace(",", "\t"), [2, 3]),
        (CLEAN.replace(",", ";").replace(".", ","), [2, 3]),
        ("\ufeffsep=;\r\n" + CLEAN.replace(",", ";"), [2, 3]),
        (";;\n\n" + CLEAN.replace(",", ";").replace("A-2", ";;;\nA-2") + " \n;;\n", [4, 6]),
        (' ID , "Question",AMOUNT\u00a0\nA-1, "Où est-il?", 129.5 ,\nA-2,Refund it,7,\n', [2, 3]),
        (",id,question,amount,,\n0,A-1,Où est-il?,129.5,,\n1,A-2,Refund it,7,,\n", [2, 3]),
        ('id;question;amount;notes, if any, or not, at all\nA-1;Où est-il?;129.5;"a\nb"\nA-2;Refund it;7;\n', [2, 3]),
        (CLEAN.replace("amount", "amount,notes"), [2, 3]),
    ],
)
def test_a_table_as_spreadsheets_save_it(content, numbers):
    cases = load(content)
    assert meaning(cases) == MEANING
    assert [case.row.number for case in cases] == numbers


OBJECTS = [{"id": id, "Question": question, "amount": amount} for id, question, amount in MEANING]


@pytest.mark.parametrize(
    ("name", "content", "numbers"),
    [
        ("rows.jsonl", "\ufeff" + "\r\n\r\n".join(map(json.dumps, OBJECTS)), [1, 3]),
        ("rows.JSON", json.dumps(OBJECTS, indent=2), [2, 7]),
        ("rows.json", json.dumps(OBJECTS), [1, 2]),
        ("rows.yml", "# rows\n" + yaml.dump(OBJECTS), [2, 5]),
    ],
)
def test_rows_that_are_objects(name, content, numbers):
    cases = load(content, name)
    assert meaning(cases) == MEANING
    assert [case.row.number for case in cases] == numbers


def test_a_comma_in_the_only_column_is_text():
    cases = load('question\nHello, you; two\n"Well, ""yes"""\n,,\n', turn="say: {{question}}")
    assert [case.turns[0].say for case in cases] == ["Hello, you; two", 'Well, "yes"']


@pytest.mark.parametrize(
    ("separator", "cells", "amounts"),
    [
        (";", ["1,234", "0,5", "1.234", "1.234,50", "-1 234,5"], [1.234, 0.5, 1234, 1234.5, -1234.5]),
        (";", ["1.234", "0.5"], [1.234, 0.5]),
        (",", ['"1,234"', '"1,234.50"'], [1234, 1234.5]),
        (",", ["1.234", "1E-05", "007", "12E999", "1.2.3", "$5"], [1.234, 1e-5, "007", "12E999", "1.2.3", "$5"]),
    ],
)
def test_numbers_as_spreadsheets_write_them(separator, cells, amounts):
    lines = [f"question{separator}amount", *(f"hi{separator}{cell}" for cell in cells)]
    assert [amount_of(case) for case in load("\n".join(lines))] == amounts


@pytest.mark.parametrize(
    ("name", "content", "says"),
    [
        ("a.csv", "questoin,amount\nhi,1", ["s.yaml:5:11: a.csv has no column", "questoin, amount", "{{questoin}}?"]),
        ("a.csv", f"Refunds\n\n{CLEAN}", ["If row 3 is the header"]),
        ("a.csv", f"Refunds,,\n{CLEAN}", ["If row 2 is the header"]),
        ("a.csv", "amount,question,notes\n1,hi,\n2,hi, you,", ["row 3: it has 4 cells"]),
        ("a.csv", "question,amount\n,\n", ["s.yaml:3:10: a.csv has no rows", "question, amount"]),
        ("a.csv", "", ["has no rows"]),
        ("a.csv", "question,amount, Amount\nhi,1,2", ["a.csv, row 1: two columns are called Amount"]),
        ("a.csv", "question,amount\nhi, you,1", ["row 2: it has 3 cells, but the header has 2", "double quotes"]),
        ("a.csv", "question,amount\nhi,1\nho", ["row 3: there is no cell for amount", "s.yaml:5:"]),
        ("a.csv", 'question,amount\n"a\nb",1\n"hi,1\nho,2\n', ["row 3: a quote is not closed"]),
        ("a.csv", 'question,amount\n"hi,1\n"ho",2\n', ["row 2: a quote is not closed"]),
        ("a.csv", CLEAN + CLEAN, ["row 4: it repeats the header"]),
        ("a.csv", "question;amount\nhi;1.234", ["row 2, column amount", "Write 1234 or 1.2340"]),
        ("a.csv", 'question,amount\nhi,"1,234"', ["thousands separator"]),
        ("a.csv", CLEAN.encode("cp1252"), ["not UTF-8", "CSV UTF-8"]),
        ("a.csv", "question\nhi".encode("utf-16-le"), ["not UTF-8"]),
        ("a.xlsx", "", ["save as CSV"]),
        ("a.jsonl", '{"question": "hi", "amount": 1}\n{"question": "ho"}', ["row 2: there is no cell for amount"]),
        ("a.jsonl", '{"question": "hi"}\n\n{"question": hi}', ["a.jsonl, row 3 is not valid JSON", "at column 14"]),
        ("a.jsonl", '{"amount": NaN}', ["not a number"]),
        ("a.json", '["hi"]', ["must be an object"]),
        ("a.yaml", "question: hi", ["a.yaml:1:1: the rows must be a list"]),
        ("a.yaml", "[" * 100_000, ["a.yaml:1:501: this is nested too deeply"]),
        ("a.yaml", "- question: order #42", ["a.yaml:1:13", "from the # on"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_a_mistake_in_a_file_names_its_cause(name, content, says):
    with pytest.raises(UsageError) as mistake:
        load(content, name)
    for part in says:
        assert part in str(mistake.value)


@pytest.mark.parametrize(
    ("make", "says"),
    [
        (lambda: "question\n" + "x\n" * 50_001, "more than 50,000 rows"),
        (lambda: "x" * (20 * 2**20 + 1), "larger than 20 MB"),
        (lambda: ",".join(map(str, range(1001))), "more than 1,000 columns"),
        (lambda: "question\n" + "x" * 131_073, "longer than 131,072 characters"),
    ],
)
def test_a_file_past_a_limit(make, says):
    with pytest.raises(UsageError, match=says):
        load(make())


PIECES = [*",;\t|\"'\n\\#:@*&![]{}é😀\u2028", " ", "{{a}}", "{{{{", "word", "1", "no", ".*"]


def random_rows(rng):
    columns = ["a", "b", "c"][: rng.randint(1, 3)]
    rows = []
    for _ in range(rng.randint(1, 4)):
        rows.append({column: f"<{''.join(rng.choices(PIECES, k=rng.randrange(6)))}>" for column in columns})
    return rows


def saved(rows, rng):
    """Return a name and a text for the rows, in one of the forms that programs write."""
    name = rng.choice(["rows.csv", "rows.csv", "rows.jsonl", "rows.json", "rows.yaml"])
    if name == "rows.jsonl":
        return name, "\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
    if name != "rows.csv":
        return name, json.dumps(rows, indent=rng.choice([None, 1]))
    file = io.StringIO()
    quoting = rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
    writer = csv.DictWriter(file, rows[0], delimiter=rng.choice(",;\t"), quoting=quoting)
    writer.writeheader()
    writer.writerows(rows)
    return name, rng.choice(["", "\ufeff"]) + file.getvalue()


def test_any_cell_arrives_as_it_was_written():
    rng = random.Random(16)
    for _ in range(200):
        rows = random_rows(rng)
        name, text = saved(rows, rng)
        cases = load(text, name, "{say: {{a}}, props: {a: {{a}}}, expect: {matches: '^{{a}}$'}}")
        assert [case.row.cells for case in cases] == rows, text
        for case, row in zip(cases, rows, strict=True):
            (turn,) = case.turns
            assert turn.say == turn.inputs.props["a"] == row["a"]
            assert turn.expected("matches").search(row["a"])
            assert not turn.expected("matches").search("<other>")


def test_a_damaged_file_is_read_or_refused_but_never_crashes():
    rng = random.Random(17)
    refused = 0
    for _ in range(200):
        name, text = saved(random_rows(rng), rng)
        at = rng.randrange(len(text))
        try:
            load(text[:at] + rng.choice(PIECES) + text[at + rng.randrange(4) :], name, "say: {{a}}")
        except UsageError as error:
            refused += 1
            assert name in str(error)
    assert 50 < refused < 200
