"""Rows that are not students: a key, full marks, topics, and figures on the class."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from helpers.data.advice import option
from helpers.data.quiz import words
from helpers.data.quiz.page import Page
from helpers.data.quiz.values import NO_MARK, not_given

TOP, FOOT = 3, 8  # such rows are looked for among this many at each end


def _named(page: Page, names: list[str]) -> np.ndarray:
    wanted = {name.strip().casefold() for name in names}
    return page.test([0, 1][: len(page.header)], lambda text: text.casefold() in wanted).any(axis=1)


def _labelled(page: Page, is_label: Callable[[str], object]) -> np.ndarray:
    """Rows that have a label where a name would be, and no name beside it."""
    names = page.having(*words.IDENTITY)
    found = page.test(sorted({0, *names}), lambda text: not text.isdigit() and is_label(text)).any(axis=1)
    for i in np.flatnonzero(found):
        found[i] = all(is_label(t) or not_given(t) or not any(map(str.isalpha, t)) for t in page.rows[i, names])
    return found & ~_named(page, page.given.include)


def _set_aside_summaries(page: Page, which: np.ndarray) -> None:
    page.summaries |= dict(zip(page.numbers[which], page.rows[which], strict=True))
    page.set_aside(which, "of averages or totals")


def drop_labelled_rows(page: Page) -> None:
    """Those that their words give away, in any layout."""
    page.set_aside((page.rows[:, :3] == page.header[:3]).all(axis=1), "repeating the header")
    page.set_aside(_named(page, [name for name in page.given.ignore if not page.headed(name)]), "as asked")
    summary = _labelled(page, lambda text: words.SUMMARY_ROW.fullmatch(words.plain(text)))
    names = np.flatnonzero(summary)[np.isin(page.rows[summary], ("Sum", "Mean")).any(axis=1)]
    summary[names] = len(names) <= 2 and names >= len(summary) - 4  # anywhere else, these are people
    _set_aside_summaries(page, summary)


def drop_bare_rows(page: Page, long: bool) -> None:
    """In an export, an average has its label and none of a student's details: no status, dates or address."""
    if long:
        return page.set_aside((page.rows != "").sum(axis=1) == 1, "with only one cell filled")
    details = page.test(page.having(*{*page.roles} - {"used", "total"}), lambda text: not not_given(text)).sum(axis=1)
    _set_aside_summaries(page, (details <= 1) & (np.median(details) >= 4))


def take_rows(page: Page) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Remove a mark book's rows of topics, and remove and return its key and its full marks."""
    page.set_aside(_labelled(page, lambda text: words.TOPIC_ROW.fullmatch(words.plain(text))), "of topics")
    value, kind = page.marks(page.rows[:, page.having(*{*page.roles} - {*words.IDENTITY})])
    at_edge = np.ones(len(page.rows), dtype=bool)
    at_edge[TOP:-4] = False
    key = _labelled(
        page, lambda text: words.role(text)[0] == "key" or text.casefold() == page.given.key.casefold() != ""
    )
    key &= at_edge | (2 * (kind == NO_MARK).sum(axis=1) > kind.shape[1])  # among the marks, Key is a name
    full = _labelled(page, lambda text: words.role(text)[0] in ("out_of", "mark")) & at_edge
    for i in np.flatnonzero(full):  # and so are Max and Mark, unless nearly nobody beats them
        others = np.fmax.reduce(value[~full & ~key], initial=0)
        full[i] = (value[i] > 0).any() and not (value[i] == 0).any() and (value[i] < others).mean() <= 0.2
    taken = []
    for which, what in ((key, "the key"), (full, "full marks")):
        taken.append(page.rows[which][0] if which.any() else None)
        if which.any():
            page.notes.append(f"Row {page.numbers[which][0]} holds {what}.")
    if (key | full).all():
        raise ValueError("it holds no students.")
    page.rows, page.numbers = page.rows[~key & ~full], page.numbers[~key & ~full]
    return taken[0], taken[1]


def _unlike_the_names(page: Page) -> np.ndarray:
    """Rows whose label is not written as nearly all the others are: one word among full names, say, or no id."""
    columns = page.having(*words.IDENTITY) or [0]
    ends = np.unique(np.r_[: min(len(page.rows), 100), max(len(page.rows) - FOOT, 0) : len(page.rows)])
    shapes = [tuple((bool(t), " " in t, t[-1:].isdigit()) for t in page.rows[i, columns]) for i in ends]
    usual, count = Counter(shapes).most_common(1)[0]
    odd = np.zeros(len(page.rows), dtype=bool)
    odd[ends] = [shape != usual and count >= 0.7 * len(ends) for shape in shapes]
    return odd


def drop_unlabelled_rows(page: Page, columns: list[int]) -> np.ndarray | None:
    """Drop the first and last rows that, whatever their label, do not hold a student's marks. Returns any full marks."""
    advice = f" If that is a student, give the name to {option('include')}."
    cells, n = page.rows[:, columns], len(page.rows)
    value, kind = page.marks(cells)
    odd, free = _unlike_the_names(page), ~_named(page, page.given.include)
    edge = free & ((np.arange(n) < TOP) | (np.arange(n) >= n - FOOT))
    one_word = (
        (kind == NO_MARK).any(axis=1) & (kind[:, 0] == NO_MARK) & ((cells == cells[:, :1]) | (cells == "")).all(1)
    )
    words_only = edge & ((kind == NO_MARK).mean(axis=1) > 0.5) & np.isnan(value).all(axis=1) & (odd | ~one_word)
    page.rows[np.ix_(one_word & ~words_only, columns)] = ""  # such as “ill” throughout

    summary, extreme = np.zeros((2, n), dtype=bool)
    usual = np.unique(value[TOP:-4])
    usual = usual[~np.isnan(usual)] if n >= TOP + 8 else usual[:0]
    for i in np.flatnonzero(edge & ~np.isnan(value).all(axis=1)):
        others = value[TOP:] if i < TOP else value[:i][~summary[:i]]
        if len(others) < 4:
            continue
        filled, sums, counts = ~np.isnan(value[i]), np.nansum(others, 0), np.maximum((~np.isnan(others)).sum(0), 1)
        figures = (sums, sums / counts, sums / len(others), 100 * sums / counts, counts)
        fits = np.any([np.isclose(value[i], figure, rtol=0.02, atol=0.051) for figure in figures], axis=0)
        if 0 < len(usual) <= 3:  # among plain marks, any other kind of figure stands out
            fits |= (value[i] % 0.5 > 0) | (value[i] > 2 * max(usual[-1], 1))
        summary[i] = (fits & ~(others == value[i]).any(axis=0)).sum() >= max(2, 0.6 * filled.sum())
        ends = (np.fmax.reduce(others), np.fmin.reduce(others), np.ma.median(np.ma.masked_invalid(others), axis=0))
        extreme[i] = filled.all() and i >= TOP and any((value[i] == figure).all() for figure in ends)
    # The highest marks are also a perfect paper, so more must speak for it: an odd label, or a summary just above.
    foot = np.logical_and.accumulate((summary | extreme)[::-1])[::-1]
    last_student = page.numbers[~foot].max(initial=0)
    first_summary = min([at for at in [*page.summaries, *page.numbers[summary]] if at > last_student], default=np.inf)
    summary |= foot & (odd | (page.numbers > first_summary))
    highest = np.fmax.reduce(value[~summary], initial=0)
    full = edge & odd & (np.arange(n) < TOP) & (value >= highest).all(axis=1) & (highest > 0).all()
    full_marks = page.rows[full][0] if full.any() else None
    page.summaries |= dict(zip(page.numbers[summary & ~full], page.rows[summary & ~full], strict=True))
    kinds = np.select([words_only, full, summary], ["of words", "of full marks", "of averages or totals"], "")
    for why in dict.fromkeys(kinds[kinds != ""]):
        page.set_aside(kinds == why, why, advice)
        kinds = kinds[kinds != why]
    return full_marks
