"""A quiz file's table while it is being read: its columns by role, and the notes on what was set aside."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from helpers.data.advice import option
from helpers.data.quiz import words
from helpers.data.quiz.quiz import counted, quoted
from helpers.data.sheet import Cells, per_value


def roles_of(header: list[str], named: dict[str, str], ignore: list[str]) -> list[str]:
    """The role of each column. `named` gives the headings that the user chose for some roles."""
    roles = [words.role(heading)[0] for heading in header]
    if "student id" in named:
        roles = ["other" if role in words.IDENTITY[:3] else role for role in roles]
    roles = ["other" if role in named else role for role in roles]
    for role, heading in [*named.items(), *(("ignored", heading) for heading in ignore)]:
        found = [j for j, name in enumerate(header) if name.casefold() == heading.strip().casefold()]
        if not found:
            raise ValueError(f"it has no column “{heading}”. Its columns are {quoted(header, 20)}.")
        for j in found:
            roles[j] = role
    return roles


@dataclass
class QuizTable:
    header: list[str]
    rows: np.ndarray  # (row, column) of str
    numbers: np.ndarray  # (row,) as a spreadsheet shows them
    roles: list[str]  # (column,) "" where the heading says nothing
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, cells: Cells, named: dict[str, str], ignore: list[str]) -> "QuizTable":
        table = cls(cells.header, cells.rows, cells.numbers, roles_of(cells.header, named, ignore))
        if cells.sheet:
            table.notes.append(
                f"The workbook has several sheets; “{cells.sheet}” was read ({option('sheet')} chooses another)."
            )
        if cells.guessed_encoding:
            table.notes.append(
                f"The text was read as {cells.guessed_encoding}. If names look garbled, give {option('encoding')}."
            )
        return table

    def having(self, *roles: str) -> list[int]:
        """The columns with these roles, the best first."""
        found = [j for j, role in enumerate(self.roles) if role in roles]
        return sorted(found, key=lambda j: (roles.index(self.roles[j]), words.role(self.header[j])[1]))

    def column(self, role: str) -> np.ndarray | None:
        return self.rows[:, found[0]] if (found := self.having(role)) else None

    def test(self, j: int | list[int], holds: Callable[[str], object]) -> np.ndarray:
        """Where the cells of these columns pass a test."""
        return per_value(lambda text: bool(holds(text)), self.rows[:, j], bool)

    def mostly(self, j: int, pattern: str) -> bool:
        """Whether more than half of a column's filled cells, among the first thousand, hold the pattern."""
        filled = [text for text in self.rows[:1000, j] if text not in ("", "-")]
        return 2 * sum(bool(re.search(pattern, text)) for text in filled) > len(filled)

    def assign(self, columns: list[int], role: str) -> None:
        for j in columns:
            self.roles[j] = role

    def set_aside(self, which: np.ndarray, thing: str, why: str) -> None:
        """Drop rows, and note how many and why."""
        if which.all():
            raise ValueError(f"nothing is left after setting aside {counted(len(which), thing)}{why}.")
        if which.any():
            self.notes.append(f"Set aside: {counted(which.sum(), thing)}{why}{self.places(which)}.")
            self.rows, self.numbers = self.rows[~which], self.numbers[~which]

    def places(self, which: np.ndarray) -> str:
        """The row numbers in brackets, if they are few enough to look up."""
        numbers = self.numbers[which]
        return f" (row{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))})" if len(numbers) <= 8 else ""

    def take_row(self, role: str) -> np.ndarray | None:
        """Remove and return the row that is labelled as the key, or as the full marks."""
        labelled = self._labelled(lambda text: words.role(text)[0] == role)
        labelled[2:-4] = False  # among the students, Key is a name
        if labelled.sum() != 1 or len(self.rows) == 1:
            return None
        row = self.rows[labelled][0]
        self.notes.append(f"Row {self.numbers[labelled][0]} was read as the {role}.")
        self.rows, self.numbers = self.rows[~labelled], self.numbers[~labelled]
        return row

    def drop_summaries(self) -> None:
        self.set_aside((self.rows[:, :3] == self.header[:3]).all(axis=1), "row", " repeating the header")
        summary = self._labelled(lambda text: words.SUMMARY_ROW.fullmatch(words.plain(text)))
        names = np.flatnonzero(summary)[np.isin(self.rows[summary], ("Sum", "Mean")).any(axis=1)]
        summary[names] = len(names) <= 2 and names >= len(summary) - 4  # anywhere else, these are people
        self.set_aside(summary, "row", " of averages or totals")

    def _labelled(self, is_label: Callable[[str], object]) -> np.ndarray:
        """Rows that have a label where a name would be, and no name beside it."""
        names = self.having(*words.IDENTITY)
        found = np.logical_or.reduce(
            self.test(sorted({0, *names}), lambda text: not text.isdigit() and is_label(text)), 1
        )
        for i in np.flatnonzero(found):
            found[i] = all(is_label(text) or not any(map(str.isalpha, text)) for text in self.rows[i, names])
        return found
