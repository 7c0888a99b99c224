#!/usr/bin/env python3
"""Whether a figure's spread comes from the host or from starting afresh.

It sets separate runs beside equally long stretches of one run, which keeps its threads and buffers.
A ratio near 1 means that the host's own drift is all of it. Needs h5py.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

import h5py
import ours
from pairs import compare, output_of, spread_of

FIGURES = 10  # behind each spread


def spread_within_a_run(probe: ours.Probe, samples: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        survey = Path(folder) / "survey.h5"
        length = ["--iterations", FIGURES * samples]
        output_of([probe.program, "run", *probe.flags, *length, "-o", survey])
        with h5py.File(survey) as file:
            rates = list(file["samples/bytes"][:] / file["samples/duration_ns"][:])
    stretches = [rates[i * samples : (i + 1) * samples] for i in range(FIGURES)]
    return 100 * spread_of([statistics.median(stretch) for stretch in stretches])


def spread_between_runs(probe: ours.Probe) -> float:
    return 100 * spread_of([probe.measure()["bandwidth_bytes_per_s"] for _ in range(FIGURES)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    ours.add_options(parser)
    parser.add_argument("--access", default="triad")
    parser.add_argument("--most-pairs", type=int, default=9)
    options = parser.parse_args()
    planned = ours.planned_device(options.bwsurvey, options.access, "default")["probes"][0]
    probe = ours.Probe(options.bwsurvey, options.access, planned["working_set_bytes"])
    samples = probe.measure()["samples"]
    result = compare(
        lambda: spread_between_runs(probe),
        lambda: spread_within_a_run(probe, samples),
        1.0,
        options.most_pairs,
        "%",
    )
    between, within = statistics.median(result.ours), statistics.median(result.theirs)
    print(f"spread between runs {between:.1f}%, within one {within:.1f}%: {result}")


if __name__ == "__main__":
    main()
