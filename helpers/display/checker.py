"""Exercises that check themselves, on cases that are drawn afresh each time. A lesson's `exercises.py` holds them.

In a notebook, a code cell defines NAME with `...` in place of the answer, and ends with `exercises.NAME.check(NAME)`;
the next cell, tagged `solution`, defines NAME in a Python fence. A `Blank` has no cell until an assignment is made.
Both files need only NumPy. A right answer is written out there, and never comes from code that a student may edit.
"""

import builtins
import copy
import dis
import inspect
import re
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any, Literal, NamedTuple

import numpy as np

GAP = "YOUR_CODE"  # stands for the lines that an assignment leaves out
SOLVED = "**✓ Right** on every case."
UNSOLVED = "**Not solved yet.** Replace `...` with your answer, and run the cell again."
_NO_RETURN = "**Not solved yet.** Your function gives nothing back. End it with `return` and your result."


class Feedback(NamedTuple):
    state: Literal["right", "wrong", "raised", "empty"]
    text: str  # Markdown


def same(got: Any, wanted: Any, within: float = 1e-5) -> bool:
    """Whether two numbers, arrays or tuples of them agree, in shape too."""
    try:
        if isinstance(wanted, tuple):
            return len(got) == len(wanted) and all(same(*pair, within) for pair in zip(got, wanted, strict=True))
        got = np.asarray(got, float)
    except (TypeError, ValueError, OverflowError, RuntimeError):
        return False
    shaped = got.shape == np.shape(wanted) or (got.size == 1 and np.ndim(wanted) == 0)
    return shaped and np.allclose(got, wanted, rtol=1e-5, atol=within, equal_nan=True)


def _quoted(value: Any) -> str:
    """As it could be pasted into a cell."""
    with np.printoptions(precision=6, legacy="1.25"):
        return re.sub(r"\b(array|nan|inf)\b", r"np.\1", " ".join(repr(value).split()))


def _each(function: Callable[..., Any], cases: Sequence[tuple]) -> list[Any]:
    with np.errstate(all="ignore"):
        return [function(*copy.deepcopy(case)) for case in cases]


def _begun(attempt: Any) -> bool:
    """Whether it is a function that reads a variable, as a bare `...` does not."""
    steps = dis.get_instructions(attempt) if isinstance(attempt, FunctionType) else ()
    return any(step.opname.startswith(("LOAD_FAST", "LOAD_GLOBAL")) for step in steps)


@dataclass(frozen=True)
class Exercise:
    """A function to write. `draw(rng, n)` gives the arguments of one case, and is called for each n from 2 to 13.

    Let n set the size, and which edge case it is, so that every check is as hard as any other. The feedback names the
    arguments as `right` does, and says what was `compared`. `mistakes` maps a hint to a function that makes that
    mistake. `shortcuts` are modules that would do the whole job, and so earn no mark.
    """

    draw: Callable[[np.random.Generator, int], tuple]
    right: Callable[..., Any]
    mistakes: Mapping[str, Callable[..., Any]]
    shortcuts: Sequence[str] = ()
    compared: str = "the result"

    def cases(self, seed: int | None = None) -> list[tuple]:
        rng = np.random.default_rng(seed)
        return [self.draw(rng, n) for n in range(2, 14)]

    def results(self, attempt: Any, cases: Sequence[tuple]) -> list[Any]:
        """The only step that runs a student's code."""
        return _each(attempt, cases)

    def compare(self, got: Sequence[Any], cases: Sequence[tuple]) -> Feedback:
        if all(result is None or result is ... for result in got):
            return Feedback("empty", UNSOLVED)
        for case, result, wanted in zip(cases, got, _each(self.right, cases), strict=True):
            if not self._agree(result, wanted):
                made = (hint for hint, slip in self.mistakes.items() if all(map(self._agree, got, _each(slip, cases))))
                hint = next((f"\n\n**Hint:** {hint}" for hint in made), "")
                return Feedback("wrong", f"**✗ Not yet.** {self._fault(case, result, wanted)}{hint}")
        return Feedback("right", SOLVED)

    def _agree(self, got: Any, wanted: Any) -> bool:
        return same(got, wanted)

    def _fault(self, case: tuple, got: Any, wanted: Any) -> str:
        names = inspect.signature(self.right).parameters
        given = ", ".join(f"`{name} = {_quoted(value)}`" for name, value in zip(names, case, strict=False))
        right = _quoted(wanted)
        return (
            f"For {given}, {self.compared} came to `{_quoted(got)[: 2 * len(right) + 400]}`, and should be `{right}`."
        )

    def explain(self, error: BaseException) -> Feedback:
        if isinstance(error, NameError) and error.name == GAP:
            where = traceback.extract_tb(error.__traceback__)[-1].name  # perhaps a blank that the answer calls
            return Feedback("empty", UNSOLVED.replace("`...`", f"`{GAP}` in `{where}`"))
        return Feedback("raised", f"**✗ Your code raised** `{type(error).__name__}: {error}`")

    def verdict(self, attempt: Any, seed: int | None = None) -> Feedback:
        """An error in the answer is raised."""
        cases = self.cases(seed)
        feedback = self.compare(self.results(attempt, cases), cases)
        return Feedback("empty", _NO_RETURN) if feedback.state == "empty" and _begun(attempt) else feedback

    def judge(self, attempt: Any, seed: int | None = None) -> Feedback:
        try:
            return self.verdict(attempt, seed)
        except Exception as error:  # a student's bug must not stop "Run All"
            return self.explain(error)

    def feedback(self, attempt: Any) -> str:
        """What to tell the student, in Markdown."""
        return self.judge(attempt).text

    def check(self, attempt: Any) -> None:
        if display := getattr(builtins, "display", None):  # a notebook's kernel provides it
            display({"text/markdown": self.feedback(attempt)}, raw=True)
        else:
            print(self.feedback(attempt))


class OnPaper(Exercise):
    """A number, or a tuple of them, to be worked out by hand to `within`. The feedback never quotes it."""

    def __init__(self, right: Any, mistakes: Mapping[str, Any], within: float = 0.005) -> None:
        slips = {hint: lambda value=value: value for hint, value in mistakes.items()}
        super().__init__(lambda rng, n: (), lambda: right, slips)
        self.within = within

    def results(self, attempt: Any, cases: Sequence[tuple]) -> list[Any]:
        return [attempt for _ in cases]

    def _agree(self, got: Any, wanted: Any) -> bool:
        return same(got, wanted, self.within)

    def _fault(self, case: tuple, got: Any, wanted: Any) -> str:
        if not isinstance(wanted, tuple):
            return "That is not the number."
        if not isinstance(got, tuple | list) or len(got) != len(wanted):
            return f"Give {len(wanted)} numbers, with commas between them."
        wrong = [f"no. {n + 1}" for n in range(len(wanted)) if not self._agree(got[n], wanted[n])]
        return f"Of your {len(wanted)} numbers, these need another look: {', '.join(wrong)}."


@dataclass(frozen=True)
class Blank(Exercise):
    """A function of the lesson's algorithm, of which an assignment leaves out some `lines`.

    Each is given by how it starts, such as "x =" or "return", with a hint; of two that start alike, it is the last.
    `call(function, *case)` gives what is compared with `right(*case)`. While it is checked, the function sees `uses`
    in place of the notebook's own, so that it does not wait for another blank.
    """

    lines: Mapping[str, str] = field(default_factory=dict)
    call: Callable[..., Any] = lambda function, *case: function(*case)
    uses: Mapping[str, Callable[..., Any]] = field(default_factory=dict)

    def results(self, attempt: Any, cases: Sequence[tuple]) -> list[Any]:
        if self.uses and isinstance(attempt, FunctionType):
            scope, keywords = attempt.__globals__ | dict(self.uses), attempt.__kwdefaults__
            attempt = FunctionType(attempt.__code__, scope, None, attempt.__defaults__, attempt.__closure__)
            attempt.__kwdefaults__ = keywords
        return _each(lambda *case: self.call(attempt, *case), cases)


def decimals(rng: np.random.Generator, *shape: int, low: float = -2, high: float = 2) -> Any:
    """Random numbers that are short enough to read in the feedback. With no shape, one number."""
    return rng.uniform(low, high, shape).round(2) if shape else round(rng.uniform(low, high), 2)
