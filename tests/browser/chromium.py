"""Find and start Chromium, so that it reaches nothing but this machine."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright


@contextmanager
def chromium(lean=False):
    """`lean` prefers the headless shell, and no GPU: the same pages, for less work."""
    with sync_playwright() as playwright:
        own = playwright.chromium.executable_path
        named = map(
            shutil.which, ["chromium-headless-shell"] * lean + ["chromium", "chromium-browser"]
        )
        found = [os.environ.get("CHROMIUM"), *named, own]
        found = [path for path in found if path and Path(path).exists()]
        if not found:
            pytest.skip("Chromium is missing: install it, or set CHROMIUM to its path")
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        flags = [offline] + ["--disable-gpu"] * lean
        browser = playwright.chromium.launch(executable_path=found[0], args=flags)
        yield browser
        browser.close()
