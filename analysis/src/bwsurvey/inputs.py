"""Which survey files the caller means."""

import os
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from bwsurvey import hostlists
from bwsurvey.errors import InputError
from bwsurvey.survey import Survey

Source = Survey | str | os.PathLike[str]


def _in_folder(folder: Path) -> list[Path]:
    found = [path for path in folder.rglob("[!.]*.h5") if not path.is_dir()]
    if not found:
        raise InputError(f"the folder {folder} has no survey: no file in it is named *.h5")
    return sorted(found, key=lambda path: hostlists.natural(str(path)))


def path_of(source: Source) -> Path:
    return source.path if isinstance(source, Survey) else Path(source)


def opened(source: Source) -> AbstractContextManager[Survey]:
    """A survey that the caller opened stays open, and serves even if its file has moved."""
    return nullcontext(source) if isinstance(source, Survey) else Survey(source)


def surveys_in(sources: Source | Iterable[Source]) -> list[Source]:
    """Each file once, in the order given. A folder stands for the *.h5 files in and below it."""
    found: dict[str, Source] = {}
    for source in [sources] if isinstance(sources, Survey | str | os.PathLike) else sources:
        path = path_of(source)
        for each in _in_folder(path) if os.path.isdir(path) else [source]:
            found.setdefault(os.path.realpath(path_of(each)), each)
    if not found:
        raise ValueError("at least one survey is needed")
    return list(found.values())
