"""A figure with controls."""

import io
import os
import re
import tempfile
import weakref
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import ipywidgets
from IPython import get_ipython
from matplotlib.figure import Figure

from cmilib import _checks
from cmilib.ui import render, saved
from cmilib.ui.controls import as_widgets, told
from cmilib.ui.guided import Prediction, Steps
from cmilib.ui.panel import RUN_ALL, Panel, bar, download

__all__ = ["Explorer"]

FORMATS = ("png", "svg", "pdf")
MAX_FRAMES = 200

_frames: dict[Hashable, Any] = {}  # recent frames of all explorers, oldest first
_asking: "weakref.WeakSet[Explorer]" = weakref.WeakSet()  # those with an open question


class Explorer(Panel):
    """A figure that is redrawn, by `draw(figure, **values)`, whenever a control changes.

    `controls` maps each argument of `draw` to a control: `slider`, `choice`, `toggle`,
    `new_sample`, `predict`, `steps`, any ipywidgets widget with a value, or a shorthand of
    `interact`. With no controls it is a still picture. `alt` describes the figure for readers who
    cannot see it. `size` is in inches. Frames are remembered, so `draw` should take its randomness
    from a seed.
    """

    def __init__(
        self,
        draw: Callable[..., Any],
        controls: Mapping[str, Any],
        *,
        alt: str,
        size: tuple[float, float] = (9, 3.9),
    ) -> None:
        _checks.function("draw", draw)
        if _checks.reals("size", size, 1.2, 30).shape != (2,):
            raise ValueError(f"size must be (width, height) in inches, got {size!r}")
        super().__init__(alt, size)
        self.draw = draw
        self.controls = as_widgets(controls)
        self._borrowed += self.controls.values()
        self._questions = {k: c for k, c in self.controls.items() if isinstance(c, Prediction)}
        self._walks = {k: c for k, c in self.controls.items() if isinstance(c, Steps)}
        self._others = [c for c in self.controls.values() if not isinstance(c, Prediction | Steps)]
        self._held: dict[str, Any] = {}
        self.image = self.live_image()
        self._download = ipywidgets.HTML().add_class("cmilib-message")
        self._redraw()
        self._save_menu = ipywidgets.Dropdown(
            options=[("save as…", ""), *((suffix.upper(), suffix) for suffix in FORMATS)],
            tooltip="Download this view, and save it beside the notebook",
            layout={"width": "max-content"},
        ).add_class("cmilib-save")
        self.top = bar(*self._questions.values(), *self._others).add_class("cmilib-controls")
        self.body = self._column(self.image, self.message).add_class("cmilib-figure")
        self.foot = ipywidgets.VBox([*self._walks.values()])
        last = self.foot if self._walks else self.body  # only steps are sure to show a foot
        last.children += (bar(self._save_menu, self._download).add_class("cmilib-saving"),)
        for question in self._questions.values():
            self._watch(question, self._wait_for_answers, guard=False)
            self._wait_for_answers()
        for control in self.controls.values():
            self._watch(control, self._redraw)
        self._watch(self._save_menu, self._save_chosen)

    def _release(self) -> None:
        if getattr(self, "_questions", None):
            self._questions = {}
            self._wait_for_answers()
        super()._release()

    @property
    def values(self) -> dict[str, Any]:
        """The controls' present values."""
        return {name: control.value for name, control in self.controls.items()} | self._held

    def finished(self) -> AbstractContextManager[None]:
        """Within `with`, draw as if predictions were answered and the last step reached."""
        last = {name: len(walk.captions) - 1 for name, walk in self._walks.items()}
        return self._holding(dict.fromkeys(self._questions, True) | last)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the present view to a .png, .svg or .pdf file, all at once. Return its path."""
        path = Path(path)
        suffix = _checks.one_of("the suffix of path", path.suffix[1:].lower(), FORMATS)
        undated = {"png": {"Software": None}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
        with render.drawn(self._paint, self.size) as figure:
            figure.savefig(data := io.BytesIO(), format=suffix, dpi=figure.dpi,
                           metadata=undated[suffix])  # fmt: skip
        try:
            with tempfile.TemporaryDirectory(dir=path.parent) as folder:
                Path(folder, path.name).write_bytes(data.getvalue())
                Path(folder, path.name).replace(path)
        except OSError as error:
            sentence = f"Could not save {path.absolute()}: {error.strerror}."
            failure: Any = OSError(error.errno, error.strerror, str(path))
            failure._render_traceback_ = lambda: [sentence]  # IPython shows this and no traceback
            raise failure from None
        return path

    def pixels(self, *, cached: bool = True) -> render.Pixels:
        """Return the present view as rows of RGBA pixels."""
        return render.pixels(self._paint, self.size, cached=cached)

    def stills(self) -> list[render.Pixels]:
        """Return the unanswered picture, then the answered one and those of the other steps."""
        pictures, further = [], saved.further(self._questions, self._walks)
        for values in [
            dict.fromkeys(self._questions, False) | self._held,
            *(v for v, _ in further),
        ]:
            with self._holding(values):
                pictures.append(self.pixels())
        return pictures

    def caption(self) -> str:
        """Return the caption of the saved picture."""
        settings = told(self._others)
        when = "once answered, " if self._questions else ""
        where = f" ({when}{settings})" if settings else ""
        return f"A saved picture{where}. For the controls, {RUN_ALL}." if self.controls else ""

    @contextmanager
    def _holding(self, values: dict[str, Any]) -> Iterator[None]:
        before, self._held = self._held, self._held | values
        try:
            yield
        finally:
            self._held = before

    def _above(self) -> str:
        return "".join(map(saved.asked, self._questions.values())) + super()._above()

    def _below(self, folded: list[str]) -> str:
        return saved.folded(self._questions, self._walks, folded) if folded else ""

    def _wait_for_answers(self) -> None:
        """A question is about the setting on show, so that stays put until it is answered."""
        (_asking.discard if all(q.value for q in self._questions.values()) else _asking.add)(self)
        for control in [*self._others, *self._walks.values()]:
            control.disabled = any(control in other._borrowed for other in _asking)

    def _paint(self, figure: Figure) -> None:
        self.draw(figure, **self.values)

    def _frame(self) -> bytes:
        # Running any cell may change what `draw` depends on, so that forgets the old frames.
        cells_run = getattr(get_ipython(), "execution_count", 0)
        # An option is known by its identity, so each frame keeps its values from being freed.
        values = self.values
        setting = [id(v) if hasattr(self.controls[k], "options") else v for k, v in values.items()]
        key = self.message.model_id, self.draw, cells_run, repr(setting)
        frame, _ = _frames[key] = _frames.pop(key, None) or (render.jpeg(self.pixels()), values)
        if len(_frames) > MAX_FRAMES:
            del _frames[next(iter(_frames))]
        return frame

    def _redraw(self) -> None:
        self.image.value, self._download.value = self._frame(), ""

    def _file_stem(self) -> str:
        return re.sub(r"\W+", "", getattr(self.draw, "__name__", "figure"))

    def _save_chosen(self) -> None:
        if suffix := self._save_menu.value:
            self._save_menu.index, self._download.value = 0, ""
            names = (Path(f"{self._file_stem()}-{number}.{suffix}") for number in count(1))
            path = self.save(next(name for name in names if not name.exists()))
            saved_in = f"(also saved in {Path.cwd().name}/)"
            self._download.value = download(path.name, path.read_bytes(), saved_in, at_once=True)
