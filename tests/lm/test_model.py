import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xlkaldi import lm
from xlkaldi.runtime.errors import InputError

TEXTS = st.lists(st.lists(st.sampled_from(["a", "b", "c", "d", "<unk>"]), max_size=6), min_size=1, max_size=8)


def entries(model):
    return [line.split("\t") for line in model.to_arpa().splitlines() if "\t" in line]


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(TEXTS, st.integers(1, 4), st.sets(st.sampled_from(["a", "b", "c", "z", "<unk>"])))
def test_restricting_removes_lines_and_changes_no_others(sentences, order, words):
    model = lm.train(sentences, order)
    restricted = model.restricted_to(words)
    allowed = (words | {"<s>", "</s>"}) - {"<unk>"}
    assert entries(restricted) == [entry for entry in entries(model) if set(entry[1].split()) <= allowed]
    assert set(restricted.vocabulary) == words & set(model.vocabulary)
    for sentence in sentences:
        expected = model.log10_probability(sentence) if set(sentence) <= allowed else float("-inf")
        assert restricted.log10_probability(sentence) == expected


def test_respelling_keeps_the_probabilities():
    model = lm.train([["B", "A", "c"], ["A", "A"]])
    respelled = model.respelled({"A": "z", "B": "A", "absent": "c", "<s>": "<S>"})
    assert respelled.vocabulary == ("z", "A", "c")
    assert respelled.log10_probability(["A", "z", "c"]) == model.log10_probability(["B", "A", "c"])
    assert model.vocabulary == ("A", "B", "c")


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ({"A": "a"}, "'A' and 'a' would both be spelt 'a'"),
        ({"A": "x", "a": "x"}, "both be spelt 'x'"),
        ({"A": "<unk>"}, "marker"),
        ({"A": "<eps>"}, "reserves"),
        ({"A": "x y"}, "space"),
    ],
)
def test_bad_respellings(mapping, message):
    with pytest.raises(InputError, match=message):
        lm.train([["A", "a"]]).respelled(mapping)


@pytest.mark.parametrize("name", ["model.arpa", "model.arpa.gz"])
@pytest.mark.parametrize("order", [1, 3, 7])
def test_a_written_model_reads_back(tmp_path, name, order):
    model = lm.train([["ŋa", "1984", "\\end\\"], ["ŋa", "-1"]], order)
    model.write(tmp_path / name)
    again = lm.LanguageModel.read(tmp_path / name)
    assert (again.order, again.to_arpa()) == (order, model.to_arpa())
    assert again.log10_probability(["ŋa", "x"]) == pytest.approx(model.log10_probability(["ŋa", "x"]), abs=1e-5)
