"""From the long table to a Quiz: its questions, and the answers that count."""

import numpy as np
import pandas as pd

from helpers.data.advice import option, quoted
from helpers.data.quiz import words
from helpers.data.quiz.key import accepted
from helpers.data.quiz.layout import Layout, categories, retext
from helpers.data.quiz.page import Page, mostly
from helpers.data.quiz.quiz import Limits, Quiz, counted
from helpers.data.quiz.values import ROUNDING, canonical, not_given


def questions_of(table: pd.DataFrame) -> pd.DataFrame:
    """Each question's own number, its place, and whether students were given different questions there."""
    labels = list(table["question"].cat.categories)
    facts = table[["question", "number", "version"]].assign(key=retext(table["key"], canonical)).drop_duplicates()
    facts = facts.astype(object).replace({"": None, "-": None}).groupby("question")
    kinds, numbers = facts.nunique().loc[labels], list(facts["number"].first().loc[labels].fillna(""))
    pairs = words.series(labels)
    from_labels = [pair[1] if pair else "" for pair in pairs] if mostly(pairs, bool) else []
    with_series = [
        label if pair and len(label) <= 8 else "" for label, pair in zip(labels, pairs, strict=True)
    ]  # A1, B1
    candidates = [numbers] * bool(kinds["number"].max() == 1) + [from_labels, with_series] * (not any(numbers))
    number = next((found for found in candidates if found and pd.Index(filter(None, found)).is_unique), "")
    mixed = (kinds["version"] > 1) | (kinds["key"] > 1)
    return pd.DataFrame({"number": number, "place": np.arange(1, len(labels) + 1), "mixed": mixed}, index=labels)


def _with_skipped_as_wrong(table: pd.DataFrame, marks: pd.DataFrame, layout: Layout, limits: Limits) -> pd.DataFrame:
    """An export lists all that a student was shown. In a plain table of answers, a missing row is a skip too."""
    pair = ["student", "question"]
    limits.require(answers=marks["student"].nunique() * marks["question"].nunique())
    every = pd.MultiIndex.from_product([marks[who].unique() for who in pair], names=pair).to_frame(index=False)
    table = every.merge(table, how="left" if layout.plain else "inner")
    blank = table[table["points"].isna() & table["excused"].ne(True)]
    usual = marks.groupby("question", observed=False)["out_of"].max().to_numpy()[blank["question"].cat.codes]
    blank = blank[pair].assign(points=0.0, out_of=np.where(blank["out_of"] > 0, blank["out_of"], usual), response="")
    return pd.concat([marks, blank.assign(skipped=True)], ignore_index=True)


def _one_spelling(marks: pd.DataFrame) -> pd.Categorical:
    """The commonest spelling of each answer, except in a question where the spelling made a difference to the mark."""
    groups = marks.groupby(["question", "response"], sort=False)
    pairs = groups["share"].agg(["size", "max"]).reset_index().astype({"response": object})
    pairs["response"] = pairs["response"].mask(pairs["response"].map(not_given) & (pairs["max"] == 0), "")
    spelt = pairs["response"].map(canonical)
    matters = pairs.groupby(["question", spelt])["max"].transform("nunique").groupby(pairs["question"]).transform("max")
    alike = pairs.assign(spelt=spelt.mask(matters > 1, pairs["response"])).sort_values(
        "size", ascending=False, kind="stable"
    )
    return categories(alike.groupby(["question", "spelt"])["response"].transform("first").sort_index())[
        groups.ngroup().to_numpy()
    ]


def _keys(marks: pd.DataFrame, table: pd.DataFrame) -> dict[str, tuple[str, ...]]:
    """For each question, the responses that earned full marks, or else that the key names."""
    named = {
        label: tuple(accepted(key)) for label, key in table[["question", "key"]].drop_duplicates().to_numpy() if key
    }
    earned = marks.loc[(marks["share"] == 1) & (marks["response"] != ""), ["question", "response"]].drop_duplicates()
    return named | earned.astype(object).groupby("question")["response"].agg(tuple).to_dict()


def tallied(name: str, table: pd.DataFrame, items: pd.DataFrame, page: Page, layout: Layout, limits: Limits) -> Quiz:
    marks = table.loc[table["points"].notna(), ["student", "question", "points", "out_of", "response"]].assign(
        skipped=False
    )
    if marks.empty:
        raise ValueError("it holds no marked answers.")
    limits.require(answers=len(marks))
    if page.given.skipped == "wrong":
        marks = _with_skipped_as_wrong(table, marks, layout, limits)
    full = (marks["points"] > 0) & (marks["points"] >= marks["out_of"] - ROUNDING)
    marks["share"] = (marks["points"] / marks["out_of"]).clip(0, 1).mask(full, 1.0)
    marks["response"] = _one_spelling(marks)
    keys, out_of = _keys(marks, table), marks.groupby("question", observed=False)["out_of"].max().to_numpy()
    items = items.assign(out_of=out_of, key=[keys.get(label, ()) for label in items.index])
    quiz = Quiz.of(name, layout.name, marks, items, page.notes)

    possible, wrong = len(quiz.skipped) * len(quiz.items), option("skipped", "wrong")
    if layout.plain and not page.given.skipped and full.all() and len(marks) < 0.85 * possible:
        raise ValueError(
            f"it marks no answer as wrong, and leaves many blank. If a blank is a wrong answer, give {wrong}; "
            f"if not, {option('skipped', 'unanswered')}."
        )
    unasked, mixed = items.index.difference(quiz.items.index, sort=False), quiz.items.index[quiz.items["mixed"]]
    missing = 0 if page.given.skipped == "wrong" else possible - len(marks)
    for count, note in (
        (len(quiz.absent), "Set aside, with no marked answer: {students}."),
        (len(unasked), "Set aside, as worth no points or with no marked answer: {unasked}."),
        (len(mixed), "Students were given different questions in one place, as with random questions: {mixed}."),
        (marks["share"].between(0, 1, "neither").sum(), "{answers} earned partial credit, which counts for its share."),
        ((marks["points"] < 0).sum(), "{answers} earned less than nothing."),
        ((marks["points"] > marks["out_of"] + ROUNDING).sum(), "{answers} earned more than full marks."),
        (marks["skipped"].sum(), "Skipped, and counted as wrong as in an exam: {answers}."),
        (
            missing,
            "Missing, of {possible:,}: {answers}. They are unanswered, not wrong ({wrong} scores as an exam does).",
        ),
    ):
        counts = {"answers": counted(count, "answer"), "students": counted(count, "student"), "possible": possible}
        quiz.notes.extend(
            [note.format(**counts, unasked=quoted(unasked), mixed=quoted(mixed), wrong=wrong)] * bool(count)
        )
    return quiz
