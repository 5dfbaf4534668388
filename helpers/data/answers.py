"""The answers that the response lessons use: Eedi's, a simulated stand-in, or the user's quiz export."""

import inspect
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from helpers.data import eedi
from helpers.data.advice import IN_OPTIONS, wording
from helpers.data.paths import DATA
from helpers.data.simulate import simulate_class

FEWEST_TO_SPLIT = 100


class Split(NamedTuple):
    """Unpacks into a model: `model.fit(*split)`, `model.score(*split)`."""

    X: pd.DataFrame  # student, question
    y: NDArray[np.integer]

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Split":
        return cls(table[["student", "question"]].reset_index(drop=True), table["correct"].to_numpy(int))

    def rows(self, which: NDArray) -> "Split":
        return Split(self.X.iloc[which].reset_index(drop=True), self.y[which])

    def table(self) -> pd.DataFrame:
        return self.X.assign(correct=self.y)


@dataclass(frozen=True)
class AnswerSet:
    name: str
    train: Split
    valid: Split
    test: Split
    subjects: dict[int, list[str]] | None = None  # by question id
    students: pd.DataFrame | None = None  # gender, age, premium, indexed by student id
    simulated: bool = False
    file: str = ""  # the user's own
    options: dict[str, Any] | None = None  # that it was read with


def split_answers(table: pd.DataFrame, held_out: tuple[float, float], seed: int = 0) -> tuple[Split, Split, Split]:
    """Deal the answers at random into training, validation and test; `held_out` gives the last two shares."""
    table = table.sort_values(["student", "question"]).sample(frac=1, random_state=seed)
    valid, test = (round(share * len(table)) for share in held_out)
    return Split.of(table[valid + test :]), Split.of(table[:valid]), Split.of(table[valid : valid + test])


def as_matrix(train: Split, *others: Split) -> tuple[Any, ...]:
    """Students × questions, with the training marks and NaN elsewhere; then each other split's rows and columns."""
    pairs = pd.concat([split.X for split in (train, *others)])
    rows, columns = (pd.factorize(pairs[name], sort=True)[0] for name in ("student", "question"))
    ends = np.cumsum([len(split.y) for split in (train, *others)])[:-1]
    known, *places = zip(np.split(rows, ends), np.split(columns, ends), strict=True)
    total, count = np.zeros((2, rows.max() + 1, columns.max() + 1))
    np.add.at(total, known, train.y)
    np.add.at(count, known, 1)
    return np.asfortranarray(total / np.where(count > 0, count, np.nan)), *places


def stand_in() -> AnswerSet:
    """A cohort shaped like Eedi's, with planted abilities, subjects and quizzes."""
    cohort = simulate_class(542, 1774, answered=0.07, guessing=0.15, quiz_size=20, quiz_effect=0.8)
    rng = np.random.default_rng(0)
    subjects = {q: ["Maths", f"Strand {z % 4}", f"Topic {z % 30}"] for q, z in enumerate(cohort.quiz)}
    facts = {"gender": (0, 3), "age": (11, 17), "premium": (0, 2)}
    students = pd.DataFrame({name: rng.integers(*span, 542) for name, span in facts.items()}).rename_axis("student")
    splits = split_answers(cohort.answers, (2 / 19, 1 / 19))
    return AnswerSet("Simulated cohort", *splits, subjects, students, simulated=True)


def from_export(file: str, options: dict[str, Any]) -> AnswerSet:
    """Seeded 70/15/15 splits of a quiz export."""
    from helpers.data.quiz import read_quiz

    known = [name for name in inspect.signature(read_quiz).parameters if name not in ("path", "limits")]
    if not isinstance(options, dict) or options.keys() - set(known):
        raise ValueError(f'options must be like {{"key": "B,A,D"}}, with names from: {", ".join(known)}.')
    with wording(IN_OPTIONS):
        quiz = read_quiz(file, **options)
    table, name = quiz.answers, quiz.name
    if len(table) < FEWEST_TO_SPLIT or min(table["student"].nunique(), table["question"].nunique()) < 3:
        raise ValueError(
            f"{name} is too small to split: a lesson needs {FEWEST_TO_SPLIT} answers, 3 students and 3 questions."
        )
    if table["correct"].nunique() < 2:
        raise ValueError(f"Every answer in {name} has the same mark, so there is nothing to predict.")
    return AnswerSet(name, *split_answers(table, (0.15, 0.15)), file=str(file), options=options)


def load_lsat() -> Split:
    """Section 7 of the Law School Admission Test (Bock and Lieberman 1970): 1,000 people, five questions."""
    patterns = pd.read_csv(DATA / "lsat7.csv")
    if patterns.shape != (32, 6) or patterns.iloc[:, -1].sum() != 1000:
        raise ValueError(f"{DATA / 'lsat7.csv'} is damaged: it must count 1,000 people in 32 patterns.")
    people = patterns.loc[patterns.index.repeat(patterns.pop("people"))].reset_index(drop=True)
    return Split.of(people.reset_index(names="student").melt("student", var_name="question", value_name="correct"))


def load_answers(file: str = "", options: dict[str, Any] | None = None) -> AnswerSet:
    """The quiz export `file`, read with the `options` of `read_quiz`; else the Eedi answers, else their stand-in."""
    if file:
        return from_export(file, options or {})
    if options:
        raise ValueError("The options say how to read a quiz of your own. Name its file, with data or --data.")
    if (folder := eedi.locate()) is None:
        return stand_in()
    train, valid, test = (Split.of(eedi.read_split(folder / f"{s}_data.csv")) for s in ("train", "valid", "test"))
    return AnswerSet("Eedi", train, valid, test, eedi.read_subjects(folder), eedi.read_students(folder))
