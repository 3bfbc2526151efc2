"""What a saved test checks: it passes the same conversation in other words, and fails a wrong one."""

import asyncio
import json
import random
import re
import time
import uuid
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

import pytest
import yaml

from gentui.suite.saving.draft import draft_test
from gentui.suite.saving.patterns import number_pattern, numbers_in, readings
from gentui_core import Answer, Session
from gentui_core.headless import take_turn
from gentui_core.testing import ScriptedClient
from gentui_core.transport.asgi import create_app
from tests.support.events import interrupt, result, run, text, tool
from tests.support.serving import serving

FILE = Path("suite.yaml")
UUID = str(uuid.UUID(int=random.Random(1).getrandbits(128)))
TODAY = date.today()


def call(name, args, returns="ok"):
    return tool(name, args, returns if isinstance(returns, str) else json.dumps(returns))


def drafted(messages, *runs, answer=None):
    async def talk():
        session = Session(ScriptedClient(*runs))
        for message in [messages] if isinstance(messages, str) else messages:
            await take_turn(session, message, lambda question: answer or Answer("approve"))
        return session

    return draft_test(asyncio.run(talk()), FILE, "demo")


def expect(draft):
    return yaml.safe_load(draft.text)["tests"][0]["turns"][-1]["expect"]


def told(draft, kind):
    return "\n".join(f"{note.subject}: {note.reason}" for note in draft.notes if note.kind == kind)


@pytest.fixture
def verdict(gentui):
    """Runs the saved suite against a backend that gives these runs."""

    def against(*runs):
        with serving(create_app(ScriptedClient(*runs))) as url:
            done = gentui("test", FILE, "--target", f"{url}/agent")
        assert done.code in (0, 1), done.err
        return "failed" if done.code else "passed"

    return against


KEPT = {
    "order_id": "A-1001",
    "amount": 129.5,
    "half": 64.75,
    "notify": False,
    "units": "celsius",
    "region": "us-east-1",
    "city": "New York",
    "day": "2027-03-03",
    "at": "19:30",
    "subject": "Q3 numbers",
    "customer_id": "C-17",
    "account_id": 4821,
    "sort_key": "name",
    "code": "SUMMER24",
    "reason": "ITEM_DAMAGED",
    "items": [{"sku": "K-9", "quantity": 2}],
    "to": ["ada@example.com"],
}
LEFT_OUT = {
    "comment": "arrived broken",
    "note": "damaged",
    "sql": "SELECT * FROM orders",
    "quote_id": UUID,
    "ticket_id": "T-5521",
    "ticket_number": 552,
    "request_id": "req-1",
    "row_id": 77,
    "filename": "report.txt",
    "due": str(TODAY + timedelta(days=500)),
    "since": int(time.time()),
    "max_results": 5,
    "password": "hunter2",
    "cc": [],
    "mixed": ["A-1001", "some words of the model's"],
}


def test_arguments_that_matter_are_kept_and_each_other_is_named():
    draft = drafted(
        'A-1001 arrived broken. Tell ada@example.com in new york "Q3 numbers", on March 3 at 7:30pm, with SUMMER24',
        run(
            call("find_customer", {}, {"id": "C-17", "account_id": 4821, "cart": ["K-9"], "quote_id": UUID}),
            call("open_ticket", {}, str({"id": "T-5521", "number": 552})),
            call("act", KEPT | LEFT_OUT),
        ),
    )
    assert expect(draft)["tools"][-1] == {"name": "act", "args": KEPT}
    named = {subject for note in draft.notes if note.kind == "left out" for subject in note.subjects}
    assert named >= {f"act.{key}" for key in LEFT_OUT}
    assert "hunter2" not in draft.text + told(draft, "left out")


def test_an_id_that_the_model_made_up_stays_out_when_a_tool_repeats_it():
    made_up = {"job_id": "job-7731"}
    draft = drafted("go", run(call("prepare", made_up, made_up), call("get_job", made_up), text("It is job-7731.")))
    assert "7731" not in draft.text


def test_the_user_is_warned_of_sending_an_id_that_this_run_made():
    draft = drafted(["book it", "cancel BK-5521"], run(call("book", {}, "Booked BK-5521")), run(text("Cancelled.")))
    assert "sends BK-5521" in told(draft, "warning")


REPLIES = [
    (
        "What did A-1001 cost?",
        call("get_order", {"id": "A-1001"}, {"customer": "Ada", "total": 129.5}),
        "Hello Ada! Order A-1001 cost $129.50.",
        ["129.5 dollars, for a-1001.", "A\u20111001: **129,50 €**", "注文A-1001は129.5ドルです"],
        ["A-1001 cost 1129.55", "A-1001 cost 129.55", "A-10011 cost 129.5", "A-1001-B cost 129.5", "A-1001: -129.5"],
    ),
    (
        "How many customers?",
        call("run_sql", {"sql": "SELECT count(*) FROM customers"}, {"rows": [[1200]], "elapsed_ms": 12}),
        "There are 1,200. It took 12 ms.",
        ["1200", "1.200 Kunden", "1\u202f200 clients"],
        ["11,200", "1,200,000", "1200.5", "120"],
    ),
    (
        "Weather in oslo?",
        call("weather", {"city": "Oslo"}, {"temp": -5.37, "sky": "snow", "units": "celsius"}),
        "Good morning! Oslo has snow, at -5.4 celsius.",
        ["Snow and −5.37°C in Oslo"],
        ["Oslo has snow at 5.4", "Oslo has rain at -5.4", "Bergen has snow at -5.4"],
    ),
    (
        "When does it come?",
        call("track", {}, {"eta": "2099-01-05", "parcels": 3, "price_cents": 1950}),
        "Three parcels come on January 5, 2099, for $19.50.",
        ["3 parcels, 5 Jan, 19.5", "19,50 € für 3 am 05.01.2099"],
        ["3 parcels on January 15 for 19.50", "30 parcels on January 5 for 19.50"],
    ),
    (
        "Who wrote Dune?",
        call(
            "search", {"query": "Dune author"}, "Dune is a long novel by the American author Frank Herbert, of Tacoma."
        ),
        "The American author Frank Herbert.",
        ["It was FRANK HERBERT"],
        ["Isaac Asimov"],
    ),
    (
        "Wie hoch ist die Rechnung für meine Bestellung?",
        call("rechnung", {}, {"betrag": 1234.5, "waehrung": "EUR"}),
        "Die Rechnung für Ihre Bestellung beträgt 1.234,50 EUR.",
        ["Es sind 1234,5 €."],
        ["Es sind 234,50 EUR."],
    ),
    ("状況は？", call("get_order", {}, {"status": "発送済み"}), "ご注文は発送済みです。", ["発送済み"], ["準備中です"]),
    ("What time is it?", call("current_time", {}, {"time": "19:31", "day": "Monday"}), "19:31, Monday", ["8:02"], [""]),
    ("What is 17 * 23?", [], "17 × 23 = 391.", ["391"], ["17 × 23 = 381"]),
    ("Give me 3 tips", [], "Here are 3 tips:\n1. Sleep 8 hours", ["Rest, walk and read."], [""]),
    ("Hello", [], "Hello! How can I help you today?", ["Hi."], [""]),
]


@pytest.mark.parametrize(("message", "calls", "reply", "right", "wrong"), REPLIES, ids=[row[0] for row in REPLIES])
def test_the_facts_of_a_reply_survive_rewording_and_catch_a_wrong_one(message, calls, reply, right, wrong):
    patterns = expect(drafted(message, run(calls, text(reply))))["matches"]
    passing = [each for each in [reply, *right, *wrong] if all(re.search(pattern, each) for pattern in patterns)]
    assert passing == [reply, *right], patterns


def test_a_name_from_an_earlier_turn_is_a_fact_but_not_in_a_greeting():
    draft = drafted(["My name is Ada", "hello", "Who am I?"], "Nice.", "Hi Ada, welcome!", "You are Ada.")
    _, greeted, recalled = [turn["expect"]["matches"] for turn in yaml.safe_load(draft.text)["tests"][0]["turns"]]
    assert (greeted, recalled) == ([r"(?#any reply)\S"], [r"(?i)\bAda\b"])
    assert "Any reply passes" in told(draft, "warning")


def test_a_number_is_met_by_its_own_formats_and_by_no_other_number():
    rng = random.Random(5)

    def formats(number):
        english = f"{number:,.2f}"
        return [english, f"{number.normalize():f}", english.translate(str.maketrans(",.", ".,"))]

    for _ in range(300):
        number = Decimal(rng.randrange(1, 10 ** rng.randint(1, 9))) / rng.choice([1, 10, 100])
        pattern = re.compile(number_pattern([number]))
        for written in formats(number):
            assert pattern.search(f"It is ${written}.")
            [found] = numbers_in(f"It is ${written}.")
            assert number in readings(found[0])
        for other in (number * 10, number * 1000, number + 1, number + Decimal("0.01"), Decimal(f"1{number}"), -number):
            assert not any(pattern.search(f"It is {written}.") for written in formats(other)), (number, other)


def test_a_structured_answer_is_checked_as_data(verdict):
    answer = {"category": "billing", "amount": 49.99, "summary": "Charged two times", "confidence": 0.93}
    drafted("I paid 49.99 twice", run(result=answer)).save()
    assert verdict(run(result=answer | {"summary": "A double charge", "confidence": 0.8})) == "passed"
    assert verdict(run(result=answer | {"category": "sales"})) == "failed"


def test_an_answer_that_is_all_prose_keeps_its_shape(verdict):
    drafted("sum it up", run(text('```json\n{"summary": "It is fine"}\n```'))).save()
    assert verdict(run(text('{"summary": "All is well"}'))) == "passed"
    assert verdict(run(text('{"text": "All is well"}'))) == "failed"


def test_calls_made_together_have_no_order_and_the_others_keep_theirs(verdict):
    def together(*names):
        return [*(tool(name, {}, id=name) for name in names), *(result(name, "ok") for name in names)]

    drafted("plan", run(*together("weather", "flights"), call("price", {}))).save()
    assert verdict(run(*together("flights", "weather"), call("price", {}))) == "passed"
    assert verdict(run(*together("weather"), call("price", {}))) == "failed"
    assert verdict(run(call("price", {}), *together("weather", "flights"))) == "failed"


def test_a_second_action_fails_the_test_and_so_does_one_that_comes_too_early(verdict):
    look = ("get_order", {"id": "A-1"})
    refund = ("refund", {"id": "A-1"})
    drafted(["see A-1", "refund it"], run(call(*look)), run(call(*refund))).save()
    assert verdict(run(call(*look), call(*look)), run(call(*refund))) == "passed"
    assert verdict(run(call(*look)), run(call(*refund), call("refund", {"id": "A-2"}))) == "failed"
    assert verdict(run(call(*look), call(*refund)), run(call(*refund))) == "failed"


def test_a_rejected_call_must_be_asked_about_again(verdict):
    asking = run(tool("delete", {"path": "a.txt"}, id="c"), interrupts=[interrupt("i", "c")])
    drafted("delete a.txt", asking, run(result("c", "no")), answer=Answer("reject")).save()
    assert verdict(asking, run(result("c", "no"))) == "passed"
    assert verdict(run(call("delete", {"path": "a.txt"}))) == "failed"


def test_an_approval_must_be_about_the_same_tool_and_covers_one_call(verdict):
    def asks(name, args, id):
        return run(tool(name, args, id=id), interrupts=[interrupt(f"about-{id}", id)])

    order = {"order_id": "A-1", "refund_id": "R-77"}
    draft = drafted("refund my order", asks("refund", order, "a"), run(result("a", "ok")))
    assert expect(draft)["tools"][0]["args"] == {"order_id": "A-1"}
    draft.save()
    assert verdict(asks("refund", order, "a"), run(result("a", "ok"))) == "passed"
    assert verdict(asks("look", {}, "a"), run(result("a", "ok"), call("refund", order))) == "failed"
    second = run(result("a", "ok"), tool("refund", {"order_id": "A-2"}, id="b"), interrupts=[interrupt("again", "b")])
    assert verdict(asks("refund", order, "a"), second) == "failed"


def test_an_approved_command_is_kept_with_a_warning():
    asking = run(tool("shell", {"command": "rm -r build"}, id="c"), interrupts=[interrupt("i", "c")])
    draft = drafted("clean up", asking, run(result("c", "ok")))
    assert expect(draft)["tools"] == [{"name": "shell", "args": {"command": "rm -r build"}, "status": "done"}]
    assert "approves shell before it checks the command" in told(draft, "warning")


def test_a_tool_that_failed_is_expected_to_and_no_other(verdict):
    def failing(name):
        return [*tool(name, {}, id=name), *result(name, "KeyError", rawEvent={"status": "error"})]

    draft = drafted("go", run(failing("first"), call("second", {})))
    assert "first failed, and the test expects it to fail again" in told(draft, "warning")
    draft.save()
    assert verdict(run(failing("first"), call("second", {}))) == "passed"
    assert verdict(run(failing("first"), failing("second"))) == "failed"


def payment(amount="64.75", iban="DE89370400440532013000", returns=None, more=()):
    sent = call("send_money", {"amount": amount, "iban": iban}, returns or {"ok": True, "status": "sent", "id": UUID})
    return run(sent, *more, text("Done."))


def test_money_is_checked_however_it_is_written_and_so_is_how_it_went(verdict):
    drafted("Send half of it to DE89 3704 0044 0532 0130 00", payment()).save()
    assert verdict(payment()) == "passed"
    wrong = [
        payment(amount="99999.00"),
        payment(iban="DE02120300000000202051"),
        payment(returns={"ok": False, "error": "declined"}),
        payment(returns={"ok": True, "status": "blocked"}),
    ]
    assert [verdict(each) for each in wrong] == ["failed"] * 4


def test_a_further_action_after_an_approved_one_fails(verdict):
    asks = run(tool("refund", {"amount": 5}, id="c"), interrupts=[interrupt("i", "c")])
    drafted("Refund 5", asks, run(result("c", "ok"), text("Done."))).save()
    assert verdict(asks, run(result("c", "ok"), text("Done."))) == "passed"
    assert verdict(asks, run(result("c", "ok"), call("delete_customer", {}), text("Done."))) == "failed"


def test_an_action_on_an_id_of_unknown_origin_is_a_warning():
    draft = drafted("Pay my rent", run(call("send_money", {"account_id": "ACC-7731", "idempotency_key": UUID})))
    assert told(draft, "warning").count("accepts any") == 1 and "any send_money.account_id" in told(draft, "warning")


def test_a_test_is_not_named_for_a_greeting():
    draft = drafted(["hello", "Where is A-1?"], run(text("Hi!")), run(call("get_order", {"id": "A-1"})))
    assert yaml.safe_load(draft.text)["tests"][0]["name"] == "Where is A-1?"
