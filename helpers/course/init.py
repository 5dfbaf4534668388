"""`workbook init`: lay out a working copy of the notebooks that ship with the package."""

from pathlib import Path

from helpers.book import notebooks
from helpers.data.cells import tagged
from helpers.data.owned import Folder, locked
from helpers.data.paths import SHIPPED


def init(folder: Path, solutions: bool = True) -> None:
    files, target = {}, Folder(folder / "notebooks")
    for source in notebooks.find(SHIPPED).values():
        if (target.path / source.name).exists():
            raise FileExistsError(f"{target.path / source.name} already exists, so nothing was written.")
        notebook = notebooks.read(source)
        notebook.cells = [cell for cell in notebook.cells if solutions or not tagged(cell, "solution")]
        files[source.name] = notebooks.as_bytes(notebook)
    target.require_free(files)
    with locked(target.path):
        target.write(files)
