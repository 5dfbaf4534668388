"""`workbook new`: start a project from the template. The notebook is the student's own, so nothing records it."""

import re
from pathlib import Path

from helpers.book import notebooks
from helpers.data.paths import SHIPPED

TEMPLATE = Path(__file__).with_name("project.ipynb")
_DEVICES = r"con|prn|aux|nul|com\d|lpt\d"  # Windows allows no folder of these names


def new_project(name: str) -> str:
    """Returns what to tell the user."""
    if not re.fullmatch(r"[^\W_][\w -]{0,39}(?<! )", name) or re.fullmatch(_DEVICES, name, re.IGNORECASE):
        raise ValueError(
            f"{name!r} cannot name a notebook and its folders. Use up to 40 letters, digits, spaces, - and _, "
            "starting with a letter or digit, as in my_model. Windows keeps names such as con and aux for itself."
        )
    root = notebooks.workspace()
    here = notebooks.numbered(root)
    for path in (*here, *notebooks.numbered(SHIPPED)):
        if path.stem[3:].casefold() == name.casefold():
            raise ValueError(f"The name {name!r} is taken by {path.name}, so nothing was written. Choose another.")
    number = min(int(here[-1].name[:2]) + 1, 99)  # notebooks may share a number
    notebook = notebooks.read(TEMPLATE)
    for cell in notebook.cells:
        cell.source = cell.source.replace("PROJECT", name)
    with (path := root / "notebooks" / f"{number:02}_{name}.ipynb").open("xb") as file:
        file.write(notebooks.as_bytes(notebook))
    typed = f'"{name}"' if " " in name else name
    return f"Wrote {path}. Open it in JupyterLab, or run it and compare it: workbook run {typed} scoreboard"
