"""Run a lesson's cells. This file runs in the reader's browser, where there is only NumPy."""

import io
import linecache
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import partial
from importlib import import_module
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from helpers.display.checker import same
from helpers.display.sketch import draw_sketches

MOST_PRINTED = 10_000  # characters in a run


class _Printer(io.TextIOBase):
    """Passes text on as it comes, up to a limit, so that a loop cannot flood the page."""

    def __init__(self, show: Callable[[str], object]) -> None:
        self.show, self.room = show, MOST_PRINTED

    def write(self, text: str) -> int:
        if text and self.room >= 0:
            self.show(text[: self.room] + "\n… The rest is not shown." * (len(text) > self.room))
            self.room -= len(text)
        return len(text)


def _numbers(values: Any) -> str:
    return ", ".join(f"{value + 0.0:.4g}" for value in np.ravel(values).round(12)).replace("-", "−")


def _experiment(function: Callable, page: ModuleType, sample: dict[str, np.ndarray], beside: str) -> dict[str, Any]:
    result = function(page, **{name: array.copy() for name, array in sample.items()})
    by_hand = [[name, *map(_numbers, pair), bool(same(*pair[::-1]))] for name, pair in result.by_hand.items()]
    scores = {name: _numbers(score) for name, score in result.scores.items()}
    drawn = draw_sketches(beside or result.picture, result.picture)
    return result._asdict() | {"by_hand": by_hand, "scores": scores, "drawn": drawn}


def _fault(error: BaseException, cells: dict[str, str]) -> dict[str, Any]:
    """The error, and the cells and lines that led to it, with the nearest first."""
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno))
    text = f"{type(error).__name__}: {error.msg if isinstance(error, SyntaxError) else error}"
    return {"text": text[:1000], "places": [place for place in dict.fromkeys(places[::-1]) if place[0] in cells][:4]}


@contextmanager
def _modules_put_back() -> Iterator[None]:
    """Undo what a cell does to the loaded modules, such as `np.mean = 0`, so that the next run does not see it."""
    saved = [(vars(module), vars(module).copy()) for module in [*sys.modules.values()] if type(module) is ModuleType]
    try:
        with np.errstate(), np.printoptions(), warnings.catch_warnings():
            yield
    finally:
        for names, before in saved:
            names.update(before)
            for name in names.keys() - before.keys():
                if not isinstance(names[name], ModuleType):  # a submodule stays imported
                    del names[name]


def run_in_page(
    family: str,
    cells: dict[str, str],
    sample: dict | None,
    show: Callable[[str], object],
    exercise: str = "",
    beside: str = "",
) -> dict:
    """Run `cells` in order, afresh. Then check the `exercise` or, given its `sample` of data, run the experiment.

    Its picture is drawn on the same axes as the one `beside` it.
    """
    live, exercises = (import_module(f"helpers.lessons.{family}.{name}") for name in ("live", "exercises"))
    reply: dict[str, Any] = {}
    handed: dict[str, Any] = {}  # a cell's `check` line only names the answer, so the verdict does not depend on it
    checks = {name: SimpleNamespace(check=partial(handed.__setitem__, name)) for name in vars(exercises)}
    page = sys.modules["page"] = ModuleType("page")  # a dataclass looks for its module
    vars(page).update(getattr(live, f"{family}_stand_ins", {}), exercises=SimpleNamespace(**checks))
    try:
        with _modules_put_back(), redirect_stdout(printer := _Printer(show)), redirect_stderr(printer):
            for name, source in cells.items():
                linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name  # for warnings
                exec(compile(source, name, "exec"), vars(page))
            if exercise:
                if exercise not in (answers := vars(page) | handed):
                    raise NameError(f"the answer must be called {exercise}")
                reply["feedback"] = getattr(exercises, exercise).verdict(answers[exercise])._asdict()
            if sample is not None:
                reply["result"] = _experiment(getattr(live, f"{family}_live"), page, sample, beside)
    except BaseException as error:  # even `exit()` ends only this run
        return {"error": _fault(error, cells)}
    return reply
