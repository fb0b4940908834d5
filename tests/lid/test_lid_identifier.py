import json
import shutil

import numpy as np
import pytest
import soundfile
from scipy.signal import butter, sosfilt
from typer.testing import CliRunner

import xlkaldi as xk
from tests.features.tiny_whisper import write_whisper
from tests.test_privacy import leaks
from xlkaldi.cli.main import app
from xlkaldi.lid import encoder_system
from xlkaldi.lid.identifier import SYSTEMS
from xlkaldi.lid.system import Clips, Setup
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.workspace import open_workspace

RATE = 16000


def run(*arguments):
    return CliRunner().invoke(app, ["lid", *map(str, arguments)])


def samples_of(utterances):
    return np.concatenate([each.audio.read(RATE) for each in utterances])


@pytest.fixture(scope="module")
def whisper(tmp_path_factory):
    write_whisper(folder := tmp_path_factory.mktemp("whisper"))
    return folder


def coloured(samples, hertz):
    """A random encoder knows no phones, so each toy language gets a missing band that it can hear."""
    return sosfilt(butter(4, [hertz, 2 * hertz], "bandstop", fs=RATE, output="sos"), samples)


@pytest.fixture(scope="module")
def languages(toy_source_languages, tmp_path_factory):
    folders = [tmp_path_factory.mktemp("coloured") / each.folder.name for each in toy_source_languages]
    for original, copy, hertz in zip(toy_source_languages, folders, (1000, 3000), strict=True):
        for each in xk.Corpus.read(shutil.copytree(original.folder, copy)):
            soundfile.write(each.audio.path, coloured(each.audio.read(RATE), hertz), RATE)
    return folders


@pytest.fixture(scope="module")
def corpora(languages):
    return [xk.Corpus.read(each, split="train") for each in languages]


@pytest.fixture(scope="module")
def unheard(languages):
    return {each.name: [*xk.Corpus.read(each, split="dev"), *xk.Corpus.read(each, split="test")] for each in languages}


@pytest.fixture(scope="module")
def folder(corpora, whisper, tmp_path_factory):
    out = tmp_path_factory.mktemp("lid")
    assert run("train", *(each.origin for each in corpora), "--out", out, "--features", whisper).exit_code == 0
    return out


@pytest.fixture(scope="module")
def identifier(folder):
    return xk.lid.Identifier.load(folder)


@pytest.fixture(scope="module")
def clips(corpora):
    with open_workspace(2) as workspace:
        yield Clips([each for corpus in corpora for each in corpus.utterances[:9]], workspace)


@pytest.mark.parametrize("name", SYSTEMS)
def test_every_system_learns_scores_clips_alone_and_is_restored(name, clips, whisper, tmp_path):
    labels = np.repeat([0, 1], 9)
    scorer = SYSTEMS[name].train(clips, labels, Setup(features=whisper))
    scores = scorer.scores(clips)
    assert scores.shape == (18, 2)
    assert np.isfinite(scores).all()
    assert np.diff(scores)[labels == 1].mean() > np.diff(scores)[labels == 0].mean()
    np.savez(tmp_path / "stored.npz", **scorer.arrays())
    with np.load(tmp_path / "stored.npz", allow_pickle=False) as stored:
        restored = SYSTEMS[name].restore(dict(stored))
    alone = Clips(clips.utterances[-1:], clips.workspace)
    np.testing.assert_allclose(restored.scores(alone), scores[-1:], rtol=1e-3, atol=1e-3)


def test_new_clips_get_their_language_from_a_file_or_an_array(identifier, unheard):
    for name, utterances in unheard.items():
        answers = identifier.identify_corpus(xk.Corpus(utterances, "?", "."), others=0)
        assert [each.id for each in answers] == [each.id for each in utterances]
        assert np.mean([each.language == name for each in answers]) > 0.75
        assert sum(answers[0].probabilities.values()) == pytest.approx(1)
        from_array = identifier.identify(samples_of(utterances[:1]), RATE, others=0)
        assert from_array.probabilities == pytest.approx(answers[0].probabilities, abs=1e-3)


def test_silence_noise_and_a_third_language_are_none(identifier, toy, unheard):
    for samples in (np.zeros(RATE), np.random.default_rng(0).normal(0, 0.1, 15 * RATE), np.ones(1)):
        answer = identifier.identify(samples, RATE, others=0)
        assert (answer.language, answer.probability) == (None, 1)
    assert identifier.identify(coloured(coloured(samples_of(toy.corpus("test")), 200), 400), RATE).language is None
    assert identifier.identify(samples_of(unheard["north"]), RATE).language == "north"


def test_stretches_change_where_the_language_does(folder, unheard, tmp_path):
    north, south = map(samples_of, unheard.values())
    soundfile.write(tmp_path / "both.wav", np.r_[north, south], RATE)
    rows = [line.split("\t") for line in run("identify", folder, tmp_path, "--stretches").stdout.splitlines()]
    assert [row[:2] for row in rows] == [["both", "north"], ["both", "south"]]
    assert float(rows[0][4]) <= float(rows[1][3]) == pytest.approx(len(north) / RATE, abs=4)


def test_bad_files_fail_the_command_but_not_the_batch(folder, unheard, tmp_path):
    shutil.copy(unheard["south"][0].audio.path, tmp_path / "good one.wav")
    (tmp_path / "bad.wav").write_text("not audio")
    soundfile.write(tmp_path / "nan.wav", np.full(RATE, np.nan), RATE, "FLOAT")
    result = run("identify", folder, tmp_path, "--json", "--others", 0)
    (answer,) = map(json.loads, result.stdout.splitlines())
    assert (answer["id"], answer["language"]) == ("good one", "south")
    assert "2 of 3 utterances could not be read" in str(result.exception)
    assert "`others`" in str(run("identify", folder, tmp_path, "--others", "nan").exception)


def test_one_long_recording_a_language_is_enough(corpora, unheard, whisper, tmp_path, caplog):
    for corpus in corpora:
        soundfile.write(tmp_path / f"{corpus.language}.wav", samples_of(corpus), RATE)
    paths = sorted(tmp_path.iterdir())
    run("train", *paths, "--language", "n", "--language", "s", "--out", tmp_path / "lid", "--features", whisper)
    assert "one speaker or recording" in caplog.text
    assert xk.lid.Identifier.load(tmp_path / "lid").identify(samples_of(unheard["south"]), RATE).language == "s"


def test_fused_systems_are_stored(corpora, unheard, whisper, tmp_path):
    fused = xk.lid.train(corpora, systems=["encoder", "prosody-ngram"], features=whisper)
    fused.save(tmp_path)
    path = unheard["north"][0].audio.path
    loaded = xk.lid.Identifier.load(tmp_path)
    assert loaded.identify(path).probabilities == pytest.approx(fused.identify(path).probabilities)
    assert list(loaded.scorers) == ["encoder", "prosody-ngram"]


def test_unfit_training_input_is_refused(corpora, whisper):
    north, south = corpora
    for given, message in (
        ([north, north], "two languages"),
        ([north, xk.Corpus(north, "copy", north.origin)], "given as both"),
        ([north, xk.Corpus(south, "None", south.origin)], "can't be called"),
        ([north, south.subset([south.utterances[0].id])], "s of speech"),
    ):
        with pytest.raises(InputError, match=message):
            xk.lid.train(given, features=whisper)
    with pytest.raises(InputError, match="no system called"):
        xk.lid.train(corpora, systems=["guess"])


def test_training_again_hears_nothing_again_and_gives_the_same(corpora, whisper, identifier, monkeypatch):
    monkeypatch.setattr(encoder_system, "fresh_features", None)
    again = xk.lid.train(corpora[::-1], features=whisper, workers=1)
    np.testing.assert_array_equal(again.fusion.weights, identifier.fusion.weights)
    assert again.languages == ("north", "south")


def test_the_folder_names_nobody_and_damage_is_noticed(folder, corpora, whisper, tmp_path):
    assert not leaks(folder, whisper, corpora[0].folder, *corpora[0].speakers)
    shutil.copytree(folder, tmp_path / "copy")
    (tmp_path / "copy/fusion.npz").write_bytes(b"")
    with pytest.raises(InputError, match="damaged"):
        xk.lid.Identifier.load(tmp_path / "copy")
