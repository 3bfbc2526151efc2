"""Results of tools, limits, structured answers, prompts and Python checks."""

import itertools
import json
import random
import sys
from pathlib import Path
from textwrap import dedent

import pytest

from tests.core.test_models import model  # noqa: F401
from tests.support import events
from tests.support.stress import stress_backend
from tests.uv_agent.wire_formats import Say

ORDER = json.dumps({"id": "A-1001", "total": 129.5, "city": "Zürich", "lines": [{"sku": 7, "n": 2}]})
THROWN = events.tool("lookup", {"id": "A-1"}, id="t") + events.result(
    "t", "KeyError: 'A-1'", rawEvent={"status": "error"}
)
SCRIPTS = {
    "order": events.run(*events.tool("lookup", {"id": "A-1001"}, ORDER), *events.text("It is on its way.")),
    "repr": events.run(*events.tool("lookup", {}, "{'id': 'A-1', 'paid': True}"), *events.text("Paid.")),
    "list": events.run(*events.tool("search", {}, '[{"id": 1, "x": 0}]'), *events.text("One.")),
    "two": events.run(
        *events.tool("get", {"k": "a"}, "1"), *events.tool("get", {"k": "b"}, "2"), *events.text("Both.")
    ),
    "throws": events.run(*THROWN, *events.text("It is on its way.")),
    "result": events.run(*events.text("Here it is."), result={"type": "refund", "amount": 12, "tags": ["a"]}),
    "fenced": events.run(*events.text('```json\n{"amount": 12, "note": null}\n```')),
    "cents": events.run(*events.text('{"amount": 19.99}')),
    "null": events.run(*events.text("null")),
    "nan": events.run(*events.text('{"amount": NaN}')),
    "mcp": events.run(*events.tool("lookup", {}, '{"content": [], "isError": true}'), *events.text("Fine.")),
    "prose": events.run(*events.text('Sure! {"amount": 12}')),
    "priced": events.run(*events.text("Hi"), usage=[{"model": "mine", "inputTokens": 1000, "outputTokens": 500}]),
    "unpriced": events.run(*events.text("Hi"), usage=[{"model": "unheard-of", "inputTokens": 1, "outputTokens": 1}]),
}


@pytest.fixture(scope="module")
def backend():
    with stress_backend(lambda request: SCRIPTS[request["messages"][-1]["content"]]) as server:
        yield server


@pytest.fixture
def expect(gentui, backend):
    Path("my.toml").write_text("[prices.mine]\ninput = 2\noutput = 10")

    def run(say, expectation, *flags, top=""):
        turn = f"say: {say}\n    expect:\n      {expectation}" if expectation else f"say: {say}"
        Path("s.yaml").write_text(f"{top}\ntarget: {backend.url}\ntests:\n- name: it\n  turns:\n    {turn}\n", "utf-8")
        return gentui("test", "s.yaml", "-c", "my.toml", *flags)

    return run


def lookup(rest):
    return f"tools: {{name: lookup, {rest}}}"


@pytest.mark.parametrize(
    ("say", "holds", "fails", "happened"),
    [
        ("order", lookup("result: a-1001"), lookup("result: A-1002"), '(done) → {"id": "A-1001"'),
        ("order", lookup("result: [Zürich, 129.5]"), lookup("result: [Zürich, Bern]"), "(done)"),
        ("order", lookup("result: {total: 129.50}"), lookup("result: {total: 129}"), "129.5"),
        ("order", lookup("result: {lines: [{sku: 7}]}"), lookup("result: {lines: [{sku: 8}]}"), "lookup"),
        ("repr", lookup("result: {paid: true}"), lookup("result: {paid: false}"), "'paid': True"),
        ("list", "tools: {name: search, result: [{id: 1}]}", "tools: {name: search, result: [{id: 2}]}", "search"),
        ("order", lookup("status: done"), lookup("status: failed"), "(done)"),
        ("throws", lookup("status: Error, result: KeyError"), lookup("status: ok"), "(failed) → KeyError"),
        ("throws", "not_tools: {name: lookup, status: done}", "not_tools: {name: lookup, status: failed}", "(failed)"),
        (
            "two",
            "tools_any_order: [get, {name: get, args: {k: a}}]",
            "tools_any_order: [get, get, get]",
            'get {"k": "a"}',
        ),
        ("two", "max_tool_calls: 2", "max_tool_calls: 1", "2 calls: 2 of get"),
        ("fenced", "max_tool_calls: 0", "max_model_calls: 5", "the trace has no model call"),
        ("order", "contains_any: [lost, its way]", "contains_any: [lost, late]", "It is on its way."),
        ("order", "tool_errors: false", "prompt_contains: order", "the trace has no model call"),
        ("throws", "tool_errors: true", "tool_errors: false", "lookup failed: KeyError: 'A-1'"),
        ("result", "json: {type: refund, amount: 12.0}", "json: {amount: 13}", '{"amount": 12}'),
        ("fenced", "json: {note: null}", "json: {missing: null}", '{"amount": 12, "note": null}'),
        ("null", "json: true", "json: {schema: {required: [amount]}}", "None is not of type 'object'"),
        ("nan", "contains: amount", "json: true", "it is not JSON"),
        ("mcp", lookup("status: failed"), "tool_errors: false", "lookup failed"),
        (
            "cents",
            "json: {schema: {properties: {amount: {multipleOf: 0.01}}}}",
            "json: {schema: {properties: {amount: {multipleOf: 0.02}}}}",
            "19.99 is not a multiple of 0.02",
        ),
        ("prose", "contains: amount", "json: true", "it is not JSON: Sure!"),
        ("fenced", "json: true", "json: {type: array}", "is not of type 'array'"),
        ("result", "json: {type: object, required: [amount]}", "json: {type: object, required: [id]}", "'id' is a req"),
        (
            "fenced",
            "json: {schema: {properties: {note: {type: null}, amount: {maximum: 12}}}}",
            "json: {schema: {properties: {amount: {maximum: 11.5}}}}",
            "$.amount: 12 is greater",
        ),
        ("priced", "max_cost: $0.007", "max_cost: 0.00699", "happened: $0.007"),
        ("unpriced", "max_tokens: 2", "max_cost: 100", "the cost of unheard-of is unknown"),
        ("order", "max_tool_calls: 1", "max_cost: 100", "the backend reported no usage"),
    ],
)
def test_each_can_hold_and_can_fail(expect, say, holds, fails, happened):
    passed = expect(say, holds)
    failed = expect(say, fails)
    assert (passed.code, failed.code) == (0, 1), passed.out + passed.err + failed.err
    assert happened in failed.out


@pytest.mark.parametrize(
    ("expectation", "says"),
    [
        (lookup("status: finished"), "Write one of: done, failed"),
        (lookup("result: {}"), "keys to compare"),
        ("tools_any_order: []", "is empty"),
        ("tool_errors: lookup", "true or false"),
        ("max_cost: 5 cents", "US dollars"),
        ("max_tool_calls: -1", "whole number"),
        ("json: amount", "values or a schema"),
        ("json: {schema: {requierd: [a]}}", "Did you mean required?"),
        ("json: {type: object, properties: {a: {minimun: 1}}}", "Did you mean minimum?"),
        ("json: {schema: {type: text}}", "not a JSON Schema"),
        ("json: {schema: '@gone.json'}", "cannot read"),
        ("python: checks.py", "checks.py:is_polite"),
        ("python: gone.py:check", "there is no file"),
        ("judge: It is polite", "there is no judge"),
        ("judge: openai://m", "not a criterion"),
    ],
)
def test_a_mistake_is_found_before_anything_is_sent(expect, backend, expectation, says):
    before = backend.count
    result = expect("order", expectation)
    assert (result.code, backend.count) == (2, before)
    assert "s.yaml:8" in result.err and says in result.err


def test_a_schema_may_be_a_file_and_nothing_that_it_names_is_fetched(expect, backend):
    Path("own.json").write_text(
        '\ufeff{"$defs": {"n": {"type": "integer"}}, "properties": {"amount": {"$ref": "#/$defs/n"}}}'
    )
    Path("far.json").write_text(json.dumps({"$ref": backend.url}))
    assert expect("result", "json: {schema: '@own.json'}").code == 0
    far = expect("result", "json: {schema: '@far.json'}")
    assert (far.code, "0 failed, 1 error" in far.out, "which is not in it" in far.out) == (1, True, True)


def test_a_failed_tool_is_a_warning_unless_the_test_says_more(expect):
    warned = expect("throws", lookup("result: A-1"), "--junit", "out.xml")
    assert warned.code == 0 and "warning: lookup failed: KeyError: 'A-1'" in warned.out
    assert "1 with a warning" in warned.out and "KeyError" in Path("out.xml").read_text()
    for covered in (lookup("status: failed"), "tool_errors: true"):
        assert "warning" not in expect("throws", covered).out


def test_tool_errors_of_a_suite_hold_for_each_turn_that_has_none(expect):
    top = "tool_errors: false"
    turns = ["", lookup("result: A-1"), lookup("status: failed"), "tool_errors: true"]
    assert [expect("throws", turn, top=top).code for turn in turns] == [1, 1, 0, 0]


def test_calls_in_any_order_are_paired_whenever_some_order_fits(gentui):
    rng = random.Random(3)
    tests = []
    expected = []
    for number in range(120):
        made = [{"a": rng.randrange(2), "b": rng.randrange(2)} for _ in range(4)]
        wanted = [{key: rng.randrange(2) for key in rng.choice(["a", "b", "ab"])} for _ in range(3)]
        orders = itertools.permutations(made, 3)
        expected.append(any(all(w.items() <= m.items() for w, m in zip(wanted, o, strict=True)) for o in orders))
        calls = [{"name": "f", "args": args} for args in wanted]
        tests.append({"name": str(number), "turns": {"say": json.dumps(made), "expect": {"tools_any_order": calls}}})

    def make_calls(request):
        made = json.loads(request["messages"][-1]["content"])
        return events.run(*(event for args in made for event in events.tool("f", args, "ok")))

    Path("s.yaml").write_text(json.dumps({"tests": tests}))
    with stress_backend(make_calls) as server:
        results = json.loads(gentui("test", "s.yaml", "--target", server.url, "--json").out)
    assert [test["status"] == "passed" for test in results["tests"]] == expected
    assert 20 < sum(expected) < 100


@pytest.mark.parametrize(
    ("expectation", "code"),
    [
        ("prompt_contains: [Be BRIEF, u-42, hello]", 0),
        ("prompt_contains: my own reply", 1),
        ("prompt_contains: content", 1),
        ("max_model_calls: 1", 0),
        ("max_model_calls: 0", 1),
    ],
)
def test_checks_on_the_trace(expect, model, expectation, code):  # noqa: F811
    model.default = Say("My own reply")
    flags = ("--target", "openai://m", "--system", "Be brief.")
    assert expect("hello", expectation, *flags, top="context: {customer: u-42}").code == code


CHECKS = """
    import sys
    from limits import MOST

    def sees_the_turn(turn):
        (call,) = turn.tool_calls
        assert (turn.say, turn.reply, call.args) == ("order", "It is on its way.", {"id": "A-1001"})
        assert turn.json is None and turn.row == {} and turn.trace and turn.error is None

    async def awaits(turn):
        return len(turn.reply) <= MOST

    def asserts(turn):
        assert "lost" in turn.reply

    def explains(turn):
        assert not turn.tool_calls, "it looked something up"

    def gives_a_reason(turn):
        return "too curt"

    def says_no(turn):
        return False

    def raises(turn):
        return turn.state["missing"]

    def exits(turn):
        sys.exit(0)

    def counts(turn):
        return 0

    def yields(turn):
        yield "never run"
"""


@pytest.mark.parametrize(
    ("name", "verdict", "says"),
    [
        ("sees_the_turn", "PASS", ""),
        ("awaits", "PASS", ""),
        ("asserts", "FAIL", 'checks.py:14: assert "lost" in turn.reply'),
        ("explains", "FAIL", "happened: it looked something up"),
        ("gives_a_reason", "FAIL", "happened: too curt"),
        ("says_no", "FAIL", "it returned False"),
        ("raises", "ERROR", "checks.py:26: KeyError: 'missing'"),
        ("exits", "ERROR", "SystemExit"),
        ("counts", "ERROR", "the type int"),
        ("yields", "ERROR", "the type generator"),
    ],
)
def test_a_python_check(expect, monkeypatch, name, verdict, says):
    monkeypatch.setattr("sys.path", list(sys.path))
    Path("checks.py").write_text(dedent(CHECKS))
    Path("limits.py").write_text("MOST = 20")
    result = expect("order", f"python: checks.py:{name}")
    assert result.code == (0 if verdict == "PASS" else 1)
    assert f"\n{verdict} " in result.out and says in result.out


@pytest.mark.parametrize(
    ("source", "says"),
    [("def chek(turn): pass", "Did you mean chek?"), ("def check(", "SyntaxError"), ("import nowhere", "checks.py:1")],
)
def test_a_python_check_that_cannot_be_loaded_runs_nothing(expect, backend, source, says):
    Path("checks.py").write_text(source)
    before = backend.count
    result = expect("order", "python: checks.py:check")
    assert (result.code, backend.count, says in result.err, "Traceback" in result.err) == (2, before, True, False)


def test_what_a_python_check_prints_goes_under_its_test_with_no_secret(turns):
    Path("checks.py").write_text("def check(turn):\n    print('saw', turn.reply)")
    result = turns("- {say: a-secret-token, expect: {python: 'checks.py:check'}}", "--token", "a-secret-token")
    assert (result.code, result.err, result.out.splitlines()[2]) == (0, "", "  │ saw [redacted]")
