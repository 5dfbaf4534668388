"""What one lesson needs, in a folder each: its plots, its exercises, and its handling of a user's data."""
