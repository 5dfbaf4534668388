"""Have Sphinx index sections instead of pages, and keep their passages for theme/search.js to choose among."""

import functools
import json
import re
from html import unescape
from typing import Any
from urllib.parse import quote

from docutils import nodes
from sphinx.search import IndexBuilder

_MARKUP = r"(?is)<(script|style)\b.*?</\1>|<img\b(?:[^>]*?\balt=\"(?P<alt>[^\"]*)\")?[^>]*>|<[^>]*>"
_WEIGHTS = {nodes.title: 2, nodes.paragraph: 1, nodes.literal_block: 0.6, nodes.raw: 0.5}  # of each kind of passage


def _words(node: nodes.Node) -> str:
    """What a reader sees of it, with a gap for each formula that needs typesetting."""
    text = node.astext()
    if isinstance(node, nodes.raw):
        return unescape(re.sub(_MARKUP, r" \g<alt> ", text))
    if isinstance(node, nodes.math | nodes.math_block):
        plain = unescape(re.sub(r"\\([a-zA-Z]+)", r"&\1;", text))  # HTML names Greek letters as LaTeX does
        return plain if re.fullmatch(r"[A-Za-z\dΑ-ω≤≥ =<>+\-/(),.]+", plain) else "…"
    return "".join(map(_words, node.children)) if node.children else text


def _passages(node: nodes.Element) -> list[nodes.Element]:
    """Those under it, short of its subsections. Of raw HTML, only what a cell showed counts."""
    inner = [child for child in node.children if isinstance(child, nodes.Element)]
    parts = [child for child in inner if not isinstance(child, nodes.section)]
    found = [passage for part in parts for passage in ([part] if type(part) in _WEIGHTS else _passages(part))]
    return [part for part in found if not isinstance(part, nodes.raw) or "cell_output" in part.parent["classes"]]


class Sections:
    """Each section's page, title and passages."""

    def __init__(self) -> None:
        self._found: list[tuple[str, str, list[dict[str, Any]]]] = []

    def read(self, page: nodes.document, name: str) -> None:
        """Note a page's sections, and give each passage an anchor."""
        sections = list(page.findall(nodes.section))
        for number, section in enumerate(sections):
            passages = []
            exercise = any('"how-to-run"' in part.astext() for part in section.children if isinstance(part, nodes.raw))
            for place, node in enumerate(_passages(section)):
                holder = node.parent if isinstance(node, nodes.title | nodes.raw) else node  # these take no anchor
                holder["ids"] = holder["ids"] or [f"passage-{number}-{place}"]
                stressed = node.findall(lambda part: isinstance(part, nodes.strong | nodes.emphasis))
                text, terms = " ".join(_words(node).split()), list(map(_words, stressed))
                weight = _WEIGHTS[type(node)] * (0.6 if exercise or isinstance(node.parent, nodes.entry) else 1)
                passages.append({"anchor": holder["ids"][0], "text": text, "terms": terms, "weight": weight})
            title = " › ".join(dict.fromkeys(_words(part[0]) for part in (sections[0], section)))
            self._found.append((quote(name), title, passages))
        page["classes"].append("no-search")  # as a whole

    def index(self, indexer: IndexBuilder) -> bytes:
        """searchindex.js. A result's "filename", which Sphinx hands to the scorer, is the section's passages."""
        indexer.prune([])
        indexer.lang.stem = functools.cache(indexer.lang.stem)  # type: ignore[method-assign]
        for number, (_, title, passages) in enumerate(self._found):
            words = " ".join([title, *(passage["text"] for passage in passages)]).replace("_", " ")
            indexer.feed(f"{number:09}", "", title, nodes.paragraph(text=words))  # type: ignore[arg-type]
        pages, _, texts = zip(*self._found, strict=True)
        return f"Search.setIndex({json.dumps(indexer.freeze() | {'docnames': pages, 'filenames': texts})})".encode()
