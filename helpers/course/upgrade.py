"""`workbook init --from`: gather a student's work from an earlier working copy, which is only read."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from nbformat import NotebookNode

from helpers.book import notebooks
from helpers.course.answers import Carrier
from helpers.course.code import parsed
from helpers.course.imports import lost, rewritten

LARGEST_CARRIED = 200_000_000  # bytes in a file


class Upgrade:
    """The work goes into `lessons`, which are by file name. `files` are the student's own, by path from the top.

    `fresh` are the other files that the new copy brings.
    """

    def __init__(self, old: Path, lessons: dict[str, NotebookNode], fresh: dict[str, bytes]) -> None:
        self.old, self.lessons = old, lessons
        self.files: dict[str, bytes] = {}
        self.done: list[str] = []
        self.notes: list[str] = []
        self._untouched: set[Path] = set()
        paths = list(self._own_files())
        carried = dict(self._into_lesson(lesson, paths) for lesson in lessons)
        for path in paths:
            name = now = path.relative_to(old).as_posix()
            if carried.get(path) == path.name:
                continue
            if path in carried:
                now = f"notebooks/earlier/{path.name}"
                self.notes.append(f"{name} gave its work to {carried[path]}, and is itself kept as {now}.")
            elif path in self._untouched or (name in fresh and path.read_bytes() == fresh[name]):
                continue
            elif name in fresh:
                now = path.with_stem(f"{path.stem}-earlier").name
                self.notes.append(f"{name} differs from the new copy's, so it is now {now}.")
            elif path in notebooks.numbered(old) and path.name[3:].casefold() in (n[3:].casefold() for n in lessons):
                now = f"notebooks/{path.stem}-earlier.ipynb"
                self.notes.append(f"{name} has a lesson's name, so it is now {now}.")
            self.files[now] = path.read_bytes() if path in carried else self._with_todays_imports(path, name)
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
                    why = "`workbook run` makes the outputs again, so copy only what you put there yourself"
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

    def _into_lesson(self, lesson: str, paths: list[Path]) -> tuple[Path | None, str]:
        """Take the work from this lesson's file or, if that is untouched or gone, from the fullest renamed copy."""
        name, found = lesson[3:].removesuffix(".ipynb"), {}
        call = re.compile(rf"Lesson\(\W+{name}\W".encode())
        for path in (path for path in paths if path.suffix == ".ipynb" and path.parent == self.old / "notebooks"):
            with suppress(ValueError):
                if path.name == lesson or call.search(path.read_bytes()):
                    found[path] = Carrier(name, notebooks.read(path), self.lessons[lesson])
        found = {path: carrier for path, carrier in found.items() if carrier.is_this_lesson()}
        self._untouched |= {path for path in found if not found[path].work}
        if not (worked := [path for path in found if found[path].work]):
            return None, lesson
        path = max(worked, key=lambda path: (path.name == lesson, len(found[path].work)))
        (carrier := found[path]).carry()
        self.done += [f"Carried {carrier.carried} of your cells and parameters into {lesson}"] * bool(carrier.carried)
        self.notes += [f"notebooks/{path.name}: {note}" for note in carrier.notes]
        return path, lesson

    def _with_todays_imports(self, path: Path, name: str) -> bytes:
        content = path.read_bytes()
        if path.suffix == ".py":
            content = rewritten(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")
            code = [{"cell_type": "code", "source": content.decode(errors="replace")}]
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
        if gone := lost(parsed(code), []):
            self.notes.append(f"{name} is copied, but uses what has gone: {', '.join(gone)}.")
        return content
