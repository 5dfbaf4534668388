import csv

import openpyxl
import pytest

from helpers.data.quiz import read_quiz


@pytest.fixture
def read(tmp_path):
    def write_and_read(rows, /, separator=",", saved_as="utf-8", **options):
        path = tmp_path / ("quiz.xlsx" if saved_as == "xlsx" else "quiz.csv")
        if saved_as == "xlsx":
            book = openpyxl.Workbook()
            for row in rows:
                book.active.append([None if cell == "" else cell for cell in row])
            book.save(path)
        else:
            with path.open("w", encoding=saved_as, newline="") as file:
                csv.writer(file, delimiter=separator).writerows(rows)
        return read_quiz(path, **options)

    return write_and_read
