"""What several programs' exports have in common."""

import html
import re
from collections import defaultdict

import numpy as np
import pandas as pd

from helpers.data.quiz import words
from helpers.data.quiz.layout import Fields, categories, each, retext
from helpers.data.quiz.page import Page, mostly
from helpers.data.quiz.values import POINTS, as_mark
from helpers.data.sheet import distinct

AMOUNT = r"-?\d+(?:[.,]\d+)?"


def numbered_blocks(page: Page) -> tuple[list[str], dict[str, list[int]]]:
    """Headings that differ only in a question's number: the numbers, and the columns of each, such as `answer`."""
    found = defaultdict[str, dict[str, int]](dict)
    for j, match in page.matching(rf"(?i)(\D*)({words.NUMBER})(\D*)").items():
        found[words.plain(f"{match[1]} {match[3]}")][match[2]] = j
    numbers = max(map(list, found.values()), key=len, default=[])
    whole = {stem: [at[n] for n in numbers] for stem, at in found.items() if at.keys() == set(numbers)}
    return numbers, whole if len(numbers) > 1 else {}


def by_heading(page: Page, **headings: str) -> Fields:
    """The fields that stand under their English headings, in whatever order a spreadsheet has left them."""
    return {field: found[:1] for field, heading in headings.items() if (found := page.headed([heading]))}


def many(page: Page, columns: int) -> bool:
    """A plain table may have a heading or two of some program's shape by chance."""
    return columns >= max(1, len(page.having("")) / 4)


def numeric(page: Page, *columns: int) -> bool:
    return all(mostly(page.sample(j), lambda text: as_mark(text)[2] == POINTS) for j in columns)


def without_html(text: str) -> str:
    bare = re.sub("<[^<>]*>", " ", text) if re.match(r"<(p|div|span)\b.*</", text) else text
    return " ".join(html.unescape(bare).split()) or text


def sittings(table: pd.DataFrame, page: Page) -> pd.Series:
    """In a table with a row for each answer, a number for each student's attempt."""
    who = pd.DataFrame(page.rows[:, page.having(*words.IDENTITY, "attempt") or [0]][table["row"]], table.index)
    return who.groupby(list(who)).ngroup()


def by_text(table: pd.DataFrame, sitting: pd.Series) -> pd.DataFrame:
    """Where the order may be random, a question is its text. Two with one text in one sitting are two questions."""
    number = retext(table["number"], lambda text: (re.findall(r"\d+", text) or [""])[0])
    text = np.where(table["question"] == "", each(pd.Series(number), "Q{}".format), table["question"])
    nth = table.groupby([sitting, text]).cumcount()
    codes, pairs = pd.MultiIndex.from_arrays([text, nth]).factorize()
    version = categories(np.where(nth.groupby(text).transform("max") > 0, number, ""))  # if they move, who can tell?
    question = categories(distinct([without_html(text) for text, _ in pairs]))[codes]
    return table.assign(
        number=number, question=question, version=version, response=retext(table["response"], without_html)
    )
