from dataclasses import replace

import numpy as np
import pytest

import xlkaldi as xk
from tests.features.tiny_whisper import write_whisper
from xlkaldi.acoustic.hmm.inventory import Inventory, TaggedPhone, Unit
from xlkaldi.acoustic.hmm.tree import CENTRE, Split
from xlkaldi.acoustic.hmm.tree_builder import without_rare_roots
from xlkaldi.phonology import Phone
from xlkaldi.runtime.errors import InputError
from xlkaldi.transfer.phone_map import PhoneMap

SWAP = {Phone("a"): Phone("i"), Phone("i"): Phone("a")}


@pytest.fixture(scope="module")
def languages(toy_source_languages):
    """South writes a for the sound i, and i for a."""
    north, south = toy_source_languages
    swapped = {
        word: [replace(entry, phones=tuple(SWAP.get(phone, phone) for phone in entry.phones)) for entry in variants]
        for word, variants in south.lexicon.items()
    }
    return [(north.corpus(), north.lexicon), (south.corpus(), xk.Lexicon(swapped))]


@pytest.fixture(scope="module")
def sources(languages, tmp_path_factory):
    options = {
        "tag": {"pooling": "tag"},
        "separate": {"pooling": "separate"},
        "clustered": {"cluster_by": "agglomerative", "clusters": 16},
    }
    return {
        name: xk.build_source(languages, tmp_path_factory.mktemp(name), features="mfcc", **chosen)
        for name, chosen in options.items()
    }


def leaves(source, phone, language):
    inventory, table = source.model.inventory, source.model.hmms.table
    ids = [n for unit, n in inventory.ids.items() if (unit.phone, unit.language) == (phone, language)]
    assert ids
    return set(table.pdf[np.isin(table.unit, ids)])


def test_separate_languages_share_no_speech_leaves(sources):
    source = sources["separate"]
    north, south = (
        set().union(*(leaves(source, phone, language) for phone in seconds))
        for language, seconds in source.seconds_by_language.items()
    )
    assert not north & south


def test_a_tagged_tree_asks_the_language_but_still_shares(sources):
    source = sources["tag"]
    north = {n for unit, n in source.model.inventory.ids.items() if unit.language == "north"}
    splits = [node for node in source.model.tree.nodes() if isinstance(node, Split)]
    assert any(node.key == CENTRE and node.values == north for node in splits)
    assert any(leaves(source, phone, "north") & leaves(source, phone, "south") for phone in "ptksmnu")


def test_clustered_phones_share_by_sound_and_not_by_name(sources):
    source = sources["clustered"]
    assert leaves(source, "a", "north") & leaves(source, "i", "south")
    assert not leaves(source, "a", "north") & leaves(source, "a", "south")


def test_a_phone_comes_from_the_first_chosen_language_or_the_one_with_most(sources):
    source = sources["separate"]
    seconds = source.seconds_by_language
    only_north = min(seconds["north"].keys() - seconds["south"].keys())

    def lender(source, phone):
        target = Inventory.for_phones([Phone("x")])
        model = source.model_of(target, PhoneMap.of_phones({"x": phone}))
        leaf = model.tree.pdfs_of(np.array([[0, target.ids[Unit("x", "I")], 0, 1]]))
        mean, theirs = model.mixtures.of_pdfs(leaf).means[0], source.model.mixtures
        (origin,) = theirs.pdf_of[(theirs.means == mean).all(1)]
        (language,) = (name for name in seconds if phone in seconds[name] and origin in leaves(source, phone, name))
        return language

    for phone in "aiupt":
        assert lender(source, phone) == max(seconds, key=lambda name: seconds[name][phone])
        assert lender(source.restricted_to(["north", "south"]), phone) == "north"
        assert lender(source.restricted_to(["south", "north"]), phone) == "south"
    assert lender(source.restricted_to(["south", "north"]), only_north) == "north"


def test_a_restricted_source_has_only_those_languages_speech(toy_source, toy_source_languages):
    south, source = toy_source_languages[1], toy_source.restricted_to(["south", "north"]).restricted_to(["south"])
    assert source.spoken_seconds.keys() == {phone.symbol for phone in south.lexicon.phones}
    assert sum(source.phone_seconds.values()) == pytest.approx(south.corpus().seconds, rel=0.01)
    parts = source.aligned_frames()
    assert np.concatenate([part.languages for part in parts]).tolist() == [0] * 30
    for part in parts:
        best = source.model.mixtures.log_likelihoods(part.frames.astype(np.float32)).argmax(1)
        assert (best == part.alignment.pdfs(source.model.tree)).mean() > 0.6
    with pytest.raises(InputError, match=r"no language 'east'.*north, south"):
        toy_source.restricted_to(["north", "east"])


@pytest.mark.parametrize("name", ["tag", "separate", "clustered"])
def test_the_right_language_recognises_the_target_with_none_of_its_speech(sources, name, toy, word_error_rate):
    lm = xk.lm.train(toy.corpus("train").sentences)
    north, south = (
        word_error_rate(xk.port(None, toy.lexicon, lm=lm, source=sources[name].restricted_to(order)), toy.corpus("dev"))
        for order in (["north", "south"], ["south", "north"])
    )
    assert north < south


def test_a_rare_root_joins_its_own_language():
    names = [("p", "x"), ("b", "x"), ("a", "x"), ("b", "y")]
    inventory = Inventory.for_phones(TaggedPhone(symbol, "", language) for symbol, language in names)
    p, b, a, other_b = (
        frozenset(n for unit, n in inventory.ids.items() if (unit.phone, unit.language) == name) for name in names
    )
    frames = np.full(len(inventory.units) + 1, 100)
    frames[[2, *b]] = 0
    roots = without_rare_roots(inventory, [frozenset([1]), frozenset([2]), p, b, a, other_b], frames, 50)
    assert roots == [{1, 2}, p | b, a, other_b]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pooling": "all"}, "mix, tag or separate"),
        ({"cluster_by": "tree"}, "`clusters` N"),
        ({"clusters": 5}, "`cluster_by` agglomerative"),
        ({"cluster_by": "kmeans", "clusters": 5}, "agglomerative or tree"),
        ({"cluster_by": "tree", "clusters": 0}, "1 or more"),
        ({"cluster_by": "tree", "clusters": 5, "pooling": "separate"}, "mix or tag"),
    ],
)
def test_bad_options_are_refused_before_the_corpora_are_read(options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        xk.build_source([], tmp_path, **options)


def test_separate_languages_on_an_encoder_share_no_speech_leaves(toy_source_languages, tmp_path):
    languages = [(each.corpus("train"), each.lexicon) for each in toy_source_languages]
    source = xk.build_source(languages, tmp_path / "source", pooling="separate", features=write_whisper(tmp_path / "w"))
    assert not any(leaves(source, phone, "north") & leaves(source, phone, "south") for phone in "aiu")
