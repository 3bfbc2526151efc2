"""Writes results as JUnit XML, with a test suite for each file and side."""

from __future__ import annotations

import re
from collections import Counter
from xml.etree import ElementTree

from gentui.suite.reports.failures import failure_text, pass_rate_text, printed_lines, problems_of, warning_lines
from gentui.suite.results.result import Result
from gentui_core.text import one_line, visible

_LONGEST_MESSAGE = 200


def junit_xml(results: list[Result]) -> bytes:
    by_suite: dict[str, list[Result]] = {}
    for result in results:
        name = str(result.plan.case.path)
        if result.plan.side:
            name += f" [{result.plan.side}]"
        by_suite.setdefault(_xml_text(name), []).append(result)
    root = ElementTree.Element("testsuites", _attributes("gentui", results))
    for name, of_suite in by_suite.items():
        suite = ElementTree.SubElement(root, "testsuite", _attributes(name, of_suite))
        for result in of_suite:
            suite.append(_test_case(name, result))
    ElementTree.indent(root)
    xml: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
    return xml + b"\n"


def _attributes(name: str, results: list[Result]) -> dict[str, str]:
    statuses = Counter(result.status for result in results)
    seconds = sum(result.seconds for result in results)
    return {
        "name": name,
        "tests": str(len(results)),
        "failures": str(statuses["failed"]),
        "errors": str(statuses["error"]),
        "skipped": str(statuses["unfinished"]),
        "time": f"{seconds:.3f}",
    }


def _test_case(suite: str, result: Result) -> ElementTree.Element:
    case = ElementTree.Element("testcase", classname=suite, name=_xml_text(result.name), time=f"{result.seconds:.3f}")
    status = result.status
    if status == "unfinished":
        ElementTree.SubElement(case, "skipped", message="The run was interrupted")
    elif status != "passed":
        check = next(problem.check for problem in problems_of(result) if problem.check["status"] == status)
        message = check["happened"] if status == "error" else f"expected: {check['expected']}"
        tag = "error" if status == "error" else "failure"
        element = ElementTree.SubElement(case, tag, message=_xml_text(one_line(message, _LONGEST_MESSAGE)))
        element.text = _xml_text(failure_text(result))
    lines = [*warning_lines(result), *printed_lines(result)]
    if result.repeat > 1 and result.attempts:
        lines.insert(0, pass_rate_text(result))
    if lines:
        ElementTree.SubElement(case, "system-out").text = _xml_text("\n".join(lines))
    return case


def _xml_text(text: str) -> str:
    """Replace the characters that XML 1.0 cannot hold, even as escapes. `visible` deals with all but two of them."""
    return re.sub("[\ufffe\uffff]", "\ufffd", visible(text))
