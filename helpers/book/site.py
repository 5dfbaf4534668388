"""Build the HTML book from executed notebooks, with Sphinx. It works offline, from file://."""

import base64
import io
import shutil
from html import escape
from pathlib import Path

from nbformat import NotebookNode
from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace

from helpers.book import notebooks
from helpers.book.front import front_page

THEME = Path(__file__).with_name("theme")
SETTINGS = {
    "project": "ML Workbook",
    "author": "",
    "copyright": "the ML Workbook contributors",
    "extensions": ["myst_nb", "sphinx-mathjax-offline"],
    "html_css_files": ["workbook.css"],
    "html_favicon": str(THEME / "icon.svg"),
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
    "myst_dmath_double_inline": True,
    "myst_enable_extensions": ["dollarmath"],
    "nb_execution_mode": "off",
    "nb_merge_streams": True,
    "nb_render_markdown_format": "myst",
    "highlight_language": "python",
}


def executed(root: Path, out: Path) -> dict[Path, NotebookNode]:
    """Each notebook as last run into `out`; in the workspace itself, failing that, as it was published."""
    found = {}
    for source in notebooks.find(root).values():
        if (copy := out / "build" / "notebooks" / source.name).exists():
            found[copy] = notebooks.read(copy)
        elif out == root and any(cell.get("outputs") for cell in notebooks.read(source).cells):
            found[source] = notebooks.read(source)
    return found


def as_page(notebook: NotebookNode, file_name: str, pictures: Path) -> NotebookNode:
    """Put any notice about the data and a download link under the title, and give figures their alt text."""
    notices = notebooks.marked(notebook, "banner")
    title, _, rest = notebook.cells[0].source.partition("\n")
    link = f'<p class="download"><a href="notebooks/{file_name}" download>Download this notebook</a></p>'
    notebook.cells[0].source = "\n\n".join([title, *(notice.data["text/markdown"] for notice in notices), link, rest])
    for output in notebooks.marked(notebook, "figure"):
        name, alt = f"{output.metadata.workbook.figure}.png", output.metadata["image/png"].alt
        pictures.mkdir(parents=True, exist_ok=True)
        (pictures / name).write_bytes(base64.b64decode(output.data["image/png"]))
        address = f"pictures/{pictures.name}/{name}"
        output.data = {"text/html": f'<a href="{address}"><img src="{address}" alt="{escape(alt)}"></a>'}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output not in notices]
    notebook.metadata.language_info = {"name": "python"}
    return notebook


def build_site(root: Path, out: Path) -> Path:
    """Write `out`/build/html, and return its front page. An earlier book stays until the new one is whole."""
    pages = executed(root, out)
    if not pages:
        raise ValueError("No notebook has been executed yet: use `workbook run`.")
    work, html = out / "build" / "site", out / "build" / "html"
    shutil.rmtree(work, ignore_errors=True)
    source, draft = work / "source", work / "html"
    (draft / "notebooks").mkdir(parents=True)
    source.mkdir()
    (source / "index.md").write_text(front_page(pages, root, out), encoding="utf-8")
    for path, notebook in pages.items():
        shutil.copyfile(path, draft / "notebooks" / path.name)
        notebooks.write(as_page(notebook, path.name, draft / "pictures" / path.stem), source / path.name)
    with docutils_namespace():
        Sphinx(source, None, draft, work / "doctrees", "html", SETTINGS.copy(), status=io.StringIO()).build()
    if html.exists():
        html.rename(work / "previous")
    draft.rename(html)
    shutil.rmtree(work)
    return html / "index.html"
