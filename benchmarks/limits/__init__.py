"""Tries the limits of docs/limits.md through the real commands: `python -m benchmarks.limits --help`."""
