"""Read a user's CSV, TSV, xlsx or zip file as a table of text."""

import csv
import gzip
import sys
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import clevercsv
import numpy as np
import pandas as pd

from helpers.data.advice import shown
from helpers.data.grids import HEAD_ROWS, MAX_WORKBOOK_CELLS, detect_encoding, text_blocks, unpack, workbook_grid
from helpers.data.numerals import WITH_POINT
from helpers.data.paths import users_file

MAX_BYTES = 600_000_000  # of text, once unpacked
MAX_CELLS = 120_000_000


@dataclass(frozen=True)
class Cells:
    """The table in a file. Every cell is text, and "" where empty."""

    header: list[str]  # as written: names may repeat, or be empty
    rows: np.ndarray  # (row, column) of str
    numbers: np.ndarray  # (row,) each row's number in the file, as a spreadsheet shows it
    sheet: str = ""  # which sheet was read, if the workbook has several
    guessed_encoding: str = ""  # unless it was given, or is Unicode, which is certain
    separator: str = ""  # "" for a workbook
    cut_off: bool = False  # whether the text stops in the middle of its last row


def read_sheet(path: str | Path, *, sheet: str | None = None, encoding: str | None = None) -> pd.DataFrame:
    """Return the file's table as text, indexed by the file's row numbers, with distinct column names."""
    cells = read_cells(path, sheet=sheet, encoding=encoding)
    names = [name or f"column {j + 1}" for j, name in enumerate(cells.header)]
    table = pd.DataFrame(cells.rows, index=pd.Index(cells.numbers, name="row"), columns=distinct(names))
    table.attrs["separator"] = cells.separator
    return table


def read_cells(
    path: str | Path,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    keep: Callable[[Cells], Sequence[int]] = lambda top: range(len(top.header)),
    headed: bool = True,
    max_bytes: int = MAX_BYTES,
    max_cells: int = MAX_CELLS,
) -> Cells:
    """Read the table below any title rows, without empty rows or spaces around its cells.

    `keep` is shown the top of the table and returns the columns to hold, which saves memory on a large file.
    Unless the file is `headed`, its header is empty and every row is kept.
    """
    path = users_file(path)
    name = shown(path.name, "The file")
    try:
        content = unpack(path, max_bytes)
        if content.startswith(b"PK\x03\x04"):
            sheet, grid = workbook_grid(content, sheet, min(max_cells, MAX_WORKBOOK_CELLS))
            return Cells(*_table(iter([grid]), keep, headed), sheet=sheet)
        used = encoding or detect_encoding(content)
        guessed = "" if encoding or used.lower().startswith(("utf", "ascii")) else used
        separator, blocks = text_blocks(content, used, max_cells)
        header, rows, numbers = _table(blocks, keep, headed)
        cut_off = not rows[-1, -1] and not content.rstrip(b'\0 "').endswith((b"\n", b"\r", separator.encode()))
        return Cells(header, rows, numbers, guessed_encoding=guessed, separator=separator, cut_off=cut_off)
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, SyntaxError) as error:
        raise ValueError(f"{name} is damaged or incomplete ({shown(str(error))}). Export it again.") from None
    except OSError as error:
        raise ValueError(f"{shown(str(path), name)} cannot be opened: {error.strerror}.") from None
    except UnicodeError:
        raise ValueError(f"{name}: its text encoding is unclear. Save it as CSV UTF-8.") from None
    except pd.errors.ParserError as error:
        cause = str(error).rpartition("error:")[2].strip()
        raise ValueError(f"{name} has a stray quote mark or separator ({cause}).") from None
    except (ValueError, csv.Error, clevercsv.Error) as error:
        raise ValueError(f"{name}: {' '.join(str(error).split())}") from None


def distinct(names: Sequence[str]) -> list[str]:
    """Number the repeats of a name: a, a (2), a (3)."""
    taken, seen, result = set(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        label = name
        while seen[name] > 1 and (label := f"{name} ({seen[name]})") in taken:
            seen[name] += 1
        taken.add(label)
        result.append(label)
    return result


def per_value(function: Callable[[str], object], cells: np.ndarray, dtype: type = object) -> np.ndarray:
    """Apply `function` to every cell, calling it once for each distinct value."""
    codes, values = pd.factorize(cells.ravel())
    return np.array([function(value) for value in values], dtype=dtype)[codes].reshape(cells.shape)


def _tidy(text: str) -> str:
    """One spelling for accents and spaces; equal cells share their memory."""
    return sys.intern(" ".join(unicodedata.normalize("NFC", text).replace("\ufeff", "").split()))


def _header_row(head: np.ndarray) -> int:
    """The first row that spans the table. A title or a note fills only a cell or two."""
    filled = head != ""
    rows = np.flatnonzero(filled.any(axis=1))
    if not len(rows):
        raise ValueError("the file is empty.")
    used = np.flatnonzero(filled[rows[len(rows) // 2 :]].any(axis=0))
    used = used[1:] if len(used) > 1 else used  # the column of row names may have no heading
    spanning = np.flatnonzero(filled[:, used].mean(axis=1) > 0.5)
    if len(spanning) > 2 and not filled[spanning[0] + 1].any():
        # A title with commas in it spans a narrow table. Then come an empty row, words alone, and numbers.
        second, third = (list(filter(None, head[i])) for i in spanning[1:3])
        names = len(set(second)) == len(second) and all(name[0].isalpha() for name in second)
        if names and any(map(WITH_POINT.fullmatch, third)):
            return int(spanning[1])
    return int(spanning[0] if len(spanning) else rows[0])


def _table(
    blocks: Iterator[np.ndarray], keep: Callable[[Cells], Sequence[int]], headed: bool
) -> tuple[list[str], np.ndarray, np.ndarray]:
    first = next(blocks)
    head = per_value(_tidy, first[: 2 * HEAD_ROWS])
    top = _header_row(head) if headed else -1
    header = list(head[top]) if headed else [""] * head.shape[1]
    if top > 0 and np.count_nonzero(head[top - 1]) > 1 and len({*head[top - 1][head[top] == ""]} - {""}) > 1:
        header = list(np.where(head[top] == "", head[top - 1], head[top]))  # cells merged over two rows
    kept = keep(Cells(header, head[top + 1 :], np.arange(top + 2, len(head) + 1)))
    columns = sorted({*kept, *(j for j, name in enumerate(header) if not name)})
    rows = np.concatenate([per_value(_tidy, b[:, columns]) for b in chain([first[top + 1 :]], blocks)])
    filled = rows != ""
    if not filled.any():
        raise ValueError("it has no rows below its header.")
    numbers = top + 2 + np.arange(len(rows))
    beyond = np.array(columns) > max((j for j, name in enumerate(header) if name), default=len(header))
    if (spilt := filled[:, beyond].any(axis=1)).any():
        raise ValueError(
            f"row {numbers[spilt][0]} has more cells than the header in row {top + 1}. "
            "Give each column a heading, and put quotes around any cell that holds the separator."
        )
    in_use = filled.any(axis=1)
    named = [k for k, j in enumerate(columns) if header[j] or filled[:, k].any()]
    return [header[columns[k]] for k in named], rows[np.ix_(in_use, named)], numbers[in_use]
