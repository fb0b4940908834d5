"""The time and memory of every feature, and the speed targets. Run as `python -m benchmarks.speed`."""
