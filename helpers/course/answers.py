"""Move a student's work from an earlier copy of a lesson into today's."""

import ast
import builtins
import copy
import difflib
import json
import re
from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from helpers.course.code import names_assigned, names_given, names_read, parsed
from helpers.course.imports import imported, lost, rewritten
from helpers.data import cells

# By lesson and cell id, the marks of the cells as they were handed out before a lesson's metadata held them.
EARLIER = json.loads(Path(__file__).with_name("handed_out.json").read_bytes())
APPENDIX = "## From your earlier copy\n\nThese cells of yours had no place in the lesson as it is now."


def _headings(cell: NotebookNode) -> list[str]:
    prose = re.sub(r"(?s)```.*?```", "", cell.source) if cell.cell_type == "markdown" else ""
    return re.findall(r"(?m)^#+ +(.*\S)", prose)


def _exercise(cell: NotebookNode) -> str:
    found = cells.EXERCISE.search(cell.source) if cell.cell_type == "code" else None
    return found[0] if found else ""


def _written(cell: NotebookNode) -> set[tuple[type, str]]:
    return {(type(line), name) for line in parsed([cell]) for name in cells.defined(line)}


class Carrier:
    """`new` gains the work in `old`. `carried` counts the cells put in place, and `notes` say what needs a look."""

    def __init__(self, name: str, old: NotebookNode, new: NotebookNode) -> None:
        self.old, self.new, self.lesson = old, new, list(new.cells)
        own = old.metadata.get("lesson", {})
        handed_out = own["cells"] if own.get("name") == name and "cells" in own else EARLIER.get(name, {})
        self.ids = set(handed_out)
        self.known = {*" ".join(handed_out.values()).split(), *(cells.text_mark(cell.source) for cell in new.cells)}
        self.work = [cell for cell in old.cells if cell.source.strip() and not self._is_ours(cell.source)]
        self.carried, self.notes = 0, list[str]()
        self._appendix: list[NotebookNode] = []
        self._answered: set[str] = set()

    def _is_ours(self, text: str) -> bool:
        return cells.text_mark(text) in self.known

    def is_this_lesson(self) -> bool:
        return sum(self._is_ours(cell.source) for cell in self.old.cells) >= 8

    def carry(self) -> None:
        section, solved = list[NotebookNode](), False
        for number, cell in enumerate(self.old.cells, 1):
            lines = cell.source.split("\n")
            intact = next((n for n in range(len(lines), 0, -1) if self._is_ours("\n".join(lines[:n]))), 0)
            if (intact or cell.id in self.ids) and (headings := _headings(cell)):
                section, solved = next(filter(None, map(self._section, headings[::-1])), []), False
            solved = solved or cells.tagged(cell, "solution")
            if cell not in self.work:
                continue
            added, stub = "\n".join(lines[intact:]).strip("\n"), self._answers(cell)
            if cells.sets_parameters(cell):
                self._set_parameters(cell, number)
            elif stub and not _exercise(cell):
                checked = any(_exercise(other) == _exercise(stub) for other in self.old.cells)
                check = f"\n\n\n{stub.source.splitlines()[-1]}" * (not checked)
                self._add(cell, number, cell.source + check, section, solved)
            elif _exercise(cell):
                self._add(cell, number, cell.source, section, solved)
            elif intact and not added[0].isspace():  # typed under the lesson's own text
                self._add(cell, number, added, section, solved)
            elif cell.id not in self.ids:
                self._add(cell, number, cell.source, section, solved)
            else:
                self._set_aside(cell, number, "was part of the lesson, and you changed it")
        if self._appendix:
            self.new.cells += [new_markdown_cell(APPENDIX), *self._appendix]

    def _answers(self, cell: NotebookNode) -> NotebookNode | None:
        """The exercise whose answer this cell defines. The call to the checker may be split off, or deleted."""
        return next((stub for stub in self.lesson if _exercise(stub) and _written(cell) & _written(stub)), None)

    def _section(self, heading: str) -> list[NotebookNode]:
        """The cells from this heading, or one much like it, to the next."""
        starts = {name: n for n, cell in reversed(list(enumerate(self.lesson))) for name in _headings(cell)}
        for match in difflib.get_close_matches(heading, starts, 1, 0.8):
            return self.lesson[starts[match] : min((n for n in starts.values() if n > starts[match]), default=None)]
        return []

    def _add(self, cell: NotebookNode, number: int, text: str, section: list[NotebookNode], solved: bool) -> None:
        mine = copy.deepcopy(cell)
        mine.id, mine.source = new_markdown_cell().id, rewritten(text) if cell.cell_type == "code" else text
        if text != cell.source:
            mine.metadata.clear()  # they were the lesson's tags
        stubs = [stub for stub in self.lesson if _exercise(mine) and _exercise(stub) == _exercise(mine)]
        part = stubs or [other for other in self.lesson if other.id in {ours.id for ours in section}]
        after = self.lesson[self.lesson.index(part[-1]) + 1 :] if part else []
        waiting = [stub for stub in part if _exercise(stub) and _exercise(stub) not in self._answered]
        before = [*waiting, *(other for other in part if cells.tagged(other, "solution") and not solved), *after][:1]
        at = self.new.cells.index(before[0]) if before else len(self.new.cells)
        if why := "was in a section that has gone" if not part else "" if stubs else self._clash(mine, at):
            self._appendix.append(mine)
            self.notes.append(f"cell {number} {why}. It is at the end of the notebook.")
        else:
            self.new.cells.insert(at, mine)
            self.carried += 1
        if stubs and waiting:
            self._answered.add(_exercise(mine))
            mine.id = self.new.cells.pop(at + 1).id
            self.lesson[self.lesson.index(waiting[0])] = mine
        if mine.cell_type == "code":
            self._mend(mine, number, parsed(self.new.cells + self._appendix if why else self.new.cells[:at]), bool(why))

    def _clash(self, cell: NotebookNode, at: int) -> str:
        """Why the cell cannot stand here: it would change what the lesson goes on to use, or needs one that would."""
        own, working = parsed([cell]), [other for other in self.lesson if not _exercise(other)]
        goes_on = parsed(other for other in self.new.cells[at:] if other in working)
        taken = names_assigned(own) & names_assigned(parsed(working)) & names_read(parsed(working))
        if taken and goes_on:
            return f"sets what the lesson now needs for itself: {', '.join(sorted(taken))}"
        moved = (names_read(own) - names_given(own)) & names_assigned(parsed(self._appendix))
        return "builds on another that has been moved" if moved else ""

    def _mend(self, cell: NotebookNode, number: int, above: list[ast.stmt], doubtful: bool) -> None:
        """Give the cell any import that the lesson used to make for it. If it still lacks a name, say so."""
        own, old = parsed([cell]), parsed(self.old.cells)
        unknown = names_read(own) - names_given(own + above) - {*dir(builtins), "display", "get_ipython"}
        for name, _, line in imported(old):
            if name in unknown:
                magic = re.match(r"(\s*%%.*\n)?", cell.source)[0]  # type: ignore[index]
                cell.source = f"{magic}{rewritten(line)}\n{cell.source.removeprefix(magic)}"
                unknown.remove(name)
        if missing := sorted(unknown & names_given(old)) + lost(parsed([cell]), above):
            self.notes.append(f"cell {number} is carried over, but uses what has gone: {', '.join(missing)}.")
        if missing or doubtful:
            cell.metadata.tags = sorted({*cell.metadata.get("tags", []), "raises-exception"})  # so that Run All goes on

    def _set_parameters(self, cell: NotebookNode, number: int) -> None:
        target = next(other for other in self.lesson if cells.sets_parameters(other))
        values, defaults = cells.parameters({"cells": [cell]}), cells.parameters(self.new)
        if not values:
            return self._set_aside(cell, number, "held the parameters, and could not be read")
        lines = cell.source.lstrip().split("\n")
        for line in cells.statements(cell):
            names, text = cells.defined(line), rewritten("\n".join(lines[line.lineno - 1 : line.end_lineno]))
            if not names or any(values[name] is ... or values[name] != defaults.get(name, ...) for name in names):
                own = rf"(?m)^({'|'.join(names)}) = .*"
                target.source, found = re.subn(own, text.replace("\\", r"\\"), target.source, count=1)
                target.source += f"\n{text}" * (not found)
                self.carried += 1
        target.source += "".join(f"\n{line}" for line in lines if line.startswith("#") and line not in target.source)

    def _set_aside(self, cell: NotebookNode, number: int, why: str) -> None:
        kept = copy.deepcopy(cell)
        if cell.cell_type != "markdown":
            kept = new_markdown_cell(f"~~~~python\n{cell.source}\n~~~~")
        kept.id = new_markdown_cell().id
        self._appendix.append(kept)
        self.notes.append(f"cell {number} {why}. It is at the end of the notebook, as text.")
