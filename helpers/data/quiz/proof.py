"""Hold a reading against what the file says of itself: each student's total, the maximum, and any row of averages."""

from collections import Counter

import numpy as np
import pandas as pd

from helpers.data.advice import option, quoted, shown
from helpers.data.quiz import words
from helpers.data.quiz.layout import Fields, Layout
from helpers.data.quiz.page import Page
from helpers.data.quiz.quiz import counted
from helpers.data.quiz.rules import ROUNDING, cell, highest
from helpers.data.quiz.values import SHARE, as_mark


def _stated_maximum(page: Page) -> float:
    """From a heading such as `Grade/10`, a total such as `7 / 10`, or a column such as `Max Points`."""
    totals = page.having("total")
    found = [as_mark(words.title_and_worth(page.header[j])[1])[0] for j in totals]
    found += [as_mark(text)[1] for j in totals for text in page.sample(j)[:1]]
    found += [as_mark(cells[0])[0] for j in page.having("out_of") if len({*(cells := page.sample(j))}) == 1]
    return next((value for value in found if value > 0), np.nan)


def _full_marks(table: pd.DataFrame, page: Page, layout: Layout) -> tuple[np.ndarray, str]:
    """Where the file does not say, each question's highest mark; and a note on that."""
    question, unstated = table["question"].cat.codes.to_numpy(), table["out_of"].isna() & table["points"].notna()
    points = table["points"].where(unstated).to_numpy()
    top = highest(question, points, least=1)
    if not unstated.any() or (np.nanmax(points) in (0, 1) and (layout.plain or not (points % 1 > 0).any())):
        top[:] = 1
    short = (
        _stated_maximum(page) - highest(question, table["out_of"].fillna(pd.Series(top[question], table.index))).sum()
    )
    in_doubt = np.bincount(question, (points > 0) & (points < top[question])) > 0  # partial credit shows, or no credit
    in_doubt |= (highest(question, points) == 0) & (np.bincount(question, table["out_of"].notna()) == 0)
    if short > 0.1 and in_doubt.sum() == 1 and not layout.plain:
        top[in_doubt], short = top[in_doubt] + short, 0
    if not unstated.any() or (top == 1).all() or abs(short) < 0.1:
        return top, ""
    worths = ", ".join(f"{full:g} for {counted(n, 'question')}" for full, n in Counter(top.tolist()).most_common(5))
    return top, (
        f"The file does not say what each question is worth, so the highest mark earned was taken as full marks: {worths} "
        f"({option('full_marks')} sets them)." + f" That is {short:g} short of the file's maximum." * bool(short > 0)
    )


def _require_points(table: pd.DataFrame, page: Page) -> None:
    """Numbers with no stated maximum and no total to add up to may be chosen options, codes or slips."""
    question, points = table["question"].cat.codes.to_numpy(), table["points"].where(table["out_of"].isna()).to_numpy()
    if np.isnan(points).all():
        return
    top, least = highest(question, points), np.nanmin(points)
    at_top = points == top[question]
    second = highest(question, np.where(at_top, np.nan, points))
    if (least >= 1 and second.any() and np.median(top) < 8) or (3 <= top.min() == top.max() and second.all()):
        raise ValueError(
            f"its numbers, {least:g} to {top.max():g}, could be points or the options that students chose. "
            f"For options, give the right ones with {option('key')}. For points, give {option('full_marks')}."
        )
    stray = (top > 1) & (second <= 1) & ((top > 2) | (np.bincount(question, at_top) == 1)) & (second > 0)  # such as 11
    stray |= (second > 0) & (top >= 3 * second) & np.isin(top, (9, 99, 999))
    odd = (at_top & stray[question]) | (points < -max(top.max(), 1))
    if odd.any():
        value = f"{points[k := int(np.argmax(odd))]:g}"
        raise ValueError(
            f"{cell(table, page, k)} holds {quoted([value])}, which is unlike its other marks. If that is a slip or means "
            f"unanswered, give {option('missing', shown(value))}. If it is a mark, give {option('full_marks')}. "
            f"If the column is no question, give it to {option('ignore')}."
        )


def _totals(table: pd.DataFrame, page: Page, out_of: np.ndarray) -> tuple[bool, str]:
    """Whether the marks add up to a column of the file, and the sentence that says so."""

    def by_row(values: np.ndarray) -> np.ndarray:
        return np.bincount(table["row"], values, len(page.rows))

    marked, points = table["points"].notna().to_numpy(), table["points"].fillna(0).to_numpy()
    earned, maximum = by_row(points), by_row(out_of)
    with np.errstate(all="ignore"):
        shares = [earned / whole for whole in (maximum, by_row(out_of * marked), by_row(out_of * ~table["excused"]))]
    rounding = min(0.45, ROUNDING * (table["slot"].max() + 2))
    readings = [(earned, rounding), (shares[0] * _stated_maximum(page), 0.051)]
    readings += [(scale * share, scale * ROUNDING) for share in shares for scale in (1, 100)]
    checks = []
    for j in page.having("total", "mark", ""):
        total, kind = page.marks(page.rows[:, j])
        rows = ~np.isnan(total) & (by_row(marked) > 0)
        agree = max(
            (rows & (np.abs(total - sums) <= within) for sums, within in readings[2 * (kind == SHARE).any() :]),
            key=np.sum,
        )
        if rows.any() and (page.roles[j] or (agree.sum() >= 0.9 * rows.sum() and len({*total[rows]}) > 2)):
            checks.append((agree.sum() / rows.sum(), j, rows, agree, total))
    if not checks:
        return False, ""
    share, j, rows, agree, total = max(checks, key=lambda check: check[0])
    page.roles[j], column = "total", f"the file's own totals, in {page.name([j])}"
    if share == 1:
        return True, f"Reconciled: the marks add up to {column}, in all {counted(rows.sum(), 'row')}."
    text = f"The marks do not add up to {column}, in {(rows & ~agree).sum():,} of {counted(rows.sum(), 'row')}{page.places(rows & ~agree)}."
    grid = np.zeros((len(page.rows), len(table["question"].cat.categories)))
    grid[table["row"], table["question"].cat.codes] = points
    weight, _, rank, _ = np.linalg.lstsq(grid[rows], total[rows])
    if (
        rows.sum() > grid.shape[1] + 2
        and rank == grid.shape[1]
        and np.allclose(grid[rows] @ weight, total[rows], atol=rounding)
    ):
        if np.allclose(weight, weight > 0.5, atol=0.02):
            return (
                True,
                f"{text} They do without {quoted(table['question'].cat.categories[weight < 0.5])}, which is kept, as a bonus.",
            )
        if (out_of == 1).all() and (weight > 0).all():
            worths = ",".join(f"{round(w, 2):g}" for w in weight)
            return False, f"{text} The file weighs its questions, as {option('full_marks', worths)} would here."
    return share >= 0.8, f"{text} The report uses the marks for each question."


def _averages(table: pd.DataFrame, page: Page, fields: Fields) -> bool:
    """Whether a row that was set aside holds each question's mean or sum."""
    if not page.summaries or "mark" not in fields:
        return False
    stated = page.marks(np.array(list(page.summaries.values()))[:, fields["mark"]])[0]
    by_slot = table.groupby("slot")["points"]
    figures = by_slot.mean(), by_slot.sum() / table["row"].nunique(), by_slot.sum(), 100 * by_slot.mean()
    return any(
        (np.isclose(stated, figure, rtol=0.01, atol=0.051) | figure.isna().to_numpy()).all(axis=1).any()
        for figure in figures
    )


def prove(table: pd.DataFrame, page: Page, layout: Layout, fields: Fields) -> pd.DataFrame:
    """Fill in full marks, and put first in the notes whether the marks add up. An unproved, doubtful reading is refused."""
    top, note = _full_marks(table, page, layout)
    out_of = table["out_of"].fillna(pd.Series(top[table["question"].cat.codes], table.index))
    proved, verdict = (False, "") if layout.long else _totals(table, page, out_of.to_numpy())
    if layout.plain and not proved:
        _require_points(table, page)
    if not layout.long and _averages(table, page, fields):
        verdict = (
            f"{verdict or 'Reconciled, by question only.'} The marks agree with the file's row of averages or totals."
        )
    page.notes.insert(0, verdict or "The file has no totals to add the marks up to.")
    page.notes += [note] * bool(note)
    return table.assign(out_of=out_of)
