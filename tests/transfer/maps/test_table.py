from xml.etree import ElementTree

import numpy as np
import pytest

import xlkaldi as xk
from xlkaldi.runtime.errors import InputError
from xlkaldi.transfer.maps.methods import MapRequest
from xlkaldi.transfer.phone_map import PhoneMatrix, StandIn, format_table, read_table

MAP = xk.PhoneMap({"ai̯": (StandIn("a"), StandIn("i")), "=1": (StandIn("p", 0), StandIn("a", 2)), "7": (StandIn("s"),)})


@pytest.fixture
def table(tmp_path):
    def write(text):
        (tmp_path / "map.tsv").write_text(text, "utf-8", newline="")
        return tmp_path / "map.tsv"

    return write


@pytest.mark.parametrize(
    "resave",
    [
        str,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\t", ";"),
        lambda text: "My map\n\n" + text.replace("\t", ",").replace("phone,maps_to", "Phone,Maps_to"),
        lambda text: text.replace("/a/ /i/", "a\u00a0i"),
        lambda text: text.replace("/a/ /i/", "/a//i/"),
    ],
)
def test_a_table_reads_back_however_it_was_saved(table, resave):
    assert read_table(table(resave(format_table(MAP)))) == MAP


def test_no_cell_looks_like_a_formula_or_a_number():
    assert all(line.startswith("/") for line in format_table(MAP).splitlines()[1:])


def test_rows_left_out_are_filled_in_and_plain_letters_are_understood(table, toy_source):
    request = MapRequest.parse(table("phone\tmaps_to\ng\ts\n")).checked(["ɡ", "aː"], toy_source, has_speech=False)
    assert request.without_speech(["ɡ", "aː"], toy_source) == xk.PhoneMap.of_phones({"ɡ": "s", "aː": "a"})


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("/a/\t/ʘ/", r"map.tsv:2: the source has no /ʘ/"),
        ("/a/\t/a/4", r"map.tsv:2: /a/ has no state 4"),
        ("/a/\t/a/0", r"map.tsv:2: /a/ has no state 0"),
        ("/a/\t", r"map.tsv:2: a row needs"),
        ("/a/\t/a/\n/a/\t/i/", r"map.tsv:3: /a/ is mapped otherwise at .*:2"),
        ("/x/\t/a/\n/y/\t/a/", "lacks most"),
        ("", "no rows"),
    ],
)
def test_a_faulty_table_is_refused_with_its_line(table, toy_source, rows, message):
    with pytest.raises(InputError, match=message):
        MapRequest.parse(table(f"phone\tmaps_to\n{rows}\n")).checked(["a"], toy_source)


def test_the_commands_table_goes_back_into_port_and_is_never_overwritten(toy, toy_source, run_xlkaldi, tmp_path):
    inputs = toy.folder / "splits/train.txt", "--source", toy_source.folder
    command = "map", *inputs, "--method", "confusion", "--out", "map.tsv", "--heat-map", "map.svg"
    assert run_xlkaldi(*command, cwd=tmp_path).returncode == 0
    found = read_table(tmp_path / "map.tsv")
    assert found == xk.map_phones(toy.corpus("train"), toy.lexicon, method="confusion", source=toy_source)
    cells = ElementTree.parse(tmp_path / "map.svg").iter("{http://www.w3.org/2000/svg}rect")
    outlined = {cell[0].text.split(":")[0] for cell in cells if cell.get("stroke") != "none"}
    assert outlined == {f"{phone} as {parts[0].phone}" for phone, parts in found.stand_ins.items()}
    assert "exists already" in run_xlkaldi(*command, cwd=tmp_path).stderr
    assert "WER" in run_xlkaldi("port", *inputs, "--map", "map.tsv", "--out", "model", cwd=tmp_path).stdout


def test_the_data_frame_has_the_tables_columns():
    scores = PhoneMatrix(("t", "ai"), ("t", "d", "a", "i"), np.array([[0.5, 0.25, np.inf, np.inf], [3, 4, 1, 2]]), "")
    found = xk.PhoneMap({"t": (StandIn("d"),), "ai": (StandIn("a", 0), StandIn("i"))}, "kl", scores, {"t": 7})
    frame = found.to_frame()
    assert frame.loc["t"].to_dict() == {"maps_to": "/d/", "heard": 7, "score": 0.25, "runners_up": "/t/ 0.5"}
    assert frame.loc["ai", "maps_to"] == "/a/1 /i/"
    assert frame.loc["ai", ["heard", "score"]].isna().all()
    assert list(MAP.to_frame().index) == ["ai̯", "=1", "7"]
