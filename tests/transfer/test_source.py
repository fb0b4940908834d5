import shutil
from dataclasses import replace

import numpy as np
import pytest

import xlkaldi as xk
from xlkaldi.runtime.errors import InputError


def seconds_by_phone(source, language):
    states, phones = source.statistics.triphone_states, ["", *source.model.inventory.by_phone]
    own = states[:, 0] == source.languages.index(language)
    frames = np.bincount(states[own, 2], source.statistics.triphone_frames[own])
    return {phones[n]: frames[n] / 100 for n in np.flatnonzero(frames)}


def test_each_language_is_credited_with_its_own_phones_and_time(toy_source, toy_source_languages):
    for language in toy_source_languages:
        seconds = seconds_by_phone(toy_source, language.folder.name)
        assert seconds.keys() == {"sil", *(phone.symbol for phone in language.lexicon.phones)}
        assert sum(seconds.values()) == pytest.approx(language.corpus().seconds, rel=0.01)


def test_the_stored_frames_fit_their_stored_alignments(toy_source):
    model, parts = toy_source.model, toy_source.aligned_frames()
    assert sum(len(part.languages) for part in parts) == 60
    for part in parts:
        best = model.mixtures.log_likelihoods(part.frames.astype(np.float32)).argmax(1)
        assert (best == part.alignment.pdfs(model.tree)).mean() > 0.6


def test_frames_too_large_for_half_precision_are_stored_whole(toy_source, tmp_path):
    part = toy_source.aligned_frames()[0]
    large = replace(part, frames=part.frames.astype(np.float32) * 1e5)
    large.write(tmp_path / "frames")
    np.testing.assert_array_equal(part.read(tmp_path / "frames").frames, large.frames)


def test_corpora_that_use_the_same_names_for_different_things_stay_apart(toy_source_languages, tmp_path):
    languages = []
    for language in toy_source_languages:
        corpus, names = language.corpus("train"), {word: f"w{n}" for n, word in enumerate(language.lexicon)}
        renamed = [
            replace(each, id=f"u{n}", speaker=each.speaker[-3:], words=tuple(map(names.get, each.words)))
            for n, each in enumerate(corpus)
        ]
        lexicon = xk.Lexicon({names[word]: variants for word, variants in language.lexicon.items()})
        languages.append((xk.Corpus(renamed, corpus.language, corpus.origin), lexicon))
    source = xk.build_source(languages, tmp_path / "source", features="mfcc")
    for corpus, lexicon in languages:
        assert seconds_by_phone(source, corpus.language).keys() == {"sil", *(phone.symbol for phone in lexicon.phones)}


def test_building_again_gives_the_same_bytes(toy_source, toy_source_languages, tmp_path, contents):
    languages = [(language.corpus(), language.lexicon) for language in toy_source_languages]
    xk.build_source(languages, tmp_path, features="mfcc", workers=1)
    assert contents(tmp_path) == contents(toy_source.folder)


def test_a_damaged_source_or_a_model_is_refused(toy_source, toy_model_folder, tmp_path):
    folder = shutil.copytree(toy_source.folder, tmp_path / "source")
    min(folder.glob("frames-*")).write_bytes(b"")
    with pytest.raises(InputError, match=r"frames-.*damaged"):
        xk.Source.read(folder)
    with pytest.raises(InputError, match="not an xlkaldi source"):
        xk.Source.read(toy_model_folder)
