#!/usr/bin/env python3
"""Usage: steps_py/port.py --source SOURCE [options] data lang exp"""

from xlkaldi.cli.steps import port, run_step

if __name__ == "__main__":
    run_step(port)
