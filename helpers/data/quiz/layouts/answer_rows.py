"""Tables with a row for each answer, under plain headings: anybody's, Eedi's and ASSISTments'."""

from functools import partial

import pandas as pd

from helpers.data.quiz import words
from helpers.data.quiz.layout import Fields, Layout, categories, each
from helpers.data.quiz.page import Page


def _find(page: Page, headings: tuple[str, ...] = ()) -> Fields | None:
    fields = {role: page.having(role)[:1] for role in ("question", "mark", "override", "out_of", "response", "key")}
    cells = fields["response"] or fields["mark"]
    if page.given.rows or not fields["question"] or not cells:
        return None
    if not {*headings} <= {words.plain(heading).replace(" ", "") for heading in page.header}:
        return None
    if page.given.key:
        fields |= {"response": cells, "mark": []}
    elif not fields["mark"] + fields["key"] and {*page.sample(cells[0])} <= {"0", "1"}:  # marks, headed “response”
        fields |= {"response": [], "mark": cells}
    page.assign(page.having("group") if headings else [], "other")  # their ids are unique, across classes too
    return {name: columns for name, columns in (fields | {"of quiz": page.having("quiz")[:1]}).items() if columns}


def _conventions(table: pd.DataFrame, page: Page) -> pd.DataFrame:
    """A row may hold a student's total. Two quizzes may each have a Q1."""
    no_question = each(table["question"], lambda text: words.plain(text) in ("", "total", "average"), bool)
    page.note_aside(no_question, "row", "with no question")
    if "of quiz" in table and table.groupby("question")["of quiz"].nunique().max() > 1:
        table = table.assign(question=categories(table["of quiz"].astype(str) + ": " + table["question"].astype(str)))
    return table[~no_question]


def _assistments_conventions(table: pd.DataFrame, page: Page) -> pd.DataFrame:
    step = page.count(page.having("original"), "0".__eq__) > 0
    again = pd.DataFrame(page.rows[:, page.having("attempt", "student id")]).assign(of=table["question"]).duplicated()
    page.note_aside(step, "row", "for a scaffolding step")
    page.note_aside(again.to_numpy() & ~step, "row", "repeating an answer under another skill")
    table = _conventions(table, page)
    return table[~(step | again.to_numpy())[table["row"]]]


_plain = partial(Layout, long=True, plain=True)
ASSISTMENTS = _plain("ASSISTments file", partial(_find, headings=("orderid", "problemid")), _assistments_conventions)
EEDI = _plain("Eedi file", partial(_find, headings=("iscorrect", "correctanswer", "answervalue")), _conventions)
ANSWER_ROWS = _plain("long table", _find, _conventions)
