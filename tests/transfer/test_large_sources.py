from dataclasses import replace

import numpy as np
import pytest

import xlkaldi as xk
from tests.features.tiny_whisper import write_whisper
from xlkaldi.acoustic.gmm import transforms
from xlkaldi.acoustic.gmm.stages import Stages
from xlkaldi.transfer import source_training


@pytest.fixture
def sampling(monkeypatch):
    """Toy speech counts as much speech. Gives the utterances that each stage heard."""
    monkeypatch.setattr(source_training, "SAMPLE_SECONDS", 30)
    heard = {}

    def listening(stage):
        def run(stages, *arguments, **options):
            heard[stage.__name__] = {key for shard in stages.speech.shards for key in shard.ids}
            return stage(stages, *arguments, **options)

        return run

    for stage in (Stages.checked_triphones, Stages.sat, Stages.enlarged):
        monkeypatch.setattr(Stages, stage.__name__, listening(stage))
    return heard


def test_a_source_begun_on_a_sample_fits_all_its_speech_but_the_misfits(sampling, toy, tmp_path):
    utterances = sorted(toy.corpus(), key=lambda each: (each.speaker, each.id))
    wrong = max(range(18, 27), key=lambda n: len(utterances[n].words))
    utterances[wrong] = replace(utterances[wrong], words=utterances[wrong].words[::-1])
    corpus = xk.Corpus(utterances, "target", toy.folder)
    source = xk.build_source([(corpus, toy.lexicon)], tmp_path, features="mfcc")

    assert sampling["checked_triphones"] == sampling["sat"]
    assert len(sampling["sat"]) < 35 < 60 == len(sampling["enlarged"])
    assert not any(key.endswith(utterances[wrong].id) for key in sampling["sat"])
    parts = source.aligned_frames()
    aligned = [each.aligned.all() for part in parts for each in part.alignment.by_utterance]
    assert np.flatnonzero(~np.array(aligned)).tolist() == [wrong]
    assert source.model.occupancy.sum() / 100 == pytest.approx(corpus.seconds - utterances[wrong].audio.seconds, 0.01)
    assert source.model.unadapted
    for part in parts:
        best = source.model.mixtures.log_likelihoods(part.frames.astype(np.float32)).argmax(1)
        assert (best == part.alignment.pdfs(source.model.tree))[part.alignment.aligned].mean() > 0.6


def test_an_encoder_is_guided_by_cepstra_of_the_sample_alone(sampling, toy, tmp_path, monkeypatch):
    guided, monophones = [], Stages.monophones
    monkeypatch.setattr(Stages, "monophones", lambda stages: guided.append(stages.speech) or monophones(stages))
    encoder = write_whisper(tmp_path / "whisper")
    source = xk.build_source([(toy.corpus(), toy.lexicon)], tmp_path / "source", features=encoder)
    [cepstra] = guided
    assert (
        {key for shard in cepstra.shards for key in shard.ids} == sampling["checked_triphones"] < sampling["enlarged"]
    )
    assert sum(source.phone_seconds.values()) == pytest.approx(toy.corpus().seconds, rel=0.1)


def test_a_language_that_the_sample_missed_is_heard_and_clustered(sampling, toy_source_languages, tmp_path):
    north, south = toy_source_languages
    few = xk.Corpus(south.corpus().utterances[:8], "south", south.folder)
    languages = [(north.corpus(), north.lexicon), (few, south.lexicon)]
    source = xk.build_source(languages, tmp_path, features="mfcc", pooling="tag", cluster_by="tree", clusters=8)
    assert all(key.startswith("north") for key in sampling["checked_triphones"])
    said = {phone.symbol for each in few for word in each.words for phone in south.lexicon[word][0].phones}
    assert source.seconds_by_language["south"].keys() == said


def test_speakers_solved_on_the_way_get_the_transforms_that_they_would_at_the_end(toy_aligned, monkeypatch):
    arguments = toy_aligned.model, toy_aligned.speech, toy_aligned.alignments
    at_the_end = transforms.estimate_fmllr(*arguments)
    monkeypatch.setattr(transforms, "BATCH_SPEAKERS", 1)
    np.testing.assert_equal(transforms.estimate_fmllr(*arguments), at_the_end)
