"""A comparison as rows of text, which the page shares, and as JSON."""

import json
import statistics
from collections.abc import Iterator
from dataclasses import asdict

from bwsurvey import words
from bwsurvey.compare.pairing import Comparison, Pair
from bwsurvey.compare.totals import NodeType

HEADINGS = ("access", "A GB/s", "B GB/s", "B/A", "A spread", "B spread", "A of peak", "B of peak")
KEY = (
    "GB/s is the median node total. The spread is from the 5th to 95th percentile of the nodes. "
    "'Of peak' is the efficiency: the share of the memory's theoretical peak. '-' is not known."
)


def sides(comparison: Comparison) -> Iterator[tuple[str, str]]:
    for letter, side in (("A", comparison.a), ("B", comparison.b)):
        about = [side.name, words.counted(side.hosts, "host"), side.start_time]
        yield letter, ", ".join(filter(None, about))


def _peak(side: NodeType) -> str:
    peaks = [f.peak_bytes_per_s for f in side.figures.values() if f.peak_bytes_per_s]
    return (
        f", and a peak of {words.number(statistics.median(peaks) / words.GB)} GB/s" if peaks else ""
    )


def nodes(pair: Pair) -> Iterator[tuple[str, str]]:
    for letter, side in (("A", pair.a), ("B", pair.b)):
        if side is None:
            yield letter, "no counterpart"
        else:
            yield letter, f"{words.counted(side.hosts, 'host')} with {side.hardware}{_peak(side)}"


def accesses(pair: Pair) -> list[str]:
    return sorted({access for side in (pair.a, pair.b) if side for access in side.figures})


def _cells(side: NodeType | None, access: str) -> list[str]:
    figure = side.figures.get(access) if side else None
    if figure is None:
        return ["-"] * 3
    shares = ("-" if s is None else words.percent(s) for s in (figure.spread, figure.efficiency))
    rate = figure.median_bytes_per_s
    return [words.number(rate / words.GB) + words.gigabits(rate, access), *shares]


def rows(pair: Pair) -> Iterator[list[str]]:
    for access in accesses(pair):
        a, b = _cells(pair.a, access), _cells(pair.b, access)
        ratio = f"{pair.ratios[access]:.2f}" if access in pair.ratios else "-"
        yield [words.access(access), a[0], b[0], ratio, a[1], b[1], a[2], b[2]]


def notes(comparison: Comparison) -> list[str]:
    both = (("A", comparison.a), ("B", comparison.b))
    return [f"{letter}: {note}" for letter, side in both for note in side.notes]


def _aligned(table: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for first, *rest in table:
        cells = (cell.rjust(width) for cell, width in zip(rest, widths[1:], strict=True))
        yield "  ".join([first.ljust(widths[0]), *cells])


def as_text(comparison: Comparison) -> str:
    lines = [f"{letter}: {about}" for letter, about in sides(comparison)]
    for pair in comparison.pairs:
        lines += ["", f"{pair.part}, node totals", *(f"{k}: {v}" for k, v in nodes(pair))]
        lines += [*_aligned([list(HEADINGS), *rows(pair)]), *pair.differences]
    lines += ["", *notes(comparison), *KEY.replace(". ", ".\n").splitlines()]
    return "".join(words.printable(line) + "\n" for line in lines)


def as_json(comparison: Comparison) -> str:
    result = asdict(comparison)
    for side in "ab":
        del result[side]["types"]  # each is in a pair
    return json.dumps(result, indent=1, allow_nan=False) + "\n"
