"""Which settings are recorded, and what the cache keeps."""

import gzip
import json
import subprocess
import sys
import time

import ipywidgets
import pytest
from matplotlib.textpath import TextToPath
from nbformat import v4

from cmilib.course import edition
from cmilib.ui import Explorer, choice, new_sample, predict, slider, steps, toggle
from tools.book import frames, kinds, recorder, settings


def planned(text="", budget=400, **controls):
    explorer = Explorer(lambda figure, **values: None, controls, alt="Blank.")
    description, found = kinds.plan(kinds.describe(explorer), text, budget)
    return [kinds.values_at(explorer, setting) for setting in found]


def test_within_the_budget_every_setting_is_recorded():
    found = planned(
        k=slider("k", range(7)), c=choice("c", "ab"), t=toggle("t"), s=steps(["x", "y", "z"])
    )
    assert len({tuple(values.values()) for values in found}) == len(found) == 7 * 2 * 2 * 3


def test_past_it_sliders_keep_their_ends_defaults_and_named_values():
    found = planned(
        "Take n to 1,370, or thirty. Theorem 4.21 and notebook 17 use p = 13%.",
        n=slider("n", range(10, 2001, 10), 770),
        p=slider("p", [k / 100 for k in range(1, 100)], 0.62),
        c=choice("c", "abc"),
    )
    n, p, c = ({values[name] for values in found} for name in "npc")
    assert n >= {10, 2000, 770, 1370, 30} and p >= {0.01, 0.99, 0.62, 0.13} and len(c) == 3
    assert 350 < len(found) == len(n) * len(p) * len(c) <= 400


def test_named_values_outrank_the_budget():
    assert len(planned(" ".join(map(str, range(30))), 10, k=slider("k", range(40)))) == 31


def test_an_open_question_is_recorded_at_the_defaults_only():
    found = planned(told=predict("Up?", ["y", "n"], "y", "So."), k=slider("k", [1, 2, 3], 2))
    assert sorted(tuple(v.values()) for v in found) == [(False, 2), (True, 1), (True, 2), (True, 3)]


def test_seeds_and_plain_sliders_are_recorded_and_typed_text_is_not():
    found = planned(seed=new_sample(start=5), x=ipywidgets.FloatSlider(0.25, max=0.3, step=0.1))
    assert sorted({values["seed"] for values in found}) == [5, 6, 7, 8, 9, 10]
    assert sorted({values["x"] for values in found}) == [0, 0.1, 0.2, 0.25, 0.3]
    assert kinds.describe(Explorer(lambda figure, name: None, {"name": "Ann"}, alt="Ann.")) is None


@pytest.mark.parametrize(
    ("text", "number"),
    [("1,000 rows", 1000), ("$n = 20{,}000$", 20000), ("10⁻⁸", 1e-8), ("$10^{-4}$", 1e-4),
     ("$2^6$", 64), ("1/8", 0.125), ("one in 50", 0.02), ("5%", 0.05), ("Ten rows.", 10),
     ("a million", 1e6), ("6.4 million", 6.4e6), ("t = −0.5", -0.5), ("1e-05", 1e-5), ("½", 0.5),
     ("two hundred", 200), ("to 0.25.", 0.25), ("$\\tfrac12$", 0.5), ("$3 \\times 10^4$", 3e4)],
)  # fmt: skip
def test_numbers_are_read_as_prose_writes_them(text, number):
    assert any(found == pytest.approx(number, rel=1e-9) for found in settings.numbers_in(text))


def test_citations_and_links_name_no_value():
    assert not list(settings.numbers_in("Theorem 4.21 of [notebook 8](08-thresholds.ipynb)"))


def notebook(folder, words="Words.", last="2", pause=0):
    """Two explorers. The first reads a name that a later cell changes."""
    first = f"""import time
from cmilib.ui import *
UNIT = "bits"
def draw(figure, k):
    time.sleep({pause})
    headline(figure, f"{{k}} {{UNIT}}")
Explorer(draw, {{"k": slider("k", range(100))}}, alt="A number.", size=(2, 2))"""
    second = f"""UNIT = "nats"
Explorer(lambda f, j: draw(f, 2 // j), {{"j": choice("j", [1, {last}])}}, alt="j", size=(2, 2))"""
    cells = [v4.new_markdown_cell(words), v4.new_code_cell(first), v4.new_code_cell(second)]
    (path := folder / "mine.ipynb").write_text(edition.text(v4.new_notebook(cells=cells)))
    return path


def test_only_frames_that_a_change_can_touch_are_drawn_again(tmp_path):
    def record(**changes):
        before = {file: file.stat().st_mtime_ns for file in store.glob("*/*.gz")}
        found = recorder.record({notebook(tmp_path, **changes): ""}, store, budget=5)
        drawn = (
            file for file in store.glob("*/*.gz") if before.get(file) != file.stat().st_mtime_ns
        )
        return found, sorted(
            json.loads(gzip.decompress(f.read_bytes()))["headline"][0] for f in drawn
        )

    store = tmp_path / "store"
    assert record()[1] == ["0 bits", "1 nats", "2 nats", "24 bits", "49 bits", "74 bits", "99 bits"]
    assert record(words="Other words.")[1] == []
    assert record(words="Try 74, 49 and 33.")[1] == ["33 bits"]
    found, drawn = record(last="3")
    assert drawn == ["0 nats", "2 nats"]
    recorder.forget_others(store, found)
    assert len(list(store.iterdir())) == 3 and all(one.script.exists() for one in found)
    with pytest.raises(ValueError, match="mine.ipynb, cell 2 fails at {'j': 0}: ZeroDivisionError"):
        record(last="0")


def test_an_interrupt_ends_the_workers_and_keeps_their_frames(tmp_path):
    path, store = notebook(tmp_path, pause=0.5), tmp_path / "store"
    code = """import _thread, pathlib, signal, sys, threading
from tools.book.recorder import record
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts deaf to it
threading.Thread(target=lambda: (input(), _thread.interrupt_main())).start()
record({pathlib.Path(sys.argv[1]): ""}, pathlib.Path(sys.argv[2]))"""
    command = [sys.executable, "-c", code, path, store]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=edition.folder().parent, **pipes) as process:
        while not any(store.glob("*/*.gz")):
            assert process.poll() is None
            time.sleep(0.05)
        assert b"KeyboardInterrupt" in process.communicate(b"\n")[1]  # the workers share this pipe
    kept = [json.loads(gzip.decompress(file.read_bytes())) for file in store.glob("*/*.gz")]
    assert 0 < len(kept) < 40


def test_a_frame_reuses_earlier_measurements_and_is_the_same_for_it(monkeypatch):
    def frame(size):
        def draw(figure):
            for height, words in (0.3, "the gap"), (0.6, r"$\sqrt{2/n}$"):
                figure.text(0.5, height, words, size=size, ha="center")

        return frames.picture(draw, (3, 2))

    measured = frames._TYPESETTER.get_text_width_height_descent.cache_info
    shared = [frame(10), frame(20)]
    before = measured()
    shared.append(frame(10))
    assert measured().misses == before.misses and measured().hits > before.hits
    for size, expected in zip([10, 20, 10], shared):
        monkeypatch.setattr(frames, "_TYPESETTER", TextToPath())
        assert frame(size) == expected
