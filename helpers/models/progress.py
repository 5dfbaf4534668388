"""The progress bar of a long fit."""

import os
import sys
import time
from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

Step = TypeVar("Step")
PATIENCE = 2.0  # seconds before a bar appears


def progress(steps: Iterable[Step], label: str, total: int | None = None) -> Iterator[Step]:
    """Show a bar once `steps` has taken a while, where somebody is watching; erase it however the loop ends."""
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not watched or os.environ.get("WORKBOOK_RUN"):  # the second is a notebook on its way to a page
        yield from steps
        return
    bar, start = None, time.monotonic()
    try:
        for done, step in enumerate(steps, 1):
            yield step
            if bar is not None:
                bar.update()
            elif time.monotonic() - start > PATIENCE:
                from tqdm.auto import tqdm

                bar = tqdm(
                    desc=label, total=len(steps) if isinstance(steps, Sized) else total, initial=done, leave=False
                )
    finally:
        if bar is not None:
            bar.total = bar.n  # tqdm would keep an unfinished bar in a notebook
            bar.close()
