"""Hold a reading against what the file says of itself: each student's total, the maximum, and any row of averages."""

from collections import Counter

import numpy as np
import pandas as pd

from helpers.data.advice import option, quoted, shown
from helpers.data.quiz import words
from helpers.data.quiz.layout import Fields, Layout
from helpers.data.quiz.page import Page
from helpers.data.quiz.quiz import counted
from helpers.data.quiz.rules import cell, highest
from helpers.data.quiz.values import ROUNDING, as_mark


def proved(table: pd.DataFrame, page: Page, layout: Layout, fields: Fields) -> pd.DataFrame:
    """Fill in full marks, and put first in the notes whether the marks add up. A doubtful reading must."""
    unstated = table["points"].where(table["out_of"].isna()).to_numpy()
    table = table.assign(out_of=_full_marks(table, unstated, page, layout))
    adds_up, verdict = (False, "") if layout.long else _against_totals(table, page)
    if layout.plain and not adds_up and not np.isnan(unstated).all():
        _require_points(table, unstated, page)
    if not layout.long and "mark" in fields and _agrees_with_averages(table, page, list(fields["mark"])):
        verdict = f"{verdict or 'Reconciled by question.'} The marks agree with the file's row of averages or totals."
    page.notes.insert(0, verdict or "The file has no totals to add the marks up to.")
    return table


def _maximum(page: Page) -> float:
    """From a heading such as `Grade/10`, a total such as `7 / 10`, or a column such as `Max Points`."""
    found = [as_mark(words.title_and_worth(page.header[j])[1])[0] for j in page.having("total")]
    found += [as_mark(text)[1] for j in page.having("total") for text in page.sample(j)[:1]]
    found += [as_mark(text)[0] for j in page.having("out_of") for text in page.sample(j)[:1]]
    return next((value for value in found if value > 0), np.nan)


def _full_marks(table: pd.DataFrame, unstated: np.ndarray, page: Page, layout: Layout) -> np.ndarray:
    """Where the file does not say, the highest mark. What that leaves of the maximum may fit just one question."""
    question, stated, top = table["question"].cat.codes, highest(table, table["out_of"]), highest(table, unstated)
    in_doubt = (stated == 0) & ((top == 0) | (highest(table, np.where(unstated < top[question], unstated, 0)) > 0))
    top = np.where(stated > 0, stated, np.where((top > 0) & (top.max() != 1 or not layout.plain), top, 1))
    if (short := _maximum(page) - top.sum()) > 0.1 and in_doubt.sum() == 1 and not layout.plain:
        top[in_doubt] += short
    elif not np.isnan(unstated).all() and not abs(short) < 0.1 and (short > 0 or (top != 1).any()):
        worths = ", ".join(f"{full:g} for {counted(n, 'question')}" for full, n in Counter(top.tolist()).most_common(5))
        rest = f" That is {short:g} short of its maximum." if short > 0 else ""
        page.notes.append(
            "The file does not say what each question is worth, so the highest mark earned was taken as full marks: "
            f"{worths} ({option('full_marks')} sets them).{rest}"
        )
    return np.where(table["out_of"].isna(), top[question], table["out_of"])


def _require_points(table: pd.DataFrame, points: np.ndarray, page: Page) -> None:
    """Numbers with no stated maximum and no total to add up to may be chosen options, codes or slips."""
    question, top, least = table["question"].cat.codes, highest(table, points), np.nanmin(points)
    at_top = points == top[question]
    second = highest(table, np.where(at_top, 0, points))
    slip = (second == 1) & ((top > 2) | (np.bincount(question, at_top) == 1))  # such as 11
    code = (second > 0) & (top >= 3 * second) & np.isin(top, (9, 99, 999))
    alike = 3 <= top.min() == top.max()
    if not code.any() and ((least >= 1 and second.any() and np.median(top) < 8) or (alike and second.all())):
        raise ValueError(
            f"its numbers, {least:g} to {top.max():g}, could be points or the options that students chose. "
            f"For options, give the right ones with {option('key')}. For points, give {option('full_marks')}."
        )
    if (odd := (at_top & (slip | code)[question]) | (points < -max(top.max(), 1))).any():
        text = f"{points[k := int(np.argmax(odd))]:g}"
        raise ValueError(
            f"{cell(table, page, k, shown(text))}, which is unlike its other marks. If that means unanswered, "
            f"give {option('missing', shown(text))}. If it is a mark, give {option('full_marks')}. "
            f"If the column is no question, give it to {option('ignore')}."
        )


def _against_totals(table: pd.DataFrame, page: Page) -> tuple[bool, str]:
    """Whether the marks add up to a column of the file, as they are or as a share; and the sentence that says so."""
    grid, out_of = np.full((2, len(page.rows), len(table["question"].cat.categories)), np.nan)
    at = table["row"], table["question"].cat.codes
    grid[at], out_of[at] = table["points"], table["out_of"]
    marked, grid, rounding = ~np.isnan(grid), np.nan_to_num(grid), min(0.45, ROUNDING * (grid.shape[1] + 1))
    shares = [grid.sum(axis=1) / np.fmax(np.nansum(whole, axis=1), 1e-9) for whole in (out_of, out_of * marked)]
    scales = ((1, ROUNDING), (100, 0.51), (_maximum(page), 0.051))
    readings = [
        (grid.sum(axis=1), rounding),
        *((scale * share, within) for share in shares for scale, within in scales),
    ]
    checks = []
    for j in page.having("total", "mark", ""):
        total = page.marks(page.rows[:, j])[0]
        rows = ~np.isnan(total) & marked.any(axis=1)
        off = min((rows & ~(np.abs(total - sums) <= within) for sums, within in readings), key=np.sum)
        if rows.any() and (page.roles[j] or (off.sum() <= 0.1 * rows.sum() and len({*total[rows]}) > 2)):
            checks.append((off.sum() / rows.sum(), j, rows, off, total[rows]))
    if not checks:
        return False, ""
    share_off, j, rows, off, total = min(checks, key=lambda check: check[0])
    page.roles[j], page.mismatch = "total", bool(share_off)
    column, of_all = f"the file's own totals, in {page.name([j])}", counted(rows.sum(), "row")
    if not share_off:
        return True, f"Reconciled: the marks add up to {column}, in all {of_all}."
    verdict = f"The marks do not add up to {column}, in {off.sum():,} of {of_all}{page.places(off)}."
    weight, _, rank, _ = np.linalg.lstsq(grid[rows], total)
    if rank == len(weight) < len(total) - 2 and np.allclose(grid[rows] @ weight, total, atol=rounding):
        if np.allclose(weight, weight > 0.5, atol=0.02):
            bonus = quoted(table["question"].cat.categories[weight < 0.5])
            return True, f"{verdict} They do without {bonus}, which is kept, as a bonus."
        if np.nanmax(out_of) == 1 and (weight > 0).all():
            worths = option("full_marks", ",".join(f"{round(w, 2):g}" for w in weight))
            return True, f"{verdict} Each question counts 1 here, and the file weighs them as {worths} would."
    return share_off <= 0.2, f"{verdict} The report goes by the marks for each question."


def _agrees_with_averages(table: pd.DataFrame, page: Page, columns: list[int]) -> bool:
    """Whether a row that was set aside holds each question's mean or sum."""
    if not page.summaries:
        return False
    stated, points = page.marks(np.array([*page.summaries.values()])[:, columns])[0], table.groupby("slot")["points"]
    figures = np.array([points.mean(), 100 * points.mean(), points.sum() / table["row"].nunique(), points.sum()])
    return bool((np.isclose(stated[:, None], figures, rtol=0.01, atol=0.051) | np.isnan(figures[0])).all(axis=2).any())
