"""`workbook export`, from runs of every kind to a report that pdflatex compiles."""

import os
import random
import re
import shutil
import subprocess
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from jupyter_client.manager import start_new_kernel
from nbclient import NotebookClient

from helpers.cli import main
from helpers.course.export.latex import Typesetter, latex_file_name
from helpers.course.export.macros import Macro, unique_names
from helpers.data.owned import contents
from helpers.display import output, style
from helpers.display.exhibits import as_pdf
from helpers.display.lesson import Lesson
from helpers.evaluation.intervals import Estimate

AWKWARD = ["a_b 5% & θ", "#$ {x} ~^ \\ <>|", "[1] x", "(a)", "*", "Zoë Ångström", "Москва", "数学", "😀\ue000", "=1+1"]
SHOW = """import pandas as pd
from helpers.display import style
lesson.figure(style.panels('A title')[0], 'plot', 'A plot')
lesson.table(pd.DataFrame({'k': ks}), 'sweep')
lesson.table(pd.DataFrame({'unnamed': [sum(ks)]}))
lesson.record('model', 'test', 'accuracy', sum(ks) / 100)"""


@pytest.fixture
def export(tmp_path, monkeypatch, capsys):
    """Exports to `paper`, and returns what the command said."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(output, "display", lambda *_, **__: None)

    def run(*arguments, status=0):
        code = main(["export", "--to", "paper", *map(str, arguments)])
        said = "".join(capsys.readouterr())
        assert code == status, said
        return said

    return run


def read(name):
    return Path("paper", name).read_text("utf-8")


def macros():
    return dict(re.findall(r"(?m)^\\newcommand\{\\(\w+)\}\{(.*?)\}(?: %|$)", read("numbers.tex")))


def pdflatex(folder):
    """The exit status and the log."""
    if not shutil.which("pdflatex"):
        assert not os.environ.get("CI"), "CI needs pdflatex"
        pytest.skip("pdflatex is not on the path")
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "report.tex"]
    return subprocess.run(command, cwd=folder, capture_output=True).returncode, (folder / "report.log").read_text(
        "latin-1"
    )


def require_clean(folder):
    status, log = pdflatex(folder)
    assert status == 0, log[-2000:]
    assert not re.findall(r"Overfull.*|Missing character.*|too large.*|multiply defined|\d+pk>", log.replace("\n", ""))


def small(name, score, **options):
    lesson = Lesson(name, **options)
    lesson.table(pd.DataFrame({"k": [score]}), "sweep")
    lesson.record("IRT 2PL", "test", "accuracy", Estimate(score, score - 0.6, score + 0.1))
    return lesson


@pytest.mark.filterwarnings("ignore:Glyph")
def test_awkward_names_and_shapes_compile_and_fit_the_page(export, tmp_path):
    lesson, rng = Lesson("my θ_model", "a_b % & θ.csv", quick=True), np.random.default_rng(0)
    for name in AWKWARD:
        lesson.record(name, "test", name, Estimate(-0.5, -np.inf, 1e-9), data=name)
    lesson.table(pd.DataFrame(AWKWARD, AWKWARD, ["%"]).rename_axis("[index_]"), "50% of θ #1.v2")
    lesson.table(pd.DataFrame(rng.normal(size=(3, 45))).add_prefix("a wide table's column "), "wide")
    lesson.table(pd.DataFrame({"n": range(520), "text": ["W" * 900, "many words " * 50] + ["x"] * 518}), "long")
    lesson.table(pd.DataFrame())
    lesson.figure(style.panels("A title")[0], "θ & 5%", " ".join(AWKWARD))
    for n in range(60):
        lesson.table(pd.DataFrame({"one of many": [n]}))
    said = export()
    assert "Москва as ⟨Moskva⟩" in said and "U+E000" in said and "first 500 of 520 rows" in said
    require_clean(tmp_path / "paper")
    files = contents(tmp_path / "paper")
    floats = {name: text.decode() for name, text in files.items() if "/" in name and name.endswith(".tex")}
    assert len(floats) == 66 and all(f"\\input{{{name}}}" in read("report.tex") for name in floats)
    captions = [line for text in floats.values() for line in text.splitlines() if "\\caption" in line]
    assert all("Quick run" in line and r"a\_b \% \& \ensuremath{\theta}.csv" in line for line in captions)
    wide = next(text for name, text in floats.items() if name.endswith("/wide.tex"))
    assert wide.count("\\toprule") > 3 and "first 40 of 45 columns" in wide and "\n=1+1 &" in "".join(floats.values())
    assert len(macros()) == 1 + 3 * len(AWKWARD)

    (tmp_path / "paper/report.tex").write_text(read("report.tex").replace("Caveat", "Cavaet"))
    status, log = pdflatex(tmp_path / "paper")
    assert status and "Undefined control sequence" in log


def test_every_character_is_set_in_a_scalable_font_or_reported(export, tmp_path):
    small("a", 0.5)
    export()
    codes = [*range(0x500), *range(0x1D00, 0x2300), *random.Random(0).sample(range(0x110000), 500)]
    tex, signs = Typesetter(), [chr(code) for code in codes if not chr(code).isspace()]
    assert all(map(tex, signs)) and not set("éθβ−…×±²ⱼ≤→ő") & tex.respelt.keys() and "ж" in tex.respelt
    body = "\n\n".join(rf"\noindent {tex(sign)}" for sign in signs)
    report = read("report.tex").replace(r"\end{document}", body + r" \end{document}")
    (tmp_path / "paper/report.tex").write_text(report, "ascii")
    require_clean(tmp_path / "paper")


def test_names_are_valid_and_distinct_and_never_change_hands():
    rng, parts = random.Random(0), ["a", "A", " ", "_", "1", "one", ".", "-", "θ", "theta", "数", "low", "%"]
    for _ in range(30):
        texts = ["".join(rng.choices(parts, k=rng.randint(0, 2))) for _ in range(400)]
        all_ = list(
            {
                Macro(rng.choice(["end", "End", "_"]), a, rng.choice("xy"), "", b): 0
                for a, b in zip(texts[::2], texts[1::2], strict=True)
            }
        )
        names, fewer = unique_names(all_), unique_names(all_[:50])
        assert len(set(names.values())) == len(all_) and all(re.fullmatch("[A-Z][A-Za-z]*", n) for n in names.values())
        owners = {name: macro for macro, name in names.items()}
        assert all(owners.get(name, macro) == macro for macro, name in fewer.items())
        assert len(files := set(map(latex_file_name, texts))) == len(set(texts))
        assert all(re.fullmatch(r"[A-Za-z0-9][\w-]*", file, re.ASCII) for file in files)


def test_a_macro_has_the_digits_of_the_page(export):
    lesson = small("a", 0.5)
    values = {"close": 0.123449999, "count": 11, "tiny": -3.14e-7, "large": 1234567.89, "none": np.nan}
    for metric, value in values.items():
        lesson.record("θ = 0.5", "", metric, value)
    export()
    assert macros() == {
        "ACaveat": "",
        "AIrtTwoPlTestAccuracy": "0.5000",
        "AIrtTwoPlTestAccuracyLow": r"\ensuremath{-0.1000}",
        "AIrtTwoPlTestAccuracyHigh": "0.6000",
        "AThetaZeroPointFiveClose": "0.1234",
        "AThetaZeroPointFiveCount": "11",
        "AThetaZeroPointFiveTiny": r"\ensuremath{-3.14\times10^{-7}}",
        "AThetaZeroPointFiveLarge": "1234568",
        "AThetaZeroPointFiveNone": "nan",
    }


def test_exporting_again_refreshes_ours_and_keeps_what_the_report_uses(export, tmp_path):
    first, paper = small("a", 0.5, quick=True), tmp_path / "paper"
    first.record("dropped", "test", "accuracy", 0.25)
    first.table(pd.DataFrame({"k": [1]}), "unused")
    first.figure(style.panels("A title")[0], "used", "A plot")
    small("b", 0.3)
    export()
    before = contents(paper)
    export()
    assert (
        contents(paper) == before
        and "Quick" in read("tables/a/sweep.tex")
        and "Quick" not in read("tables/b/sweep.tex")
    )

    report = read("report.tex").replace(
        r"\input{tables/a/unused.tex}", r"\ADroppedTestAccuracy % \input{tables/a/unused}"
    )
    report = report.replace(r"\input{tables/a/sweep.tex}", r"{\newcommand{\owncaption}{Mine.}\input{tables/a/sweep}}")
    (paper / "report.tex").write_text(report)
    (paper / "tables/a/mine.tex").write_text("mine")
    small("a", 0.7)
    small("b", 0.4)
    for _ in range(2):
        said = export("a")
        assert "left as it is" in said and r"out of date: \ADroppedTestAccuracy, figures/a/used." in said
    assert read("report.tex") == report and read("tables/a/mine.tex") == "mine"
    assert "0.7000" in read("tables/a/sweep.tex") and "Quick" not in read("tables/a/sweep.tex")
    assert not (paper / "tables/a/unused.tex").exists() and read("figures/a/used.tex").count("out of date") == 1
    assert macros()["BIrtTwoPlTestAccuracy"] == "0.3000" and macros()["ADroppedTestAccuracy"].count("out of date") == 1
    require_clean(paper)

    (paper / "report.tex").unlink()
    export()
    assert not (paper / "figures").exists() and "ADroppedTestAccuracy" not in macros()
    assert macros()["BIrtTwoPlTestAccuracy"] == "0.4000" and "Mine" not in read("report.tex")
    shutil.rmtree(paper / "tables/b")
    export("a")
    assert "BCaveat" not in macros() and "tables/b" not in read("report.tex")


def test_a_students_file_is_never_replaced(export, tmp_path):
    small("a", 0.5)
    (paper := tmp_path / "paper").mkdir()
    (paper / "report.tex").write_text("mine")
    assert "not yet in your report.tex: tables/a/sweep" in export() and read("report.tex") == "mine"
    (paper / "tables/a/sweep.tex").write_text("edited")
    small("a", 0.7)
    before = contents(paper)
    assert "sweep.tex" in export(status=1) and contents(paper) == before


def test_a_bad_request_writes_nothing(export, tiny_book, tmp_path):
    tiny_book("01_a"), tiny_book("02_b")
    assert "no finished run of a, b" in export(status=1)
    small("a", 0.5)
    assert "no finished run of b" in export("a", "b", status=1)
    assert "'c'. Choose from: a, b" in export("c", status=1)
    assert "is a file" in export("--to", "notebooks/01_a.ipynb", status=1)
    assert "Choose a folder" in export("--to", ".", status=1)
    assert not (tmp_path / "paper").exists() and not (tmp_path / "numbers.tex").exists()


def test_the_last_finished_run_is_taken_from_the_runner_or_jupyterlab(export, tiny_book, tmp_path, workbook):
    second = "Lesson('b').table(pd.DataFrame({'second': [1]}))"
    path = tiny_book("01_a", SHOW, "lesson.results()", "assert loud", "lesson.record('m', 'all', 'n', 1)", second)
    for arguments in (["--quick", "--set", "ks=4,5"], ["--set", "loud=no"]):
        workbook(tmp_path, "run", "--out", "out", *arguments)
    said = export("--out", "out")
    assert "quick run with ks = [4, 5]" in said and "later run did not finish" in said
    assert macros()["AModelTestAccuracy"] == "0.0900" and "ks = [4, 5]" in read("figures/a/plot.tex")
    assert re.findall(r"\\input\{(\w+/.*)\.tex", read("report.tex")) == [
        "figures/a/plot",
        *(f"tables/{name}" for name in ("a/sweep", "a/unnamed", "a/results-model", "a-b/second", "a/results")),
    ]
    pdf = (tmp_path / "paper/figures/a/plot.pdf").read_bytes()
    assert b"/Font" in pdf and b"/Subtype /Image" not in pdf and not list(tmp_path.glob("out/figures/**/*.pdf"))

    notebook = nbformat.read(tiny_book("01_a", SHOW), 4)
    notebook.cells += nbformat.read(path, 4).cells[-1:]  # the cell runs twice
    NotebookClient(notebook).execute(cwd=path.parent, env=os.environ | {"JPY_SESSION_NAME": str(path)})
    shutil.copytree("out/build/saved", "build/saved")
    said = export()
    assert "a: the full run in JupyterLab" in said and "Also saved: the quick run" in said
    assert {file.stem for file in tmp_path.glob("paper/tables/a/*")} == {"sweep", "unnamed", "results"}
    assert macros()["AModelTestAccuracy"] == "0.0300" and macros()["ACaveat"] == ""
    export("build/saved/a")
    assert macros()["AModelTestAccuracy"] == "0.0900"


def test_in_jupyterlab_tables_keep_the_pages_order_and_a_cell_run_again_replaces_its_own(export, tiny_book, tmp_path):
    table = "lesson.table(pd.DataFrame({'x': [%d]}))"
    path = tiny_book("01_a", "import pandas as pd", table % 1, table % 2)
    notebook = nbformat.read(path, 4)
    notebook.cells[2].source = notebook.cells[2].source.replace("'a'", "'another name'")
    notebook.cells.insert(5, nbformat.v4.new_markdown_cell("## Last"))
    nbformat.write(notebook, path)
    steps = [(cell.id, cell.source) for cell in (notebook.cells[n] for n in (1, 2, 3, 6, 4))]
    steps += [("not saved yet", table % 3), (notebook.cells[4].id, table % 4)]
    steps += [("mended", f"lesson.check({holds}, 'No leak.')") for holds in (False, True)]
    kernel, client = start_new_kernel(cwd=path.parent, env=os.environ | {"JPY_SESSION_NAME": str(path)})
    try:
        for key, code in steps:  # JupyterLab says which cell it runs
            request = {"code": code, "silent": False}
            client.shell_channel.send(client.session.msg("execute_request", request, metadata={"cellId": key}))
            assert client.get_shell_msg(timeout=300)["content"]["status"] == "ok"
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)
    assert "failed" not in export("a")
    tables = [read(f"tables/a/{file.name}") for file in sorted(tmp_path.glob("paper/tables/a/*"), key=lambda f: f.stem)]
    assert [text.partition("\\midrule\n")[2][0] for text in tables] == ["4", "2", "3"] and "{Last.}" in tables[1]


def test_a_run_in_format_1_gives_its_named_tables_numbers_and_pictures(export, tiny_book, tmp_path, workbook, format_1):
    tiny_book("01_a", SHOW.replace("'model'", "'-model'"))
    assert workbook(tmp_path, "run", "--quick", **format_1).returncode == 0
    assert "Run it again for vector figures" in export()
    assert macros()["AModelTestAccuracy"] == "0.0300" and "\n-model &" in read("tables/a/results.tex")
    assert "Quick" in read("tables/a/sweep.tex") and "plot.png" in read("figures/a/plot.tex")
    require_clean(tmp_path / "paper")


def test_simulated_answers_say_so(export, monkeypatch, tmp_path):
    from helpers.data.answers import load_answers

    for name, value in {"DATA": "", "CACHE": str(tmp_path / "cache"), "OFFLINE": "1"}.items():
        monkeypatch.setenv(f"WORKBOOK_{name}", value)
    small("a", 0.5, data=load_answers())
    export()
    assert "Simulated data." in read("tables/a/sweep.tex") and read("numbers.tex").count("Simulated data.") == 4


def test_a_failed_check_reaches_the_terminal_and_the_captions(export):
    for holds in (True, False):
        small("a", 0.5).check(holds, "No leak.")
        assert ("checks failed" in export()) == ("A check failed" in read("tables/a/sweep.tex")) == (not holds)


def test_a_figure_that_pdf_cannot_hold_is_exported_as_its_png(export):
    figure, ax = style.panels("A title")
    ax.plot([0, 1], linewidth=np.inf)
    Lesson("a").figure(figure, "plot", "A plot")
    assert "saved no PDF: figures/a/plot.png" in export() and "plot.png" in read("figures/a/plot.tex")


def test_a_dense_figure_makes_a_small_pdf():
    figure, (left, right) = style.panels("Dense", 2)
    rng = np.random.default_rng(0)
    left.scatter(*rng.normal(size=(2, 50_000)), s=1)
    right.imshow(rng.integers(2, size=(1500, 3000)), interpolation="none", aspect="auto")
    output.as_png(figure)
    assert len(pdf := as_pdf(figure)) < 500_000 and b"/Font" in pdf
