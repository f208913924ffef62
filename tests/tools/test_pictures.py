"""The comparison that finds stale pictures: what it must notice, and what it must forgive."""

import itertools
from functools import cache

import numpy as np
import pytest
from nbformat import v4
from scipy import ndimage

from cmilib.ui import Explorer, predict, render, steps, style
from tools import figures, pictures

SIZE = (3, 2)


@pytest.fixture(autouse=True)
def pinned(monkeypatch):
    """Both sides of these comparisons come from the installed Matplotlib."""
    monkeypatch.setattr(pictures, "pinned_matplotlib", lambda: True)


@cache
def picture(title="1.81 bits", end=0.5, colour=style.BOUND, dashes="-", shade=0.8, size=SIZE):
    def draw(figure):
        axes = figure.subplots()
        axes.plot([0, 1], [0, end], color=colour, linestyle=dashes)
        axes.set(xlim=(0, 1), ylim=(0, 1), title=title)
        style.shade_vacuous(axes, shade)

    return render.pixels(draw, size)


def stale(old, new):
    return list(pictures.stale("here", [render.png(old)], [new]))


def test_any_one_changed_digit_is_stale():
    for old, new in itertools.combinations(range(10), 2):
        assert stale(picture(f"1.8{old} bits"), picture(f"1.8{new} bits")), (old, new)


@pytest.mark.parametrize(
    "change",
    [
        {"title": "1.81 bits."},
        {"end": 0.52},
        {"colour": style.TRAIN},
        {"dashes": "--"},
        {"shade": 0.77},
        {"size": (3, 2.1)},
    ],
    ids=str,
)
def test_a_small_change_is_stale(change):
    assert stale(picture(), picture(**change))


def test_a_palette_other_smoothing_and_a_shift_of_one_pixel_are_forgiven():
    smoothed = ndimage.gaussian_filter(picture(), (0.4, 0.4, 0))
    for other in (picture(), smoothed, np.roll(picture(), (1, 1), axis=(0, 1))):
        assert not stale(picture(), other)


def test_another_matplotlib_is_held_to_number_and_size_only(monkeypatch):
    monkeypatch.setattr(pictures, "pinned_matplotlib", lambda: False)
    assert not stale(picture(), picture(end=0.9))
    assert stale(picture(), picture(size=(3, 2.1)))
    assert list(pictures.stale("here", [], [picture()]))


def test_the_pinned_matplotlib_is_recognized(monkeypatch):
    monkeypatch.undo()
    lines = pictures.PINS.read_text(encoding="utf-8").splitlines()
    (pin,) = (line.split("==")[1] for line in lines if line.startswith("matplotlib=="))
    for version in (pin, "3.9.0"):
        monkeypatch.setattr("matplotlib.__version__", version)
        assert pictures.pinned_matplotlib() == (version == pin)


def test_folded_pictures_are_found_and_the_finished_view_is_exported(monkeypatch):
    def draw(figure, answered, step):
        figure.suptitle(f"{answered} {step}")

    controls = {
        "answered": predict("Up?", ["yes", "no"], right="no", why="It is flat."),
        "step": steps(["one", "two"]),
    }
    explorer = Explorer(draw, controls, alt="A title.", size=SIZE)
    cell = v4.new_code_cell()
    monkeypatch.setattr(
        "cmilib.ui.panel.publish_display_data",
        lambda data, _: cell.outputs.append(v4.new_output("display_data", data)),
    )
    explorer._ipython_display_()
    files, fresh = pictures.saved(cell), pictures.shown(explorer)
    assert len(files) > 1 and not list(pictures.stale("here", files, fresh))
    assert list(pictures.stale("here", files, [*fresh[:-1], fresh[0]]))
    finished = render.pixels(lambda figure: draw(figure, True, 1), SIZE)
    assert np.array_equal(figures.view(explorer), finished)


@pytest.mark.parametrize("shape", [(1, 1), (7, 9), (7, 9, 3)])
def test_the_quick_filters_equal_scipys(shape):
    noise = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    for ours, theirs in (np.minimum, ndimage.minimum_filter), (np.maximum, ndimage.maximum_filter):
        assert np.array_equal(pictures._of_nine(ours, noise), theirs(noise, 3, axes=(0, 1)))
