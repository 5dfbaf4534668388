"""Runs the notebooks, builds the HTML, and holds the command line."""
