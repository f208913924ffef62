"""The installed edition of the notebooks."""

import re
from pathlib import Path
from typing import Any

import nbformat

__all__: list[str] = []

FIRST = "00-start-here.ipynb"
LINK = re.compile(r"\[([^\[\]]*)\]\(([\w-]+\.ipynb)[^)]*\)")  # its words, and the notebook


def folder() -> Path:
    """Return the folder of the notebooks: inside an installed package, or in a checkout."""
    here = Path(__file__).resolve().parent
    return here / "notebooks" if (here / "notebooks").is_dir() else here.parents[1] / "notebooks"


def notebooks(prefixes: tuple[str, ...] = ()) -> list[Path]:
    """Return the notebooks in order: all, or those whose names start with one of the prefixes."""
    paths = sorted(folder().glob("*.ipynb"))
    for prefix in prefixes:
        if not any(path.name.startswith(prefix) for path in paths):
            names = ", ".join(path.stem for path in paths)
            raise ValueError(f"no notebook's name starts with {prefix!r}. There are: {names}")
    return [path for path in paths if path.name.startswith(prefixes or "")]


def find(name: str) -> Path:
    """Return the notebook with that number, such as 8 or 08, or whose name starts so."""
    first, *others = notebooks((name.zfill(2) if name.isdigit() else name,))
    if others:
        raise ValueError(f"{name!r} matches more than one notebook")
    return first


def read(path: Path) -> Any:
    """Read a notebook."""
    data = path.read_bytes()
    try:
        return nbformat.reads(data, as_version=4)
    except Exception as error:  # nbformat raises many kinds
        raise ValueError(f"{path} cannot be read as a notebook") from error


def text(notebook: Any) -> str:
    """Return a notebook as the text of its file."""
    return nbformat.writes(notebook) + "\n"


def title(notebook: Any) -> str:
    """Return a notebook's first heading."""
    return notebook.cells[0].source.splitlines()[0].removeprefix("# ")


def tagged(cell: Any, tag: str) -> bool:
    """Say whether a cell carries a tag."""
    return tag in cell.metadata.get("tags", [])
