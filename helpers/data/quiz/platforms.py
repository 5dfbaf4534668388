"""One declaration for each quiz program's export. docs/quiz-files.md says what each rests on.

Each is known by the shape of its headings and cells rather than by their words, which follow the teacher's language.
"""

import html
import re
from collections import defaultdict
from collections.abc import Callable
from os.path import commonprefix

import numpy as np
import pandas as pd

from helpers.data.advice import quoted
from helpers.data.quiz import words
from helpers.data.quiz.layout import Fields, Layout, categories, each
from helpers.data.quiz.page import Page
from helpers.data.quiz.quiz import counted
from helpers.data.quiz.values import BLANK, NO_MARK, as_mark
from helpers.data.sheet import distinct

AMOUNT = r"\d+(?:[.,]\d+)?"


def _blocks(page: Page) -> tuple[list[str], dict[str, list[int]]]:
    """Headings that differ only in a question's number: the numbers, and the columns of each `Answer #`."""
    found = defaultdict[str, dict[str, int]](dict)
    for j, match in page.matching(rf"(?i)(\D*)({words.NUMBER})(\D*)").items():
        found[f"{match[1]}#{match[3]}".casefold().replace(" ", "")][match[2]] = j
    numbers = list(max(found.values(), key=len, default={}))
    whole = {stem: [at[n] for n in numbers] for stem, at in found.items() if at.keys() == set(numbers)}
    return numbers, whole if len(numbers) > 1 else {}


def _is_common(page: Page, columns: int) -> bool:
    """A plain table may have a heading or two of some platform's shape by chance."""
    return columns >= max(1, len(page.having("")) / 4)


def _without_html(text: str) -> str:
    bare = re.sub("<[^<>]*>", " ", text) if re.match(r"<(p|div|span)\b.*</", text) else text
    return " ".join(html.unescape(bare).split()) or text


def _by_text(table: pd.DataFrame, sitting: pd.Series) -> pd.DataFrame:
    """Where the order may be random, a question is its text. Two with one text in one sitting are two questions."""
    text = np.where(table["question"] == "", each(table["number"], "Q{}".format), table["question"])
    nth = table.groupby([sitting, text]).cumcount()
    codes, pairs = pd.MultiIndex.from_arrays([text, nth]).factorize()
    labels = np.array(distinct([_without_html(text) for text, _ in pairs]), dtype=object)
    return table.assign(question=categories(labels[codes]), response=categories(each(table["response"], _without_html)))


def _sittings(table: pd.DataFrame, page: Page) -> pd.Series:
    """In a table with a row for each answer, a number for each student's attempt."""
    who = pd.DataFrame(page.rows[table["row"]][:, page.having(*words.IDENTITY, "attempt")], index=table.index)
    return who.assign(all=0).groupby([*who.columns, "all"]).ngroup()


def _digits(field: pd.Series) -> pd.Categorical:
    return categories(each(field, lambda text: (re.findall(r"\d+", text) or [""])[0]))


# ---------------------------------------------------------------- Moodle


def _moodle(page: Page) -> Fields | None:
    """Both reports have two columns of names, times, and `Grade/10.00`."""
    grade = list(page.matching(rf"\D*[^\s\d]/ ?{AMOUNT}"))
    return {"last name": [0], "first name": [1], "total": grade[:1]} if grade and page.having("time") else None


def _moodle_grades(page: Page) -> Fields | None:
    """`Q. 6(a) /2.00`, where the number is free text."""
    if not (found := page.matching(rf"(.+) /({AMOUNT})")) or not (people := _moodle(page)):
        return None
    labels = [match[1] for match in found.values()]
    word = re.split(r"\d", commonprefix(labels))[0]
    number, out_of = [label.removeprefix(word) for label in labels], [match[2] for match in found.values()]
    return people | {"question": distinct(labels), "number": number, "mark": list(found), "out_of": out_of}


def _moodle_responses(page: Page) -> Fields | None:
    """`Question 1`, `Response 1` and `Right answer 1`, of which the first and the last may be left out."""
    numbers, blocks = _blocks(page)
    if not 1 <= len(blocks) <= 3 or not (people := _moodle(page)) or page.matching(rf".+ /{AMOUNT}"):
        return None
    columns = list(blocks.values())
    if len(blocks) == 1 and not (page.marks(page.rows[:300, columns[0]])[1] == NO_MARK).any():
        return None
    has_key = len(blocks) > 1 and (page.rows[:300, columns[-1]] == page.rows[:300, columns[-2]]).mean() > 0.05
    names = ("key", "response", "version")[not has_key :]
    fields = dict(zip(names, columns[::-1], strict=False))
    return people | fields | {"question": [f"Q. {n}" for n in numbers], "number": numbers}


def _moodle_conventions(table: pd.DataFrame, page: Page) -> pd.DataFrame:
    """An attempt that was never finished has no grade. A phrase, such as `Requires grading`, stands for no mark."""
    unfinished = page.test(page.having("total"), lambda text: text == "-").any(axis=1)
    unfinished |= page.test(page.having("status"), lambda text: words.plain(text) in words.UNFINISHED).any(axis=1)
    if unfinished.any():
        page.notes.append(
            f"Set aside, as never finished: {unfinished.sum():,} of the attempts{page.places(unfinished)}."
        )
    phrase = each(table["mark"], lambda text: as_mark(text)[2] == NO_MARK and re.fullmatch(r"[^\d#]{3,}", text), bool)
    if phrase.any():
        page.notes.append(f"Read as awaiting marking: {quoted(table['mark'][phrase].unique())}.")
    text = categories(each(table["version"], lambda text: text.split(" : ")[0]))  # its options follow, shuffled
    table = table.assign(mark=categories(np.where(phrase, "ungraded", table["mark"])), version=text)
    return table[~unfinished[table["row"]]]


# ---------------------------------------------------------------- Canvas


def _canvas(page: Page) -> Fields | None:
    """`88101: text` over the responses, and beside it the points, headed by the full marks."""
    found, points = page.matching(r"(\d+):(?: (.*))?"), page.matching(AMOUNT)
    if not _is_common(page, len(found)) or 2 * len(points) < len(found):
        return None
    if not (sides := [side for side in (1, -1) if all(j + side in points for j in found)]):
        raise ValueError(
            "it looks like a Canvas export, but a question has lost its column of points. Export it again."
        )
    marks, after = [j + sides[0] for j in found], list(range(max(points) + 1, len(page.header)))
    ends: Fields = {"counted right": [after[0]] * len(found), "total": after[2:]} if len(after) == 3 else {}
    labels, out_of = distinct([match[2] or match[1] for match in found.values()]), [page.header[j] for j in marks]
    return ends | {"question": labels, "response": list(found), "mark": marks, "out_of": out_of}


def _canvas_conventions(table: pd.DataFrame, page: Page) -> pd.DataFrame:
    """Both cells are empty for a question that was not shown. An unmarked essay has 0, yet `n correct` counts it."""
    earned, written = each(table["mark"], lambda text: as_mark(text)[0] > 0, bool), table["response"] != ""
    unmarked = ((table["mark"] == "") & ~written).to_numpy(copy=True)
    if "counted right" in table:
        excess = each(table["counted right"], lambda text: as_mark(text)[0], float)
        excess -= np.bincount(table["row"], earned)[table["row"]]
        length = np.bincount(table["slot"], each(table["response"], len, int))
        for slot in sorted(np.flatnonzero(np.bincount(table["slot"], earned) == 0), key=lambda slot: -length[slot]):
            if (excess[(essays := (written & (table["slot"] == slot)).to_numpy())] >= 1).all():
                unmarked |= table["slot"] == slot
                excess -= np.bincount(table["row"], essays)[table["row"]]
    return table.assign(mark=categories(np.where(unmarked, "ungraded", table["mark"])))


def _canvas_new(page: Page) -> Fields | None:
    """Five columns for each question, of which only the third, its text, has a heading of its own."""
    header = [re.sub(r"\.\d+$", "", heading) for heading in page.header]  # pandas numbers repeated headings
    frames = [(*header[j : j + 2], *header[j + 3 : j + 5]) for j in range(len(header) - 4)]
    first = next((j for j in range(1, len(frames) - 5) if frames[j] == frames[j + 5] and len({*frames[j]}) == 4), 0)
    if not first or not page.mostly(first, r"^\d{3,}$") or not page.mostly(first + 3, r"^-?[\d.,]+$"):
        return None
    starts = [j for j in range(first, len(frames), 5) if frames[j] == frames[first]]
    fields = {name: [j + k for j in starts] for k, name in enumerate(["item", "type", "response", "mark", "graded"])}
    labels = distinct([_without_html(page.header[j + 2]) for j in starts])
    ends = {"total": [len(header) - 1]} if len(header) == starts[-1] + 10 else {}
    return {"question": labels, "attempt": [first - 1] * (first == 9)} | fields | ends


def _canvas_new_conventions(table: pd.DataFrame, page: Page) -> pd.DataFrame:
    """The status of a marked answer is the one that stands beside points."""
    graded = table["graded"][each(table["mark"], lambda text: as_mark(text)[0] > 0, bool)].unique()
    waiting = ~table["graded"].isin(graded) & ((table["response"] != "") | (table["mark"] == ""))
    waiting &= (table["graded"].isin(graded) & each(table["mark"], lambda text: as_mark(text)[0] == 0, bool)).any()
    response = categories(each(table["response"], _without_html))
    return table.assign(mark=categories(np.where(waiting, "ungraded", table["mark"])), response=response)


# ---------------------------------------------------------------- Blackboard and Brightspace

_BLACKBOARD = ("number", "question", "response", "out_of", "mark", "override")


def _blackboard_people(first: int) -> Fields:
    return {"student id": [0], "last name": [1], "first name": [2]} if first >= 3 else {}


def _blackboard_wide(page: Page) -> Fields | None:
    """Six numbered headings for each question, from `Question ID 1` to `Manual Score 1`."""
    columns = list(_blocks(page)[1].values())
    if len(columns) < 6 or not page.mostly(columns[0][0], r"\d$") or not page.mostly(columns[3][0], f"^{AMOUNT}$"):
        return None
    page.assign([j for more in columns[6:] for j in more], "other")
    return _blackboard_people(columns[0][0]) | dict(zip(_BLACKBOARD, columns, strict=False))


def _blackboard_long(page: Page) -> Fields | None:
    """The same six once. Under the heading `Question ID` stand `Question ID 1` and so on."""
    for j, heading in enumerate(page.header[:-5]):
        if page.mostly(j, rf"(?i)^(?=\D)(question id|{re.escape(heading)}) \d+$") and page.mostly(j + 3, f"^{AMOUNT}$"):
            return _blackboard_people(j) | {name: [j + k] for k, name in enumerate(_BLACKBOARD)}
    return None


def _blackboard_conventions(table: pd.DataFrame, page: Page) -> pd.DataFrame:
    """`<Unanswered>`, in any language, is a skip. A position that comes again starts a student's next attempt."""
    table = table[(table["number"] != "") | (table["question"] != "")]
    skip = each(table["response"], lambda text: re.fullmatch(r"<[^<>=/]{7,30}>", text), bool)
    table = table.assign(number=_digits(table["number"]), response=categories(np.where(skip, "", table["response"])))
    who = _sittings(table, page)
    again = table.groupby([who, "number"]).cumcount()
    return _by_text(table, table["row"] if table["slot"].any() else table.groupby([who, again]).ngroup())


def _brightspace(page: Page) -> Fields | None:
    """Ten columns, from `Q #` to `Out Of`. The fifth asks `Bonus?`, and the options follow a row each."""
    for j in page.matching(r".+\?"):
        if 4 <= j < len(page.header) - 5 and all(page.mostly(j + k, f"^-?{AMOUNT}$") for k in (-4, 4, 5)):
            if len({*page.sample(j)}) <= 2 and not page.mostly(j - 3, r"^[\d.,]+$") and not page.mostly(j, r"\d"):
                at = {"number": -4, "type": -3, "question": -1, "option": 2, "match": 3, "mark": 4, "out_of": 5}
                people = {"student id": [1], "first name": [2], "last name": [3]} if j == 12 else {}
                return people | {"attempt": [j - 8] * (j >= 8)} | {name: [j + k] for name, k in at.items()}
    return None


def _brightspace_conventions(table: pd.DataFrame, page: Page) -> pd.DataFrame:
    """Gather each answer's rows. `Answer Match` ticks an option or holds what was typed; else `Answer` is an essay."""
    sitting, match = _sittings(table, page), table["match"].astype(object)
    answer = table.groupby([sitting, "number", "question"], sort=False).ngroup()
    states = match[answer.duplicated(keep=False) & (match != "")].value_counts(normalize=True)
    no, yes = states.index[:2] if states[:2].sum() > 0.7 and len(states) > 1 else ("UnChecked", "Checked")
    no, yes = ("UnChecked", "Checked") if match.isin(["UnChecked", "Checked"]).any() else (no, yes)
    essay = ~(match != "").groupby(table["type"]).transform("any")
    given = pd.Series(np.where((match == yes) | essay, table["option"], match.where(match != no, "")), table.index)
    response = given[given != ""].groupby(answer).agg("; ".join).reindex(answer.unique(), fill_value="")
    first = ~answer.duplicated()
    return _by_text(table[first].assign(response=categories(response)), sitting[first])


# ---------------------------------------------------------------- Gradescope, ZipGrade and Kahoot


def _gradescope(page: Page) -> Fields | None:
    """`3.1: Forces (2.0 pts)`, after columns on the submission."""
    found = page.matching(rf"(?i)((\d[\d.]*)(?::.*)?) \(({AMOUNT}) pts\)")
    if not found or not page.matching(r"(?i)submission.*"):
        return None
    label, number, out_of = zip(*(match.groups() for match in found.values()), strict=True)
    return {"question": distinct(label), "number": number, "mark": list(found), "out_of": out_of}


_NUMBERED_COLUMNS = {"stu": "response", "prikey": "key", "earnedpt": "mark", "posspt": "out_of", "points": "mark"}


def _numbered_columns(page: Page) -> Fields | None:
    """Several columns for each question, as in `Stu1, PriKey1, Points1` or `Q1 answer, Q1 score`."""
    numbers, blocks = _blocks(page)
    fields: Fields = {}
    for stem, columns in blocks.items():
        word = re.sub(r"^(q|question)#|#", "", stem)
        fields.setdefault(_NUMBERED_COLUMNS.get(word) or words.role(word)[0], columns)
    fields = {name: fields[name] for name in ("response", "key", "mark", "out_of") if name in fields}
    if len(fields) < 2 or not fields.keys() & {"mark", "key"}:
        return None
    page.assign([j for columns in blocks.values() for j in columns if page.roles[j] != "ignored"], "other")
    versions = {"version": [j] * len(numbers) for j in page.matching("(?i)key ?version")}
    return {"question": [f"Q{n}" for n in numbers], "number": numbers} | fields | versions


def _zipgrade(page: Page) -> Fields | None:
    if not page.matching("(?i)stu1") or not (fields := _numbered_columns(page)):
        return None
    return fields | {"student id": list(page.matching("(?i)zipgrade ?id"))}


def _kahoot(page: Page) -> Fields | None:
    """The options, numbered; then the right ones, the time, the player, the answer, its status, and two 0/1 columns."""
    options = next(iter(_blocks(page)[1].values()), [0])
    binary = {j for j in range(options[-1] + 6, len(page.header)) if {*page.sample(j)} <= {"0", "1", "0.0", "1.0"}}
    if options[0] != 2 or len(options) not in (4, 6) or not (pairs := [j for j in binary if j + 1 in binary]):
        return None
    right = min(pairs)
    fields = {"number": 0, "question": 1, "response": right - 2, "mark": right, "wrong": right + 1}
    if page.mostly(1, r"^[\d.]*$") or page.mostly(right - 1, r"^[\d.]*$") or not page.mostly(0, r"^\d"):
        return None
    page.assign([j for j, role in enumerate(page.roles) if role != "ignored" and j != options[-1] + 3], "other")
    return {"name": [options[-1] + 3]} | {name: [j] for name, j in fields.items()}


def _kahoot_conventions(table: pd.DataFrame, page: Page) -> pd.DataFrame:
    """The game's points reward speed, so a right answer counts 1. A poll is neither right nor wrong."""
    right, wrong = (each(table[name], lambda text: as_mark(text)[0] == 1, bool) for name in ("mark", "wrong"))
    mark = categories(np.select([right, wrong, table["response"] == ""], ["right", "wrong", ""], "ungraded"))
    return _by_text(table.assign(mark=mark, number=_digits(table["number"])), _sittings(table, page))


# ---------------------------------------------------------------- Forms


def _form(page: Page, pattern: str, score: str) -> Fields | None:
    """Each question has a column of responses, and others that are named after it. One of those is its score."""
    places, kinds = defaultdict(list), defaultdict[str, dict[int, int]](dict)
    for j, heading in enumerate(page.header):
        places[heading.casefold()].append(j)
    named = page.matching(pattern)
    for j, match in named.items():
        if twins := places.get(match["question"].casefold()):  # questions may share a title
            kinds[match["kind"].casefold()][j] = min(twins, key=lambda twin: abs(twin - j))
    if not _is_common(page, sum(map(len, kinds.values()))):
        return None
    evidence = {kind: sum(page.mostly(j, score) for j in pairs) for kind, pairs in kinds.items()}
    if not evidence[kind := max(evidence, key=evidence.__getitem__)]:
        return None
    if lost := [j for j, match in named.items() if match["kind"].casefold() == kind and j not in kinds[kind]]:
        raise ValueError(f"{page.name(lost)} has no column of answers to go with it. Export the file again.")
    page.assign([j for pairs in kinds.values() for j in pairs if page.roles[j] != "ignored"], "used")

    def carries_points(j: int) -> bool:  # a question that asks for a name or a class does not
        marks = map(as_mark, set(page.rows[:, j]))
        return any(out_of > 0 or (kind != BLANK and (out_of != 0 or value > 0)) for value, out_of, kind in marks)

    pairs = {j: asked for j, asked in kinds[kind].items() if carries_points(j)}
    labels = distinct([page.header[j] for j in pairs.values()])
    return {"question": labels, "response": list(pairs.values()), "mark": list(pairs)}


def _google_forms(page: Page) -> Fields | None:
    """`text [Score]`, with scores such as `1.00 / 2`."""
    score = r"^(-*[\d.,]*) ?/ ?[\d.,]+$"
    if not (fields := _form(page, r"(?P<question>.+?) ?\[(?P<kind>[^\[\]]+)\]", score)):
        return None
    return fields | {"total": [j for j in page.having("")[:2] if page.mostly(j, score) and j not in fields["response"]]}


def _microsoft_forms(page: Page) -> Fields | None:
    """`Points - text` or `Puntos: text`."""
    named = r"(?P<kind>[^-–:：]{1,25}?)(?: [-–] | ?: |：)(?P<question>.+)"
    if not (fields := _form(page, named, r"(?i)^(-?\d[\d.,]*|true|false)$")):
        return None
    page.assign(page.having("id"), "other")  # it numbers the responses, not the students
    return fields | ({"email": [3], "name": [4], "total": [5]} if page.roles[1:3] == ["time", "time"] else {})


# ---------------------------------------------------------------- a row for each answer, under plain headings


def _answer_rows(page: Page) -> Fields | None:
    first = {role: page.having(role)[:1] for role in ("question", "mark", "override", "out_of", "response", "key")}
    if page.given.rows or not first["question"] or not first["mark"] + first["response"]:
        return None
    marked_here = bool(page.given.key or (first["key"] and not first["mark"]))
    if marked_here or (not first["mark"] and {*page.sample(first["response"][0])} <= {"0", "1"}):
        first |= {"response" if marked_here else "mark": first["response"] or first["mark"]}
        first["mark" if marked_here else "response"] = []
    return {name: found for name, found in (first | {"of quiz": page.having("quiz")[:1]}).items() if found}


def _headed(*headings: str) -> Callable[[Page], Fields | None]:
    """A table of answers whose headings include these."""
    return lambda page: (
        _answer_rows(page) if {*headings} <= {words.plain(h).replace(" ", "") for h in page.header} else None
    )


def _answer_conventions(table: pd.DataFrame, page: Page) -> pd.DataFrame:
    """A row may hold a student's total. Two quizzes may each have a Q1."""
    no_question = each(table["question"], lambda text: words.plain(text) in ("", "total", "average"), bool)
    if no_question.any():
        page.notes.append(f"Set aside: {counted(no_question.sum(), 'row')} with no question{page.places(no_question)}.")
        table = table[~no_question]
    if "of quiz" in table and table.groupby("question")["of quiz"].nunique().max() > 1:
        return table.assign(question=categories(table["of quiz"].astype(str) + ": " + table["question"].astype(str)))
    return table


def _assistments_conventions(table: pd.DataFrame, page: Page) -> pd.DataFrame:
    step = page.test(page.having("original"), lambda text: text == "0").any(axis=1)
    again = pd.DataFrame(page.rows[:, page.having("attempt", "student id")]).assign(q=table["question"]).duplicated()
    for which, why in ((step, "for a scaffolding step"), (again & ~step, "repeating an answer under another skill")):
        if which.any():
            page.notes.append(f"Set aside: {counted(which.sum(), 'row')} {why}.")
    return _answer_conventions(table, page).pipe(lambda table: table[~(step | again)[table["row"]].to_numpy()])


PLATFORMS = (
    Layout("Canvas student analysis", _canvas, _canvas_conventions, newest_first=True),
    Layout("Google Forms export", _google_forms),
    Layout("Microsoft Forms export", _microsoft_forms),
    Layout("Moodle grades report", _moodle_grades, _moodle_conventions),
    Layout("Gradescope scores", _gradescope),
    Layout("Canvas New Quizzes student analysis", _canvas_new, _canvas_new_conventions),
    Layout("Blackboard results by user", _blackboard_wide, _blackboard_conventions),
    Layout("Blackboard results by question and user", _blackboard_long, _blackboard_conventions, long=True),
    Layout("Brightspace attempt details", _brightspace, _brightspace_conventions, long=True),
    Layout("Kahoot report", _kahoot, _kahoot_conventions, long=True),
    Layout("ZipGrade export", _zipgrade),
    Layout("Moodle responses report", _moodle_responses, _moodle_conventions),
    Layout("wide table, with several columns for each question", _numbered_columns, plain=True),
)
ANSWER_TABLES = (
    Layout("ASSISTments file", _headed("orderid", "problemid"), _assistments_conventions, long=True, plain=True),
    Layout(
        "Eedi file", _headed("iscorrect", "correctanswer", "answervalue"), _answer_conventions, long=True, plain=True
    ),
    Layout("long table", _answer_rows, _answer_conventions, long=True, plain=True),
)
