#!/usr/bin/env python3
"""The time, memory and size of the report on 10,000 simulated hosts."""

import argparse
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from pairs import output_of

ROOT = Path(__file__).resolve().parents[1]
GOAL_SECONDS, GOAL_MEGABYTES = 20, 15


def make_report(survey: Path, page: Path) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak MB, with Python's start."""
    command = [sys.executable, "-m", "bwsurvey.report", str(survey), "-o", str(page)]
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "analysis/src")}
    start = time.monotonic()
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, command, environment), 0)
    if status:
        sys.exit("the report failed")
    return time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    built = ROOT / "build-test/bench/bench-scale"
    parser.add_argument("--program", default=built, help="scripts/test builds it")
    parser.add_argument("--survey", type=Path, help="use this file, and simulate nothing")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        survey, page = options.survey or Path(folder, "s.h5"), Path(folder, "report.html")
        if not options.survey:
            output_of([options.program, "gather", 10000, survey])
        runs = [make_report(survey, page) for _ in range(options.repeats)]
        megabytes = page.stat().st_size / 1e6
    for name, values in zip(("wall s", "CPU s", "peak MB"), zip(*runs, strict=True), strict=True):
        print(f"{name:8}{statistics.median(values):8.1f}  ({min(values):.1f} to {max(values):.1f})")
    print(f"{'page MB':8}{megabytes:8.1f}")
    print(f"goals: {GOAL_SECONDS} s or less, and a page under {GOAL_MEGABYTES} MB")


if __name__ == "__main__":
    main()
