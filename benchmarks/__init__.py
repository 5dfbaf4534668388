"""Timings against peers (`make bench`), and at ten times the usual size (`make scale`)."""
