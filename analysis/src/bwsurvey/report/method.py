"""How the figures were got, and by what."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from bwsurvey import views, words
from bwsurvey.report.markup import Html, facts, join, note, table, tag
from bwsurvey.survey import Survey

MAX_RUNS = 10
MAX_KINDS = 50
METHOD = (
    "A device is a NUMA domain, a GPU or a network connection. bwsurvey starts each probe on all "
    "hosts at an agreed instant, times several samples and then checks the data. A bandwidth is "
    "the median sample, in GB/s of 10⁹ bytes. It counts the bytes that the benchmark asked for, "
    "and not the reads that ordinary stores cause."
)
OWN_VERDICTS = (
    "The verdicts, cohorts and thresholds are those that bwsurvey wrote into the file: what "
    "'bwsurvey check' says with its defaults and no baseline."
)
GIVEN_VERDICTS = (
    "The verdicts are those in {}. The medians and thresholds in the plots and the host table are "
    "those in the survey file, which compare hosts with each other. A host that is slow only "
    "against a baseline therefore lies among its peers there."
)
FIGURES = (
    " Verdicts use each device's median attempt. Only links, and plain all-thread probes of local "
    "memory at their largest size, decide. The other plots describe the first attempt of each "
    "host's latest run, busy devices included."
)
RUN_FACTS = {
    "start_time": "Started",
    "job_id": "Job",
    "profile": "Profile",
    "command_line": "Command",
    "tool_version": "Version",
    "compiler": "Compiler",
    "compiler_flags": "Compiler flags",
    "mpi_library": "MPI library",
}


def _runs(survey: Survey) -> list[Html]:
    parts = []
    for _, run in survey.runs.tail(MAX_RUNS).iterrows():
        labels = survey.labels[survey.labels["run"] == run["run"]]
        pairs = [(name, words.known(run[column])) for column, name in RUN_FACTS.items()]
        for key, value in zip(labels["key"], labels["value"], strict=True):
            pairs.append((f"Label {key}", words.known(value, "")))
        parts += [tag("h3", f"Run {run['run']} of {len(survey.runs)}"), facts(pairs)]
    if len(survey.runs) > MAX_RUNS:
        parts.append(note(f"Only the latest {MAX_RUNS} runs are listed."))
    return parts


def section(surveys: Sequence[Survey], check: Path | None) -> Html:
    latest = surveys[-1]
    verdicts = OWN_VERDICTS if check is None else GIVEN_VERDICTS.format(check.name)
    parts = [tag("p", METHOD), tag("p", verdicts + FIGURES)]
    if pd.isna(latest.runs["start_time"]).any():
        imported = "A run with no start time was imported: its figures were measured elsewhere"
        parts.append(tag("p", imported + ", perhaps by another method."))
    kernels = latest.column("measurements", "kernel_id").unique().dropna()
    parts.append(
        tag("p", f"Benchmark code (kernel_id): {words.some(list(kernels), 30) or 'unknown'}.")
    )
    kinds = views.devices(latest)["hardware"].value_counts()
    rows = [(str(name), f"{count:,}") for name, count in kinds.head(MAX_KINDS).items()]
    if len(kinds) > MAX_KINDS:
        rows.append(("other", f"{kinds.iloc[MAX_KINDS:].sum():,}"))
    files = [(s.path.name, words.known(s.attrs.get("start_time"))) for s in surveys[-MAX_RUNS:]]
    parts += [table(["Hardware", "Devices"], rows), table(["File", "Started"], files)]
    if len(surveys) > MAX_RUNS:
        parts.append(note(f"These are the latest {MAX_RUNS} of {len(surveys):,} files."))
    return join([*parts, *_runs(latest)])
