"""Build the HTML book from executed notebooks, with Sphinx. It works offline, from file://."""

import copy
import io
import json
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell, new_notebook
from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace

from helpers.book import notebooks
from helpers.book.front import front_page
from helpers.book.links import with_live_links
from helpers.book.live.pages import with_python, without_answers
from helpers.book.outputs import Outputs
from helpers.book.page import BookPage
from helpers.book.search import Sections
from helpers.data import cells
from helpers.data.owned import contents
from helpers.display.text import in_markdown

SPHINX_FILES = ["index.html", "search.html", "searchindex.js", "objects.inv", ".buildinfo"]
THEME = Path(__file__).with_name("theme")
SETTINGS = {
    "project": "ML Workbook",
    "author": "",
    "copyright": "the ML Workbook contributors",
    "extensions": ["myst_nb", "sphinx-mathjax-offline"],
    "html_css_files": ["workbook.css"],
    "html_favicon": str(THEME / "icon.svg"),
    "html_js_files": ["search.js", "workbook.js"],
    "html_show_search_summary": False,  # summaries are fetched, which file:// forbids
    "html_copy_source": False,
    "html_context": {"default_mode": "auto"},
    "html_static_path": [str(THEME)],
    "html_theme": "sphinx_book_theme",
    "html_theme_options": {
        "footer_content_items": [],
        "home_page_in_toc": True,
        "navbar_persistent": [],
        "use_download_button": False,
        "use_fullscreen_button": False,
    },
    "html_title": "ML Workbook",
    "html_use_index": False,
    "myst_dmath_allow_labels": False,
    "myst_dmath_double_inline": True,
    "myst_enable_extensions": ["dollarmath", "strikethrough", "tasklist"],
    "myst_disable_syntax": [
        "front_matter",
        "myst_block_break",
        "myst_line_comment",
        "myst_role",
        "myst_target",
    ],  # as Jupyter
    "myst_heading_anchors": 6,
    "nb_execution_mode": "off",
    "nb_merge_streams": True,
    "nb_render_markdown_format": "myst",
    "highlight_language": "python",
    "smartquotes": False,  # it would change users' names, and the backslashes of their LaTeX
}


def _downloads(source: Path, notebook: bytes) -> dict[str, bytes]:
    """The notebook, and a script with which theme/workbook.js saves it."""
    script = f"saveNotebook(...{json.dumps([source.name, notebook.decode()])})"
    return {f"notebooks/{source.name}": notebook, f"notebooks/{source.name}.js": script.encode()}


def require_site_free(outputs: Outputs, running: Mapping[Path, NotebookNode]) -> None:
    """Stop if the book, with these notebooks' pages, would land on a file of the user's."""
    html, names = outputs.folder("html"), SPHINX_FILES + [f"_static/{file.name}" for file in THEME.iterdir()]
    for path in notebooks.find(outputs.root).values():
        figures = [file for file in cells.outputs(running[path]) if file.endswith(".png")] if path in running else []
        names += [f"{path.stem}.html", *_downloads(path, b""), *(f"pictures/{path.stem}/{file}" for file in figures)]
    html.require_free(names + html.recorded())


def executed(outputs: Outputs) -> dict[Path, tuple[Path, NotebookNode]]:
    """By source: the file and contents of its last run; failing that, as it was published.

    In a folder other than the workbook's, runs are not mixed with published notebooks.
    """
    found = {}
    runs = {source: outputs.build / "notebooks" / source.name for source in notebooks.find(outputs.root).values()}
    for source, last in runs.items():
        if last.exists():
            found[source] = last, notebooks.read(last)
        elif outputs.out == outputs.root or not any(run.exists() for run in runs.values()):
            with suppress(ValueError):  # running it says why it cannot be read
                notebook = notebooks.read(source)
                if any(cell.get("outputs") for cell in notebook.cells):
                    found[source] = source, notebook
    return found


class BadPage(Exception):
    """Its arguments are the page's name and the cause."""


def render(found: Mapping[Path, NotebookNode], results: dict[Path, Path], live: bool = False) -> dict[str, bytes]:
    """The files of the book, by name."""
    pages: list[BookPage] = []
    at, sections = "index", Sections()  # `at` is the page in hand

    def turn_to(_: Sphinx, name: str, *__: object) -> None:
        nonlocal at
        at = name

    def mend_links(_: Sphinx, __: str, ___: str, context: dict[str, str], ____: object) -> None:
        context["body"] = with_live_links(context.get("body", ""), files)

    try:
        for source, notebook in found.items():
            at = source.stem
            pages.append(BookPage(copy.deepcopy(notebook), source, taken=[page.title for page in pages]))
        at, pictures = "index", {name: content for page in pages for name, content in page.pictures.items()}
        sources = {page.source.name: notebooks.as_bytes(page.notebook) for page in pages} | pictures
        files = {"index.html", *pictures, *(f"{s.stem}.html" for s in found), *(f"notebooks/{s.name}" for s in found)}
        with tempfile.TemporaryDirectory(prefix="workbook-") as temporary, docutils_namespace():
            text, html, doctrees = (Path(temporary, part) for part in ("source", "html", "doctrees"))
            for name, content in (sources | {"index.md": front_page(pages, results, live).encode()}).items():
                (text / name).parent.mkdir(parents=True, exist_ok=True)
                (text / name).write_bytes(content)
            sphinx = Sphinx(text, None, html, doctrees, "html", SETTINGS.copy(), status=None, warning=io.StringIO())
            sphinx.set_html_assets_policy("always")  # MathJax, also where Sphinx sees no maths
            sphinx.connect("source-read", turn_to)
            sphinx.connect("doctree-resolved", lambda app, _, name: turn_to(app, name))
            sphinx.connect("doctree-resolved", lambda _, page, name: sections.read(page, name))
            sphinx.connect("html-page-context", mend_links)
            sphinx.build()
            return contents(html) | pictures | {"searchindex.js": sections.index(sphinx.builder.indexer)}  # type: ignore[attr-defined]
    except OSError:
        raise
    except Exception as error:
        raise BadPage(at, repr(error)) from error


def build_site(outputs: Outputs, live: bool = False) -> Path:
    """Write build/html, and return its front page. An earlier book stays until the new one is whole."""
    if not (found := executed(outputs)):
        raise ValueError("No notebook has been executed yet: use `workbook run`.")
    shown, results, downloads = {}, {}, dict[str, bytes]()
    for source, (file, notebook) in found.items():
        name = source.stem[3:]
        saved = notebook.metadata.get("workbook", {}).get("saved") or name
        results[source] = outputs.root / "figures" / name if file == source else outputs.build / "saved" / saved
        shown[source] = without_answers(notebook) if live else notebook
        downloads |= _downloads(source, notebooks.as_bytes(shown[source]) if live else file.read_bytes())
    whole = {source.stem: source for source in found}
    while True:
        try:
            book = render(shown, results, live) | downloads
            outputs.folder("html").write(with_python(book, shown, outputs.out) if live else book, only=True)
            return outputs.build / "html" / "index.html"
        except BadPage as error:  # one page must not cost the others theirs
            name, cause = error.args
            if name not in whole:
                raise ValueError(f"The book could not be built: {cause}") from error
            print(message := f"{name}.ipynb could not be made into a page: {cause}", file=sys.stderr)
            shown[whole.pop(name)] = new_notebook(cells=[new_markdown_cell(in_markdown(message))])
