"""Tables with a row for each answer: plain ones, Eedi's and ASSISTments'."""

import numpy as np
import pandas as pd

from helpers.data.advice import option
from helpers.data.quiz import words
from helpers.data.quiz.marks import Marks, key_for, mark_with_key, numbers
from helpers.data.quiz.quiz import quoted
from helpers.data.quiz.table import QuizTable

USED = {
    *words.IDENTITY,
    "question",
    "mark",
    "full marks",
    "response",
    "key",
    "attempt",
    "time",
    "quiz",
    "original",
    "ignored",
}


def is_long(roles: list[str]) -> bool:
    return "question" in roles and bool({"mark", "response"} & {*roles})


def long_table(table: QuizTable, key: list[str] | dict[str, str] | None) -> Marks:
    headings = {words.plain(heading).replace(" ", "") for heading in table.header}
    layout = "long table"
    if {"orderid", "problemid"} <= headings:
        layout = "ASSISTments file"
        if (original := table.column("original")) is not None:
            table.set_aside(numbers(original) == 0, "row", " for a scaffolding step")
        repeats = pd.DataFrame(table.rows[:, table.having("attempt", "student id", "question")]).duplicated()
        table.set_aside(repeats.to_numpy(), "row", " repeating an answer under another skill")
    elif {"iscorrect", "correctanswer", "answervalue"} <= headings:
        layout = "Eedi file"

    asked = table.having("question")[0]
    table.set_aside(table.rows[:, asked] == "", "row", " with no question")
    table.set_aside(
        table.test(asked, lambda text: words.plain(text) in ("total", "average")), "row", " of averages or totals"
    )
    _require_students(table)
    label = table.rows[:, asked]
    if (quiz := table.column("quiz")) is not None and len(set(zip(quiz, label, strict=True))) > len(set(label)):
        label = quiz + ": " + label  # two quizzes each have a Q1
    question, questions = pd.factorize(label)

    text, response, right = table.column("mark"), table.column("response"), table.column("key")
    if key is not None:
        right = key_for(list(questions), key)[question]
    if key is not None or (text is None and right is not None):
        response = text if response is None else response
        assert response is not None and right is not None
        text = mark_with_key(response, right, table)
    elif text is None:
        text, response = response, None  # marks under the heading "response"; `grade` refuses anything else
    else:
        table.notes.append(f"Marks come from the column {quoted([table.header[table.having('mark')[0]]])}.")
    assert text is not None
    full = None if (stated := table.column("full marks")) is None else numbers(stated)
    rows = np.arange(len(text), dtype=np.int32)
    return Marks(layout, list(questions), rows, question.astype(np.int32), text, full, response)


def _require_students(table: QuizTable) -> None:
    for j in table.having("id"):
        if len(table.having(*words.IDENTITY)) > 1 and len(set(table.rows[:, j])) == len(table.rows):
            table.roles[j] = "other"  # it numbers the rows
    if not (columns := table.having(*words.IDENTITY)):
        raise ValueError(
            f"it has a row for each answer, but no column is headed as the student. Name it with {option('student')}."
        )
    table.set_aside((table.rows != "").sum(axis=1) == 1, "row", " with only one cell filled")
    if (nameless := (table.rows[:, columns] == "").all(axis=1)).any():
        raise ValueError(
            f"row {table.numbers[nameless][0]} has an answer but no student. Fill it in, or delete the row."
        )
