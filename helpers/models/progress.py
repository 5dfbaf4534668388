"""A long job's progress bar, after a second. It is text: a widget would be dead in a reopened notebook."""

import builtins
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from tqdm import tqdm

_Bar = partial(tqdm, leave=False, delay=1, position=0, miniters=0, smoothing=0)
_clocks: set[threading.Thread] = set()  # while one runs, its bar has the line to itself


def _watched_screen() -> Any:
    screen = sys.stdout if hasattr(builtins, "__IPYTHON__") else sys.stderr
    free = not _clocks and "WORKBOOK_RUN" not in os.environ
    return free and screen and (screen is sys.stdout or screen.isatty()) and screen


def bar(steps: Any, label: str, total: int | None = None) -> Any:
    return iter(_Bar(steps, label, total, file=screen) if (screen := _watched_screen()) else steps)


@contextmanager
def ticking(label: str, **options: Any) -> Iterator[tqdm]:
    """A bar whose clock also runs between its steps, for work that shows no progress of its own."""

    def tick() -> None:
        while not ended.wait(0.5):
            shown.update(0)

    with _Bar(desc=label, file=(screen := _watched_screen()), disable=not screen, **options) as shown:
        ended = threading.Event()
        _clocks.add(clock := threading.Thread(target=tick))
        clock.start()
        try:
            yield shown
        finally:
            _clocks.remove(clock)
            ended.set()
            clock.join()
