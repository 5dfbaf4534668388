"""A quiz file's table while it is being read: its columns by role, and the notes on what was set aside."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from helpers.data.advice import quoted
from helpers.data.quiz import words
from helpers.data.quiz.quiz import counted
from helpers.data.quiz.values import as_mark, canonical, not_given
from helpers.data.sheet import Cells, per_value


@dataclass(frozen=True)
class Given:
    """What the user says, where the file does not."""

    named: dict[str, str]  # the heading that has each role
    ignore: list[str]
    include: list[str]
    missing: list[str]
    rows: str
    key: str
    full_marks: str
    skipped: str


def mostly(items: Sequence[Any], holds: Callable[[Any], object]) -> bool:
    return 2 * sum(bool(holds(item)) for item in items) > len(items)


class Page:
    SUMMARY = "of averages or totals"

    def __init__(self, cells: Cells, given: Given) -> None:
        self.header, self.rows, self.numbers, self.given = list(cells.header), cells.rows, cells.numbers, given
        self.notes: list[str] = []
        self.mismatch = False  # between the marks and the totals
        self.summaries: dict[int, np.ndarray] = {}  # rows of averages or totals, by their numbers
        self.key: list[str] | dict[str, str] | None = None  # as the user gave it: in order, or by question
        self.roles = [words.role(heading)[0] for heading in self.header]  # "" where nothing is known
        self.assign(self.having(*given.named, *(words.IDS if "student id" in given.named else ())), "other")
        self.assign([j for j in self.having("") if self.mostly(j, r"(\d{4}|/\d+/).*\d[:.]\d\d\b")], "time")
        self.assign([j for j in self.having("") if self.mostly(j, r"^\S+@\S+\.\w+$")][:1], "email")
        for role, heading in given.named.items():
            self.assign(self.headed([heading]), role)
        self.assign(self.headed(given.include), "included")
        self.assign(self.headed(given.ignore), "ignored")

    def headed(self, names: Sequence[str]) -> list[int]:
        """The columns that the user means by these names."""
        wanted = {name.strip().casefold() for name in names}
        titles = (heading.casefold() or f"column {j + 1}" for j, heading in enumerate(self.header) if names)
        return [j for j, title in enumerate(titles) if wanted & {title, words.title_and_worth(title)[0]}]

    def named(self, names: Sequence[str]) -> np.ndarray:
        """The rows that the user means by those of these names that head no column."""
        wanted = {name.strip().casefold() for name in names if not self.headed([name])} - {""}
        return self.count([0, 1][: len(self.header) * bool(wanted)], lambda text: text.casefold() in wanted) > 0

    def labelled(self, is_label: Callable[[str], object]) -> np.ndarray:
        """Rows that have a label where a name would be, and no name beside it."""
        names = self.having(*words.IDENTITY)
        found = self.count(sorted({0, *names}), lambda text: not text.isdigit() and is_label(text)) > 0
        for i in np.flatnonzero(found):
            found[i] = all(is_label(t) or not_given(t) or not any(map(str.isalpha, t)) for t in self.rows[i, names])
        return found & ~self.named(self.given.include)

    def name(self, columns: Sequence[int]) -> str:
        return quoted([self.header[j] or f"column {j + 1}" for j in columns])

    def having(self, *roles: str) -> list[int]:
        """The columns with these roles, the best first."""
        found = [j for j, role in enumerate(self.roles) if role in roles]
        return sorted(found, key=lambda j: (roles.index(self.roles[j]), words.role(self.header[j])[1]))

    def matching(self, pattern: str) -> dict[int, re.Match[str]]:
        """The columns whose whole heading fits the pattern."""
        return {j: match for j, heading in enumerate(self.header) if (match := re.fullmatch(pattern, heading))}

    def assign(self, columns: Sequence[int], role: str) -> None:
        for j in columns:
            self.roles[j] = "ignored" if self.roles[j] == "ignored" else role

    def sample(self, j: int) -> list[str]:
        """A column's filled cells, among its first few hundred."""
        return [text for text in self.rows[:300, j] if text not in ("", "-")]

    def mostly(self, j: int, pattern: str) -> bool:
        return mostly(self.sample(j), re.compile(pattern).search)

    def count(self, columns: list[int], holds: Callable[[str], object]) -> np.ndarray:
        """For each row, how many of its cells in these columns pass a test."""
        return per_value(lambda text: bool(holds(text)), self.rows[:, columns], bool).sum(axis=1)

    def unless_missing(self, text: str) -> str:
        return "" if self.given.missing and canonical(text) in map(canonical, self.given.missing) else text

    def marks(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """These cells' values as marks, and their kinds."""
        codes, texts = pd.factorize(cells.ravel())
        value, _, kind = np.array([as_mark(self.unless_missing(text)) for text in texts]).reshape(-1, 3).T
        return value[codes].reshape(cells.shape), kind[codes].reshape(cells.shape)

    def places(self, which: np.ndarray) -> str:
        """The row numbers in brackets, if they are few enough to look up."""
        numbers = self.numbers[which]
        return f" (row{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))})" if 0 < len(numbers) <= 8 else ""

    def note_aside(self, which: np.ndarray, thing: str, why: str, advice: str = "") -> None:
        if which.all():
            raise ValueError(f"nothing is left after setting aside {counted(len(which), thing)} {why}.")
        if which.any():
            self.notes.append(f"Set aside: {counted(which.sum(), thing)} {why}{self.places(which)}.{advice}")

    def set_aside(self, which: np.ndarray, why: str, advice: str = "") -> None:
        """Drop rows, and note how many and why."""
        self.note_aside(which, "row", why, advice)
        if why is self.SUMMARY:
            self.summaries.update(zip(self.numbers[which], self.rows[which], strict=True))
        if which.any():
            self.rows, self.numbers = self.rows[~which], self.numbers[~which]
