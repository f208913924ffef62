import shutil

import pytest
from playwright.sync_api import expect

from cmilib.course import edition
from tests.browser.chromium import chromium
from tests.browser.lab import Lab
from tests.browser.servers import serve

expect.set_options(timeout=60_000)


@pytest.fixture
def page(tmp_path):
    """A Chromium page of a projector's size, which reaches nothing but this machine."""
    with chromium(lean=True) as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.set_default_timeout(60_000)
        yield page
        page.screenshot(path=tmp_path / "last.png")


@pytest.fixture(scope="session")
def lab_server(tmp_path_factory):
    """Real JupyterLab, started by `cmilib lab`: its folder, its address and its token."""
    folder = tmp_path_factory.mktemp("lab")
    with serve(folder, "lab", "course") as server:
        yield folder, *server


@pytest.fixture
def lab(page, lab_server, tmp_path):
    """That JupyterLab, with no kernel, setting or file left from another test."""
    folder, address, token = lab_server
    assert page.request.get(f"{address}/api/contents").status == 403
    sessions, headers = f"{address}/api/sessions", {"Authorization": f"token {token}"}
    for session in page.request.get(sessions, headers=headers).json():
        assert page.request.delete(f"{sessions}/{session['id']}", headers=headers).ok
    shutil.rmtree(folder / ".jupyter/lab", ignore_errors=True)
    course = {path.name for path in edition.notebooks()}
    for path in (folder / "course").glob("[!.]*"):
        if path.name not in course:
            path.unlink()
    return Lab(page, folder, address, token, shots=tmp_path)
