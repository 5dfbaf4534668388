"""One module or package for each algorithm family. No files, no plots."""
