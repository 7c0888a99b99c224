"""Host names in natural order, and folded as Slurm folds them."""

import re
from collections.abc import Iterable
from itertools import groupby

NUMBERED = re.compile(r"(.*[^0-9])([0-9]{1,18})", re.DOTALL)
FOLDED = re.compile(r"([^,\[]+)(?:\[([0-9]+(?:[-,][0-9]+)*)\])?")
DIGITS = re.compile(r"(\d+)")
MAX_HOSTS = 1_000_000


def natural(name: str) -> list[tuple[int, str]]:
    """A sort key that puts cn9 before cn10."""
    return [(len(part) if part.isdigit() else 0, part) for part in DIGITS.split(name)]


def _split(name: str) -> tuple[tuple[str, bool], str]:
    found = NUMBERED.fullmatch(name)
    return ((found[1], True), found[2]) if found else ((name, False), "")


def _ranges(numbers: list[str]) -> str:
    ranges: list[list[str]] = []
    for number in numbers:
        if ranges and number == str(int(ranges[-1][1]) + 1).zfill(len(ranges[-1][0])):
            ranges[-1][1] = number
        else:
            ranges.append([number, number])
    return ",".join(first if first == last else f"{first}-{last}" for first, last in ranges)


def fold(names: Iterable[str]) -> str:
    """cn1, cn2, cn3 and cn7 give cn[1-3,7]."""
    parts = []
    for (prefix, _), alike in groupby(map(_split, sorted(set(names), key=natural)), lambda s: s[0]):
        numbers = [number for _, number in alike]
        parts.append(f"{prefix}[{_ranges(numbers)}]" if len(numbers) > 1 else prefix + numbers[0])
    return ",".join(parts)


def expand(hostlist: str) -> list[str]:
    """The names that `fold` was given, unless one of them has a comma or a bracket."""
    names = []
    for prefix, ranges in FOLDED.findall(hostlist):
        for first, _, last in (each.partition("-") for each in ranges.split(",")):
            numbers = range(int(first), int(last) + 1)[:MAX_HOSTS] if last else ()
            names += [prefix + str(n).zfill(len(first)) for n in numbers] or [prefix + first]
    return names


def range_lengths(names: Iterable[str]) -> list[int]:
    """For names in order, how many each unbroken range such as cn[4-7] has."""
    parts = enumerate(map(_split, names))
    keys = ((prefix, int(number or 0) - place) for place, (prefix, number) in parts)
    return [len(list(alike)) for _, alike in groupby(keys)]


def brief(names: Iterable[str], width: int = 60) -> str:
    """Folded, and cut to about `width` characters: cn[1-9] and 40 more."""
    ordered = sorted(set(names), key=natural)
    shown = len(ordered)
    while len(text := fold(ordered[:shown])) > width and shown > 1:
        shown = shown * 3 // 4
    return text if shown == len(ordered) else f"{text} and {len(ordered) - shown:,} more"
