#!/usr/bin/env python3
"""Usage: steps_py/adapt.py [options] data lang prior-exp exp"""

from xlkaldi.cli.steps import adapt, run_step

if __name__ == "__main__":
    run_step(adapt)
