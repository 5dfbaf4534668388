"""`python -m benchmarks.waits`: how long a user waits, beside the last release; rewrites that table in docs/speed.md.

Each side works in a new working copy, after one quick run has filled its caches.
"""

import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from functools import partial
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.case import timed
from benchmarks.classes import write_quiz
from benchmarks.page import duration, fill, markdown
from helpers.data.paths import SHIPPED
from helpers.display.catalogue import lessons_in, published

RELEASE, ITS_COMMAND, ITS_SLOWEST = "fd06081", "helpers.book.cli", "autoencoder"
RUN_ALL = "import nbclient, nbformat, sys; nbclient.execute(nbformat.read(sys.argv[1], 4), cwd='notebooks')"


class Side:
    """The code in `source`, whose command is the module `command`, and its working copy in `folder`."""

    def __init__(self, source: Path, command: str, folder: Path) -> None:
        folder.mkdir()
        self.folder, self.environment = folder, os.environ | {"PYTHONPATH": str(source), "PYTHONDONTWRITEBYTECODE": ""}
        self.workbook = partial(self.python, "-m", command)
        self.workbook("init", ".")
        self.workbook("run", "--quick")

    def python(self, *words: str | Path) -> float:
        run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL, cwd=self.folder, env=self.environment)
        return timed(partial(run, [sys.executable, *words]))[0]

    def alone(self, lesson: str) -> float:
        """Every cell, in a kernel that no runner has set up, as in JupyterLab."""
        return self.python("-c", RUN_ALL, lessons_in(self.folder / "notebooks")[lesson])


def waits(now: Side, release: Side, quiz: Path) -> Iterator[tuple[str, float, float]]:
    def in_turns(rounds: int, *words: str | Path) -> np.ndarray:
        return np.median([[side.workbook(*words) for side in (now, release)] for _ in range(rounds)], axis=0)

    yield "`make all`", *in_turns(1, "run")
    costliest = sorted(lessons_in(SHIPPED / "notebooks"), key=lambda name: published(name)["seconds"])[-3:]
    seconds, name = max((now.alone(name), name) for name in costliest)
    yield f"The slowest lesson alone, as in JupyterLab ({name})", seconds, release.alone(ITS_SLOWEST)
    yield "`workbook run --quick`", *in_turns(3, "run", "--quick")
    yield "`workbook report`, a class of 40", *in_turns(7, "report", quiz)


def main() -> None:
    rows, archive = [], subprocess.check_output(["git", "archive", RELEASE], cwd=SHIPPED)
    with tempfile.TemporaryDirectory() as temporary, tarfile.open(fileobj=BytesIO(archive)) as files:
        files.extractall(source := Path(temporary, "source"), filter="data")
        now = Side(SHIPPED, "helpers.cli", Path(temporary, "now"))
        release = Side(source, ITS_COMMAND, Path(temporary, "release"))
        for wait, ours, its in waits(now, release, write_quiz(Path(temporary), 40, 20)):
            rows.append({"Wait": wait, "Time": duration(ours), "0.1.0": duration(its), "Share": f"{ours / its:.0%}"})
            print(*rows[-1].values(), sep="; ", flush=True)
    fill("speed.md", waits=markdown(pd.DataFrame(rows)))


if __name__ == "__main__":
    main()
