"""How one script, and what it starts, is confined."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence


class Confinement:
    """Starts commands under one script's rules. This class has none, and is what an unconfined script gets."""

    confines = False

    @contextlib.contextmanager
    def command(self, args: Sequence[str]) -> Iterator[list[str]]:
        """Yield the command line that runs `args` under the rules. Stay in the block until that has ended.

        The line's first program starts unconfined, so its environment must never be one that a script chose.
        """
        yield list(args)
