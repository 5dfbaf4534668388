import re
import shlex

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits

from helpers.data.paths import DATA
from helpers.data.summaries import without_summaries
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
    def write_and_read(frame, target="Price", classes=False, choices=(), **options):
        if options.get("sep") == "xlsx":
            frame.to_excel(path := tmp_path / "cars.xlsx", index=False)
        else:
            frame.to_csv(path := tmp_path / "cars.csv", **{"index": False} | options)
        return read_table(path, target, classes=classes, **dict(choices))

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


def advice(refusal):
    """Each `--set` that a message offers, as a keyword argument."""
    offers = re.findall(r"\(--set (.*?)\)[ ;.]", str(refusal.value))
    return [dict([shlex.split(offer)[0].split("=", 1)]) for offer in offers]


RANDOM = np.random.default_rng(1)
GAPS = np.cumsum(RANDOM.integers(1, 4, 60))
SPREAD = RANDOM.choice(np.arange(400, 4000), 60, replace=False)


@pytest.mark.parametrize("sort", [False, True])
@pytest.mark.parametrize(
    ("heading", "values"),
    [
        ("S.No", np.arange(1, 61)),
        ("Lfd. Nr", np.arange(60)),
        ("序号", np.arange(1, 61)),
        ("Zeile", np.arange(60, 0, -1)),
        ("Obs", np.delete(np.arange(1, 66), [3, 9, 10, 40, 41])),
        ("Case", RANDOM.permutation(60) + 1),
        ("Kunden-Nr.", 5230 + 7 * GAPS),
        ("patient_id", SPREAD),
        ("Ref", [f"{k:06}" for k in SPREAD]),
    ],
)
def test_an_id_is_left_out_and_names_its_row(cars, read, heading, values, sort):
    frame = (cars.sort_values("Price") if sort else cars).assign(**{heading: values})
    table = read(frame)
    assert list(table.X) == list(cars)[:4] and table.ids[heading].tolist() == list(map(str, values))
    assert heading in read(frame, choices={"keep": heading.upper()}).X


@pytest.mark.parametrize(
    ("heading", "values"),
    [
        ("Body Mass Index", SPREAD / 100),
        ("Air Quality Index", SPREAD),
        ("Reynolds number", SPREAD),
        ("Platelet number", 150_000 + 70 * SPREAD),
        ("Dose", np.arange(0, 300, 5)),
        ("Age", np.arange(60)),
        ("Temperature", np.arange(100, 160)),
        ("Hour", np.arange(60) % 24),
        ("Pipe ID", SPREAD / 10),
        ("Area", np.sort(SPREAD)),
        ("Age", RANDOM.choice(np.arange(18, 90), 60, replace=False)),
        ("Year", np.arange(1960, 2020)),
        ("Fee", [f"${k}" for k in range(1, 61)]),
    ],
)
def test_a_measurement_is_kept_whatever_its_heading(cars, read, heading, values):
    assert heading in read(cars.assign(**{heading: values})).X


def test_a_column_in_the_order_of_the_target_is_a_question(cars, read):
    frame = cars.sort_values("Sold").assign(**{"Area, net": np.sort(SPREAD), "Lot": 37 + GAPS})
    with pytest.raises(ValueError, match="Area, net runs from") as first:
        read(frame, "Sold", True)
    for area, choices in enumerate(advice(first)):
        with pytest.raises(ValueError, match="Lot runs from") as second:
            read(frame, "Sold", True, choices)
        for lot, more in enumerate(advice(second)):
            X = read(frame, "Sold", True, choices | more).X
            assert ("Area, net" in X, "Lot" in X) == (area, lot)


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize(
    ("start", "step", "noise"), [(0, 5, 0), (0, 1, 0), (21, 1, 0), (0, 1, 9), (1, 1, 9), (100, 1, 9), (5001, 1, 9)]
)
def test_a_series_that_predicts_the_target_is_a_question(cars, read, start, step, noise, shuffle):
    frame = cars.assign(n=start + step * np.arange(60), Price=np.random.default_rng(0).normal(np.arange(60), noise))
    frame = frame.sample(frac=1, random_state=0) if shuffle else frame
    with pytest.raises(ValueError, match=f"n runs from {start} ") as refusal:
        read(frame)
    assert ["n" in read(frame, choices=choices).X for choices in advice(refusal)] == [False, True]


def test_a_counter_that_starts_again_in_each_class(cars, read):
    frame = cars.assign(Sold=np.repeat(["a", "b", "c"], [15, 25, 20]))
    count = frame.groupby("Sold").cumcount() + 1
    assert "S.No" not in read(frame.assign(**{"S.No": count}), "Sold", True).X
    with pytest.raises(ValueError, match="n runs from 1 to 25"):
        read(frame.assign(n=count), "Sold", True)


LARGE, RENTS = RANDOM.integers(20_000, 900_000, 60), RANDOM.integers(1001, 4000, 60)
MIXED = np.r_[889, 940, RENTS[2:]]


def written(values, form, marks):
    """With `marks` for the thousands and the decimals."""
    return [form.format(value).translate(str.maketrans(",.", marks)) for value in values]


@pytest.mark.parametrize(
    ("values", "form", "marks", "sep"),
    [
        (RENTS, "{:,} €", ".,", ";"),
        (RENTS, "R$ {:,}", ".,", ";"),
        (MIXED, "{:,}", ".,", ";"),
        (MIXED, "{:,} zł", ".,", ","),
        (MIXED, "{:,}", ",.", "\t"),
        (LARGE, "EUR {:,}", ".,", "\t"),
        (LARGE, "{:,} €", ".,", "xlsx"),
        (LARGE, "CHF {:,}", "’.", ";"),
        (LARGE, "{:,} Kč", "\u00a0,", ";"),
        (LARGE, "{:,}", ",.", ","),
        *((values, "£{:,}", ",.", sep) for values in (LARGE, RENTS) for sep in (",", ";", "\t", "xlsx")),
        *((RENTS / 1000, "{:.3f}", ",.", sep) for sep in (",", "\t", "xlsx")),
        (RENTS / 1000, "${:.3f}", ",.", ","),
        (RENTS / 1000, "{:.3f} €", ".,", ";"),
        (LARGE / 1000, "{:.3f}", ".,", ";"),
        (RENTS, "{:.3E}", ",.", ";"),
    ],
)
def test_thousands_marks_and_third_decimals(cars, read, values, form, marks, sep):
    table = read(cars[["Doors"]].assign(Price=written(values, form, marks)), sep=sep)
    assert table.y.tolist() == pytest.approx(values)


@pytest.mark.parametrize(("decimal", "scale"), [(".", 1000), (",", 1)])
def test_another_column_shows_the_decimal_mark(cars, read, decimal, scale):
    frame = cars.assign(Price=written(RENTS, "{:,}", ".,"))
    assert read(frame, sep=";", decimal=decimal).y.tolist() == pytest.approx(RENTS / scale)


def test_other_ways_to_write_money(cars, read):
    cells = {"₹1,11,173": 111173, "($1,200.50)": -1200.5, "$(7)": -7, "-$3": -3, "$-4": -4, "Fr. 12.–": 12}
    table = read(cars.assign(Price=list(cells) * 10))
    assert table.y.tolist() == list(cells.values()) * 10 and "mixes" in table.notes[0]


@pytest.mark.parametrize(("marks", "sep"), [(",.", ","), (".,", ";")])
def test_one_whole_number_does_not_overrule_the_separator(cars, read, marks, sep):
    cells = [*written(LARGE[1:] / 10_000, "{:.3f}", marks), "100"]
    table = read(cars[["Doors"]].assign(Price=cells), sep=sep)
    assert table.y.tolist() == pytest.approx([*LARGE[1:] / 10_000, 100], abs=1e-3)


@pytest.mark.parametrize(
    ("values", "form", "marks", "sep"),
    [
        (LARGE, "{:,}", ".,", ";"),
        (LARGE, "{:,}", ",.", "\t"),
        (LARGE, "€{:,}", ".,", ","),
        (RENTS, "{:,} €", ".,", ","),
        (MIXED[::-1], "{:,}", ".,", ","),
        (np.r_[RENTS[1:], 889], "{:,}", ".,", "\t"),
    ],
)
def test_a_mark_that_nothing_explains_is_a_question(cars, read, values, form, marks, sep):
    frame = cars[["Doors"]].assign(Price=written(values, form, marks))
    with pytest.raises(ValueError, match="in Price, .* in row 2") as refusal:
        read(frame, sep=sep)
    readings = sorted(read(frame, choices=choices, sep=sep).y.iloc[0] for choices in advice(refusal))
    assert readings == [values[0] / 1000, values[0]]


@pytest.mark.parametrize("names", [("NA", "EU", "APAC"), ("Na", "K", "Ca"), ("NA", "Europe", "Asia Pacific")])
def test_a_class_that_looks_empty_is_a_question(cars, read, names):
    frame = cars.assign(Sold=names * 20)
    with pytest.raises(ValueError, match="fills 20 rows") as refusal:
        read(frame, "Sold", True)
    kept, dropped = (read(frame, "Sold", True, choices).y for choices in advice(refusal))
    assert kept.tolist() == list(names * 20) and dropped.tolist() == list(names[1:] * 20)


@pytest.mark.parametrize("cells", [("NA", "YES", "NO"), ("NA", "0", "1"), ("NA", *["setosa", "virginica"] * 7)])
def test_na_that_means_missing(cars, read, cells):
    table = read(cars.assign(Sold=cells * (60 // len(cells))), "Sold", True)
    assert set(table.y) == set(cells[1:]) and "“NA”" in table.notes[0]


def test_categories_that_look_empty(cars, read):
    table = read(cars.assign(Sold=["+", "-"] * 30, Colour=["NA", "EU", "", "APAC"] * 15), "Sold", True)
    assert set(table.y) == {"+", "-"} and set(table.X["Colour"].dropna()) == {"NA", "EU", "APAC"}


@pytest.mark.parametrize("label", ["", "Gesamt", "合計"])
@pytest.mark.parametrize("kinds", [["sum"], ["mean"], ["sum", "mean"], ["mean", "min", "max", "std"]])
def test_summary_rows_are_known_by_their_arithmetic(cars, read, kinds, label):
    summary = cars[["Weight", "Doors", "Price"]].agg(kinds).round(2).assign(Colour=label)
    assert read(pd.concat([cars, summary])).y.tolist() == cars["Price"].tolist()
    assert read(pd.concat([summary.head(1), cars])).y.tolist() == cars["Price"].tolist()


def test_a_total_of_some_columns_and_of_rounded_cells(cars, read):
    total = pd.DataFrame({"Colour": ["Summe"], "Price": cars["Price"].sum() + 0.03})
    assert len(read(pd.concat([cars, total])).y) == 60


def test_a_total_that_is_a_little_off(cars, read):
    total = (1.02 * cars[["Weight", "Doors", "Price"]].agg(["sum"])).round(2).assign(Colour="Gesamt")
    assert len(read(pd.concat([cars, total])).y) == 60


def test_a_large_case_is_no_total(cars, read):
    cars.loc[60] = [70_000, "red", 170, "no", 1100]
    assert len(read(cars).y) == 61


def test_an_average_case_in_several_units_is_no_average(cars, read):
    size = pd.concat([cars["Price"], cars["Price"].agg(["mean"])])
    frame = pd.DataFrame({"Price": size, "Net": size / 1.2, "Pounds": size * 0.8}).round(1)
    assert len(read(frame).y) == 61


KINDS = {
    "scale": lambda random, shape: random.integers(1, 6, shape),
    "peaked": lambda random, shape: random.choice([1, 2, 3, 4, 5], shape, p=[0.08, 0.17, 0.5, 0.17, 0.08]),
    "one opinion": lambda random, shape: random.normal(random.normal(3, 1, (shape[0], 1)), 0.3, shape).round(),
    "binary": lambda random, shape: random.binomial(1, 0.4, shape),
    "sparse counts": lambda random, shape: random.binomial(1, 0.1, shape) * random.geometric(0.5, shape),
    "signed": lambda random, shape: random.integers(-2, 3, shape),
    "measured": lambda random, shape: random.normal(50, 10, shape).round(1),
    "many units": lambda random, shape: np.outer(random.normal(9, 1, shape[0]), range(1, shape[1] + 1)),
    "sorted sizes": lambda random, shape: np.sort(random.lognormal(5, 1.5, shape), axis=0).round(),
    "digits": lambda random, shape: random.permutation(load_digits().data)[: shape[0], -shape[1] - 1 : -1],
}


@pytest.mark.parametrize("kind", KINDS)
def test_no_case_is_ever_taken_for_a_summary(kind):
    random = np.random.default_rng(0)
    for rows, columns in [(30, 2), (100, 3), (40, 6), (100, 12), (100, 30), (40, 60)]:
        cases = pd.DataFrame(KINDS[kind](random, (rows, columns)), dtype=float)
        for summaries in [], ["sum"], ["sum", "mean", "min", "max"]:
            numbers = pd.concat([cases, cases.agg(["count", *summaries])[1:].round(2)], ignore_index=True)
            kept = without_summaries(numbers.astype(str), numbers, []).index
            assert kept[:rows].equals(cases.index) and (len(kept) == rows or columns < 6)


@pytest.mark.parametrize("choices", [{"decimal": ";"}, {"na": "yes"}, {"keep": "Doors,Wings"}, {"ignore": "Price"}])
def test_a_bad_choice_is_named(cars, read, choices):
    with pytest.raises(ValueError, match="cannot be|no column '(wings|price)'"):
        read(cars, choices=choices)
