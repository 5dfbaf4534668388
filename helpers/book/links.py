"""A page's links all lead somewhere, as they do in JupyterLab."""

import posixpath
import re
from collections.abc import Collection
from html import unescape
from urllib.parse import quote, unquote

_LINK = r"""(?P<open><a\b[^>]*?)\shref\s*=\s*(?P<address>"[^"]*"|'[^']*'|[^\s>]+)(?P<rest>.*?</a>)"""
_LITERAL = r"""<(?P<tag>pre|code|script|style|textarea)\b.*?</(?P=tag)>|class="math\b.*?</(?:span|div)>"""
_TAG = r"<[^<>]*://[^>]*>"  # with an address inside
_BARE = r"(?P<bare>\bhttps?://(?:(?!&[lg]t;|&quot;)[^\s<>()]|\([^\s<>()]*\))+(?<![.,;:!?']))"


def with_live_links(html: str, files: Collection[str]) -> str:
    """Make bare addresses links, and links to what is not among the book's `files` plain text.

    A linked file is not copied in: it may be a class's marks, and the book may be published.
    """

    def mend(found: re.Match[str]) -> str:
        if found["bare"]:
            return f'<a href="{found["bare"]}">{found["bare"]}</a>'
        address = unescape((found["address"] or "").strip("\"'"))
        if not found["address"] or re.match(r"(?!file:)[a-z][a-z\d+.-]+:|//", address, re.IGNORECASE):
            return found[0]
        file, _, anchor = map(unquote, address.partition("#"))
        if file in files or not (file or anchor) or (not file and re.search(f'(id|name)="{re.escape(anchor)}"', html)):
            return found[0]
        beside = posixpath.normpath(f"notebooks/{file or anchor}")  # Sphinx makes an anchor of a path that it lacks
        page = f' href="{quote(posixpath.basename(beside).removesuffix(".ipynb"))}.html"'
        return found["open"] + page * (beside in files) + found["rest"]

    return re.sub(f"{_LINK}|{_LITERAL}|{_TAG}|{_BARE}", mend, html, flags=re.DOTALL)
