"""A quiz file's table while it is being read: its columns by role, and the notes on what was set aside."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from helpers.data.advice import quoted
from helpers.data.quiz import words
from helpers.data.quiz.quiz import counted
from helpers.data.quiz.values import as_mark, spelling
from helpers.data.sheet import Cells, per_value

_BY_CONTENT = {"email": r"^\S+@\S+\.\w+$", "time": r"\d{4}.*\d[:.]\d\d"}  # the same under a heading in any language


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


@dataclass
class Page:
    header: list[str]
    rows: np.ndarray  # (row, column) of str
    numbers: np.ndarray  # (row,) as a spreadsheet shows them
    roles: list[str]  # (column,) "" where nothing is known
    given: Given
    notes: list[str] = field(default_factory=list)
    summaries: dict[int, np.ndarray] = field(default_factory=dict)  # rows of averages or totals, by their numbers
    key: list[str] | dict[str, str] | None = None  # as the user gave it: in order, or by question

    @classmethod
    def of(cls, cells: Cells, given: Given) -> "Page":
        roles = [words.role(heading)[0] for heading in cells.header]
        replaced = {*given.named, *(words.IDS if "student id" in given.named else ())}
        page = cls(cells.header, cells.rows, cells.numbers, ["other" if r in replaced else r for r in roles], given)
        chosen = [
            *given.named.items(),
            *(("ignored", h) for h in given.ignore),
            *(("included", h) for h in given.include),
        ]
        for role, heading in chosen:
            page.assign(page.headed(heading), role)
        for role, pattern in _BY_CONTENT.items():
            found = [j for j in page.having("") if page.mostly(j, pattern)]
            page.assign(found if role == "time" else found[: not page.having(role)], role)
        return page

    def headed(self, heading: str) -> list[int]:
        """The columns that the user means by a heading."""
        wanted = heading.strip().casefold()
        return [j for j in range(len(self.header)) if wanted in (self.title(j).casefold(), self.header[j].casefold())]

    def require_headings(self) -> None:
        """An option that names nothing in the file is a slip."""
        labels = (
            {label.casefold() for label in self.rows[:, :2].ravel()} if self.given.ignore + self.given.include else ()
        )
        either = [name for name in self.given.ignore + self.given.include if name.strip().casefold() not in labels]
        for heading in [*self.given.named.values(), *either]:
            if not self.headed(heading):
                raise ValueError(f"it has no column {quoted([heading])}. Its columns are {quoted(self.header, 20)}.")

    def title(self, j: int) -> str:
        return words.title_and_worth(self.header[j])[0] or f"column {j + 1}"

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
            self.roles[j] = role

    def sample(self, j: int) -> list[str]:
        """A column's filled cells, among its first few hundred."""
        return [text for text in self.rows[:300, j] if text not in ("", "-")]

    def mostly(self, j: int, pattern: str) -> bool:
        return mostly(self.sample(j), re.compile(pattern).search)

    def is_missing(self, text: str) -> bool:
        return bool(self.given.missing) and spelling(text) in map(spelling, self.given.missing)

    def marks(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """These cells' values as marks, and their kinds."""
        codes, texts = pd.factorize(cells.ravel())
        value, _, kind = np.array([as_mark("" if self.is_missing(text) else text) for text in texts]).reshape(-1, 3).T
        return value[codes].reshape(cells.shape), kind[codes].reshape(cells.shape)

    def test(self, columns: int | list[int], holds: Callable[[str], object]) -> np.ndarray:
        """Where the cells of these columns pass a test."""
        return per_value(lambda text: bool(holds(text)), self.rows[:, columns], bool)

    def set_aside(self, which: np.ndarray, why: str, advice: str = "") -> None:
        """Drop rows, and note how many and why."""
        if which.all():
            raise ValueError(f"nothing is left after setting aside {counted(len(which), 'row')} {why}.")
        if which.any():
            self.notes.append(f"Set aside: {counted(which.sum(), 'row')} {why}{self.places(which)}.{advice}")
            self.rows, self.numbers = self.rows[~which], self.numbers[~which]

    def places(self, which: np.ndarray) -> str:
        """The row numbers in brackets, if they are few enough to look up."""
        numbers = self.numbers[which]
        return f" (row{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))})" if 0 < len(numbers) <= 8 else ""


def mostly(texts: Sequence[str], holds: Callable[[str], object]) -> bool:
    return 2 * sum(bool(holds(text)) for text in texts) > len(texts)
