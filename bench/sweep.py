#!/usr/bin/env python3
"""The time of a working-set sweep over likwid-bench's for the same points, in alternating pairs.

likwid-bench runs as it does by default: once a point, choosing its own number of passes.
"""

import argparse
import tempfile
import time
from pathlib import Path

import likwid
import ours
from pairs import compare, output_of


def time_ours(options: argparse.Namespace, points: int) -> float:
    probes = [*ours.DEVICE, "--access", options.access, "--size", options.size]
    with tempfile.TemporaryDirectory() as folder:
        survey = Path(folder) / "sweep.h5"
        start = time.perf_counter()
        output_of([options.bwsurvey, "run", *probes, "-o", survey])
        seconds = time.perf_counter() - start
        rows = ours.rows_of(options.bwsurvey, survey)
    measured = sum(row["status"] == "ok" and row["attempt"] == 1 for row in rows)
    if measured != points:
        raise SystemExit(f"bwsurvey measured {measured} of {points} points")
    return seconds


def time_theirs(peer: likwid.Likwid, suffix: str, points: list[ours.Row]) -> float:
    start = time.perf_counter()
    for point in points:
        peer.measure(likwid.family_of(point["access"]) + suffix, point["working_set_bytes"])
    return time.perf_counter() - start


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    ours.add_options(parser)
    likwid.add_options(parser)
    parser.add_argument("--suffix", default="_avx", help="of the peer's kernels")
    parser.add_argument("--access", default="read,write,copy")
    parser.add_argument("--size", default="32KiB..1GiB")
    parser.add_argument("--goal", type=float, default=0.05)
    parser.add_argument("--most-pairs", type=int, default=9, help="each takes minutes")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    device = ours.planned_device(options.bwsurvey, options.access, options.size)
    peer, points = likwid.Likwid(options.likwid, device["cpus"], options.smt), device["probes"]
    result = compare(
        lambda: time_ours(options, len(points)),
        lambda: time_theirs(peer, options.suffix, points),
        options.goal,
        options.most_pairs,
        "s",
    )
    outcome = result.outcome(options.goal, lower_is_better=True)
    print(f"{len(points)} points: time ratio {result}  goal {options.goal}: {outcome}")
    return 0 if outcome == "met" else 1


if __name__ == "__main__":
    raise SystemExit(main())
