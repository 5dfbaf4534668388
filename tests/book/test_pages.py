"""The built book and JupyterLab, in a real Chromium with the network blocked."""

import functools
import http.server
import os
import re
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path
from urllib.parse import quote, urlparse
from urllib.request import url2pathname

import pandas as pd
import pytest
from nbformat import v4, validate
from playwright.sync_api import expect

from helpers.book import notebooks, site
from helpers.data import cells

pytestmark = pytest.mark.book
ROOT = Path(__file__).parents[2]
HTML = ROOT / "build" / "html"
LESSONS = [path.stem for path in notebooks.find(ROOT).values()]
PROSE = """() => { const article = document.querySelector('article').cloneNode(true);
    article.querySelectorAll('pre, code, mjx-container, script, style').forEach(node => node.remove());
    return article.textContent; }"""
CUT = Path(__file__).with_name("cut.js").read_text("utf-8")


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    page.faults, page.outside = [], []
    page.on("console", lambda message: message.type == "error" and page.faults.append(message.text))
    page.on("pageerror", lambda error: page.faults.append(str(error)))
    page.on("requestfailed", lambda request: "ABORTED" in request.failure or page.faults.append(request.url))
    elsewhere = re.compile(r"^https?://(?!127\.0\.0\.1[:/])")
    page.route(elsewhere, lambda route: (page.outside.append(route.request.url), route.abort()))
    yield page
    page.close()


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """A book of one notebook, with what no lesson has: parts that are too wide, and dead links."""
    folder, terms = tmp_path_factory.mktemp("own"), " + ".join(f"x_{{{n}}}" for n in range(40))
    wide = pd.DataFrame([range(1000, 1030)] * 2).to_html()
    printed = [{"text/markdown": "The *spotted* heron wades."}, {"text/html": wide}]
    outputs = [v4.new_output("display_data", data) for data in printed]
    outputs.append(v4.new_output("stream", text="a line\n" * 80 + "a quiet otter\n"))
    texts = [
        f"# Mine\n\nA heron is spotted, and a badger is folded.\n\n$$\n{terms}\n$$\n\nSo ${terms}$.\n\n{wide}",
        "[marks](marks.csv), [up](../data/x.csv), <a href='notes.txt'>notes</a>, [mine](#Mine), https://example.org/a_b.",
        "## Long\n\n" + "Filler.\n\n" * 60 + f"{'word' * 40}\n\n## Last",
        "<details><summary>Hint</summary>\n\nThink of folded badgers.\n\n</details>\n\n" + "Filler.\n\n" * 60,
    ]
    body = [*map(v4.new_markdown_cell, texts), v4.new_code_cell("lazy_stoat = 1", outputs=outputs)]
    for name, content in site.render({folder / "20_my #1.ipynb": v4.new_notebook(cells=body)}, {}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


@pytest.fixture(scope="module")
def served():
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=HTML)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def open_page(page, name, folder=None):
    page.goto(((folder or HTML) / f"{name}.html").as_uri())
    page.evaluate("() => window.MathJax?.startup?.promise")


def cut_at(page, width):
    """What a reader cannot see whole at this width, by kind."""
    page.set_viewport_size({"width": width, "height": 800})
    return page.evaluate(CUT)


def first_result(page, book, query):
    """Open it, and see a marked word."""
    page.goto(f"{book}/search.html?q={quote(query)}")
    page.locator("#search-results a").first.click()
    expect(page.locator("article .highlighted").first).to_be_in_viewport()
    assert not page.faults and not page.outside


def move(slider):
    """Push each range input to its end, and check that another frame shows each time."""
    for control in slider.locator("input").all():
        before = slider.locator("img:visible").get_attribute("src")
        control.press("End")
        expect(slider.locator("img:visible")).to_have_count(1)
        assert slider.locator("img:visible").get_attribute("src") != before


@pytest.mark.parametrize("name", ["index", *LESSONS])
def test_a_page_is_whole_offline(page, name):
    open_page(page, name)
    assert not page.faults and not page.outside
    assert not re.findall(r".{0,30}(?:\$|\\[a-zA-Z(\[]|\*\*|```).{0,30}", page.evaluate(PROSE))
    assert page.locator("mjx-merror, [data-mml-node=merror]").count() == 0
    assert page.eval_on_selector_all("article img", "all => all.length && all.every(i => i.naturalWidth && i.alt)")
    for link in map(urlparse, set(page.eval_on_selector_all("a[href]", "all => all.map(a => a.href)"))):
        if link.scheme == "file":
            target = Path(url2pathname(link.path))
            assert target.is_file(), link
            assert not link.fragment or f'id="{link.fragment}"' in target.read_text("utf-8"), link
    for slider in page.locator(".workbook-slider").all():
        move(slider)
        expect(slider.locator(".workbook-asleep")).to_be_hidden()
    for solution in page.locator("details:has(> summary:text-is('Solution'))").all():
        expect(solution.locator("> :nth-child(2)")).to_be_hidden()
        solution.locator("summary").click()
        expect(solution.locator("> :nth-child(2)")).to_be_visible()
    page.add_style_tag(content=".cell_input pre { white-space: pre !important }")  # so that a wrapped line overflows
    assert page.eval_on_selector_all(".cell_input pre", "all => all.every(pre => pre.scrollWidth <= pre.clientWidth)")
    assert not page.locator("table[data-layout=headed], table[data-layout=stacked]").count()
    for width in (1280, 768, 390, 320):
        assert cut_at(page, width) == {}, width
    if name != "index":
        source = notebooks.read(HTML / "notebooks" / f"{name}.ipynb")
        exercises = sum(bool(cells.EXERCISE.search(cell.source)) for cell in source.cells if cell.cell_type == "code")
        assert page.locator("div.cell + .how-to-run:visible").count() >= exercises
        assert not page.locator("#exercises > section:not(:has(.how-to-run a[href*='#']))").count()
        with page.expect_download() as download:
            page.get_by_text("Download this notebook").click()
        assert download.value.suggested_filename == f"{name}.ipynb"
        assert download.value.path().read_bytes() == (HTML / "notebooks" / f"{name}.ipynb").read_bytes()
        validate(source)


def test_a_lesson_has_maths_a_slider_solutions_and_figures_that_enlarge(page):
    open_page(page, "05_svm")
    assert page.locator("mjx-container").count() > 20
    assert page.locator(".workbook-slider input").count() == 2
    assert page.locator("summary:text-is('Solution')").count() >= 4
    page.set_viewport_size({"width": 390, "height": 800})
    page.get_by_role("button", name="Enlarge").first.click()
    assert page.locator("article img").first.evaluate("picture => picture.width == picture.naturalWidth")
    assert cut_at(page, 390) == {}


def test_the_front_page_starts_with_the_lessons(page):
    page.set_viewport_size({"width": 1280, "height": 800})
    open_page(page, "index")
    expect(lessons := page.locator(".lessons a")).to_have_count(len(LESSONS))
    expect(lessons.last).to_be_in_viewport(ratio=1)
    page.set_viewport_size({"width": 390, "height": 664})
    expect(lessons.nth(4)).to_be_in_viewport(ratio=1)
    expect(page.locator("#run-it-yourself")).to_contain_text("pip install")
    assert not (HTML / "genindex.html").exists() and not page.locator("[href*=genindex]").count()


def test_what_must_scroll_says_so_and_takes_the_keyboard(page, own):
    open_page(page, "20_my #1", own)
    for width in (1280, 390):
        assert {kind: len(parts) for kind, parts in cut_at(page, width).items()} == {"table": 2, "formula": 2}
    box = page.locator(".scrolls > :has(table)").first
    box.press("ArrowRight")
    page.wait_for_function("box => box.scrollLeft > 0", arg=box.element_handle())
    links = page.locator("article p a[href]:not([download])").evaluate_all(
        "all => all.map(a => a.getAttribute('href'))"
    )
    assert links == ["#mine", "https://example.org/a_b"]


@pytest.mark.parametrize(
    "query, passage",
    [
        ("folded badger", "Think of folded badgers."),
        ("spotted heron", "The spotted heron wades."),
        ("quiet otter", "a quiet otter"),
        ("lazy stoat", "lazy_stoat = 1"),
    ],
)
def test_search_opens_folds_and_finds_what_a_cell_printed(page, own, query, passage):
    first_result(page, own.as_uri(), query)
    expect(page.locator(":target")).to_contain_text(passage)


@pytest.mark.parametrize(
    "query, http, lesson, passage",
    [
        ("duality gap", False, "06_lasso", "the duality gap:"),
        ("soft-thresholding", True, "06_lasso", "the soft threshold:"),
        ("nearest neighbors", False, "01_knn", "Nearest neighbours"),
        ("k-NN", False, "01_knn", "NN"),
        ("back propagation", False, "07_cnn", "ackpropagation"),
    ],
)
def test_the_first_result_is_where_a_term_is_taught(page, served, query, http, lesson, passage):
    first_result(page, served if http else HTML.as_uri(), query)
    assert f"/{lesson}.html" in page.url
    expect(page.locator(":target")).to_contain_text(passage)


def test_search_finds_slack(page):
    open_page(page, "index")
    page.keyboard.press("Control+k")
    page.keyboard.type("slack\n")
    expect(page.locator("#search-results a[href^='05_svm']").first).to_be_visible()
    assert not page.faults and not page.outside


def test_a_notebook_runs_to_its_end_in_jupyterlab(page, tmp_path):
    notebook = notebooks.read(ROOT / "notebooks" / "01_knn.ipynb")
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for cell in (cell for cell in code if "lesson.slider(" not in cell.source):
        cell.outputs, cell.execution_count = [], None
    (tmp_path / "notebooks").mkdir()
    (tmp_path / "notebooks" / "01_knn.ipynb").write_bytes(notebooks.as_bytes(notebook))
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}", "--IdentityProvider.token=test"]
    options += ["--expose-app-in-browser", "--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    folders = {f"JUPYTER{part}_DIR": str(tmp_path / part) for part in ("_CONFIG", "_RUNTIME", "LAB_WORKSPACES")}
    settings = tmp_path / "_CONFIG/lab/user-settings/@jupyterlab/notebook-extension/tracker.jupyterlab-settings"
    settings.parent.mkdir(parents=True)
    settings.write_text('{"windowingMode": "none"}')  # or cells are drawn only when in view, and the browser is idle
    lab = subprocess.Popen([sys.executable, "-m", "jupyterlab", *options], cwd=tmp_path, env=os.environ | folders)
    try:
        while not list((tmp_path / "_RUNTIME").glob("jpserver-*.json")):
            assert lab.poll() is None
            time.sleep(0.2)
        time.sleep(1)
        page.goto(f"http://127.0.0.1:{port}/lab/tree/notebooks/01_knn.ipynb?token=test")
        panel = "window.jupyterapp?.shell.currentWidget"
        page.wait_for_function(f"{panel}?.sessionContext?.session?.kernel?.status == 'idle'", timeout=120_000)
        expect(asleep := page.get_by_text("This slider moves once")).to_be_visible()
        expect(page.locator(".workbook-slider img:visible")).to_have_count(1)
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator("[data-command='runmenu:run-all']").click()
        exercises = sum(bool(cells.EXERCISE.search(cell.source)) for cell in code)
        expect(page.get_by_text("Not solved yet.")).to_have_count(exercises, timeout=240_000)
        ran = page.evaluate(f"{panel}.content.model.toJSON().cells.filter(cell => cell.cell_type == 'code')")
        assert len(ran) == len(code)
        assert not [output for cell in ran for output in cell["outputs"] if output["output_type"] == "error"]
        assert page.locator("mjx-container").count() > 20 and page.locator("mjx-merror").count() == 0
        move(page.locator(".workbook-slider"))
        expect(asleep).to_be_hidden()
        page.screenshot(path=tmp_path / "lab.png")
    finally:
        lab.terminate()
        lab.wait(60)
