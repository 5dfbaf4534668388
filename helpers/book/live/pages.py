"""Add Python to a finished book. The script finds its cells by their tags, so the pages' own markup stays as it is."""

import copy
import io
from collections.abc import Mapping
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np
from nbformat import NotebookNode
from nbformat.v4 import new_output

from helpers.book.live.libraries import library_files
from helpers.data import cells
from helpers.data.owned import checksum, contents
from helpers.display.text import in_markdown

_HELPERS = files("helpers")
_SHARED = ["display/checker.py", "display/sketch.py", "book/live/runner.py"]


def live_families() -> list[str]:
    return sorted(folder.name for folder in (_HELPERS / "lessons").iterdir() if (folder / "live.py").is_file())


def _bundle(family: str) -> bytes:
    """The helpers that run in the page, and the data of the family's experiment."""
    sample, bundle = io.BytesIO(), io.BytesIO()
    np.savez(sample, **getattr(import_module(f"helpers.lessons.{family}.live"), f"{family}_sample")())
    with ZipFile(bundle, "w") as archive:
        for name in [*_SHARED, f"lessons/{family}/exercises.py", f"lessons/{family}/live.py"]:
            archive.writestr(ZipInfo(f"helpers/{name}"), (_HELPERS / name).read_bytes(), ZIP_DEFLATED)
        archive.writestr(ZipInfo("sample.npz"), sample.getvalue(), ZIP_DEFLATED)
    return bundle.getvalue()


def _left_out(output: NotebookNode) -> str:
    """A note of what it was. A figure's and a slider's descriptions hold no answers, but any other text may."""
    what, alt = "An output", output.get("metadata", {}).get("image/png", {}).get("alt")
    html, where = output.get("data", {}).get("text/html", ""), "To see it, run this notebook in the installed workbook."
    if "workbook-slider" in html:
        what, alt = "A slider", output.data.get("text/plain")
        where = "To move it, run this notebook in the installed workbook."
    elif alt or "<table" in html:
        what = "A figure" if alt else "A table"
    about = f" It shows: {in_markdown(alt.rstrip('.'))}." if alt else ""
    return f"**{what} is left out here**, because students' own answers may not be published.{about} {where}"


def without_answers(notebook: NotebookNode) -> NotebookNode:
    """A live book is made to be published, and the Eedi answers may not be."""
    notebook = copy.deepcopy(notebook)
    for cell in notebook.cells:
        if cells.tagged(cell, "shows-answers") and cell.get("outputs"):
            cell.outputs = [new_output("display_data", {"text/markdown": _left_out(cell.outputs[-1])})]
    return notebook


def with_python(book: dict[str, bytes], shown: Mapping[Path, NotebookNode], out: Path) -> dict[str, bytes]:
    """The files of `book`, live. A hash of its folder, `out`, keeps a reader's edits apart from another book's."""
    from helpers.display.style import PALETTE  # it loads matplotlib, which a plain book does without

    added = library_files() | contents(Path(__file__).with_name("static"))
    added["live.css"] += (":root {" + "".join(f" --live-{n}: {c};" for n, c in enumerate(PALETTE)) + " }\n").encode()
    pages, mark = {}, checksum(bytes(out))[:12]
    for source, notebook in shown.items():
        family = notebook.metadata.get("lesson", {}).get("name")
        code = "\n".join(cell.source for cell in notebook.cells if cells.tagged(cell, "algorithm"))
        if code and family in live_families():
            added[f"{family}.zip"] = _bundle(family)
            head = f'<script defer src="live/ace/ace.js"></script><script data-family="{family}" data-book="{mark}"'
        elif "import torch" in code:
            head = "<script data-torch"
        elif any(cell.cell_type == "code" and cells.EXERCISE.search(cell.source) for cell in notebook.cells):
            head = "<script"
        else:
            continue
        head += ' defer src="live/live.js"></script><link rel="stylesheet" href="live/live.css"></head>'
        pages[f"{source.stem}.html"] = book[f"{source.stem}.html"].replace(b"</head>", head.encode(), 1)
    return book | pages | {f"live/{name}": content for name, content in added.items()}
