#!/usr/bin/env python3
"""The time and memory of everything that users wait for, alone or against another checkout.

The surveys are of simulated hosts with GPUs, RDMA ports and a soak; see fleet.c.
"""

import argparse
import fnmatch
import os
import resource
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from pairs import BUILT, LEAST_PAIRS_FOR_AN_INTERVAL, Comparison
from wait_inputs import Inputs

ROOT = Path(__file__).resolve().parents[1]
# A quick case is repeated for this long, since a few runs of it would be mostly noise.
LEAST_SECONDS, MOST_PAIRS = 0.5, 41
# Imported once beforehand, so that no timed run compiles them.
PYTHON_MODULES = "bwsurvey.report, bwsurvey.compare, bwsurvey.history, bwsurvey.plots, xarray"


def each(name: str, command: str, choices: str) -> dict[str, str]:
    return {f"{name}-{choice}": command.replace("%", choice) for choice in choices.split()}


def in_python(statement: str) -> str:
    opening = "import sys, bwsurvey; survey = bwsurvey.open(sys.argv[1])"
    return f"python -c '{opening}; {statement}' {{survey}}"


# Each runs in an empty folder. {name} is an input of wait_inputs.py.
CASES = {
    "help": "bwsurvey --help",
    "plan": "bwsurvey plan --profile full",
    **each("show", "bwsurvey show {survey} --format %", "text json"),
    **each("show-host", "bwsurvey show {survey} --host cn5 --format %", "text json"),
    "show-get-outcome": "bwsurvey show {survey} --get outcome",
    **each("show-get", "bwsurvey show {survey} --host cn11 --get %", "cpus partners"),
    "show-sweep": "bwsurvey show {sweep}",
    **each(
        "check",
        "bwsurvey check {survey} --format %",
        "text json hostlist prometheus resume actions",
    ),
    "check-drain": "bwsurvey check {survey} --format drain --max-drain 20%",
    "check-baseline": "bwsurvey check {survey} --baseline {baseline}",
    "check-imported": "bwsurvey check {imported}",
    **each("pick", "bwsurvey pick {survey} --need 8 --format %", "hostlist json"),
    **each("accept", "bwsurvey accept {survey} --rules {rules} --format %", "text json csv"),
    "accept-run": "bwsurvey accept {survey} --rules {rules} --run 1",
    "accept-repaired": "bwsurvey accept {baseline} --rules {rules} --repaired {survey}",
    **each("export", "bwsurvey export {survey} --format %", "csv json"),
    **each("export", "bwsurvey export {survey} --table %", "hosts verdicts soak pairs samples"),
    "import-csv": "bwsurvey import -o out.h5 {fleet_csv}",
    "import-pairs": "bwsurvey import -o out.h5 {pairs_csv}",
    "import-stream": "bwsurvey import -o out.h5 {stream_log}",
    "merge-journals": "bwsurvey merge -o out.h5 {journals}",
    "merge-survey": "bwsurvey merge -o out.h5 {survey}",
    "merge-baseline-for": "bwsurvey merge -o out.h5 --baseline-for cn5 {survey}",
    **each("classify", "bwsurvey classify {%_trace}", "triad random"),
    "classify-survey": "bwsurvey classify {triad_trace} --survey {survey}",
    **each("c", "bench-library % {survey}", "open open-to-judge columns cells judge pick"),
    **each("c", "bench-library %", "classifier metrics labels"),
    # What the scripts do besides waiting for Slurm. node-check.sh's part is merge-baseline-for.
    "script-acceptance": "bash -c 'source $CHECKOUT/slurm/bwsurvey-accept.sh;"
    " OUTPUT=$0 rules=$1 report=out write_reports' {survey} {rules}",
    "script-rolling": "bash -c 'sinfo() {{ echo cn0 allocated; }}; export -f sinfo;"
    " mkdir nodes; ln -s $0 nodes/all.h5; $CHECKOUT/slurm/rolling.sh all .' {imported}",
    "python-report": "python -m bwsurvey.report {survey}",
    "python-report-device-names": "python -m bwsurvey.report {device_names}",
    "python-compare": "python -m bwsurvey.compare {baseline} {survey}",
    "python-history": "python -m bwsurvey.history {nights}",
    **each("python", in_python("survey.%"), "measurements memory_bandwidth"),
    "python-heat_map": in_python('bwsurvey.plots.heat_map(survey).savefig("map.png")'),
}


@dataclass(frozen=True)
class Cost:
    wall_seconds: float
    cpu_seconds: float
    megabytes: float


def cost_of(words: list[str], checkout: Path = ROOT) -> Cost:
    """Exit code 1 means findings. GNU time reads the memory, so that Python's is not in it."""
    built = checkout / "build-test"
    folders = [built, BUILT, Path(sys.executable).parent, os.environ["PATH"]]
    environment = {
        **os.environ,
        "CHECKOUT": str(checkout),
        "PATH": os.pathsep.join(map(str, folders)),
        "LD_LIBRARY_PATH": f"{built}:{os.environ.get('LD_LIBRARY_PATH', '')}",
        "PYTHONPATH": str(checkout / "analysis/src"),
    }
    # An installed package has its bytecode, so both sides get theirs, outside their checkouts.
    environment["PYTHONPYCACHEPREFIX"] = str(BUILT / "bytecode")
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as folder:
        before, start = children_cpu_seconds(), time.perf_counter()
        done = subprocess.run(
            ["time", "--quiet", "--format", "\n%M", *words],
            cwd=folder,
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            check=False,
        )
        wall_seconds = time.perf_counter() - start
    messages, kibibytes = done.stderr.rstrip().rsplit("\n", 1)
    if done.returncode > 1 or "Traceback" in messages:
        raise ChildProcessError(f"{shlex.join(words)}: {messages.strip()}")
    return Cost(wall_seconds, children_cpu_seconds() - before, int(kibibytes) * 1024 / 1e6)


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def alternate(words: list[str], options: argparse.Namespace) -> list[list[Cost]]:
    """Our costs, and the other checkout's unless it lacks the command or cannot read its input."""
    sides: dict[Path, list[Cost]] = {ROOT: []}
    if options.against:
        sides[options.against.resolve()] = []
    for checkout in sides if words[0] == "python" else []:
        cost_of(["python", "-c", f"import {PYTHON_MODULES}"], checkout)
    start = time.monotonic()
    for pair in range(max(options.pairs, MOST_PAIRS)):
        if pair >= options.pairs and time.monotonic() - start > LEAST_SECONDS:
            break
        for checkout in sorted(sides, reverse=pair % 2 == 1):
            try:
                sides[checkout].append(cost_of(words, checkout))
            except ChildProcessError as error:
                if checkout == ROOT:
                    raise SystemExit(str(error)) from error
                del sides[checkout]
    return list(sides.values())


def summary(sides: list[list[Cost]], by_cpu: bool) -> str:
    times = [[cost.cpu_seconds if by_cpu else cost.wall_seconds for cost in side] for side in sides]
    text = "".join(
        f"{statistics.median(seconds):9.3f}{max(cost.megabytes for cost in side):6.0f}"
        for seconds, side in zip(times, sides, strict=True)
    )
    if len(sides) == 1:
        return text
    ratio = Comparison.of(*times)
    has_interval = len(ratio.pairs) >= LEAST_PAIRS_FOR_AN_INTERVAL
    low, high = ratio.interval
    return f"{text}{ratio.median:7.2f}  {low:.2f} to {high:.2f}{'' if has_interval else ' (range)'}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=["*"], help="names, or patterns: 'check-*'")
    parser.add_argument("--list", action="store_true", help="print the cases and their commands")
    parser.add_argument("--against", type=Path, help="another checkout, built in its build-test")
    parser.add_argument("--hosts", type=int, action="append", help="by default 16 and 10,000")
    parser.add_argument("--pairs", type=int, default=3, help="6 or more give a 95%% interval")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    parser.add_argument("--inputs", type=Path, default=BUILT / "inputs", help="kept between runs")
    options = parser.parse_args()
    names = [name for name in CASES if any(fnmatch.fnmatch(name, each) for each in options.cases)]
    if not names:
        parser.error("no case has such a name; see --list")
    if options.list:
        print("\n".join(f"{name:28}{CASES[name]}" for name in names))
        return
    for hosts in options.hosts or [16, 10000]:
        inputs = Inputs(options.inputs.resolve() / str(hosts), hosts)
        inputs.folder.mkdir(parents=True, exist_ok=True)
        theirs = "  theirs s    MB  ratio  95% interval" if options.against else ""
        print(f"\n{f'{hosts:,} hosts':28}{'s':>9}{'MB':>6}{theirs[1:]}")
        for name in names:
            words = [word.format_map(inputs) for word in shlex.split(CASES[name])]
            print(f"{name:28}{summary(alternate(words, options), options.cpu)}", flush=True)


if __name__ == "__main__":
    main()
