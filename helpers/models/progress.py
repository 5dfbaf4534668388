"""The progress bar of a long fit."""

import builtins
import os
import sys
from typing import Any

from tqdm import tqdm


def _watched_screen() -> Any:
    screen = sys.stdout if hasattr(builtins, "__IPYTHON__") else sys.stderr
    return "WORKBOOK_RUN" not in os.environ and screen and (screen is sys.stdout or screen.isatty()) and screen


def new_bar(steps: Any, label: str, total: int | None = None) -> tqdm:
    """After a second, where somebody is watching. It is text: a widget would be dead in a reopened notebook."""
    style: dict[str, Any] = {"leave": False, "position": 0, "miniters": 0, "smoothing": 0}
    return tqdm(steps, label, total, file=(screen := _watched_screen()), disable=not screen, delay=1, **style)


def bar(steps: Any, label: str, total: int | None = None) -> Any:
    return iter(new_bar(steps, label, total) if _watched_screen() else steps)
