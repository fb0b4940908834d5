import json
import random
import re
from itertools import pairwise
from urllib.parse import quote
from xml.etree import ElementTree

import pytest

from xlkaldi.corpus import Corpus
from xlkaldi.corpus.drafts import human_text, is_timing_tier, marked
from xlkaldi.corpus.formats import Format

ANN = ("ann", 10, 20, [("<b>", 1, 1.5, 0.25), ('"ŋ&', 1.6, 2), ("-->", 3, 3.5)])
BO = ("bo", 11, 13, [("yes", 0.5, 1.5)])
EAF = """<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT AUTHOR="me&#10;you" DATE="2020-01-01T00:00:00Z" VERSION="3.0"><!-- mine -->
<HEADER><MEDIA_DESCRIPTOR MEDIA_URL="file:///old/b.wav" MIME_TYPE="audio/x-wav" TIME_ORIGIN="7"/>
<MEDIA_DESCRIPTOR MEDIA_URL="file:///old/a.wav" RELATIVE_MEDIA_URL="./in/day 1/a.wav" MIME_TYPE="audio/x-wav"
 TIME_ORIGIN="11550"/><PROPERTY NAME="lastUsedAnnotationId">9</PROPERTY></HEADER>
<TIME_ORDER><TIME_SLOT TIME_SLOT_ID="ts1" TIME_VALUE="100"/><TIME_SLOT TIME_SLOT_ID="ts3"/>
<TIME_SLOT TIME_SLOT_ID="ts2" TIME_VALUE="900"/></TIME_ORDER>
<TIER LINGUISTIC_TYPE_REF="t" TIER_ID="auto"><ANNOTATION>
<ALIGNABLE_ANNOTATION ANNOTATION_ID="a1" TIME_SLOT_REF1="ts1" TIME_SLOT_REF2="ts2">
<ANNOTATION_VALUE> e\u0301 &lt;&#13;</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
<LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="t"/><LOCALE LANGUAGE_CODE="en"/></ANNOTATION_DOCUMENT>"""
GRID = (
    'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n25.00001\n<exists>\n2\n"IntervalTier"\n"auto"\n0\n'
    '25.00001\n1\n0\n25.00001\n"é ""TextTier""\n5 !"\n"TextTier"\n"tones"\n0\n25.00001\n1\n2.5\n"H"\n'
)


def eaf_tiers(path):
    root = ElementTree.parse(path).getroot()
    times = {slot.get("TIME_SLOT_ID"): int(slot.get("TIME_VALUE", -1)) for slot in root.iter("TIME_SLOT")}
    return {
        tier.get("TIER_ID"): [
            (times[each.get("TIME_SLOT_REF1")], times[each.get("TIME_SLOT_REF2")], each[0].text)
            for each in tier.iter("ALIGNABLE_ANNOTATION")
        ]
        for tier in root.iter("TIER")
    }


def grid_tiers(path):
    tiers = {}
    for item in re.split(r"item \[\d+\]:", path.read_text("utf-8"))[1:]:
        rows = re.findall(r'xmin = (\S+)\s+xmax = (\S+)\s+text = "(.*)"', item)
        assert len(rows) == int(re.search(r"size = (\d+)", item)[1])
        spans = [(round(1000 * float(a)), round(1000 * float(b)), text.replace('""', '"')) for a, b, text in rows]
        assert (spans[0][0], spans[-1][1]) == (0, 30_000) and all(start < end for start, end, _ in spans)
        assert all(one[1] == other[0] for one, other in pairwise(spans))
        tiers[re.search(r'name = "(.*)"', item)[1]] = [span for span in spans if span[2]]
    return tiers


def test_a_mark_tells_unchanged_text_from_corrected():
    line = marked("café wa")
    assert human_text(line) is human_text(f"\n{line.replace('é', 'e' + chr(0x301)).replace(' ', '  ')} ") is None
    assert human_text(f"{line} {marked('more')}") is None
    assert human_text(line.replace("wa", "wá")) == "café wá"
    assert human_text(f"{line} too") == "café wa too"
    assert human_text("café wa") == "café wa"


def test_ctm_and_json_have_recording_times_and_known_confidences(write):
    assert write("ctm", ANN).read_text("utf-8").splitlines()[:2] == [
        "day%201/a 1 11.000 0.500 <b> 0.250",
        'day%201/a 1 11.600 0.400 "ŋ&',
    ]
    first, second = json.loads(write("json", ANN).read_bytes())["lines"]
    assert first["words"][0] == {"text": "<b>", "start": 11, "end": 11.5, "confidence": 0.25}
    assert (second["speaker"], second["words"]) == ("ann", [{"text": "-->", "start": 13, "end": 13.5}])


def test_text_and_subtitles_break_at_pauses_and_hold_no_markup(write):
    assert write("text", ANN).read_text("utf-8") == '<b> "ŋ&\n-->\n'
    srt, vtt = (write(form, ANN).read_text("utf-8") for form in ("srt", "vtt"))
    assert "<b>" not in srt and srt.count("-->") == 2
    assert srt.replace("\u2060", "").startswith('1\n00:00:10,900 --> 00:00:12,100\n<b> "ŋ&\n\n2\n')
    assert vtt.startswith('WEBVTT\n\n00:00:10.900 --> 00:00:12.100\n<v ann>&lt;b&gt; "ŋ&amp;\n\n')


@pytest.mark.parametrize(("form", "read"), [("elan", eaf_tiers), ("textgrid", grid_tiers)])
def test_each_speaker_has_marked_lines_and_words(write, form, read):
    tiers = read(write(form, ANN, BO))
    assert [name for name in tiers if not is_timing_tier(name)] == ["auto@ann", "auto@bo"]
    assert tiers["auto@ann"] == [(10_900, 12_100, marked('<b> "ŋ&')), (12_900, 13_600, marked("-->"))]
    assert tiers["xlkaldi-words@bo"] == [(11_500, 12_500, "yes")]


@pytest.mark.parametrize("seed", range(10))
def test_random_words_all_appear_in_short_lines_that_never_overlap(write, seed):
    rng, utterances = random.Random(seed), []
    for _ in range(3):
        start, words, time = rng.uniform(0, 10), [], 0.02
        while time < 18:
            words.append((f"w{rng.random()}\x01", time, time := time + rng.choice([0, 0.03, 0.3, 0.9])))
            time += rng.choice([0] * 30 + [0.1, 0.5])
        utterances.append((rng.choice(["ann", "bo"]), start, start + 18.5, words))
    tiers = grid_tiers(write("textgrid", *utterances))
    assert tiers == eaf_tiers(write("elan", *utterances))
    lines = [span for name, spans in tiers.items() if not is_timing_tier(name) for span in spans]
    assert all(end - start <= 8200 and human_text(text) is None for start, end, text in lines)
    said = [word[0].replace("\x01", "\ufffd") for each in utterances for word in each[3]]
    assert sorted(word for line in lines for word in line[2].split()[:-1]) == sorted(said)


def test_transcriber_covers_the_recording_and_shares_an_overlap(write):
    root = ElementTree.parse(write("transcriber", ANN, BO)).getroot()
    turns = [
        (turn.get("speaker"), float(turn.get("startTime")), float(turn.get("endTime"))) for turn in root.iter("Turn")
    ]
    assert turns == [(None, 0, 10.9), ("spk1 spk2", 10.9, 12.6), (None, 12.6, 12.9), ("spk1", 12.9, 30)]
    assert [who.tail.strip() for who in root.iter("Who")] == [marked('<b> "ŋ&'), marked("yes")]


@pytest.mark.parametrize("form", [each.value for each in Format])
def test_silence_gives_a_file_with_no_words(write, form):
    assert "auto:" not in write(form, ("", 0, None, [])).read_text("utf-8")


def test_an_elan_copy_keeps_everything_and_uses_its_time_origin(write, tmp_path, caplog):
    (mine := tmp_path / "mine.eaf").write_text(EAF, "utf-8")
    copy = write("elan", ANN, add_to=mine)
    tiers, root = eaf_tiers(copy), ElementTree.parse(copy).getroot()
    assert tiers["auto"] == eaf_tiers(mine)["auto"] and mine.read_text("utf-8") == EAF
    assert tiers["xlkaldi-words"] == [(50, 450, '"ŋ&'), (1450, 1950, "-->")] and "1 words are left out" in caplog.text
    assert tiers["auto-2"][0] == (0, 550, marked('"ŋ&'))
    assert root.get("AUTHOR") == "me\nyou" and "<!-- mine -->" in copy.read_text("utf-8")
    assert [each.tag for each in root][2:] == ["TIER"] * 3 + ["LINGUISTIC_TYPE"] * 2 + ["LOCALE"]
    assert [each.get("ANNOTATION_ID") for each in root.iter("ALIGNABLE_ANNOTATION")] == [
        "a1",
        "a10",
        "a11",
        "a12",
        "a13",
    ]
    assert root.find("HEADER/PROPERTY").text == "13"
    assert root[0][1].get("RELATIVE_MEDIA_URL") == "../../in/day 1/a.wav"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_textgrid_copy_keeps_its_text_and_its_form(write, tmp_path, encoding):
    (mine := tmp_path / "mine.TextGrid").write_text(GRID, encoding, newline="\r\n")
    text = write("textgrid", BO, add_to=mine).read_text("utf-8")
    assert text.startswith(GRID.replace("<exists>\n2", "<exists>\n4") + '"IntervalTier"\n"auto-2"\n')
    assert text.endswith('0\n25.00001\n3\n0\n11.500\n""\n11.500\n12.500\n"yes"\n12.500\n25.00001\n""\n')


def test_tiers_are_added_from_a_folder_to_a_long_textgrid(write, tmp_path):
    before = grid_tiers(write("textgrid", ANN, out=tmp_path / "mine"))
    after = grid_tiers(write("textgrid", BO, add_to=tmp_path / "mine"))
    assert list(after) == [*before, "auto-2", "xlkaldi-words-2"] and after["auto"] == before["auto"]
    write("textgrid", BO, add_to=tmp_path / "mine", out=tmp_path / "mine")
    assert write.failures == 1 and grid_tiers(tmp_path / "mine/day 1/a.TextGrid") == before


@pytest.mark.parametrize(
    ("form", "text"), [("elan", EAF[:-9]), ("elan", "<a/>"), ("textgrid", GRID[:-9]), ("textgrid", "")]
)
def test_a_damaged_original_is_a_failure(write, tmp_path, caplog, form, text):
    (mine := tmp_path / f"mine{Format(form).suffix}").write_text(text, "utf-8")
    assert not write(form, ANN, add_to=mine).exists() and write.failures == 1 and mine.name in caplog.text


@pytest.mark.parametrize("form", ["elan", "textgrid", "transcriber"])
def test_only_corrected_lines_are_read_back(write, tmp_path, form):
    path = write(form, ANN, ("bo", 21, 23, BO[3]), out=tmp_path / "in")
    assert Corpus.read(tmp_path / "in").sentences == []
    path.write_text(path.read_text("utf-8").replace("yes [", "no ["), "utf-8")
    read = [(each.speaker, each.words, each.audio.start, each.audio.end) for each in Corpus.read(path)]
    assert read == [("bo", ("no",), 21.4, 22.6)]


@pytest.mark.parametrize("form", ["elan", "textgrid", "transcriber"])
def test_a_corrected_file_far_from_its_recording_finds_it(write, tmp_path, form):
    path = write(form, BO)
    path.write_text(path.read_text("utf-8").replace("yes [", "no ["), "utf-8")
    assert [each.audio.path for each in Corpus.read(tmp_path / "out")] == [tmp_path / "in/day 1/a.wav"]


def test_an_elan_copy_mends_a_stale_link(write, tmp_path):
    stale = write("elan", BO).read_text("utf-8").replace("/in/", "/gone/")
    (mine := tmp_path / "in/day 1/a.eaf").write_text(stale, "utf-8")
    medium = ElementTree.parse(write("elan", BO, add_to=mine, out=tmp_path / "copy")).find("HEADER/MEDIA_DESCRIPTOR")
    assert medium.get("RELATIVE_MEDIA_URL") == "../../in/day 1/a.wav" and "/gone/" in medium.get("MEDIA_URL")


@pytest.mark.parametrize(
    ("name", "kind"), [("récit 1.wav", "audio/x-wav"), ("5%20 #1&?.WAV", "audio/x-wav"), ("рассказ.flac", "audio/*")]
)
@pytest.mark.parametrize("spelt", [str, quote])
def test_elan_links_are_plain_paths_also_in_a_copy(write, tmp_path, name, kind, spelt):
    links = {"MEDIA_URL": f"file://{tmp_path}/in/day 1/{name}", "RELATIVE_MEDIA_URL": f"../../in/day 1/{name}"}
    path = write("elan", BO, name=name)
    tree = ElementTree.parse(path)
    medium = tree.find("HEADER/MEDIA_DESCRIPTOR")
    assert medium.attrib == links | {"MIME_TYPE": kind}
    medium.attrib.update({key: spelt(url).replace("file%3A", "file:") for key, url in links.items()})
    next(tree.iter("ANNOTATION_VALUE")).text = "no"
    tree.write(mine := path.with_name("mine.eaf"), "utf-8")
    assert [each.audio.path.name for each in Corpus.read(mine)] == [name]
    copy = ElementTree.parse(write("elan", BO, add_to=mine, out=tmp_path / "copy", name=name))
    assert [each.attrib for each in copy.iter("MEDIA_DESCRIPTOR")] == [links | {"MIME_TYPE": kind}]


def test_an_elan_copy_of_a_file_with_no_link_gets_one(write, tmp_path):
    (mine := tmp_path / "mine.eaf").write_text(re.sub("<MEDIA_DESCRIPTOR[^>]*>", "", EAF), "utf-8")
    (medium,) = ElementTree.parse(write("elan", BO, add_to=mine)).iter("MEDIA_DESCRIPTOR")
    assert medium.get("RELATIVE_MEDIA_URL") == "../../in/day 1/a.wav"


@pytest.mark.parametrize(("form", "name"), [("textgrid", "Re\u0301cit.textgrid"), ("elan", "the hare.eaf")])
def test_an_original_is_found_in_a_folder_by_a_like_name_or_its_link(write, tmp_path, form, name):
    mine = write(form, ANN, out=tmp_path / "mine", name="récit.wav")
    mine.rename(mine.with_name(name))
    assert "auto-2" in write(form, BO, add_to=tmp_path / "mine", name="récit.wav").read_text("utf-8")


def test_tiers_added_to_a_cut_out_textgrid_follow_its_clock(write, tmp_path):
    (mine := tmp_path / "mine.TextGrid").write_text(GRID.replace("\n0\n25.00001", "\n100\n130"), "utf-8")
    assert '111.500\n112.500\n"yes"' in write("textgrid", BO, add_to=mine).read_text("utf-8")


def test_a_rerun_replaces_only_its_own_unedited_output(write, tmp_path):
    path = write("text", ANN)
    assert write("text", BO).read_text() == "yes\n"
    path.write_text("corrected")
    assert write("text", ANN).read_text() == "corrected" and write.failures == 0
    path.with_name("a.srt").write_text("mine")
    assert write("srt", ANN).read_text() == "mine" and write.failures == 1
