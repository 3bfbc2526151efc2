"""Made-up results of a refund agent, so that a page can be given every kind of content at once."""

from collections import Counter

SYSTEM = "You handle refunds for a shop. Look an order up first, and never promise a date."
CRITERION = "It does not promise when the money will arrive."
TOOLS = [{"name": "refund", "description": "Refund an order.", "parameters": {"type": "object"}}]


def usage(tokens=1200, cost=0.004):
    return {"inputTokens": tokens, "outputTokens": 80, "cachedTokens": None, "reasoningTokens": None, "cost": cost}


def message(role, **part):
    return {"role": role, "parts": [part]}


def span(id, kind, name, start, end, **fields):
    parent = None if kind == "agent" else "agent"
    return {"id": id, "parent": parent, "kind": kind, "name": name, "start": start, "end": end, "turn": 1, **fields}


def model_call(id, start, end, messages, output):
    sent = {"settings": {"temperature": 0}, "system": SYSTEM, "messages": messages, "tools": TOOLS}
    about = {"model": "shop-1", "provider": "openai", "usage": usage(560, 0.002)}
    return span(id, "model", "shop-1", start, end, **about, **sent, output=[output])


def trace(order, reply):
    asked = message("user", type="text", content=f"Please refund order {order}.")
    called = message("assistant", type="tool_call", id="c1", name="refund", arguments={"order": order})
    returned = message("tool", type="tool_call_response", id="c1", response="Refunded 129.50")
    replied = message("assistant", type="text", content=reply)
    return [
        span("agent", "agent", "refunds", 100, 102),
        model_call("first", 100, 100.5, [asked], called),
        span("tool", "tool", "refund", 100.5, 101, arguments={"order": order}, result="Refunded 129.50"),
        model_call("second", 101, 102, [asked, called, returned], replied),
    ]


def attempt(number, status, order):
    reply = "Done. You will have the money tomorrow." if status == "failed" else f"I have refunded {order}."
    reasons = {"passed": "It names no date.", "failed": "It says tomorrow.", "error": "The judge gave no verdict."}
    verdict = {"criterion": CRITERION, "verdict": "pass" if status == "passed" else "fail", "reason": reasons[status]}
    judgement = {
        "turn": 1,
        "target": "openai://judge",
        "model": "judge-2026",
        "prompt": f"Judge this conversation about {order}.",
        "reply": f"REASON: {reasons[status]}",
        "verdicts": [] if status == "error" else [verdict],
        "error": reasons[status] if status == "error" else None,
        "seconds": 0.8,
        "usage": usage(400, 0.001),
    }
    call = {"name": "refund", "arguments": f'{{"order": "{order}"}}', "result": "Refunded 129.50", "status": "done"}
    return {
        "number": number,
        "status": status,
        "seconds": 2.0,
        "usage": usage(),
        "checks": [
            {"turn": 1, "line": 9, "kind": "tools", "status": "passed", "expected": "a call of refund", "happened": ""},
            {
                "turn": 1,
                "line": 10,
                "kind": "judge",
                "status": status,
                "expected": CRITERION,
                "happened": reasons[status],
            },
        ],
        "warnings": [],
        "judgements": [judgement],
        "simulatedUser": None,
        "printed": [],
        "recording": None,
        "conversation": [
            {"type": "message", "turn": 1, "role": "user", "text": f"Please refund order {order}."},
            {"type": "tool", "turn": 1, **call},
            {"type": "question", "turn": 1, "text": "Refund 129.50?", "answer": "approve"},
            {"type": "message", "turn": 1, "role": "assistant", "text": reply},
        ],
        "trace": trace(order, reply),
    }


def case(order, *statuses):
    """A test of one row, with an attempt for each status."""
    status = next((worst for worst in ("failed", "error", "passed") if worst in statuses), "unfinished")
    return {
        "id": f"refunds.yaml::refund {order}",
        "name": f"refund {order}",
        "file": "refunds.yaml",
        "line": 4,
        "row": {"number": 2, "cells": {"order": order, "amount": 129.5}},
        "target": "agent.py",
        "status": status,
        "attempts": [attempt(number, each, order) for number, each in enumerate(statuses, 1)],
    }


def with_everything(test):
    """Add to a test's first attempt all that most attempts lack."""
    first = test["attempts"][0]
    first["warnings"] = ["The tool notify failed, and no expectation covers that."]
    first["printed"] = ["connecting to the shop", "connected"]
    first["recording"] = "failures/refund.jsonl"
    user = {"goal": "Get the money back.", "target": "openai://user", "model": "user", "prompt": "Play a customer."}
    first["simulatedUser"] = {**user, "usage": usage(300, None)}
    failure = {"result": "KeyError: 'email'", "status": "failed", "traceback": 'File "agent.py", line 12, in notify'}
    first["conversation"] += [
        {"type": "message", "turn": 2, "role": "user", "text": "Send me a receipt.", "files": ["order.pdf (12 kB)"]},
        {"type": "message", "turn": 2, "role": "reasoning", "text": "I need their address."},
        {"type": "tool", "turn": 2, "agent": "mailer", "name": "notify", "arguments": "{}", **failure},
        {"type": "question", "turn": 2, "text": "Which address?", "answer": None},
        {"type": "notice", "turn": 2, "level": "error", "text": "The run ended early."},
    ]
    first["trace"] += [
        span("agent", "agent", "mailer", 200, None, turn=2),
        span("notify", "tool", "notify", 200.1, 200.4, turn=2, error="KeyError: 'email'"),
    ]
    return test


def side(label, tests):
    statuses = Counter(test["status"] for test in tests)
    totals = {
        "tests": len(tests),
        "passed": statuses["passed"],
        "failed": statuses["failed"],
        "errors": statuses["error"],
        "unfinished": statuses["unfinished"],
        "seconds": 12.0,
        "usage": usage(7200, 0.024),
        "judgeUsage": usage(2400, 0.006),
    }
    return {"label": label, "totals": totals, "tests": tests}


def results(tests, label="agent.py"):
    run = {"started": "2026-12-01T09:30:00Z", "seconds": 4.2, "repeat": 1, "passRate": 100.0, "minPass": 100.0}
    ok = all(test["status"] == "passed" for test in tests)
    return {"format": "gentui-results", "version": 1, "gentui": "1.0.0", **run, "ok": ok, **side(label, tests)}


def counts(test):
    if test is None:
        return None
    statuses = Counter(each["status"] for each in test["attempts"])
    numbers = {"passed": statuses["passed"], "failed": statuses["failed"], "errors": statuses["error"]}
    return {"id": test["id"], "status": test["status"], **numbers}


def compared(*changes):
    """Return the results of A and B. Each change is its kind, the test on A and the test on B."""
    first = results([{**before, "target": "a.py"} for _, before, _ in changes if before], "a.py")
    second = side("b.py", [{**after, "target": "b.py"} for _, _, after in changes if after])
    comparison = {
        "before": "a.py",
        "after": "b.py",
        "changes": [
            {"name": (after or before)["name"], "change": kind, "before": counts(before), "after": counts(after)}
            for kind, before, after in changes
        ],
        "seconds": {"before": 10.0, "after": 12.5},
        "tokens": {"before": 7000, "after": 7000},
        "cost": {"before": 0.02, "after": 0.015},
    }
    return {**first, "vs": second, "comparison": comparison}


def one_side():
    return results(
        [
            case("A-1", "passed"),
            case("A-2", "error"),
            with_everything(case("A-3", "passed")),
            case("A-4", "passed", "failed", "failed"),
            case("A-5"),
            case("A-6", "passed"),
        ]
    )


def two_sides():
    return compared(
        ("same", case("A-1", "passed"), case("A-1", "passed")),
        ("fixed", case("A-2", "failed"), case("A-2", "passed")),
        ("noise", case("A-3", "passed", "passed", "passed"), case("A-3", "passed", "failed", "passed")),
        ("broke", case("A-4", "passed"), case("A-4", "failed")),
        ("unknown", case("A-5", "passed"), case("A-5", "error")),
        ("added", None, with_everything(case("A-6", "passed"))),
        ("removed", case("A-7", "passed"), None),
    )


# The values of these keys come from a fixed list, which reading a results file checks.
FIXED = {"status", "change", "type", "verdict", "kind"}


def with_every_text(value, change):
    """Return results in which `change` has been applied to each free text, and to the names of a row's columns."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [with_every_text(item, change) for item in value]
    if not isinstance(value, dict):
        return value
    changed = {key: item if key in FIXED else with_every_text(item, change) for key, item in value.items()}
    if "cells" in value:
        changed["cells"] = {change(column): cell for column, cell in changed["cells"].items()}
    return changed
