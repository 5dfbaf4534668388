"""Move a student's work from an earlier copy of a lesson into today's."""

import ast
import builtins
import copy
import json
import re
from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from helpers.course.imports import imported, lost, rewritten
from helpers.data import cells

# By lesson and cell id, the marks of the cells as they were handed out before a lesson's metadata held them.
EARLIER = json.loads(Path(__file__).with_name("handed_out.json").read_bytes())
APPENDIX = "## From your earlier copy\n\nYou had changed these cells, and the lesson around them has changed since."


def _headings(cell: NotebookNode) -> list[str]:
    prose = re.sub(r"(?s)```.*?```", "", cell.source) if cell.cell_type == "markdown" else ""
    return re.findall(r"(?m)^#+ +(.*\S)", prose)


def _exercise(cell: NotebookNode) -> str:
    found = cells.EXERCISE.search(cell.source) if cell.cell_type == "code" else None
    return found[0] if found else ""


def _code(notebook: list[NotebookNode]) -> list[ast.stmt]:
    return [line for cell in notebook if cell.cell_type == "code" for line in cells.statements(cell)]


def _names(statements: list[ast.stmt]) -> tuple[set[str], set[str]]:
    """Those that the code gives a value anywhere, and those that it reads."""
    nodes = [node for line in statements for node in ast.walk(line)]
    read = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    given = {node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
    given |= {name for node in nodes if (name := getattr(node, "arg", None) or getattr(node, "name", None))}
    return given | {name.partition(".")[0] for name, _, _ in imported(statements)}, read


class Carrier:
    """`new` gains the work in `old`. `carried` counts the cells put in place, and `notes` say what needs a look."""

    def __init__(self, name: str, old: NotebookNode, new: NotebookNode) -> None:
        self.old, self.new, self.lesson = old, new, list(new.cells)
        own = old.metadata.get("lesson", {}).get("cells")
        self.given = {key: marks.split() for key, marks in (own or EARLIER.get(name, {})).items()}
        self.known = {mark for marks in self.given.values() for mark in marks}
        self.known |= {cells.text_mark(cell.source) for cell in new.cells}
        self.carried, self.notes = 0, list[str]()
        self._unplaced: list[NotebookNode] = []
        self._answered: set[str] = set()

    def is_this_lesson(self) -> bool:
        return sum(cells.text_mark(cell.source) in self.known for cell in self.old.cells) >= 3

    def carry(self) -> None:
        section, solved = "", False
        for number, cell in enumerate(self.old.cells, 1):
            lines = cell.source.split("\n")
            intact = [n for n in range(len(lines), 0, -1) if cells.text_mark("\n".join(lines[:n])) in self.known]
            if (intact or cell.id in self.given) and (headings := _headings(cell)):
                section, solved = next((h for h in headings[::-1] if self._section(h)), ""), False
            solved = solved or cells.tagged(cell, "solution")
            if not cell.source.strip() or cells.text_mark(cell.source) in self.known:
                continue
            if cells.sets_parameters(cell):
                self._set_parameters(cell, number)
            elif intact and cell.cell_type == "markdown":  # an answer typed under the question
                self._add(cell, number, "\n".join(lines[intact[0] :]).strip("\n"), section, solved)
            elif (stub := self._answers(cell)) and not _exercise(cell):
                checked = any(_exercise(other) == _exercise(stub) for other in self.old.cells)
                self._add(
                    cell, number, cell.source + f"\n\n\n{stub.source.splitlines()[-1]}" * (not checked), section, solved
                )
            elif _exercise(cell) or cell.id not in self.given:
                self._add(cell, number, cell.source, section, solved)
            else:
                self._set_aside(cell, number, "was part of the lesson, and you changed it")
        if self._unplaced:
            self.new.cells += [new_markdown_cell(APPENDIX), *self._unplaced]

    def _answers(self, cell: NotebookNode) -> NotebookNode | None:
        """The exercise whose function this cell defines. The call to the checker may be split off, or deleted."""
        written = {line.name for line in _code([cell]) if isinstance(line, ast.FunctionDef)}
        stubs = (stub for stub in self.lesson if _exercise(stub))
        return next((stub for stub in stubs if any(written & {*cells.defined(line)} for line in _code([stub]))), None)

    def _section(self, heading: str) -> list[NotebookNode]:
        """The cells from this heading to the next."""
        starts = [n for n, cell in enumerate(self.lesson) if heading in _headings(cell)]
        if not starts:
            return []
        ends = [n for n, cell in enumerate(self.lesson) if n > starts[0] and _headings(cell)]
        return self.lesson[starts[0] : min(ends, default=None)]

    def _add(self, cell: NotebookNode, number: int, text: str, section: str, solved: bool) -> None:
        mine = copy.deepcopy(cell)
        mine.id, mine.source = new_markdown_cell().id, rewritten(text) if cell.cell_type == "code" else text
        stubs = [stub for stub in self.lesson if _exercise(mine) and _exercise(stub) == _exercise(mine)]
        if not (part := stubs or self._section(section)):
            return self._set_aside(cell, number, "was in a section that has gone")
        after = self.lesson[self.lesson.index(part[-1]) + 1 :]
        waiting = [stub for stub in part if _exercise(stub) and _exercise(stub) not in self._answered]
        folded = [other for other in part if cells.tagged(other, "solution") and not solved]
        before = [*waiting, *folded, *after][:1]
        at = self.new.cells.index(before[0]) if before else len(self.new.cells)
        self.new.cells.insert(at, mine)
        if stubs and waiting:
            self._answered.add(_exercise(mine))
            self.lesson[self.lesson.index(self.new.cells.pop(at + 1))] = mine
        if mine.cell_type == "code":
            self._mend(mine, number, _code(self.new.cells[:at]))
        self.carried += 1

    def _mend(self, cell: NotebookNode, number: int, above: list[ast.stmt]) -> None:
        """Give the cell any import that the lesson used to make for it. If it still lacks a name, say so."""
        given, read = _names(_code([cell]))
        unknown = read - given - _names(above)[0] - {*dir(builtins), "display", "get_ipython"}
        for name, _, line in imported(_code(self.old.cells)):
            if name in unknown:
                cell.source = f"{rewritten(line)}\n{cell.source}"
                unknown.remove(name)
        if missing := sorted(unknown & _names(_code(self.old.cells))[0]) + lost(_code([cell]), above):
            cell.metadata.tags = sorted({*cell.metadata.get("tags", []), "raises-exception"})  # so that Run All goes on
            self.notes.append(f"cell {number} is carried over, but uses what has gone: {', '.join(missing)}.")

    def _set_parameters(self, cell: NotebookNode, number: int) -> None:
        target = next(other for other in self.lesson if cells.sets_parameters(other))
        values, defaults = cells.parameters({"cells": [cell]}), cells.parameters(self.new)
        for line in cells.statements(cell):
            names = cells.defined(line)
            if not names or any(values[name] is ... or values[name] != defaults.get(name, ...) for name in names):
                text, own = rewritten(ast.unparse(line)), rf"(?m)^{'|'.join(names)} = .*?(?=  #|$)"
                target.source, found = re.subn(own, text.replace("\\", r"\\"), target.source, count=1)
                target.source += f"\n{text}" * (not found)
                self.carried += 1
        if not values:
            self._set_aside(cell, number, "held the parameters, and could not be read")

    def _set_aside(self, cell: NotebookNode, number: int, why: str) -> None:
        kept = (
            copy.deepcopy(cell)
            if cell.cell_type == "markdown"
            else new_markdown_cell(f"~~~~python\n{cell.source}\n~~~~")
        )
        kept.id = new_markdown_cell().id
        self._unplaced.append(kept)
        self.notes.append(f"cell {number} {why}. It is at the end of the notebook, as text.")
