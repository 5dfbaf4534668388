"""`workbook init`: lay out a working copy of the notebooks that ship with the package."""

from pathlib import Path

from helpers.book import notebooks
from helpers.course.upgrade import Upgrade
from helpers.data.cells import tagged
from helpers.data.owned import Folder, locked
from helpers.data.paths import SHIPPED


def _earlier_copy(old: Path, folder: Path) -> Path:
    old = old.resolve()
    if not notebooks.numbered(old) and old.name == "notebooks":
        old = old.parent
    if not notebooks.numbered(old):
        raise ValueError(f"{old} is not a working copy: it has no notebooks/NN_name.ipynb.")
    if folder.resolve().is_relative_to(old):
        raise ValueError(f"The earlier copy is left untouched, so choose a folder outside {old}.")
    return old


def init(folder: Path, solutions: bool = True, old: Path | None = None) -> str:
    """Returns what to tell the user."""
    lessons = {source.name: notebooks.read(source) for source in notebooks.find(SHIPPED).values()}
    for notebook in lessons.values():
        notebook.cells = [cell for cell in notebook.cells if solutions or not tagged(cell, "solution")]
    upgrade = Upgrade(_earlier_copy(old, folder), lessons) if old else None
    files = {f"notebooks/{name}": notebooks.as_bytes(notebook) for name, notebook in lessons.items()}
    files |= upgrade.files if upgrade else {}
    if taken := [name for name in files if (folder / name).exists()]:
        raise FileExistsError(f"{folder / taken[0]} already exists, so nothing was written.")

    inside = {name.removeprefix("notebooks/"): files.pop(name) for name in list(files) if name.startswith("notebooks/")}
    writes = {folder / "notebooks": inside} | ({folder: files} if files else {})
    for place, contents in writes.items():
        Folder(place).require_free(contents)
    with locked(folder / "notebooks"):
        for place, contents in writes.items():
            Folder(place).write(contents)

    lines = (
        [*upgrade.done, *["To look at:"] * bool(upgrade.notes), *(f"  {n}" for n in upgrade.notes)] if upgrade else []
    )
    lines.append(
        f"The workbook is in {folder}. From there, `jupyter lab notebooks` opens it and `workbook run` runs it."
    )
    return "\n".join(lines)
