"""Read what a class handed in, and find each answer by what the notebooks hold. Nothing here runs or changes it."""

import ast
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from helpers.book import notebooks
from helpers.course.assignment import exercises_of, is_assignment, make_assignment
from helpers.course.imports import imported
from helpers.course.marking.program import Statement, cell_statements, programs_for
from helpers.data import cells
from helpers.display.checker import Blank

_LARGEST_FILE = 100_000_000  # bytes
_MOST_TRIES = 8  # versions of one answer


class AnswerSheet:
    """A lesson as it is handed out."""

    def __init__(self, name: str, path: Path) -> None:
        make_assignment(name, notebook := notebooks.read(path))
        code = [cell for cell in notebook.cells if cell.cell_type == "code"]
        asked = [line for cell in code if cells.EXERCISE.search(cell.source) for line in cell_statements(cell.source)]
        known = exercises_of(name)
        self.name, self.exercises = name, {own: known[own] for line in asked for own in line.gives & known.keys()}
        self.blanks = [own for own in known if isinstance(known[own], Blank)]
        self.stubs = {line for line in asked if line.gives}
        self.given = [  # stands in for any that a student has deleted, or not filled in
            line
            for cell in code
            for line in cell_statements(cell.source)
            if line.kind in (ast.Import, ast.ImportFrom) or cells.tagged(cell, "algorithm")
        ]

    def is_named_in(self, text: str) -> bool:
        return bool(re.search(rf"(Lesson\(\W+|\bhelpers\.lessons\.){self.name}\b", text))

    def is_answered_in(self, text: str) -> bool:
        heads = (line.text.partition(":\n")[0] for line in self.stubs if line.kind is ast.FunctionDef)
        return any(head in text for head in heads)


class _Copy(NamedTuple):
    """One notebook of one lesson."""

    path: Path
    code: list[str]
    blanked: bool  # whether its algorithm was the student's to write
    modules: dict[str, bytes]  # the student's own .py files


class Version(NamedTuple):
    """One try at an answer."""

    path: Path
    program: tuple[str, ...]
    modules: dict[str, bytes]


def visible_files(top: Path) -> Iterator[Path]:
    """All but hidden files, which include Jupyter's checkpoints, what macOS adds to a zip, and installed packages."""
    yield from [top] * top.is_file()
    for folder, inner, names in os.walk(top):
        inner[:] = sorted(name for name in inner if not name.startswith((".", "__MACOSX", "site-packages")))
        yield from filter(Path.is_file, (Path(folder, name) for name in sorted(names) if name[0] != "."))


def holds_notebook(path: Path) -> bool:
    """Also one that a browser has saved as .txt or .json."""
    with suppress(OSError), path.open("rb") as file:
        if re.match(rb'(?s)\W*\{.*"(cell_type|nbformat)"\s*:', file.read(10_000)):
            return True
    return path.suffix.lower() == ".ipynb"


def _own_modules(notebook: Path, code: list[str], loose: bool) -> dict[str, bytes]:
    """If it imports any: the .py files beside or below a notebook, and those that its `%%writefile` cells make."""
    near = notebook.parent.glob("*.py") if loose else visible_files(notebook.parent)
    files = {file.relative_to(notebook.parent): file for file in near if file.suffix == ".py" and file.is_file()}
    written = (re.match(r"(?s)\s*%%writefile +(\w+\.py) *\n(.*)", text) for text in code)
    modules = {found[1]: found[2].encode(errors="replace") for found in written if found}
    lines = [ast.parse(line.text).body[0] for text in code for line in cell_statements(text) if "import" in line.text]
    wanted = {dotted.partition(".")[0] for _, dotted, _ in imported(lines)} - {"helpers"}
    if not any(name.parts[0].removesuffix(".py") in wanted for name in files):
        return modules
    usable = (name for name, file in files.items() if os.access(file, os.R_OK) and file.stat().st_size < 1e6)
    return modules | {str(name): files[name].read_bytes() for name in usable}


class Submission:
    """A student's `copies` of each lesson, and the `faults` of the files that could not be read."""

    def __init__(self, top: Path, sheets: list[AnswerSheet]) -> None:
        self.top, self.copies, self.faults = top, dict[str, list[_Copy]](), list[str]()
        files = list(visible_files(top))
        for path in filter(holds_notebook, files):
            try:
                self._read(path, sheets)
            except (ValueError, OSError) as error:
                self.faults.append(str(error))
            except Exception as error:  # however it is damaged, the class is marked
                self.faults.append(f"{path.name} is not a readable notebook: {type(error).__name__}")
        if not self.copies and not self.faults:
            found = ", ".join(path.name for path in files[:5])
            self.faults.append(
                f"No lesson's notebook is among the files: {found}." if files else "The folder is empty."
            )

    def _read(self, path: Path, sheets: list[AnswerSheet]) -> None:
        if path.stat().st_size > _LARGEST_FILE:
            raise ValueError(f"{path.name} is over the limit of {_LARGEST_FILE / 1e6:g} MB.")
        notebook = notebooks.read(path)
        code = [cells.source(cell) for cell in notebook.cells if cell.cell_type == "code"]
        text, label = "\n".join(code), notebook.metadata.get("lesson")
        modules = _own_modules(path, code, loose=path == self.top)
        named = [s for s in sheets if s.is_named_in(text) or (isinstance(label, dict) and label.get("name") == s.name)]
        for sheet in named or [sheet for sheet in sheets if sheet.is_answered_in(text)]:
            blanked = is_assignment(notebook) or any(f"exercises.{name}.check(" in text for name in sheet.blanks)
            self.copies.setdefault(sheet.name, []).append(_Copy(path, code, blanked, modules))

    def versions(self, sheet: AnswerSheet, name: str) -> list[Version] | str:
        """The different tries at an answer, those of the newest file first; or why there is none."""
        if not (copies := self.copies.get(sheet.name)):
            return "" if self.faults else "This lesson was not handed in."
        if name in sheet.blanks and not (copies := [copy for copy in copies if copy.blanked]):
            return "This notebook is not from the assignment, so these lines were given."
        found: dict[tuple[str, ...], Version] = {}
        for copy in sorted(copies, key=lambda copy: -copy.path.stat().st_mtime):
            own = [[line for line in cell_statements(text) if line not in sheet.stubs] for text in copy.code]
            for program in programs_for(name, [_missing(sheet.given, own, name), *own]):
                found.setdefault(program, Version(copy.path, program, copy.modules))
        texts = [text for copy in copies for text in copy.code if re.search(rf"def {name}\b|{name} *=", text)]
        if found or not texts:
            return list(found.values())[:_MOST_TRIES] or f"No cell defines `{name}`."
        return "Not attempted." if all(map(cell_statements, texts)) else "Its cell has a syntax error."


def _missing(given: list[Statement], own: list[list[Statement]], answer: str) -> list[Statement]:
    names = {answer} | {name for cell in own for line in cell for name in line.gives}
    return [line for line in given if line.gives - names]
