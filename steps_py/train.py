#!/usr/bin/env python3
"""Usage: steps_py/train.py [options] data lang exp"""

from xlkaldi.cli.steps import run_step, train

if __name__ == "__main__":
    run_step(train)
