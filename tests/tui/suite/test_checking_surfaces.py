"""Surfaces in `gentui check` and `gentui run`."""

import json

import pytest

from tests.support.surfaces import (
    BOOKING,
    BOOKING_DATA,
    column,
    component,
    create,
    delete,
    each_version,
    envelope,
    label,
    set_data,
    surface,
    update,
)
from tests.tui.suite.surface_agent import (  # noqa: F401
    activity,
    agent,
    raw_result,
    render,
    result,
    served,
    without_the_extra,
)

GOOD = column(label("title", "Hello"))
NO_TEXT = column(component("title", "Text"))
NO_CHILD = GOOD[:1]
METRIC = column(component("sales", "Metric"))
SOURCES = {
    "result": lambda components: [result(surface(components))],
    "call": lambda components: [render(components)],
    "activity": lambda components: [activity(surface(components))],
    "all": lambda components: [
        activity(surface(NO_CHILD)),
        render(components),
        activity(surface(components)),
        result(surface(components)),
    ],
}


@pytest.fixture
def found(gentui, agent):  # noqa: F811
    """Checks a turn for each list of steps, and returns the exit code, then each finding's severity and rule."""

    def run(*turns, flags=()):
        messages = []
        for number, steps in enumerate(turns):
            agent.says[str(number)] = steps
            messages += ["-m", number]
        done = gentui("check", agent.url, "--json", *messages, *flags)
        run.findings = json.loads(done.out)["findings"]
        assert all(finding["count"] == 1 for finding in run.findings)
        return [done.code, *(f"{finding['severity']} {finding['rule']}" for finding in run.findings)]

    return run


@pytest.mark.parametrize("source", SOURCES)
def test_a_fault_is_found_once_wherever_the_surface_comes_from(found, source):
    assert found(SOURCES[source](GOOD)) == [0]
    assert found(SOURCES[source](NO_TEXT), [result([set_data({"a": 1})])]) == [1, "break surface-invalid"]
    assert found.findings[0]["message"].startswith('Surface "s": Text "title"')
    assert found.findings[0]["turn"] == 1 and found.findings[0]["frame"] > 1


@each_version
def test_a_child_may_come_late_but_must_come(found, version):
    first = result(surface(NO_CHILD, version=version))
    assert found([first, result([update(GOOD[1:], version=version)])]) == [0]
    assert found([first]) == [1, "break surface-incomplete"]


def test_a_run_that_fails_is_not_also_blamed_for_the_missing_children(found):
    assert found([activity(surface(NO_CHILD)), "fail"]) == [0, "note run-error"]


@pytest.mark.parametrize(
    ("catalog", "finding"),
    [
        ("https://a2ui.org/specification/v0_9/catalogs/basic/catalog.json", "contract surface-unknown-component"),
        ("https://a2ui.org/specification/v0_9/basic_catalog.json", "contract surface-unknown-component"),
        ("https://example.com/shop.json", "note surface-own-component"),
    ],
)
def test_an_unknown_component_is_judged_by_the_catalog_that_is_named(found, catalog, finding):
    assert found([result([create(catalogId=catalog), update(METRIC)])]) == [0, finding]


def test_an_unknown_property_and_a_limit_do_not_fail_the_check(found):
    deep = [component(f"c{n}" if n else "root", "Card", child=f"c{n + 1}") for n in range(40)]
    assert found([result(surface(column(label("a", "Hi", gap=2))))]) == [0, "contract surface-unknown-property"]
    assert found([result(surface([*deep, label("c40", "Hi")]))]) == [0, "note surface-limit"]


@pytest.mark.parametrize("mend", [surface(GOOD), [update(GOOD)], [delete()]])
def test_a_fault_that_is_mended_within_the_turn_is_a_note(found, mend):
    assert found([result(surface(NO_TEXT)), result(mend)]) == [0, "note surface-corrected"]
    assert found([result(surface(NO_TEXT))], [result(mend)]) == [1, "break surface-invalid"]


def test_a_model_may_correct_its_surface_when_it_is_told(found, agent):  # noqa: F811
    agent.says["error"] = [render(GOOD)]
    assert found([render(NO_CHILD)], flags=["--ui-tools"]) == [0, "note surface-corrected"]


def test_a_backend_that_gave_up_is_a_break(found):
    gave_up = raw_result({"code": "a2ui_recovery_exhausted", "error": "3 tries"})
    for steps in ([gave_up], [activity(status="retrying"), activity(status="failed", error="3 tries"), gave_up]):
        assert found(steps) == [1, "break surface-failed"]
        assert "3 tries" in found.findings[0]["message"]


@pytest.mark.parametrize("content", [envelope(surface(GOOD))[:-9], str({"a2ui_operations": [True]})])
def test_an_envelope_that_is_not_json_is_a_break(found, content):
    assert found([raw_result(content)]) == [1, "break surface-invalid"]


def test_without_the_extra_the_check_says_what_it_left_out(gentui, agent, without_the_extra):  # noqa: F811
    done = gentui("check", agent.url, "-m", "form", "--strict")
    assert done.code == 1 and "gentui[a2ui" in done.out and done.out.endswith("Surfaces went unchecked.\n")
    assert gentui("check", agent.url).out.startswith("No findings")


@pytest.mark.parametrize("source", SOURCES)
def test_run_tells_what_a_surface_shows_once_and_in_place_of_its_json(gentui, agent, source):  # noqa: F811
    agent.says["go"] = SOURCES[source](column(label("a", "Hello \x1b[2J", gap=1)))
    done = gentui("run", agent.url, "-m", "go", "-m", "more")
    assert done.err.count('surface "s":\n  | Hello ␛[2J\nwarning: Surface "s": Text "a": it has no property') == 1
    assert "component" not in done.err and done.out == "Nothing to show\n"


def test_without_the_extra_run_keeps_the_json(gentui, agent, without_the_extra):  # noqa: F811
    agent.says["go"] = [result(surface(BOOKING, BOOKING_DATA))]
    done = gentui("run", agent.url, "-m", "go")
    assert done.code == 0 and "a2ui_operations" in done.err and "gentui[a2ui" in done.err
