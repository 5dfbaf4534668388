"""`workbook init`: lay out a working copy of the notebooks that ship with the package."""

from pathlib import Path

from helpers.book import notebooks
from helpers.course.assignment import is_assignment, make_assignment, student_readme
from helpers.course.upgrade import Upgrade
from helpers.data.cells import tagged
from helpers.data.owned import Folder, locked
from helpers.data.paths import SHIPPED
from helpers.display.catalogue import as_saved


def _earlier_copy(old: Path, folder: Path) -> Path:
    old = old.resolve()
    if not notebooks.numbered(old) and old.name == "notebooks":
        old = old.parent
    if not notebooks.numbered(old):
        raise ValueError(f"{old} is not a working copy: it has no notebooks/NN_name.ipynb.")
    if folder.resolve().is_relative_to(old):
        raise ValueError(f"The earlier copy is left untouched, so choose a folder outside {old}.")
    return old


def init(folder: Path, solutions: bool = True, old: Path | None = None, assignment: bool = False) -> str:
    """Returns what to tell the user. The work in an assignment goes into an assignment."""
    old = old and _earlier_copy(old, folder)
    assignment = assignment or any(is_assignment(as_saved(path)) for path in (notebooks.numbered(old) if old else []))
    lessons = {}
    for name, source in notebooks.find(SHIPPED).items():
        lessons[source.name] = notebook = notebooks.read(source)
        if assignment:
            make_assignment(name, notebook)
        notebook.cells = [cell for cell in notebook.cells if solutions or not tagged(cell, "solution")]
    files = {"README.md": student_readme()} if assignment else {}
    upgrade = Upgrade(old, lessons, files) if old else None
    files |= {f"notebooks/{name}": notebooks.as_bytes(notebook) for name, notebook in lessons.items()}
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
    lines += ["It is an assignment. Its README.md tells a student what to do."] * assignment
    return "\n".join(lines)
