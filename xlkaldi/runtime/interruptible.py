"""Long native calls that Ctrl-C can stop, though they hold the GIL."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from xlkaldi.runtime.errors import XlkaldiError

T = TypeVar("T")


def interruptible(function: Callable[..., T], *arguments: Any) -> T:
    """Call `function` in a process of its own, which KeyboardInterrupt ends. A command dies at once, so needs none."""
    if threading.current_thread() is not threading.main_thread() or not callable(signal.getsignal(signal.SIGINT)):
        return function(*arguments)
    done = subprocess.run(
        [sys.executable, "-m", __name__],
        input=pickle.dumps((function, arguments)),
        stdout=subprocess.PIPE,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
    )
    if done.returncode:
        raise XlkaldiError(f"{function.__name__} stopped with status {done.returncode}. Check the free memory.")
    result, error = pickle.loads(done.stdout)
    if error:
        raise error
    return result


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with os.fdopen(os.dup(1), "wb") as answer:
        os.dup2(2, 1)  # whatever the call prints must not mix with the answer
        function, arguments = pickle.load(sys.stdin.buffer)
        try:
            pickle.dump((function(*arguments), None), answer)
        except (XlkaldiError, MemoryError) as error:
            pickle.dump((None, error), answer)


if __name__ == "__main__":
    _serve()
