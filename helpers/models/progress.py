"""The progress bar of a long fit."""

import builtins
import os
import sys
from typing import Any

from tqdm import tqdm


def new_bar(steps: Any, label: str, total: int | None = None) -> tqdm:
    """After a second, where somebody is watching. It is text: a widget would be dead in a reopened notebook."""
    screen = sys.stdout if hasattr(builtins, "__IPYTHON__") else sys.stderr
    watched = "WORKBOOK_RUN" not in os.environ and screen and (screen is sys.stdout or screen.isatty())
    style: dict[str, Any] = {"leave": False, "position": 0, "miniters": 0, "smoothing": 0}
    return tqdm(steps, label, total, file=screen, disable=not watched, delay=1, **style)


def bar(steps: Any, label: str, total: int | None = None) -> Any:
    return iter(new_bar(steps, label, total))
