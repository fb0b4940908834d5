from dataclasses import replace

import pytest

import xlkaldi as xk
from benchmarks.pron_corruption import Corruption
from tests.recipe.conftest import Recipe
from xlkaldi.acoustic.gmm.stages import Stages
from xlkaldi.features.extraction import extract
from xlkaldi.lexicon import Pronunciation
from xlkaldi.phonology import Phone
from xlkaldi.porting.pronouncing import revised_lexicon
from xlkaldi.runtime.errors import InputError


@pytest.fixture(scope="module")
def language(make_toy):
    """Its `dev` has every word ten times."""
    language = make_toy("long", utterances=150, speakers=3, seed=1)
    ids = sorted((each.id for each in language.corpus()), key=lambda name: name[-4:])
    for name, part in {"train": ids[:75], "dev": ids[75:], "test": ids[-10:]}.items():
        (language.folder / f"splits/{name}.txt").write_text("\n".join(part))
    return language


@pytest.fixture(scope="module")
def truth(language):
    """With a word that nobody says, made of the syllables that will be corrupted."""
    wrong = Corruption.draw(language.lexicon, language.corpus("train").sentences, 2, 0).wrong
    unseen = Pronunciation(tuple(Phone(symbol) for syllable in sorted(wrong, key=len) for symbol in syllable))
    return xk.Lexicon({**language.lexicon, "unseen": [unseen]})


@pytest.fixture(scope="module")
def corruption(language, truth):
    corruption = Corruption.draw(truth, language.corpus("train").sentences, 2, 0)
    assert corruption.lexicon["unseen"] != truth["unseen"]
    return corruption


def test_the_command_restores_a_corrupted_lexicon(language, truth, corruption, run_xlkaldi, tmp_path):
    corruption.lexicon.write(given := tmp_path / "given.txt")
    splits = language.folder / "splits"
    arguments = ["pron", splits / "train.txt", "--dev", splits / "dev.txt", "--lexicon", given, "--features", "mfcc"]
    result = run_xlkaldi(*arguments, "--out", tmp_path / "new.txt")
    assert result.returncode == 0, result.stderr
    assert xk.Lexicon.read(tmp_path / "new.txt") == truth
    assert all(f"{' '.join(wrong)} → {' '.join(right)}:" in result.stdout for right, wrong in corruption.wrong.items())
    assert "exists already" in run_xlkaldi(*arguments, "--out", given).stderr
    assert xk.Lexicon.read(given) == corruption.lexicon


def test_the_controls_count_reads_the_lexicon(truth, corruption):
    for lexicon, expected in ((truth, set()), (corruption.lexicon, set(corruption.wrong))):
        assert {each for each, words in corruption.outcomes(lexicon).items() if not all(words.values())} == expected


def test_the_quick_search_revises_only_a_wrong_lexicon(language, truth, corruption, toy_recognizer, workspace):
    front_end = toy_recognizer.acoustic_model.space.front_end
    speech, dev = (extract(language.corpus(split), front_end, workspace) for split in ("train", "dev"))
    found = []
    for lexicon in (truth, corruption.lexicon):
        stages = Stages.plan(speech, lexicon)
        found.append(revised_lexicon(stages.lda_mllt(stages.monophones()), lexicon, dev))
    assert found[0] is None and found[1].lexicon == truth and found[1].rules


def test_a_lexicon_in_source_phones_mends_a_bad_map(language, toy_source):
    shared = {
        phone.symbol: phone.symbol for phone in language.lexicon.phones if phone.symbol in toy_source.spoken_seconds
    }
    phone_map = xk.PhoneMap.of_phones(shared | {"s": "m", "m": "s"})
    revision = xk.search_pronunciations(
        language.corpus("train"),
        language.lexicon,
        dev=language.corpus("dev"),
        source_phones=True,
        source=toy_source,
        phone_map=phone_map,
        min_count=8,
    )
    assert list(revision.lexicon) == list(language.lexicon)
    assert {phone.symbol for phone in revision.lexicon.phones} <= toy_source.spoken_seconds.keys()
    firsts = [(revision.before[word], revision.lexicon[word]) for word in language.lexicon if word[0] == "s"]
    assert {(old[0].phones[0].symbol, new[0].phones[0].symbol) for old, new in firsts} == {("m", "s")}


def test_too_little_speech_changes_nothing(toy, toy_source, caplog):
    revision = xk.search_pronunciations(toy.corpus("train"), toy.lexicon, source=toy_source)
    assert revision.lexicon == toy.lexicon and not revision.rules
    assert "No syllable is heard often enough" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"adaptation": "map"}, "`source_phones`"),
        ({"adaptation": "best", "source_phones": True}, "no adaptation called"),
        ({"min_count": 0}, "too few"),
        ({"onsets": ["p", "pt"]}, "lacks these phones: pt"),
    ],
)
def test_bad_options_are_refused(toy, options, message):
    with pytest.raises(InputError, match=message):
        xk.search_pronunciations(toy.corpus("train"), toy.lexicon, **options)


def test_phones_that_tell_nothing_of_syllables_are_refused(toy):
    def named(entry):
        return replace(entry, phones=tuple(Phone(f"P{ord(phone.symbol[0])}") for phone in entry.phones))

    with pytest.raises(InputError, match="no phone is a vowel"):
        xk.search_pronunciations(toy.corpus(), xk.Lexicon({w: [named(v[0])] for w, v in toy.lexicon.items()}))


def test_the_step_writes_a_recipes_lexicon(language, truth, corruption, toy_source, tmp_path):
    recipe = Recipe(tmp_path)
    recipe.make_lang("lang", corruption.lexicon)
    for split in ("train", "dev"):
        recipe.make_data(split, language.corpus(split))
    result = recipe.step("pron.py", "--source", toy_source.folder, "train", "dev", "lang", "new.txt")
    assert result.returncode == 0, result.stderr
    expected = {word: list(map(str, variants[0].phones)) for word, variants in truth.items()}
    assert recipe.table("new.txt") == expected | {"<unk>": ["spn"]}
    assert (
        "is in train too" in recipe.step("pron.py", "--source", toy_source.folder, "train", "train", "lang", "b").stderr
    )
