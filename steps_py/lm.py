#!/usr/bin/env python3
"""Usage: steps_py/lm.py train|mix|perplexity|select-vocab|prune [options] files"""

from xlkaldi.cli.lm import app
from xlkaldi.runtime.running import run

if __name__ == "__main__":
    run(app)
