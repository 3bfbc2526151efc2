"""Print a helper's result if the script does nothing with it, as an interactive prompt does.

Models write both `view("a.py")` and `print(view("a.py"))`, and each must show the text once, in its place among the
script's other output. Only the calling code tells the two apart.
"""

from __future__ import annotations

import dis
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType


def print_if_unused(result: str) -> None:
    """Print `result` if the call to the helper is a statement of its own. The helper itself must call this."""
    if _discards_result(sys._getframe(2)):  # noqa: SLF001
        print(result)


def _discards_result(frame: FrameType) -> bool:
    """Say whether the frame throws away the result of the call that it is in, or returns it to one that does."""
    jump_target = 0
    for instruction in dis.get_instructions(frame.f_code):
        if instruction.offset <= frame.f_lasti or instruction.offset < jump_target:
            continue
        if instruction.opname == "JUMP_FORWARD":  # As in `view(a) if ready else view(b)`.
            jump_target = instruction.argval
        elif instruction.opname == "RETURN_VALUE":
            return frame.f_back is not None and _discards_result(frame.f_back)
        else:
            return instruction.opname == "POP_TOP"
    return False
