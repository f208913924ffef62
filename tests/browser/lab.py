"""Drive JupyterLab as a reader would."""

import json
import re
import time
from contextlib import contextmanager

from nbformat import v4
from playwright.sync_api import expect

from cmilib.course import edition
from tools.refresh import METADATA


def write(path, sources, **metadata):
    """Write a notebook of these code cells."""
    cells = [v4.new_code_cell(source.strip(), metadata=metadata) for source in sources]
    path.write_text(edition.text(v4.new_notebook(cells=cells, metadata=METADATA)), encoding="utf-8")
    return path


@contextmanager
def redrawn(image):
    """Wait, after the block, for the picture to have changed."""
    before = image.get_attribute("src")
    yield
    expect(image).not_to_have_attribute("src", before)


class Lab:
    def __init__(self, page, folder, address, token, shots=None):
        self.page, self.folder, self.course = page, folder, folder / "course"
        self._address, self._token, self._shots = address, token, shots or folder
        # By default JupyterLab leaves cells that are out of sight out of the page.
        self._set("notebook-extension/tracker", windowingMode="none")

    def _set(self, plugin, **settings):
        path = self.folder / f".jupyter/lab/user-settings/@jupyterlab/{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings))

    def theme(self, name):
        self._set("apputils-extension/themes", theme=f"JupyterLab {name}")

    def open(self, name=None):
        """Open a notebook, by default the one that `cmilib lab` starts with."""
        place = f"/lab/tree/{name}?reset&" if name else "/?"
        self.page.goto(f"{self._address}{place}token={self._token}")
        expect(self.page.get_by_text("Python 3 (ipykernel) | Idle")).to_be_visible()

    def run_all(self):
        self.page.get_by_role("menuitem", name="Run", exact=True).click()
        self.page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()

    def run(self, *sources):
        """Write these cells to mine.ipynb, open it and run it to the end."""
        self.open(write(self.course / "mine.ipynb", sources).name)
        self.run_all()
        expect(self.page.locator(".jp-InputPrompt").last).to_have_text(f"[{len(sources)}]:")

    def rerun(self, index):
        """Run one cell again, and return its output."""
        cell = self.page.locator(".jp-CodeCell").nth(index)
        prompt = cell.locator(".jp-InputPrompt")
        before = prompt.inner_text().strip("[]:")
        cell.locator(".cm-content").press("Control+Enter")
        expect(prompt).to_have_text(re.compile(rf"\[(?!{before}\])\d+\]"))
        return cell.locator(".jp-OutputArea-output")

    def save(self):
        """Save mine.ipynb from the keyboard, and return its path."""
        path = self.course / "mine.ipynb"
        before, deadline = path.read_bytes(), time.monotonic() + 60
        self.page.keyboard.press("ControlOrMeta+s")
        while path.read_bytes() in (before, b""):
            assert time.monotonic() < deadline
            self.page.wait_for_timeout(200)
        expect(self.page.get_by_text("Saving completed")).to_be_visible()
        return path

    def shoot(self, name):
        """Leave a screenshot in the test's folder, for a person to look at."""
        self.page.screenshot(path=self._shots / f"{name}.png")
