"""Follow a lesson through its kernel, and save what it makes with a record of what kind of run it was.

A lesson writes to a temporary folder. `workbook run` takes the files from there when the notebook ends. In JupyterLab
they are copied to build/lab after each cell, and the run has finished once every cell that saves something has run.
"""

import json
import os
import re
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from IPython import get_ipython

from helpers.data import cells
from helpers.data.order import Order
from helpers.data.owned import Folder, locked
from helpers.display.catalogue import as_saved, lessons_in, published
from helpers.display.exhibits import Exhibit, write_exhibits
from helpers.display.loaded import helpers_in_use, restart_note
from helpers.display.output import show
from helpers.display.trail import Trail, cell_key, headings_above
from helpers.display.waiting import awaited
from helpers.evaluation import runs
from helpers.evaluation.runs import EXHIBITS, Run


def _plain(value: Any) -> Any:
    """A parameter as run.json holds it."""
    with suppress(TypeError, ValueError):
        return json.loads(json.dumps(value))
    return repr(value)[:80]


class Session:
    """`run` is the record, and `folder` holds the files. `order` is what `workbook run` tells its kernel."""

    following: ClassVar[dict[str, "Session"]] = {}

    def __init__(self, run: Run) -> None:
        self.order = Order.received()
        self.ordered = bool(self.order.notebook)
        self.shell = None if self.ordered else get_ipython()
        root = Path.cwd().parent if Path.cwd().name == "notebooks" else Path.cwd()
        self.build = Path(self.order.build or root / "build")
        self.notebooks = Path(self.order.notebook).parent if self.ordered else root / "notebooks"
        self.path, self.name = self._identity(run.lesson)
        if self.ordered:
            self.folder = Path(tempfile.mkdtemp(dir=self.order.folder))
        else:
            self._temporary = tempfile.TemporaryDirectory(prefix="workbook-")
            self.folder = Path(self._temporary.name)
        (self.folder / EXHIBITS).mkdir()

        notebook = as_saved(self.path)
        self.published, self.given = published(run.lesson, notebook), cells.parameters(notebook)
        self.run = replace(run, changed=self._parameters()[1], finished=False, by_hand=not self.ordered)
        self.run = replace(self.run, notebook=self.path.name if self.path else "")
        self.trail, self.unsaved, self.kept = Trail(self.published.get("code", "")), False, Path()
        self.noted = ""  # the last request to restart
        self.exhibits: list[Exhibit] = []
        self.ran = [""]  # each cell that has started since
        if kernel := get_ipython():
            kernel.events.register("pre_run_cell", self._before_cell)
        if self.ordered:
            self._save(notebook)
            return
        for state in (self.run, replace(self.run, finished=True)):
            target = runs.folder_for(state, self.build / "lab", self.name)
            Folder(target).require_free([*cells.outputs(notebook), "run.json"])
        if self.shell:
            if earlier := self.following.get(self.name):
                self.shell.events.unregister("pre_run_cell", earlier._before_cell)
                self.shell.events.unregister("post_run_cell", earlier._after_cell)
            self.following[self.name] = self
            self.shell.events.register("post_run_cell", self._after_cell)

    def _identity(self, lesson: str) -> tuple[Path | None, str]:
        """The notebook's file, and the name to save under: a copy of a lesson does not take the lesson's."""
        if self.ordered:
            return Path(self.order.notebook), lesson
        owner = lessons_in(self.notebooks).get(lesson) or lessons_in(Path.cwd()).get(lesson)
        opened = Path.cwd() / Path(os.environ.get("JPY_SESSION_NAME", "")).name  # JupyterLab sets it
        if opened.suffix == ".ipynb" and not opened.exists():  # renamed since its kernel started
            call = re.compile(rf"Lesson\(\W+{re.escape(lesson)}\W".encode())
            copies = [path for path in Path.cwd().glob("*.ipynb") if path != owner and call.search(path.read_bytes())]
            opened = max(copies, key=lambda path: path.stat().st_ctime, default=opened)
        if not opened.is_file() or opened == owner:
            return owner if self.shell else None, lesson
        numbered = opened.match("[0-9][0-9]_*") and opened.stem[3:] != lesson
        return opened, lesson if owner is None else opened.stem[3:] if numbered else opened.stem

    def _parameters(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The parameters' values now, and those of them that differ from the lesson's own."""
        own = self.published.get("parameters", self.given)
        known = self.shell.user_ns if self.shell else self.given | self.order.parameters
        now = {name: _plain(known[name]) for name in own if known.get(name, ...) is not ...}
        apart = {"data", "options", "quick", *(name for name, value in own.items() if value is ... and self.shell)}
        return now, {name: value for name, value in now.items() if name not in apart and value != _plain(own[name])}

    def add(self, name: str, content: bytes) -> None:
        if Path(name).name != name:
            raise ValueError(f"{name!r} cannot name a figure or a table: it must be a file's name, with no folder.")
        (self.folder / name).write_bytes(content)
        self.made()

    def exhibit(self, shown: Exhibit, pdf: bytes = b"") -> None:
        """Keep a table or a figure for `workbook export`, in place of one with its name, and in the page's order."""
        sections = headings_above(as_saved(self.path))
        order = {key: place for place, key in enumerate(["", *sections])}
        others = [e for e in self.exhibits if not (shown.name and (e.name, not e.rows) == (shown.name, not shown.rows))]
        others.append(replace(shown, cell=self.ran[-1], section=sections.get(self.ran[-1], "")))
        self.exhibits = sorted(others, key=lambda exhibit: order.get(exhibit.cell, len(order)))
        write_exhibits(self.folder, self.exhibits)
        if not shown.rows:
            (self.folder / EXHIBITS / f"{shown.name}.pdf").write_bytes(pdf)
        self.made()

    def made(self, **facts: Any) -> None:
        """Note that `folder` has a new file, or `run` these new facts."""
        before, self.run, self.unsaved = self.run, replace(self.run, **facts), True
        if self.ordered:
            self.run = replace(self.run, helpers=helpers_in_use())
            if self.run != before:
                self.run.write(self.folder)
        elif not self.shell:
            self._save(as_saved(self.path))

    def _before_cell(self, info: Any) -> None:
        """A cell that runs again makes its checks and unnamed tables afresh. What has a name stays, like its file."""
        on_disk = as_saved(self.path)["cells"]
        if self.ordered:  # of two cells with the same code, it is the first that has yet to run
            on_disk = [cell for cell in reversed(on_disk) if cell.get("id") not in self.ran]
        self.ran.append(info.cell_id or cell_key({"cells": on_disk}, None, info.raw_cell))
        if self.ran[-1] in self.run.failed and not self.ordered:
            self.made(failed=[cell for cell in self.run.failed if cell != self.ran[-1]])
        kept = [exhibit for exhibit in self.exhibits if exhibit.name or exhibit.cell != self.ran[-1]]
        if not self.ordered and kept != self.exhibits:
            self.exhibits, self.unsaved = kept, True
            write_exhibits(self.folder, kept)

    def _after_cell(self, result: Any) -> None:
        if result is None:
            return
        notebook, code = as_saved(self.path), result.info.raw_cell
        if (note := restart_note()) and note != self.noted and "lesson.check(" not in code:
            show(note)
        self.noted = note
        self.trail.add(notebook, result.info.cell_id, code, self._parameters()[1], result.success and not awaited(code))
        wrote = self.unsaved or "write_report(" in code or "lesson.folder" in code
        if wrote or (self.run.time and cells.SAVING.search(code)):
            self._save(notebook, failed=not result.success)

    def _save(self, notebook: cells.Notebook, failed: bool = False) -> None:
        on_disk = [cells.source(cell) for cell in cells.working(notebook)]
        (parameters, changed), edited = self._parameters(), list(filter(self.trail.is_edited, on_disk))
        if self.shell:
            _, changed, edited = self.trail.rests_on(notebook)
        self.run = replace(
            self.run,
            parameters=parameters | changed,
            changed=changed,
            finished=not self.ordered and not failed and self.trail.finished(notebook),
            time=time.time(),
            cells=sorted(set(map(cells.code_mark, on_disk + [step.code for step in self.trail.steps.values()]))),
            edited=[code.strip().partition("\n")[0][:60] for code in edited],
            helpers=helpers_in_use(),
        )
        self.run.write(self.folder)
        self.unsaved = False
        if not self.ordered:
            with locked(self.build / "lab", patience=60):
                kept = runs.keep(self.folder, self.build / "lab", self.name)
            if self.shell and self.run.finished and kept != self.kept:
                self.kept = kept
                print(f"This run is saved in build/lab/{kept.name}.")
