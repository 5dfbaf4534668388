"""Execute one notebook through papermill, as JupyterLab's Run All would."""

import copy
import logging
import tempfile
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any
from uuid import uuid4

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell
from papermill.clientwrap import PapermillNotebookClient
from papermill.engines import NotebookExecutionManager
from papermill.translators import translate_parameters

from helpers.book.forked import Fork, Forked
from helpers.data import cells

# Libraries load many objects and no garbage: searching them less often, and not at exit, saves a tenth of a quick run.
# ipykernel may stop its output thread while the control thread still waits on it, and then hangs until it is killed.
_OPENING = (
    "import atexit, gc; gc.set_threshold(20_000); atexit.register(gc.freeze); "
    "atexit.register(get_ipython().kernel.control_thread.join, 1); del atexit, gc"
)


class Client(PapermillNotebookClient):
    """Judges a cell by the kernel's reply. Its outputs can show an error that was caught, or lack one that was not."""

    started: NotebookNode | None = None
    fork: Fork | None = None
    turn: AbstractContextManager
    cause = ""

    def create_kernel_manager(self) -> Any:
        manager = super().create_kernel_manager()
        if self.fork:
            manager.provisioner = Forked(parent=manager, kernel_spec=manager.kernel_spec, kernel_id=str(uuid4()))
            manager.provisioner.fork = self.fork
        return manager

    def papermill_execute_cells(self) -> None:
        with self.turn:
            super().papermill_execute_cells()

    def execute_cell(self, cell: NotebookNode, *args: Any, **options: Any) -> NotebookNode:  # type: ignore[override]
        self.started = cell
        return super().execute_cell(cell, *args, **options)

    def output(self, outs: list[NotebookNode], msg: dict[str, Any], *args: Any) -> NotebookNode | None:  # type: ignore[override]
        if msg["msg_type"] == "error":  # an exception may draw its own traceback, or none
            msg["content"]["traceback"] = list(map(str, msg["content"].get("traceback") or []))
        return super().output(outs, msg, *args)

    def note_error(self, cell: NotebookNode, cell_index: int, execute_reply: dict[str, Any]) -> None:
        if not cells.tagged(cell, "raises-exception"):
            reply = execute_reply["content"]
            reply["traceback"] = list(map(str, reply.get("traceback") or []))
            self.cause = ": ".join(filter(None, [reply.get("ename") or "An error", reply.get("evalue")]))


def execute(
    source: NotebookNode,
    parameters: dict[str, Any],
    folder: Path,
    environment: dict[str, str],
    fork: Fork | None = None,
    turn: AbstractContextManager | None = None,
) -> tuple[NotebookNode, str]:
    """Run a copy of the notebook in `folder`. Returns it with its outputs, and what stopped it, if anything did.

    Its cells run inside `turn`, and its kernel starts and stops outside.
    """
    language = source.metadata.get("kernelspec", {}).get("language", "python")
    if "python" not in language.lower():
        raise ValueError(f"it is written in {language}, and the workbook runs only Python.")
    done = copy.deepcopy(source)
    done.metadata.papermill = {}
    if parameters:  # after the last cell that sets any
        code = translate_parameters("python3", "python", parameters)
        last = max(n for n, cell in enumerate(done.cells) if cells.sets_parameters(cell))
        done.cells.insert(
            last + 1, new_code_cell(code, id=f"injected-{last}", metadata={"tags": ["injected-parameters"]})
        )
    (log := logging.getLogger("papermill")).setLevel(logging.CRITICAL)
    (manager := NotebookExecutionManager(done, progress_bar=False)).notebook_start()
    arguments = ["--log-level=CRITICAL", f"--IPKernelApp.code_to_run={_OPENING}"]
    client = Client(manager, kernel_name="python3", log=log, extra_arguments=arguments)
    client.on_cell_error, client.fork, client.turn = client.note_error, fork, turn or nullcontext()
    with tempfile.NamedTemporaryFile() as console:  # what the kernel says of itself matters only if it dies
        try:
            client.execute(cwd=str(folder), env=environment, stderr=console)
        except RuntimeError as error:
            console.seek(0)
            last_words = console.read().decode(errors="replace").strip().rpartition("\n")[2]
            client.cause = f"The kernel died or did not start, perhaps for lack of memory ({error}). {last_words}"
    return _tidy(done, source), client.cause and _place(client.started, source) + client.cause


def _place(cell: NotebookNode | None, source: NotebookNode) -> str:
    if cell is None:
        return ""
    number = next((f"cell {n}" for n, other in enumerate(source.cells, 1) if other.id == cell.id), "the parameters")
    return f"in {number}, which starts `{cell.source.strip().splitlines()[0] if cell.source.strip() else ''}`\n  "


def _tidy(done: NotebookNode, source: NotebookNode) -> NotebookNode:
    """Drop the times and paths that would differ from run to run."""
    done.metadata = source.metadata | {"workbook": {"source": cells.fingerprint(source)}}
    for cell in done.cells:
        for key in ("papermill", "execution", *([] if cell.metadata.get("tags") else ["tags"])):
            cell.metadata.pop(key, None)
    return done
