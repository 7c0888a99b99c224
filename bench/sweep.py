#!/usr/bin/env python3
"""The time of a working-set sweep over likwid-bench's for the same points, in alternating pairs.

likwid-bench runs as it does by default: once a point, choosing its own number of passes.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

from pairs import compare, number_after, output_of

PEER_FAMILIES = {"read": "load", "write": "store", "copy": "copy"}


def time_ours(options: argparse.Namespace, probes: list[str], points: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        survey = Path(folder) / "sweep.h5"
        start = time.perf_counter()
        output_of([options.bwsurvey, "run", *probes, "-o", survey])
        seconds = time.perf_counter() - start
        text = output_of([options.bwsurvey, "export", survey, "--format", "json"])
    rows = json.loads(text)["measurements"]
    measured = sum(row["status"] == "ok" and row["attempt"] == 1 for row in rows)
    if measured != points:
        raise SystemExit(f"bwsurvey measured {measured} of {points} points")
    return seconds


def time_theirs(options: argparse.Namespace, points: list[tuple[str, int]], threads: int) -> float:
    start = time.perf_counter()
    for access, size in points:
        # likwid-bench reads a count of bytes as a 32-bit number.
        amount = f"{size}B" if size < 2**31 else f"{size // 1000}kB"
        group = f"M0:{amount}:{threads}:1:{options.smt}"
        kernel = PEER_FAMILIES[access] + options.suffix
        number_after("MByte/s:", output_of([options.likwid, "-t", kernel, "-W", group]))
    return time.perf_counter() - start


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bwsurvey", default=Path(__file__).parents[1] / "build/bwsurvey")
    parser.add_argument("--likwid", default="likwid-bench", help="the peer's binary")
    parser.add_argument("--suffix", default="_avx", help="of the peer's kernels")
    parser.add_argument("--access", default="read,write,copy")
    parser.add_argument("--size", default="32KiB..1GiB")
    parser.add_argument("--smt", type=int, default=1, help="hardware threads a core on this host")
    parser.add_argument("--goal", type=float, default=0.1)
    parser.add_argument("--most-pairs", type=int, default=9, help="each takes minutes")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    probes = ["--devices", "numa0", "--access", options.access, "--size", options.size]
    plan = json.loads(output_of([options.bwsurvey, "plan", *probes, "--format", "json"]))
    device = plan["devices"][0]
    points = [(probe["access"], probe["working_set_bytes"]) for probe in device["probes"]]
    result = compare(
        lambda: time_ours(options, probes, len(points)),
        lambda: time_theirs(options, points, len(device["cpus"])),
        options.goal,
        options.most_pairs,
        "s",
    )
    told = result.can_tell(options.goal)
    met = told and result.median <= options.goal
    word = "met" if met else "missed" if told else "cannot tell"
    print(f"{len(points)} points: time ratio {result}  goal {options.goal}: {word}")
    return 0 if met else 1


if __name__ == "__main__":
    raise SystemExit(main())
