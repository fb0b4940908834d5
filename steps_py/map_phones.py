#!/usr/bin/env python3
"""Usage: steps_py/map_phones.py --source SOURCE [options] data lang"""

from xlkaldi.cli.steps import map_phones, run_step

if __name__ == "__main__":
    run_step(map_phones)
