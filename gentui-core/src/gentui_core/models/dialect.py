"""What one Chat Completions server demands of a history, and another refuses.

A proxy can serve any vendor under any name, so this is learned from the server's own refusals.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from gentui_core.errors import GentuiError

_MISSING_SIGNATURE = re.compile(r"missing (a )?`?thought_signature", re.IGNORECASE)
_MISSING_REASONING = re.compile(
    r"reasoning_content`? (in the thinking mode must be passed back|is missing)|missing `?reasoning_content",
    re.IGNORECASE,
)
_UNKNOWN_FIELD = re.compile(r"unsupported|not (permitted|allowed|supported)|unrecognized|unknown", re.IGNORECASE)


@dataclass
class Dialect:
    """The rules that one model's server is known to have. None is ever dropped, so `learn` soon has no more to say."""

    needs_reasoning: bool = False
    """Each reply must have `reasoning_content`, as DeepSeek and Moonshot demand."""
    refuses_reasoning: bool = False
    """No reply may have it. A gateway can add it to the replies of a provider that does not know it."""
    needs_signatures: bool = False
    """Each reply's first call must have a thought signature, as Gemini demands."""

    def copy(self) -> Dialect:
        return replace(self)

    def learn(self, error: GentuiError, sent_in: Dialect) -> str | None:
        """Take up the rule that a refusal names, and return a notice if the request is worth sending again.

        `sent_in` is the dialect as it was when that request was encoded. One that ran beside it may have learned since.
        """
        if _MISSING_SIGNATURE.search(error.detail) and not sent_in.needs_signatures:
            self.needs_signatures = True
            return "The server wants a thought signature on earlier calls. Sending the request again with a stand-in."
        if _MISSING_REASONING.search(error.detail) and not sent_in.needs_reasoning:
            self.needs_reasoning = True
            return "The server wants reasoning_content on each earlier reply. Sending the request again with it."
        unknown_field = "reasoning_content" in error.detail and _UNKNOWN_FIELD.search(error.detail)
        if unknown_field and not sent_in.refuses_reasoning:
            self.refuses_reasoning = True
            return "The server refuses reasoning_content on earlier replies. Sending the request again without it."
        return None
