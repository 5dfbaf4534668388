"""From the text of the long table to points. Every layout ends here."""

from dataclasses import replace

import numpy as np
import pandas as pd

from helpers.data.advice import option, quoted, shown
from helpers.data.quiz import words
from helpers.data.quiz.key import accepted, keys_for, mark_by_key
from helpers.data.quiz.layout import Layout, categories, each
from helpers.data.quiz.page import Page
from helpers.data.quiz.quiz import Limits, Quiz, counted
from helpers.data.quiz.values import NO_MARK, SHARE, UNMARKED, as_mark, not_given, spelling

ROUNDING = 0.0051  # Moodle rounds marks to two decimals


def describe(table: pd.DataFrame) -> pd.DataFrame:
    """Each question's own number, its place, and whether students were given different questions there."""
    labels = list(table["question"].cat.categories)
    by_question = table[["question", "number", "version", "key"]].drop_duplicates().astype(object)
    by_question = (
        by_question.assign(key=by_question["key"].map(spelling)).replace({"": None, "-": None}).groupby("question")
    )
    kinds, number = by_question.nunique().loc[labels], by_question["number"].first().loc[labels].fillna("")
    if not number.any():
        found = words.series(labels)
        number[:] = [pair[1] if pair else "" for pair in found]
        if number[number != ""].duplicated().any() or 2 * sum(map(bool, found)) <= len(labels):  # A1 and B1
            number[:] = [label if pair and len(label) <= 8 else "" for label, pair in zip(labels, found, strict=True)]
    if (kinds["number"] > 1).any() or number[number != ""].duplicated().any():
        number[:] = ""
    mixed = (kinds["version"] > 1) | (kinds["key"] > 1)
    return pd.DataFrame({"number": number, "place": np.arange(1, len(labels) + 1), "mixed": mixed}, index=labels)


def score(table: pd.DataFrame, items: pd.DataFrame, page: Page, layout: Layout) -> pd.DataFrame:
    """Add `points` and `out_of`, each NaN where unknown, and `excused`: what is never held against a student."""
    question = table["question"].cat.codes.to_numpy()
    has_marks, has_responses = ((table[name] != "").any() for name in ("mark", "response"))
    if page.key is not None:
        if not has_responses:
            raise ValueError(f"it holds marks and no answers, so {option('key')} does not apply. Leave it out.")
        in_order = not layout.long or (table["student"][: len(items)].nunique() == 1 and items["number"].eq("").all())
        table = table.assign(
            key=categories(keys_for(items, page.key, in_order or not layout.plain))[question], override=""
        )
    if by_key := page.key is not None or (has_responses and not has_marks):
        if (table["key"] == "").all():
            raise ValueError(
                f"it holds answers, and does not say which are right. Give them, as in {option('key', 'B,A,D')}."
                + f" If the answers are marks, name their column with {option('correct')}." * layout.long
            )
        own = _numbers(table["mark"])
        table = table.assign(mark=mark_by_key(table, page, layout.plain))
    elif (by_hand := table["override"] != "").any():
        table = table.assign(mark=categories(np.where(by_hand, table["override"], table["mark"])))
    value, stated, kind = _numbers(table["mark"])
    if (kind == NO_MARK).any():
        text = table["mark"].iloc[k := int(np.argmax(kind == NO_MARK))]
        raise ValueError(
            f"{cell(table, page, k)} holds {quoted([text])}, which is not a mark. If it means unanswered, give "
            f"{option('missing', shown(text))}. If the cells hold answers, give the right ones with {option('key')}."
        )
    out_of = _numbers(table["out_of"])[0]
    out_of = np.where(np.isnan(stated := own[1] if by_key else stated), out_of, stated)
    if page.given.full_marks:
        out_of = np.where(np.isnan(out_of), _given_full_marks(page.given.full_marks, len(items))[question], out_of)
    if by_key and has_marks:  # the new key leaves each question's worth as it was
        out_of = np.where(np.isnan(out_of), highest(question, own[0], least=1)[question], out_of)
    points = np.where(kind == SHARE, value * np.nan_to_num(out_of, nan=1), value)
    out_of = np.where((kind == SHARE) & np.isnan(out_of), 1, out_of)
    out_of[(out_of == 0) & (highest(question, points) > 0)[question]] = np.nan  # a bonus question
    table = table.assign(points=points, out_of=out_of, excused=(kind == UNMARKED) | (out_of == 0))
    if has_responses and not by_key:
        table = _tell_skipped_from_wrong(table, page)
    if waiting := np.count_nonzero(table["excused"] & (out_of != 0)):
        page.notes.append(
            f"Not shown, excused or not yet marked, and so never counted as wrong: {counted(waiting, 'cell')}."
        )
    return table.assign(points=table["points"].mask(table["excused"]))


def _numbers(field: pd.Series) -> np.ndarray:
    return each(field, as_mark, float).reshape(-1, 3).T


def cell(table: pd.DataFrame, page: Page, k: int) -> str:
    return f"row {page.numbers[table['row'].iloc[k]]}, question {quoted([table['question'].iloc[k]])},"


def highest(question: np.ndarray, points: np.ndarray, least: float = 0) -> np.ndarray:
    """Each question's highest mark, or `least` where nobody earned any."""
    top = np.zeros(question.max() + 1)
    np.fmax.at(top, question, points)
    return np.where(top > 0, top, least)


def _given_full_marks(given: str, questions: int) -> np.ndarray:
    full = np.array([as_mark(part.strip())[0] for part in given.split(",")])
    if len(full) not in (1, questions) or not (full >= 0).all():
        raise ValueError(f"{option('full_marks')} needs one number, or one for each of the {questions} questions.")
    return np.broadcast_to(full, questions)


def _tell_skipped_from_wrong(table: pd.DataFrame, page: Page) -> pd.DataFrame:
    """Programs give 0 to a skipped question and to an unmarked essay, so only the response tells them from a wrong one."""
    question, points = table["question"].cat.codes.to_numpy(), table["points"].to_numpy()
    labels, empty = table["question"].cat.categories, each(table["response"], not_given, bool)

    def count(cells: np.ndarray) -> np.ndarray:
        return np.bincount(question[cells], minlength=len(labels))

    pictures = (count(empty & (points > 0)) > 0) & (count(~empty) == 0)
    if pictures.any():
        page.notes.append(
            f"In {quoted(labels[pictures])}, points were earned with no answer text, as with picture options. "
            "There, no text and no points was counted as wrong."
        )
    prose = ~empty & each(table["response"], lambda text: text.count(" ") >= 3, bool)
    different = count(~table.duplicated(["question", "response"]).to_numpy() & ~empty)
    essay = (
        (count(points > 0) == 0) & (2 * count(prose) > count(~empty)) & (different > np.minimum(5, count(~empty) / 2))
    )
    excused = table["excused"] | essay[question] | (np.isnan(points) & ~empty)
    return table.assign(points=np.where(empty & (points <= 0) & ~pictures[question], np.nan, points), excused=excused)


def _one_spelling(marks: pd.DataFrame) -> pd.Categorical:
    """The commonest spelling of each answer, except in a question where the spelling made a difference to the mark."""
    groups = marks.groupby(["question", "response"], sort=False)
    pairs = groups["share"].agg(["size", "max"]).reset_index().astype({"response": object})
    pairs["response"] = pairs["response"].mask(pairs["response"].map(not_given) & (pairs["max"] == 0), "")
    pairs["spelt"] = pairs["response"].map(spelling)
    differs = pairs.groupby(["question", "spelt"])["max"].transform("nunique") > 1
    pairs["spelt"] = pairs["spelt"].mask(differs.groupby(pairs["question"]).transform("any"), pairs["response"])
    commonest = pairs.sort_values("size", ascending=False, kind="stable").groupby(["question", "spelt"])["response"]
    return categories(commonest.transform("first").sort_index())[groups.ngroup().to_numpy()]


def _keys(marks: pd.DataFrame, stated: pd.DataFrame) -> pd.Series:
    """For each question, the responses that earned full marks, or else that the key names."""
    earned = marks.loc[(marks["share"] == 1) & (marks["response"] != ""), ["question", "response"]].drop_duplicates()
    keys = earned.astype(object).groupby("question")["response"].agg(tuple).to_dict()
    named = {
        question: tuple(accepted(key)) for question, key in stated.drop_duplicates().to_numpy() if key not in ("", "-")
    }
    return pd.Series({label: keys.get(label, named.get(label, ())) for label in marks["question"].cat.categories})


def count_up(table: pd.DataFrame, items: pd.DataFrame, page: Page) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The `marks` and `items` of a Quiz, from first attempts whose full marks are known."""
    marks = table.loc[table["points"].notna(), ["student", "question", "points", "out_of", "response"]]
    if marks.empty:
        raise ValueError("it holds no marked answers.")
    took_part, asked = (
        np.bincount(marks[who].cat.codes, minlength=len(marks[who].cat.categories)) > 0
        for who in ("student", "question")
    )
    items = items.assign(out_of=marks.groupby("question")["out_of"].max().rename(str))
    share = (marks["points"] / marks["out_of"]).clip(0, 1)
    marks = marks.assign(share=share.mask((share > 0) & (marks["points"] >= marks["out_of"] - ROUNDING), 1.0))
    marks = marks.assign(response=_one_spelling(marks))
    items["key"] = _keys(marks, table[["question", "key"]])

    if not took_part.all():
        page.notes.append(f"Set aside: {counted((~took_part).sum(), 'student')} with no marked answer.")
    if not asked.all():
        page.notes.append(f"Set aside, as worth no points or with no marked answer: {quoted(items.index[~asked])}.")
    if len(mixed := items.index[items["mixed"] & asked]):
        page.notes.append(
            f"Students were given different questions in one place, as with random questions: {quoted(mixed)}. "
            "Each of these is reported as one."
        )
    for which, what in (
        (marks["share"].between(0, 1, "neither"), "earned partial credit, which counts for its share"),
        (marks["points"] < 0, "earned less than nothing"),
        (marks["points"] > marks["out_of"] + ROUNDING, "earned more than full marks"),
    ):
        if which.any():
            page.notes.append(f"{counted(which.sum(), 'answer')} {what}.")
    return marks, items


def with_skipped(quiz: Quiz, table: pd.DataFrame, page: Page, layout: Layout, limits: Limits) -> Quiz:
    """Count what was skipped as wrong, or say that it is not."""
    possible, marks = len(quiz.skipped) * len(quiz.items), quiz.marks
    if page.given.skipped != "wrong":
        if layout.plain and not page.given.skipped and (marks["share"] == 1).all() and len(marks) < 0.85 * possible:
            raise ValueError(
                f"it marks no answer as wrong, and leaves many blank. If a blank is a wrong answer, give "
                f"{option('skipped', 'wrong')}; if not, {option('skipped', 'unanswered')}."
            )
        if quiz.skipped.any():
            page.notes.append(
                f"{quiz.skipped.sum():,} of the {counted(possible, 'possible answer')} are missing. They count as "
                f"unanswered, not as wrong ({option('skipped', 'wrong')} scores as an exam does)."
            )
        return quiz
    limits.require(answers=possible)
    blank = np.zeros((len(quiz.skipped), len(quiz.items)), dtype=bool) | layout.plain  # an export lists what was shown
    for rows, skipped in ((table, ~table["excused"].to_numpy()), (marks, np.zeros(len(marks), dtype=bool))):
        i, j = (
            rows[who].cat.set_categories(marks[who].cat.categories).cat.codes.to_numpy()
            for who in ("student", "question")
        )
        known = (i >= 0) & (j >= 0)
        blank[i[known], j[known]] = skipped[known]
    i, j = np.nonzero(blank)
    marks = marks.assign(response=marks["response"].cat.set_categories(marks["response"].cat.categories.union([""])))
    who = {
        name: pd.Categorical.from_codes(at, dtype=marks[name].dtype) for name, at in (("student", i), ("question", j))
    }
    wrong = pd.DataFrame(who).assign(points=0.0, out_of=quiz.items["out_of"].to_numpy()[j], share=0.0, response="")
    page.notes.append(f"{counted(len(i), 'skipped question')} counted as wrong, as in an exam.")
    return replace(quiz, marks=pd.concat([marks, wrong.astype(marks.dtypes)], ignore_index=True))
