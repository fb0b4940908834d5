"""Kills a writer, or fails it, at one chosen step of those that it takes on the file system."""

import errno
import itertools
import os
import signal
import sys
import traceback
import warnings

STEPS = {"open", "os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.link", "os.chmod", "ctypes.dlsym", "fcntl.flock"}
FINISHED, STOPPED, CRASHED = 0, 3, 4


def _die():
    os.kill(os.getpid(), signal.SIGKILL)


def _fill_disk():
    raise OSError(errno.ENOSPC, "No space left on device")


def _interrupt():
    raise KeyboardInterrupt


FAULTS = {"kill": _die, "full disk": _fill_disk, "Ctrl-C": _interrupt}


def start(action):
    """In a child process, whose id is returned."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        if child := os.fork():
            return child
    try:
        os._exit(action() or FINISHED)
    except BaseException:
        traceback.print_exc()
        os._exit(CRASHED)


def finish(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def is_struck(action, step, fault="kill"):
    """Run `action` with the fault before its step number `step`. False if it has fewer steps."""

    def run():
        from xlkaldi.runtime.errors import XlkaldiError

        numbers = itertools.count()
        os.fsync = lambda _: None  # it makes no difference without a power cut, and takes most of the time
        sys.addaudithook(lambda event, _: event in STEPS and next(numbers) == step and FAULTS[fault]())
        try:
            action()
        except (OSError, KeyboardInterrupt, XlkaldiError):
            return STOPPED if next(numbers) > step else CRASHED
        return STOPPED if next(numbers) > step else FINISHED

    status = finish(start(run))
    assert status in (FINISHED, STOPPED, -signal.SIGKILL)
    return status != FINISHED
