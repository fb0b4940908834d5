"""The thesis's comparison of ways to port, for any corpora. `egs/thesis/run.sh` runs it."""
