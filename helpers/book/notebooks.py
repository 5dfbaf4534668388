"""Find the notebooks, and read their parameters."""

import ast
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from helpers.data import cells
from helpers.data.owned import RECORD
from helpers.data.paths import SHIPPED
from helpers.display.catalogue import lessons_in, numbered_in


def numbered(root: Path) -> list[Path]:
    return numbered_in(root / "notebooks")


def is_workbook(folder: Path) -> bool:
    """Many projects have a notebooks folder. Ours was laid out by `workbook init`, or holds a lesson."""
    if any(build.name == "build" and (build / "html").is_dir() for build in (folder, folder.parent)):
        return False  # these notebooks are a run's copies
    paths = numbered(folder)
    laid_out = bool(paths) and (folder / "notebooks" / RECORD).exists()
    return laid_out or any(b"helpers.display.lesson import" in path.read_bytes() for path in paths)


def workspace(or_shipped: bool = False) -> Path:
    """The nearest workbook, from here upward; failing that, if allowed, the package's own."""
    for folder in (Path.cwd(), *Path.cwd().parents, *[SHIPPED] * or_shipped):
        if is_workbook(folder):
            return folder
    raise ValueError("There is no workbook here. Make one with `workbook init DIR`, then work in DIR.")


def find(root: Path) -> dict[str, Path]:
    return lessons_in(root / "notebooks")


def require_unique(path: Path) -> None:
    """Results are saved by name, and on some systems letter case does not tell two folders apart."""
    same = [other.name for other in numbered(path.parents[1]) if other.name[3:].casefold() == path.name[3:].casefold()]
    if len(same) > 1:
        raise ValueError(f"{' and '.join(same)} have the same name after their numbers. Rename all but one.")


def read(path: Path) -> NotebookNode:
    """The notebook, in today's format whatever it was saved in."""
    try:
        with warnings.catch_warnings(action="ignore"):  # of what is mended here, such as missing ids
            notebook = nbformat.v4.upgrade(nbformat.convert(nbformat.reader.reads(path.read_text("utf-8-sig")), 4))
            return nbformat.validator.normalize(notebook, strip_invalid_metadata=True)[1]
    except (ValueError, AttributeError, KeyError, TypeError, nbformat.ValidationError) as error:
        raise ValueError(f"{path.name} is not a readable notebook: {str(error).splitlines()[0]}") from None


def as_bytes(notebook: NotebookNode) -> bytes:
    return (nbformat.v4.writes(notebook) + "\n").encode(errors="replace")


def marked(notebook: NotebookNode, mark: str) -> list[NotebookNode]:
    """The outputs to which `Lesson` gave this mark."""
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
    return [output for output in outputs if output.get("metadata", {}).get("workbook", {}).get(mark)]


def parse_setting(key: str, text: str, default: Any) -> Any:
    """Read `text` as a value of the same type as the parameter's default."""
    try:
        if isinstance(default, bool):
            return {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}[text.lower()]
        if isinstance(default, list | tuple):
            return [
                parse_setting(key, part.strip(" '\""), default[0] if default else "")
                for part in text.strip("[](),").split(",")
            ]
        if isinstance(default, int) and not text.strip().lstrip("+-").isdecimal():
            return float(text)  # as for lr = 1
        if isinstance(default, str | int | float):
            return type(default)(text)
        with suppress(ValueError, SyntaxError):  # the default does not show a type
            return ast.literal_eval(text)
        return text
    except (KeyError, ValueError):
        raise ValueError(f"{key} cannot be {text!r}: it takes a value like {default!r}.") from None


def assign(
    sources: dict[str, NotebookNode], settings: dict[str, str], reading: dict[str, Any]
) -> dict[str, dict[str, Any]]:
    """For each notebook, the settings that differ from its defaults. A setting that none has is an error.

    Each option on `reading` a file goes to the parameter of its name, or else into `options`.
    """
    known = {name: cells.parameters(notebook) for name, notebook in sources.items()}
    for key in [*settings, *reading]:
        if not any(key in values or (key in reading and "options" in values) for values in known.values()):
            choices = "\n".join(f"  {name}: {', '.join(values)}" for name, values in known.items())
            raise ValueError(f"Unknown parameter {key!r}. The parameters are:\n{choices}")
    changes = {}
    for name, values in known.items():
        given = {key: parse_setting(key, text, values[key]) for key, text in settings.items() if key in values}
        for key, value in reading.items():
            if key in values:
                given[key] = ",".join(value) if isinstance(value, list) and isinstance(values[key], str) else value
            elif "options" in values:
                given["options"] = given.get("options", values["options"]) | {key: value}
        changes[name] = {key: value for key, value in given.items() if value != values[key]}
    return changes
