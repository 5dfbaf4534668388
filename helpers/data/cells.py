"""What a notebook's cells say: its parameters, its code, and the files that it saves."""

import ast
import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

Notebook = Mapping[str, Any]  # as `json` or `nbformat` reads it
Cell = Mapping[str, Any]

SAVING = re.compile(r"^[^#\n]*(lesson\.(figure|table|record|save_predictions)|write_report)\(", re.MULTILINE)
EXERCISE = re.compile(r"\bexercises\.\w+\.check\(")
SUFFIXES = {"figure": ".png", "table": ".csv"}
REPORT_FILES = ("report.html", "questions.csv", "students.csv", "options.csv")


def source(cell: Cell) -> str:
    return "".join(cell["source"])


def tagged(cell: Cell, tag: str) -> bool:
    return tag in cell["metadata"].get("tags", [])


def sets_parameters(cell: Cell) -> bool:
    """The second tag is papermill's, in a notebook that was copied from a run with other parameters."""
    return cell["cell_type"] == "code" and (tagged(cell, "parameters") or tagged(cell, "injected-parameters"))


def fingerprint(notebook: Notebook) -> str:
    """A hash of what the author wrote, whatever the outputs."""
    cells = [(cell["cell_type"], source(cell), cell["metadata"].get("tags", [])) for cell in notebook["cells"]]
    return hashlib.sha256(json.dumps(cells).encode()).hexdigest()


def text_mark(text: str) -> str:
    """A short hash of a cell's text, comments and all."""
    return hashlib.sha256(text.strip().replace("\r\n", "\n").encode(errors="replace")).hexdigest()[:8]


def code_mark(code: str) -> str:
    """A short hash of a cell's code, whatever its blank lines and lines of comment."""
    lines = [line.rstrip() for line in code.splitlines() if line.strip() and not line.lstrip().startswith("#")]
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:8]


def working(notebook: Notebook) -> list[Cell]:
    """The cells that make the results: the code up to the last cell that saves, but no parameters or exercises."""
    code = [cell for cell in notebook["cells"] if cell["cell_type"] == "code" and not tagged(cell, "skip-execution")]
    last = max((n for n, cell in enumerate(code) if SAVING.search(source(cell))), default=-1)
    code = [cell for cell in code[: last + 1] if not (sets_parameters(cell) or EXERCISE.search(source(cell)))]
    return [cell for cell in code if source(cell).strip()]


def saving(notebook: Notebook) -> list[Cell]:
    return [cell for cell in working(notebook) if SAVING.search(source(cell))]


def code_marks(notebook: Notebook) -> str:
    """A mark for each cell of code but the parameters', in order."""
    code = (cell for cell in notebook["cells"] if cell["cell_type"] == "code" and not sets_parameters(cell))
    return " ".join(code_mark(source(cell)) for cell in code)


def statements(cell: Cell) -> list[ast.stmt]:
    """A cell with a syntax error has none: running it will say what is wrong."""
    from IPython.core.inputtransformer2 import TransformerManager

    try:
        return ast.parse(TransformerManager().transform_cell(source(cell))).body
    except (SyntaxError, ValueError):
        return []


def _assigned(target: ast.expr, value: ast.expr | None) -> Iterator[tuple[str, Any]]:
    if isinstance(target, ast.Name):
        try:
            yield target.id, ast.literal_eval(value or "")
        except (ValueError, SyntaxError, TypeError):
            yield target.id, ...
    elif isinstance(target, ast.Tuple):
        parts = value.elts if isinstance(value, ast.Tuple) else [None] * len(target.elts)
        for name, part in zip(target.elts, parts, strict=False):
            yield from _assigned(name, part)


def defined(statement: ast.stmt) -> list[str]:
    """The names that a `def`, a `class` or an assignment gives."""
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return [statement.name]
    targets = [statement.target] if isinstance(statement, ast.AnnAssign) else getattr(statement, "targets", [])
    return [name for target in targets for name, _ in _assigned(target, None)]


def parameters(notebook: Notebook) -> dict[str, Any]:
    """The names that the `parameters` cell assigns, with their values; `...` where a value is computed."""
    found: dict[str, Any] = {}
    for cell in notebook["cells"]:
        for line in statements(cell) if sets_parameters(cell) else []:
            if isinstance(line, ast.Assign | ast.AnnAssign):
                for target in line.targets if isinstance(line, ast.Assign) else [line.target]:
                    found.update(_assigned(target, line.value))
    return found


def outputs(notebook: Notebook) -> list[str]:
    """The files that the notebook's calls to `Lesson` name, with a * for each part that the run fills in.

    A name that starts with such a part could be any file's, and is left out.
    """
    names = []
    for cell in working(notebook):
        for call in (node for line in statements(cell) for node in ast.walk(line) if isinstance(node, ast.Call)):
            method = getattr(call.func, "attr", getattr(call.func, "id", ""))
            names += {"record": ["results.csv"], "save_predictions": ["results.csv"]}.get(method, [])
            names += REPORT_FILES * (method == "write_report")
            for name in call.args[1:2] + [given.value for given in call.keywords if given.arg == "name"]:
                if method in SUFFIXES and isinstance(name, ast.Constant | ast.JoinedStr):
                    parts = getattr(name, "values", [name])
                    stem = "".join(str(part.value) if isinstance(part, ast.Constant) else "*" for part in parts)
                    names.append(re.sub(r"\*+", "*", stem) + SUFFIXES[method])
    return sorted({name for name in names if not name.startswith("*")})
