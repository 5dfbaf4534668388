"""Which cells have run in this kernel, and which edits and changed parameters their results rest on.

In JupyterLab, cells run in any order. A cell's result rests on its own code, and on what the cells above it rested on
when it ran. So undoing an edit clears it only once the cells below have run again.
"""

import difflib
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from helpers.data import cells


class CellRun(NamedTuple):
    code: str
    changed: dict[str, Any]  # parameters
    edited: list[str]  # the code of cells that the published lesson lacks


def _key(cell: cells.Cell) -> str:
    return cell.get("id") or cells.source(cell)


def cell_key(notebook: cells.Notebook, key: str | None, code: str) -> str:
    """Which cell this is. Not every program says which it runs, so it may be known by its code."""
    on_disk = {_key(cell): cells.source(cell) for cell in notebook["cells"] if cell["cell_type"] == "code"}
    if key and key in on_disk:
        return key
    by_code = {source: name for name, source in on_disk.items()}
    nearest = [code] if code in by_code else difflib.get_close_matches(code, by_code, 1, 0.7)
    return by_code[nearest[0]] if nearest else key or code


def headings_above(notebook: cells.Notebook) -> dict[str, str]:
    """For each cell, in order, the last heading up to it."""
    found, heading = {}, ""
    for cell in notebook["cells"]:
        prose = re.sub(r"(?s)```.*?```", "", cells.source(cell)) if cell["cell_type"] == "markdown" else ""
        found[_key(cell)] = heading = [heading, *re.findall(r"(?m)^#+ +(.+)", prose)][-1]
    return found


class Trail:
    """`published` has the mark of each published cell, or is empty if the notebook was never published."""

    def __init__(self, published: str) -> None:
        self.published = published
        self.steps: dict[str, CellRun] = {}  # by cell id: its last run, if that raised no error

    def is_edited(self, code: str) -> bool:
        plain = not code.strip() or cells.EXERCISE.search(code)
        return bool(self.published) and not plain and cells.code_mark(code) not in self.published

    def add(self, notebook: cells.Notebook, key: str | None, code: str, changed: Mapping[str, Any], ok: bool) -> None:
        """Note that a cell ran, with these parameters differing from the lesson's own."""
        on_disk = {_key(cell): cell for cell in notebook["cells"] if cell["cell_type"] == "code"}
        self.steps.pop(key := cell_key(notebook, key, code), None)
        if not ok or (key in on_disk and cells.sets_parameters(on_disk[key])):
            return
        below = list(on_disk)[list(on_disk).index(key) :] if key in on_disk else []
        above = _merged([step for name, step in self.steps.items() if name not in below])
        if "Lesson(" in code:  # the imports need not run again when a parameter that they do not use is put back
            changed = {name: value for name, value in changed.items() if re.search(rf"\b{name}\b", code)}
        self.steps[key] = CellRun(code, above.changed | dict(changed), above.edited + [code] * self.is_edited(code))

    def rests_on(self, notebook: cells.Notebook) -> CellRun:
        """What the saved results rest on."""
        on_disk = set(map(_key, notebook["cells"]))  # a cell that is not there yet may stand anywhere
        return _merged([s for key, s in self.steps.items() if key not in on_disk or cells.SAVING.search(s.code)])

    def finished(self, notebook: cells.Notebook) -> bool:
        return all(
            _key(cell) in self.steps or cells.tagged(cell, "raises-exception") for cell in cells.saving(notebook)
        )


def _merged(steps: list[CellRun]) -> CellRun:
    changed = {name: value for step in steps for name, value in step.changed.items()}
    return CellRun("", changed, list(dict.fromkeys(code for step in steps for code in step.edited)))
