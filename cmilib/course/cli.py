"""The `cmilib` command. Slow imports wait until `main` is ready for Ctrl-C."""

import argparse
import io
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

__all__: list[str] = []

HOME = "cmi-course"


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    own, passed_on = _split(words)
    parser = _parser()
    options, late = parser.parse_known_args(own)
    if late and ("notebooks" not in options or any(word.startswith("-") for word in late)):
        parser.error(f"unrecognized arguments: {' '.join(late)}")
    if late:  # argparse stops collecting notebooks at the first option
        options.notebooks = [*options.notebooks, *late]
    if isinstance(sys.stdout, io.TextIOWrapper):  # a folder's name may not fit a Windows code page
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        for line in _run(options, passed_on):
            print(line, flush=True)
    except KeyboardInterrupt:
        parser.exit(130, "cmilib: interrupted, with nothing lost; run it again to finish\n")
    except (OSError, ValueError) as error:
        name = getattr(error, "filename", None)
        reason = f"{name}: {error.strerror}" if name and isinstance(error, OSError) else error
        parser.exit(1, f"cmilib: {reason}\n")


def _split(words: list[str]) -> tuple[list[str], list[str]]:
    """For commands that start a server, everything from the first option on is the server's."""
    if words[:1] in (["lab"], ["present"]) and not {"-h", "--help"} & set(words):
        for place, word in enumerate(words):
            if word.startswith("-"):
                return words[:place], words[place:]
    return words, []


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="cmilib", description="The CMI course.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    lab = commands.add_parser(
        "lab",
        help="copy the notebooks and open them in JupyterLab",
        epilog="Options after DIR go to JupyterLab, such as --no-browser or --port 8890.",
    )
    update = commands.add_parser("update", help="take the installed edition, keeping the old files")
    for command in lab, update:
        command.add_argument("folder", metavar="DIR", type=Path, nargs="?", default=Path(HOME),
                             help=f"where your copy lives (default: {HOME})")  # fmt: skip

    copy = commands.add_parser("copy", help="copy the notebooks, overwriting none")
    copy.add_argument("folder", metavar="DIR", type=Path)
    copy.add_argument("notebooks", metavar="NOTEBOOK", nargs="*", default=[],
                      help="a number, such as 08 (default: all)")  # fmt: skip
    copy.add_argument("--no-solutions", action="store_true", help="leave out the solutions")

    homework = commands.add_parser("homework", help="write notebooks as an nbgrader assignment")
    homework.add_argument("folder", metavar="DIR", type=Path, help="your nbgrader course folder")
    homework.add_argument("notebooks", metavar="NOTEBOOK", nargs="+", help="a number, such as 08")
    homework.add_argument("--name", help="the assignment's name (default: like hw-08-09)")
    homework.add_argument("--points", type=int, default=2, help="for each exercise (default: 2)")

    present = commands.add_parser(
        "present",
        help="show notebooks as live slides, for a projector",
        epilog="Options after the notebooks go to voila, such as --no-browser or --port 8890.",
    )
    present.add_argument("notebooks", metavar="NOTEBOOK", nargs="+",
                         help="a number or a file; 08:1-4,9 shows only those slides")  # fmt: skip

    links = commands.add_parser("links", help="print a Binder badge, and a link for each notebook")
    links.add_argument("url", metavar="REPO_URL", help="the public address of the repository")
    links.add_argument("--ref", default="HEAD", help="a branch, tag or commit (default: HEAD)")
    return parser


def _run(options: argparse.Namespace, passed_on: list[str]) -> Iterator[str]:
    """Do what was asked, and yield each line to print as soon as it is known."""
    from cmilib.course import binder, copies, edition, homework, lecture

    match options.command:
        case "copy":
            chosen = _chosen(options) or edition.notebooks()
            yield from copies.copy(options.folder, chosen, solutions=not options.no_solutions)
        case "homework":
            yield from homework.write(
                options.folder, _chosen(options), options.name, options.points
            )
        case "update":
            yield from copies.update(options.folder)
        case "present":
            lecture.present(list(map(lecture.part, options.notebooks)), passed_on)
        case "links":
            yield binder.links(options.url, options.ref)
        case "lab":
            from jupyterlab.labapp import LabApp

            yield from copies.complete(options.folder)
            names = [path.name for path in edition.notebooks()]
            first = next((name for name in names if (options.folder / name).is_file()), "")
            start = [
                f"--ServerApp.root_dir={options.folder.resolve()}",
                f"--LabApp.default_url=/lab/tree/{first}",
            ]
            LabApp.serverapp_config["tornado_settings"] = {"page_config_hook": _without_news}
            LabApp.launch_instance([*start, *passed_on])


def _without_news(_: object, page: dict[str, Any]) -> dict[str, Any]:
    """Leave out JupyterLab's offer of news, which covers a corner of the first picture."""
    off = {*page.get("disabledExtensions", []), "@jupyterlab/apputils-extension:announcements"}
    return page | {"disabledExtensions": sorted(off)}


def _chosen(options: argparse.Namespace) -> list[Path]:
    """Return the notebooks that were named, in the order of the course."""
    from cmilib.course import edition

    name = str(options.folder)
    if options.notebooks and name.isdigit() and len(name) <= 2 and not options.folder.is_dir():
        raise ValueError(
            f"{name} looks like a notebook, but DIR comes first: "
            f"name a folder before it, or create the folder {name}"
        )
    return sorted(set(map(edition.find, options.notebooks)))
