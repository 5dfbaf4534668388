"""Brightspace's attempt details: a row for each option of each answer, with the score repeated."""

import numpy as np
import pandas as pd

from helpers.data.quiz.layout import Fields, Layout, categories
from helpers.data.quiz.layouts.shapes import by_heading, by_text, numeric, sittings
from helpers.data.quiz.page import Page

_FROM_BONUS = {"number": -4, "type": -3, "title": -2, "question": -1, "option": 2, "match": 3, "mark": 4, "out_of": 5}


def _find(page: Page) -> Fields | None:
    """Ten columns, from `Q #` to `Out Of`. The fifth asks `Bonus?`, and holds True or False."""
    english = by_heading(page, number="Q #", type="Q Type", option="Answer", match="Answer Match", mark="Score")
    if len(english) == 5:
        return (
            english
            | {"question": [""], "title": [""]}
            | by_heading(page, title="Q Title", question="Q Text", out_of="Out Of")
        )
    for j in page.matching(r".+\?"):
        in_place = 4 <= j < len(page.header) - 5 and numeric(page, j - 4, j + 4, j + 5) and not numeric(page, j - 3)
        if in_place and len({*page.sample(j)}) <= 2 and not numeric(page, j):
            people: Fields = {"student id": [1], "first name": [2], "last name": [3], "attempt": [4]} if j == 12 else {}
            return people | {name: [j + k] for name, k in _FROM_BONUS.items()}
    return None


def _states(matches: pd.Series) -> list[str]:
    """The words for UnChecked and Checked. In another language, they are the two that fill the column."""
    shares, english = matches[matches != ""].value_counts(normalize=True)[:2], ["UnChecked", "Checked"]
    return (
        list(shares.index) if len(shares) == 2 and shares.sum() > 0.7 and not matches.isin(english).any() else english
    )


def _conventions(table: pd.DataFrame, page: Page) -> pd.DataFrame:
    """Gather each answer's rows. `Answer Match` ticks an option or holds what was typed; else `Answer` is an essay."""
    table = table.assign(question=categories(np.where(table["question"] == "", table["title"], table["question"])))
    sitting, match = sittings(table, page), table["match"].astype(object)
    answer = table.groupby([sitting, "number", "question"], sort=False).ngroup()
    no, yes = _states(match[answer.duplicated(keep=False)])
    essay = ~(match != "").groupby(table["type"]).transform("any")
    given = pd.Series(np.where((match == yes) | essay, table["option"], match.where(match != no, "")), table.index)
    response = (given + "; ")[given != ""].groupby(answer).sum().str[:-2].reindex(answer.unique(), fill_value="")
    first = ~answer.duplicated()
    return by_text(table[first].assign(response=categories(response)), sitting[first])


BRIGHTSPACE = Layout("Brightspace attempt details", _find, _conventions, long=True)
