#!/usr/bin/env python3
"""Usage: steps_py/build_source.py [options] data lang [data lang]... source"""

from xlkaldi.cli.steps import build_source, run_step

if __name__ == "__main__":
    run_step(build_source)
