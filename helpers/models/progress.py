"""The progress bar of a long fit."""

import builtins
import os
import sys
from typing import Any

from tqdm import tqdm


def bar(steps: Any, label: str, total: int | None = None) -> Any:
    """After two seconds, where somebody is watching. It is text: a widget would be dead in a reopened notebook."""
    screen = sys.stdout if hasattr(builtins, "__IPYTHON__") else sys.stderr
    watched = "WORKBOOK_RUN" not in os.environ and screen and (screen is sys.stdout or screen.isatty())
    return iter(tqdm(steps, label, total, leave=False, delay=2, file=screen, position=0) if watched else steps)
