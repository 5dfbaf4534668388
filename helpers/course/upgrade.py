"""`workbook init --from`: gather a student's work from an earlier working copy, which is only read."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from nbformat import NotebookNode

from helpers.book import notebooks
from helpers.course.answers import Carrier
from helpers.course.imports import lost, rewritten
from helpers.data import cells

LARGEST_CARRIED = 200_000_000  # bytes in a file


class Upgrade:
    """The work goes into `lessons`, which are by file name. `files` are the student's own, by path from the top."""

    def __init__(self, old: Path, lessons: dict[str, NotebookNode]) -> None:
        self.old, self.lessons = old, lessons
        self.files: dict[str, bytes] = {}
        self.done: list[str] = []
        self.notes: list[str] = []
        waiting = {name[3:]: name for name in lessons}
        for path in self._own_files():
            name = path.relative_to(old).as_posix()
            numbered = path in notebooks.numbered(old)
            if numbered and path.name[3:] in waiting and self._into_lesson(path, waiting[path.name[3:]]):
                del waiting[path.name[3:]]
                continue
            content = self._with_todays_imports(path, name)
            if numbered and path.name[3:].casefold() in (lesson[3:].casefold() for lesson in lessons):
                self.notes.append(f"{name} has a lesson's name, so it is now {path.stem}-earlier.ipynb.")
                name = f"notebooks/{path.stem}-earlier.ipynb"
            self.files[name] = content
        self.done += [f"Copied {name}" for name in self.files]

    def _own_files(self) -> Iterator[Path]:
        """All but outputs, environments and hidden files. A clone's top folder holds the workbook's own source."""
        clone = (self.old / "helpers/models").is_dir()
        for folder, inner, files in os.walk(self.old):
            for name in sorted(inner + files):
                path, at_top = Path(folder, name), Path(folder) == self.old
                if name.startswith((".", "__pycache__")):
                    why = ""
                elif at_top and name in ("build", "figures"):
                    why = "it holds outputs, which `workbook run` makes again"
                elif at_top and clone and name != "notebooks":
                    why = "it is part of a clone; if it is yours, copy it"
                elif (path / "pyvenv.cfg").exists() or (path / "conda-meta").exists():
                    why = "it is a Python environment"
                elif path.is_dir() and not path.is_symlink():
                    continue
                elif not path.is_file() or path.stat().st_size > LARGEST_CARRIED:
                    why = f"it is a link, or over {LARGEST_CARRIED / 1e6:g} MB; copy it yourself"
                else:
                    yield path
                    continue
                with suppress(ValueError):
                    inner.remove(name)
                self.notes += [f"{path.relative_to(self.old).as_posix()} is not copied: {why}."] * bool(why)

    def _into_lesson(self, path: Path, lesson: str) -> bool:
        try:
            carrier = Carrier(path.stem[3:], notebooks.read(path), self.lessons[lesson])
        except ValueError:
            return False
        if not carrier.is_this_lesson():
            return False
        carrier.carry()
        self.done += [f"Carried {carrier.carried} of your cells and parameters into {lesson}"] * bool(carrier.carried)
        self.notes += [f"notebooks/{path.name}: {note}" for note in carrier.notes]
        return True

    def _with_todays_imports(self, path: Path, name: str) -> bytes:
        content = path.read_bytes()
        if path.suffix == ".py":
            content = rewritten(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")
            code = [{"source": content.decode(errors="replace")}]
        elif path.suffix == ".ipynb":
            try:
                notebook = notebooks.read(path)
            except ValueError as error:
                self.notes.append(f"{error} It is copied as it is.")
                return content
            code = [cell for cell in notebook.cells if cell.cell_type == "code"]
            if moved := [cell for cell in code if rewritten(cell["source"]) != cell["source"]]:
                for cell in moved:
                    cell["source"] = rewritten(cell["source"])
                content = notebooks.as_bytes(notebook)
        else:
            return content
        if gone := lost([line for cell in code for line in cells.statements(cell)], []):
            self.notes.append(f"{name} is copied, but uses what has gone: {', '.join(gone)}.")
        return content
