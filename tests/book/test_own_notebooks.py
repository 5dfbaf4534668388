"""Notebooks as students save them: each runs, or fails alone with its cause, and its page looks as in JupyterLab."""

import base64
import io
import json
import os
import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell as code, new_markdown_cell as text, new_notebook, new_raw_cell as raw
from PIL import Image

LESSON = "from helpers.display.lesson import Lesson\nlesson = Lesson('knn')\nlesson.record('{}', 'test', 'accuracy', 1)"
MUTE = "class Stop(Exception):\n    def _render_traceback_(self): pass\nraise Stop('no data yet')"
PARAMETERS = "%config InlineBackend.figure_format = 'png'\nimport os\nk: int = 3\nrate, n = 1, 2 * 3\nhome = os.sep"
MATHS = r"""The steps are
\begin{align}
a_1 * b_2 &= c_1 * d \\

x &< y % a comment
\end{align}
and
- with \begin{pmatrix} 1 \\ 2 \end{pmatrix} in a list,

$$\begin{equation} e = f \\ \end{equation}$$

$$g = \begin{cases} 1 \\ 0 \end{cases}$$ but not `\begin{align}x\end{align}`, nor

```latex
\begin{align}x\end{align} ![](my plot.png)
```"""
PICTURES = """![pasted](attachment:image.png) <img src="attachment:my shot.png" width="40" alt="sized">

![file](my%20plot.png "A title") ![above](<../a plot.png>) <img src='my plot.png' alt="tag"> ![by name][name]

[name]: my%20plot.png"""


def tagged(source, tag):
    return code(source, metadata={"tags": [tag]})


def png(width):
    Image.new("RGB", (width, 20), "teal").save(file := io.BytesIO(), "png")
    return file.getvalue()


@pytest.fixture(scope="module")
def book(tmp_path_factory, workbook):
    root = tmp_path_factory.mktemp("own") / "a{b} [c] é#%"
    (folder := root / "notebooks").mkdir(parents=True)
    (folder / "my plot.png").write_bytes(png(23))
    (root / "a plot.png").write_bytes(png(24))
    pasted = {"image.png": png(21), "my shot.png": png(22)}
    pasted = {name: {"image/png": base64.b64encode(content).decode()} for name, content in pasted.items()}
    caught = "try:\n    1 / 0\nexcept ZeroDivisionError:\n    get_ipython().showtraceback()"
    cells = {
        "01_knn": [text("# The lesson"), code(LESSON.format("lesson"))],
        "01_knn-Copy1": [text("# The lesson"), code(LESSON.format("copy"))],
        "02_twin": [],
        "12_twin": [],
        "03_tags": [tagged("1 / 0", "raises-exception"), tagged(MUTE, "raises-exception"), code(caught)],
        "04_skipped": [tagged("1 / 0", "skip-execution"), code("print('the end')")],
        "05_parameters": [tagged(PARAMETERS, "parameters"), code("print('got', k + 1, rate, n, repr(home))")],
        "06_empty": [],
        "07_mute": [tagged("1 / 0", "raises-exception"), code(MUTE)],
        "08_magic": [code("%nosuchmagic")],
        "09_θ fails": [code("raise ValueError('θ ≥ 1')")],
        "10_code first": [code("x = 1"), text("Words.\n\nA late title\n===\n\n# Another\n\n### Deep")],
        "11_my #1 <notes>" if os.name != "nt" else "11_my #1": [text("---\nSeen\n\n---\n% too\n\n~~gone~~")],
        "18_odd": [text("```{python}\nkept\n```\n\n| a | b |\n|-|-|\n| $|x|$ | last |")],
        "20_shown": [text("$$\nA x\n=\nb\n$$\n\nSo\n$$\nL = a\n+ b\n$$\nand \\\\(x^2\\\\), {x}`y`"), raw("as typed")],
        "21_outputs": [code("from IPython.display import *\ndisplay(Latex(r'\\[ z^3 \\]'), JSON({'a': 12}))")],
        "22_noisy": [code("import sys\nprint('Traceback of the kernel itself', file=sys.__stderr__, flush=True)")],
        "19_no page": [code("display({'image/png': 'xx'}, raw=True)")],
        "13_maths": [text(MATHS), code("from IPython.display import Latex\nLatex(r'\\begin{align}z\\end{align}')")],
        "14_pictures": [text(PICTURES, attachments=pasted), code("import ipywidgets\nipywidgets.IntSlider()")],
    }
    for name, body in cells.items():
        nbformat.write(new_notebook(cells=body), folder / f"{name}.ipynb")
    nbformat.write(new_notebook(cells=[text("# Old"), code("print('format', 3)")]), folder / "15_old.ipynb", version=3)
    colab = {"cell_type": "code", "source": ["print('from', 'Colab')"], "metadata": {"id": "x"}, "execution_count": 1}
    colab["outputs"] = [{"output_type": "stream", "name": "stdout", "text": "", "metadata": {"tags": []}}]
    metadata = {"kernelspec": {"name": "conda-env-theirs", "display_name": "Theirs"}, "widgets": {"broken": {}}}
    colab = json.dumps({"cells": [colab], "metadata": metadata, "nbformat": 4, "nbformat_minor": 0})
    (folder / "16_colab.ipynb").write_text(colab, "utf-8-sig")
    (folder / "17_damaged.ipynb").write_text(colab[:99])
    done = workbook(
        root,
        "run",
        "--set",
        "k=7",
        "--set",
        "n=5",
        "--set",
        "rate=1e-2",
        "--set",
        "home=x y",
        PYTHONIOENCODING="cp1252",
    )
    return root, done


def words(book, name):
    return re.sub(r"<[^>]*>", "", (book[0] / "build/html" / f"{name}.html").read_text("utf-8"))


def test_a_bad_notebook_fails_alone_and_names_its_cause(book):
    done = book[1]
    assert done.returncode == 1 and "Traceback" not in done.stderr
    failed = done.stderr.splitlines()[-1].removeprefix("Failed: ").partition(". Their")[0]
    assert set(failed.split(", ")) == {"twin", "damaged", "mute", "magic", "\\u03b8 fails"}
    assert "02_twin.ipynb and 12_twin.ipynb" in done.stderr and "17_damaged.ipynb is not a readable" in done.stderr
    assert "in cell 2, which starts `class Stop(Exception):`\n  Stop: no data yet" in done.stderr
    assert "`%nosuchmagic` not found" in done.stderr


@pytest.mark.parametrize(
    "name, shown",
    [
        ("03_tags", "ZeroDivisionError"),
        ("04_skipped", "the end\n"),
        ("05_parameters", "got 8 0.01 5 'x y'"),
        ("06_empty", "Download this notebook"),
        ("18_odd", "kept"),
        ("18_odd", "\\(|x|\\)\nlast"),
        ("19_no page", "could not be made into a page"),
        ("20_shown", "\\[\nL = a\n+ b\n\n\\]\nand \\(x^2\\), {x}y"),
        ("20_shown", "as typed"),
        ("21_outputs", "\\[ z^3 \n\\]"),
        ("21_outputs", '"a": 12'),
        ("15_old", "format 3"),
        ("16_colab", "from Colab"),
    ],
)
def test_the_others_run(book, name, shown):
    assert shown in words(book, name)


def test_a_copy_of_a_lesson_saves_under_its_own_name(book):
    for name, experiment in {"knn": "lesson", "knn-Copy1": "copy"}.items():
        assert (book[0] / "figures" / name / "results.csv").read_text().splitlines()[1].startswith(experiment)


@pytest.mark.book
def test_the_pages_look_as_in_jupyterlab(book, browser):
    page, faults = browser.new_context(offline=True).new_page(), []
    page.on("requestfailed", lambda request: faults.append(request.url))

    def follow(title):
        page.goto((book[0] / "build/html/index.html").as_uri())
        address = page.locator(".lessons a", has_text=title).evaluate("link => link.href")
        page.locator("nav.bd-links a", has_text=title).click()
        page.wait_for_url(lambda url: url == address)
        page.evaluate("() => window.MathJax.startup.promise")
        return page.locator("article")

    article = follow("A late title")
    assert article.locator("pre").inner_text().strip() == "x = 1" and article.locator("h1").count() == 1
    assert article.locator("h2", has_text="Another").count() == 1
    article = follow("my #1")
    assert "Seen" in article.inner_text() and "% too" in article.inner_text() and article.locator("s, del").count()
    article = follow("maths")
    assert article.locator("mjx-container").count() == 5 and not article.locator("[data-mjx-error]").count()
    assert article.locator("mjx-container").first.locator("mjx-mtr, [data-mml-node=mtr]").count() == 2
    assert article.inner_text().count(r"\begin{align}x") == 2 and "my plot.png" in article.inner_text()
    assert follow("shown").locator("mjx-container").count() == 3
    article = follow("pictures")
    assert article.locator("img").evaluate_all("all => all.map(i => i.naturalWidth)") == [21, 22, 23, 24, 23, 23]
    assert "IntSlider(value=0)" in article.inner_text() and not faults
