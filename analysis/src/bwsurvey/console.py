"""What the commands share: exit codes, the progress bar, and writing a page."""

import atexit
import gc
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from bwsurvey import words
from bwsurvey.errors import InputError, NotMeasuredError

EXIT_USAGE, EXIT_NOT_WRITTEN = 2, 3
DOCTYPE = "<!doctype html>"
BAR_WIDTH = 30


def run(program: str, inputs: Sequence[Path], output: Path | None, job: Callable[[], str]) -> int:
    """Prints what `job` returns, or else why it failed. Returns the exit code."""
    names = words.some([str(path) for path in inputs], 5)
    # The collector would walk all that pandas and matplotlib hold, again and again, and at exit.
    gc.freeze()
    atexit.register(gc.freeze)
    try:
        text = job()
        sys.stdout.write(text)
        sys.stdout.flush()
        return 0
    except (InputError, NotMeasuredError) as error:
        code, message = EXIT_USAGE, str(error)
    except MemoryError:
        code, message = EXIT_NOT_WRITTEN, f"there is not enough memory for {names}"
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        # Columns that each read well can still contradict each other.
        code = EXIT_USAGE
        message = f"cannot make sense of {names} "
        message += f"({error!r}); 'bwsurvey show' tells whether a file is damaged"
    except BrokenPipeError:
        # As under `| head`. Python would complain when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return EXIT_NOT_WRITTEN
    except OSError as error:
        code, message = EXIT_NOT_WRITTEN, f"cannot write {output or 'the output'}: {error}"
    except KeyboardInterrupt:
        return 130
    finally:
        gc.unfreeze()
    print(f"{program}: {words.printable(message)}", file=sys.stderr)
    return code


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """A function of (stage, done, total) that draws on standard error, if that is a terminal."""
    is_shown = sys.stderr.isatty()

    def draw(stage: str, done: int, total: int) -> None:
        if is_shown:
            bar = "#" * (BAR_WIDTH * done // total)
            line = f"\r{stage} [{bar:{BAR_WIDTH}}] {done:,} of {total:,}\x1b[K"
            print(line, end="", file=sys.stderr, flush=True)

    try:
        yield draw
    finally:
        if is_shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def check_page_path(path: Path) -> None:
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


def write_page(path: Path, page: str) -> None:
    path = path.resolve()
    partial = path.with_name(f".bwsurvey-{os.urandom(6).hex()}")
    try:
        with partial.open("xb") as file:
            if path.exists():
                shutil.copymode(path, partial)
            file.write(page.encode(errors="replace"))
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
