"""Find the pictures that a notebook saves, and say which of them its code no longer draws."""

import base64
import io
import re
from collections.abc import Iterable, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from PIL import Image

from cmilib.ui import render
from cmilib.ui.panel import Panel

PINS = Path(__file__).parents[1] / "requirements.txt"
FAINT, STRONG = 12, 64  # differences, in levels of one channel, that count over an area and a dot


def pinned_matplotlib() -> bool:
    """Say whether this is the Matplotlib that saved the pictures. Others set text differently."""
    return f"matplotlib=={matplotlib.__version__}" in PINS.read_text(encoding="utf-8").split()


def saved(cell: Any) -> list[bytes]:
    """Return the PNG files in a cell's outputs, those inside HTML included, in order."""
    found = []
    for data in (output.get("data", {}) for output in cell.get("outputs", [])):
        found += [data["image/png"]] if "image/png" in data else []
        found += re.findall(r"data:image/png;base64,([\w+/=]+)", data.get("text/html", ""))
    return list(map(base64.b64decode, found))


def shown(value: Any) -> list[render.Pixels]:
    """Return the pictures that a cell would save, if it ended with this value."""
    if isinstance(value, Panel):
        return value.stills()
    return [decode(value._repr_png_()[0])] if hasattr(value, "_repr_png_") else []


def decode(png: bytes) -> render.Pixels:
    return np.array(Image.open(io.BytesIO(png)).convert("RGB"))


def stale(place: str, files: Sequence[bytes], fresh: Sequence[render.Pixels]) -> Iterable[str]:
    """Yield a sentence for each way in which saved files differ from fresh pictures."""
    if len(files) != len(fresh):
        yield f"{place}: {len(files)} pictures are saved, and the code gives {len(fresh)}"
    for number, (file, new) in enumerate(zip(files, fresh), start=1):
        old, new = decode(file), new[..., :3]
        if old.shape != new.shape:
            yield f"{place}: picture {number} has changed size"
        elif pinned_matplotlib() and (where := np.argwhere(changed(old, new))).size:
            yield f"{place}: picture {number} has changed at x = {where[0, 1]}, y = {where[0, 0]}"


def changed(old: render.Pixels, new: render.Pixels) -> Any:
    """Mark what a palette, another machine's smoothing or a shift of one pixel cannot explain."""
    if _distance(old, new).max() <= FAINT:
        return np.zeros(old.shape[:2], bool)
    excess = np.maximum(_beyond_neighbours(old, new), _beyond_neighbours(new, old))
    return (excess > STRONG) | (_of_nine(np.minimum, excess) > FAINT)


def _beyond_neighbours(one: render.Pixels, other: render.Pixels) -> Any:
    """How far each pixel lies outside the range of the nine around its place in the other."""
    nearest = np.clip(one, _of_nine(np.minimum, other), _of_nine(np.maximum, other))
    return reduce(np.maximum, np.moveaxis(_distance(one, nearest), 2, 0))


def _of_nine(extreme: np.ufunc, picture: Any) -> Any:
    """Return a 3×3 minimum or maximum filter. On bytes, SciPy's take many times as long."""
    wide = np.pad(picture, [(1, 1), (1, 1), (0, 0)][: picture.ndim], "edge")
    rows = reduce(extreme, (wide[:-2], wide[1:-1], wide[2:]))
    return reduce(extreme, (rows[:, :-2], rows[:, 1:-1], rows[:, 2:]))


def _distance(one: Any, other: Any) -> Any:
    return np.maximum(one, other) - np.minimum(one, other)
