#!/bin/bash
# Runs the tests, first installing what they need. Arguments go to pytest.

. "$(dirname "$0")/egs/path.sh"
use_environment test
cd "$checkout"
exec python3 -m pytest --numprocesses logical --maxprocesses 4 --dist loadfile "$@"
