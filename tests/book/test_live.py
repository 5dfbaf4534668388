"""The live book: its experiments, its downloads, its server, and its pages in Chromium with the network blocked."""

import io
import os
import re
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import cache, partial
from http.client import HTTPConnection
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np
import pytest
from nbformat import v4
from playwright.sync_api import expect

from helpers.book import notebooks
from helpers.book.live import libraries
from helpers.book.live.pages import live_families
from helpers.book.live.runner import MOST_PRINTED, run_in_page
from helpers.data.cells import EXERCISE, tagged
from helpers.data.owned import checksum, contents
from helpers.display.sketch import Trace, draw_sketches, sketch

ROOT = Path(__file__).parents[2]
LESSONS, FAMILIES = notebooks.find(ROOT), live_families()


def suggested_edit(family):
    (prompt,) = (cell.source for cell in notebooks.read(LESSONS[family]).cells if tagged(cell, "change-this-line"))
    return re.search(r"```diff\n-(.*)\n\+(.*)\n```", prompt).groups()


def algorithm(family):
    return (ROOT / "helpers/models" / family / "algorithm.py").read_text("utf-8")


@cache
def sample(family):
    arrays = getattr(import_module(f"helpers.lessons.{family}.live"), f"{family}_sample")()
    return {name: np.asarray(array) for name, array in arrays.items()}


def test_every_family_that_needs_no_torch_is_live():
    families = [file.parent.name for file in ROOT.glob("helpers/models/*/algorithm.py")]
    assert sorted(family for family in families if "import torch" not in algorithm(family)) == FAMILIES


@pytest.mark.parametrize("family", FAMILIES)
def test_an_experiment_agrees_with_the_hand_and_shows_the_suggested_edit(family):
    texts, printed = (algorithm(family), algorithm(family).replace(*suggested_edit(family))), []
    before, after = (run_in_page(family, {"all": text}, sample(family), printed.append)["result"] for text in texts)
    assert all(same for *_, same in before["by_hand"]) and not printed
    assert before["scores"] != after["scores"] and before["picture"] != after["picture"]
    assert not {"nan", "inf"} & set(before["scores"].values())


@pytest.mark.parametrize("family", FAMILIES)
def test_each_printed_solution_is_right_with_only_the_names_that_the_page_has(family):
    cells, states = notebooks.read(LESSONS[family]).cells, []
    for cell, solution in zip(cells, cells[1:], strict=False):
        if cell.cell_type == "code" and EXERCISE.search(cell.source):
            answer = re.search(r"```python\n(.*?)```", solution.source, re.S)[1]  # which has no `check` line
            name = re.search(r"exercises\.(\w+)", cell.source)[1]
            for text in cell.source, answer:
                reply = run_in_page(family, {"all": algorithm(family), "answer": text}, None, print, name)
                states.append(reply["feedback"]["state"])
    assert states and states == ["empty", "right"] * (len(states) // 2)


@pytest.mark.parametrize(
    "source, text, places",
    [
        ("x = 1\ny = (", "SyntaxError", [("two", 2)]),
        ("\n\nf()", "ZeroDivisionError", [("one", 2), ("two", 3)]),
        ("raise SystemExit", "SystemExit", [("two", 1)]),
        ("", "AttributeError: module 'page' has no attribute 'distances'", []),
    ],
)
def test_an_error_names_its_cells_and_lines(source, text, places):
    error = run_in_page("knn", {"one": "def f():\n  1 / 0", "two": source}, sample("knn"), print)["error"]
    assert error["text"].startswith(text) and error["places"] == places


@pytest.mark.parametrize(
    "source, words",
    [
        ("def distance(a, b):\n  exercises.distance.check(distance)\n  return np.nanmean(abs(a - b))", "✓ Right"),
        ("def mine(a, b):\n  return np.nanmean(abs(a - b))\nexercises.distance.check(mine)", "✓ Right"),
        ("def mine(a, b):\n  return 0", "must be called distance"),
        ("def distance(a, b):\n  a - b", "End it with `return`"),
        ("def distance(a, b):\n  'To do.'\n  ...", "Replace `...`"),
        ("def distance(a, b):\n  return a.x", "[('answer', 2)]"),
    ],
)
def test_an_answer_always_gets_a_verdict(source, words):
    assert words in str(run_in_page("knn", {"all": algorithm("knn"), "answer": source}, None, print, "distance"))


@pytest.mark.filterwarnings("ignore:invalid value")
def test_a_run_does_not_see_what_the_last_did_to_numpy():
    def run(more=""):
        return run_in_page("knn", {"all": algorithm("knn") + more}, sample("knn"), print)

    clean, errors = run(), np.geterr()
    assert run("np.maximum = np.minimum; np.mine = 1") != clean
    assert "error" in run("np.seterr(all='raise'); del np.mean; 1 / 0")
    assert run() == clean and not hasattr(np, "mine") and np.geterr() == errors


def test_printing_is_cut_short_and_says_so_once():
    printed = []
    run_in_page("knn", {"loud": "for n in range(100_000): print(n)"}, None, printed.append)
    assert len(text := "".join(printed)) < MOST_PRINTED + 50 and text.count("not shown") == 1


@pytest.mark.parametrize("y", [[0, 0], [5e7, 5e7], [np.nan, np.inf], [1, 1e300], [-1e-9, 1e-9], [0.1, 7]])
def test_a_sketch_of_any_numbers_is_well_formed(y):
    (picture,) = draw_sketches(sketch("a < b", "x", "<y>", Trace("<i>", [0, 1], y, 0)))
    chart = ElementTree.fromstring(f"<p>{picture}</p>")[0]
    assert chart.get("aria-label") == "a < b" and 2 <= len(chart.findall("path")) <= 7
    assert not re.search("nan|inf|<i>|<y>", picture)


def test_a_download_is_kept_only_if_it_is_whole(tmp_path, monkeypatch):
    monkeypatch.setenv("WORKBOOK_CACHE", str(tmp_path))
    monkeypatch.delenv("WORKBOOK_OFFLINE", raising=False)
    fetch = partial(libraries.cached_archive, libraries.PinnedArchive("thing@1", checksum(b"whole")))
    monkeypatch.setattr(shutil, "which", lambda name: None)
    with pytest.raises(FileNotFoundError, match="needs npm"):
        fetch()

    def tool_that(writes, then=""):
        code = f"import pathlib, sys; pathlib.Path(sys.argv[1], 'thing.tgz').write_text({writes!r}); {then}"
        monkeypatch.setattr(libraries, "_command", lambda _, folder: [sys.executable, "-c", code, folder])

    tool_that("wh", then="sys.exit('the line broke')")
    with pytest.raises(ConnectionError, match="the line broke"):
        fetch()
    tool_that("other")
    with pytest.raises(ValueError, match="wrong checksum"):
        fetch()
    assert not list((tmp_path / "live").iterdir())
    tool_that("whole")
    assert fetch().read_bytes() == b"whole"
    tool_that("", then="sys.exit('asked twice')")
    fetch().write_bytes(b"rot")
    with pytest.raises(ValueError, match="is damaged"):
        fetch()


@contextmanager
def serving(out):
    """The port of `workbook serve`. Its browser is a command that does nothing."""
    command = [sys.executable, "-m", "helpers.cli", "serve", "--out", out, "--port", "0"]
    environment = os.environ | {"BROWSER": f'"{Path(sys.executable).as_posix()}" -c pass %s'}
    with subprocess.Popen(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield int(re.search(r"http://127\.0\.0\.1:(\d+)/", server.stdout.readline())[1])
        finally:
            server.terminate()


def test_serve_gives_the_book_and_nothing_else(tmp_path, workbook):
    done = workbook(ROOT, "serve", "--out", tmp_path)
    assert done.returncode == 1 and "There is no book" in done.stderr
    (html := tmp_path / "build/html/live").mkdir(parents=True)
    for name in "../index.html", "a.mjs", "a.wasm", "../.workbook.json", "../../notes.txt":
        (html / name).write_text(name)

    def get(path, **headers):
        connection = HTTPConnection("127.0.0.1", port)
        connection.request("GET", path, headers=headers)
        with connection.getresponse() as response:
            return response.headers["Content-Type"] if response.status == 200 else response.status

    with serving(tmp_path) as port:
        assert [*map(get, ["/", "/live/a.mjs", "/live/a.wasm"])] == ["text/html", "text/javascript", "application/wasm"]
        assert {*map(get, ["/../notes.txt", "/%2e%2e/notes.txt", "/live/", "/.workbook.json", "/%00"])} == {404}
        assert get("/", Host="another.example") == 403
        done = workbook(ROOT, "serve", "--out", tmp_path, "--port", port)
        assert done.returncode == 1 and f"Port {port} cannot be used" in done.stderr


def as_if_run(out, *names):
    (out / "build/notebooks").mkdir(parents=True)
    return [Path(shutil.copy(LESSONS[name], out / "build/notebooks")) for name in names]


@pytest.mark.book
def test_live_and_plain_builds_take_turns_in_one_folder(tmp_path, workbook):
    (file,), html = as_if_run(tmp_path, "knn"), tmp_path / "build/html"
    notebook = notebooks.read(file)
    marks = v4.new_output("stream", text="ada got it wrong")
    notebook.cells.append(v4.new_code_cell("answers", outputs=[marks], metadata={"tags": ["shows-answers"]}))
    file.write_bytes(notebooks.as_bytes(notebook))
    (html / "live").mkdir(parents=True)
    (html / "live/mine.txt").write_text("mine")
    assert workbook(ROOT, "html", "--live", "--out", tmp_path).returncode == 0
    assert (html / "live/knn.zip").exists() and not any(b"ada got" in text for text in contents(html).values())
    assert re.search("A slider is left out.*The donors for one.*installed", (html / "01_knn.html").read_text("utf-8"))
    assert b"nothing to install" in (html / "index.html").read_bytes()
    assert workbook(ROOT, "html", "--out", tmp_path).returncode == 0
    assert b"nothing to install" not in (html / "index.html").read_bytes()
    assert contents(html / "live") == {"mine.txt": b"mine"}
    assert b"live/" not in (plain := (html / "01_knn.html").read_bytes()) and b"ada got" in plain


@pytest.fixture(scope="module")
def site(tmp_path_factory, workbook):
    out = tmp_path_factory.mktemp("live")  # it holds no run, so the book is of the published notebooks
    done = workbook(ROOT, "html", "--live", "--out", out)
    assert done.returncode == 0, done.stderr
    return out / "build/html"


@pytest.fixture
def page(browser):
    """After the test, no request may have tried to leave, and no script may have failed."""
    context, faults = browser.new_context(), []
    context.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda to: (faults.append(to.request.url), to.abort()))
    page = context.new_page()
    page.asked = []
    context.on("request", lambda request: page.asked.append(request.url))
    context.on("response", lambda response: response.status >= 400 and faults.append(response.url))
    page.on("pageerror", lambda error: faults.append(str(error)))
    yield page
    context.close()
    assert faults == []


@pytest.fixture(scope="module")
def hosted(site):
    """The book under a sub-path of a static host."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site.parent)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/html"
        server.shutdown()


class Cell:
    def __init__(self, page, name):
        self.box, self.keys = page.locator(f".live-cell[data-name={name}]"), page.keyboard

    def text(self):
        return self.box.locator(".ace_editor").evaluate("field => ace.edit(field).getValue()")

    def write(self, text):
        self.box.locator("textarea").press("ControlOrMeta+a")
        self.keys.insert_text(text)

    def press(self, label):
        self.box.get_by_role("button", name=label, exact=True).click()

    def run(self, status="Done."):
        self.box.locator("textarea").press("Shift+Enter")
        expect(self.box.get_by_role("status")).to_have_text(status)
        return self.box.locator(".live-output")

    def row(self, name):
        return self.box.locator("tr", has_text=name).locator("td").all_inner_texts()[1:]


@pytest.mark.book
def test_a_reader_edits_smo_breaks_it_stops_it_and_answers_an_exercise(page, site):
    with serving(site.parents[1]) as port:
        page.goto(f"http://127.0.0.1:{port}/05_svm.html")
        cell = Cell(page, "move_pair")
        original = cell.text()
        assert not any("pyodide" in address for address in page.asked)
        cell.write(original.replace("min(peak,", "min(peak / 2,"))
        expect(cell.run().get_by_role("img")).to_have_count(2)
        assert any(address.endswith("numpy.whl") for address in page.asked)  # so the worker's requests are watched
        unedited, now = cell.row("Steps of SMO")
        assert int(now) > int(unedited)

        cell.write(original.replace("    t = ", "    print('<b>hi</b>')\n    t = oops + "))
        expect(cell.run("Ended with an error.")).to_contain_text(re.compile("<b>hi</b>.*oops.*move_pair, line 7", re.S))
        expect(cell.box.locator(".live-fault")).to_have_text("7")

        cell.write(original + "\nwhile True:\n    print('again')")
        expect(cell.run("Running…")).to_contain_text("The rest is not shown")
        cell.press("Stop")
        expect(cell.box.get_by_role("status")).to_have_text("Stopped.")
        cell.write(original + "\nimport helpers.display.sketch as s\ns.LiveResult._asdict = None")
        cell.run("Ended with an error.")
        cell.press("Reset")
        cell.run()
        assert cell.row("Steps of SMO") == [unedited, now, unedited]

        exercise = Cell(page, "objective")
        blank = exercise.text()
        expect(page.locator(".live-cell + .how-to-run:visible")).to_have_count(0)
        for slack, verdict in ("1 - y * (X @ w + b)", "Not yet"), ("np.maximum(0, 1 - y * (X @ w + b))", "✓ Right"):
            exercise.write(blank.replace("...", f"return w @ w / 2 + C * np.sum({slack})"))
            expect(exercise.run()).to_contain_text(verdict)
        page.keyboard.press("Tab")
        expect(exercise.box.get_by_role("button", name="Run")).to_be_focused()


@pytest.mark.book
@pytest.mark.parametrize("family", FAMILIES)
def test_the_suggested_edit_changes_the_result_on_a_phone(page, hosted, family):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"{hosted}/{LESSONS[family].stem}.html")
    page.get_by_role("button", name="Go to this line").click()
    expect(page.locator("#change-this-line")).to_contain_text("is for the lesson's full data")
    expect(page.locator("#change-this-line .how-to-run")).to_have_count(0)
    expect(page.locator(".how-to-run:visible")).to_have_count(1)  # the last exercise
    cell = Cell(page, page.locator(".live-cell:focus-within").get_attribute("data-name"))
    cell.write(cell.text().replace(*suggested_edit(family)))
    output = cell.run()
    assert (
        output.locator(".live-scores mark").count() and output.get_by_role("img", name=re.compile(r"\w")).count() == 2
    )
    was, now = (chart.locator("text").all_text_contents() for chart in output.get_by_role("img").all())
    assert was == now  # the axes
    assert output.evaluate("output => output.scrollWidth <= output.clientWidth")
    assert ("Simulated answers" in output.inner_text()) == ("load_answers" in LESSONS[family].read_text("utf-8"))


@pytest.mark.book
def test_edits_survive_a_reload_stay_in_their_place_and_can_be_reset(page, hosted, site):
    def visit(name, old="", new=""):
        html = (site / f"{name}.html").read_text("utf-8").replace(old, new)
        page.route(address := f"{hosted}/{name}.html", lambda to: to.fulfill(body=html, content_type="text/html"))
        page.goto(address)

    cell, answer = Cell(page, "vote"), Cell(page, "on_paper")
    visit("01_knn")
    original, blank = cell.text(), answer.text()
    cell.write("mine = 1")
    answer.write("on_paper = 2")
    visit("06_lasso")
    assert "..." in answer.text()
    visit("01_knn", 'data-book="', 'data-book="another')
    assert cell.text() == original
    visit("01_knn", "The weighted mean of", "A newer mean of")
    assert "A newer mean" in cell.text()
    expect(cell.box).to_contain_text(re.compile("newer version.*mine = 1"))
    visit("01_knn")
    assert cell.text() == "mine = 1"
    (tab := page.context.new_page()).goto(page.url)
    Cell(tab, "vote").write("mine = 3")
    expect(cell.box.locator(".ace_content")).to_have_text("mine = 3")
    tab.close()
    cell.press("Reset")
    page.reload()
    assert (cell.text(), answer.text()) == (original, "on_paper = 2")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Reset all").click()
    assert answer.text() == blank and not page.evaluate("Object.keys(localStorage).filter(k => /^workbook/.test(k))")


@pytest.mark.book
def test_a_page_that_cannot_run_says_why(page, site, hosted):
    page.context.route("**/*.wasm", lambda to: to.fulfill(body="", content_type="text/plain"))
    page.goto(f"{hosted}/01_knn.html")
    Cell(page, "vote").run(re.compile("could not be loaded.*application/wasm"))
    for name, words in ("01_knn", "workbook serve"), ("03_autoencoder", "needs PyTorch"):
        page.goto((site / f"{name}.html").as_uri())
        expect(page.locator(".live-note")).to_contain_text(words)
        expect(page.locator(".tag_algorithm").first).to_be_visible()
    page.goto(f"{hosted}/10_worked_project.html")
    expect(page.locator(".live-note")).to_contain_text("do not run in the page")


@pytest.mark.book
def test_the_site_holds_no_table_of_answers_and_only_simulated_ones_run(site):
    table = re.compile(rb"<th>student</th>[\s\\n\",]*<th>question</th>[\s\\n\",]*<th>correct</th>")
    assert [name for name, text in contents(site).items() if table.search(text) or name.endswith(".csv")] == []
    for family in FAMILIES:
        with ZipFile(site / f"live/{family}.zip") as bundle:
            assert bundle.read("helpers/display/checker.py") == (ROOT / "helpers/display/checker.py").read_bytes()
            arrays = np.load(io.BytesIO(bundle.read("sample.npz")))
        assert "load_answers" not in (ROOT / "helpers/lessons" / family / "live.py").read_text("utf-8")
        assert all(np.array_equal(arrays[name], sample(family)[name]) for name in arrays)
