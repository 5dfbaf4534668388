"""Plots, tables and lesson widgets, in one visual style."""
