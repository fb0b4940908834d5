from benchmarks.material import Material, read_language
from benchmarks.transfer_control import control, gap_closed
from benchmarks.useless_questions import context_gain
from xlkaldi.transfer.source import Source


def test_the_share_of_the_gap():
    assert [gap_closed(wer, 60, 40) for wer in (45, 62)] == ["75%", "-10%"]
    assert gap_closed(45, 40, 40) == ""


def test_the_control_on_a_toy(corpora, toy, tmp_path, capsys):
    splits, train = corpora / "target/splits", toy.corpus("train")
    few = [each for each in train if each.speaker == train.speakers[0]]
    for name, members in ("train5", few), ("train90", train):
        (splits / f"{name}.txt").write_text("\n".join(each.id for each in members))
    control(Material(*read_language(splits.parent)), ["ts-ctm"], "dev", tmp_path / "work")
    rows = [line.split(" | ") for line in capsys.readouterr().out.splitlines() if line.startswith("| `")]
    assert [row[0].strip("| `") for row in rows] == ["target-only", "target-only", "bootstrap", *["sce", "ts-ctm"] * 2]
    sound, useless = (Source.read(*tmp_path.glob(f"work/{name}/source-*")) for name in ("sound", "useless"))
    assert sum(len(part.languages) for part in sound.aligned_frames()) == len(train) - len(few)
    assert context_gain(useless) < context_gain(sound) / 2
