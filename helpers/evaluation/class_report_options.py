"""Who chose what, in the questions that have options."""

import numpy as np
import pandas as pd

from helpers.data.quiz import HIDDEN, Quiz
from helpers.evaluation.class_report_scores import MarkedAnswers, choice_correlations, means_by

MOST_OPTIONS = 26  # of a question


def _codes(quiz: Quiz, name: str) -> np.ndarray:
    return quiz.marks[name].cat.codes.to_numpy(int)


def _rows(quiz: Quiz, counts: pd.DataFrame) -> np.ndarray:
    """Each answer's row of `counts`, or −1."""
    given, width = np.flatnonzero(counts["response"] >= 0), len(quiz.marks["response"].cat.categories)
    known = pd.Index((counts["question"] * width + counts["response"]).to_numpy()[given])
    return np.append(given, -1)[known.get_indexer(_codes(quiz, "question") * width + _codes(quiz, "response"))]


def option_counts(quiz: Quiz) -> pd.DataFrame:
    """question, response (a code, or −1 for a key that nobody gave), option, keyed, chosen.

    A question has options if a quarter of its responses were given more than once, or if all are as short as letters.
    An essay has none, nor has a place where students were given different questions.
    """
    given = pd.DataFrame({name: _codes(quiz, name) for name in ("question", "response")})[quiz.marks["response"] != ""]
    table = given.groupby(["question", "response"]).size().reset_index(name="chosen")
    table["option"] = quiz.marks["response"].cat.categories.astype(str)[table["response"]]
    named = table["option"] != HIDDEN
    repeated = (table["chosen"] * (named & (table["chosen"] > 1))).groupby(table["question"]).transform("sum")
    short = (~named | (table["option"].str.len() <= 3)).groupby(table["question"]).transform("all")
    common = 4 * repeated >= table.groupby("question")["chosen"].transform("sum")
    table = table[(common | short) & ~quiz.items["mixed"].to_numpy(bool)[table["question"]]]
    keys = [(j, key) for j in table["question"].unique() for key in quiz.items["key"].iloc[j] if key]
    keyed = pd.DataFrame(keys, columns=["question", "option"]).astype({"question": int, "option": str})
    table = table.merge(keyed, how="outer", indicator="keyed").fillna({"response": -1, "chosen": 0})
    return table.astype({"response": int, "chosen": int}).assign(keyed=table["keyed"] != "left_only")


def marked_answers(quiz: Quiz, counts: pd.DataFrame) -> MarkedAnswers:
    """A response is evidence on the key only where the key explains nine marks in ten, as all or nothing."""
    student, question, row = _codes(quiz, "student"), _codes(quiz, "question"), _rows(quiz, counts)
    points, out_of, share = (quiz.marks[name].to_numpy(float) for name in ("points", "out_of", "share"))
    keyed, hidden = (np.append(x, False)[row] for x in (counts["keyed"], counts["option"] == HIDDEN))
    explained = means_by(question, np.where(row >= 0, share == keyed, np.nan)) >= 0.9
    choice = np.where(hidden, len(counts) + np.arange(len(row)), row)  # each hidden response differs from the others
    return MarkedAnswers(student, question, points, out_of, share, np.where(explained[question], choice, -1))


def option_table(
    quiz: Quiz, counts: pd.DataFrame, rest: np.ndarray, side: np.ndarray, rivals: pd.Series
) -> pd.DataFrame:
    """The commonest options, with how many of each half chose them, and the correlation of doing so with the rest."""
    row, correlation = _rows(quiz, counts), np.full(len(counts) + 1, np.nan)
    correlation[row] = choice_correlations(_codes(quiz, "question"), row, rest)
    table = counts.assign(
        correlation=correlation[:-1],
        stronger=np.bincount(row[side == 1] + 1, minlength=len(correlation))[1:],
        weaker=np.bincount(row[side == 0] + 1, minlength=len(correlation))[1:],
        suggested=counts.index.isin(rivals),
    )
    table = table[table["option"] != HIDDEN]
    few = table.groupby("question")["option"].transform("size") <= MOST_OPTIONS
    table = table[few | table["keyed"] | (table["chosen"] > 1)]
    table = table.sort_values(["suggested", "keyed", "chosen"], ascending=False, kind="stable")
    table = table.assign(rank=table.groupby("question").cumcount())
    table = table[table["rank"] < MOST_OPTIONS]
    return table.assign(value=pd.to_numeric(table["option"], errors="coerce")).sort_values(
        ["question", "value", "option"]
    )
