"""Exports from Moodle, Canvas, Google Forms and Microsoft Forms: a row for each attempt.

Each is known by the shape of its headings rather than by their words, which follow the teacher's language.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from helpers.data.quiz import words
from helpers.data.quiz.marks import Marks, numbers, parse, word
from helpers.data.quiz.quiz import quoted
from helpers.data.quiz.table import QuizTable
from helpers.data.sheet import per_value

MOODLE_QUESTION = re.compile(r"([^\W\d]{1,10}\.? ?\d+[a-z]?) /(\d+[.,]?\d*)", re.IGNORECASE)  # Q. 1 /0.67
MOODLE_GRADE = re.compile(r"\D+/ ?\d+[.,]?\d*")  # Grade/10.00
CANVAS_QUESTION = re.compile(r"(\d+):(?: (.*))?")  # 88101: text
GOOGLE_EXTRA = re.compile(r"(?P<question>.*?) ?\[(?P<kind>[^\[\]]+)\]")  # text [Score]
MICROSOFT_EXTRA = re.compile(r"(?P<kind>[^-–]{1,25}) [-–] (?P<question>.+)")  # Points - text


def platform(header: list[str]) -> Callable[[QuizTable], Marks] | None:
    """The reader for the program that wrote this header, if it is one of the four."""
    # A plain table may have a heading or two of such a shape by chance.
    few = max(1, sum(not words.role(heading)[0] for heading in header) / 4)
    if sum(map(bool, map(CANVAS_QUESTION.fullmatch, header))) >= few and not np.isnan(numbers(header)).all():
        return canvas
    for extra, reader in ((GOOGLE_EXTRA, google_forms), (MICROSOFT_EXTRA, microsoft_forms)):
        if sum(map(len, _companions(header, extra).values())) >= few:
            return reader
    if any(map(MOODLE_QUESTION.fullmatch, header)) and any(map(MOODLE_GRADE.fullmatch, header)):
        return moodle
    return None


def moodle(table: QuizTable) -> Marks:
    found = {j: match for j in table.having("") if (match := MOODLE_QUESTION.fullmatch(table.header[j]))}
    table.assign(list(found), "marks")
    grade = next(j for j, heading in enumerate(table.header) if MOODLE_GRADE.fullmatch(heading))
    table.assign([grade], "total")
    if not table.having("name", "first name", "last name") and table.roles[:2] == ["", ""]:
        table.roles[:2] = ["last name", "first name"]

    # An average has its label and no status, dates or address.
    details = (table.rows[:, [j for j, role in enumerate(table.roles) if role not in ("marks", "total")]] != "").sum(
        axis=1
    )
    table.set_aside((details <= 1) & (details.max() >= 4), "row", " of averages or totals")
    unfinished = table.test(grade, lambda text: text == "-")
    for j in table.having("status"):
        unfinished |= table.test(j, lambda text: words.plain(text) in words.UNFINISHED)
    table.set_aside(unfinished, "attempt", " never finished")

    text = table.rows[:, list(found)]
    translated = ~parse(text.ravel())[2].reshape(text.shape) & per_value(_is_phrase, text, bool)
    if translated.any():
        table.notes.append(f"Read as awaiting marking: {quoted(sorted(set(text[translated])))}.")
    full = numbers([match[2] for match in found.values()])
    return Marks.of_grid(
        "Moodle grades report", [m[1] for m in found.values()], np.where(translated, "ungraded", text), full
    )


def _is_phrase(text: str) -> bool:
    return len(text) > 2 and not re.search(r"[\d#]", text)


def canvas(table: QuizTable) -> Marks:
    """Each question has a column of responses, and beside it one of points, headed by its full marks."""
    found = {j: match for j, heading in enumerate(table.header) if (match := CANVAS_QUESTION.fullmatch(heading))}
    full = np.append(numbers(table.header), np.nan)
    sides = [side for side in (1, -1) if not np.isnan(full[np.array(list(found)) + side]).any()]
    if not sides:
        raise ValueError(
            "it looks like a Canvas export, but a question has lost its column of points. Export it again."
        )
    table.assign([j + sides[0] for j in found], "marks")
    asked = [j for j in found if table.roles[j] != "ignored"]
    scored = [j + sides[0] for j in asked]
    table.assign(asked, "marks")
    text, response = table.rows[:, scored], table.rows[:, asked]
    text[(text == "") & (response == "")] = "ungraded"  # not shown to this student
    questions = [found[j][2] or found[j][1] for j in asked]
    return replace(Marks.of_grid("Canvas student analysis", questions, text, full[scored], response), newest_first=True)


def google_forms(table: QuizTable) -> Marks:
    return _form("Google Forms export", table, GOOGLE_EXTRA, r"^(-*[\d.,]*) ?/ ?[\d.,]+$")


def microsoft_forms(table: QuizTable) -> Marks:
    table.assign(table.having("id"), "other")  # it numbers the responses, not the students
    return _form("Microsoft Forms export", table, MICROSOFT_EXTRA, r"(?i)^(-?\d[\d.,]*|true|false)$")


def _companions(header: list[str], pattern: re.Pattern[str]) -> dict[str, dict[int, int]]:
    """For each kind of extra column, such as points or feedback: {its column: its question's column}."""
    places, kinds = defaultdict(list), defaultdict[str, dict[int, int]](dict)
    for j, heading in enumerate(header):
        places[word(heading)].append(j)
    met = defaultdict[tuple[str, str], int](int)
    for j, heading in enumerate(header):
        if (
            (match := pattern.fullmatch(heading))
            and match["question"]
            and (asked := places.get(word(match["question"])))
        ):
            key = match["kind"].casefold(), word(match["question"])
            twins = asked[-sum(word(other) == word(heading) for other in header) :] if len(asked) > 1 else asked
            kinds[key[0]][j] = twins[min(met[key], len(twins) - 1)]  # questions may share a title
            met[key] += 1
    return kinds


def _form(layout: str, table: QuizTable, extra: re.Pattern[str], score: str) -> Marks:
    """Each question has a column of responses, and others that are named after it. One of those is its score."""
    kinds = _companions(table.header, extra)
    evidence = {kind: sum(table.mostly(j, score) for j in pairs) for kind, pairs in kinds.items()}
    kind = max(evidence, key=evidence.__getitem__)
    if not evidence[kind]:
        raise ValueError(f"it looks like a {layout}, but holds no scores. Make the form a quiz, and export it again.")
    named = {j: match for j, heading in enumerate(table.header) if (match := extra.fullmatch(heading))}
    if lost := [table.header[j] for j, m in named.items() if m["kind"].casefold() == kind and j not in kinds[kind]]:
        raise ValueError(f"{quoted(lost)} has no column of answers to go with it. Export the file again.")
    table.assign([j for pairs in kinds.values() for j in pairs], "marks")

    def carries_points(j: int) -> bool:  # a question that asks for a name or a class does not
        points, full, known = parse(table.rows[:, j])
        return bool((~known | (full > 0) | (~np.isnan(points) & (full != 0))).any())

    pairs = {j: asked for j, asked in kinds[kind].items() if table.roles[asked] != "ignored" and carries_points(j)}
    scored, asked = list(pairs), list(pairs.values())
    table.assign(asked, "marks")
    return Marks.of_grid(layout, [table.header[j] for j in asked], table.rows[:, scored], response=table.rows[:, asked])
