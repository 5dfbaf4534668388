"""The progress bar of a long fit."""

import builtins
import os
import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

from tqdm import tqdm

_Step = TypeVar("_Step")


def progress(steps: Iterable[_Step], label: str, total: int | None = None) -> Iterator[_Step]:
    """After two seconds, where somebody is watching. It is text: a widget would be dead in a reopened notebook."""
    notebook = hasattr(builtins, "__IPYTHON__")
    if "WORKBOOK_RUN" in os.environ or not (notebook or (sys.stderr and sys.stderr.isatty())):
        return iter(steps)
    return iter(tqdm(steps, label, total, leave=False, delay=2, file=sys.stdout if notebook else None, position=0))
