import gzip
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from helpers.data import grids
from helpers.data.numerals import to_numbers
from helpers.data.sheet import distinct, read_cells, read_sheet

ROWS = [["id", "name", "score"], ["007", "Zoë Müller", "1"], ["NA", "José Núñez", ""], ["7", "O'Neil, Renée", "3"]]
TEXT = 'id,name,score\n007,Zoë Müller,1\nNA,José Núñez,\n7,"O\'Neil, Renée",3\n'


def table_of(path, **options):
    table = read_sheet(path, **options)
    return [list(table.columns), *table.to_numpy().tolist()]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        page = book.create_sheet(name)
        for row in rows:
            page.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(tmp_path, encoding, end):
    (tmp_path / "a.csv").write_bytes(TEXT.replace("\n", end).encode(encoding))
    assert table_of(tmp_path / "a.csv") == ROWS


def test_an_accent_far_into_the_file_and_a_named_encoding(tmp_path):
    (tmp_path / "a.csv").write_text("id,name\n" + "1,Ann\n" * 60_000 + "2,Zoë\n", encoding="utf-8")
    assert table_of(tmp_path / "a.csv")[-1] == ["2", "Zoë"]
    (tmp_path / "a.csv").write_text("id,name\n1,Łukasz\n", encoding="cp1250")
    assert table_of(tmp_path / "a.csv", encoding="cp1250")[-1] == ["1", "Łukasz"]


@pytest.mark.parametrize("separator", [";", "\t", "|"])
@pytest.mark.parametrize(
    "above", ["", "Marks\n\n", "Course:{0}Maths\nTerm:{0}2\n\n", "sep={0}\n", "Maths{0} 8B{0} March\n\n"]
)
def test_separators_titles_and_empty_rows(tmp_path, separator, above):
    lines = [separator.join(f" {cell} " for cell in row) for row in ROWS]
    text = above.format(separator) + "\n".join([*lines[:2], "", *lines[2:], separator * 2, ""])
    (tmp_path / "a.csv").write_text(text, encoding="utf-8")
    assert table_of(tmp_path / "a.csv") == ROWS


def test_random_tables_survive_a_round_trip(tmp_path):
    rng = np.random.default_rng(0)
    cells = ["1", "0", "2,5", "0.5", "a;b", 'say "x"', "it's", "Ann Lee", "007"]
    for _ in range(60):
        shape = rng.integers(3, 20), rng.integers(2, 8)
        table = pd.DataFrame(rng.choice(cells, shape)).add_prefix("c")
        table.to_csv(tmp_path / "a.csv", sep=str(rng.choice([",", ";", "\t"])), index=False)
        assert table_of(tmp_path / "a.csv") == [list(table.columns), *table.to_numpy().tolist()]


def test_rows_keep_their_numbers_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(grids, "BLOCK_CELLS", 10)
    (tmp_path / "a.csv").write_text(
        "Title\n\nrow,x,y\n" + "".join(f"{i},1,2\n" * (i != 9) or "\n" for i in range(4, 400))
    )
    table = read_sheet(tmp_path / "a.csv")
    assert len(table) == 395 and table["row"].astype(int).tolist() == table.index.tolist()


def test_workbooks_and_archives(tmp_path):
    path = workbook(
        tmp_path / "a.xlsx", Notes=[["About"], ["this"]], Marks=[["Title"], [], *[[None, *r] for r in ROWS]]
    )
    assert table_of(path) == ROWS and read_cells(path).sheet == "Marks"
    assert table_of(path, sheet="Notes") == [["About"], ["this"]]
    with pytest.raises(ValueError, match="Its sheets are “Notes”, “Marks”"):
        read_sheet(path, sheet="Other")
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("quiz/a.csv", TEXT)
        archive.writestr("__MACOSX/quiz/._a.csv", "junk")
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(TEXT.encode()))
    assert table_of(tmp_path / "a.zip") == table_of(tmp_path / "a.csv.gz") == ROWS


def test_unnamed_and_repeated_columns(tmp_path):
    (tmp_path / "a.csv").write_text(",x,x,\nAnn,1,2,\nBo,3,4,\n")
    assert table_of(tmp_path / "a.csv")[0] == ["column 1", "x", "x (2)"]
    assert distinct(["a", "a", "a (2)", "a"]) == ["a", "a (3)", "a (2)", "a (4)"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"a,b\n", "no rows"),
        (b"name,x,y\nAnn,1,0\nLee, Bo,1,0\nCy,0,0\n", "row 3 has more cells"),
        (b"name,x,y\n" + b"Ann,1,0\n" * 2000 + b"Lee, Bo,1,0\n", "2002"),
        (b'name,x,y\nAnn,1,0\n"Bo,1,0\nCy,0,0\n', "quot"),
        (b"PK\x03\x04 cut short", "damaged"),
        (gzip.compress(TEXT.encode())[:30], "damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(99), "old or password"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a CSV"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, content, message):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(ValueError, match=f"a.csv.*{message}"):
        read_sheet(tmp_path / "a.csv")


def test_limits_hold_for_packed_files_too(tmp_path):
    text = b"a,b\n" + b"1,0\n" * 600_000
    (tmp_path / "a.csv").write_bytes(text)
    (tmp_path / "a.gz").write_bytes(gzip.compress(text))
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", text)
    for name in ("a.csv", "a.gz", "a.zip"):
        with pytest.raises(ValueError, match="limit of 2 MB"):
            read_cells(tmp_path / name, max_bytes=2_000_000)
    with pytest.raises(ValueError, match="limit of 1,000 cells"):
        read_cells(tmp_path / "a.csv", max_cells=1000)


def test_a_stray_cell_in_a_far_corner_is_refused(tmp_path):
    book = openpyxl.load_workbook(workbook(tmp_path / "a.xlsx", Marks=ROWS))
    book.active["XFD100000"] = "x"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(ValueError, match="limit"):
        read_sheet(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        (["1.5", "-2", "1e3", "1.234"], [1.5, -2, 1000, 1.234]),
        (["1,5", "0,667", "1.234,5", "2.000"], [1.5, 0.667, 1234.5, 2000]),
        (["1,234.5", "2,000", "−３"], [1234.5, 2000, -3]),
        (["", "x", "inf", "nan", "1_0", "1e999"], [np.nan] * 6),
    ],
)
def test_numbers(texts, numbers):
    np.testing.assert_array_equal(to_numbers(pd.Series(texts)), numbers)


def test_an_ambiguous_number_is_not_guessed():
    with pytest.raises(ValueError, match="'price', '1,234'"):
        to_numbers(pd.Series(["1,234", "7"], name="price"))
