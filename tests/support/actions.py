"""Fills in and submits the booking form of `surfaces.py`, with no screen."""

from datetime import UTC, datetime

from gentui_core import Message, Notice, ToolCall
from gentui_core.a2ui.action import Action, Press
from gentui_core.conversation.entries import Surface


def only_surface(session):
    """The one surface in the transcript that can be used."""
    entries = session.conversation.entries
    (surface,) = [entry for entry in entries if isinstance(entry, Surface) and not entry.dropped]
    return surface


def node_of(tree, id):
    (node,) = [node for node in tree.nodes.values() if node.id == id]
    return node


async def book(session, name):
    """Enter a name and press Book. The run must succeed."""
    # This takes a second to import, and some tests need only `press_of`.
    from gentui.a2ui.tree import tree_of

    tree = tree_of(only_surface(session).messages)
    assert tree.problems == []
    tree.enter(node_of(tree, "name"), name)
    run = await session.act(tree.press(node_of(tree, "book")))
    assert run.status == "success", run.error


def press_of(name):
    """A press of Book with this name, for a test that needs no surface."""
    event = {"name": "book", "surfaceId": "s", "sourceComponentId": "book", "timestamp": datetime.now(UTC).isoformat()}
    return Press(Action({**event, "context": {"name": name}}, "Book"))


def transcript(session):
    """Each message as its role or as `action`, each call as its name and status, and each notice as its text."""
    lines = []
    for item in session.conversation.items:
        if isinstance(item, Message):
            line = "action" if item.action else item.role
        elif isinstance(item, ToolCall):
            line = f"{item.name} {item.status}"
        elif isinstance(item, Notice):
            line = item.text
        else:
            continue
        lines.append(f"{line} ({item.dropped})" if item.dropped else line)
    return lines
