"""The time and memory of every feature, and the speed targets. Run as `python -m benchmarks.speed`."""

from benchmarks.processes import cold_cache

__all__ = ["cold_cache"]
