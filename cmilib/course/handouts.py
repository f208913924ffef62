"""What a notebook loses when it is handed out: its answers, or its links to those left behind."""

import base64
import re
import textwrap
from collections.abc import Collection
from typing import Any

from nbformat.v4 import new_markdown_cell

from cmilib.course import edition

__all__: list[str] = []

SIGNPOSTS = re.compile(r"(?m)\n*^((?:Previous|Next): .*)")
PART = "*This notebook is part of a longer course. It links only to those handed out with it.*"


def remove_answers(notebook: Any) -> None:
    """Take out the solutions and the planted mistakes, and pack the checks."""
    notebook.cells = [cell for cell in notebook.cells if not edition.tagged(cell, "solution")]
    for cell in notebook.cells:
        cell.metadata.pop("wrong_answer", None)
        if holds_checks(cell):
            cell.source = packed(cell.source)


def holds_checks(cell: Any) -> bool:
    """Say whether a cell defines the checks of exercises, in readable form."""
    return cell.cell_type == "code" and bool(re.search(r"(?m)^def check_\d+\(", cell.source))


def packed(source: str) -> str:
    """Return code that does the same, but cannot be read. Many a check spells out its answer."""
    lines = textwrap.wrap(base64.b64encode(source.encode()).decode(), 88)
    return "\n".join(
        [
            "# The checks for the exercises, packed so that they show no answer",
            "import base64",
            "",
            'exec(base64.b64decode("""',
            *lines,
            '"""))',
        ]
    )


def keep_links(notebook: Any, names: Collection[str]) -> None:
    """Leave links only to these notebooks, and say so. Other links become plain words."""

    def leads_on(text: str) -> bool:
        return all(name in names for _, name in edition.LINK.findall(text))

    def signposts(line: re.Match[str]) -> str:
        kept = " · ".join(filter(leads_on, line[1].split(" · ")))
        return kept and line[0].replace(line[1], kept)

    cells = [c for c in notebook.cells if c.cell_type == "markdown" and not leads_on(c.source)]
    for cell in cells:
        text = SIGNPOSTS.sub(signposts, cell.source)
        cell.source = edition.LINK.sub(lambda link: link[0] if link[2] in names else link[1], text)
    if cells:
        notebook.cells = [cell for cell in notebook.cells if cell.source]
        announce(notebook, PART, "handout-note")


def announce(notebook: Any, text: str, name: str) -> None:
    """Add a note under the title and the opening lines."""
    notebook.cells.insert(2, new_markdown_cell(text, id=name))
