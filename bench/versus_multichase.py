#!/usr/bin/env python3
"""The two ends of the curve of latency under load, each in alternating pairs.

Idle: read+chase over multichase, on the same CPU, with one random cycle through the same number of
lines, on transparent huge pages. Saturated: the load of read+chase+loaded over as many threads that
read as much memory with no chase beside them.
"""

import argparse
import statistics
from pathlib import Path

import ours
from pairs import add_pair_options, compare, kept_awake, output_of, placement_of

IDLE, LOADED = "read+chase", "read+chase+loaded"
LINE_BYTES = Path("/sys/devices/system/cpu/cpu0/cache/index0/coherency_line_size")
HUGE_PAGES = Path("/sys/kernel/mm/transparent_hugepage")
LEAST_HUGE_PAGE_SHARE = 0.9


def require_huge_pages() -> None:
    """With any other setting, multichase -H would try to change it for the whole machine."""
    for name in ("enabled", "defrag"):
        setting = (HUGE_PAGES / name).read_text()
        if "[always]" not in setting and "madvise]" not in setting:
            raise SystemExit(f"{HUGE_PAGES / name} must be always or madvise")


def default_bytes(program: Path, access: str) -> int:
    probes = ours.planned_device(program, access, "default")["probes"]
    if not probes:
        raise SystemExit(f"numa0 cannot run {access}; 'bwsurvey plan' says why")
    return int(probes[0]["working_set_bytes"])


def idle_outcome(options: argparse.Namespace, cpus: list[int], size: int) -> str:
    probe = ours.Probe(options.bwsurvey, IDLE, size)
    # By default it keeps to a few pages at a time, which spares it the TLB misses that we have.
    cycle = ["-m", size, "-T", size, "-s", int(LINE_BYTES.read_text()), "-H"]
    command = ["taskset", "-c", cpus[0], options.multichase, *cycle, "-X", "-a", "-n", 1]

    def our_latency() -> float:
        probe.timed.append(probe.measure())
        return float(probe.timed[-1]["latency_ns"])

    def their_latency() -> float:
        return float(output_of(command).split()[-1])

    # A ratio of 1 lies inside the interval of equal programs, so they get all the pairs.
    taken = compare(our_latency, their_latency, 1, options.most_pairs, "ns", options.least_pairs)
    share = statistics.median(row["huge_page_share"] or 0 for row in probe.timed)
    outcome = taken.outcome_within(options.within)
    if share < LEAST_HUGE_PAGE_SHARE:
        outcome = f"cannot tell, since {share:.0%} of our buffer was on huge pages"
    print(f"idle latency over multichase's: {taken}  goal within {options.within:.0%}: {outcome}")
    return outcome


def load_outcome(options: argparse.Namespace, cpus: list[int], chase_bytes: int) -> str:
    size = default_bytes(options.bwsurvey, LOADED)
    loaded = ours.Probe(options.bwsurvey, LOADED, size)
    alone = ours.Probe(options.bwsurvey, f"read+threads={len(cpus) - 1}", size - chase_bytes)
    taken = compare(
        loaded.mean,
        alone.mean,
        options.goal,
        options.most_pairs,
        "GB/s",
        options.least_pairs,
        lambda: placement_of(cpus),
    )
    outcome = taken.within().outcome(options.goal)
    print(f"load with the chase over without: {taken.within()}  goal {options.goal}: {outcome}")
    print(taken.by_placement())
    return outcome


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    ours.add_options(parser)
    parser.add_argument("--multichase", required=True, help="the peer's binary")
    parser.add_argument("--within", type=float, default=0.05, help="the goal for idle latency")
    parser.add_argument("--goal", type=float, default=0.95, help="the goal for the load")
    add_pair_options(parser)
    options = parser.parse_args()
    require_huge_pages()
    cpus = ours.planned_device(options.bwsurvey, LOADED, "default")["cpus"]
    chase_bytes = default_bytes(options.bwsurvey, IDLE)
    with kept_awake(cpus):
        outcomes = {each(options, cpus, chase_bytes) for each in (idle_outcome, load_outcome)}
    return 0 if outcomes == {"met"} else 1


if __name__ == "__main__":
    raise SystemExit(main())
