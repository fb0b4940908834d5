#!/usr/bin/env python3
"""Usage: steps_py/pron.py --source SOURCE [options] data dev lang lexicon.txt"""

from xlkaldi.cli.steps import pron, run_step

if __name__ == "__main__":
    run_step(pron)
