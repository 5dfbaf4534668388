"""Execute one notebook through papermill, and keep what it made only if it finishes."""

import json
import logging
import shutil
from pathlib import Path
from typing import Any

import papermill
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode

from helpers.book import notebooks

STANDARD = {"data": "default", "quick": False, "changed": {}}


class NotebookFailed(Exception):
    """Names the cell and its error."""


def execute(path: Path, parameters: dict[str, Any], build: Path) -> NotebookNode:
    """Run a copy of the notebook. If it fails, the copy stays in build/failed with its traceback."""
    source, copy = notebooks.read(path), build / "failed" / path.name
    copy.parent.mkdir(parents=True, exist_ok=True)
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    try:
        done = papermill.execute_notebook(
            path,
            copy,
            parameters,
            kernel_name="python3",
            progress_bar=False,
            request_save_on_cell_execute=False,
            extra_arguments=["--log-level=ERROR"],
        )
    except papermill.PapermillExecutionError as error:
        raise NotebookFailed(_describe(source, error.source, f"{error.ename}: {error.evalue}", copy)) from None
    except DeadKernelError:
        started = [cell for cell in notebooks.read(copy).cells if cell.metadata.papermill.get("start_time")]
        cause = "The kernel died, perhaps for lack of memory."
        raise NotebookFailed(_describe(source, started[-1].source if started else "", cause, copy)) from None
    for cell in done.cells:  # papermill stops quietly at sys.exit(0), and misses some failing magics
        if errors := [output for output in cell.get("outputs", []) if output.output_type == "error"]:
            raise NotebookFailed(_describe(source, cell.source, f"{errors[0].ename}: {errors[0].evalue}", copy))
    copy.unlink()
    return _tidy(done, source)


def _describe(notebook: NotebookNode, code: str, cause: str, copy: Path) -> str:
    number = next((n for n, cell in enumerate(notebook.cells, 1) if cell.source == code), "?")
    return f"cell {number}, which starts `{code.strip().partition(chr(10))[0]}`\n  {cause}\n  The failed copy is {copy}"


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
