"""The progress bar of a long fit."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm.auto import tqdm

Step = TypeVar("Step")


def progress(steps: Iterable[Step], label: str, total: int | None = None) -> Iterable[Step]:
    """Show a bar once `steps` has taken two seconds, where somebody is watching; erase it at the end."""
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return tqdm(steps, desc=label, total=total, delay=2, leave=False) if watched else steps
