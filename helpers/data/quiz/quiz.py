"""What the reader returns, and how much it will take on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from helpers.data.sheet import MAX_BYTES, MAX_CELLS


@dataclass(frozen=True)
class Limits:
    """The defaults admit the full Eedi file."""

    file_bytes: int = MAX_BYTES
    cells: int = MAX_CELLS
    students: int = 500_000
    questions: int = 200_000
    answers: int = 20_000_000

    def require(self, **counts: int) -> None:
        for what, count in counts.items():
            if count > (limit := getattr(self, what)):
                raise ValueError(f"it has {count:,} {what}, and the limit is {limit:,}. Split it into parts.")

    def require_room(self, count: int, lines: str, of: str, each: float = 1.1) -> None:
        """The same test of rows or columns, before any work is done, with room for some that will be set aside."""
        if count > each * (limit := getattr(self, of)) + 100:
            raise ValueError(f"it has {count:,} {lines}, and the limit is {limit:,} {of}. Split it into parts.")


@dataclass(frozen=True)
class Quiz:
    """`marks` has a row for each answer that counts, and `items` one for each question.

    | marks | |
    | student, question | Categories, in the order of `skipped` and of `items` |
    | points, out_of | As marked. Points may be a penalty below 0, or a bonus above `out_of` |
    | share | Of full marks, from 0 to 1 |
    | response | A category, with one spelling for answers that match; "" for none |
    | skipped | Whether it is a blank that counts as wrong |

    | items | |
    | number | The quiz's own, such as 6(a); "" where it has none |
    | place | Its position among the file's questions, from 1 |
    | out_of | Full marks |
    | key | A tuple of the responses that the key names or that earned full marks |
    | mixed | Whether students were given different questions in this place |
    """

    name: str  # of the file
    layout: str
    marks: pd.DataFrame
    items: pd.DataFrame  # by label, in the file's order
    skipped: pd.Series  # for each student, in the file's order: questions with no marked answer
    notes: list[str]  # whether the marks add up, and what was set aside or assumed. They never name a student.
    absent: tuple[str, ...] = ()  # students with no marked answer
    before: "Quiz | None" = None  # as the file marked it, if it has been rescored
    mismatch: bool = False  # whether the file has totals that the marks do not add up to
    simulated: bool = False

    @classmethod
    def of(cls, name: str, layout: str, marks: pd.DataFrame, items: pd.DataFrame, notes: list[str]) -> "Quiz":
        """Leave out the students and questions, among the categories of `marks`, that have no row."""
        everyone = marks["student"].cat.categories
        marks = marks.assign(**{who: marks[who].cat.remove_unused_categories() for who in ("student", "question")})
        items, students = items.loc[marks["question"].cat.categories], marks["student"].cat.categories
        answered = np.bincount(marks["student"].cat.codes, ~marks["skipped"])
        skipped = pd.Series(len(items) - answered.astype(int), students, name="skipped")
        absent = tuple(everyone.difference(students, sort=False))
        return cls(name, layout, marks.reset_index(drop=True), items, skipped, notes, absent)

    @cached_property
    def answers(self) -> pd.DataFrame:
        """student, question, correct: 1 for full marks, and otherwise 0."""
        correct = (self.marks["share"] == 1).astype(np.int8)
        return self.marks[["student", "question"]].astype(str).assign(correct=correct)

    @property
    def questions(self) -> list[str]:
        return list(self.items.index)

    @property
    def same_for_all(self) -> bool:
        """Whether most students answered most questions, so that a missing answer was skipped, not unasked."""
        return 2 * len(self.marks) > len(self.skipped) * len(self.items)


def counted(count: int | np.integer, thing: str) -> str:
    """1 row, 2 rows."""
    return f"{count:,} {thing}{'' if count == 1 else 's'}"
