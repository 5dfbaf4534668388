"""`workbook run`: execute notebooks side by side, keep what they made, then build the book."""

import os
import shutil
import sys
import tempfile
import textwrap
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from threading import Semaphore
from typing import Any
from urllib.parse import quote

import joblib
import psutil
from nbformat import NotebookNode
from tqdm import tqdm

from helpers.book import notebooks
from helpers.book.execute import execute
from helpers.book.forked import Fork
from helpers.book.plan import Plan, plan
from helpers.book.site import build_site
from helpers.data import eedi
from helpers.data.order import Order
from helpers.data.owned import contents
from helpers.evaluation import runs

Outcome = tuple[NotebookNode, str, float]  # the executed copy, what stopped it, and the seconds that it took


class Cores(Semaphore):
    """A notebook holds one while its cells run. Once they are `closed`, none that is waiting starts."""

    closed = False


def _start(job: Plan, name: str, scratch: Path, order: Order, fork: Fork | None, cores: Cores) -> Outcome:
    """Execute a notebook, whose `Lesson` writes under `scratch`, when one of the `cores` is free."""
    began, path, parameters = time.perf_counter(), job.paths[name], job.parameters[name]

    @contextmanager
    def turn() -> Iterator[None]:
        nonlocal began
        with cores:
            if cores.closed:
                raise CancelledError
            tqdm.write(f"{name:<13} started")
            began = time.perf_counter()
            yield

    scratch.mkdir()
    order = replace(order, notebook=str(path), parameters=parameters, folder=str(scratch))
    done, cause = execute(job.sources[name], parameters, path.parent, order.environment(), fork, turn())
    return done, cause, time.perf_counter() - began


def _keep(job: Plan, name: str, scratch: Path, done: NotebookNode, finished: bool) -> Path:
    """Put a run's files in place, under the notebook's name. Returns where to look: its figures, or its traceback."""
    outputs, file = job.outputs, job.paths[name].name
    made = {record.parent: runs.Run.read(record.parent) for record in scratch.glob("*/run.json")}
    shown, facts = outputs.build / "notebooks" / file, {"standard": not job.parameters[name], "saved": ""}
    if made:
        folder = max(made, key=lambda folder: (made[folder].lesson == name, made[folder].time))
        run = replace(made[folder], finished=finished and not notebooks.marked(done, "waiting"))
        facts["standard"] = facts["standard"] and run.data == "default" and not run.quick and not run.variants
        if finished:
            figures = outputs.figures(name, bool(facts["standard"]))
            files: dict[str, bytes] = {}
            for other in sorted(made, key=lambda other: made[other].time):  # a second Lesson's files bear its name
                prefix = "" if other == folder else f"{made[other].lesson}-"
                if other == folder or made[other].lesson != run.lesson:
                    saved = contents(other).items()
                    files |= {prefix + n: content for n, content in saved if "/" not in n and n != "run.json"}
                    if prefix:
                        shutil.copytree(other, folder / runs.EXHIBITS / quote(prefix, ""), dirs_exist_ok=True)
            figures.write(files, only=True)
            shown = figures.path
        run.write(folder)
        facts["saved"] = runs.keep(folder, outputs.build / "saved", name).name
    done.metadata["workbook"].update(facts)
    outputs.folder("notebooks" if finished else "failed").write({file: notebooks.as_bytes(done)})
    if finished and (outputs.build / "failed" / file).exists():
        outputs.folder("failed").write({}, drop=[file])
    return shown if finished else outputs.build / "failed" / file


def _settle(job: Plan, name: str, scratch: Path, outcome: Future[Outcome]) -> bool:
    """Keep one notebook's run, and say how it went. Nothing that goes wrong here stops the others."""
    try:
        done, cause, seconds = outcome.result()
        place = _keep(job, name, scratch, done, finished=not cause)
    except Exception as error:
        tqdm.write(
            f"{name:<13} FAILED: {error if isinstance(error, ValueError | OSError) else repr(error)}", file=sys.stderr
        )
        return False
    if cause:
        tqdm.write(f"{name:<13} FAILED {cause}\n  The traceback is in {place}", file=sys.stderr)
        return False
    tqdm.write(f"{name:<13} done in {seconds:.0f} s: {place}")
    for output in notebooks.marked(done, "failed"):
        tqdm.write(f"  does not hold in this run: {' '.join(output.metadata.workbook.failed.split())}")
    if waiting := notebooks.marked(done, "waiting"):
        tqdm.write(f"  {len(waiting)} cells are waiting for: {', '.join(waiting[-1].metadata.workbook.waiting)}")
    for mark in ("differs", "unpublished"):
        for output in notebooks.marked(done, mark):
            tqdm.write(textwrap.indent(output.metadata.workbook[mark], "  "))
    return True


def execute_all(job: Plan, jobs: int, order: Order, fork: Fork | None) -> list[str]:
    """Run every notebook, and return the names of those that failed."""
    failed, cores = list(job.refused), Cores(jobs)
    for name, why in job.refused.items():
        print(f"{name:<13} FAILED: {why}", file=sys.stderr)
    with (
        tempfile.TemporaryDirectory(prefix="workbook-", ignore_cleanup_errors=True) as temporary,
        ThreadPoolExecutor(jobs + (jobs > 1)) as pool,  # one more kernel gets ready, which is mostly waiting
        tqdm(total=len(job.sources), unit="notebook", leave=False, disable=None) as bar,
    ):
        scratch = {name: Path(temporary, str(n)) for n, name in enumerate(job.sources)}
        running: dict[Future[Outcome], str] = {}
        try:
            for wave in job.waves():
                running = {pool.submit(_start, job, name, scratch[name], order, fork, cores): name for name in wave}
                for future in as_completed(running):
                    bar.update()
                    if not _settle(job, name := running[future], scratch[name], future):
                        failed.append(name)
        except BaseException:
            cores.closed = True
            pool.shutdown(wait=False, cancel_futures=True)
            while not all(future.done() for future in running):  # a kernel may be just starting
                for child in psutil.Process().children(recursive=True):
                    with suppress(psutil.NoSuchProcess):
                        child.kill()
                time.sleep(0.1)
            raise
    return failed


def run_notebooks(
    names: list[str],
    out: Path | None,
    settings: dict[str, str],
    reading: dict[str, Any],
    jobs: int | None,
    cluster: str,
    fork: Fork | None,
) -> int:
    job = plan(names, out, settings, reading)
    if cluster:
        from helpers.evaluation.cluster import connect

        connect(cluster).close()
    jobs = min(jobs or min(joblib.cpu_count(), 4), len(job.sources))
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"  # this environment's kernel, not a stale one of the user's
    with job.outputs.locked():
        simulated = job.wants_eedi() and eedi.locate() is None  # one download for all the notebooks
        order = Order(build=str(job.outputs.build), started_in=str(Path.cwd()), offline=simulated, cluster=cluster)
        failed = execute_all(job, jobs, replace(order, jobs=min(4, max(1, joblib.cpu_count() // jobs))), fork)
        if len(failed) < len(job.paths):
            print(f"The book: {build_site(job.outputs)}")
    if simulated:
        print(f"There is no network, so the lessons on the Eedi answers used SIMULATED answers.\n{eedi.BY_HAND}")
    if any(job.is_outdated(name) for name in failed):
        print("This copy is from an earlier version. To move on: workbook init ../NEW --from .", file=sys.stderr)
    if failed and settings.get("data"):
        print("To give a notebook a parameter, add --set NAME=VALUE or --target COLUMN.", file=sys.stderr)
    if failed:
        print(f"Failed: {', '.join(failed)}. Their last good figures are unchanged.", file=sys.stderr)
    return 1 if failed else 0
