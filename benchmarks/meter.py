"""`python meter.py REPORT CAP COMMAND...` runs a command for at most CAP seconds (0: no limit), and writes its cost.

A child's peak memory starts from its parent's, so commands are started from this small process.
"""

import os
import signal
import sys
import time
from pathlib import Path

MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


def main(report: str, cap: str, *command: str) -> None:
    start = time.perf_counter()
    try:
        broken_pipe = [signal.SIGPIPE]  # Python ignores it, and a child would too
        child = os.posix_spawnp(command[0], command, os.environ, setsid=True, setsigdef=broken_pipe)
    except OSError as error:
        sys.exit(f"{command[0]}: {error.strerror}")
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: os.killpg(child, signal.SIGTERM))
    signal.signal(signal.SIGALRM, lambda *_: os.killpg(child, signal.SIGKILL))
    signal.setitimer(signal.ITIMER_REAL, float(cap))
    _, status, usage = os.wait4(child, 0)
    signal.setitimer(signal.ITIMER_REAL, 0)
    seconds, cpu_seconds = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    Path(report).write_text(f"{seconds} {usage.ru_maxrss * MAXRSS_BYTES} {cpu_seconds}")
    code = os.waitstatus_to_exitcode(status)
    sys.exit(code if code >= 0 else 128 - code)


if __name__ == "__main__":
    main(*sys.argv[1:])
