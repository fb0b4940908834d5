import pickle

import pytest

from xlkaldi.runtime.errors import InputError, SetupError, parameter, showing_flags
from xlkaldi.runtime.progress import log

ERROR = InputError(parameter("min_count"), "--name is `odd`", f"Give {parameter('tiers', '--tier')}")


@pytest.mark.parametrize("error", [ERROR, pickle.loads(pickle.dumps(ERROR))], ids=["here", "from a worker"])
def test_python_sees_parameters_and_a_command_sees_flags(error):
    with showing_flags():
        assert str(error) == "--min-count: --name is `odd`. Give --tier."
    assert str(error) == "`min_count`: --name is `odd`. Give `tiers`."
    assert (error.place, error.fix) == ("`min_count`", "Give `tiers`")
    assert repr(error).isascii() and "ufdd" not in repr(error)


def test_other_errors_and_notices_name_parameters_too(caplog):
    assert str(SetupError(f"Give {parameter('layer')}.")) == "Give `layer`."
    log.warning("100%% of %s", parameter("dev"))
    with showing_flags():
        log.warning(f"See {parameter('dev')}")
    assert caplog.messages == ["100% of `dev`", "See --dev"]


def test_the_command_names_the_flag(run_xlkaldi, tmp_path):
    (tmp_path / "lexicon.txt").write_text("ab a b\n")
    result = run_xlkaldi("g2p", "train", "lexicon.txt", "--out", "g2p", "--method", "x", cwd=tmp_path)
    assert result.stderr.startswith("error: --method: there is no G2P method called 'x'")
