from benchmarks.accuracy import Condition, result_cells
from benchmarks.protocol import Target, system_options
from xlkaldi.corpus import Corpus
from xlkaldi.lexicon import Lexicon


def test_a_rerun_prints_the_same_table_and_runs_nothing(run_benchmark, toy_source):
    options = ["--targets", "target", "--splits", "train", "--features", "mfcc", "--source", toy_source.folder]
    first, (row,) = run_benchmark("accuracy", *options)
    assert first.returncode == 0, first.stderr
    assert row[:4] == ["target", "train", "closed", "mfcc"]
    assert all(float(cell.split()[0]) < 20 for cell in row[4:6])
    second, _ = run_benchmark("accuracy", *options)
    assert (second.stdout, second.stderr) == (first.stdout, "")


def test_a_failed_cell_is_shown_and_not_kept(run_benchmark, tmp_path):
    options = ["--targets", "target", "--splits", "few", "--features", "mfcc", "--commands", "train"]
    result, (row,) = run_benchmark("accuracy", *options)
    assert (result.returncode, row[4]) == (1, "failed")
    assert [path.name for path in tmp_path.glob("work/*/*")] == ["training.log"]


def test_an_open_vocabulary_gets_only_the_words_of_its_split(corpora, toy, tmp_path):
    target, cut = Target(corpora / "target"), tmp_path / "lexicon.txt"
    assert target.open_inputs("few", cut.parent) == [target.split("few"), "--lexicon", cut]
    spoken = {word for sentence in Corpus.read(target.split("few")).sentences for word in sentence}
    assert set(Lexicon.read(cut)) == spoken < set(toy.lexicon)


def test_no_speech_means_port_with_no_corpus_and_no_dev(corpora):
    target = Target(corpora / "target")
    assert target.closed_inputs("none") == ["--lexicon", target.lexicon, "--lm", target.folder / "bigram.arpa"]
    closed, opened = (Condition(target, "none", vocabulary, "default") for vocabulary in ("closed", "open"))
    assert [closed.allows("port"), closed.allows("train"), opened.allows("port")] == [True, False, False]


def test_default_features_and_the_source_are_left_out_of_train(tmp_path):
    assert system_options("train", "default", tmp_path) == []


def test_the_gain_of_port_over_train():
    references = {key: list("abcd") for key in "xy"}
    by_command = {"port": {key: list("abc") for key in "xy"}, "train": {key: list("ab") for key in "xy"}}
    expected = ["50.0 (50.0 to 50.0)", "25.0 (25.0 to 25.0)", "-25.0 (-25.0 to -25.0)", "50.0%"]
    assert result_cells(references, by_command) == expected


def test_a_partial_lexicon_is_a_fixed_sample_of_the_whole(corpora, toy, tmp_path):
    first, second = (Lexicon.read(Target(corpora / "target").sampled_lexicon(5, tmp_path / name)) for name in "ab")
    assert len(first) == 5 and first == second == toy.lexicon.restricted_to(first)
