#!/usr/bin/env python3
"""A survey's own costs on this host: wall time, memory beyond the buffers, and start skew.

With --against, its time and its figures in memory over another build's, in alternating pairs.
"""

import argparse
import contextlib
import math
import shlex
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import ours
from pairs import Comparison, number_after

MIB = 1 << 20


def peak_bytes_of_family(pid: int, program: Path, peaks: dict[int, float]) -> None:
    """Notes the peak resident size of every bwsurvey process at or below `pid`."""
    with contextlib.suppress(OSError):
        status = Path(f"/proc/{pid}/status").read_text()
        if "VmHWM:" in status and Path(f"/proc/{pid}/exe").resolve() == program:
            peaks[pid] = 1024 * number_after("VmHWM:", status)
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            peak_bytes_of_family(int(child), program, peaks)


def survey_once(
    options: argparse.Namespace, program: Path, peaks: dict[int, float] | None = None
) -> tuple[float, list[ours.Row]]:
    """Seconds and measurements. Watching the `peaks` takes a core now and then, which adds skew."""
    program = program.resolve()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "survey.h5"
        command = [
            *shlex.split(options.launcher),
            str(program),
            "run",
            "--profile",
            options.profile,
        ]
        start = time.monotonic()
        with subprocess.Popen(
            [*command, "-o", path], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as run:
            while peaks is not None and run.poll() is None:
                peak_bytes_of_family(run.pid, program, peaks)
                time.sleep(0.02)
        return time.monotonic() - start, ours.rows_of(program, path)


def mib_beyond_buffers(options: argparse.Namespace) -> float:
    peaks: dict[int, float] = {}
    buffers: dict[str, int] = {}
    for row in survey_once(options, options.bwsurvey, peaks)[1]:
        buffers[row["device"]] = max(buffers.get(row["device"], 0), row["peak_memory_bytes"] or 0)
    return (sum(peaks.values()) - sum(buffers.values())) / MIB


def print_comparison(options: argparse.Namespace) -> None:
    programs = options.bwsurvey, options.against
    figures: dict[str, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    for pair in range(options.runs):
        for side in (1, 0) if pair % 2 else (0, 1):
            seconds, rows = survey_once(options, programs[side])
            figures["seconds"][side].append(seconds)
            for row in rows:
                if row["level"] == "memory" and row["status"] == "ok" and row["attempt"] == 1:
                    name = f"{row['device']} {row['access']}"
                    figures[name][side].append(row["bandwidth_bytes_per_s"] / 1e9)
    for name, sides in figures.items():
        if len(sides[0]) == len(sides[1]):
            taken = Comparison.of(*sides)
            medians = " / ".join(f"{statistics.median(side):.1f}" for side in sides)
            print(f"{name:22} {medians:14} {taken}; spread {taken.spread_ratio:.2f} times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    ours.add_options(parser)
    parser.add_argument("--profile", default="quick")
    parser.add_argument("--launcher", default="", help="such as 'mpirun -np 1'")
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--against", type=Path, help="another build's program")
    options = parser.parse_args()
    if options.against:
        print_comparison(options)
        return
    runs = [survey_once(options, options.bwsurvey) for _ in range(options.runs)]
    seconds = [run[0] for run in runs]
    rows = [row for run in runs for row in run[1]]
    skews = sorted(row["start_skew_ns"] / 1e3 for row in rows if row["start_skew_ns"] is not None)
    print(f"wall time: median {statistics.median(seconds):.1f} s, longest {max(seconds):.1f} s")
    print(f"memory beyond the buffers, over all processes: {mib_beyond_buffers(options):.0f} MiB")
    print(
        f"start skew over {len(skews)} slots: median {statistics.median(skews):.1f} us,"
        f" 99th percentile {skews[math.ceil(0.99 * len(skews)) - 1]:.1f} us,"
        f" largest {skews[-1]:.1f} us"
    )


if __name__ == "__main__":
    main()
