"""`workbook sync`: copy each family's algorithm.py into the cells of its lesson that are tagged `algorithm`."""

import ast
from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from helpers.book import notebooks
from helpers.book.outputs import Outputs
from helpers.data import cells
from helpers.data.owned import Folder, checksum

MODELS = Path(__file__).parents[1] / "models"


def _name(body: list[ast.stmt]) -> str:
    return next((part.name for part in body if isinstance(part, ast.FunctionDef | ast.ClassDef)), "")


def cell_texts(file: Path) -> dict[str, str]:
    """Under "", what stands above the first function; then each function or class, with what stands just above it."""
    text = file.read_text("utf-8")
    lines, body = text.splitlines(), ast.parse(text).body
    first = next(n for n, part in enumerate(body) if _name([part]))
    ends = {"": body[first - 1].end_lineno} | {_name([part]): part.end_lineno for part in body if _name([part])}
    starts = [body[0].end_lineno, *ends.values()]  # the docstring is left out: the lesson says it at length
    return {name: "\n".join(lines[a:b]).strip() for (name, b), a in zip(ends.items(), starts, strict=False)}


def copy_into(notebook: NotebookNode, file: Path) -> None:
    """A renamed function keeps its cell. `copied` tells a cell that has been edited by hand."""
    texts, at = cell_texts(file), len(notebook.cells)
    found = {_name(cells.statements(cell)): cell for cell in notebook.cells if cells.tagged(cell, "algorithm")}
    for name, cell in found.items():
        if cell.source != texts.get(name) and cell.metadata.get("copied") != cells.text_mark(cell.source):
            raise ValueError(
                f"The {file.parent.name} lesson's cell for {name or 'the imports'} has been edited, so nothing was "
                f"copied. Make the same edit in {file}, or delete the cell."
            )
    gone = [cell for name, cell in found.items() if name not in texts]
    for name, text in texts.items():
        if name not in found and (renamed := [cell for cell in notebook.cells[at:] if cell in gone][:1]):
            gone.remove(found.setdefault(name, renamed[0]))
        elif name not in found:
            notebook.cells.insert(at, found.setdefault(name, new_code_cell(metadata={"tags": ["algorithm"]})))
        found[name].source, found[name].metadata["copied"] = text, cells.text_mark(text)
        at = notebook.cells.index(found[name]) + 1
    notebook.cells = [cell for cell in notebook.cells if cell not in gone]


def sync_cells() -> str:
    outputs, files = Outputs.here(), {}
    with outputs.locked():
        for name, path in notebooks.find(outputs.root).items():
            if (file := MODELS / name / "algorithm.py").exists():
                before = notebooks.as_bytes(notebook := notebooks.read(path))
                if notebook.metadata.get("assignment"):
                    raise ValueError("This copy is an assignment, so its algorithms are yours to write.")
                if any(cells.tagged(cell, "algorithm") for cell in notebook.cells):
                    copy_into(notebook, file)
                if (after := notebooks.as_bytes(notebook)) != before:
                    files[f"notebooks/{path.name}"] = after
        Folder(outputs.root, {name: checksum((outputs.root / name).read_bytes()) for name in files}).write(files)
    return f"Copied into {', '.join(files)}." if files else "Every lesson holds its algorithm.py already."
