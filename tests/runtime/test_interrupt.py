"""Each job here would never end by itself, so that it ends at all shows that Ctrl-C stopped it."""

import os
import select
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress

import pytest

import xlkaldi as xk
from xlkaldi.runtime.workspace import open_workspace

# Like Kaldi, libc's `pause` is called with the GIL held. It is called again when a handler has run.
HOLD_THE_GIL = (
    "import collections, ctypes; print('began', file=__import__('sys').stderr, flush=True); "
    "collections.deque(iter(ctypes.PyDLL(None).pause, 0), 0)"
)


@contextmanager
def in_foreground(*arguments):
    """In a process group of its own, as a shell would start it."""
    with subprocess.Popen(
        [sys.executable, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def test_a_command_dies_inside_a_call_that_holds_the_gil():
    with in_foreground(
        "-c", f"from xlkaldi.runtime.running import run; run(lambda: exec({HOLD_THE_GIL!r}))"
    ) as process:
        assert process.stderr.readline() == "began\n"
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60) == ("", "")
    assert process.returncode == -signal.SIGINT  # which a shell reports as 130


def test_a_command_takes_its_children_along_and_the_next_run_tidies(toy_model_folder, tmp_path, empty_cache, contents):
    out = shutil.copytree(toy_model_folder, tmp_path / "model")
    (data := tmp_path / "data").mkdir()
    os.mkfifo(pipe := tmp_path / "pipe")
    (data / "wav.scp").write_text(f"a (echo >&3; sleep 600) 3>{pipe} |\n")
    (data / "text").write_text(f"a {next(iter(xk.Recognizer.load(out).lexicon))}\n")
    (data / "utt2spk").write_text("a a\n")
    with in_foreground("-m", "xlkaldi", "align", out, data, "--allow-commands") as process:
        child = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
        assert select.select([child, process.stderr], [], [], 60)[0] == [child], process.communicate(timeout=60)
        assert os.read(child, 10) == b"\n"
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate(timeout=60) == ("", "")
        assert select.select([child], [], [], 60)[0] and os.read(child, 10) == b""  # the child has gone
        os.close(child)
    assert process.returncode == -signal.SIGINT and contents(out) == contents(toy_model_folder)
    assert any((empty_cache / "scratch").iterdir())
    with open_workspace():
        pass
    assert not any((empty_cache / "scratch").iterdir())


def test_keyboard_interrupt_does_not_wait_for_running_tasks(empty_cache):
    began, released, ended = threading.Event(), threading.Event(), []

    def task(number):
        if not number:
            began.wait(60)
            raise KeyboardInterrupt
        began.set()
        ended.append(released.wait(60))

    with pytest.raises(KeyboardInterrupt), open_workspace(2) as workspace:
        list(workspace.map(task, range(20)))
    assert not ended and not any((empty_cache / "scratch").iterdir())
    released.set()
