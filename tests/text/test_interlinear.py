import pytest

from xlkaldi.runtime.errors import InputError
from xlkaldi.text import read_sentences


@pytest.mark.parametrize(("text", "kind"), [("\\tx ba ma\n\\ft the dog\n", "Toolbox"), ("*AWA:\tba ma .\n", "CHAT")])
def test_interlinear_text_is_no_running_text(tmp_path, text, kind):
    (tmp_path / "story.txt").write_text(text)
    with pytest.raises(InputError, match=f"this is a {kind} file"):
        list(read_sentences(tmp_path / "story.txt"))
