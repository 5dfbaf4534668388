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

Learn how machine learning works by building it. Each lesson explains one method, writes it in Python and tries it on
real data. {}
"""
TO_READ = "Read them here, or [install the workbook](#run-it-yourself) to change the code and do the exercises."
TO_RUN = """\
**Python runs in these pages, with nothing to install.** Open a lesson, edit its algorithm or answer an exercise, and
press **Run**. You need to [install the workbook](#run-it-yourself) only to run a whole notebook: for the autoencoders,
the worked project, each lesson's last exercise, or your own data."""
INSTALLING = """\
## Run it yourself

Each page is a Jupyter notebook. To run them you need Python 3.11 to 3.14, and a copy of the workbook's repository.
In its top folder, this installs what the lessons need and opens them in JupyterLab:

```sh
make lab
```

Without `make`, as on Windows, use a fresh virtual environment:

```sh
pip install --prefer-binary .
workbook init my-workbook
cd my-workbook
jupyter lab notebooks
```

If you have such a working copy already, only the last line is needed. Open a lesson, and choose *Run*, then
*Run All Cells*. For conda or an Intel Mac, see `docs/install.md` in the repository.
"""
RESULTS = """\
## Headline results

Every number and figure in this book comes from the code on its page. Some lessons predict whether a student will
answer a question correctly; the others work on tables and images. *Reported* is the figure of the course project that
a lesson rebuilds.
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


def front_page(pages: list[BookPage], folders: dict[Path, Path], live: bool) -> str:
    notices = dict.fromkeys(notice for page in pages for notice in page.notices)
    parts = [
        INTRODUCTION.format(TO_RUN if live else TO_READ),
        *notices,
        "## Lessons",
        f'<div class="lessons">{"".join(map(card, pages))}</div>',
        INSTALLING,
    ]
    if table := headline_table(folders):
        parts += [RESULTS, table]
    contents = "\n".join(page.source.name for page in pages)
    return "\n\n".join([*parts, f"```{{toctree}}\n:hidden:\n\n{contents}\n```"])
