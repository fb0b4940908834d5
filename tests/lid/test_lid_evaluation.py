import json
from xml.etree.ElementTree import fromstring

import numpy as np
import pytest
from scipy.stats import norm

from xlkaldi.lid.evaluation import Evaluation
from xlkaldi.lid.identifier import Identification, Identifications
from xlkaldi.lid.training import train
from xlkaldi.report.plots import confusion_plot, det_plot
from xlkaldi.runtime.errors import InputError


def evaluation(*clips, languages=("a", "<b>")):
    """Each clip is its spoken language, its answer, and the two languages' probabilities."""
    answers = [Identification("", each[1], 0, dict(zip(languages, each[2:], strict=True)), 0, 1) for each in clips]
    return Evaluation(languages, [each[0] for each in clips], answers)


BY_HAND = evaluation(
    ("x", None, 0.1, 0.1),
    ("x", "a", 0.9, 0.0),
    ("a", "a", 0.8, 0.2),
    ("a", None, 0.3, 0.1),
    ("a", "<b>", 0.1, 0.9),
    ("<b>", "<b>", 0.0, 1.0),
)


def test_figures_counted_by_hand():
    found = json.loads(json.dumps(BY_HAND.to_json(), allow_nan=False))
    assert found.pop("confusions") == {
        "a": {"a": 1, "<b>": 1, "none": 1},
        "<b>": {"a": 0, "<b>": 1, "none": 0},
        "x": {"a": 1, "<b>": 0, "none": 1},
    }
    rest = {"eer": 25, "cavg": 100 / 6, "calibration_error": 100 * (0.2 + 0.25 + 0.9) / 4}
    rejected = {"known_rejected": 25, "unknown_rejected": 50}
    assert found == pytest.approx({"clips": 6, "known_clips": 4, "accuracy": 75, **rest, **rejected})
    assert str(BY_HAND).splitlines()[-4:] == ["a <b> none  spoken", "1   1    1  a", ".   1    .  <b>", "1   .    1  x"]


def test_what_has_no_clips_has_no_figure():
    assert [key for key, value in evaluation(("x", None, 0, 0)).figures.items() if value] == ["unknown_rejected"]
    silent = evaluation(("a", None, 0, 0)).figures
    assert (silent["accuracy"], silent["cavg"], silent["unknown_rejected"]) == (0, None, None)


def test_the_confusions_picture_outlines_right_answers():
    boxes = fromstring(confusion_plot(BY_HAND)).findall("{*}rect")
    outlined = [box.findtext("{*}title") for box in boxes if box.get("stroke") != "none"]
    assert outlined == ["a as a: 1", "<b> as <b>: 1", "x as none: 1"]


def test_gaussian_scores_give_a_straight_det_line_of_few_points():
    thresholds = np.linspace(0, 2.5, 50_000)
    svg = fromstring(det_plot({"": {"line": (norm.sf(thresholds), norm.cdf(thresholds - 2.5))}}))
    points = np.array([point.split(",") for point in svg.find(".//{*}polyline").get("points").split()], float)
    assert 20 < len(points) < 1000
    assert abs(np.corrcoef(points.T)[0, 1]) > 0.9999


@pytest.fixture(scope="module")
def identifier(toy_source_languages, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lid")
    train([each.corpus("train") for each in toy_source_languages], features="mfcc").save(folder)
    return folder


def test_the_command_counts_what_identify_answers(identifier, toy_source_languages, run_xlkaldi, tmp_path):
    north, south = (each.folder / "splits/test.txt" for each in toy_source_languages)
    options = "--language", "north", "--language", "west", "--json", "--det", "det.svg", "--heat-map", "map.svg"
    result = run_xlkaldi("lid", "evaluate", identifier, north, south, *options, cwd=tmp_path)
    assert "The right answer for west is 'none'" in result.stderr
    answers = [line.split("\t")[1] for line in run_xlkaldi("lid", "identify", identifier, south).stdout.splitlines()]
    found = json.loads(result.stdout)
    assert found["confusions"]["west"] == {name: answers.count(name) for name in ("north", "south", "none")}
    assert (found["clips"], found["known_clips"]) == (12, 6)
    assert all(fromstring((tmp_path / name).read_text()).tag.endswith("svg") for name in ("det.svg", "map.svg"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--det", "mine.svg"], "exists already"),
        (["--heat-map", "map.png"], "ends in .svg"),
        (["--others", "2"], "--others"),
        (["--det", "det.svg", "--language", "west"], "needs speech in a language"),
    ],
)
def test_mistakes_are_refused(identifier, toy_source_languages, run_xlkaldi, tmp_path, options, message):
    (tmp_path / "mine.svg").write_text("mine")
    result = run_xlkaldi("lid", "evaluate", identifier, toy_source_languages[0].folder, *options, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_the_data_frames_have_each_answer_and_the_confusions():
    clips = BY_HAND.to_frame()
    assert list(clips) == ["id", "spoken", "correct", "start", "end", "language", "probability", "p_a", "p_<b>"]
    assert clips["language"].tolist() == ["none", "a", "a", "none", "<b>", "<b>"]
    assert clips["correct"].tolist() == [True, False, True, False, False, True]
    assert clips["p_a"].tolist() == [0.1, 0.9, 0.8, 0.3, 0.1, 0.0]
    matrix = BY_HAND.to_frame(by="language")
    assert (list(matrix.index), list(matrix)) == (["a", "<b>", "x"], ["a", "<b>", "none"])
    assert matrix.to_numpy().tolist() == [[1, 1, 1], [0, 1, 0], [1, 0, 1]]
    with pytest.raises(InputError, match="utterance or language"):
        BY_HAND.to_frame(by="speaker")


def test_no_answers_give_an_empty_data_frame():
    assert Identifications().to_frame().shape == (0, 5)
