import re
import shutil
from dataclasses import replace

import numpy as np
import pytest

import xlkaldi as xk


def test_adapting_to_noise_lowers_the_errors_that_it_reports(toy, toy_recognizer, altered, word_error_rate):
    random = np.random.default_rng(0)
    corpus, dev = (
        altered(toy.corpus(split), lambda samples: samples + random.normal(0, 0.8 * samples.std(), len(samples)))
        for split in ("train", "dev")
    )
    adapted = xk.adapt_recognizer(toy_recognizer, corpus, dev=dev)
    before, after = word_error_rate(toy_recognizer, dev), word_error_rate(adapted, dev)
    assert after < before / 2
    assert adapted.summary.compared == pytest.approx({"after": after, "before": before}, abs=0.01)
    assert f"<strong>{after:.1f}%</strong>" in adapted.report and f"<strong>{before:.1f}%</strong>" in adapted.report
    shown = re.findall(r"([\d.]+)% of (\w+) wrong", str(adapted.summary))
    assert [unit for _, unit in shown] == ["characters", "words"] * 2
    assert [rate for rate, _ in shown[1::2]] == [f"{before:.1f}", f"{after:.1f}"]


def test_the_command_changes_only_the_gaussians(toy, toy_model_folder, run_xlkaldi, contents, tmp_path):
    old = contents(toy_model_folder)
    result = run_xlkaldi("adapt", toy_model_folder, toy.folder / "splits/test.txt", "--out", tmp_path / "new")
    assert result.returncode == 0 and "held-out" in result.stdout and "Before" in result.stdout, result.stderr
    new = contents(tmp_path / "new")
    changed = {name for name in old | new if old.get(name) != new.get(name)}
    assert changed == {"final.mdl", "final.alimdl", "summary.json", "report.html", "manifest.json"}
    assert contents(toy_model_folder) == old
    assert xk.Recognizer.load(tmp_path / "new").acoustic_model.hmms.digest == (
        xk.Recognizer.load(toy_model_folder).acoustic_model.hmms.digest
    )


@pytest.mark.parametrize("out", ["model", "link", "missing/../model"])
def test_the_input_is_never_the_output(out, toy, toy_model_folder, run_xlkaldi, contents, tmp_path):
    (tmp_path / "link").symlink_to(shutil.copytree(toy_model_folder, tmp_path / "model"))
    result = run_xlkaldi("adapt", "model", toy.folder, "--out", out, cwd=tmp_path)
    assert result.returncode and "the model to adapt" in result.stderr
    assert contents(tmp_path / "model") == contents(toy_model_folder)


def test_new_words_are_aligned_but_not_added(toy, toy_recognizer, caplog):
    corpus, dev = toy.corpus("test"), toy.corpus("dev")
    word = corpus.sentences[0][0]
    lacking = replace(toy_recognizer, lexicon=toy.lexicon.restricted_to(set(toy.lexicon) - {word}))
    adapted = xk.adapt_recognizer(lacking, corpus, dev=dev, lexicon=toy.lexicon.restricted_to([word]), method="mce")
    assert "count as noise" not in caplog.text and word not in adapted.lexicon
    xk.adapt_recognizer(lacking, corpus, dev=dev, method="mce")
    assert "count as noise" not in caplog.text


def test_bad_requests_are_refused(toy, toy_recognizer, lexicon_of):
    corpus = toy.corpus("test")
    for options, message in [
        ({"method": "magic"}, "no adaptation called"),
        ({"dev": corpus}, "dev is the training speech"),
        ({"lexicon": lexicon_of(f"{corpus.sentences[0][0]} ʘ")}, "no phone"),
    ]:
        with pytest.raises(xk.XlkaldiError, match=message):
            xk.adapt_recognizer(toy_recognizer, corpus, **options)


def test_the_command_says_a_new_word_as_the_corpus_lexicon_does(toy, toy_model_folder, tmp_path, monkeypatch):
    from xlkaldi.cli.main import app

    utterance, given = toy.corpus("dev").utterances[0], {}
    (tmp_path / "c").mkdir()
    shutil.copy(utterance.audio.path, tmp_path / "c/u.wav")
    (tmp_path / "c/u.txt").write_text("zzz")
    (tmp_path / "c/lexicon.txt").write_text("zzz\tm a\n")

    def adapt_recognizer(recognizer, corpus, **options):
        given.update(options)
        return recognizer

    monkeypatch.setattr(xk, "adapt_recognizer", adapt_recognizer, raising=False)
    app(["adapt", str(toy_model_folder), str(tmp_path / "c"), "--out", str(tmp_path / "new")], standalone_mode=False)
    assert [str(phone) for phone in given["lexicon"]["zzz"][0].phones] == ["m", "a"]


def test_the_errors_after_adapting_are_of_a_model_that_no_longer_adapts_itself(toy, toy_recognizer, monkeypatch):
    tested, transcribe = [], xk.Recognizer.transcribe_corpus
    monkeypatch.setattr(
        xk.Recognizer, "transcribe_corpus", lambda *given: tested.append(given[0].adapts_itself) or transcribe(*given)
    )
    adapted = xk.adapt_recognizer(
        replace(toy_recognizer, adapts_itself=True), toy.corpus("test"), dev=toy.corpus("dev")
    )
    assert sorted(tested) == [False, True] and not adapted.adapts_itself
