"""Google Forms and Microsoft Forms. A question has a column of responses, and others that are named after it."""

from collections import defaultdict

from helpers.data.quiz import words
from helpers.data.quiz.layout import Fields, Layout
from helpers.data.quiz.layouts.shapes import many
from helpers.data.quiz.page import Page
from helpers.data.quiz.students import find_names
from helpers.data.quiz.values import BLANK, as_mark
from helpers.data.sheet import distinct


def _carries_points(page: Page, j: int, asked: int) -> bool:
    """A question that asks for a name or a class does not, even if it was left at a point that nobody can earn."""
    marks = list(map(as_mark, set(page.rows[:, j])))
    offered = any(out_of > 0 or (kind != BLANK and out_of != 0) for _, out_of, kind in marks)
    return any(value > 0 for value, _, _ in marks) or (offered and page.roles[asked] not in (*words.IDENTITY, "group"))


def _form(page: Page, named: str, score: str) -> Fields | None:
    """Of the kinds of `named` column, the scores are the one whose cells look like a `score`."""
    places, kinds = defaultdict(list), defaultdict[str, dict[int, int | None]](dict)
    for j, heading in enumerate(page.header):
        places[heading.casefold()].append(j)
    for j, match in page.matching(named).items():
        twins = places[match["question"].casefold()]  # questions may share a title
        kinds[match["kind"].casefold()][j] = min(twins, key=lambda twin: abs(twin - j), default=None)
    if not many(page, len(paired := [j for kind in kinds.values() for j in kind if kind[j] is not None])):
        return None
    page.assign(paired, "other")
    scores = max(kinds.values(), key=lambda kind: sum(page.mostly(j, score) for j in kind if j in paired))
    if lost := [j for j in scores if scores[j] is None]:
        raise ValueError(f"{page.name(lost)} has no column of answers to go with it. Export the file again.")
    asked = {j: at for j, at in scores.items() if at is not None and _carries_points(page, j, at)}
    if not any(page.mostly(j, score) for j in asked):
        return None  # a form that is no quiz is a table of answers
    opening = [at for at in scores.values() if at is not None and at < min(asked.values()) and not page.roles[at]]
    find_names(page, opening)
    if not any(page.sample(j) for j in page.having(*words.NAMES, "email")):  # a roll number, say
        page.assign([at for at in opening if len({*page.sample(at)}) > 0.75 * len(page.sample(at))][:1], "name")
    page.assign([at for at in opening if not page.roles[at]], "group")  # such as a surname, or a class
    return {
        "question": distinct([page.header[j] for j in asked.values()]),
        "response": [*asked.values()],
        "mark": [*asked],
    }


def _google(page: Page) -> Fields | None:
    """`text [Score]`, with scores such as `1.00 / 2`."""
    score = r"^(-*[\d.,]*) ?/ ?[\d.,]+$"
    fields = _form(page, r"(?P<question>.+?) ?\[(?P<kind>[^\[\]]+)\]", score)
    return fields and fields | {
        "total": [j for j in page.having("") if j < min(fields["response"]) and page.mostly(j, score)]
    }


def _microsoft(page: Page) -> Fields | None:
    """`Points - text` or `Puntos: text`, after six columns that start with a number and two times."""
    fields = _form(
        page, r"(?P<kind>[^-–:：]{1,25}?)(?: [-–] | ?: |：)(?P<question>.+)", r"(?i)^(-?\d[\d.,]*|true|false)$"
    )
    if not fields:
        return None
    page.assign(page.having("id"), "other")  # it numbers the responses, not the students
    return fields | ({"email": [3], "name": [4], "total": [5]} if page.roles[1:3] == ["time", "time"] else {})


GOOGLE_FORMS = Layout("Google Forms export", _google)
MICROSOFT_FORMS = Layout("Microsoft Forms export", _microsoft)
