"""A progress bar for work that turns out to be slow."""

import io
import os
import sys
import time
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

T = TypeVar("T")

STATIC = "CMILIB_STATIC"
PATIENCE = 2.0  # seconds


def static_mode() -> bool:
    """Say whether output must be repeatable: pictures without widgets, and no progress bars."""
    return os.environ.get(STATIC) == "1"


def progress(items: Iterable[T], total: int, description: str) -> Iterator[T]:
    """Yield the items. After two seconds, show a text bar, which leaves no widget behind."""
    deadline = time.monotonic() + PATIENCE
    rest = iter(items)
    for done, item in enumerate(rest, start=1):
        yield item
        if time.monotonic() >= deadline and done < total and not static_mode():
            from tqdm import tqdm

            # A kernel's own stream has a thread that publishes it. A `RunButton`'s has none.
            in_cell = hasattr(sys.stderr, "pub_thread")
            place: dict[str, Any] = {"file": _CellOutput(), "position": 0} if in_cell else {}
            yield from tqdm(rest, description, total=total, initial=done, leave=False, **place)


class _CellOutput(io.TextIOBase):
    """Shows a bar in a kernel. On a cell's stderr, a finished bar would leave a red band."""

    encoding = "utf-8"

    def __init__(self) -> None:
        from IPython.display import display

        self._handle = display(display_id=True)

    def write(self, text: str) -> int:
        line = text.rpartition("\r")[2].strip()
        self._handle.update({"text/plain": line} if line else {}, raw=True)
        return len(text)
