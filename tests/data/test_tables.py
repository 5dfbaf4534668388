import numpy as np
import pandas as pd
import pytest

from helpers.data.paths import DATA
from helpers.data.tables import load_boston, load_breast_cancer, load_iris, read_table


@pytest.fixture
def cars():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "Weight": np.where(np.arange(60) % 7, random.normal(1500, 300, 60).round(1), np.nan),
            "Colour": random.choice(["red", "blé", "<b>=1</b>"], 60),
            "Doors": random.integers(2, 5, 60),
            "Sold": random.choice(["yes", "no"], 60),
            "Price": random.normal(20, 4, 60).round(2),
        }
    )


@pytest.fixture
def read(tmp_path):
    def write_and_read(frame, target="Price", classes=False, **options):
        frame.to_csv(tmp_path / "cars.csv", **{"index": False} | options)
        return read_table(tmp_path / "cars.csv", target, classes=classes)

    return write_and_read


def test_the_tables_that_ship():
    boston = load_boston()
    assert boston.X.shape == (506, 13) and boston.y.mean() == pytest.approx(22.5328, abs=1e-4)
    assert boston.X.loc[0, ["RM", "B", "LSTAT"]].tolist() == pytest.approx([6.575, 396.9, 4.98])
    assert load_iris().y.value_counts().tolist() == [50, 50, 50]
    assert load_breast_cancer().y.value_counts().to_dict() == {"benign": 357, "malignant": 212}


def test_a_damaged_boston_file_is_named_but_windows_line_ends_are_not_damage(tmp_path):
    content, copy = (DATA / "boston_housing.csv").read_bytes().replace(b"\r\n", b"\n"), tmp_path / "boston_housing.csv"
    with pytest.raises(ValueError, match="boston_housing.csv is missing"):
        load_boston(copy)
    for damaged in b"", content[:-400], content.replace(b"6.32", b"6.33", 1):
        copy.write_bytes(damaged)
        with pytest.raises(ValueError, match="boston_housing.csv is damaged"):
            load_boston(copy)
    copy.write_bytes(content.replace(b"\n", b"\r\n"))
    assert load_boston(copy).X.equals(load_boston().X)


@pytest.mark.parametrize(
    "options",
    [{}, {"sep": ";", "decimal": ","}, {"sep": "\t", "encoding": "utf-16"}, {"na_rep": "NA"}, {"index": True}],
)
def test_numbers_text_and_empty_cells_survive_any_dialect(cars, read, options):
    table = read(cars, " price", **options)
    assert table.y.tolist() == cars["Price"].tolist() and list(table.X) == list(cars)[:4]
    assert np.array_equal(table.X["Weight"], cars["Weight"], equal_nan=True)
    assert table.X["Colour"].tolist() == cars["Colour"].tolist()


def test_what_is_set_aside_is_reported(cars, read):
    messy = cars.astype(object).assign(CarId=range(60), Owner=[f"o{k}" for k in range(60)], Wheels=4)
    messy.loc[1, "Weight"], messy.loc[2, "Price"], messy.loc[3, "Sold"] = "heavy", None, cars["Sold"][3].upper()
    messy.loc[4, "Price"] = "$1,200.50"
    messy.loc[60, ["Weight", "Price"]] = "Total", 999
    table = read(messy)
    assert list(table.X) == list(cars)[:4] and len(table.y) == 59 and table.y.max() == 1200.5
    assert table.X["Sold"].nunique() == 2 and np.isnan(table.X["Weight"].iloc[1])
    assert table.notes[-1] == "Columns read as categories: Colour, Sold."
    for fact in "“heavy” in row 3", "no Price are set aside: 1", "CarId, Owner", "constant: Wheels", "Row 62 (Total)":
        assert fact in " ".join(table.notes)


def test_either_lesson_can_use_either_kind_of_target(cars, read):
    assert read(cars, "Doors", classes=True).y.tolist() == cars["Doors"].astype(str).tolist()
    halves = read(cars, "Price", classes=True)
    assert halves.y.str.startswith("above").tolist() == (cars["Price"] > cars["Price"].median()).tolist()
    assert "not classes" in halves.notes[0]
    coded = read(cars, "Sold")
    assert coded.y.tolist() == (cars["Sold"] == "yes").tolist() and "yes counts as 1" in coded.notes[0]


def test_a_rare_class_is_set_aside(cars, read):
    cars.loc[:1, "Sold"] = "maybe"
    table = read(cars, "Sold", classes=True)
    assert len(table.y) == 58 and "maybe" in table.notes[0]


@pytest.mark.parametrize(
    ("change", "target", "classes", "cause"),
    [
        (lambda cars: cars, "", True, "--target. Its columns are: Weight, Colour"),
        (lambda cars: cars, "Cost", False, "no column 'Cost'"),
        (lambda cars: cars, "Colour", False, "Colour holds text"),
        (lambda cars: cars.head(10), "Price", False, "10 usable rows"),
        (lambda cars: cars.assign(Sold="yes"), "Sold", True, "two classes"),
        (lambda cars: cars.assign(Price=1), "Price", False, "nothing to predict"),
        (lambda cars: cars.assign(Sold=[f"o{k}" for k in range(60)]), "Sold", True, "60 different values"),
        (lambda cars: cars[["Price"]].assign(Wheels=4), "Price", False, "no other column"),
        (lambda cars: cars.rename(columns={"Doors": "Price"}), "Price", False, "two columns are called"),
    ],
)
def test_an_unusable_table_is_refused_with_the_cause(cars, read, change, target, classes, cause):
    with pytest.raises(ValueError, match=f"cars.csv: .*{cause}"):
        read(change(cars), target, classes)
