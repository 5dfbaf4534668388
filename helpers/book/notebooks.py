"""Find the notebooks, and read their parameters."""

import ast
import hashlib
import json
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from helpers.data.paths import SHIPPED


def workspace(or_shipped: bool = False) -> Path:
    """The nearest folder, from here upward, that holds the lessons; failing that, if allowed, the package's own."""
    for folder in (Path.cwd(), *Path.cwd().parents, *[SHIPPED] * or_shipped):
        if find(folder):
            return folder
    raise ValueError("There is no notebooks folder here. Make one with `workbook init DIR`, then work in DIR.")


def find(root: Path) -> dict[str, Path]:
    """Each `notebooks/NN_name.ipynb` under `root`, by name, in the book's order."""
    return {path.stem[3:]: path for path in sorted(root.glob("notebooks/[0-9][0-9]_*.ipynb"))}


def read(path: Path) -> NotebookNode:
    try:
        return nbformat.read(path, as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise ValueError(f"{path.name} is not a readable notebook: {error}") from None


def write(notebook: NotebookNode, path: Path) -> None:
    """Replace `path` in one step, so that an interruption leaves the old file whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".part")
    draft.write_text(nbformat.writes(notebook) + "\n", encoding="utf-8", newline="\n")
    draft.replace(path)


def tagged(cell: NotebookNode, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])


def fingerprint(notebook: NotebookNode) -> str:
    """A hash of what the author wrote, whatever the outputs."""
    cells = [(cell.cell_type, cell.source, cell.metadata.get("tags", [])) for cell in notebook.cells]
    return hashlib.sha256(json.dumps(cells).encode()).hexdigest()


def marked(notebook: NotebookNode, mark: str) -> list[NotebookNode]:
    """The outputs to which `Lesson` gave this mark."""
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
    return [output for output in outputs if output.get("metadata", {}).get("workbook", {}).get(mark)]


def defaults(path: Path) -> dict[str, Any]:
    """The names and values in the notebook's `parameters` cell."""
    source = "\n".join(cell.source for cell in read(path).cells if tagged(cell, "parameters"))
    try:
        lines: list[Any] = [line for line in ast.parse(source).body if isinstance(line, ast.Assign)]
        return {line.targets[0].id: ast.literal_eval(line.value) for line in lines}
    except (SyntaxError, ValueError, AttributeError):
        raise ValueError(f"The parameters cell of {path.name} must hold lines of name = plain value.") from None


def parse(key: str, text: str, default: Any) -> Any:
    """Read `text` as a value of the same type as the parameter's default."""
    try:
        if isinstance(default, bool):
            return {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}[text.lower()]
        if isinstance(default, list | tuple):
            return [
                parse(key, part.strip(" '\""), default[0] if default else "") for part in text.strip("[](),").split(",")
            ]
        return ast.literal_eval(text) if default is None else type(default)(text)
    except (KeyError, ValueError, SyntaxError):
        raise ValueError(f"{key} cannot be {text!r}: it takes a value like {default!r}.") from None


def assign(paths: dict[str, Path], settings: dict[str, str]) -> dict[str, dict[str, Any]]:
    """For each notebook, the settings that differ from its defaults. A setting that none has is an error."""
    known = {name: defaults(path) for name, path in paths.items()}
    for key in settings:
        if not any(key in values for values in known.values()):
            choices = "\n".join(f"  {name}: {', '.join(values)}" for name, values in known.items())
            raise ValueError(f"Unknown parameter {key!r}. The parameters are:\n{choices}")
    changes = {}
    for name, values in known.items():
        given = {key: parse(key, text, values[key]) for key, text in settings.items() if key in values}
        changes[name] = {key: value for key, value in given.items() if value != values[key]}
    return changes
