"""Canvas's student analysis, of a classic quiz or a new one."""

import re

import numpy as np
import pandas as pd

from helpers.data.quiz.layout import Fields, Layout, amounts, each, retext, unmarked
from helpers.data.quiz.layouts.shapes import AMOUNT, many, numeric, without_html
from helpers.data.quiz.page import Page
from helpers.data.sheet import distinct


def _classic(page: Page) -> Fields | None:
    """`88101: text` over the responses, and beside it the points, headed by the full marks. Three totals follow."""
    found, points = page.matching(r"(\d+):(?: (.*))?"), page.matching(AMOUNT)
    if not many(page, len(found)) or 2 * len(points) < len(found):
        return None
    if not (sides := [side for side in (1, -1) if all(j + side in points for j in found)]):
        raise ValueError("it looks like a Canvas export, but a question has lost its points. Export it again.")
    marks, after = [j + sides[0] for j in found], range(max(points) + 1, len(page.header))
    totals: Fields = {"n correct": [after[0]] * len(found), "total": after[2:]} if len(after) == 3 else {}
    labels, out_of = distinct([match[2] or match[1] for match in found.values()]), [page.header[j] for j in marks]
    return totals | {"question": labels, "response": list(found), "mark": marks, "out_of": out_of}


def _classic_conventions(table: pd.DataFrame, page: Page) -> pd.DataFrame:
    """Both cells are empty for a question that was not shown. An unmarked essay has 0, yet `n correct` counts it."""
    row, slot = table["row"].to_numpy(), table["slot"].to_numpy()
    earned, written = amounts(table["mark"]) > 0, (table["response"] != "").to_numpy()
    waiting = (table["mark"] == "").to_numpy() & ~written
    if "n correct" in table:
        excess = amounts(table["n correct"]) - np.bincount(row, earned)[row]
        length = np.bincount(slot, each(table["response"], len, int))
        for barren in sorted(np.flatnonzero(np.bincount(slot, earned) == 0), key=lambda k: -length[k]):
            if (excess[essays := written & (slot == barren)] >= 1).all():
                waiting |= slot == barren
                excess -= np.bincount(row, essays)[row]
    return unmarked(table, waiting)


def _new(page: Page) -> Fields | None:
    """Five columns for each question, of which only the third, its text, has a heading of its own."""
    header = [re.sub(r"\.\d+$", "", heading) for heading in page.header]  # pandas numbers repeated headings
    frames = [(*header[j : j + 2], *header[j + 3 : j + 5]) for j in range(len(header) - 4)]
    first = next((j for j in range(1, len(frames) - 5) if frames[j] == frames[j + 5] and len({*frames[j]}) == 4), 0)
    if not first or not numeric(page, first, first + 3):
        return None
    starts = [j for j in range(first, len(frames), 5) if frames[j] == frames[first]]
    fields = {name: [j + k for j in starts] for k, name in enumerate(["item", "type", "response", "mark", "graded"])}
    whole = first == 9 and len(header) == starts[-1] + 10
    roles: Fields = {"name": [0], "id": [1], "attempt": [8], "total": [len(header) - 1]} if whole else {}
    page.assign([len(header) - 2] * whole, "out_of")
    return roles | fields | {"question": distinct([without_html(page.header[j + 2]) for j in starts])}


def _new_conventions(table: pd.DataFrame, page: Page) -> pd.DataFrame:
    """`Graded`, in any language, is the status that stands beside points, and beside some zeros too."""
    points = amounts(table["mark"])
    graded = table["graded"].isin(table["graded"][points > 0].unique())
    waiting = ~graded & ((table["response"] != "") | (table["graded"] == "")) & (graded & (points == 0)).any()
    return unmarked(table, waiting).assign(response=retext(table["response"], without_html))


CANVAS = Layout("Canvas student analysis", _classic, _classic_conventions, newest_first=True)
CANVAS_NEW = Layout("Canvas New Quizzes student analysis", _new, _new_conventions)
