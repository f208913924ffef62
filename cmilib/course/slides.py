"""How a notebook's `lecture` cells fall into screens, for live lectures and the web book alike."""

import html
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cmilib.course import edition

__all__: list[str] = []

DECK = Path(__file__).with_name("deck")  # the layout, the pager and voila's page
JOINED = "same-slide"  # the tag of a lecture cell that shares the screen of the one before


@dataclass(frozen=True)
class Slide:
    """One screen: the places of its cells, and the headings that it stands under."""

    chapter: str
    section: str
    cells: list[int]

    def opening(self) -> str:
        """Return the HTML that starts the slide. `</section>` ends it."""
        chapter, section = html.escape(self.chapter), html.escape(self.section)
        return f'<section class="cmilib-slide" data-chapter="{chapter}" data-section="{section}">'


def cut(notebook: Any, name: str) -> list[Slide]:
    """Return a notebook's slides. `name` stands in for a missing title."""
    found: list[Slide] = []
    chapter, section = name, ""
    for place, cell in enumerate(notebook.cells):
        prose = re.sub(r"(?s)```.*?```", "", cell.source) if cell.cell_type == "markdown" else ""
        for marks, words in re.findall(r"(?m)^(#{1,3}) +(.+)", prose):
            words = re.sub(r"[$*`\\]", "", words)
            chapter, section = (words, "") if marks == "#" else (chapter, words)
        if cell.cell_type != "raw" and edition.tagged(cell, "lecture"):
            if not (found and edition.tagged(cell, JOINED)):
                found.append(Slide(chapter, section, []))
            found[-1].cells.append(place)
    return found


def markdown(cell: Any) -> str:
    """Return a cell's text without its links to other notebooks, which lead nowhere in a hall."""
    return edition.LINK.sub(r"\1", cell.source)
