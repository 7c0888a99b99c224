#!/usr/bin/env python3
"""bwsurvey's bandwidth over likwid-bench's, on the same cores and sizes, in alternating pairs."""

import argparse
import dataclasses
import statistics

import likwid
import ours
from pairs import Comparison, add_pair_options, compare, kept_awake, median_interval, placement_of

ACCESSES = "read,write,copy,triad,write+streaming,copy+streaming,triad+streaming"
TRIALS, MOST_TRIALS = 3, 9


def fastest_kernel(peer: likwid.Likwid, kernels: list[str], size: int, passes: int) -> str:
    if len(kernels) == 1:
        return kernels[0]
    trials: list[list[float]] = []
    for _ in range(MOST_TRIALS):
        trial, seen = [], {placement_of(peer.cpus)}
        for kernel in kernels:
            trial.append(peer.measure(kernel, size, passes))
            seen.add(placement_of(peer.cpus))
        # Each is held to the mean of its trial, so that placements can be pooled.
        if len(seen) == 1:
            trials.append([speed / statistics.mean(trial) for speed in trial])
        if len(trials) == TRIALS:
            break
    if not trials:
        raise SystemExit("the CPUs were moved during every trial of likwid-bench's kernels")
    speeds = [statistics.median(column) for column in zip(*trials, strict=True)]
    return kernels[speeds.index(max(speeds))]


def compare_probe(
    options: argparse.Namespace, probe: ours.Probe, peer: likwid.Likwid, goal: float
) -> tuple[str, Comparison]:
    """Of means, since that is what likwid-bench reports."""
    row, size = probe.measure(), probe.working_set_bytes
    # As many passes as bwsurvey timed, so that both run for about as long.
    passes = max(10, row["bytes"] // size)
    # +tuned may choose narrower vectors than the CPU has; the peer still tries the widest.
    untuned = dataclasses.replace(probe, access=probe.access.replace("+tuned", ""))
    vectors = (row if untuned == probe else untuned.measure())["kernel_id"].split("-")[0]
    suffixes = likwid.SUFFIXES.get(vectors, [])
    kernels = peer.kernels(probe.access, suffixes[:1] if options.kernel else suffixes)
    best = fastest_kernel(peer, kernels, size, passes)
    print(f"{probe.access} in {row['level']}: {row['kernel_id']} against {best}", flush=True)
    return best, compare(
        probe.mean,
        lambda: peer.measure(best, size, passes),
        goal,
        options.most_pairs,
        "GB/s",
        options.least_pairs,
        lambda: placement_of(peer.cpus),
    )


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    ours.add_options(parser)
    likwid.add_options(parser)
    parser.add_argument("--access", default=ACCESSES)
    parser.add_argument("--size", default="default,L3,L2,L1")
    parser.add_argument("--kernel", help="force this instruction set on both sides")
    parser.add_argument("--memory-goal", type=float, default=1.05)
    parser.add_argument("--cache-goal", type=float, default=1.0)
    parser.add_argument("--let-sleep", action="store_true", help="so that the CPUs may be moved")
    add_pair_options(parser)
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    device = ours.planned_device(options.bwsurvey, options.access, options.size)
    peer = likwid.Likwid(options.likwid, device["cpus"], options.smt)
    lines, all_met, spreads, in_memory = [], True, [], []
    for planned in device["probes"]:
        access, level = planned["access"], planned["level"]
        probe = ours.Probe(options.bwsurvey, access, planned["working_set_bytes"], options.kernel)
        goal = options.memory_goal if level == "memory" else options.cache_goal
        with kept_awake([] if options.let_sleep else device["cpus"]):
            kernel, taken = compare_probe(options, probe, peer, goal)
        means = taken.within()
        if level == "memory":
            in_memory.append(taken)
        medians = taken.with_figures(probe.figures("bandwidth_bytes_per_s"), taken.theirs)
        all_met &= means.outcome(goal) == "met"
        spreads.append(medians.spread_ratio)
        lines.append(
            f"{access} in {level}, against {kernel}: {means}  goal {goal}: {means.outcome(goal)}\n"
            f"  as reported: {medians.within()}, spread {spreads[-1]:.2f}\n{taken.by_placement()}"
        )
    print("", *lines, sep="\n")
    if len(in_memory) > 1:
        for placement in sorted({each for part in in_memory for each in part.placements if each}):
            parts = [part.within(placement) for part in in_memory]
            print(f"geometric mean in memory, on {placement}: {Comparison.geometric_mean(parts)}")
    low, high = median_interval(spreads)
    print(f"median spread ratio: {statistics.median(spreads):.2f} (95%: {low:.2f} to {high:.2f})")
    return 0 if all_met else 1


if __name__ == "__main__":
    raise SystemExit(main())
