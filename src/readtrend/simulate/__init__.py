"""Simulated cohorts, as counts and as reads, for the demo, tests and benchmarks."""
