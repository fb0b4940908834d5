"""What a new user does, through the command: an encoder, the network and pieces together, with no lexicon.

It downloads part of openai/whisper-tiny. The random Whisper of the other tests hears too little to spell new words.
"""

import json

import xlkaldi as xk


def test_a_ported_model_transcribes_new_speech_and_spells_words_that_it_never_saw(make_toy, run_xlkaldi, tmp_path):
    def xlkaldi(*arguments):
        result = run_xlkaldi(*arguments, cwd=tmp_path)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def written(name, utterances):
        (path := language.folder / "splits" / name).write_text("\n".join(each.id for each in utterances))
        return path

    language = make_toy("target", utterances=100, speakers=3, seed=1)
    withheld = set(list(language.lexicon)[::8])
    known = [each for each in language.corpus() if not withheld & set(each.words)]
    new = [each for each in language.corpus() if withheld & set(each.words)]
    train, dev, test = written("known.txt", known), written("new.txt", new[:15]), written("other.txt", new[15:])

    xlkaldi(
        "port",
        train,
        "--dev",
        dev,
        "--lexicon",
        "none",
        "--features",
        "openai/whisper-tiny",
        "--network",
        "--out",
        "model",
    )
    (tmp_path / "hypotheses.txt").write_text(hypotheses := xlkaldi("transcribe", "model", test), "utf-8")
    score = json.loads(xlkaldi("score", test, "hypotheses.txt", "--json"))

    assert xk.Recognizer.load(tmp_path / "model").acoustic_model.network is not None
    # A quarter of the words are new. Known words alone leave a fifth of the characters wrong.
    assert score["utterances"] == len(new[15:]) and score["cer"] < 8 and score["wer"] < 55
    letters = {key: "".join(words) for key, *words in map(str.split, hypotheses.splitlines())}
    spelt = [word in letters[each.id] for each in new[15:] for word in each.words if word in withheld]
    assert sum(spelt) > len(spelt) / 3
