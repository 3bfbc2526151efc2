"""Puts together the results of a whole run, and reads those of an earlier one."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import cast

from gentui.suite.results.compare import compare
from gentui.suite.results.format import FORMAT, VERSION, ResultsData
from gentui.suite.results.result import Result
from gentui.suite.results.totals import reaches, side_data
from gentui.version import VERSION as GENTUI_VERSION
from gentui_core import UsageError
from gentui_core.protocol.wire import parse_json
from gentui_core.text import file_size, one_line

MAX_BASELINE_BYTES = 500_000_000
_MAKE_ONE = "Make one with: gentui test SUITE --json OUT"


@dataclass(frozen=True)
class Baseline:
    path: Path
    results: ResultsData


def results_data(
    results: list[Result], *, started: float, seconds: float, min_pass: float, baseline: Baseline | None = None
) -> ResultsData:
    first = side_data([result for result in results if result.plan.side != "B"])
    data = ResultsData(
        format=FORMAT,
        version=VERSION,
        gentui=GENTUI_VERSION,
        started=datetime.fromtimestamp(started, UTC).isoformat(timespec="seconds"),
        seconds=round(seconds, 3),
        repeat=results[0].repeat,
        passRate=results[0].pass_rate,
        minPass=min_pass,
        ok=reaches(first["totals"], min_pass),
        label=first["label"],
        totals=first["totals"],
        tests=first["tests"],
    )
    if of_side_b := [result for result in results if result.plan.side == "B"]:
        second = side_data(of_side_b)
        data["ok"] = data["ok"] and reaches(second["totals"], min_pass)
        data["vs"] = second
        data["comparison"] = compare(first, second, (first["label"], second["label"]))
    elif baseline is not None:
        data["comparison"] = compare(baseline.results, first, (str(baseline.path), first["label"]))
    return data


def read_baseline(path: Path) -> Baseline:
    """Read a file that `--json` wrote. Raises UsageError."""
    from pydantic import TypeAdapter, ValidationError

    text = _read_text(path)
    if not text.strip():
        raise UsageError(f"{path} is empty", "The run that was to write it did not get to its end.", _MAKE_ONE)
    data = parse_json(text)
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise UsageError(f"{path} is not a whole file of test results", fix=_MAKE_ONE)
    if data.get("version") != VERSION:
        raise UsageError(f"{path} is not of version {VERSION}, which this Gentui reads", fix="Use a newer Gentui.")
    try:
        TypeAdapter(ResultsData).validate_python(data, strict=True)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = ".".join(str(step) for step in first["loc"])
        raise UsageError(f"{path} is damaged", one_line(f"{place}: {first['msg']}"), _MAKE_ONE) from None
    return Baseline(path, cast(ResultsData, data))


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BASELINE_BYTES:
            raise UsageError(f"{path} is larger than {file_size(MAX_BASELINE_BYTES)}", fix="Run fewer suites at once.")
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise UsageError(f"Cannot read {path}", error.strerror or "", _MAKE_ONE) from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8", fix=_MAKE_ONE) from None
