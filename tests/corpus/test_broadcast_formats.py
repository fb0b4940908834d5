import random

import pytest

from xlkaldi.corpus import Corpus
from xlkaldi.corpus.drafts import marked
from xlkaldi.corpus.tiers import Annotation, overlapped
from xlkaldi.runtime.errors import InputError

TRS = f"""<?xml version="1.0" encoding="ISO-8859-1"?>
<!DOCTYPE Trans SYSTEM "trans-14.dtd">
<Trans audio_filename="show">
<Speakers><Speaker id="s1" name="Awa"/><Speaker id="s2" name="Bo"/></Speakers>
<Episode><Section type="report" startTime="0" endTime="9">
<Turn speaker="s1" startTime="0" endTime="4"><Sync time="0"/>
dégg <Event desc="b" type="noise" extent="instantaneous"/> naa %e <Comment desc="far"/>
<Sync time="1.5"/><Event desc="fr" type="language" extent="instantaneous"/>
<Sync time="2"/>ba <Event desc="fr" type="language" extent="begin"/>bon jour
<Event desc="fr" type="language" extent="end"/> ma <Event desc="car" type="noise" extent="next"/> ko
</Turn>
<Turn speaker="s1 s2" startTime="4" endTime="5"><Sync time="4"/><Who nb="1"/>ba<Who nb="2"/>ma</Turn>
<Turn speaker="s2" startTime="5" endTime="9"><Sync time="5"/>waaw<Sync time="7"/>{marked("ba ma")}</Turn>
</Section><Section type="nontrans" startTime="9" endTime="10">
<Turn startTime="9" endTime="10"><Sync time="9"/>jingle</Turn></Section></Episode></Trans>
"""
STM = """;; a remark
show 1 Awa 0.000 1.500 <o,f0,female> dégg [door slams] naa (%e)
show 1 excluded_region 1.5 2 <o,,unknown> ignore_time_segment_in_scoring
show 1 Awa 2 4 ba <unk> <unk> { ma / maa } ko
show\t1\tBo\t5\t7\twaaw
"""
EXPECTED = [("Awa", 0, 1.5, "dégg [noise] naa <unk>"), ("Awa", 2, 4, "ba <unk> <unk> ma ko"), ("Bo", 5, 7, "waaw")]


def test_a_trs_and_its_stm_give_the_same_once(tmp_path, sound, said, caplog):
    sound(tmp_path / "show.wav")
    (tmp_path / "show.trs").write_text(TRS, "latin-1")
    (tmp_path / "all.stm").write_text(STM, "utf-8")
    for name in "show.trs", "all.stm", ".":
        corpus = Corpus.read(tmp_path / name)
        assert (said(corpus), corpus.seconds) == (EXPECTED, 5.5)
        assert corpus.utterances[1].id == "show-00002000"
    assert "left out 1 generated" in caplog.text
    assert "left out 2 annotations that other speech covers" in caplog.text


def test_an_stm_chooses_channels_which_do_not_overlap(tmp_path, sound):
    for name in "call", "solo":
        sound(tmp_path / f"{name}.wav", channels=2)
    (tmp_path / "a.stm").write_text("call A Awa 1 2 ba\ncall B Bo 1 2 ma\nsolo 1 Cy 1 2 ko\n")
    levels = {each.id: each.audio.read(8000)[0] for each in Corpus.read(tmp_path, channel=1)}
    assert levels == pytest.approx({"call-0-00001000": 0.01, "call-1-00001000": 0.51, "solo-00001000": 0.51}, abs=1e-3)


@pytest.mark.parametrize("line", ["a 1 Awa 1", "a left Awa 1 2 ba", "a 1 Awa Ba 1 2 ba"])
def test_a_faulty_stm_line_is_named(tmp_path, line):
    (tmp_path / "a.stm").write_text(f"a 1 Awa 0 1 ba\n{line}\n")
    with pytest.raises(InputError, match=r"a\.stm:2: "):
        Corpus.read(tmp_path / "a.stm")


@pytest.mark.parametrize(
    ("lines", "texts"),
    [
        (["inter_segment_gap 1 2 <o,f0,> ba", "inter_segment_gap 2 3 <o,f0,>"], [("a", "ba")]),
        (["Awa 1 2 <unk> ba"], [("Awa", "<unk> ba")]),
        (["Awa 1 2 <o, f0, male> <unk> ba", "Awa 2 3 <O> ma"], [("Awa", "<unk> ba"), ("Awa", "ma")]),
        (["Awa 1 2 <laugh> ba", "Awa 2 3 ma"], [("Awa", "<laugh> ba"), ("Awa", "ma")]),
        (["Awa 1 2 <male> ba", "Bo 2 3 <female> ma"], [("Awa", "ba"), ("Bo", "ma")]),
        (["Awa 1 2 { b@ / ba } { @ / ko } ma"], [("Awa", "b@ ma")]),
    ],
)
def test_an_stm_loses_only_its_labels(tmp_path, sound, said, lines, texts):
    sound(tmp_path / "a.wav")
    (tmp_path / "a.stm").write_text("".join(f"a 1 {line}\n" for line in lines))
    assert [(speaker, text) for speaker, _, _, text in said(Corpus.read(tmp_path / "a.stm"))] == texts


def test_an_stm_that_counts_channels_from_zero_does_so_in_all_its_recordings(tmp_path):
    (tmp_path / "all.stm").write_text("a 0 Awa 1 2 ba\nb 1 Bo 1 2 ma\n")
    assert [each.audio.channel for each in Corpus.read(tmp_path / "all.stm")] == [0, 1]


def test_overlap_agrees_with_counting_seconds():
    generator = random.Random(0)
    for _ in range(200):
        starts = [generator.randrange(60) for _ in range(6)]
        spans = [Annotation(start, start + generator.randint(1, 15), "", str(n)) for n, start in enumerate(starts)]
        seconds = {each: set(range(each.start, each.end)) for each in spans}
        shared = {a: seconds[a] & set().union(*(seconds[b] for b in spans if b != a)) for a in spans}
        assert overlapped(spans) == {each for each in spans if 5 * len(shared[each]) > len(seconds[each])}


def test_a_sliver_and_words_in_an_untranscribed_section_are_left_out_with_a_notice(tmp_path, said, caplog):
    (tmp_path / "show.trs").write_text(TRS.replace("waaw", 'waaw<Sync time="6.99996"/>ee'), "latin-1")
    assert said(Corpus.read(tmp_path / "show.trs")) == [*EXPECTED[:2], ("Bo", 5, 6.99996, "waaw")]
    assert "under 10 ms long, at 7.00 s" in caplog.text and "marked as not transcribed" in caplog.text


def test_a_trs_saved_as_utf8_under_its_old_declaration_keeps_its_letters(tmp_path, said):
    (tmp_path / "show.trs").write_text(TRS, "utf-8")
    assert said(Corpus.read(tmp_path / "show.trs")) == EXPECTED
