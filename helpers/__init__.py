"""The code behind the ML Workbook lessons."""
