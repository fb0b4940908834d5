import pytest

from benchmarks import pron_control, pron_source_phones
from benchmarks.material import Material, read_language


@pytest.fixture
def target(corpora):
    splits = corpora / "target/splits"
    (splits / "train1.txt").write_text((splits / "train.txt").read_text())
    return Material(*read_language(corpora / "target"))


def test_the_control_counts_nothing_restored_where_dev_is_too_short(target):
    row = dict(zip(pron_control.HEADINGS, pron_control.control(target, 1, 3, 0, False, "mfcc"), strict=True))
    assert row["restored"].startswith("0 of 3") and row["right ones changed"].startswith("0 of")


@pytest.mark.slow
def test_the_comparison_has_both_lexicons_under_both_models(target):
    rows = list(pron_source_phones.rows(target, 1, "dev", ["none"], "mfcc"))
    assert [(model, bool(difference)) for _, model, _, _, difference in rows] == [
        (model, learned) for model in ("unadapted", "MAP") for learned in (False, True)
    ]
    assert float(rows[2][3]) <= float(rows[0][3])
