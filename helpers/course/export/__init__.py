"""`workbook export`: a run's tables, figures and numbers, for a report in LaTeX."""
