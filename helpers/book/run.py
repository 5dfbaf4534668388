"""`workbook run`: execute notebooks side by side, then build the book."""

import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import chdir, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
import psutil
from tqdm import tqdm

from helpers.book import notebooks
from helpers.book.execute import NotebookFailed, execute, keep
from helpers.book.site import build_site

SLOWEST = ("autoencoder", "cnn", "gp", "irt", "svm", "lasso")  # started first, so that no core idles at the end
LAST = "scoreboard"  # reads what the others saved
THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "NUMBA")


@dataclass(frozen=True)
class Plan:
    root: Path
    out: Path
    paths: dict[str, Path]
    parameters: dict[str, dict[str, Any]]

    @property
    def build(self) -> Path:
        return self.out / "build"


def plan(names: list[str], out: Path | None, settings: dict[str, str]) -> Plan:
    """Check the request, before anything is started or written."""
    root = notebooks.workspace(or_shipped=out is not None)
    out = (out or root).resolve()
    found = notebooks.find(root)
    if unknown := [name for name in names if name not in found]:
        raise ValueError(f"There is no notebook {unknown[0]!r}. Choose from: {', '.join(found)}.")
    if settings.get("data"):
        data = Path(settings["data"]).resolve()
        if not names:
            raise ValueError("Name the lessons that suit your file, as in: workbook run knn irt --data FILE")
        if not data.exists():
            raise ValueError(f"There is no file {settings['data']}.")
        if any(data.is_relative_to(out / part) for part in ("figures", "build")):
            raise ValueError(f"{data.name} is in a folder that the run writes to. Move it, or choose another --out.")
        settings = settings | {"data": str(data)}
    paths = {name: path for name, path in found.items() if name in names or not names}
    return Plan(root, out, paths, notebooks.assign(paths, settings))


def answers_are_simulated(job: Plan) -> bool:
    """Fetch the Eedi answers once for all the notebooks that will want them."""
    from helpers.data import eedi

    wanted = any(
        "load_answers" in path.read_text(encoding="utf-8") and "data" not in job.parameters[name]
        for name, path in job.paths.items()
    )
    return wanted and eedi.locate() is None


def kernel_environment(job: Plan, jobs: int, cluster: str, simulated: bool) -> dict[str, str]:
    """Each kernel computes on one thread, so that its results do not depend on the machine's cores."""
    changed = {
        name: {key: value for key, value in values.items() if key not in ("data", "quick")}
        for name, values in job.parameters.items()
    }
    folders = {
        key: str(Path(os.environ[key]).resolve()) for key in ("WORKBOOK_DATA", "WORKBOOK_CACHE") if os.environ.get(key)
    }
    return (
        folders
        | {f"{pool}_NUM_THREADS": "1" for pool in THREAD_POOLS}
        | {
            "JUPYTER_PREFER_ENV_PATH": "1",
            "WORKBOOK_BUILD": str(job.build),
            "WORKBOOK_CHANGED": json.dumps(changed),
            "WORKBOOK_CLUSTER": cluster,
            "WORKBOOK_JOBS": str(min(4, max(1, joblib.cpu_count() // jobs))),
            "WORKBOOK_OFFLINE": "1" if simulated else "",
        }
    )


def execute_all(job: Plan, jobs: int) -> list[str]:
    """Run every notebook, and return the names of those that failed."""
    failed: list[str] = []

    def timed(name: str) -> tuple[Any, float]:
        start = time.perf_counter()
        tqdm.write(f"{name:<13} started")
        return execute(job.paths[name], job.parameters[name], job.build), time.perf_counter() - start

    first = sorted(job.paths.keys() - {LAST}, key=lambda name: (SLOWEST.index(name) if name in SLOWEST else 99, name))
    with (
        ThreadPoolExecutor(jobs) as pool,
        tqdm(total=len(job.paths), unit="notebook", leave=False, disable=None) as bar,
    ):
        try:
            for wave in (first, job.paths.keys() & {LAST}):
                running = {pool.submit(timed, name): name for name in wave}
                for future in as_completed(running):
                    name = running[future]
                    bar.update()
                    try:
                        done, seconds = future.result()
                    except NotebookFailed as failure:
                        failed.append(name)
                        tqdm.write(f"{name:<13} FAILED in {failure}", file=sys.stderr)
                        continue
                    folder = keep(done, job.paths[name], job.build, job.out / "figures", guarded=job.out == job.root)
                    tqdm.write(f"{name:<13} done in {seconds:.0f} s: {folder}")
                    for output in notebooks.marked(done, "failed"):
                        tqdm.write(f"  does not hold in this run: {' '.join(output.metadata.workbook.failed.split())}")
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            while not all(future.done() for future in running):  # a kernel may be just starting
                for child in psutil.Process().children(recursive=True):
                    with suppress(psutil.NoSuchProcess):
                        child.kill()
                time.sleep(0.1)
            raise
    return failed


def run(names: list[str], out: Path | None, settings: dict[str, str], jobs: int | None, cluster: str) -> int:
    job = plan(names, out, settings)
    if cluster:
        from helpers.evaluation.cluster import connect

        connect(cluster).close()
    jobs = min(jobs or min(joblib.cpu_count(), 4), len(job.paths))
    simulated = answers_are_simulated(job)
    os.environ.update(kernel_environment(job, jobs, cluster, simulated))
    with chdir(job.root / "notebooks"):  # as in JupyterLab
        failed = execute_all(job, jobs)
    if len(failed) < len(job.paths):
        print(f"The book: {build_site(job.root, job.out)}")
    if simulated:
        from helpers.data.eedi import BY_HAND

        print(f"The Eedi answers could not be downloaded, so the lessons on them used SIMULATED answers.\n{BY_HAND}")
    if failed:
        print(f"Failed: {', '.join(failed)}. Their last good figures are unchanged.", file=sys.stderr)
    return 1 if failed else 0
