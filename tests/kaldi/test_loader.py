"""The real Kaldi loads and runs, whatever came before it."""

import subprocess
import sys

import pytest

from xlkaldi.cli.doctor import doctor
from xlkaldi.kaldi.loader import programs_folder

SCRIPT = """
import multiprocessing
{before}

def count_states():
    from xlkaldi.kaldi.native import kalpy, pywrapfst
    import numpy, scipy.special

    try:
        kalpy.util.ReadKaldiObject("missing.mdl", kalpy.hmm.TransitionModel())
    except Exception as error:
        assert "missing.mdl" in str(error)
    fst = pywrapfst.VectorFst()
    fst.add_states(3)
    return kalpy.fstext.VectorFst.from_string(fst.write_to_string()).NumStates()

if __name__ == "__main__":
    here = count_states()
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(here, pool.apply(count_states))
"""


@pytest.mark.parametrize("before", ["", "import numpy, scipy.special"])
def test_kaldi_works_in_any_import_order_and_in_spawned_workers(tmp_path, before):
    (tmp_path / "user.py").write_text(SCRIPT.format(before=before))
    assert subprocess.check_output([sys.executable, "user.py"], cwd=tmp_path, text=True) == "3 3\n"


def test_the_programs_run():
    fst = subprocess.check_output([programs_folder() / "fstcompile"], input=b"0 1 5 7\n1\n")
    assert subprocess.check_output([programs_folder() / "fstprint"], input=fst) == b"0\t1\t5\t7\n1\n"
    copy = [programs_folder() / "copy-vector", "--binary=false", "-", "-"]
    assert subprocess.check_output(copy, input=b"[ 1 2 ]").split() == [b"[", b"1", b"2", b"]"]


def test_doctor_shows_the_programs_and_versions(capsys):
    programs = programs_folder()
    doctor()
    findings = dict(line.split(maxsplit=1) for line in capsys.readouterr().out.splitlines())
    assert findings["programs"] == str(programs)
    assert "kalpy 0.9.0" in findings["packages"]
    assert findings["status"] == "Kaldi loads"
