"""Read a user's CSV, TSV, xlsx or zip file as a table of text, and turn text into numbers."""

import csv
import gzip
import io
import re
import sys
import unicodedata
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path, PurePosixPath

import chardet
import clevercsv
import numpy as np
import openpyxl
import pandas as pd

MAX_BYTES = 600_000_000  # of text, once unpacked
MAX_CELLS = 120_000_000
MAX_WORKBOOK_BYTES = 100_000_000  # of XML, once unpacked: a workbook is far slower to read than text
MAX_WORKBOOK_CELLS = 5_000_000
HEAD_ROWS = 60  # the separator and the header are found from this many rows
BLOCK_CELLS = 2_000_000
# A few accented names cannot tell one Latin code page from another, so the Western one stands for them all.
ENCODINGS = [
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32",
    "cp1252", "cp1251", "cp1253", "cp1255", "cp1256", "cp932", "cp949", "gb18030", "big5",
]  # fmt: skip


@dataclass(frozen=True)
class Cells:
    """The table in a file. Every cell is text, and "" where empty."""

    header: list[str]  # as written: names may repeat, or be empty
    rows: np.ndarray  # (row, column) of str
    numbers: np.ndarray  # (row,) each row's number in the file, as a spreadsheet shows it
    sheet: str = ""  # which sheet was read, if the workbook has several
    guessed_encoding: str = ""  # unless it was given, or is Unicode, which is certain


def read_sheet(path: str | Path, *, sheet: str | None = None, encoding: str | None = None) -> pd.DataFrame:
    """Return the file's table as text, indexed by the file's row numbers, with distinct column names."""
    cells = read_cells(path, sheet=sheet, encoding=encoding)
    names = [name or f"column {j + 1}" for j, name in enumerate(cells.header)]
    return pd.DataFrame(cells.rows, index=pd.Index(cells.numbers, name="row"), columns=distinct(names))


def read_cells(
    path: str | Path,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    keep: Callable[[list[str]], Sequence[int]] = lambda header: range(len(header)),
    max_bytes: int = MAX_BYTES,
    max_cells: int = MAX_CELLS,
) -> Cells:
    """Read the table below any title rows, without empty rows or spaces around its cells.

    `keep` is shown the header and returns the columns to hold, which saves memory on a large file.
    """
    path = Path(path)
    try:
        content = _unpack(path, max_bytes)
        if content.startswith(b"PK\x03\x04"):
            sheet, grid = _workbook_grid(content, sheet, min(max_cells, MAX_WORKBOOK_CELLS))
            return Cells(*_table(iter([grid]), keep), sheet=sheet)
        used = encoding or _encoding(content)
        guessed = "" if encoding or used.lower().startswith(("utf", "ascii")) else used
        return Cells(*_table(_text_blocks(content, used, max_cells), keep), guessed_encoding=guessed)
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, SyntaxError) as error:
        raise ValueError(f"{path.name} is damaged or incomplete ({error}). Export it again.") from None
    except UnicodeError:
        raise ValueError(f"{path.name}: its text encoding is unclear. Save it as CSV UTF-8.") from None
    except pd.errors.ParserError as error:
        cause = str(error).rpartition("error:")[2].strip()
        raise ValueError(f"{path.name} has a stray quote mark or separator ({cause}).") from None
    except (ValueError, csv.Error, clevercsv.Error) as error:
        raise ValueError(f"{path.name}: {' '.join(str(error).split())}") from None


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


# ---------------------------------------------------------------- from bytes to a grid


def _require_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise ValueError(f"{what} is larger than the limit of {limit / 1e6:,.0f} MB. Split it into parts.")


def _require_cells(count: int, limit: int) -> None:
    if count > limit:
        raise ValueError(f"the table has more than the limit of {limit:,} cells. Split it into parts.")


def _unpack(path: Path, limit: int) -> bytes:
    """Return the bytes of the file, or of the one table that is packed in it."""
    _require_size(path.stat().st_size, limit, "the file")
    content = path.read_bytes()
    if content.startswith(b"\x1f\x8b"):
        with gzip.open(io.BytesIO(content)) as stream:  # gzip states no size, so count before keeping
            _require_size(stream.seek(limit + 1), limit, "unpacked, the file")
        content = gzip.decompress(content)
    elif content.startswith(b"PK\x03\x04"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        if "[Content_Types].xml" not in archive.namelist():
            content = _only_table(archive, limit)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("this is an old or password-protected Excel file. Save it as .xlsx or CSV.")
    return content


def _only_table(archive: zipfile.ZipFile, limit: int) -> bytes:
    tables = [
        member
        for member in archive.infolist()
        if re.fullmatch(r"[^.].*\.(csv|tsv|txt|xlsx)", PurePosixPath(member.filename).name, re.IGNORECASE)
    ]
    if len(tables) != 1:
        raise ValueError(f"it holds {len(tables)} CSV or xlsx files. Unpack or save one, and give that.")
    _require_size(tables[0].file_size, limit, "unpacked, the file")
    try:
        with archive.open(tables[0]) as stream:
            return stream.read(tables[0].file_size)
    except RuntimeError:
        raise ValueError("it has a password, or an unusual compression. Unpack it first.") from None


def _workbook_grid(content: bytes, name: str | None, max_cells: int) -> tuple[str, np.ndarray]:
    """Return the named sheet, or else the visible sheet with the most filled cells."""
    unpacked = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist())
    _require_size(unpacked, MAX_WORKBOOK_BYTES, "unpacked, the workbook")
    with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
        try:
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        except (KeyError, OSError, TypeError):
            raise ValueError("this is not an Excel workbook. Save the table as .xlsx or CSV.") from None
        sheets = [s for s in book.worksheets if (s.title == name if name else s.sheet_state == "visible")]
        if not sheets:
            raise ValueError(f"it has no sheet {name!r}. Its sheets are: {', '.join(book.sheetnames)}.")
        grids = {sheet.title: _sheet_grid(sheet, max_cells) for sheet in sheets}
    fullest = max(grids, key=lambda title: np.count_nonzero(grids[title] != ""))
    return fullest if len(book.worksheets) > 1 else "", grids[fullest]


def _sheet_grid(sheet: openpyxl.worksheet.worksheet.Worksheet, max_cells: int) -> np.ndarray:
    sheet.reset_dimensions()  # the size that a workbook states is often wrong
    rows, width = {}, 0
    for i, row in enumerate(sheet.values):
        if any(value is not None for value in row):
            rows[i], width = ["" if value is None else str(value) for value in row], max(width, len(row))
            _require_cells((i + 1) * width, max_cells)
    grid = np.full((max(rows, default=-1) + 1, width), "", dtype=object)
    for i, row in rows.items():
        grid[i, : len(row)] = row
    return grid


def _encoding(content: bytes) -> str:
    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=ENCODINGS)["encoding"]
    if found is None:
        raise ValueError("this is not a CSV, TSV or xlsx file.")
    return found


def _text_blocks(content: bytes, encoding: str, max_cells: int) -> Iterator[np.ndarray]:
    """Yield the rows of a separated-values file, a block at a time."""
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding)
    except LookupError:
        raise ValueError(f"there is no encoding called {encoding!r}.") from None
    head = list(islice(text, HEAD_ROWS))
    if not "".join(head).strip():
        return
    separator = _separator(head)
    text.seek(0)
    widths = [len(row) for row in islice(csv.reader(text, delimiter=separator, skipinitialspace=True), 1000)]
    width = max(widths)
    _require_cells(max(content.count(b"\n"), content.count(b"\r")) * width, max_cells)
    text.seek(0)
    for block in pd.read_csv(
        text,
        sep=separator,
        names=range(width),
        dtype=object,
        na_filter=False,
        skipinitialspace=True,
        skip_blank_lines=False,
        low_memory=False,
        chunksize=max(BLOCK_CELLS // width, 2 * HEAD_ROWS),
    ):
        yield block.to_numpy()


def _separator(lines: list[str]) -> str:
    sample = "".join(line[:2000].rstrip("\n") + "\n" for line in lines).replace("\0", "")
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=[",", ";", "\t", "|"])
    if dialect is None:
        raise ValueError("its separator is unclear. Save it as .xlsx, or as CSV with commas.")
    return dialect.delimiter or ","


# ---------------------------------------------------------------- from a grid to a table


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
        if names and any(map(_WITH_POINT.fullmatch, third)):
            return int(spanning[1])
    return int(spanning[0] if len(spanning) else rows[0])


def _table(
    blocks: Iterator[np.ndarray], keep: Callable[[list[str]], Sequence[int]]
) -> tuple[list[str], np.ndarray, np.ndarray]:
    first = next(blocks, np.empty((0, 0), dtype=object))
    head = per_value(_tidy, first[: 2 * HEAD_ROWS])
    top = _header_row(head)
    header = list(head[top])
    columns = sorted({*keep(header), *(j for j, name in enumerate(header) if not name)})
    rows = np.concatenate([per_value(_tidy, b[:, columns]) for b in chain([first[top + 1 :]], blocks)])
    filled = rows != ""
    if not filled.any():
        raise ValueError("it has no rows below its header.")
    numbers = top + 2 + np.arange(len(rows))
    beyond = np.array(columns) > max(j for j, name in enumerate(header) if name)
    if (spilt := filled[:, beyond].any(axis=1)).any():
        raise ValueError(
            f"row {numbers[spilt][0]} has more cells than the header in row {top + 1}. "
            "Give each column a heading, and put quotes around any cell that holds the separator."
        )
    in_use = filled.any(axis=1)
    named = [k for k, j in enumerate(columns) if header[j] or filled[:, k].any()]
    return [header[columns[k]] for k in named], rows[np.ix_(in_use, named)], numbers[in_use]


# ---------------------------------------------------------------- from text to numbers


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands} ']\d{{3}})+)"
    return re.compile(rf"[+-]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+)?")


_WITH_POINT, _WITH_COMMA = _number_pattern(".", ","), _number_pattern(",", ".")


def to_numbers(column: pd.Series) -> pd.Series:
    """Return floats, with NaN for text that is no number.

    The column's own cells show whether its decimal mark is a point or a comma. Where they cannot, as with
    `1,234` alone, that is an error.
    """
    codes, values = pd.factorize(column.to_numpy(dtype=object), use_na_sentinel=False)
    texts = [unicodedata.normalize("NFKC", str(value)).replace("−", "-").strip() for value in values]
    point = {text for text in texts if _WITH_POINT.fullmatch(text)}
    comma = {text for text in texts if _WITH_COMMA.fullmatch(text)}
    has_point, has_comma = bool(point - comma), bool(comma - point)
    unclear = [text for text in point & comma if "," in text or (has_comma and "." in text)]
    if unclear and has_point == has_comma:
        raise ValueError(
            f"In column {column.name!r}, {min(unclear)!r} could have a decimal mark or a thousands mark. "
            "Write the numbers with a decimal point and no thousands mark, or save the file as .xlsx."
        )

    def number(text: str) -> float:
        if text in comma and (text not in point or has_comma):
            return float(re.sub("[. ']", "", text).replace(",", "."))
        return float(re.sub("[, ']", "", text)) if text in point else np.nan

    numbers = np.array([number(text) for text in texts], dtype=float)
    return pd.Series(np.where(np.isfinite(numbers), numbers, np.nan)[codes], column.index, name=column.name)
