"""Python in the page: what `workbook html --live` adds to the book."""
