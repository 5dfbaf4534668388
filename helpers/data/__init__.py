"""Loaders and file readers. They return tables and arrays."""
