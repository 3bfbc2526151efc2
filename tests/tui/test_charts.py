"""Charts, read back from the text that they are drawn as."""

import math
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
from rich.cells import cell_len

from gentui.tui.widgets.charts.colors import ChartColors
from gentui.tui.widgets.charts.draw import draw_chart
from gentui_core.contract import CHART_TYPES, Misfit, read_chart
from gentui_core.text import visible

TEAL, VIOLET = (45, 212, 191), (167, 139, 250)
COLORS = ChartColors((TEAL, VIOLET, (251, 191, 36)), (223, 229, 238), (139, 147, 161), (14, 17, 23))


def draw(kind, x, *values, width=76, height=14, **more):
    series = [{"name": f"s{index}", "values": one} for index, one in enumerate(values)]
    return draw_chart(read_chart({"type": kind, "x": x, "series": series, **more}), width, height, COLORS)


def plain(lines):
    return "\n".join(line.plain for line in lines)


def words(lines):
    return " ".join(plain(lines).split())


def cells(lines, color=TEAL):
    """The glyph at each (row, column) in a colour, without the last line, which is the legend."""
    return {
        (row, column): line.plain[column]
        for row, line in enumerate(lines[:-1])
        for span in line.spans
        if span.style.color.triplet == color
        for column in range(span.start, span.end)
    }


def columns(lines, color=TEAL):
    return sorted({column for _, column in cells(lines, color)})


def row_of(lines, tick):
    return next(row for row, line in enumerate(lines) if line.plain.split()[:1] == [tick])


def bar_heights(lines, color=TEAL):
    """In eighths of a row, from left to right."""
    heights = {}
    for (_, column), glyph in cells(lines, color).items():
        heights[column] = heights.get(column, 0) + " ▁▂▃▄▅▆▇█".index(glyph)
    return [heights[column] for column in sorted(heights) if column - 1 not in heights]


@pytest.mark.parametrize("kind", CHART_TYPES)
def test_each_type_draws_in_the_themes_colours_with_its_labels(kind):
    lines = draw(kind, ["Mon", "Tue", "Wed"], [1, 5, 3], [4, 2, 1], y_label="GB")
    assert cells(lines)
    assert "GB" in plain(lines)
    assert ("Tue" in plain(lines)) == (kind not in ("histogram", "box"))
    assert ("s1" in plain(lines)) == (kind != "pie")


def test_a_line_meets_its_ticks():
    lines = draw("line", [0, 1, 2], [0, 40, 20])
    drawn = cells(lines)
    first, last = columns(lines)[0], columns(lines)[-1]
    assert (row_of(lines, "0"), first) in drawn
    assert min(drawn)[0] == row_of(lines, "40")
    assert (row_of(lines, "20"), last) in drawn
    assert columns(lines) == list(range(first, 76))


@pytest.mark.parametrize("kind", ["line", "area"])
@pytest.mark.parametrize("gap", [None, math.nan, "NaN", math.inf, "n/a"])
def test_a_line_breaks_at_a_gap(kind, gap):
    drawn = columns(draw(kind, [], [1, 2, gap, 2, 1]))
    assert drawn[0] < 10 and drawn[-1] > 70
    assert not [column for column in drawn if 25 < column < 52]


def test_a_lone_point_is_easy_to_see():
    assert list(cells(draw("line", [], [7])).values()) == ["●"]


def test_a_spike_survives_among_100_000_points():
    values = [0] * 100_000
    values[61_234] = 90
    lines = draw("line", [], values)
    assert min(cells(lines[:-1]))[0] <= row_of(lines, "75") - 1
    assert "100,000 points are merged" in words(lines)


@pytest.mark.parametrize(
    "x",
    [
        [0, 10, 100],
        ["0", " 10", "1e2"],
        ["2024-01-01", "2024-01-11", "2024-04-10"],
        ["2024-01-01T00:00Z", "2024-01-01T02:10+02:00", "2024-01-01 01:40:00z"],
        ["09:00", "09:10", "10:40"],
        ["2000-01", "2001-01", "2010-01"],
    ],
)
def test_numbers_and_times_are_spaced_by_value(x):
    first, second, third = columns(draw("scatter", x, [1, 2, 3]))
    assert (second - first) / (third - first) == pytest.approx(0.1, abs=0.015)


def test_time_ticks_say_the_day_and_zone():
    text = words(draw("line", ["2024-05-01T00:00+02:00", "2024-05-01T12:00+02:00"], [1, 2]))
    assert "06:00" in text and "2024-05-01 · UTC+02:00" in text


def test_times_of_day_keep_their_order_past_midnight():
    assert "22:00 23:00 00:00" in words(draw("line", ["22:00", "23:00", "00:00"], [1, 2, 3]))


def test_a_skipped_day_leaves_room_between_bars():
    drawn = columns(draw("bar", ["2024-01-01", "2024-01-02", "2024-01-05"], [1, 1, 1]))
    first, second, third = (column for column in drawn if column - 1 not in drawn)
    assert third - second == 3 * (second - first)


@pytest.mark.parametrize("kind", ["bar", "line", "heatmap"])
def test_names_too_long_for_one_row_all_get_a_place(kind):
    names = [f"Region {letter}" for letter in "ABCDEFGHIJKL"]
    text = plain(draw(kind, names, list(range(12))))
    assert [name for name in names if name not in text] == []


def test_repeated_names_share_a_place_only_in_a_scatter():
    assert "a b a" in words(draw("line", ["a", "b", "a"], [1, 2, 3]))
    assert len(columns(draw("scatter", ["a", "b", "a"], [1, 2, 3]))) == 2


@pytest.mark.parametrize("size", [1, 1e-9, 1e-300, 1e9, 4e307])
def test_bars_are_in_proportion_at_any_magnitude(size):
    small, middle, large = bar_heights(draw("bar", list("abc"), [size, 2 * size, 4 * size]))
    assert large >= 64
    assert (small, middle) == pytest.approx((large / 4, large / 2), abs=1)


def test_negative_bars_hang_from_zero():
    lines = draw("bar", ["a", "b"], [-4, 4])
    zero = row_of(lines, "0")
    assert {(row > zero, column < 38) for row, column in cells(lines)} == {(True, True), (False, False)}


def test_stacked_parts_stand_on_each_other():
    lines = draw("stacked_bar", ["a"], [2], [4])
    assert bar_heights(lines, VIOLET) == [2 * bar_heights(lines)[0]]
    assert max(cells(lines, VIOLET))[0] + 1 == min(cells(lines))[0]


def test_a_histogram_counts_samples():
    lines = draw("histogram", [], [0, 0.1, 0.1, 0.2, 0.25, 0.3], bins=3)
    one, two, three = bar_heights(lines)
    assert (two, three) == (2 * one, 3 * one)
    assert "0 0.1 0.2 0.3" in words(lines)


def test_level_bars_are_in_proportion_and_carry_their_values():
    first, second = (line.plain for line in draw("hbar", ["北京", "Oslo"], [1000, 2000]) if "█" in line.plain)
    assert second.count("█") // 2 == first.count("█") > 20
    assert first.startswith("北京") and first.endswith("1,000")


def test_a_box_shows_its_median_and_outliers():
    row = next(line.plain for line in draw("box", [], [*range(1, 10), 40]) if "s0" in line.plain)
    assert re.search(r"├─*█+─*┤[ │]+• +5\.5$", row)


def test_a_heatmap_is_stronger_where_values_are_larger():
    row = draw("heatmap", list("abc"), [5, 1, 9])[0]
    middle, low, high = (span.style.color.triplet for span in row.spans[1:])
    assert low.green < middle.green < high.green and high == TEAL


def test_a_heatmap_leaves_a_missing_value_unshaded():
    row = draw("heatmap", list("abc"), [5, None, 9])[0].plain
    assert re.fullmatch(r"s0 █{16}·{16}█{16}", row)


@pytest.mark.parametrize(("kind", "length"), [("line", 5), ("area", 5), ("scatter", 500)])
def test_a_series_is_not_hidden_by_an_equal_one(kind, length):
    values = [n % 3 for n in range(length)]
    lines = draw(kind, [], values, values)
    assert len(columns(lines)) > 30 and len(columns(lines, VIOLET)) > 30


def test_level_bars_start_in_one_column_whatever_their_names():
    lines = draw("hbar", ["ที่นี่", "✅ done", "Cafe\u0301", "北京", "Oslo"], [1] * 5)
    starts = [cell_len(line.plain.partition("█")[0]) for line in lines if "█" in line.plain]
    assert starts == [cell_len("✅ done │")] * 5


def test_negative_level_bars_run_left_from_zero():
    first, second = (line.plain for line in draw("hbar", ["a", "b"], [-4, 4]) if "█" in line.plain)
    assert re.fullmatch(r"a +▐?█{30,}│ -4", first) and re.fullmatch(r"b +│█{30,}▌? 4", second)
    assert first.index("│") == second.index("│")


def test_small_bars_differ_in_height_on_a_low_plot():
    one, four, _ = bar_heights(draw("bar", list("abc"), [1, 4, 100], height=11))
    assert one < four


@pytest.mark.parametrize("width", [75, 76])
def test_points_stand_above_their_tick_marks(width):
    lines = draw("scatter", list("abcdef"), [1] * 6, width=width)
    axis = next(line.plain for line in lines if "└" in line.plain)
    assert columns(lines) == [column for column, glyph in enumerate(axis) if glyph == "┬"]


def test_slices_are_in_proportion():
    lines = draw("pie", ["a", "b"], [30, 10])
    assert len(cells(lines)) / len(cells(lines, VIOLET)) == pytest.approx(3, abs=0.4)
    assert "a 75.0% 30" in words(lines)


@pytest.mark.parametrize(
    ("kind", "x", "values", "note"),
    [
        ("line", [1, math.nan, None, 4], [[1, 2, 3, 4]], "Left out: 2 values with no x."),
        ("line", [1, 2], [[1, 2, 3]], "Left out: 1 value with no x."),
        ("line", [1, 2, 3], [[1, 2]], "Left out: 1 x label with no value."),
        ("bar", ["a"], [[1, 2, 3]], "x is 2 labels short"),
        ("line", [], [[1, 2]] * 1000, "Showing the first 12 of 1,000 series."),
        ("line", [], [[1, 2], [None]], "Left out: 1 series with no numbers."),
        ("scatter", [1, 1, 2], [[1, 1, 2]], "Overlapping: 1 of 3 points."),
        ("bar", [], [[1] * 700], "700 values are averaged in groups of 10."),
        ("bar", [f"name {n}" for n in range(30)], [[1] * 30], "One label in 5 is shown."),
        ("hbar", [f"name {n}" for n in range(99)], [[1] * 99], "Showing the first 28 of 99 categories."),
        ("stacked_bar", [], [[1]] * 1000, "The last 989 series are added together."),
        ("stacked_bar", [], [[100], [0.1], [100]], "Too thin to show: 1 part."),
        ("histogram", [], [[1, None, 2]], "Left out: 1 value with no number."),
        ("pie", [], [[1, -1, 0, 2]], "Left out: 2 values missing, zero or negative."),
        ("pie", [], [[1] * 50], "The 39 smallest slices are added together."),
        ("pie", [], [[1], [2]], "Showing the first 1 of 2 series."),
    ],
)
def test_what_is_left_out_or_merged_is_said(kind, x, values, note):
    lines = draw(kind, x, *values)
    assert note in words(lines)
    assert [span.style.color.triplet for span in lines[-1].spans] == [COLORS.muted]


@pytest.mark.parametrize(
    ("kind", "x", "values", "reason"),
    [
        ("pie", [], [[0, -1]], "above zero"),
        ("pie", [], [[None], [1]], "first series"),
        ("line", [1, None], [[None, 1]], 'place in "x"'),
        ("stacked_bar", [], [[1e308], [1e308]], "too large to add up"),
    ],
)
def test_data_that_cannot_be_drawn_is_refused_with_the_reason(kind, x, values, reason):
    with pytest.raises(Misfit, match=reason):
        draw(kind, x, *values)


def test_too_little_room_is_said():
    assert words(draw("line", [], [1, 2], width=7)) == "Too narrow to draw."


@pytest.mark.parametrize("kind", CHART_TYPES)
def test_labels_stay_text(kind):
    assert "[/b]␛[2J x" in plain(draw(kind, [], [1, 2], y_label="[/b]\x1b[2J\nx"))


NUMBERS = [0, -0.0, 1, -1, 0.1, 1e15, 1e15 + 1, 1e-300, 5e-324, -5e-324, 1e-323, sys.float_info.max, -1.7e308, 10**400]
GAPS = [None, math.nan, math.inf, -math.inf, "NaN", "", [], {"a": 1}]
NAMES = [
    "a",
    "",
    " ",
    "北京市海淀区" * 9,
    "two words " * 40,
    "\x1b[2J\u202e\t\n",
    "👩‍👩‍👧",
    "❤️",
    "\u0301",
    "e\u200d",
    "\ud800",
]
TIMES = ["0001-01-01T00:00+23:00", "9999-12-31T23:59:59.999999-23:00", "2024-02-29", "2024-03", "2024-W05", "23:59"]


def random_values(rng, length):
    size, centre = 10.0 ** rng.randint(-323, 307), rng.choice([0, 0, 1, -1e9])
    few = rng.sample(NUMBERS, 2)
    pick = rng.choice(
        [
            lambda: rng.uniform(-1, 1) * size + centre,
            lambda: rng.randint(0, 9),
            lambda: str(rng.random()),
            lambda: rng.choice(few),
            lambda: few[0],
        ]
    )
    holes = rng.choice([0, 0, 0.1, 0.6])
    return [rng.choice(GAPS) if rng.random() < holes else pick() for _ in range(length)]


def random_chart(rng, kind, length, series):
    size = rng.choice([length, length, length, 0, length // 2, length + 3])
    if rng.random() < 0.3:
        x = random_values(rng, size)
    else:
        moments = [f"2024-01-01T00:00:{rng.random() * 10 ** rng.randint(-4, 1):09.6f}" for _ in range(3)]
        days = [f"{rng.choice([2023, 2024])}-0{rng.randint(1, 3)}-{rng.randint(10, 28)}" for _ in range(9)]
        pool = rng.choice([NAMES, rng.sample(TIMES, 2), moments, days, [*days, *GAPS[:3]], [*NAMES, *GAPS, True]])
        x = rng.choices(pool, k=size)
    entries = [
        {"name": rng.choice(NAMES), "values": random_values(rng, rng.choice([length, length, length // 2 + 1]))}
        for _ in range(series)
    ]
    labels = {"x_label": rng.choice(NAMES), "y_label": rng.choice(NAMES)}
    return {"type": kind, "x": x, "series": entries, "bins": rng.choice([1, 10, 200]), **labels}


def draw_random_charts(seed, rounds):
    """Runs in a child process, since a fault in plotext's kernel would take the test run with it."""
    rng = random.Random(seed)
    shapes = [(rng.choice([1, 2, 3, 7, 30, 200]), rng.choice([1, 1, 2, 3, 14])) for _ in range(rounds)]
    for length, series in [*shapes, (100_000, 1), (20, 1000)]:
        for kind in CHART_TYPES:
            width = rng.choice([rng.randint(1, 30), rng.randint(30, 130)]) if length * series < 9999 else 116
            height = rng.randint(1, 20)
            try:
                lines = draw_chart(read_chart(random_chart(rng, kind, length, series)), width, height, COLORS)
            except Misfit:
                continue
            assert 0 < len(lines) <= (70 if width >= 30 else 200), (kind, width, len(lines))
            for line in lines:
                assert line.cell_len <= width
                assert line.plain == visible(line.plain) and not {"\n", "\t"} & set(line.plain)
                assert not any(span.style.bgcolor for span in line.spans)
            print("narrow" if words(lines).startswith(("Too narrow", "…")) else kind)


def test_no_input_aborts_hangs_or_overflows():
    child = subprocess.run(
        [sys.executable, "-c", "from tests.tui.test_charts import draw_random_charts as run; run(1, 100)"],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        timeout=170,
    )
    assert child.returncode == 0, child.stderr
    drawn = child.stdout.split()
    assert all(drawn.count(kind) >= 40 for kind in CHART_TYPES)
