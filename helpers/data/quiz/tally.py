"""From the long table to a Quiz: its questions, and the answers that count."""

from dataclasses import replace

import numpy as np
import pandas as pd

from helpers.data.advice import option, quoted
from helpers.data.quiz import words
from helpers.data.quiz.key import accepted
from helpers.data.quiz.layout import Layout, categories, retext
from helpers.data.quiz.page import Page
from helpers.data.quiz.quiz import Limits, Quiz, counted
from helpers.data.quiz.values import ROUNDING, canonical, not_given


def questions_of(table: pd.DataFrame) -> pd.DataFrame:
    """Each question's own number, its place, and whether students were given different questions there."""
    labels = list(table["question"].cat.categories)
    facts = table[["question", "number", "version"]].assign(key=retext(table["key"], canonical)).drop_duplicates()
    facts = facts.astype(object).replace({"": None, "-": None}).groupby("question")
    kinds, number = facts.nunique().loc[labels], facts["number"].first().loc[labels]
    if number.isna().all():
        number = words.numbers_in(labels)
    elif kinds["number"].max() > 1 or not number.is_unique:  # these were positions, in a random order
        number = ""
    mixed = (kinds["version"] > 1) | (kinds["key"] > 1)
    return pd.DataFrame({"number": number, "place": range(1, len(labels) + 1), "mixed": mixed}, labels).fillna("")


def _skipped(table: pd.DataFrame, marks: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """As wrong answers. An export lists all that a student was shown; in a plain table, a missing row is a skip too."""
    every = pd.MultiIndex.from_product([marks["student"].drop_duplicates(), marks["question"].drop_duplicates()])
    blank = every.to_frame(index=False).merge(table, how="left" if layout.plain else "inner")
    blank = blank.assign(out_of=blank["out_of"].fillna(blank.groupby("question")["out_of"].transform("max")))
    return blank[blank["points"].isna() & blank["excused"].ne(True)].assign(points=0.0, response="", skipped=True)


def _one_spelling(marks: pd.DataFrame) -> pd.Categorical:
    """The commonest spelling of each answer, except in a question where the spelling made a difference to the mark."""
    groups = marks.groupby(["question", "response"], sort=False)
    pairs = groups["share"].agg(["size", "max"]).reset_index().sort_values("size", ascending=False, kind="stable")
    text = pairs["response"].astype(object)
    text = text.mask(text.map(not_given) & (pairs["max"] == 0), "")
    question, same = pairs["question"], text.map(canonical)
    matters = pairs.groupby([question, same])["max"].transform("nunique").groupby(question).transform("max") > 1
    commonest = text.groupby([question, same.mask(matters, text)]).transform("first")
    return categories(commonest.sort_index())[groups.ngroup().to_numpy()]


def tallied(name: str, table: pd.DataFrame, items: pd.DataFrame, page: Page, layout: Layout, limits: Limits) -> Quiz:
    """A question's key is the responses that earned full marks, or else those that the file names."""
    columns = ["student", "question", "points", "out_of", "response", "skipped"]
    if (marks := table.assign(skipped=False).loc[table["points"].notna(), columns]).empty:
        raise ValueError("it holds no marked answers.")
    possible, as_exam = marks["student"].nunique() * marks["question"].nunique(), page.given.skipped == "wrong"
    limits.require(answers=possible if as_exam else len(marks))
    marks = pd.concat([marks, _skipped(table, marks, layout)[columns]], ignore_index=True) if as_exam else marks
    full = (marks["points"] > 0) & (marks["points"] >= marks["out_of"] - ROUNDING)
    if layout.plain and not page.given.skipped and full.all() and len(marks) < 0.85 * possible:
        raise ValueError(
            "it marks no answer as wrong, and leaves many blank. If a blank is a wrong answer, give "
            f"{option('skipped', 'wrong')}; if not, {option('skipped', 'unanswered')}."
        )
    marks["share"] = (marks["points"] / marks["out_of"]).clip(0, 1).mask(full, 1.0)
    marks["response"] = _one_spelling(marks)
    keys = {q: tuple(accepted(key)) for q, key in table[["question", "key"]].drop_duplicates().to_numpy() if key}
    earned = marks.loc[full & (marks["response"] != ""), ["question", "response"]].drop_duplicates()
    keys |= earned.astype(object).groupby("question")["response"].agg(tuple).to_dict()
    out_of = marks.groupby("question", observed=False)["out_of"].max().to_numpy()
    items = items.assign(out_of=out_of, key=[keys.get(label, ()) for label in items.index])
    quiz = Quiz.of(name, layout.name, marks, items, page.notes)
    notes = _notes(quiz, items.index[np.isnan(out_of)], missing=0 if as_exam else possible - len(marks))
    return replace(quiz, notes=page.notes + notes, mismatch=page.mismatch)


def _notes(quiz: Quiz, unmarked: pd.Index, missing: int) -> list[str]:
    marks, mixed, exam = quiz.marks, quiz.items.index[quiz.items["mixed"]], option("skipped", "wrong")
    notes = (
        (len(quiz.absent), "student", "set aside, with no marked answer"),
        (len(unmarked), "question", f"set aside, as worth no points or with no marked answer: {quoted(unmarked)}"),
        (len(mixed), "question", f"differed from student to student, as with random questions: {quoted(mixed)}"),
        (marks["share"].between(0, 1, "neither").sum(), "answer", "earned partial credit, which counts for its share"),
        ((marks["points"] < 0).sum(), "answer", "earned less than nothing"),
        ((marks["points"] > marks["out_of"] + ROUNDING).sum(), "answer", "earned more than full marks"),
        (marks["skipped"].sum(), "skipped question", "counted as wrong, as in an exam"),
        (missing, "missing answer", f"counted as unanswered, not as wrong ({exam} scores as an exam does)"),
    )
    return [f"{counted(count, thing)} {what}." for count, thing, what in notes if count]
