#!/usr/bin/env python3
"""bwsurvey's bandwidth over likwid-bench's, on the same cores and sizes, in alternating pairs."""

import argparse
import json
import re
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path

from pairs import Comparison, compare, number_after, output_of

PEER_FAMILIES = {"read": "load", "write": "store", "copy": "copy", "triad": "stream"}
PEER_SUFFIXES = {"avx512": ["avx512", "avx"], "avx2": ["avx", "sse"], "sse2": ["sse"]}
TRIALS = 3


@dataclass(frozen=True)
class Case:
    options: argparse.Namespace
    access: str
    level: str
    working_set_bytes: int
    cpus: list[int]

    def our_row(self) -> dict[str, str]:
        with tempfile.TemporaryDirectory() as folder:
            survey = Path(folder) / "survey.h5"
            program = self.options.bwsurvey
            forced = ["--kernel", self.options.kernel] if self.options.kernel else []
            probe = ["--access", self.access, "--size", self.working_set_bytes, *forced]
            output_of([program, "run", "--devices", "numa0", *probe, "-o", survey])
            rows = json.loads(output_of([program, "export", survey, "--format", "json"]))
        return dict(rows["measurements"][0])

    def ours(self) -> float:
        """The mean, since that is what likwid-bench reports."""
        row = self.our_row()
        return float(row["bytes"]) / float(row["duration_ns"])

    def theirs(self, kernel: str, passes: int) -> float:
        # likwid-bench reads a count of bytes as a 32-bit number.
        size = self.working_set_bytes
        amount = f"{size}B" if size < 2**31 else f"{size // 1000}kB"
        group = f"M0:{amount}:{len(self.cpus)}:1:{self.options.smt}"
        text = output_of([self.options.likwid, "-t", kernel, "-i", passes, "-W", group])
        used = sorted({int(cpu) for cpu in re.findall(r"running on hwthread (\d+)", text)})
        if used != self.cpus:
            raise SystemExit(f"likwid-bench ran on CPUs {used}, and bwsurvey on {self.cpus}")
        return number_after("MByte/s:", text) / 1e3

    def peer_kernels(self, our_kernel_id: str) -> list[str]:
        kind, _, streaming = self.access.partition("+")
        family = PEER_FAMILIES[kind] + ("_mem" if streaming else "")
        suffixes = PEER_SUFFIXES.get(our_kernel_id.split("-")[0], [])
        names = [f"{family}_{suffix}{fused}" for suffix in suffixes for fused in ("", "_fma")]
        known = re.findall(r"^(\w+) - ", output_of([self.options.likwid, "-a"]), re.MULTILINE)
        return [name for name in names if name in known] or [family]

    def run(self, goal: float) -> tuple[str, Comparison]:
        row = self.our_row()
        # As many passes as bwsurvey timed, so that both run for about as long.
        passes = max(10, int(row["bytes"]) // self.working_set_bytes)
        kernels = self.peer_kernels(row["kernel_id"])
        trials = [[self.theirs(kernel, passes) for kernel in kernels] for _ in range(TRIALS)]
        speeds = [statistics.median(column) for column in zip(*trials, strict=True)]
        best = kernels[speeds.index(max(speeds))]
        print(f"{self.access} in {self.level}: {row['kernel_id']} against {best}", flush=True)
        most = self.options.most_pairs
        return best, compare(self.ours, lambda: self.theirs(best, passes), goal, most, "GB/s")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bwsurvey", default=Path(__file__).parents[1] / "build/bwsurvey")
    parser.add_argument("--likwid", default="likwid-bench", help="the peer's binary")
    parser.add_argument("--access", default="read,write,copy")
    parser.add_argument("--size", default="default,L1,L2,L3")
    parser.add_argument("--kernel", help="force this instruction set on both sides")
    parser.add_argument("--smt", type=int, default=1, help="hardware threads a core on this host")
    parser.add_argument("--memory-goal", type=float, default=0.97)
    parser.add_argument("--cache-goal", type=float, default=0.9)
    parser.add_argument("--most-pairs", type=int, default=41)
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    probes = ["--devices", "numa0", "--access", options.access, "--size", options.size]
    plan = json.loads(output_of([options.bwsurvey, "plan", *probes, "--format", "json"]))
    device = plan["devices"][0]
    lines, all_met = [], True
    for probe in device["probes"]:
        case = Case(
            options, probe["access"], probe["level"], probe["working_set_bytes"], device["cpus"]
        )
        goal = options.memory_goal if case.level == "memory" else options.cache_goal
        kernel, result = case.run(goal)
        met = result.can_tell(goal) and result.median >= goal
        all_met &= met
        word = "met" if met else "missed" if result.can_tell(goal) else "cannot tell"
        ours, theirs = (statistics.median(side) for side in zip(*result.pairs, strict=True))
        lines.append(
            f"{case.access:16}{case.level:7}{kernel:19}{ours:7.1f} /{theirs:7.1f} GB/s"
            f"  {result}  goal {goal}: {word}"
        )
    print("", *lines, sep="\n")
    return 0 if all_met else 1


if __name__ == "__main__":
    raise SystemExit(main())
