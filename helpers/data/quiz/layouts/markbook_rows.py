"""A mark book's rows that are not students: topics, a key, full marks, and figures on the class."""

import re
from collections import Counter

import numpy as np

from helpers.data.advice import option
from helpers.data.quiz import words
from helpers.data.quiz.page import Page
from helpers.data.quiz.values import NO_MARK

_TOP, _FOOT = 3, 8  # such rows are looked for among this many at each end
_REMARK = re.compile(r"[^\w\s,.'’()@-]|(\S+ ){5}")  # not in a name or an id
_TOPICS = re.compile("(topic|skill|standard|strand|objective|concept|question( type| text)?|thema|tema|theme)s?")


def _first(page: Page, which: np.ndarray) -> dict[int, str]:
    """The filled cells of the first of these rows."""
    return {j: text for row in page.rows[which][:1] for j, text in enumerate(row) if text}


def take_key_and_full_marks(page: Page) -> tuple[dict[int, str], dict[int, str]]:
    """Remove the rows that are labelled as such, and return their cells by column."""
    page.set_aside(page.labelled(lambda text: _TOPICS.fullmatch(words.plain(text))), "of topics")
    value, kind = page.marks(page.rows[:, [j for j, role in enumerate(page.roles) if role not in words.IDENTITY]])
    at_edge = np.ones(len(page.rows), dtype=bool)
    at_edge[_TOP:-4] = False
    key = page.labelled(lambda text: words.role(text)[0] == "key") & (at_edge | ((kind == NO_MARK).mean(axis=1) > 0.5))
    key |= page.named([page.given.key] * (page.key is None))
    full = page.labelled(lambda text: words.role(text)[0] in ("out_of", "mark")) & at_edge
    beaten = (value < np.fmax.reduce(value[~full & ~key], initial=0)).mean(axis=1) > 0.2
    full &= (value > 0).any(axis=1) & ~(value == 0).any(axis=1) & ~beaten  # else Max or Mark is a student
    found = _first(page, key), _first(page, full)
    for j in page.having("total"):
        page.header[j] += f" /{found[1][j]}" if j in found[1] else ""
    page.set_aside(key, "holding the key")
    page.set_aside(full[~key], "of full marks")
    return found


def _oddly_labelled(page: Page) -> np.ndarray:
    """Rows whose label is not written as most others are: one word among full names, say, or with no id."""
    labels = page.rows[:, page.having(*words.IDENTITY) or [0]]
    shapes = [tuple((bool(text), " " in text, text[-1:].isdigit()) for text in row) for row in labels]
    usual, count = Counter(shapes).most_common(1)[0]
    return np.array([shape != usual for shape in shapes]) & (count >= 0.7 * len(shapes))


def _is_figure(row: np.ndarray, others: np.ndarray, usual: np.ndarray) -> bool:
    """Whether most of a row's cells are no student's marks, but sums or means of the other rows."""
    sums, counts = np.nansum(others, axis=0), np.maximum((~np.isnan(others)).sum(axis=0), 1)
    figures = (sums, counts, sums / counts, sums / len(others), 100 * sums / counts)
    fits = np.any([np.isclose(row, figure, rtol=0.02, atol=0.051) for figure in figures], axis=0)
    if 0 < len(usual) <= 3:  # among plain marks, any other kind of figure stands out
        fits |= (row % 0.5 > 0) | (row > 2 * max(usual[-1], 1))
    return (fits & ~(others == row).any(axis=0)).sum() >= max(2, 0.6 * (~np.isnan(row)).sum())


def _summaries(page: Page, value: np.ndarray, edge: np.ndarray, odd: np.ndarray) -> np.ndarray:
    """The highest marks are also a perfect paper, so more must speak for that: an odd label, or a mean just above."""
    figure, extreme = np.zeros((2, len(value)), dtype=bool)
    usual = np.unique(value[_TOP:-4][value[_TOP:-4] >= 0] if len(value) >= _TOP + _FOOT else [])
    for i in np.flatnonzero(edge):
        if len(others := value[_TOP:] if i < _TOP else value[:i][~figure[:i]]) >= 4:
            figure[i] = _is_figure(value[i], others, usual)
            ends = np.fmax.reduce(others), np.fmin.reduce(others), np.ma.median(np.ma.masked_invalid(others), axis=0)
            extreme[i] = any(np.array_equal(value[i], end) for end in ends)
    foot = np.logical_and.accumulate((figure | extreme)[::-1])[::-1]
    below = [at for at in [*page.summaries, *page.numbers[figure]] if at > page.numbers[~foot].max(initial=0)]
    return figure | (foot & (odd | (page.numbers > min(below, default=np.inf))))


def take_unlabelled_rows(page: Page, columns: list[int]) -> dict[int, str]:
    """Remove the first and last rows that, in any language, hold no student's marks. Returns any full marks."""
    cells, place = page.rows[:, columns], np.arange(len(page.rows))
    (value, kind), odd = page.marks(cells), _oddly_labelled(page)
    edge = ((place < _TOP) | (place >= len(place) - _FOOT)) & ~page.named(page.given.include)
    one_word = (kind[:, 0] == NO_MARK) & ((cells == cells[:, :1]) | (cells == "")).all(axis=1)
    in_words = edge & ((kind == NO_MARK).mean(axis=1) > 0.5) & np.isnan(value).all(axis=1) & (odd | ~one_word)
    in_words |= edge & odd & (cells == "").all(axis=1) & (page.count([0], _REMARK.search) > 0)
    page.rows[np.ix_(one_word & ~in_words, columns)] = ""  # a student who was “ill” throughout
    summary = _summaries(page, value, edge, odd)
    highest = np.fmax.reduce(value[~summary], initial=0)
    full = edge & odd & (place < _TOP) & (value >= highest).all(axis=1) & (value > 0).all(axis=1)
    found, advice = _first(page, full), f" If that is a student, give the name to {option('include')}."
    page.set_aside(in_words, "of words", advice)
    page.set_aside(full[~in_words], "of full marks", advice)
    page.set_aside(summary[~in_words & ~full], page.SUMMARY, advice)
    return found
