"""Splits, metrics, intervals, sweeps and the results table."""
