"""bwsurvey-report. The only module that prints."""

import argparse
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from bwsurvey.errors import InputError
from bwsurvey.report.page import DOCTYPE, render
from bwsurvey.survey import Survey

EXIT_USAGE, EXIT_NOT_WRITTEN = 2, 3


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bwsurvey-report",
        description="Write one HTML file, which opens with no network, on the latest of the "
        "surveys. Earlier ones add a trend.",
    )
    parser.add_argument("files", metavar="FILE", nargs="+", type=Path, help="a survey")
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("report.html"), help="by default report.html"
    )
    parser.add_argument(
        "--accept", metavar="RESULT.json", type=Path, help="from 'bwsurvey accept --format json'"
    )
    return parser


def _check_output(path: Path) -> None:
    """A slip such as '-o *.h5' must not cost a survey."""
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    if not path.exists():
        return
    if not path.is_file():
        raise InputError(f"cannot write {path}: it is not a plain file")
    with path.open("rb") as file:
        if file.read(len(DOCTYPE)).lower() not in (b"", DOCTYPE.encode()):
            raise InputError(f"will not replace {path}: it is not an HTML page")


def _write(path: Path, page: str) -> None:
    path = path.resolve()
    partial = path.with_name(f".bwsurvey-report-{os.urandom(6).hex()}")
    try:
        with partial.open("xb") as file:
            file.write(page.encode(errors="replace"))
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        _check_output(options.output)
        with ExitStack() as stack:
            surveys = [stack.enter_context(Survey(path)) for path in options.files]
            page = render(surveys, options.accept)
        _write(options.output, page)
    except InputError as error:
        print(f"bwsurvey-report: {error}", file=sys.stderr)
        return EXIT_USAGE
    except (LookupError, TypeError, ValueError) as error:
        # Columns that each read well can still contradict each other.
        names = ", ".join(map(str, options.files))
        print(
            f"bwsurvey-report: cannot make sense of {names} ({error!r}); "
            "'bwsurvey show' tells whether a file is damaged",
            file=sys.stderr,
        )
        return EXIT_USAGE
    except OSError as error:
        print(f"bwsurvey-report: cannot write {options.output}: {error}", file=sys.stderr)
        return EXIT_NOT_WRITTEN
    return 0
