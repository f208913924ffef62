"""The web book, from a sample of its frames, opened as files with no network."""

import base64
import io
import re
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from cmilib.course import binder, edition, slides
from cmilib.ui import Explorer
from tests.browser import deck, sample
from tools import pictures
from tools.book import site

pytestmark = pytest.mark.xdist_group("book")
MATHJAX = site.ROOT / "build/node_modules/mathjax/es5"
FAR = 56  # levels of one channel
REPOSITORY = "https://example.org/course"


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    if not MATHJAX.is_dir():
        pytest.skip("MathJax is missing: `make test` fetches it, with npm")
    folder, probes, recordings = tmp_path_factory.mktemp("book"), [], []
    with mock.patch.object(Explorer, "_frame", return_value=b""):  # nobody sees the live frames
        for path in edition.notebooks():
            choose = sample.paced if path.stem[:2] == "08" else sample.first
            recordings += sample.recordings(path, folder, choose, probes)
    launch = binder.folder(REPOSITORY)
    assert site.build(folder / "site", MATHJAX, recordings=recordings, launch=launch) == 0
    return SimpleNamespace(site=folder / "site", recordings=recordings, probes=probes)


def visit(page, book, prefix, part="notebooks"):
    """Open a chapter or its slides, and wait for the formulas."""
    (path,) = edition.notebooks((prefix,))
    page.goto((book.site / part / f"{path.stem}.html").as_uri())
    page.wait_for_function("window.MathJax?.startup?.promise")
    page.evaluate("MathJax.startup.promise.then(() => document.fonts.ready).then(() => 0)")


def ready(panel):
    panel.scroll_into_view_if_needed()
    expect(panel).not_to_have_attribute("aria-busy", "true")
    return panel


def panel_of(page, book, recording):
    own = [one for one in book.recordings if one.notebook == recording.notebook]
    return ready(page.locator(".cmilib-panel").nth(own.index(recording)))


def saved(page, panel, kind):
    with page.expect_download() as download:
        panel.get_by_label("Download this view").select_option(kind)
    assert re.fullmatch(rf"draw_\w+\.{kind.lower()}", download.value.suggested_filename)
    return download.value.path().read_bytes()


def painted(page, svg, shape):
    """Return Chromium's picture of an SVG file."""
    png = page.evaluate(
        """async ([data, height, width]) => {
          const image = Object.assign(new Image(), { src: `data:image/svg+xml;base64,${data}` });
          await image.decode();
          const canvas = Object.assign(document.createElement("canvas"), { width, height });
          canvas.getContext("2d").drawImage(image, 0, 0, width, height);
          return canvas.toDataURL().split(",")[1];
        }""",
        [base64.b64encode(svg).decode(), *shape[:2]],
    )
    return pictures.decode(base64.b64decode(png))


def apart(one, other):
    """Return how far two pictures differ, seen from afar. Agg's long texts drift by some pixels."""
    small = [
        np.array(Image.fromarray(p[..., :3]).resize((72, 32), Image.BOX)) for p in (one, other)
    ]
    return max(pictures._beyond_neighbours(*pair).max() for pair in (small, small[::-1]))


def test_played_frames_match_matplotlibs(page, book):
    assert len(book.probes) >= len(edition.notebooks())
    page.route("**/mathjax/*", lambda route: route.abort())  # no picture needs it, and it is slow
    moved = 0
    for probe in book.probes:
        one = probe.recording
        if one.notebook.stem not in page.url:
            page.goto((book.site / "notebooks" / f"{one.notebook.stem}.html").as_uri())
        panel = panel_of(page, book, one)
        sample.move_to(panel, one.description, probe.setting)
        played = pictures.decode(saved(page, panel, "PNG"))
        own = painted(page, probe.svg.encode(), played.shape)
        where = f"{one.notebook.name}, cell {one.cell}, at {probe.setting}"
        assert not pictures.changed(own, played).any(), where
        assert apart(played, probe.pixels) < FAR, where
        moved += probe.setting != one.settings[0]
    assert moved > len(book.probes) / 2


def test_the_screen_and_both_downloads_show_one_view(page, book):
    page.set_viewport_size({"width": 1600, "height": 900})
    visit(page, book, "08")
    panel = ready(page.locator(".cmilib-panel").first)
    views = []
    for _ in range(2):
        png = pictures.decode(saved(page, panel, "PNG"))
        assert not pictures.changed(png, painted(page, saved(page, panel, "SVG"), png.shape)).any()
        screen = Image.open(io.BytesIO(panel.get_by_role("img").screenshot()))
        assert apart(np.array(screen), png) < FAR
        views.append(png)
        panel.get_by_role("button", name="next").click()
    assert apart(*views) > FAR


def test_a_prediction_holds_the_other_controls(page, book):
    visit(page, book, "08")
    panel = ready(page.locator(".cmilib-panel", has=page.get_by_role("slider")).first)
    slider, headline = panel.get_by_role("slider"), panel.locator(".cmilib-headline")
    before = headline.inner_text()
    expect(slider).to_be_disabled()
    expect(panel.get_by_role("status").last).to_contain_text("Pick one")
    wrong = panel.locator(".cmilib-option").last
    wrong.click()
    expect(panel.get_by_text("No. The answer")).to_be_visible()
    expect(wrong).to_contain_class("mod-danger")
    expect(panel.locator(".mod-success")).to_have_count(1)
    expect(headline).not_to_have_text(before)
    expect(slider).to_be_enabled()
    expect(slider).to_have_attribute("aria-valuetext", "1,000")


def test_the_guessing_game_keeps_score(page, book):
    visit(page, book, "02")
    game = ready(page.locator(".cmilib-panel", has=page.locator(".cmilib-guessing")))
    reveal, won = game.get_by_role("button", name="reveal"), 0
    reveal.click()
    expect(game).to_contain_text("Row 1 has no pick yet")
    for rows in 6, 12:
        deck.play_out(game)
        won += (left := game.get_by_text("on the left-hand card").count())
        assert game.get_by_text("✓").count() == left
        expect(game).to_contain_text(f"You: {left} of 6.")
        expect(game).to_contain_text(f"Over {rows} rows with this learner: you {won / rows:.0%}")
        picked = game.locator(".cmilib-L button:first-child, .cmilib-R button:last-child")
        expect(game).to_contain_text(f"output is {max(map(int, picked.all_inner_texts()))}.")
        if rows == 6:
            game.get_by_role("button", name="deal again").click()


def test_the_leaderboard_plays_a_contest_for_each_defence(page, book):
    visit(page, book, "17")
    game = ready(page.locator(".cmilib-panel", has=page.locator(".cmilib-leaderboard")))
    for defence, words in ("none", "shows exact scores"), ("Gaussian noise", "That is private"):
        game.get_by_label("defence").select_option(defence)
        expect(game.get_by_role("button", name="submit their vote")).to_be_disabled()
        for move in "try 100", "submit their vote", "reveal fresh data":
            game.get_by_role("button", name=move).click()
        expect(game.get_by_role("row", name="You: vote of 100")).not_to_contain_text("?")
        expect(game).to_contain_text(words)


def test_a_lost_recording_leaves_the_stills_and_says_so(page, book):
    page.route("**/_recordings/*", lambda route: route.abort())
    visit(page, book, "00")
    page.get_by_role("heading", level=2).first.scroll_into_view_if_needed()
    expect(page.get_by_role("alert").first).to_contain_text("could not be loaded")
    expect(page.locator(".cmilib-saved img").first).to_be_visible()


def test_without_scripts_the_stills_remain(page, book):
    plain = page.context.browser.new_page(java_script_enabled=False)
    (path,) = edition.notebooks(("08",))
    plain.goto((book.site / "notebooks" / f"{path.stem}.html").as_uri())
    stills = plain.locator(".cmilib-saved img")
    assert stills.count() == sum(len(pictures.saved(cell)) for cell in edition.read(path).cells)
    assert stills.first.bounding_box()["height"] > 200
    expect(plain.get_by_text("turn on JavaScript").first).to_be_visible()


def test_every_chapter_reads_on_a_phone(page, book):
    page.set_viewport_size({"width": 360, "height": 740})
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    for path in edition.notebooks():
        visit(page, book, path.stem)
        text = page.locator("article").inner_text()
        page.locator("details").evaluate_all("all => all.forEach(fold => fold.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path.stem
        narrowest = page.locator(".cmilib-picture").evaluate_all(
            """all => Math.min(...all.map(
              one => one.offsetWidth / getComputedStyle(one).getPropertyValue("--width")))"""
        )
        assert narrowest * 10 / 72 >= 10, "a label of 10 points is under 10 pixels"
        cut = page.locator("article span.math").evaluate_all(
            "all => all.filter(m => m.scrollWidth > m.clientWidth + 3).map(m => m.textContent)"
        )
        assert not cut, path.stem
        assert not re.search("Run All|[Rr]un this cell|turn on JavaScript", text), path.stem
        assert page.locator(".toc-tree a").count() > 3
    assert all(address.startswith(("file:", "data:")) for address in fetched)


def test_each_chapter_links_to_binder_with_a_warning(book):
    for path in edition.notebooks():
        text = (book.site / "notebooks" / f"{path.stem}.html").read_text(encoding="utf-8")
        assert f'href="{binder.folder(REPOSITORY)}/{path.name}"' in text and binder.WARNING in text
        assert f"../slides/{path.stem}.html" in text and "needs Python" in text
    assert "worst_case_cmi" in (book.site / "reference.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("query", "place"),
    [
        ("Theorem 4.21", "08-thresholds.html#the-theorem"),
        ("4.21", "08-thresholds.html#the-theorem"),
        ("theorem 4.2", "05-compression.html#"),
        ("pseudodeterministic", "09-parities.html"),
    ],
)
def test_search(page, book, query, place):
    page.goto(f"{(book.site / 'search.html').as_uri()}?q={query}")
    expect(page.get_by_text("Search finished")).to_be_visible()
    found = page.locator("ul.search li > a").evaluate_all("all => all.map(a => a.href)")
    assert place in (found[0] if "#" in place else " ".join(found))
    assert query != "Theorem 4.21" or "03-information-toolkit" not in " ".join(found)


def test_every_slide_fits(page, book):
    faults = []
    for path in edition.notebooks():
        visit(page, book, path.stem, "slides")
        expect(page.locator("[aria-busy=true]")).to_have_count(0)
        expect(deck.counter(page)).to_have_text(f"1 / {len(slides.cut(edition.read(path), ''))}")
        faults += [f"{path.stem}, {fault}" for fault in deck.faults(page)]
    assert not faults


def test_a_clicker_walks_through_a_recorded_lecture(page, book):
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    visit(page, book, "08", "slides")
    screens = slides.cut(edition.read(path := edition.notebooks(("08",))[0]), "")
    panels = {one.cell: one.description for one in book.recordings if one.notebook == path}
    for number, screen in enumerate(screens, start=1):
        controls = [c for cell in screen.cells for c in panels.get(cell, {}).get("controls", [])]
        paces = sum(len(c["names"]) - 1 for c in controls if c["kind"] in ("predict", "steps"))
        for _ in range(paces + 1):
            expect(deck.counter(page)).to_have_text(f"{number} / {len(screens)}")
            page.locator(".cmilib-current").evaluate(
                "slide => slide.querySelector('input:enabled, select:enabled')?.focus()"
            )
            page.keyboard.press("PageDown")
    expect(page.locator(".cmilib-predict:not(:has(.mod-success))")).to_have_count(0)
    expect(page.locator(".cmilib-steps button", has_text="next")).to_have_count(0)
    page.reload()
    expect(deck.counter(page)).to_have_text(f"{len(screens)} / {len(screens)}")
    assert not errors
