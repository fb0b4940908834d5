import os
import sys

import numpy as np
import pytest
import soundfile

# Spells each word out, and switches language on those with a w.
ESPEAK = """
import sys
if sys.argv[-1] == "xx":
    sys.exit("Error: The specified espeak-ng voice does not exist.")
for word in sys.stdin.read().split():
    print("(en) w (es)" if "w" in word else "ˈ" + ("\\n" if len(word) > 20 else " ").join(word))
"""


@pytest.fixture
def mock_espeak(tmp_path, monkeypatch):
    program = tmp_path / "bin" / "espeak-ng"
    program.parent.mkdir()
    program.write_text(f"#!{sys.executable}{ESPEAK}", encoding="utf-8")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def record():
    def write(path, seconds=1):
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, 0.1 * np.sin(np.arange(8000 * seconds)), 8000)

    return write
