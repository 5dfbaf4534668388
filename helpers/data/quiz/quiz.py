"""What the reader returns, and how much it will take on."""

import hashlib
from dataclasses import dataclass, replace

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
            if count > getattr(self, what):
                raise ValueError(
                    f"it has {count:,} {what}, and the limit is {getattr(self, what):,}. Split it into parts."
                )

    def require_rows(self, rows: int, of: str) -> None:
        """The same test before any work is done, with room for rows that will be set aside."""
        if rows > 1.1 * getattr(self, of) + 100:
            raise ValueError(f"it has {rows:,} rows, and the limit is {getattr(self, of):,} {of}. Split it into parts.")


@dataclass(frozen=True)
class Quiz:
    name: str  # of the file
    layout: str
    answers: pd.DataFrame  # student, question, correct (0 or 1); a row for each answer that counts
    questions: list[str]  # in the file's order
    skipped: pd.Series  # for each student, in the file's order: questions with no marked answer
    notes: list[str]  # what was set aside or assumed. They never name a student.
    responses: pd.Series | None = None  # what the student wrote, row for row with `answers`
    simulated: bool = False

    @property
    def same_for_all(self) -> bool:
        """Whether most students answered most questions, so that a missing answer was skipped, not unasked."""
        return 2 * len(self.answers) > len(self.skipped) * len(self.questions)

    def anonymous(self) -> "Quiz":
        """Number the students, in an order that cannot be worked out from a class list."""
        secret = hashlib.sha256(self.answers["correct"].to_numpy().tobytes()).hexdigest()
        order = sorted(self.skipped.index, key=lambda name: hashlib.sha256(f"{secret}{name}".encode()).digest())
        alias = {name: f"Student {i + 1:0{len(str(len(order)))}}" for i, name in enumerate(order)}
        answers = self.answers.assign(student=self.answers["student"].map(alias))
        notes = [*self.notes, "Names are replaced by numbers, in a shuffled order."]
        return replace(self, answers=answers, skipped=self.skipped[order].rename(alias), notes=notes)


def counted(count: int | np.integer, thing: str) -> str:
    """1 row, 2 rows."""
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def quoted(names: list[str], most: int = 6) -> str:
    """The first few names, each in quotes and cut to a readable length."""
    shown = ", ".join(f"“{name if len(name) <= 60 else name[:59] + '…'}”" for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")
