"""Turn an executed notebook into the source of a page that looks as it does in JupyterLab."""

import base64
import json
import mimetypes
import re
from collections.abc import Callable, Iterator
from html import escape, unescape
from pathlib import Path
from urllib.parse import quote, unquote

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode, from_dict
from nbformat.v4 import new_markdown_cell

from helpers.book import notebooks
from helpers.data import cells
from helpers.data.owned import checksum
from helpers.display.text import in_markdown

MARKDOWN = MarkdownIt().use(dollarmath_plugin)
BRACKETS = r"\\\\\((?P<round>.+?)\\\\\)|\\\\\[(?P<square>.+?)\\\\\]"  # Jupyter's \\( \\) and \\[ \\]
CODE_SPAN = r"(?P<code>(?<!`)(?P<ticks>`+)(?!`).+?(?<!`)(?P=ticks)(?!`)|\\[\\$])"
MATHS = (
    r"\$\$(?P<shown>.+?)\$\$|\$(?P<inline>[^$\n]+)\$|(?P<bare>\\begin\{(?P<name>[a-zA-Z]+\*?)\}.*?\\end\{(?P=name)\})"
)
WHOLE_EQUATION = r"\\begin\{(align|alignat|flalign|gather|multline|eqnarray|equation)\*?\}"  # these cannot be nested
PICTURE = (
    r"(?P<before>!\[[^\]]*\]\(\s*|<img\b[^>]*?\bsrc\s*=\s*|^ {0,3}\[[^\]]+\]:\s*)"
    r"""(?P<address><[^>]+>|"[^"]+"|'[^']+'|(?:[^\s()>]|\([^\s()]*\))+)"""
)

HOW_TO_RUN = (
    '<p class="how-to-run">To try this, <a href="index.html#run-it-yourself">install the workbook</a>, '
    "open <code>notebooks/{}</code> in JupyterLab, and {}.</p>"
)


def _outside_code(text: str, change: Callable[[str], str]) -> str:
    """Change the Markdown between its blocks of code."""
    lines, parts, at = text.split("\n"), [], 0
    for first, last in (t.map for t in MARKDOWN.parse(text) if t.type in ("fence", "code_block") and t.map):
        parts += [change("\n".join(lines[at:first]))] * (first > at) + lines[first:last]
        at = last
    return "\n".join([*parts, change("\n".join(lines[at:]))])


def with_maths(text: str) -> str:
    """Hand MathJax, untouched, the LaTeX that Markdown or Sphinx would break."""

    def protect(found: re.Match[str]) -> str:
        tex, before = found["bare"] or found["shown"] or found["square"], found.string[: found.start()]
        in_table = "|" in (found["inline"] or "") and before.rpartition("\n")[2].lstrip().startswith("|")
        in_paragraph = "\n" in (tex or "") and not re.search(r"(\A|\n)\s*\n *\Z|\A *\Z", before)
        if found["round"] or in_table:
            kind, tex = "math", f"\\({found['round'] or found['inline']}\\)"
        elif found["bare"] or found["square"] or in_paragraph or re.search(WHOLE_EQUATION, tex or ""):
            kind, tex = "math environment", "\\[" + re.sub(r"\n[ \t]*(> ?)+", "\n", tex) + "\n\\]"  # unquoted
        else:
            return found[0]
        inert = "".join(c if c.isalnum() or c == " " else f"&#{ord(c)};" for c in tex)
        return f'<span class="{kind}">{inert}</span>'

    return _outside_code(text, lambda prose: re.sub(f"{BRACKETS}|{CODE_SPAN}|{MATHS}", protect, prose, flags=re.DOTALL))


def _headings(text: str) -> list[tuple[int, int, int, str]]:
    """Each heading's level, first and last line, and words."""
    tokens = MARKDOWN.parse(text)
    found = ((t, tokens[n + 1]) for n, t in enumerate(tokens) if t.type == "heading_open" and t.level == 0)
    return [(int(t.tag[1]), t.map[0], t.map[1], " ".join(words.content.split())) for t, words in found if t.map]


def take_title(notebook: NotebookNode, otherwise: str) -> str:
    """Remove the first top heading and return it. Any others become sections, as a page has one title."""
    title = ""
    for cell in (cell for cell in notebook.cells if cell.cell_type == "markdown"):
        lines = cell.source.split("\n")
        for _, first, last, words in (heading for heading in _headings(cell.source) if heading[0] == 1):
            lines[first:last] = [f"## {words}" if title and words else ""] + [""] * (last - first - 1)
            title = title or words
        cell.source = "\n".join(lines)
    return title or in_markdown(otherwise)


def _with_how_to_run(body: list[NotebookNode], name: str) -> Iterator[NotebookNode]:
    """The cells, and a line at each exercise: under its cell or, if it has none, above its solution."""
    told = False
    for cell in body:
        if cells.tagged(cell, "solution") and not told:
            yield new_markdown_cell(HOW_TO_RUN.format(escape(name), "choose <i>Run All Cells</i>"))
        yield cell
        if told := cell.cell_type == "code" and bool(cells.EXERCISE.search(cell.source)):
            yield new_markdown_cell(HOW_TO_RUN.format(escape(name), "run all cells with your answer in this one"))


class BookPage:
    """`notebook` is what Sphinx reads, and `pictures` holds the files that it shows, by their address in the book."""

    def __init__(self, notebook: NotebookNode, source: Path, taken: list[str]) -> None:
        self.notebook, self.source = notebook, source
        self.pictures: dict[str, bytes] = {}
        banners = notebooks.marked(notebook, "banner")
        self.notices = [banner.data["text/markdown"] for banner in banners]
        for cell in notebook.cells:
            if cell.cell_type == "markdown":
                cell.source = self._markdown(cell.source, cell.pop("attachments", {}))
            elif cell.cell_type == "raw":
                cell.update(cell_type="markdown", source=f"~~~~~~text\n{cell.source}\n~~~~~~")
        self.title, self.cover = take_title(notebook, source.stem[3:].replace("_", " ")), ""
        if self.title in taken:  # as a copy of a lesson's is
            self.title += f" ({in_markdown(source.name)})"
        for cell in notebook.cells:
            if cell.cell_type == "code":
                cell.outputs = [self._output(output) for output in cell.outputs if output not in banners]
        link = f'<p class="download"><a href="notebooks/{quote(source.name)}" download>Download this notebook</a></p>'
        top = new_markdown_cell("\n\n".join([f"# {self.title}", *self.notices, link]))
        notebook.cells = [top, *_with_how_to_run(notebook.cells, source.name)]
        notebook.metadata = from_dict({"language_info": {"name": "python", "pygments_lexer": "ipython3"}})

    def _add(self, name: str, content: bytes) -> str:
        self.pictures[address := f"pictures/{self.source.stem}/{name}"] = content
        return quote(address)

    def _output(self, output: NotebookNode) -> NotebookNode:
        data, marks = output.get("data", {}), output.get("metadata", {}).get("workbook", {})
        data.pop("application/vnd.jupyter.widget-view+json", None)  # it is dead without a kernel: show its text
        if "figure" in marks:
            address = self._add(f"{marks['figure']}.png", base64.b64decode(data["image/png"]))
            picture = f'<img src="{address}" alt="{escape(output.metadata["image/png"].alt)}">'
            self.cover = picture if marks["cover"] or not self.cover else self.cover
            output.data = {"text/html": f'<a href="{address}">{picture}</a>'}
        elif "text/html" in data:
            data["text/html"] = self._with_pictures(data["text/html"], {})
        elif "text/markdown" in data:
            data["text/markdown"] = self._markdown(data["text/markdown"], {})
        elif "text/latex" in data and data.keys() <= {"text/latex", "text/plain"}:
            output.data = {"text/markdown": with_maths(re.sub(r"(?<!\\)\\([][()])", r"\\\\\1", data["text/latex"]))}
        elif "application/json" in data:
            output.data = {"text/plain": json.dumps(data["application/json"], indent=2, ensure_ascii=False)}
        return output

    def _markdown(self, text: str, attachments: dict[str, dict[str, str]]) -> str:
        text = re.sub(r"(?m)^([ >]*(?:```+|~~~+)) *\{(\w*).*", r"\1\2", text)  # a language, not a directive to Sphinx
        text = re.sub(r"\]\(#[^\s)]+\)", lambda link: link[0].lower(), text)  # the book's anchors are in lower case
        return _outside_code(with_maths(text), lambda prose: self._with_pictures(prose, attachments))

    def _with_pictures(self, text: str, attachments: dict[str, dict[str, str]]) -> str:
        """Copy into the book each pasted image and image file that the text shows."""

        def copy(found: re.Match[str]) -> str:
            address = unquote(unescape((found["address"] or "").strip("<>\"'")))
            if bundle := attachments.get(address.removeprefix("attachment:")):
                kind, data = next(iter(bundle.items()))
                content = data.encode() if data.lstrip().startswith("<") else base64.b64decode(data)
            else:
                kind, file = mimetypes.guess_type(address[-200:])[0] or "", self.source.parent / address
                if not (kind.startswith("image/") and len(address) < 250 and file.is_file()):
                    return found[0]
                content = file.read_bytes()
            new = self._add(checksum(content)[:12] + (mimetypes.guess_extension(kind) or ""), content)
            return found["before"] + (f'"{new}"' if found["before"].startswith("<") else new)

        for name in attachments:
            text = text.replace(f"attachment:{name}", f"attachment:{quote(name)}")
        return re.sub(f"{CODE_SPAN}|{PICTURE}", copy, text, flags=re.MULTILINE)
