"""The teacher's report: a page and two spreadsheets."""
