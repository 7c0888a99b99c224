"""The JSON that `bwsurvey accept` and `bwsurvey check` print."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bwsurvey.errors import InputError

Json = dict[str, Any]


@contextmanager
def reading(path: Path, command: str) -> Iterator[Json]:
    """The file's contents. A missing key or a wrong type inside the block is the file's fault."""
    remedy = f"'bwsurvey {command} --format json'"
    try:
        result = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON; use {remedy}") from error
    try:
        yield result
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        message = f"{path} is not what {remedy} prints since version 0.3.0; run that again"
        raise InputError(message) from error


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
