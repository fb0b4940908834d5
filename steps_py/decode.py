#!/usr/bin/env python3
"""Usage: steps_py/decode.py [options] graph data exp/decode"""

from xlkaldi.cli.steps import decode, run_step

if __name__ == "__main__":
    run_step(decode)
