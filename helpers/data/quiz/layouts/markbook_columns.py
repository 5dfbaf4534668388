"""Which of a mark book's columns are questions. No standard says, so go by how they are headed and by the total."""

import re
from collections import Counter
from math import nan

import numpy as np

from helpers.data.advice import option
from helpers.data.quiz import words
from helpers.data.quiz.page import Page, mostly
from helpers.data.quiz.values import NO_MARK, SHARE, as_mark

_FORMULA = re.compile(r"[=<>$^{@×÷√]|\d ?[+*x] ?\d|^[+-]|^\(?[a-z]\)?$")
_BONUS = re.compile(r"(?i)\b(bonus|extra credit|extension|challenge|zusatz|essay)")


def _small_marks(page: Page, j: int) -> bool:
    values = {as_mark(text)[0] for text in page.sample(j)} - {nan}
    return values <= {*np.arange(0, 5.5, 0.5)} and (0 in values or values == {1}) and not page.mostly(j, "%")


def styles_of(page: Page) -> dict[int, str]:
    """How each column that may be a question is headed: as a "question", in a "series", by a "sentence" or a "word"."""
    styles, titles = {}, [words.title_and_worth(heading)[0] for heading in page.header]
    repeats = Counter(pairs := words.series(titles))
    for j, (heading, role, pair) in enumerate(zip(page.header, page.roles, pairs, strict=True)):
        about = pair and words.role(titles[j].partition(pair[1])[2])[0] in ("other", "total")
        if role == "included" or (not role and _BONUS.search(heading)):
            styles[j] = "question"
        elif pair and about and (pair[0] or repeats[pair] > 1):
            continue  # Part 2 total, or Q1 comment beside Q1
        elif (pair and role in ("", "total")) or (not role and titles[j] != heading):
            styles[j] = "question" if pair and not pair[0] else "series"
        elif not role:
            styles[j] = "sentence" if "?" in heading or len(heading.split()) > 4 else "word"
        elif role in ("total", "mark", "question", "group") and _small_marks(page, j):
            styles[j] = "word"  # over small marks, “Mean” or “Sets” may be a topic
    return styles


def _headed_alike(styles: dict[int, str]) -> list[int]:
    """The columns that are headed as this table heads its questions. None are, if it heads them by topic."""
    questions, *others = ([j for j in styles if styles[j] == style] for style in ("question", "series", "sentence"))
    main = max(others, key=len)
    if len(questions) >= max(len(main), min(3, len(styles) / 2)):
        return questions
    return sorted(main + questions) if 2 * len(main) >= len(styles) else []


def answer_columns(page: Page, styles: dict[int, str], key_row: dict[int, str]) -> list[int]:
    """Those that the key speaks of."""
    alike = _headed_alike(styles)
    span = [j for j in styles if not alike or alike[0] <= j <= alike[-1]]
    if isinstance(page.key, list):
        return next((found for found in (alike, span, list(styles)) if len(found) == len(page.key)), alike or span)
    if page.key is not None:
        return [j for j in styles if j in alike or words.title_and_worth(page.header[j])[0].casefold() in page.key]
    return [j for j in styles if j in alike or (j in key_row and (j in span or not key_row[j].isdigit()))]


def _numeric_columns(page: Page, styles: dict[int, str]) -> list[int]:
    value, kind = page.marks(page.rows[:300])
    marks, text = (~np.isnan(value)).sum(axis=0), (kind == NO_MARK).sum(axis=0)
    answers = [j for j in styles if text[j] > max(marks[j], 1)]
    numeric = [j for j in styles if j not in answers and (marks[j] or styles[j] == "question")]
    if asked := [j for j in answers if styles[j] == "question" or len(answers) > max(2, len(numeric))]:
        raise ValueError(
            f"{page.name(asked)} may hold answers, and the file does not say which is right. Give the key, as in "
            f"{option('key', 'B,A,D')}, or the name of its row. {option('ignore')} leaves a column out."
        )
    return numeric


def _sums(page: Page, columns: list[int]) -> list[int]:
    """Totals under any heading: the sum of a run of neighbours, or a grade that rises in step with the sum of all."""
    value, numbered, found = (
        np.nan_to_num(page.marks(page.rows[:100])[0]),
        words.series([words.title_and_worth(h)[0] for h in page.header]),
        [],
    )
    for order in (columns, columns[::-1]):
        for k, j in enumerate(order):
            if (
                len(value) > 4 and value[:, j].max() > 1 and not numbered[j] and page.roles[j] != "included"
            ) or page.roles[j] == "total":
                runs = value[:, [i for i in order[:k][::-1] if i not in found]].cumsum(axis=1)[:, 1:]
                found += [j] * bool((np.isclose(runs, value[:, [j]], atol=0.02).mean(axis=0) >= 0.9).any())
    for j in [j for j in columns if not numbered[j] and page.roles[j] != "included" and len({*value[:, j]}) > 5]:
        rest = value[:, [i for i in columns if i != j]].sum(axis=1)
        found += [j] * bool(rest.std() and np.corrcoef(value[:, j], rest)[0, 1] > 0.99)
    return found


def _counted_in_total(page: Page, sure: list[int], doubtful: list[int]) -> list[int] | None:
    """Which of the doubtful columns a total includes, if one adds up for any choice of them."""
    for t in page.having("total", "mark"):
        value = page.marks(page.rows[:300])[0]
        value = np.nan_to_num(value[value[:, t] >= 0])
        rest = value[:, t] - value[:, sure].sum(axis=1)
        counts = np.linalg.lstsq(value[:, doubtful], rest)[0] > 0.5
        if len(rest) > 4 and np.isclose(value[:, doubtful] @ counts, rest, atol=0.02).mean() >= 0.9:
            return [j for j, counted in zip(doubtful, counts, strict=True) if counted]
    return None


def _like_the_rest(page: Page, columns: list[int]) -> tuple[list[int], list[int]]:
    """The columns on the usual scale, unlike an age; and those of them that are also headed and written as usual."""
    value, kind = page.marks(page.rows[:300, columns])
    top, low = np.fmax.reduce(value, initial=0), np.fmin.reduce(value, initial=np.inf)
    on_scale = (top <= max(5, 3 * np.median(top))) & ((low <= max(1, np.median(low))) | (top <= np.median(top)))
    in_words, acronym = (kind == SHARE).any(axis=0), np.array([page.header[j].isupper() for j in columns])
    rating = (low > np.median(low)) & (top > np.median(top))  # such as effort, from 1 to 4
    usual = on_scale & ~rating & (in_words == (in_words.mean() > 0.5)) & (~acronym | (acronym.mean() > 0.5))
    return np.compress(on_scale, columns).tolist(), np.compress(usual, columns).tolist()


def _fits_in(page: Page, j: int, alike: list[int], columns: list[int]) -> bool:
    """Whether a column stands between questions, is headed by a formula or a letter, or is one of five before Q6."""
    before = [k for k in columns if k < alike[0]]
    fills_gap = j in before and words.numbers_in([page.header[k] for k in alike])[0] == str(len(before) + 1)
    return alike[0] < j < alike[-1] or bool(_FORMULA.search(page.header[j])) or (fills_gap and len(before) > 1)


def mark_columns(page: Page, styles: dict[int, str], full_marks: dict[int, str]) -> list[int]:
    """A column that is not headed like the questions is one only if the total counts it, or it fits in among them."""
    columns = _numeric_columns(page, styles)
    page.assign(totals := _sums(page, columns), "total")
    if len(columns := [j for j in columns if j not in totals]) < 2:
        return columns
    alike, (on_scale, usual) = _headed_alike({j: styles[j] for j in columns}), _like_the_rest(page, columns)
    declared = [j for j in columns if styles[j] == "question" or as_mark(full_marks.get(j, ""))[0] > 0]
    sure = sorted({*declared, *(alike or usual)})
    if not (doubtful := [j for j in columns if j not in sure]):
        return sure
    if (counted := _counted_in_total(page, sure, doubtful)) is not None:
        return sorted(sure + counted)
    stems = {re.sub(words.NUMBER, "", words.title_and_worth(page.header[j])[0]) for j in alike}
    by_number = mostly([styles[j] for j in alike], "question".__eq__) or (len(stems) == 1 and len(alike) > 2)
    among = [j for j in doubtful if alike and _fits_in(page, j, alike, columns)]
    among += [j for j in doubtful if j not in among and alike and not by_number and j in usual and j > alike[0]]
    priced = [j for j in doubtful if words.title_and_worth(page.header[j])[1]]
    # Beside numbered questions, a short label is none, unless it goes on with their points.
    top = dict(zip(columns, np.fmax.reduce(page.marks(page.rows[:300, columns])[0], initial=0), strict=True))
    short = [j for j in doubtful if by_number and styles[j] != "series" and page.header[j].count(" ") < 4]
    labels = [j for j in short if j < alike[0] or top[j] <= 1 or max(top[k] for k in alike) <= 1]
    if unclear := [j for j in doubtful if j in on_scale + priced and j not in among + labels]:
        raise ValueError(
            f"it has no total to tell whether these are questions: {page.name(unclear)}. "
            f"Give each to {option('include')} if it is one, and to {option('ignore')} if not."
        )
    if among:
        page.notes.append(f"Also read as a question: {page.name(among)} ({option('ignore')} leaves a column out).")
    return sorted(sure + among)
