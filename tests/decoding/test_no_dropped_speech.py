from dataclasses import dataclass, replace

import numpy as np
import pytest
import soundfile

from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.corpus import Corpus
from xlkaldi.decoding.decoder import Decoder, FrameScores, steered
from xlkaldi.features.activity import find_speech, find_spoken, frame_levels
from xlkaldi.features.extraction import extract
from xlkaldi.kaldi import search

RATE = 16000


@dataclass
class Unsure:
    """No pdf is ever far behind the best, as on speech unlike the training speech."""

    model: AcousticModel

    def scores(self, frames):
        scores = self.model.scorer.scores(frames)
        return np.maximum(scores, scores.max(axis=1, keepdims=True) - self.model.space.front_end.profile.lm_weight)


@pytest.fixture
def reluctant(toy_recognizer, model):
    """Any word costs it more than silence does, as a wrong word does in a closed vocabulary."""
    settings = replace(toy_recognizer.settings, beam=400)
    return Decoder(model, toy_recognizer.graph.with_word_penalty(60), settings, Unsure(model))


def prepare(decoder, utterances, workspace):
    return decoder.prepare(extract(utterances, decoder.model.space.front_end, workspace))


def test_speech_that_silence_fits_better_gets_words_in_every_search(toy, reluctant, workspace):
    prepared = prepare(reluctant, toy.corpus("test"), workspace)
    assert sum(not each.words for each in replace(reluctant, guesses=False).transcribe(prepared)) > 6
    assert all(each.words for each in reluctant.transcribe(prepared))
    assert all(lattice.nbest(1)[0].words for lattice in reluctant.lattices(prepared))
    weights = [(reluctant.settings.lm_weight, 0.0)]
    assert all(words for (words,) in reluctant.words_by_weight(prepared, weights).values())


def test_each_sentence_of_a_segment_gets_words_of_its_own(toy, reluctant, workspace, tmp_path):
    clips = [each.audio.read(RATE) for each in toy.corpus("test").utterances[:4]]
    parts = [np.append(each, np.resize(each[:800], RATE * 6 // 10)) for each in clips]
    soundfile.write(tmp_path / "segment.wav", np.concatenate(parts), RATE)
    prepared = prepare(reluctant, Corpus.read(tmp_path / "segment.wav"), workspace)
    borders = np.cumsum([len(each) for each in parts]) / RATE - 0.3

    def sentences_heard(decoder):
        (transcript,) = decoder.transcribe(prepared)
        return {tuple(np.searchsorted(borders, [word.start, word.end]).tolist()) for word in transcript.words}

    assert len(sentences_heard(replace(reluctant, guesses=False))) < 2
    assert sentences_heard(reluctant) == {(0, 0), (1, 1), (2, 2), (3, 3)}


@pytest.mark.parametrize("seed", range(3))
def test_only_clear_loud_speech_and_one_moment_of_a_long_pause_are_steered(model, seed):
    random, spoken = np.random.default_rng(seed), model.spoken_leaves
    # Frames, loud, and the phones' lead: speech, a pause, loud noise, a brief pause, speech, a faint voice, speech.
    plan = [(50, 1, 2), (80, 0, -1), (50, 1, 0.2), (30, 0, -1), (50, 1, 2), (80, 0, 2), (50, 1, 2)]
    lengths, loud, leads = np.array(plan).T
    part = np.repeat(np.arange(len(plan)), lengths.astype(int))
    active, offsets = loud[part] > 0, random.normal(0, 100, (len(part), 1))
    scores = (np.outer(leads[part] * model.space.front_end.profile.lm_weight, spoken) + offsets).astype(np.float32)
    heard = steered(FrameScores(scores, scores, active), active, model)
    no_silence, no_phone = ((heard.steered < scores)[:, leaves].all(axis=1) for leaves in (~spoken, spoken))
    assert set(part[no_silence]) == {0, 4, 6} and no_silence.sum() > 135
    assert set(part[no_phone]) == {1} and no_phone.sum() < 10 and heard.searched[no_phone].all()
    assert heard.steered.dtype == np.float32 and (heard.steered == scores)[~no_silence & ~no_phone].all()


def test_a_breath_beside_speech_is_not_speech(toy):
    speech = toy.corpus("test").utterances[0].audio.read(RATE)
    room = np.resize(speech[:800], RATE)
    breath = room + np.random.default_rng(0).normal(0, 2 * speech.std(), RATE) * np.hanning(RATE)
    samples = np.concatenate([speech, room, breath, room])
    frames, end = len(samples) * 100 // RATE, len(speech) * 100 // RATE
    loud, spoken = find_speech(frame_levels(samples, frames), 100), find_spoken(samples, RATE, frames, 100)
    assert loud[end + 150] and not spoken[end:].any()
    assert (spoken == loud)[:end].all() and spoken.any()


def test_a_search_that_stops_inside_a_word_is_widened(toy, toy_recognizer, model, workspace, monkeypatch):
    decoder = Decoder(model, toy_recognizer.graph, replace(toy_recognizer.settings, beam=4, max_active=40))
    searcher = search.Searcher(model.hmms, decoder.graph.fst)
    openings = [
        Unsure(model).scores(frames)[: shard.active[span].argmax() + 12]
        for shard in prepare(decoder, toy.corpus("train"), workspace).shards
        for frames, span in zip(shard.scorer_inputs(), shard.spans, strict=True)
    ]

    def unfinished():
        ends = (searcher.best_path(scores, decoder.settings).transitions[-1] for scores in openings)
        return sum(model.inventory.unit(model.hmms.table.unit[end]).position in ("B", "I") for end in ends)

    widened = unfinished()
    monkeypatch.setattr(search, "RETRY_WIDENING", 1)
    assert widened < unfinished() / 2
