import csv
from dataclasses import replace

import numpy as np
import pytest

import xlkaldi as xk
from benchmarks.misfits import with_swaps
from xlkaldi.acoustic.misfits import Suspect, write_suspects
from xlkaldi.runtime.errors import InputError


@pytest.fixture(scope="module")
def language(make_toy):
    return make_toy("target", utterances=90, speakers=3, seed=1)


@pytest.fixture
def make(request, language, toy_source):
    options = {"source": toy_source, "method": "sce"} if request.param == "port" else {}
    command = getattr(xk, request.param)
    return lambda corpus: command(corpus, language.lexicon, dev=language.corpus("dev"), features="mfcc", **options)


@pytest.mark.parametrize("make", ["train", "port"], indirect=True)
def test_the_swapped_transcripts_are_left_out(make, language):
    corpus, swapped = with_swaps(language.corpus("train"), 0.1, seed=0)
    recognizer = make(corpus)
    assert {each.id for each in recognizer.suspects} == swapped


@pytest.mark.parametrize("make", ["train", "port"], indirect=True)
def test_no_sound_transcript_is_left_out(make, language):
    assert make(language.corpus("train")).suspects == ()


@pytest.mark.parametrize("make", ["train"], indirect=True)
def test_each_suspect_has_its_reason(make, language, caplog):
    corpus = language.corpus("train")
    long, short, *rest = sorted(corpus, key=lambda each: -each.audio.seconds)
    other = next(each for each in rest if not set(each.words) & set(long.words))
    changed = [replace(long, words=other.words), replace(short, words=short.words * 20)]
    recognizer = make(xk.Corpus([*changed, *rest], corpus.language, corpus.origin))
    assert {each.id: each.reason for each in recognizer.suspects} == {
        long.id: "the speech doesn't sound like the transcript",
        short.id: "the transcript is too long for the audio",
    }
    assert f"{short.audio.path.name} at 00:00:00.000: the transcript is too long" in caplog.text


@pytest.mark.parametrize("count", [20, 70])
@pytest.mark.parametrize("make", ["train", "port"], indirect=True)
def test_transcripts_that_say_nothing_of_the_speech_are_refused(make, language, count):
    random, words = np.random.default_rng(0), list(language.lexicon)
    corpus = language.corpus("train")
    others = [replace(each, words=tuple(map(str, random.choice(words, len(each.words))))) for each in corpus]
    with pytest.raises(InputError, match="not a translation"):
        make(xk.Corpus(others[:count], corpus.language, corpus.origin))


def test_no_frame_of_a_suspect_is_trained_on(language, toy_recognizer, workspace):
    from xlkaldi.acoustic.gmm.stages import Stages
    from xlkaldi.features.extraction import extract

    corpus, swapped = with_swaps(language.corpus("train"), 0.1, seed=0)
    speech = extract(corpus, toy_recognizer.acoustic_model.space.front_end, workspace)
    trained = Stages.plan(speech, language.lexicon).from_scratch()
    lengths = {key: n for shard in speech.shards for key, n in zip(shard.ids, np.diff(shard.offsets), strict=True)}
    assert trained.model.occupancy.sum() == pytest.approx(sum(n for key, n in lengths.items() if key not in swapped))


def test_the_list_lies_beside_the_model_and_holds_no_formula(toy, tmp_path):
    suspect = Suspect(**vars(replace(toy.corpus().utterances[0], words=("=1+1", "a"))), reason="why")
    write_suspects([suspect], tmp_path / "model")
    with (tmp_path / "model.suspects.tsv").open(encoding="utf-8-sig", newline="") as file:
        [row] = csv.DictReader(file, dialect="excel-tab")
    assert (row["id"], row["audio"], row["transcript"]) == (suspect.id, str(suspect.audio.path), "'=1+1 a")
    assert float(row["end"]) == pytest.approx(suspect.audio.seconds, abs=0.01)
    assert (row["time"], row["reason"]) == ("00:00:00.000", "why")
    assert replace(suspect, audio=replace(suspect.audio, start=3725.9996)).time == "01:02:06.000"


def test_an_outdated_list_goes_and_an_edited_one_stays(toy, tmp_path):
    listed, suspects = tmp_path / "model.suspects.tsv", [Suspect(**vars(each), reason="") for each in toy.corpus()][:2]
    write_suspects(suspects, tmp_path / "model")
    write_suspects([], tmp_path / "model")
    assert not listed.exists()
    write_suspects(suspects, tmp_path / "model")
    listed.write_text("my notes")
    for later in (suspects[:1], []):
        write_suspects(later, tmp_path / "model")
        assert listed.read_text() == "my notes"


def test_audio_with_no_voice_is_refused(toy, altered):
    random = np.random.default_rng(0)
    hiss = altered(toy.corpus("train"), lambda samples: random.normal(0, 0.1, len(samples)) * np.hanning(len(samples)))
    with pytest.raises(InputError, match="has a voice"):
        xk.train(hiss, toy.lexicon, features="mfcc")
