"""The book's front page, and the table of headline results that it shares with the README."""

import re
from pathlib import Path
from urllib.parse import quote

import pandas as pd
from markdown_it import MarkdownIt

from helpers.book.page import BookPage
from helpers.display.catalogue import as_saved, published
from helpers.display.text import in_markdown
from helpers.evaluation.results import gather

INTRODUCTION = """\
# ML Workbook

Each lesson derives an algorithm, builds it, checks it against something independent, and compares it with a
baseline on real data. Every number and figure comes from the code on its page. Some lessons predict whether a
student will answer a question correctly; the others work on tables and images.
"""


def headline_table(folders: dict[Path, Path]) -> str:
    """A Markdown table of the rows that each notebook's metadata picks from the results in its folder."""
    facts = {source.stem[3:]: published(source.stem[3:], as_saved(source)) for source in folders}
    rows = [row | {"notebook": name} for name in facts for row in facts[name].get("headlines", [])]
    wanted = pd.DataFrame(rows, columns=["model", "notebook", "experiment", "split", "metric"])
    lines = ["| Model | Data | Score | Ours | 95% interval | Reported |", "|---|---|---|---:|---|---:|"]
    for row in wanted.merge(gather(dict(zip(facts, folders.values(), strict=True)))).itertuples():
        data = row.data if str(row.data).replace(" ", "").isalnum() else in_markdown(row.data)
        interval = f"{row.low:.3f} to {row.high:.3f}" if pd.notna(row.low) else ""
        reported = f"{row.reported:.4f}" if pd.notna(row.reported) else ""
        cells = [
            row.model,
            data,
            f"{row.split} {row.metric}".replace("mse", "MSE"),
            f"{row.value:.4f}",
            interval,
            reported,
        ]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) if len(lines) > 2 else ""


def card(page: BookPage) -> str:
    """A link with the lesson's title and cover figure."""
    title = re.sub(r"</?a\b[^>]*>", "", MarkdownIt().renderInline(page.title))
    return f'<a href="{quote(page.source.stem)}.html">{page.cover}<span>{title}</span></a>'


def front_page(pages: list[BookPage], folders: dict[Path, Path]) -> str:
    parts = [INTRODUCTION, *dict.fromkeys(notice for page in pages for notice in page.notices)]
    if table := headline_table(folders):
        parts += [
            "## Headline results",
            table,
            "*Reported* is the figure of the course project that a lesson rebuilds.",
        ]
    cards = "".join(map(card, pages))
    contents = "\n".join(page.source.name for page in pages)
    parts += ["## Lessons", f'<div class="lessons">{cards}</div>', f"```{{toctree}}\n:hidden:\n\n{contents}\n```"]
    return "\n\n".join(parts)
