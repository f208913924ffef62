"""Runs first in each kernel that nbval starts. nbval compares text, so pictures need no encoding.

They are still drawn. tests/course/test_notebooks.py compares them with the saved ones.
"""

import gc

from cmilib.ui import render

gc.set_threshold(50_000)
render.png = lambda picture: b"unread"
del gc, render  # a notebook must import what it uses
