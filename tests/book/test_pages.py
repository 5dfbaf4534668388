"""The built book and JupyterLab, in a real Chromium with the network blocked."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import pytest
from playwright.sync_api import expect, sync_playwright

from helpers.book import notebooks

pytestmark = pytest.mark.book
ROOT = Path(__file__).parents[2]
HTML = ROOT / "build" / "html"
LESSONS = [path.stem for path in notebooks.find(ROOT).values()]
PROSE = """() => { const article = document.querySelector('article').cloneNode(true);
    article.querySelectorAll('pre, code, mjx-container, script, style').forEach(node => node.remove());
    return article.textContent; }"""


@pytest.fixture(scope="module")
def browser():
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert chromium, "install Chromium, or set CHROMIUM to its path"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    page.faults, page.outside = [], []
    page.on("console", lambda message: message.type == "error" and page.faults.append(message.text))
    page.on("pageerror", lambda error: page.faults.append(str(error)))
    page.on("requestfailed", lambda request: page.faults.append(request.url))
    elsewhere = re.compile(r"^https?://(?!127\.0\.0\.1[:/])")
    page.route(elsewhere, lambda route: (page.outside.append(route.request.url), route.abort()))
    yield page
    page.close()


def open_page(page, name):
    page.goto((HTML / f"{name}.html").as_uri())
    page.evaluate("() => window.MathJax?.startup?.promise")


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
    page.add_style_tag(content=".cell_input pre { white-space: pre !important }")  # so that a wrapped line overflows
    assert page.eval_on_selector_all(".cell_input pre", "all => all.every(pre => pre.scrollWidth <= pre.clientWidth)")
    for solution in page.locator("details:has(> summary:text-is('Solution'))").all():
        expect(solution.locator("> :nth-child(2)")).to_be_hidden()
        solution.locator("summary").click()
        expect(solution.locator("> :nth-child(2)")).to_be_visible()
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 376


def test_a_lesson_has_maths_a_slider_solutions_and_its_notebook(page):
    open_page(page, "05_svm")
    assert page.locator("mjx-container").count() > 20
    assert page.locator(".workbook-slider input").count() == 2
    assert page.locator("summary:text-is('Solution')").count() >= 4
    assert notebooks.read(HTML / page.locator("a[download]").get_attribute("href")).cells


def test_search_finds_slack(page):
    open_page(page, "index")
    page.keyboard.press("Control+k")
    page.keyboard.type("slack\n")
    expect(page.locator("#search-results a[href^='05_svm']").first).to_be_visible(timeout=20_000)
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
    lab = subprocess.Popen([sys.executable, "-m", "jupyterlab", *options], cwd=tmp_path, env=os.environ | folders)
    try:
        while not list((tmp_path / "_RUNTIME").glob("jpserver-*.json")):
            assert lab.poll() is None
            time.sleep(0.2)
        time.sleep(1)
        page.set_viewport_size({"width": 1280, "height": 16_000})  # JupyterLab draws only the cells in view
        page.goto(f"http://127.0.0.1:{port}/lab/tree/notebooks/01_knn.ipynb?token=test")
        panel = "window.jupyterapp?.shell.currentWidget"
        page.wait_for_function(f"{panel}?.sessionContext?.session?.kernel?.status == 'idle'", timeout=120_000)
        expect(asleep := page.get_by_text("This slider moves once")).to_be_visible()
        expect(page.locator(".workbook-slider img:visible")).to_have_count(1)
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator("[data-command='runmenu:run-all']").click()
        expect(page.get_by_text("Not solved yet.")).to_have_count(2, timeout=240_000)
        cells = page.evaluate(f"{panel}.content.model.toJSON().cells.filter(cell => cell.cell_type == 'code')")
        assert len(cells) == len(code)
        assert not [output for cell in cells for output in cell["outputs"] if output["output_type"] == "error"]
        assert page.locator("mjx-container").count() > 20 and page.locator("mjx-merror").count() == 0
        move(page.locator(".workbook-slider"))
        expect(asleep).to_be_hidden()
        page.screenshot(path=tmp_path / "lab.png")
    finally:
        lab.terminate()
        lab.wait(60)
