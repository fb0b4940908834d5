import numpy as np
import pytest
import soundfile

from xlkaldi.corpus import Corpus

RATE = 8000
ANN, BO = [(0, 3, "ba"), (4, 6.5, "ma")], [(0, 2, "ko"), (3.2, 6, "lo")]
APART = [[1, 0.1], [0.1, 1]]


def record(path, mixing, turns=(ANN, BO)):
    """Each voice is noise in bursts, like syllables. A row of `mixing` is a microphone."""
    rng = np.random.default_rng(0)
    voices = np.zeros((len(turns), 8 * RATE))
    for voice, spans in zip(voices, turns, strict=True):
        for start, end, _ in spans:
            voice[round(start * RATE) : round(end * RATE)] = 0.1
        voice *= rng.normal(size=len(voice)) * np.repeat(rng.choice([0.02, 1], 80), RATE // 10)
    soundfile.write(path, (np.array(mixing) @ voices).T + rng.normal(0, 1e-4, (8 * RATE, len(mixing))), RATE)


def taken(corpus):
    return {each.words[0]: each.audio.channel for each in corpus if each.words}


def annotate(form, folder, eaf):
    if form == "elan":
        eaf(folder / "a.eaf", {"Ann": ANN, "Bo": BO})
    elif form == "textgrid":
        tiers = "".join(
            f'"IntervalTier" "{name}" 0 8 2\n' + "".join(f'{a} {b} "{text}"\n' for a, b, text in spans)
            for name, spans in (("Ann", ANN), ("Bo", BO))
        )
        (folder / "a.TextGrid").write_text(f'"ooTextFile" "TextGrid" 0 8 <exists> 2\n{tiers}')
    else:
        (folder / "a.trs").write_text(
            '<Trans><Section><Turn speaker="Ann Bo" startTime="0" endTime="3"><Who nb="1"/>ba<Who nb="2"/>ko</Turn>'
            '<Turn speaker="Bo" startTime="3.2" endTime="4">lo</Turn>'
            '<Turn speaker="Ann" startTime="6" endTime="6.5">ma</Turn></Section></Trans>'
        )


@pytest.mark.parametrize("form", ["elan", "textgrid", "transcriber"])
@pytest.mark.parametrize(
    ("mixing", "ann", "bo"),
    [
        (APART, 0, 1),
        (APART[::-1], 1, 0),
        ([[1, 0.1], [0.02, 0.2]], 0, 1),
        ([[0, 0], [0.2, 1], [0, 0], [1, 0.2]], 3, 1),
    ],
)
def test_each_speaker_takes_their_own_channel(tmp_path, eaf, form, mixing, ann, bo):
    record(tmp_path / "a.wav", mixing)
    annotate(form, tmp_path, eaf)
    corpus = Corpus.read(tmp_path, tiers="*")
    assert taken(corpus) == {"ba": ann, "ma": ann, "ko": bo, "lo": bo}
    assert [each.id for each in corpus][:2] == ["a-00000000", "a-00000000-2"]


@pytest.mark.parametrize("mixing", [[[1, 1], [1, 1]], [[1, 0.7], [0.7, 1]], [[1, 0.2], [0, 0]], [[1, 1]]])
def test_voices_that_share_their_channels_still_overlap(tmp_path, eaf, mixing):
    record(tmp_path / "a.wav", mixing)
    annotate("transcriber", tmp_path, eaf)
    assert taken(Corpus.read(tmp_path)) == {"lo": None, "ma": None}


@pytest.mark.parametrize(("tier", "channel"), [("Bo", None), ("tx@Bo", None), ("tx@Bo", 1)])
def test_one_chosen_tier_takes_its_channel(tmp_path, eaf, tier, channel):
    record(tmp_path / "a.wav", APART)
    eaf(tmp_path / "a.eaf", {tier.replace("Bo", "Ann"): ANN, tier: BO})
    assert taken(Corpus.read(tmp_path, tiers=tier, channel=channel)) == {"ko": 1, "lo": 1}


def test_a_tier_of_both_speakers_takes_both_channels(tmp_path, eaf):
    ann, bo = [(0, 2, "ba"), (2.5, 5, "ma")], [(5.5, 6, "ko")]
    record(tmp_path / "a.wav", APART, (ann, bo))
    eaf(tmp_path / "a.eaf", {"tx": ann + bo, "notes": [(7, 8, "wind")]})
    assert taken(Corpus.read(tmp_path)) == {"ba": None, "ma": None, "ko": None}


def test_speakers_who_are_never_alone_take_the_channels_in_order(tmp_path, eaf, caplog):
    ann, bo = [(0, 7, "ba")], [(0, 7, "ko")]
    record(tmp_path / "a.wav", APART, (ann, bo))
    eaf(tmp_path / "a.eaf", {"tx@A": ann, "tx@B": bo})
    assert taken(Corpus.read(tmp_path)) == {"ba": 0, "ko": 1} and "in the order of their tiers" in caplog.text
    assert taken(Corpus.read(tmp_path, tiers="tx@A", channel=1)) == {"ba": 1}


def test_each_speaker_takes_their_own_linked_file(tmp_path, eaf):
    record(tmp_path / "one.wav", APART[1:])
    record(tmp_path / "two.wav", APART[:1], [[(a + 1, b + 1, "") for a, b, _ in spans] for spans in (ANN, BO)])
    media = 'MEDIA_URL="one.wav"/><MEDIA_DESCRIPTOR MIME_TYPE="audio/x-wav" MEDIA_URL="two.wav" TIME_ORIGIN="1000"'
    eaf(tmp_path / "a.eaf", {"tx@Ann": ANN, "tx@Bo": BO}, media)
    found = {each.words[0]: (each.audio.path.stem, each.audio.start) for each in Corpus.read(tmp_path)}
    assert found == {"ba": ("two", 1), "ma": ("two", 5), "ko": ("one", 0), "lo": ("one", 3.2)}
