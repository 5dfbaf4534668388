"""Run trials side by side, each in its own process and temporary folder, under limits of time and memory."""

import json
import multiprocessing
import os
import signal
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import psutil

from helpers.course.marking.trial import RESULT, Trial, run_trial

# A process that is forked from a server has the libraries loaded already. Windows cannot fork, so allow for loading.
_CONTEXT: Any = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
_LOADING = 10 if sys.platform == "win32" else 0  # seconds
_LARGEST_RESULT = 2_000_000  # bytes


class Allowance(NamedTuple):
    seconds: float  # of the processor, so that a busy machine fails nobody. On the clock, three times as many
    megabytes: float


class _Running:
    def __init__(self, trial: Trial) -> None:
        self.trial, self.family = trial, set[psutil.Process]()
        self.folder = tempfile.TemporaryDirectory(prefix="workbook-", ignore_cleanup_errors=True)
        self.process = _CONTEXT.Process(target=run_trial, args=(trial, self.folder.name))
        self.process.start()
        self.began = time.monotonic()

    def outcome(self, limits: Allowance) -> list[Any] | str | None:
        """A result for each case, or why there is none; None while it runs within its limits."""
        if not self.process.is_alive():
            return self._report()
        seconds, memory = 0.0, 0
        with suppress(psutil.Error):
            own = psutil.Process(self.process.pid)
            self.family |= {own, *own.children(recursive=True)}
        for member in self.family:
            with suppress(psutil.Error):
                seconds, memory = seconds + sum(member.cpu_times()[:2]), memory + member.memory_info().rss
        if memory > limits.megabytes * 1e6:
            return f"It was stopped for using over {limits.megabytes:g} MB of memory."
        if max(seconds, (time.monotonic() - self.began) / 3) > limits.seconds + _LOADING:
            return f"It was stopped at the time limit of {limits.seconds:g} s. Is there an endless loop?"
        return None

    def _report(self) -> list[Any] | str:
        file = Path(self.folder.name, RESULT)
        with suppress(OSError, ValueError, RecursionError):
            if file.stat().st_size > _LARGEST_RESULT:
                return "It gave a result far larger than the right one."
            match json.loads(file.read_bytes()) if file.is_file() else None:
                case {"results": list(results)} if len(results) == len(self.trial.cases):
                    return results
                case {"cause": str(cause)}:
                    return cause
        return f"It crashed, or ended Python, with exit code {self.process.exitcode}."

    def end(self) -> None:
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self.process.pid, signal.SIGKILL)
        for member in self.family:
            with suppress(psutil.Error):
                member.kill()
        self.process.kill()
        self.process.join()
        self.process.close()
        self.folder.cleanup()


def run_trials(trials: Sequence[Trial], limits: Allowance, preload: list[str]) -> Iterator[tuple[int, list[Any] | str]]:
    """Each trial's number and outcome, as it ends."""
    os.environ.update({f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL")}, MPLBACKEND="agg")
    _CONTEXT.set_forkserver_preload([run_trial.__module__, *preload])
    waiting, running, jobs = list(enumerate(trials))[::-1], dict[int, _Running](), min(joblib.cpu_count(), 4)
    try:
        while waiting or running:
            while waiting and len(running) < jobs:
                number, trial = waiting.pop()
                running[number] = _Running(trial)
            wait([each.process.sentinel for each in running.values()], timeout=0.05)
            for number in list(running):
                if (outcome := running[number].outcome(limits)) is not None:
                    running.pop(number).end()
                    yield number, outcome
    finally:
        for each in running.values():
            each.end()
