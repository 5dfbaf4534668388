"""From the text of the long table to points. Every layout ends here."""

import numpy as np
import pandas as pd

from helpers.data.advice import option, quoted, shown
from helpers.data.quiz.key import marked_by_key
from helpers.data.quiz.layout import Layout, amounts, categories, each
from helpers.data.quiz.page import Page
from helpers.data.quiz.quiz import counted
from helpers.data.quiz.values import NO_MARK, SHARE, UNMARKED, as_mark, not_given


def cell(table: pd.DataFrame, page: Page, k: int, text: str) -> str:
    return f"row {page.numbers[table['row'].iloc[k]]}, question {quoted([table['question'].iloc[k]])}, holds {text}"


def highest(table: pd.DataFrame, points: np.ndarray) -> np.ndarray:
    """Each question's highest mark; 0 where nobody earned any."""
    top = np.zeros(len(table["question"].cat.categories))
    np.fmax.at(top, table["question"].cat.codes, points)
    return top


def in_points(table: pd.DataFrame, items: pd.DataFrame, page: Page, layout: Layout) -> pd.DataFrame:
    """Add `points` and `out_of`, each NaN where unknown, and `excused`: what is never held against a student."""
    question, has_responses = table["question"].cat.codes, (table["response"] != "").any()
    if (by_hand := table["override"] != "").any():
        table = table.assign(mark=categories(np.where(by_hand, table["override"], table["mark"])))
    if by_key := has_responses and (table["mark"] == "").all():
        table = marked_by_key(table, items, page, layout)
    elif page.key is not None:
        raise ValueError(f"it holds its own marks, so leave out {option('key')}. {option('rekey')} corrects a key.")
    value, out_of, kind = each(table["mark"], as_mark, float).T
    if (kind == NO_MARK).any():
        text = table["mark"].iloc[k := int(np.argmax(kind == NO_MARK))]
        advice = f"If it means unanswered, give {option('missing', shown(text))}."
        advice += f" If the cells hold answers, give the right ones with {option('key')}." if layout.plain else ""
        raise ValueError(f"{cell(table, page, k, quoted([text]))}, which is not a mark. {advice}")
    given = [as_mark(part)[0] for part in page.given.full_marks.split(",")]
    if page.given.full_marks and (len(given) not in (1, len(items)) or not all(full >= 0 for full in given)):
        raise ValueError(f"{option('full_marks')} needs one number, or one for each of the {len(items)} questions.")
    asked_for, of_a_share = np.resize(given, len(items))[question], np.where(kind == SHARE, 1, np.nan)
    for otherwise in (amounts(table["out_of"]), asked_for, of_a_share):
        out_of = np.where(np.isnan(out_of), otherwise, out_of)
    points = np.where(kind == SHARE, value * out_of, value)
    out_of[(out_of == 0) & (highest(table, points) > 0)[question]] = np.nan  # a bonus question
    excused = (kind == UNMARKED) | (out_of == 0)
    if has_responses and not by_key:
        skipped, waiting = _zeros_that_are_not_wrong(table, points, page)
        points[skipped], excused = np.nan, excused | waiting
    if count := np.count_nonzero(excused & (out_of != 0)):
        page.notes.append(f"Not shown, excused or not yet marked, and so never wrong: {counted(count, 'cell')}.")
    return table.assign(points=np.where(excused, np.nan, points), out_of=out_of, excused=excused)


def _zeros_that_are_not_wrong(table: pd.DataFrame, points: np.ndarray, page: Page) -> tuple[np.ndarray, np.ndarray]:
    """Programs give 0 to a skipped question and to an unmarked essay. Only the response tells which cells those are."""
    question, labels = table["question"].cat.codes.to_numpy(), table["question"].cat.categories
    given = ~each(table["response"], not_given, bool)
    prose = given & each(table["response"], lambda text: text.count(" ") >= 3, bool)
    novel = given & ~table.duplicated(["question", "response"]).to_numpy()
    earned, written, prose, novel = (np.bincount(question, cells) for cells in (points > 0, given, prose, novel))
    if (pictures := (earned > 0) & (written == 0)).any():
        page.notes.append(f"With no text, as with picture options, no points means wrong: {quoted(labels[pictures])}.")
    essay = (earned == 0) & (2 * prose > written) & (novel > np.minimum(5, written / 2))
    return ~given & (points <= 0) & ~pictures[question], essay[question] | (given & np.isnan(points))
