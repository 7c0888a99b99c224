"""The steps that use the whole program, which comes from a bundle."""

from __future__ import annotations

import json
import statistics
from pathlib import Path
from typing import Any

from device_steps import other_process
from runner import Failed, Skipped, Step

Row = dict[str, Any]
RUN = ("run", "--no-mpi", "--journal", "none")
GPUS = ("--devices", "gpu")
# Hopper's writes reach 99% of the peak, so the timer's noise alone can take a figure above it.
TIMER_MARGIN = 1.02
SOAK_SECONDS = 20
# The columns of /soak, each with its unit in the summary and that unit's size.
SENSORS = {
    "clock_hz": (" MHz", 1e6),
    "temperature_celsius": (" C", 1),
    "memory_temperature_celsius": (" C in memory", 1),
    "power_watts": (" W", 1),
    "power_share": ("% of the limit", 0.01),
    "throttled_share": ("% throttled", 0.01),
}


def program(step: Step) -> Path:
    path = step.folders.bundle / "bin/bwsurvey"
    if not path.exists():
        raise Skipped("there is no bundle")
    return path


def survey_path(step: Step, name: str) -> Path:
    return step.folders.results / f"{name}.h5"


def read_table(step: Step, table: str) -> list[Row]:
    """Of the survey that this step made."""
    path = survey_path(step, step.name)
    output = step.run(program(step), "export", path, "--table", table, "--format", "json")
    rows: list[Row] = json.loads(output.stdout)[table]
    return rows


def check_peak(row: Row, gpu: Row) -> None:
    """Fails a rate that memory could not give, even if a full L2 served its share of each pass."""
    rate, peak = row["bandwidth_bytes_per_s"], row["peak_bytes_per_s"]
    if row["level"] != "memory" or not rate or not peak:
        return
    l2_bytes = 2 * (gpu["l2_bytes"] or 0)  # the column has half the L2: see bws_gpu_l2_holds
    most = TIMER_MARGIN / (1 - l2_bytes / row["working_set_bytes"])
    if rate > most * peak:
        raise Failed(
            f"{row['device']} {row['access']} claims {rate / peak:.0%} of the peak, "
            f"and at most {most:.0%} is possible"
        )


def survey(step: Step, *options: str) -> list[Row]:
    """Surveys this host, and gives the GPUs' measurements if nothing in them is wrong."""
    path = survey_path(step, step.name)
    step.run(program(step), *RUN, *options, "-o", path)
    gpus = [row for row in read_table(step, "devices") if row["kind"] == "gpu"]
    for gpu in gpus:
        if gpu["status"] in ("failed", "timeout"):
            raise Failed(f"{gpu['name']} {gpu['status']}: {gpu['reason']}")
    rows = [row for row in read_table(step, "measurements") if row["device"].startswith("gpu")]
    for row in rows:
        if row["status"] not in ("ok", "skipped"):
            raise Failed(f"{row['device']} {row['access']} {row['status']}: {row['reason']}")
        check_peak(row, next(gpu for gpu in gpus if gpu["name"] == row["device"]))
    if not any(row["status"] == "ok" for row in rows):
        reasons = [row["reason"] for row in rows + gpus if row["reason"]]
        raise Failed(f"no GPU was measured: {reasons[0] if reasons else 'the survey lists none'}")
    return rows


def survey_step(step: Step, options: tuple[str, ...]) -> str:
    rows = survey(step, *options)
    skipped = [row for row in rows if row["status"] == "skipped"]
    text = f"{len(rows) - len(skipped)} GPU measurements"
    if skipped:
        text += f", and {len(skipped)} skipped: {skipped[0]['access']}: {skipped[0]['reason']}"
    return text


def mean_reading(series: list[Row], column: str) -> str:
    unit, size = SENSORS[column]
    values = [interval[column] for interval in series if interval[column] is not None]
    return f"{statistics.fmean(values) / size:.0f}{unit}" if values else f"unknown{unit}"


def soak(step: Step) -> str:
    """Every GPU that ran the probe must finish the soak, and leave a series with its clock."""
    rows = survey(step, *GPUS, "--access", "copy", "--soak", f"{SOAK_SECONDS}s")
    intervals = read_table(step, "soak")
    soaks = {row["device"]: row for row in rows if row["access"] == "copy+soak"}
    probes = {r["device"]: r for r in rows if r["access"] == "copy" and r["status"] == "ok"}
    lines = []
    for name, probe in probes.items():
        series = [interval for interval in intervals if interval["device"] == name]
        if name not in soaks or not series:
            raise Failed(f"{name} was not soaked")
        if soaks[name]["status"] != "ok":
            raise Failed(f"{name} did not finish the soak: {soaks[name]['reason']}")
        if probe["clock_mhz"] and not any(interval["clock_hz"] for interval in series):
            raise Failed(f"{name}'s clock was read in the probe, but not in the soak")
        share = soaks[name]["bandwidth_bytes_per_s"] / probe["bandwidth_bytes_per_s"]
        readings = ", ".join(mean_reading(series, column) for column in SENSORS)
        lines.append(f"{name}: {share:.0%} of copy's rate, {readings}")
    return "\n".join(lines)


def judge(step: Step, name: str) -> Row:
    """The host's verdict in one survey, against the first standard one. It has no finding."""
    path, old_path = survey_path(step, name), survey_path(step, "standard-1")
    for needed in (old_path, path):
        if not needed.exists():
            raise Skipped(f"there is no {needed.name}")
    output = step.attempt(program(step), "check", path, "--baseline", old_path, "--format", "json")
    if not output.stdout:
        raise Failed(output.complaint())
    host: Row = json.loads(output.stdout)["hosts"][0]
    if host["verdict"] not in ("ok", "unjudged"):
        raise Failed(f"{host['verdict']}: {host['findings'][0]['detail']}")
    return host


def baseline(step: Step) -> str:
    program(step)
    host = judge(step, "standard-2")
    if host["verdict"] != "ok":
        details = [finding["detail"] for finding in host["findings"]]
        raise Failed(f"unjudged: {details[0] if details else host['note']}")
    return f"ok; a loss of over {host['detectable_loss']:.1%} would have been seen"


def hidden(step: Step) -> str:
    """A GPU that the job may not see must be listed as skipped, and not as failed."""
    step.run(
        *("env", "CUDA_VISIBLE_DEVICES=", program(step), *RUN, "--access", "read"),
        *("--size", "1MiB", "--threads", 1, "-o", survey_path(step, step.name)),
    )
    gpus = [row for row in read_table(step, "devices") if row["kind"] == "gpu"]
    if not gpus:
        raise Skipped("the PCI bus shows no GPU")
    for gpu in gpus:
        if gpu["status"] != "skipped":
            raise Failed(f"{gpu['name']} is {gpu['status']}, not skipped: {gpu['reason']}")
    return f"no GPU is accused: {gpus[0]['reason']}"


def shared(step: Step) -> str:
    """A GPU that is slow because another process has it must not be accused."""
    program(step)
    with other_process(step):
        rows = survey(step, *GPUS, "--profile", "quick")
    if not any(row["gpu_processes"] for row in rows):
        raise Failed("the survey did not see the other process")
    return f"the other process was seen, and the verdict is {judge(step, step.name)['verdict']}"
