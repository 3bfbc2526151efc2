"""A question and its answer, for code that needs both.

`Question` is defined among the items, because it and `ToolCall` refer to each other.
"""

from gentui_core.approvals.answer import Answer as Answer
from gentui_core.conversation.items import Question as Question
