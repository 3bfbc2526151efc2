"""The basic catalog of `a2ui-core`, with limits on the functions that could hang, and one fault mended."""

from __future__ import annotations

import re
from collections.abc import Callable
from copy import copy
from functools import cache, cached_property
from typing import Any

from a2ui.core import Catalog
from a2ui.core.basic_catalog import BasicCatalog

from gentui.a2ui import limits
from gentui_core.contract import as_number, as_text

VERSIONS = {"0.9": "0.9", "0.9.1": "0.9", "1.0": "1.0"}
"""Each version that is drawn, and the catalog that it uses."""

_QUOTED = re.compile("'([^']*)'")

_Function = Callable[[dict[str, Any], Any, Any], Any]


class _Catalog(Catalog[Any, Any]):
    @cached_property
    def validation_schema(self) -> dict[str, Any]:
        """Keep the schema. The library copies all of it for each function that is called, which takes 2 ms."""
        return super().validation_schema


@cache
def catalog_for(version: str) -> Any:
    """Return the catalog of `0.9` or `1.0`."""
    basic: Any = BasicCatalog(version)
    functions = {name: copy(function) for name, function in basic.functions.items()}
    functions["regex"].execute_func = _regex_for(version)
    functions["formatDate"].execute_func = _with_quoted_words(functions["formatDate"].execute_func)
    for name in ("formatNumber", "formatCurrency"):
        functions[name].execute_func = _with_few_decimals(functions[name].execute_func)
    return _Catalog(
        catalog_id=basic.catalog_id,
        protocol_version=basic.protocol_version,
        components=list(basic.components.values()),
        functions=[function for name, function in functions.items() if not name.startswith("@")],
    )


def _regex_for(version: str) -> _Function:
    def execute(args: dict[str, Any], scope: Any, abort_signal: Any) -> Any:
        valid = scope.evaluation.patterns.matches(as_text(args.get("pattern")), as_text(args.get("value")))
        return valid if version == "0.9" else {"valid": valid}

    return execute


def _with_few_decimals(function: _Function) -> _Function:
    def execute(args: dict[str, Any], scope: Any, abort_signal: Any) -> Any:
        if (as_number(args.get("decimals")) or 0) > limits.MAX_DECIMALS:
            raise ValueError(f"decimals is over {limits.MAX_DECIMALS}")
        return function(args, scope, abort_signal)

    return execute


def _with_quoted_words(function: _Function) -> _Function:
    """Keep what a date's format has in quotes. The library reads the a of `'at'` as AM or PM."""

    def execute(args: dict[str, Any], scope: Any, abort_signal: Any) -> Any:
        parts = _QUOTED.split(as_text(args.get("format")))
        if len(parts) == 1 or not function(args, scope, abort_signal):
            return function(args, scope, abort_signal)
        # The pattern has one group, so `split` leaves the quoted words at the odd indexes.
        for index, part in enumerate(parts):
            if index % 2:
                parts[index] = part or "'"
            else:
                parts[index] = function({**args, "format": part}, scope, abort_signal)
        return "".join(parts)

    return execute
