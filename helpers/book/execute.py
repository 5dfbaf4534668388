"""Execute one notebook through papermill, and keep what it made only if it finishes."""

import json
import logging
import shutil
from pathlib import Path
from typing import Any

import papermill
from nbformat import NotebookNode

from helpers.book import notebooks

STANDARD = {"data": "default", "quick": False, "changed": {}}


class NotebookFailed(Exception):
    """Names the cell and its error."""


def execute(path: Path, parameters: dict[str, Any], build: Path) -> NotebookNode:
    """Run a copy of the notebook. If a cell raises, the copy stays in build/failed with its traceback."""
    source, copy = notebooks.read(path), build / "failed" / path.name
    copy.parent.mkdir(parents=True, exist_ok=True)
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    started = [source.cells[0]]

    def failure(cell: NotebookNode, cause: str) -> NotebookFailed:
        number = next((n for n, other in enumerate(source.cells, 1) if other.get("id") == cell.get("id")), "?")
        first_line = cell.source.strip().partition("\n")[0]
        return NotebookFailed(f"cell {number}, which starts `{first_line}`\n  {cause}")

    try:
        done = papermill.execute_notebook(
            path,
            copy,
            parameters,
            kernel_name="python3",
            progress_bar=False,
            request_save_on_cell_execute=False,
            on_cell_execute=lambda cell, cell_index: started.append(cell),
            extra_arguments=["--log-level=CRITICAL"],
        )
    except papermill.PapermillExecutionError as error:
        raise failure(started[-1], f"{error.ename}: {error.evalue}\n  The traceback is in {copy}") from None
    except RuntimeError as error:
        raise failure(started[-1], f"The kernel died or did not start, perhaps for lack of memory ({error}).") from None
    for cell in done.cells:  # papermill stops quietly at sys.exit(0)
        if errors := [output for output in cell.get("outputs", []) if output.output_type == "error"]:
            raise failure(cell, f"{errors[0].ename}: {errors[0].evalue}")
    copy.unlink()
    return _tidy(done, source)


def _tidy(done: NotebookNode, source: NotebookNode) -> NotebookNode:
    """Drop the times and paths that would differ from run to run."""
    done.metadata = source.metadata | {"workbook": {"source": notebooks.fingerprint(source)}}
    for cell in done.cells:
        for key in ("papermill", "execution", *([] if cell.metadata.get("tags") else ["tags"])):
            cell.metadata.pop(key, None)
        if notebooks.tagged(cell, "injected-parameters"):
            cell.id = "injected-parameters"
    return done


def keep(done: NotebookNode, path: Path, build: Path, figures: Path, guarded: bool) -> Path:
    """Move a finished run's files into place, and return the folder that has its figures.

    `guarded` figures are the committed ones: any run but the standard one goes to build/figures instead.
    """
    name = path.stem[3:]
    staged, saved = build / "staging" / name, build / "saved" / name
    staged.mkdir(parents=True, exist_ok=True)
    record = staged / "run.json"
    standard = record.exists() and json.loads(record.read_text(encoding="utf-8")) == STANDARD
    target = (figures if standard or not guarded else build / "figures") / name
    target.mkdir(parents=True, exist_ok=True)
    made = [file for file in staged.iterdir() if file.is_file() and file != record]
    for file in made:
        Path(shutil.copyfile(file, staged / "part")).replace(target / file.name)
    for outdated in {file.name for file in saved.glob("*.*")} - {file.name for file in made}:
        (target / outdated).unlink(missing_ok=True)
    shutil.rmtree(saved, ignore_errors=True)
    saved.parent.mkdir(exist_ok=True)
    staged.rename(saved)
    done.metadata["workbook"]["standard"] = standard
    notebooks.write(done, build / "notebooks" / path.name)
    return target
