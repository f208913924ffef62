"""Real JupyterLab, started by `cmilib lab`: open, run, move sliders, play, save, reopen."""

import re

from playwright.sync_api import expect

from cmilib.course import edition
from cmilib.course.saving import WIDGET_VIEW
from tests.browser.lab import redrawn, write

LINE = """
import ipywidgets
from cmilib.ui import *
draws = []
def line(figure, k):
    draws.append(k)
    figure.subplots().plot([0, 1], [0, k])
"""


def test_the_course_opens_at_its_first_notebook_and_runs(page, lab):
    lab.open()
    assert "00-start" in page.title()
    lab.run_all()
    expect(page.locator(".cmilib-figure img").first).to_be_attached()
    expect(page.locator(".jp-InputPrompt", has_text="*")).to_have_count(0)
    expect(page.locator(".cmilib-figure img").first).to_be_visible()
    expect(page.locator("[data-mime-type$=stderr]")).to_have_count(0)
    expect(page.get_by_text("Jupyter news")).to_have_count(0)


def test_progress_bars_leave_nothing_behind(page, lab):
    slow = """
import pathlib, time
from cmilib import _progress
_progress.PATIENCE = 0
for i in _progress.progress(range(2), 2, "outer"):
    for j in _progress.progress(range(2), 2, "inner"):
        while i and j and not pathlib.Path("go").exists():
            time.sleep(0.05)
"""
    lab.open(write(lab.course / "mine.ipynb", [slow]).name)
    lab.run_all()
    output = page.locator(".jp-OutputArea")
    expect(output).to_have_text(re.compile(r"^outer: +50%.*inner: +50%"))
    lab.shoot("bars")
    (lab.course / "go").touch()
    expect(page.locator(".jp-InputPrompt")).to_have_text("[1]:")
    expect(output).to_have_text("")
    expect(page.locator(".jp-OutputArea-child")).to_have_count(0)
    assert [one.get("data") for one in edition.read(lab.save()).cells[0].outputs] == [{}] * 3


def test_a_tall_picture_shares_a_low_window_with_its_question(page, lab):
    page.set_viewport_size({"width": 1366, "height": 768})
    lab.run(
        LINE + "asked = predict('Up? ' * 40, ['yes', 'no'], 'yes', 'It rises. ' * 20)",
        "Explorer(lambda figure, k, **_: line(figure, k), {'asked': asked,"
        " 'k': slider('k', [1, 2]), 'j': slider('j' * 50, [1, 2])}, alt='Tall.', size=(9, 5))",
    )
    image, question = page.get_by_role("img", name="Tall."), page.locator(".cmilib-predict")
    expect(image).to_be_visible()
    question.evaluate("question => question.scrollIntoView()")
    lab.shoot("tall")
    for part in question, image:
        expect(part).to_be_in_viewport(ratio=0.99, timeout=5000)
    assert image.bounding_box()["height"] >= 0.8 * 5 * 96
    assert page.locator(".cmilib-save").bounding_box()["y"] > image.bounding_box()["y"]


def test_slide_save_and_reopen(page, lab):
    lab.run(LINE, "Explorer(line, {'k': slider('k', log_steps(10, 1000))}, alt='A line.')")
    image, slider = page.get_by_role("img", name="A line."), page.locator(".noUi-handle")
    expect(image).to_be_visible()
    size = [image.bounding_box()[side] for side in ("width", "height")]
    for _ in range(6):
        with redrawn(image):
            slider.press("ArrowRight")
        assert [image.bounding_box()[side] for side in ("width", "height")] == size
    assert page.locator(".jp-OutputArea img").count() == 1
    readout = page.locator(".widget-readout")
    expect(readout).to_have_text("100")
    slider.press("Tab")
    assert not readout.evaluate("e => e == document.activeElement")
    readout.click(force=True)
    page.keyboard.type("500")
    assert readout.inner_text() == "100"

    path = lab.save()
    saved = path.read_text(encoding="utf-8")
    assert "image/png" in saved
    assert WIDGET_VIEW not in saved and "widgets" not in edition.read(path).metadata
    (lab.course / "copy.ipynb").write_text(saved, encoding="utf-8")
    lab.open("copy.ipynb")
    expect(page.get_by_text("choose Run > Run All Cells").filter(visible=True)).to_be_visible()
    expect(page.locator(".jp-RenderedImage img:visible")).to_be_visible()
    expect(page.get_by_text("model not found")).to_have_count(0)
    lab.run_all()  # in a fresh kernel, as the caption says
    expect(page.locator(".noUi-handle:visible")).to_be_visible()


def test_new_options_give_a_new_frame(page, lab):
    lab.run(
        LINE + "k = slider('k', [1, 2, 3, 4, 5]); more = ipywidgets.Button(description='more')\n"
        "more.on_click(lambda _: setattr(k, 'options', [7, 8, 9])); more",
        "Explorer(line, {'k': k}, alt='A line.')",
        "draws[-2:]",
    )
    image = page.get_by_role("img", name="A line.")
    with redrawn(image):
        page.get_by_role("button", name="more", exact=True).click()
    with redrawn(image):
        page.locator(".noUi-handle").press("ArrowRight")
    expect(page.locator(".widget-readout")).to_have_text("8")
    expect(lab.rerun(2)).to_have_text("[7, 8]")


def test_running_a_cell_again_frees_its_old_explorer_and_no_other(page, lab):
    lab.run(
        LINE + "k = slider('k', [1, 2, 3])",
        "Explorer(line, {'k': k}, alt='One.')",
        "Explorer(line, {'k': k}, alt='Two.')",
        "import gc\ndraws.count(2), sum(type(e) is Explorer for e in gc.get_objects())",
    )
    for _ in range(4):
        lab.rerun(1)
    with (
        redrawn(page.get_by_role("img", name="One.")),
        redrawn(page.get_by_role("img", name="Two.")),
    ):
        page.locator(".noUi-handle").first.press("ArrowRight")
    expect(lab.rerun(3)).to_have_text("(2, 2)")


def test_save_as_gives_a_download_each_time(page, lab):
    lab.run(LINE, "Explorer(line, {'k': slider('k', [1, 2])}, alt='A line.')")
    menu = page.locator(".cmilib-save select")
    for label, name in [("PNG", "line-1.png"), ("PNG", "line-2.png"), ("PDF", "line-1.pdf")]:
        expect(menu).to_have_value("save as…")
        with page.expect_download() as at_once:
            menu.select_option(label)
        assert at_once.value.path().read_bytes() == (lab.course / name).read_bytes()
        link = page.get_by_role("link", name=f"Download {name}")
        expect(link).to_be_in_viewport()
        expect(link).to_have_css("text-decoration-line", "underline")
        assert abs(link.bounding_box()["y"] - menu.bounding_box()["y"]) < 50
        lab.shoot("link")
        with page.expect_download() as download:
            link.click()
        assert download.value.suggested_filename == name
        assert download.value.path().read_bytes() == (lab.course / name).read_bytes()
    expect(menu).to_have_value("save as…")


def test_play_the_supersample_game(page, lab):
    lab.theme("Dark")
    lab.run(
        "from cmilib.ui import GuessingGame\nimport random\n"
        "GuessingGame({'sum': sum, 'dice': lambda cards: random.random()},\n"
        "             lambda rng: [(1, 2), (4, 8), (16, 16), (32, 64)])"
    )
    rows, reveal = page.locator(".cmilib-cards"), page.get_by_role("button", name="reveal")
    expect(rows).to_have_count(4)
    for played in (4, 8):
        for row in rows.all():
            card = row.get_by_role("button").last
            card.press("Space")
            expect(card).to_have_css("box-shadow", "rgb(34, 34, 34) 0px 0px 0px 3px")
            expect(card).to_be_focused()
        lab.shoot("picked")
        reveal.dblclick()
        expect(page.get_by_text("It trained on the")).to_have_count(4)
        expect(page.get_by_role("button", name="deal again")).to_be_focused()
        lab.shoot("revealed")
        for row, remark in zip(rows.all(), page.get_by_text("It trained on the").all()):
            truth, cards = "right-hand" in remark.inner_text(), row.get_by_role("button")
            expect(cards.nth(int(truth))).to_have_css("background-color", "rgb(230, 159, 0)")
            expect(cards.nth(1 - truth)).to_have_css("border-style", "dashed")
        page.get_by_role("button", name="deal again").click()
        expect(page.get_by_text("It trained on the")).to_have_count(0)
        expect(page.get_by_text(f"Over {played} rows with this learner")).to_be_visible()
        expect(page.locator(".cmilib-cards .mod-active")).to_have_count(0)
    page.get_by_role("button", name="reset scores").click()
    expect(page.get_by_text("rows with this learner")).to_have_count(0)
    page.get_by_label("learner", exact=True).select_option(label="dice")
    alert = page.locator(".cmilib-message [role=alert]")
    expect(alert).to_contain_text("Law({output: probability})", use_inner_text=True)
    expect(alert.locator("pre")).to_be_hidden()
    expect(page.locator(".cmilib-table")).to_be_hidden()
    lab.shoot("refused")


def test_play_the_leaderboard_game(page, lab):
    lab.run("from cmilib.ui import LeaderboardGame\nLeaderboardGame()")
    game, status = (
        page.locator(".cmilib-leaderboard"),
        page.locator(".cmilib-leaderboard [role=status]"),
    )
    expect(game.locator("img")).to_be_visible()
    for hundreds in range(1, 5):
        page.get_by_role("button", name="try 100").click()
        expect(status).to_contain_text(f"tried: {hundreds}00")
    page.get_by_role("button", name="submit their vote").dblclick()
    expect(game.get_by_role("row", name="1 You: vote of 400")).to_be_visible()
    page.get_by_role("button", name="reveal fresh data").click()
    expect(status).to_contain_text("The labels were coin flips")
    page.get_by_label("defence", exact=True).first.select_option(label="Ladder")
    expect(status).to_contain_text("Start with a random model")


def test_callbacks_that_fail_or_never_end(page, lab):
    lab.run(
        "import time\nfrom cmilib.ui import Explorer, RunButton, slider",
        "Explorer(lambda figure, k: figure.subplots().plot(1 / (2 - k)) if k < 3 else\n"
        "         [time.sleep(0.1) for _ in range(3000)], {'k': slider('k', [1, 2, 3])},\n"
        "         alt='A line.')",
        "RunButton(lambda: [time.sleep(0.1) for _ in range(3000)], {}, alt='Waits.', label='Wait')",
        "RunButton(lambda: open('dta.csv'), {}, alt='Reads.', label='Read')",
        "Explorer(lambda figure: None, {}, alt='Blank.').save('no folder/view.png')",
    )
    page.locator(".noUi-handle").press("ArrowRight")
    alert = page.locator(".cmilib-figure").get_by_role("alert")
    expect(alert).to_contain_text("ZeroDivisionError")
    page.locator(".noUi-handle").press("ArrowRight")
    expect(alert).to_have_count(0)  # so the slow frame has begun
    page.locator("[data-command='notebook:interrupt-kernel']").click()
    expect(alert).to_have_text("Interrupted. The picture has not changed.")
    page.get_by_role("button", name="Wait", exact=True).click()
    expect(page.locator(".cmilib-run").first).to_contain_text("Running")
    page.locator("[data-command='notebook:interrupt-kernel']").click()
    expect(page.locator(".cmilib-run").first).to_contain_text("Stopped")
    page.get_by_role("button", name="Read", exact=True).click()
    expect(page.locator(".cmilib-result").get_by_role("alert")).to_have_text(
        ["Interrupted.", f"No such file or directory: {lab.course / 'dta.csv'}"]
    )
    expect(page.locator(".jp-Cell [data-mime-type$=stderr]")).to_have_text(
        f"Could not save {lab.course / 'no folder/view.png'}: No such file or directory."
    )
    lab.shoot("failures")
