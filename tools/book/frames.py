"""Matplotlib's SVG, cut into pieces so that the frames of an explorer share what they can."""

import io
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from unittest import mock
from xml.etree import ElementTree

from matplotlib.textpath import TextToPath

from cmilib.ui import render
from cmilib.ui.lettering import HEADLINE

CONTAINERS = re.compile(r"(figure|axes|legend|matplotlib\.axis)_\d+")
LONG_NUMBER = re.compile(r"-?\d+\.\d{3,}")

# Matplotlib gives each SVG a new typesetter, which measures the same labels and formulas again.
_TYPESETTER: Any = TextToPath()
_TYPESETTER.get_text_width_height_descent = lru_cache(10_000)(
    _TYPESETTER.get_text_width_height_descent
)


def picture(draw: render.Draw, size: tuple[float, float]) -> dict[str, Any]:
    """Return a drawing's pieces in order, the shapes that they refer to, and its headline."""
    with render.drawn(draw, size) as figure:
        headline = [text for text in figure.texts if text.get_label() == HEADLINE]
        for text in headline:
            text.set_gid(HEADLINE)
        with mock.patch("matplotlib.text.TextToPath", lambda: _TYPESETTER):
            figure.savefig(svg := io.StringIO(), format="svg", dpi=figure.dpi)
    plain = re.sub(r' xmlns(:xlink)?="[^"]*"|xlink:', "", svg.getvalue())
    root, shapes = ElementTree.fromstring(plain), {}
    for parent in list(root.iter()):
        for definitions in parent.findall("defs"):
            parent.remove(definitions)
            shapes |= {name: _text(shape) for shape in definitions if (name := shape.get("id"))}
    said = [text.get_text() for text in headline]
    return {"pieces": list(_pieces(root.find("g"))), "shapes": shapes, "headline": said}


def _pieces(group: Any) -> Iterator[str]:
    """Yield one piece for each thing drawn: a line, a text, a tick."""
    for child in group:
        if child.tag == "g" and CONTAINERS.fullmatch(child.get("id", "")):
            yield from _pieces(child)
        elif child.tag != "g" or len(child):
            if child.get("id") == HEADLINE:
                child.set("class", HEADLINE)
            yield _text(child)


def _text(element: Any) -> str:
    """Return an element without its ids and spare spaces, and with places to 0.01 of a point."""
    for part in element.iter():
        part.text = part.tail = None
        part.attrib.pop("id", None)
        for name in {"d", "x", "y", "width", "height"} & part.attrib.keys():
            part.set(name, re.sub(r"\s*([MLQCz]|$)\s*", r"\1", _rounded(part.get(name))))
        if moves := part.get("transform"):  # a scale multiplies, so it keeps its digits
            part.set("transform", re.sub(r"translate\(.*?\)", lambda m: _rounded(m[0]), moves))
    return ElementTree.tostring(element, encoding="unicode")


def _rounded(text: str) -> str:
    return LONG_NUMBER.sub(lambda number: f"{round(float(number[0]), 2):.12g}", text)
