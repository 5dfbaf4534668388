"""The raw data of a Kahoot report: a row for each question and player."""

import numpy as np
import pandas as pd

from helpers.data.quiz.layout import Fields, Layout, amounts, categories, each
from helpers.data.quiz.layouts.shapes import by_text, numbered_blocks, numeric, sittings
from helpers.data.quiz.page import Page
from helpers.data.quiz.values import not_given


def _find(page: Page) -> Fields | None:
    """The options, numbered; then the right ones, the time, the player, the answer, its status, and two of 0 or 1."""
    options = next(iter(numbered_blocks(page)[1].values()), [0])
    if options[0] != 2 or len(options) not in (4, 6) or numeric(page, 1) or not page.mostly(0, r"^\d"):
        return None
    player = options[-1] + 3
    binary = [j for j in range(player + 3, len(page.header)) if {*page.sample(j)} <= {"0", "1", "0.0", "1.0"}]
    if (right := next((j for j in binary if j + 1 in binary and not numeric(page, j - 1)), None)) is None:
        return None
    page.assign([j for j in range(len(page.header)) if j != player], "other")
    return {
        "name": [player],
        "number": [0],
        "question": [1],
        "response": [right - 2],
        "mark": [right],
        "wrong": [right + 1],
    }


def _conventions(table: pd.DataFrame, page: Page) -> pd.DataFrame:
    """The game's points reward speed, so a right answer counts 1. A poll is neither right nor wrong."""
    cases = [amounts(table["mark"]) == 1, amounts(table["wrong"]) == 1, each(table["response"], not_given, bool)]
    mark = categories(np.select(cases, ["right", "wrong", ""], "ungraded"))
    return by_text(table.assign(mark=mark), sittings(table, page))


KAHOOT = Layout("Kahoot report", _find, _conventions, long=True)
