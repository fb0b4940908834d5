from collections import Counter
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import xlkaldi as xk
from xlkaldi.acoustic.hmm.lang import CONTINUES, joined
from xlkaldi.porting import word_pieces
from xlkaldi.porting.data import prepare_data, unknown_share
from xlkaldi.porting.settings import TrainSettings
from xlkaldi.runtime.errors import InputError


@settings(derandomize=True, max_examples=50)
@given(st.dictionaries(st.text("abá", min_size=1, max_size=7), st.integers(0, 60), min_size=1))
def test_pieces_spell_their_words_and_leave_no_common_pair(counts):
    cut = word_pieces.merged_pieces({word: [(letter, (letter,)) for letter in word] for word in counts}, counts)
    pairs = Counter()
    for word, pieces in cut.items():
        assert joined([pieces[0][0], *(CONTINUES + text for text, _ in pieces[1:])]) == [word]
        assert sum((phones for _, phones in pieces), ()) == tuple(word)
        for pair in pairwise(pieces):
            pairs[pair] += counts[word]
    assert max(pairs.values(), default=0) < word_pieces.FEWEST_USES


@pytest.fixture(scope="module")
def unseen(toy):
    """The commonest words of the test speech."""
    counts = Counter(word for words in toy.corpus("test").sentences for word in words)
    return {word for word, _ in counts.most_common(3)}


@pytest.fixture(scope="module")
def in_pieces(toy, toy_recognizer, unseen):
    lexicon = toy.lexicon.restricted_to(set(toy.lexicon) - unseen)
    text = [[word for word in words if word not in unseen] for words in toy.corpus("train").sentences]
    grammar = word_pieces.piece_grammar(text, lexicon)
    graph = xk.Graph.compile(toy_recognizer.acoustic_model, lexicon, grammar)
    return replace(toy_recognizer, lexicon=lexicon).with_graph(graph)


def test_words_that_no_text_or_lexicon_has_are_spelt_with_their_times(toy, toy_recognizer, in_pieces, unseen):
    right = 0
    for heard, known in zip(
        *(each.transcribe_corpus(toy.corpus("test")) for each in (in_pieces, toy_recognizer)), strict=True
    ):
        assert CONTINUES not in heard.text
        for word in (word for word in heard.words if word.text in unseen):
            right += any(word.text == each.text and abs(word.start - each.start) < 0.05 for each in known.words)
    assert right > 0


def test_a_model_of_pieces_is_stored_whole_and_can_gain_words(toy, in_pieces, unseen, tmp_path):
    in_pieces.save(tmp_path)
    loaded = xk.Recognizer.load(tmp_path)
    assert loaded.lexicon == in_pieces.lexicon
    assert loaded.graph.grammar.pieces == in_pieces.graph.grammar.pieces
    assert loaded.transcribe_corpus(toy.corpus("test")) == in_pieces.transcribe_corpus(toy.corpus("test"))
    wider = loaded.edited(add=toy.lexicon.restricted_to(unseen))
    assert set(wider.graph.words) == set(loaded.graph.words) | unseen
    assert set(wider.lexicon) == set(toy.lexicon)
    with pytest.raises(InputError, match="from pieces"):
        xk.write_lang(loaded, tmp_path / "lang")


def few_sentences(toy, lexicon):
    """A job whose transcripts have only five words."""
    train = toy.corpus("train")
    corpus = xk.Corpus(
        [replace(each, words=tuple(toy.lexicon)[n % 3 :][:3]) for n, each in enumerate(train)], "toy", train.origin
    )
    return prepare_data(corpus, lexicon, TrainSettings(dev=toy.corpus("dev")))


def test_dev_gives_nothing_to_the_pieces_that_it_judges(toy):
    job = few_sentences(toy, None)
    lexicon = job.lexicon.restricted_to(list(toy.lexicon)[:5])
    expected = word_pieces.open_grammar(job.training.sentences, lexicon, job.dev_lm, unknown_share(job.dev, lexicon))
    assert job.grammar(job.dev_lm).main.to_arpa() == expected.main.to_arpa()


def test_one_graph_writes_a_known_word_as_the_lexicon_says_it_and_spells_new_ones(toy, toy_recognizer, unseen):
    """No piece could spell the irregular word, which has no letter of its sounds."""
    counts = Counter(word for words in toy.corpus("test").sentences for word in words if word not in unseen)
    regular = max(counts, key=lambda word: (len(word) > 3, counts[word]))
    lexicon = xk.Lexicon({"qx" if word == regular else word: toy.lexicon[word] for word in set(toy.lexicon) - unseen})
    text = [
        ["qx" if word == regular else word for word in words if word not in unseen]
        for words in toy.corpus("train").sentences
    ]
    grammar = word_pieces.open_grammar(text, lexicon, xk.lm.train(text, vocabulary=lexicon), new_share=0.25)
    recognizer = replace(toy_recognizer, lexicon=lexicon).edited(grammar=grammar)
    written = Counter(word.text for each in recognizer.transcribe_corpus(toy.corpus("test")) for word in each.words)
    assert written["qx"] > counts[regular] / 2 and unseen & written.keys()


@pytest.mark.parametrize("closing", [{"pieces": False}, {"lm": xk.lm.train([["ma"]])}])
def test_the_vocabulary_is_closed_on_request(toy, closing):
    job = few_sentences(toy, None)
    closed = prepare_data(
        job.corpus,
        xk.Lexicon({**toy.lexicon, "ma": toy.lexicon[min(toy.lexicon)]}),
        TrainSettings(dev=job.dev, **closing),
    )
    assert job.grammar(job.lm).pieces and closed.grammar(closed.lm).pieces is None


def test_a_dictionarys_words_do_not_count_as_new(toy):
    entry = next(iter(toy.lexicon.values()))
    job = few_sentences(toy, xk.Lexicon({**toy.lexicon, **{"ta" * n: entry for n in range(5, 99)}}))
    with_dictionary, without = (job.known_words(lm) for lm in (job.lm_with_dictionary(), job.dev_lm))
    assert unknown_share(job.dev, with_dictionary) == 0 < unknown_share(job.dev, without)


def test_a_word_too_long_to_cut_into_pieces_stays_a_whole_word(toy):
    """Its accents count as letters."""
    long, lexicon = "pá" * 80, toy.lexicon
    lexicon = xk.Lexicon({**lexicon, long: lexicon[min(lexicon)]})
    text = [*toy.corpus("dev").sentences, [long]]
    grammar = word_pieces.open_grammar(text, lexicon, xk.lm.train(text, vocabulary=lexicon), new_share=0.25)
    assert long in grammar.main.vocabulary and not any("á" in piece for piece in grammar.pieces)


def test_with_many_phones_a_new_word_begins_and_ends_as_known_words_do(lexicon_of, monkeypatch):
    from xlkaldi.decoding import graph

    words = lexicon_of("ta\tt a")
    pieces = word_pieces.piece_grammar([["ta"]], words).pieces
    assert set(graph._piece_ends(pieces, words).values()) == {(True, False)}
    monkeypatch.setattr(graph, "MANY_PHONES", 1)
    expected = {"t": (False,), "a": (), f"{CONTINUES}t": (False,), f"{CONTINUES}a": (True, False)}
    assert graph._piece_ends(pieces, words) == expected
