"""Working copies of the workbook, for a student or a class."""
