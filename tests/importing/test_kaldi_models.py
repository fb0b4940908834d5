import numpy as np
import pytest

import xlkaldi as xk
from tests.importing.conftest import compute_features, our_frames, write_matrix
from tests.recipe.conftest import write_rows
from xlkaldi.acoustic.hmm.tree import CENTRE
from xlkaldi.features.cepstra import Cmvn, ImportedCepstra
from xlkaldi.features.extraction import compute_features as compute_features_of
from xlkaldi.importing.kaldi_folder import read_kaldi_folder
from xlkaldi.importing.model_files import ModelFiles
from xlkaldi.kaldi.signal import CEPSTRA, PITCH


@pytest.fixture(scope="module")
def triphones(kaldi_recipe, tmp_path_factory):
    return xk.import_source(kaldi_recipe / "exp/tri", tmp_path_factory.mktemp("source"), language="toy")


@pytest.mark.parametrize("exp", ["exp/mono", "exp/tri"])
def test_likelihoods_of_audio_are_kaldis(kaldi_recipe, toy, exp, tmp_path):
    model = xk.import_source(kaldi_recipe / exp, tmp_path).model
    kaldi_recipe.kaldi.run("subset-feats", "--n=2", kaldi_recipe.features(exp), "ark:few.ark")
    expected = kaldi_recipe.kaldi.matrices("gmm-compute-likes", f"{exp}/final.mdl", "ark:few.ark")
    frames = our_frames(toy.corpus("train"), model.space.front_end, model.space)
    for key, theirs in expected.items():
        # A source keeps a byte for each mean and variance.
        errors = np.abs(model.mixtures.log_likelihoods(frames[key]) / theirs - 1)
        assert errors.mean() < 0.01
    assert (model.unadapted is not None) == (exp == "exp/tri")


@pytest.mark.parametrize(
    ("kind", "options", "pitch", "cmvn", "deltas"),
    [
        ("mfcc", "--num-mel-bins=30 --low_freq=60 --high-freq=-400 --window-type=hamming", "", "--norm-vars", ""),
        ("plp", "--snip-edges=false --frame-shift=12.5 --htk-compat --raw-energy=false", "", "--norm-means=false", ""),
        ("mfcc", "--num-ceps=10", "--max-f0=300", "--norm-vars=true --skip-dims=10:12", "--delta-window=3"),
    ],
)
def test_frames_are_kaldis(foreign, toy, kind, options, pitch, cmvn, deltas):
    corpus, exp = toy.corpus("dev"), foreign / "exp/mono"
    (foreign / "conf/mfcc.conf").unlink()
    (foreign / f"conf/{kind}.conf").write_text("\n".join(["--dither=0", *options.split()]))
    (foreign / "conf/pitch.conf").write_text(f"--delta-pitch-noise-stddev=0\n{pitch}\n")
    (exp / "cmvn_opts").write_text(cmvn)
    (exp / "delta_opts").write_text(deltas)
    foreign.write_tables("dev", corpus)
    compute_features(foreign, "dev", kind, bool(pitch))
    foreign.features("exp/mono", "dev")
    expected = foreign.kaldi.matrices("add-deltas", *deltas.split(), "ark:normal.ark")
    space = xk.import_source(exp, foreign / "source").model.space
    for key, frames in our_frames(corpus, space.front_end, space).items():
        np.testing.assert_allclose(frames, expected[key], atol=5e-3)


def test_sample_rate_and_dither_are_kaldis(foreign):
    (foreign / "conf/mfcc.conf").write_text("--sample-frequency=8000\n--dither=2\n")
    front_end = xk.import_source(foreign / "exp/mono", foreign / "source").model.space.front_end
    frames = front_end.compute(np.zeros(8000, np.float32))
    # The first coefficient is the log energy of 200 samples of noise.
    assert (front_end.sample_rate, len(frames)) == (8000, 98)
    assert frames[:, 0].mean() == pytest.approx(np.log(200 * 2**2), abs=0.05)


@pytest.mark.parametrize("kind", ["mfcc", "plp"])
def test_brief_digital_silence_has_finite_frames(kind):
    front_end = ImportedCepstra(kind, {**CEPSTRA[kind], "dither": 0.0}, PITCH, Cmvn(variances=True))
    frames, _ = compute_features_of(np.zeros(100, np.float32), front_end)
    assert frames.shape[1] == 16 and len(frames) and np.isfinite(frames).all()


def test_matrix_without_an_offset(foreign):
    matrix = np.random.default_rng(0).normal(size=(20, 13 * 9))
    write_matrix(foreign / "exp/tri/final.mat", matrix)
    (foreign / "exp/tri/splice_opts").unlink()
    model = xk.import_source(foreign / "exp/tri", foreign / "source").model
    np.testing.assert_allclose(model.space.projection, matrix, atol=1e-5)
    np.testing.assert_allclose(model.mixtures.means, foreign.kaldi.gaussians("exp/tri/final.mdl")[1], atol=0.1)


def test_monophone_statistics_are_those_of_the_aligned_frames(kaldi_recipe, triphones, toy):
    phones = kaldi_recipe.kaldi.integers("ali-to-phones", "--per-frame", "exp/tri/final.mdl", "ark:own.ali")
    space, inventory, statistics = triphones.model.space, triphones.model.inventory, triphones.statistics
    frames = our_frames(toy.corpus("train"), space.front_end, space)
    labels, frames = np.hstack([*phones.values()]), np.vstack([frames[key] for key in phones])
    by_phone = statistics.monophones.grouped(statistics.monophone_states[:, 1], len(inventory.by_phone) + 1)
    names = {int(n): name.partition("_")[0] for name, (n,) in kaldi_recipe.table("lang/phones.txt").items()}
    for phone in map(str, toy.lexicon.phones):
        heard, row = frames[[names[n] == phone for n in labels]], list(inventory.by_phone).index(phone) + 1
        assert triphones.phone_seconds[phone] == pytest.approx(len(heard) / 100, rel=1e-3)
        np.testing.assert_allclose(by_phone.means[row], heard.mean(0), atol=0.1)
        np.testing.assert_allclose(by_phone.scatter[row] / len(heard), heard.var(0), rtol=0.2)


def test_phones_keep_their_positions_and_topology(kaldi_recipe, triphones, toy, tmp_path):
    inventory = triphones.model.inventory
    assert list(map(str, inventory.units)) == list(kaldi_recipe.table("lang/phones.txt"))[1:-2]
    assert set(inventory.spoken_phones) == set(map(str, toy.lexicon.phones))
    assert (inventory.unit(inventory.silence).phone, inventory.states_of("sil")) == ("sil", 5)
    assert triphones.languages == ("toy",)
    assert xk.import_source(kaldi_recipe / "exp/tri", tmp_path, lang=kaldi_recipe / "lang").model.inventory == inventory


def rename_phones(recipe, names):
    rows = [(*name.partition("_"), n) for name, (n,) in recipe.table("lang/phones.txt").items()]
    write_rows(recipe / "exp/mono/phones.txt", [(names.get(phone, phone) + _ + at, n) for phone, _, at, n in rows])


@pytest.mark.parametrize(("alphabet", "name", "phone"), [("xsampa", "S", "ʃ"), ("opaque", "a", "⟨a⟩")])
def test_alphabets(foreign, toy, alphabet, name, phone):
    rename_phones(foreign, dict.fromkeys(map(str, toy.lexicon.phones), name))
    source = xk.import_source(foreign / "exp/mono", foreign / "source", alphabet=alphabet)
    assert source.model.inventory.spoken_phones == [phone]


def test_the_best_heard_stress_lends(foreign, kaldi_recipe, toy, tmp_path):
    plain = xk.import_source(kaldi_recipe / "exp/mono", tmp_path / "plain")
    phones = plain.model.inventory.spoken_phones
    rare, common = phones[0], max(phones[1:], key=plain.phone_seconds.get)
    assert plain.phone_seconds[rare] < plain.phone_seconds[common]
    rename_phones(foreign, dict.fromkeys(phones, "K") | {rare: "AA0", common: "AA1"})
    with pytest.raises(xk.XlkaldiError, match=r"not IPA.*`alphabet`"):
        xk.import_source(foreign / "exp/mono", tmp_path / "source")
    merged = xk.import_source(foreign / "exp/mono", tmp_path / "source", alphabet="arpabet")

    def first_leaf(model, phone):
        event = np.zeros((1, 4), int)
        event[0, CENTRE] = min(model.inventory.by_phone[phone])
        return model.tree.pdfs_of(event)

    assert first_leaf(merged.model, "ɑ") == first_leaf(plain.model, common)


def test_a_model_without_counts(foreign, toy, caplog):
    (foreign / "exp/mono/final.occs").unlink()
    source = xk.import_source(foreign / "exp/mono", foreign / "source")
    assert set(source.spoken_seconds) == set(map(str, toy.lexicon.phones)) and "guessed" in caplog.text


def test_the_configuration_kept_with_the_training_data_comes_first(foreign):
    write_rows(foreign / "exp/mono/log/acc.1.1.log", [["apply-cmvn", "scp:data/train/split2/1/feats.scp"]])
    write_rows(foreign / "data/train/conf/mfcc.conf", [["--low-freq=77"]])
    assert read_kaldi_folder(ModelFiles.open(foreign / "exp/mono"), None, None).front_end.options["low-freq"] == 77


@pytest.mark.parametrize("method", ["sce", "bootstrap", None])
def test_port(triphones, toy, word_error_rate, method, tmp_path):
    if method:
        recognizer = xk.port(toy.corpus("train"), toy.lexicon, dev=toy.corpus("dev"), source=triphones, method=method)
    else:
        recognizer = xk.port(None, toy.lexicon, source=triphones, lm=xk.lm.train(toy.corpus("train").sentences))
    recognizer.save(tmp_path)
    loaded = xk.Recognizer.load(tmp_path)
    assert loaded.acoustic_model.space.front_end == triphones.model.space.front_end
    assert word_error_rate(loaded, toy.corpus("test")) < 15


def test_command(kaldi_recipe, run_xlkaldi, tmp_path):
    options = ["--conf", "conf/mfcc.conf", "--lang", "lang", "--language", "toy", "--out", tmp_path]
    done = run_xlkaldi("source", "import", "exp/mono", *options, cwd=kaldi_recipe.root)
    assert done.returncode == 0 and "imported mfcc" in done.stdout, done.stderr
    assert xk.Source.read(tmp_path).languages == ("toy",)
