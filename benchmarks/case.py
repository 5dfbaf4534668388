"""One side-by-side comparison, and how it is timed."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass
class Case:
    """`runs` maps "ours" and each peer's name to a call; `quality` scores what a call returned, untimed."""

    job: str
    shape: str
    runs: dict[str, Callable[[], Any]]
    measure: str
    quality: Callable[[Any], float]
    rounds: int = 5


def timed(run: Callable[[], Any], calls: int = 1) -> tuple[float, Any]:
    """Seconds a call, and the last call's result."""
    start = time.perf_counter()
    for _ in range(calls):
        result = run()
    return (time.perf_counter() - start) / calls, result


def measure(case: Case) -> Iterator[dict[str, Any]]:
    """Time the contenders in turn, round after round, so that a slow spell falls on all alike."""
    first = {name: timed(run) for name, run in case.runs.items()}
    # A peer's call of several seconds dwarfs any warm-up, so it counts as a round. Ours may have been compiling.
    seconds = {name: [took] if took > 5 and name != "ours" else [] for name, (took, _) in first.items()}
    calls = {name: 1 if seconds[name] else int(0.1 / timed(run)[0]) + 1 for name, run in case.runs.items()}
    for _ in range(case.rounds):
        for name, run in case.runs.items():
            if len(seconds[name]) < case.rounds:
                time.sleep(0.15)  # the last contender's idle threads spin for a while
                seconds[name].append(timed(run, calls[name])[0])
    for name, (_, result) in first.items():
        yield {
            "job": case.job,
            "shape": case.shape,
            "contender": name,
            "median": np.median(seconds[name]),
            "least": min(seconds[name]),
            "most": max(seconds[name]),
            "rounds": len(seconds[name]),
            "measure": case.measure,
            "quality": case.quality(result),
        }
