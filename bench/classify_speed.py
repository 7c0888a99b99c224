#!/usr/bin/env python3
"""The time and the peak memory that `classify` takes for long traces of each pattern."""

import argparse
import json
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import ours
from pairs import output_of

BASE = 0x7F00_0000_0000
LINES: dict[str, Callable[[int], str]] = {
    "triad": lambda i: f"{BASE + (i % 3 << 32) + i // 3 * 8:#x} {'RRW'[i % 3]} 8\n",
    "columns": lambda i: f"{BASE + i % 4000 * 32000 + i // 4000 * 8}\n",
    "random": lambda i: f"{BASE + random.getrandbits(32) * 8:#x} R 8\n",
    "hashed": lambda i: f" L {BASE + i * 2654435761 % (1 << 24) * 8:x},8\n",
}


def time_once(options: argparse.Namespace, trace: Path) -> tuple[float, float, str]:
    """Seconds, MiB and the pattern. GNU time reads the memory, so that Python's is not in it."""
    usage = trace.with_name("usage")
    command = [options.bwsurvey, "classify", trace, "--format", "json"]
    start = time.perf_counter()
    text = output_of([options.time, "-f", "%M", "-o", usage, *command])
    return time.perf_counter() - start, int(usage.read_text()) / 1024, json.loads(text)["pattern"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    ours.add_options(parser)
    parser.add_argument("--time", default="/usr/bin/time", help="GNU time")
    parser.add_argument("--lines", type=int, default=10_000_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--goal", type=float, default=3, help="seconds for 10 million lines")
    options = parser.parse_args()
    random.seed(1)
    all_met = True
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder) / "trace"
        for name, line in LINES.items():
            with trace.open("w") as file:
                file.writelines(map(line, range(options.lines)))
            runs = [time_once(options, trace) for _ in range(options.runs)]
            seconds, mib, patterns = zip(*runs, strict=True)
            median = statistics.median(seconds)
            met = median <= options.goal * options.lines / 10_000_000
            all_met &= met
            print(
                f"{name:8}{patterns[0]:11}{median:5.2f} s ({min(seconds):.2f} to"
                f" {max(seconds):.2f}), {max(mib):.0f} MiB: {'met' if met else 'missed'}",
                flush=True,
            )
    return 0 if all_met else 1


if __name__ == "__main__":
    raise SystemExit(main())
