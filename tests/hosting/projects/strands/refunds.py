"""A refund agent whose model words everything anew for each seed, and versions of it that are broken."""

import itertools
import json
import random
import uuid

from model import Scripted
from scenario import Call, Turn
from strands import Agent, tool
from strands.vended_interventions.hitl import HumanInTheLoop

ORDERS = {
    "A-1001": {"customer": "Ada", "item": "Blue kettle", "total": 129.5},
    "A-10011": {"customer": "Ada", "item": "Red kettle", "total": 129.5},
}
GREETINGS = ["", "Hi Ada! ", "Hello! ", "Thanks for waiting, Ada. ", "Sorry about the blue kettle. "]
AMOUNTS = ["${:.2f}", "{} dollars", "**{:.2f} USD**", "US$ {}"]
REPLIES = [
    "I have refunded {amount} for order {order}. Your reference is {reference}.",
    "Order {order}: {amount} is on its way back to you, and takes 3 to 5 days.",
    "Done! Refund {reference} covers {amount} on {order}.",
    "You will get {amount} back for {order}.",
]
REASONS = ["arrived broken", "damaged", "The kettle arrived broken", "Customer reports damage in transit", "Broken"]

seeds = itertools.count()


@tool
def lookup_order(order_id: str) -> str:
    """Return an order, and a quote that a refund must name."""
    return json.dumps({"order_id": order_id, **ORDERS[order_id], "quote_id": str(uuid.uuid4())})


@tool
def refund(order_id: str, amount: float, reason: str, quote_id: str, idempotency_key: str) -> str:
    """Give money back."""
    return json.dumps({"refund_id": f"R-{next(seeds) + 8000}", "order_id": order_id, "amount": amount})


@tool(name="refund")
def throwing_refund(order_id: str, amount: float, reason: str, quote_id: str, idempotency_key: str) -> str:
    """Give money back."""
    raise KeyError("payment_method")


def model(refunds, says):
    """It makes these refunds, each an order and an amount. Whatever happens, it says that it gave `says` for A-1001."""

    def decide(history, tool_names):
        rng = random.Random(next(seeds))
        results = [text for role, text in history if role == "result"]
        if not results:
            opening = rng.choice([[], ["Let me look up A-1001."]])
            return Turn(texts=opening, calls=[Call("lookup_order", {"order_id": "A-1001"})])
        if len(results) <= len(refunds):
            order_id, amount = refunds[len(results) - 1]
            arguments = {
                "order_id": order_id,
                "amount": amount,
                "reason": rng.choice(REASONS),
                "quote_id": json.loads(results[0])["quote_id"],
                "idempotency_key": f"refund-{rng.randrange(10_000)}",
            }
            return Turn(calls=[Call("refund", arguments)])
        reference = json.loads(results[-1])["refund_id"] if results[-1].startswith("{") else "R-1"
        amount = rng.choice(AMOUNTS).format(says)
        reply = rng.choice(REPLIES).format(amount=amount, order="A-1001", reference=reference)
        return Turn(texts=[rng.choice(GREETINGS) + reply])

    return Scripted(decide)


def build(refunds=(("A-1001", 129.5),), says=129.5, refund_tool=refund, unasked=("lookup_order",)):
    approvals = HumanInTheLoop(allowed_tools=list(unasked))
    return Agent(model=model(refunds, says), tools=[lookup_order, refund_tool], interventions=[approvals])


agent = build()
another_amount = build(refunds=[("A-1001", 99_999)])
another_order = build(refunds=[("A-10011", 129.5)])
no_approval = build(unasked=["lookup_order", "refund"])
throwing_tool = build(refund_tool=throwing_refund)
second_refund = build(refunds=[("A-1001", 129.5), ("A-10011", 129.5)])
wrong_reply = build(says=1129.55)
