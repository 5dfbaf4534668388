"""What the lessons' own metadata says of them. No list elsewhere names a lesson."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from helpers.data import cells
from helpers.data.paths import SHIPPED


def as_saved(path: Path | None) -> cells.Notebook:
    """A notebook as last saved, or an empty one. The scoreboard reads every notebook, and none may stop it."""
    with suppress(OSError, ValueError, TypeError, KeyError):
        notebook = json.loads(path.read_bytes()) if path else {}
        whole = [{"cell_type": "raw", "source": "", "metadata": {}} | cell for cell in notebook["cells"]]
        return {"metadata": {}} | notebook | {"cells": whole}
    return {"cells": [], "metadata": {}}


def numbered_in(folder: Path) -> list[Path]:
    """Each NN_name.ipynb, in the book's order."""
    return sorted(filter(Path.is_file, folder.glob("[0-9][0-9]_?*.ipynb")), key=lambda path: path.stem)


def lessons_in(folder: Path) -> dict[str, Path]:
    """The numbered notebooks by name; of two with one name, the first."""
    found: dict[str, Path] = {}
    for path in numbered_in(folder):
        found.setdefault(path.stem[3:], path)
    return found


def published(name: str, notebook: cells.Notebook | None = None) -> dict[str, Any]:
    """The metadata under `lesson`, which docs/architecture.md lists. A copy under another name has none."""
    if notebook and (own := notebook["metadata"].get("lesson", {})).get("name") == name:
        return own
    shipped = as_saved(lessons_in(SHIPPED / "notebooks").get(name))["metadata"].get("lesson", {})
    given = cells.parameters(notebook).keys() if notebook and notebook["cells"] else None
    if given is not None and given - {"options"} != shipped.get("parameters", {}).keys() - {"options"}:
        return {}  # another notebook of that name. One in format 1 has no metadata, and no `options`
    return shipped | {"code": ""}
