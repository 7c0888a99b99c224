#!/usr/bin/env python3
"""A survey's own costs on this host: wall time, memory beyond the buffers, and start skew."""

import argparse
import contextlib
import math
import shlex
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import ours
from pairs import number_after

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
    launcher: list[str], program: Path, profile: str
) -> tuple[float, float, list[float]]:
    """Seconds, MiB beyond the buffers, and each measurement's skew in microseconds."""
    peaks: dict[int, float] = {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "survey.h5"
        command = [*launcher, str(program), "run", "--profile", profile, "-o", str(path)]
        start = time.monotonic()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
            while run.poll() is None:
                peak_bytes_of_family(run.pid, program, peaks)
                time.sleep(0.02)
        seconds = time.monotonic() - start
        rows = ours.rows_of(program, path)
    buffers: dict[str, int] = {}
    for row in rows:
        buffers[row["device"]] = max(buffers.get(row["device"], 0), row["peak_memory_bytes"] or 0)
    skews = [row["start_skew_ns"] / 1e3 for row in rows if row["start_skew_ns"] is not None]
    return seconds, (sum(peaks.values()) - sum(buffers.values())) / MIB, skews


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    ours.add_options(parser)
    parser.add_argument("--profile", default="quick")
    parser.add_argument("--launcher", default="", help="such as 'mpirun -np 1'")
    parser.add_argument("--runs", type=int, default=9)
    options = parser.parse_args()
    launcher, program = shlex.split(options.launcher), options.bwsurvey.resolve()
    runs = [survey_once(launcher, program, options.profile) for _ in range(options.runs)]
    seconds = [run[0] for run in runs]
    skews = sorted(skew for run in runs for skew in run[2])
    print(f"wall time: median {statistics.median(seconds):.1f} s, longest {max(seconds):.1f} s")
    print(f"memory beyond the buffers, over all processes: {max(run[1] for run in runs):.0f} MiB")
    print(
        f"start skew over {len(skews)} slots: median {statistics.median(skews):.1f} us,"
        f" 99th percentile {skews[math.ceil(0.99 * len(skews)) - 1]:.1f} us,"
        f" largest {skews[-1]:.1f} us"
    )


if __name__ == "__main__":
    main()
