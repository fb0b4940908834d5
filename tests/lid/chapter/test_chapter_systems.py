import io
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
import pytest
import soundfile

from xlkaldi.corpus import Audio, Utterance
from xlkaldi.lid.chapter.events import EventTotals, ranked_events
from xlkaldi.lid.chapter.systems import CHAPTER_SYSTEMS
from xlkaldi.lid.system import Clips, Setup
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.workspace import open_workspace
from xlkaldi.transfer.source import BUILT_IN, Source


@pytest.fixture(scope="module")
def speech(toy, toy_source_languages):
    """Training clips of three toy languages, and a new speaker's clips of each; both with their languages."""
    corpora = [language.corpus() for language in (toy, *toy_source_languages)]
    rows = [(each, n, each.speaker == min(corpus.speakers)) for n, corpus in enumerate(corpora) for each in corpus]
    utterances, languages, held = zip(*rows, strict=True)
    with open_workspace(2) as workspace:
        clips = Clips(utterances, workspace)
        parts = np.flatnonzero(~np.array(held)), np.flatnonzero(held)
        yield [(clips.subset(numbers), np.array(languages)[numbers]) for numbers in parts]


@pytest.fixture(scope="module")
def trained(speech):
    return {name: system.train(*speech[0], Setup()) for name, system in CHAPTER_SYSTEMS.items()}


@pytest.fixture(scope="module")
def odd_clips(speech, tmp_path_factory):
    """Silence, one sample, noise, a twentieth of a second of speech, and speech at 8 kHz."""
    folder, (clips, _) = tmp_path_factory.mktemp("odd"), speech[1]
    samples, noise = clips.utterances[0].audio.read(8000), np.random.default_rng(0).uniform(-1, 1, 8000)
    utterances = []
    for number, each in enumerate([np.zeros(8000), np.full(1, 0.5), noise, samples[6000:6400], samples]):
        soundfile.write(path := folder / f"{number}.wav", each, 8000)
        utterances.append(Utterance(str(number), "odd", Audio(path), None, str(path)))
    return replace(clips, utterances=utterances)


@pytest.mark.parametrize("name", CHAPTER_SYSTEMS)
def test_toy_languages_are_told_apart(name, trained, speech):
    clips, languages = speech[1]
    scores = trained[name].scores(clips)
    # The toy languages differ in their phones and words, which broad classes and contours hardly show.
    least = 0.45 if name in ("event-unigram", "prosody-ngram", "prosody-hmm") else 0.7
    assert np.mean([(scores[languages == n].argmax(1) == n).mean() for n in range(3)]) > least


@pytest.mark.parametrize("name", CHAPTER_SYSTEMS)
def test_a_restored_scorer_gives_a_clip_the_same_scores_alone(name, trained, speech):
    clips, _ = speech[1]
    np.savez(file := io.BytesIO(), **trained[name].arrays())
    restored = CHAPTER_SYSTEMS[name].restore(np.load(io.BytesIO(file.getvalue())))
    alone = restored.scores(Clips(clips.utterances[5:6], clips.workspace))
    np.testing.assert_allclose(alone, trained[name].scores(clips)[5:6], atol=1e-3)


@pytest.mark.parametrize("name", CHAPTER_SYSTEMS)
def test_odd_clips_have_finite_scores_and_silence_favours_no_language(name, trained, odd_clips):
    assert not trained[name].scores(odd_clips.subset([0])).any()
    assert trained[name].scores(odd_clips.subset([])).shape == (0, 3)
    scores = trained[name].scores(odd_clips)
    assert scores.shape == (5, 3)
    assert np.isfinite(scores).all()


@pytest.mark.parametrize("name", CHAPTER_SYSTEMS)
def test_one_clip_a_language_is_enough_to_train_but_silence_is_not(name, speech, odd_clips):
    clips, _ = speech[0]
    few = replace(clips, utterances=[clips.utterances[0], clips.utterances[-1], odd_clips.utterances[0]])
    assert np.isfinite(CHAPTER_SYSTEMS[name].train(few, np.arange(3), Setup()).scores(few)).all()
    with pytest.raises(InputError, match="no speech"):
        CHAPTER_SYSTEMS[name].train(odd_clips.subset([0, 1]), np.arange(2), Setup())


def test_the_best_event_is_the_one_where_the_languages_were_made_to_differ(trained, speech):
    clips, languages = speech[0]
    random, language_of = np.random.default_rng(0), dict(zip(clips.utterances, languages, strict=True))

    class Planted:
        design = trained["event-gmm"].design

        def readapted(self, clips, _):
            self.speakers = {(language_of[each], each.speaker) for each in clips.utterances}
            return self

        def totals(self, clips):
            assert not self.speakers & {(language_of[each], each.speaker) for each in clips.utterances}
            for each in clips.utterances:
                ratios = random.standard_normal((64, 3))
                ratios[37, language_of[each]] += 5
                yield EventTotals(np.arange(64), np.ones(64), ratios)

    assert ranked_events(Planted(), clips, languages)[0] == 37


def test_top_events_are_nested_and_share_the_whole_systems_models(trained):
    few, many = trained["event-hmm-top8"], trained["event-hmm-top32"]
    assert few.whole is many.whole is trained["event-hmm"]
    assert len(set(many.events)) == 32
    assert few.events.tolist() == many.events[:8].tolist()


def test_processes_give_the_scores_that_threads_do(trained, speech):
    clips = speech[1][0].subset(range(2))
    with ProcessPoolExecutor(1, get_context("spawn")) as pool, open_workspace(pool) as workspace:
        apart = Clips(clips.utterances, workspace)
        for name in ("gmm-ubm", "pprlm", "prosody-hmm"):
            np.testing.assert_allclose(trained[name].scores(apart), trained[name].scores(clips), atol=1e-3)


def test_a_source_on_an_encoder_is_refused(speech):
    source = Source.read(BUILT_IN / "w2v-bert")
    with pytest.raises(InputError, match="`features` mfcc"):
        CHAPTER_SYSTEMS["pprlm"].train(*speech[0], Setup(source))
