import subprocess
import sys

import pytest

from xlkaldi import scoring
from xlkaldi.runtime.errors import InputError

REFERENCES = {"u1": ["the", "cat", "sat"], "u2": ["a", "cat"], "u3": [], "u4": ["on"]}
HYPOTHESES = {"u1": ["the", "cap", "sat"], "u2": ["a", "cap"], "u3": ["oh"]}


def test_scores_by_utterance_and_by_speaker():
    result = scoring.score(REFERENCES, HYPOTHESES, {"u1": "ann", "u2": "ann", "u3": "bo"})
    utterances = result.to_frame()
    assert utterances["speaker"].to_dict() == {"u1": "ann", "u2": "ann", "u3": "bo", "u4": "(unknown)"}
    assert utterances["wer"].tolist() == pytest.approx([100 / 3, 50, float("nan"), 100], nan_ok=True)
    assert utterances[["substitutions", "deletions", "insertions"]].sum().tolist() == [2, 1, 1]
    speakers = result.to_frame(by="speaker")
    assert speakers.loc["ann", ["wer", "errors", "words", "utterances"]].tolist() == [40, 2, 5, 2]


@pytest.mark.parametrize(("by", "message"), [("speaker", "no speakers are known"), ("word", "utterance or speaker")])
def test_a_table_that_cant_be_made_is_refused(by, message):
    with pytest.raises(InputError, match=message):
        scoring.score(REFERENCES, HYPOTHESES).to_frame(by)


def test_confusions_come_commonest_first():
    rows = scoring.confusions(REFERENCES, HYPOTHESES).to_frame().fillna("-").to_numpy().tolist()
    assert rows == [["cat", "cap", 2], ["-", "oh", 1], ["on", "-", 1]]
    assert scoring.confusions(REFERENCES, REFERENCES).to_frame().shape == (0, 3)
    with pytest.raises(TypeError, match="split it first"):
        scoring.confusions({"u": "a cat"}, {"u": "a cap"})


def test_pandas_is_imported_only_for_a_data_frame():
    modules = "xlkaldi.scoring, xlkaldi.lid.evaluation, xlkaldi.transfer.phone_map, xlkaldi.cli.main"
    code = f"import sys, {modules}; xlkaldi.score({REFERENCES}, {HYPOTHESES}); sys.exit('pandas' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
