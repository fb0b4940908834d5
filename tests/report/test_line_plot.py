from xml.etree.ElementTree import fromstring

import numpy as np
import pytest

from xlkaldi.report.svg import HEIGHT, WIDTH, Axis, line_plot


def drawn(svg):
    """The points and colour of each line inside a panel, and all the text."""
    root = fromstring(svg)
    lines = [
        ([tuple(map(float, point.split(","))) for point in line.get("points").split()], line.get("stroke"))
        for line in root.findall("{*}g/{*}svg/{*}polyline")
    ]
    return lines, [each.text for each in root.findall(".//{*}text")]


@pytest.mark.filterwarnings("ignore:divide by zero")
def test_a_transform_places_the_points_and_drops_those_it_cannot():
    x = Axis("words", {1: "one", 100: "a hundred"}, np.log10)
    ((points, _),), text = drawn(
        line_plot({"": {"a": [(0, 1), (1, 0), (10, 1), (100, 4)]}}, x, Axis("y", {0: "", 4: ""}))
    )
    assert points == [(0, HEIGHT), (WIDTH / 2, HEIGHT * 3 / 4), (WIDTH, 0)]
    assert {"one", "a hundred", "words"} <= set(text)


def test_a_name_keeps_its_colour_and_stays_text():
    panels = {"<b>": {"x & y": [(0, 0)], "z": [(1, 1)]}, "other": {"z": [(2, 2)]}, "empty": {}}
    (first, second, third), text = drawn(line_plot(panels, Axis("x"), Axis("y")))
    assert first[1] != second[1] == third[1]
    assert (text.count("<b>"), text.count("x & y"), text.count("z")) == (1, 1, 1)


def test_round_ticks_span_any_points():
    random = np.random.default_rng(0)
    for _ in range(200):
        values = (random.normal(random.normal(), 1, random.integers(1, 5)) * 10 ** random.uniform(-4, 6)).tolist()
        ticks, _ = Axis("").fitted(values)
        assert 2 <= len(set(ticks.values())) == len(ticks) <= 8
        assert min(ticks) <= min(values) <= max(values) <= max(ticks)
