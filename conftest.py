import gc
import os
from contextlib import nullcontext
from unittest import mock

import pytest
from hypothesis import settings

# Kernels inherit these: no progress bars, and one BLAS thread for each of the test processes.
os.environ["CMILIB_STATIC"] = "1"
os.environ.setdefault("OMP_NUM_THREADS", "1")
gc.set_threshold(50_000)  # a figure is many objects: at the default, collecting takes a sixth

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as a failure")


def pytest_configure(config):
    config.option.nbval_sanitize_with = str(config.rootpath / "tests/nbval.cfg")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The cells of one notebook share a kernel, so they must go to one process."""
    for item in items:
        if item.path.suffix == ".ipynb":
            item.add_marker(pytest.mark.xdist_group(item.path.stem))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    start = {"PYTHONSTARTUP": str(item.config.rootpath / "tests/kernel_start.py")}
    with mock.patch.dict(os.environ, start) if item.path.suffix == ".ipynb" else nullcontext():
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"skipped under --no-skips: {report.longrepr}"
    return report
