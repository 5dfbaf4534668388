"""Turn a lesson into an assignment: no solutions, no outputs, and blanks in its algorithm."""

import ast
import importlib
import importlib.metadata
import re
from collections.abc import Mapping
from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from helpers.course.code import names_assigned, names_read, parsed
from helpers.data import cells
from helpers.display.checker import GAP, Blank, Exercise
from helpers.display.waiting import NEEDS

_BRIEFING = """> **Yours to write:** {names}.
>
> In each, replace `{gap}` with the formula that is derived above it, and run the cell: it checks itself. A later cell
> that starts `{needs}…` waits until those functions are right, so *Run All* works at any stage."""
_OPENING = "from helpers.display.waiting import wait_for_blanks\n\nwait_for_blanks(exercises)"


def exercises_of(lesson: str) -> dict[str, Exercise]:
    """By name, with the blanks."""
    if not (Path(__file__).parents[1] / "lessons" / lesson / "exercises.py").exists():
        return {}
    module = importlib.import_module(f"helpers.lessons.{lesson}.exercises")
    return {name: value for name, value in vars(module).items() if isinstance(value, Exercise)}


def is_assignment(notebook: cells.Notebook) -> bool:
    return bool(notebook.get("metadata", {}).get("assignment"))


def student_readme() -> bytes:
    text = Path(__file__).with_name("assignment.md").read_text("utf-8")
    return text.replace("VERSION", importlib.metadata.version("ml-workbook")).encode()


def _blanked(code: str, hints: Mapping[str, str]) -> str:
    lines = code.split("\n")
    statements = [node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.stmt)]
    statements.sort(key=lambda node: -node.lineno)  # from the bottom up, so that those above keep their places
    left = dict(hints)
    for node in statements:
        first, indent = lines[node.lineno - 1], " " * node.col_offset
        if start := next((start for start in left if first.startswith(f"{indent}{start} ")), None):
            lines[node.lineno - 1 : node.end_lineno] = [f"{indent}# {left.pop(start)}", f"{indent}{start} {GAP}"]
    assert not left, f"no line starts with {list(left)}"
    return "\n".join(lines)


def make_assignment(lesson: str, notebook: NotebookNode) -> None:
    blanks = {name: blank for name, blank in exercises_of(lesson).items() if isinstance(blank, Blank)}
    calls = {name: {name} for name in blanks}  # for each function of the algorithm, the blanks that it reaches
    needed, removed = set[str](), set[str]()
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        cell.outputs, cell.execution_count, code = [], None, parsed([cell])
        reached = {blank for name in names_read(code) for blank in calls.get(name, ())}
        if cells.tagged(cell, "algorithm"):
            calls |= {name: calls.get(name, set()) | reached for name in names_assigned(code)}
            for name in names_assigned(code) & blanks.keys():
                whole, cell.source = cell.source, _blanked(cell.source, blanks[name].lines)
                cell.source += f"\n\n\nexercises.{name}.check({name})"
                removed |= set(whole.splitlines()) - set(cell.source.splitlines())
        elif not cells.EXERCISE.search(cell.source) and (needed := needed | reached):  # it may build on any cell above
            cell.source = f"{NEEDS}{', '.join(name for name in blanks if name in needed)}\n{cell.source}"

    def gives_away(cell: NotebookNode) -> bool:
        return cells.tagged(cell, "solution") or bool(removed & set(re.findall("(?m)^-(.*)", cell.source)))

    notebook.cells = [cell for cell in notebook.cells if not gives_away(cell)]
    if blanks:
        at = next(n for n, cell in enumerate(notebook.cells) if cells.tagged(cell, "algorithm"))
        briefing = _BRIEFING.format(names=", ".join(f"`{name}`" for name in blanks), gap=GAP, needs=NEEDS)
        notebook.cells[at:at] = [new_markdown_cell(briefing, id="briefing"), new_code_cell(_OPENING, id="waiting")]
    notebook.metadata.assignment = True
    marks = {cell.id: cells.text_mark(cell.source) for cell in notebook.cells}
    notebook.metadata.lesson.update(cells=marks, code=cells.code_marks(notebook))
