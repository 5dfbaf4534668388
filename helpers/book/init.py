"""`workbook init`: lay out a working copy of the notebooks that ship with the package."""

from pathlib import Path

from helpers.book import notebooks
from helpers.data.paths import SHIPPED


def init(folder: Path, solutions: bool = True) -> None:
    targets = {source: folder / "notebooks" / source.name for source in notebooks.find(SHIPPED).values()}
    if taken := [target for target in targets.values() if target.exists()]:
        raise FileExistsError(f"{taken[0]} already exists, so nothing was written. Choose another folder.")
    for source, target in targets.items():
        notebook = notebooks.read(source)
        notebook.cells = [cell for cell in notebook.cells if solutions or not notebooks.tagged(cell, "solution")]
        notebooks.write(notebook, target)
