"""Words for why a message is no longer part of the conversation."""

from gentui_core.conversation.items import NOT_IN_SNAPSHOT, DropReason


def drop_note(reason: DropReason) -> str:
    """Return the note under such a message. The reasons themselves cannot be reworded, since programs compare them."""
    if reason == NOT_IN_SNAPSHOT:
        return "the backend left this out of its history"
    return reason
