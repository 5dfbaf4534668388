"""A mark book's rows that are not students: topics, a key, full marks, and figures on the class."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from helpers.data.advice import option, shown
from helpers.data.quiz import words
from helpers.data.quiz.page import Page, mostly
from helpers.data.quiz.values import NO_MARK, SHARE, canonical
from helpers.data.sheet import per_value

_TOP, _FOOT = 3, 8  # most such rows are looked for among this many at each end
TOPICS = re.compile("(topic|skill|standard|strand|objective|concept|q|question( type| text)?|thema|tema|theme)s?")
_KEY = re.compile(
    r"((the|answers?|key|correct\w*|right|model|options?|mark scheme|solu[tczç]\w+|losung\w*|richtige?|antwort\w*|clave"
    r"|chiave|res?p[uo]\w+|bonnes?|corrige|gabarito|正解|答案|정답) ?)+( [a-d1-4])?"
)
_FULL_MARKS = re.compile(
    r"((max(im(um|al\w*|[oa]))?|massim\w+|total|full|possible|available|highest|perfect score|marks|points?|pts"
    r"|score|out of|worth|weight|value|valor|pun[kt]\w+|erreichbare?|pontos|bareme|満点|满分|配点|配分) ?)+"
)
_NOT_A_NAME = re.compile(r"[\d%:?]| [a-z]\S*$|^[A-Z]+$")
_REMARK = re.compile(r"[^\w\s,.'’()@-]|(\S+ ){5}")  # not in a name or an id
_IF_A_STUDENT = " If that is a student, give the name to {}."


def _filled(row: np.ndarray) -> dict[int, str]:
    return {j: text for j, text in enumerate(row) if text}


def _says(page: Page, label: re.Pattern[str]) -> np.ndarray:
    return page.labelled(lambda text: label.fullmatch(words.plain(text)))


def _label_shapes(page: Page) -> tuple[np.ndarray, np.ndarray]:
    """Rows whose label is written as few are, such as one word among full names; and those as no inner row's is."""
    labels = page.rows[:, page.having(*words.NAMES) or page.having(*words.IDS) or [0]]
    shapes = [tuple((bool(t), " " in t, bool(_NOT_A_NAME.search(t))) for t in row) for row in labels]
    counts, inner = Counter(shapes), set(shapes[_TOP:-_FOOT])
    rare = np.array([counts[shape] < len(shapes) / 3 for shape in shapes])
    return rare, rare & [shape not in inner for shape in shapes]


def take_key(page: Page) -> dict[int, str]:
    """Remove the rows of topics and the key, and return the key's cells by column."""
    page.set_aside(_says(page, TOPICS) & (np.arange(len(page.rows)) <= _TOP), "of topics")
    key, in_words = _says(page, _KEY), np.zeros(len(page.rows), dtype=bool)
    in_words[key] = (page.marks(page.rows[key])[1] == NO_MARK).mean(axis=1) > 0.5
    key &= bool(page.having(*words.IDENTITY)) or not page.mostly(0, "(?i)correct|right|wrong")  # marks, with no names
    key[_TOP:-4] &= in_words[_TOP:-4]  # among the marks, Key is a name
    key |= page.named([page.given.key] * (page.key is None))
    keys = [_filled(row) for row in page.rows[key] if row[2:].any()]
    if page.key is None and len({tuple(map(canonical, row[2:])) for row in page.rows[key & in_words]}) > 1:
        raise ValueError(
            f"it has keys that differ{page.places(key)}. Put each version's key and students on a sheet of their own, "
            f"and choose one with {option('sheet')}."
        )
    page.set_aside(key, "holding the key")
    return keys[0] if keys else {}


def _tops(value: np.ndarray, students: np.ndarray) -> np.ndarray:
    """Which rows nearly no student beats, though not by as much as a sum would."""
    highest = np.fmax.reduce(students, initial=0)
    beaten, far_above = (value < highest).mean(axis=1) > 0.2, (value > 3 * highest + 2).mean(axis=1) > 0.5
    return (value > 0).any(axis=1) & ~(value == 0).any(axis=1) & ~beaten & ~far_above


def maxima_are_stated(page: Page, columns: list[int]) -> bool:
    return bool(page.given.full_marks) or mostly(columns, lambda j: words.title_and_worth(page.header[j])[1])


def take_full_marks(page: Page, columns: list[int]) -> dict[int, str]:
    """Remove a row that is labelled as full marks, and return its cells. Max is also a name."""
    value, labelled = page.marks(page.rows[:, columns])[0], _says(page, _FULL_MARKS)
    labelled[_TOP:-_FOOT] = False
    full = labelled & _tops(value, value[~labelled])
    is_name = full & ~_label_shapes(page)[0] & (page.count([0], re.compile(r"Max|Massimo|Maxim[oa]").fullmatch) > 0)
    if is_name[[0, -1]].any() and not (full & ~is_name).any() and not maxima_are_stated(page, columns):
        _ask(page, is_name, "full marks")
    full &= ~is_name
    rows = [*page.rows[full]]
    for row in page.summaries.values():  # “Total marks” may head the maxima, and not the sums
        stated = page.marks(row[None, columns])[0]
        if _FULL_MARKS.fullmatch(words.plain(" ".join(row[: columns[0]]))) and _tops(stated, value[~full])[0]:
            rows += [row] * (not np.allclose(stated, np.nansum(value[~full], axis=0)))
    page.set_aside(full, "of full marks")
    return _filled(rows[0]) if rows else {}


def _ask(page: Page, which: np.ndarray, what: str, may_be_key: bool = False) -> None:
    number, row = page.numbers[which][0], page.rows[which][0]
    label = shown(next((text for text in row[:2] if text and not text.isdigit()), row[0]))
    advice = f"For a student, give {option('include', label)}. To leave it out, give {option('ignore', label)}."
    advice += f" If it is the key, give {option('key', label)}." if may_be_key else ""
    raise ValueError(f"row {number} may be a student, or hold {what}. {advice}")


def _unlike_students(page: Page, columns: list[int], keyed: bool) -> np.ndarray:
    """Rows that are mostly written otherwise than their columns, or lie far above them, or between their steps."""
    cells = page.rows[:, columns]
    value, kind = page.marks(cells)
    form, given = per_value(lambda text: text.endswith("%"), cells, int) + 2 * (kind == NO_MARK), ~np.isnan(value)
    given |= kind == NO_MARK
    unlike = np.any([(form == k) & ((given & (form == k)).sum(0) < 0.2 * given.sum(0)) for k in range(3)], axis=0)
    if not keyed:
        between = np.nan_to_num(value) % 0.5 > 0
        unlike |= value > 4 * np.quantile(np.nan_to_num(value), 0.7, axis=0) + 4
        unlike |= between & (between.any(axis=1).mean() <= 0.25)
    return (unlike & given).sum(axis=1) >= np.maximum(2, (0.9 if keyed else 0.5) * given.sum(axis=1))


def _blank_absences(page: Page, columns: list[int], among: np.ndarray, keyed: bool) -> None:
    """A word or a code that fills a student's row and stands nowhere else, such as “ill” or 99, is no answer."""
    cells = page.rows[:, columns]
    uniform = ((cells == cells[:, :1]) | (cells == "")).all(axis=1)
    usual = {*pd.unique(cells[~uniform].ravel())}
    word = re.compile(r"-?99+|\D{3,}" if keyed else r"-?99+|[^\W\d]+\.?")
    telling = page.count(columns[:1], lambda text: text not in usual and word.fullmatch(text)) > 0
    telling &= keyed | (page.marks(cells[:, 0])[1] != SHARE)
    page.rows[np.ix_(uniform & telling & among & ~uniform.all(), columns)] = ""


def _statistics(row: np.ndarray, rest: np.ndarray, fewest: int) -> tuple[bool, bool]:
    """Whether a row is the sums or means of the `rest`; and whether it is their highest, lowest or middle marks.

    A student may be near the mean on a question or two, so it takes the `fewest` cells.
    """
    sums, counts = np.nansum(rest, axis=0), (~np.isnan(rest)).sum(axis=0)
    means, middle = sums / np.maximum(counts, 1), np.ma.median(np.ma.masked_invalid(rest[:500]), axis=0)
    figures = np.array([sums, counts, means, sums / len(rest), 100 * means])
    near = np.isclose(row, figures, rtol=0.02, atol=0.051).any(axis=0) & ~(rest == row).any(axis=0)
    ends = np.fmax.reduce(rest), np.fmin.reduce(rest), middle, means.round()
    return near.sum() >= max(fewest, 0.6 * (row >= 0).sum()), any(np.array_equal(row, end) for end in ends)


def _summaries(page: Page, value: np.ndarray, known: np.ndarray, edge: np.ndarray, odd: np.ndarray) -> np.ndarray:
    """The `known` rows, and others of figures. The highest marks are also a perfect paper, so need a mean nearby."""
    figure, extreme, place = known.copy(), np.zeros_like(known), np.arange(len(value))
    for i in np.flatnonzero(edge & ~known):
        if len(rest := value[~figure & ~odd & ((place < i) | ((place > i) & (i < _TOP)))]) >= 3:
            figure[i], extreme[i] = _statistics(value[i], rest, fewest=2 if odd[i] else 4)
    foot = np.logical_and.accumulate((figure | extreme | odd)[::-1])[::-1]
    means = [at for at in [*page.summaries, *page.numbers[figure]] if at > page.numbers[~foot].max(initial=0)]
    return figure | (foot & extreme & ((page.numbers > min(means)) | odd) if means else False)


def _edges(page: Page) -> np.ndarray:
    place = np.arange(len(page.rows))
    return ((place < _TOP) | (place >= len(place) - _FOOT)) & ~page.named(page.given.include)


def drop_figures(page: Page, columns: list[int], keyed: bool) -> None:
    """Remove the rows that, under any label, hold figures on the class or a remark. Ask where the label is a name."""
    edge, (rare, odd) = _edges(page), _label_shapes(page)
    _blank_absences(page, columns, ~odd, keyed)
    cells, unlike = page.rows[:, columns], _unlike_students(page, columns, keyed) & ~page.named(page.given.include)
    value = page.marks(cells)[0]
    remark = edge & odd & (cells == "").all(axis=1) & (page.count([0], _REMARK.search) > 0)
    template = rare & (page.count(page.having(*words.IDENTITY), bool) == 0) & (value == 0).all(axis=1)
    aside = (unlike & rare) | remark | template | (edge & odd & page.named(["Min", "Mode"]))
    if not keyed:
        aside = _summaries(page, value, aside, edge, odd)
    elif isinstance(page.key, list):  # the file's own copy of the key
        for i in np.flatnonzero(edge & odd):
            aside[i] |= [*map(canonical, cells[i])] == [*map(canonical, page.key)]
    if (unclear := edge & unlike & ~aside).any():
        _ask(page, unclear, "figures on the class")
    page.set_aside(aside, page.SUMMARY, _IF_A_STUDENT.format(option("include")))


def take_unlabelled_maxima(page: Page, columns: list[int]) -> dict[int, str]:
    """A first or last row with an odd label may be a student's all the same, so its marks must be unusual too."""
    if not (odd := _label_shapes(page)[1]).any():
        return {}
    value = page.marks(page.rows[:, columns])[0]
    top, foot = np.logical_and.accumulate(odd), np.logical_and.accumulate(odd[::-1])[::-1]
    outer, students = _edges(page) & (top | foot) & (page.count(columns, bool) > 0), value[~odd]
    above = (value > np.fmax.reduce(students, initial=0)).any(axis=1)
    full = outer & (above | top) & (value >= np.fmax.reduce(students, initial=0.01)).all(axis=1) & (students > 1).any()
    true_or_false = top & (page.count(columns, str.isalpha) == len(columns))
    if (unclear := outer & ~full & (above | true_or_false)).any():
        _ask(page, unclear, "something else", may_be_key=top[unclear][0])
    if (outer & ~full).any():
        read = f"Read as students, though labelled unlike the others{page.places(outer & ~full)}"
        page.notes.append(f"{read}. To leave one out, give the label to {option('ignore')}.")
    found = _filled(page.rows[full][0]) if full.any() else {}
    page.set_aside(full, "of full marks", _IF_A_STUDENT.format(option("include")))
    return found
