"""Exercises that check themselves. A lesson's `exercises.py` holds one `Exercise` for each function to write.

In a notebook, a code cell defines the function with `...` as its body and ends with
`exercises.NAME.check(FUNCTION)`; the next cell, tagged `solution`, defines the same function in a Python fence.
Both files need only NumPy. A right answer is written out there, and never comes from code that a student may edit.
"""

import builtins
import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

SOLVED = "**✓ Right** on every case."
UNSOLVED = "**Not solved yet.** Replace `...` with code that returns the answer, and run the cell again."


def same(got: Any, wanted: Any) -> bool:
    """Whether two numbers, arrays or tuples of them agree, in shape too."""
    if isinstance(wanted, tuple):
        return isinstance(got, tuple | list) and len(got) == len(wanted) and all(map(same, got, wanted))
    try:
        return np.shape(got) == np.shape(wanted) and np.allclose(got, wanted, rtol=1e-5, atol=1e-7, equal_nan=True)
    except (TypeError, ValueError):
        return False


def _brief(value: Any) -> str:
    with np.printoptions(precision=4, threshold=20, legacy="1.25"):
        return " ".join(repr(value).split())


@dataclass(frozen=True)
class Exercise:
    """`cases` are tuples of arguments; `mistakes` maps a hint to a function that makes that mistake."""

    cases: Sequence[tuple[Any, ...]]
    right: Callable[..., Any]
    mistakes: Mapping[str, Callable[..., Any]]

    def _run(self, function: Callable[..., Any]) -> list[Any]:
        with np.errstate(all="ignore"):
            return [function(*copy.deepcopy(case)) for case in self.cases]

    def feedback(self, attempt: Callable[..., Any]) -> str:
        """What to tell the student, in Markdown."""
        try:
            got = self._run(attempt)
        except Exception as error:  # a student's bug must not stop "Run All"
            return f"**✗ Your function raised** `{type(error).__name__}: {error}`"
        if all(result is None or result is ... for result in got):
            return UNSOLVED
        for case, result, wanted in zip(self.cases, got, self._run(self.right), strict=True):
            if not same(result, wanted):
                hints = [hint for hint, mistake in self.mistakes.items() if all(map(same, got, self._run(mistake)))]
                return (
                    f"**✗ Not yet.** For `{', '.join(map(_brief, case))}` it gave `{_brief(result)}`, "
                    f"and should give `{_brief(wanted)}`." + (f"\n\n**Hint:** {hints[0]}" if hints else "")
                )
        return SOLVED

    def check(self, attempt: Callable[..., Any]) -> None:
        if display := getattr(builtins, "display", None):  # a notebook's kernel provides it
            display({"text/markdown": self.feedback(attempt)}, raw=True)
        else:
            print(self.feedback(attempt))
