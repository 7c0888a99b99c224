"""The report: its sections in order."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from matplotlib.figure import Figure

from bwsurvey import plots, views, words
from bwsurvey.errors import NotMeasuredError
from bwsurvey.history import History, analyse
from bwsurvey.history.timeline import Progress, quietly
from bwsurvey.inputs import Source, opened, path_of, surveys_in
from bwsurvey.report import (
    acceptance,
    headline,
    host_table,
    method,
    network,
    pictures,
    trend,
    verdict,
)
from bwsurvey.report.checked import CheckedSurvey
from bwsurvey.report.document import document
from bwsurvey.report.markup import Html, join, note
from bwsurvey.survey import Survey

BY_HARDWARE: dict[str, tuple[list[pictures.HardwarePlot], str]] = {
    "Bandwidth": ([plots.accesses], "Each access at its largest working set."),
    "Working sets": (
        [plots.working_sets],
        "The worst suspects are drawn over the fleet. One that is slow in the caches too points "
        "at its cores or clock, and one that is slow only beyond them at its memory.",
    ),
    "NUMA matrix": ([plots.numa_matrix], "Each domain's threads on each domain's memory."),
    "GPU links": ([plots.gpu_links], "A read brings data to the GPU, and a write sends it away."),
    "Latency": ([plots.latency], "One thread, whose every load waits for the one before."),
    "Latency under load": (
        [plots.loaded_latency],
        "One thread chases while the domain's others read, from idle to their full rate.",
    ),
    "Patterns": ([plots.patterns], "Only the bytes that were asked for count."),
    "Threads": ([plots.thread_scaling], "How many threads it takes to load the memory."),
    "Synchronisation": ([plots.sync_scopes], "Each pass is staged and fenced at the scope named."),
    "L2 windows": ([plots.l2_windows], "The number after l2= is the window's hit ratio."),
}
# Sections of one plot. One whose plot raises NotMeasuredError is left out.
WHOLE_SURVEY: dict[str, tuple[Callable[[Survey], Figure], str]] = {
    "Soak": (
        plots.soak,
        "All devices were loaded together. The suspects are drawn over the fleet.",
    ),
    "Start skew": (
        plots.start_skew,
        "Devices contend as under a real job only if they run at the same time.",
    ),
}


def _sections(
    surveys: Sequence[Survey], history: History | None, accept: Path | None, check: Path | None
) -> dict[str, Html]:
    latest = surveys[-1]
    sections, accepted = {"Verdict": Html()}, None
    if accept is not None:
        sections["Acceptance"] = acceptance.section(accept, surveys)
        accepted = acceptance.outcome(accept, latest)
    top = headline.section(latest, history, accepted)
    sections["Verdict"] = join([top, verdict.section(latest, check)])
    sections["Heat map"] = pictures.heat_map(latest)
    sections["Hosts"] = host_table.section(latest)
    sections["Cohorts"] = pictures.distributions(latest)
    if history is not None:
        sections["Trend"] = trend.section(history)
    absent = []
    with suppress(NotMeasuredError):
        sections["Network"] = network.section(latest)
    for title, (draws, caption) in BY_HARDWARE.items():
        if content := pictures.for_each_hardware(latest, draws, caption):
            sections[title] = content
        else:
            absent.append(title)
    for title, (draw, caption) in WHOLE_SURVEY.items():
        try:
            sections[title] = join([note(caption), pictures.picture(draw(latest))])
        except NotMeasuredError:
            absent.append(title)
    absent += [] if "Network" in sections else ["Network"]
    left_out = [note(f"Not measured, and so left out: {', '.join(absent)}.")] if absent else []
    sections["Method"] = join([method.section(surveys, check), *left_out])
    return sections


def _in_time_order(sources: Sequence[Source]) -> list[tuple[Source, Survey]]:
    """By start time; as given, where any has none. Paths are closed again, as there may be many."""
    found, starts = [], []
    for source in sources:
        with opened(source) as survey:
            found.append((source, survey))
            starts.append(survey.runs["start_unix_ns"].fillna(-1).max())
    if min(starts) < 0:
        return found
    # Of a merged file and the last survey in it, the merged one has more to show.
    order = sorted(range(len(found)), key=lambda i: (starts[i], len(found[i][1].runs)))
    return [found[i] for i in order]


def render(
    surveys: Source | Iterable[Source],
    accept: str | os.PathLike[str] | None = None,
    check: str | os.PathLike[str] | None = None,
    progress: Progress = quietly,
) -> str:
    """The report on the latest of the surveys, which may also be paths or folders. `accept` and
    `check` are files of the JSON that `bwsurvey accept` and `bwsurvey check` printed."""
    sources = surveys_in(surveys)
    *earlier, (last, _) = _in_time_order(sources)
    accept, check = (None if path is None else Path(path) for path in (accept, check))
    with opened(last) if check is None else CheckedSurvey(path_of(last), check) as latest:
        history = None
        if earlier or not latest.column("hosts", "latest").all():
            history = analyse(sources, progress)
        sections = _sections([*(survey for _, survey in earlier), latest], history, accept, check)
        about = [latest.path.name, words.counted(len(views.hosts(latest)), "host")]
        about += filter(None, [latest.attrs.get("start_time")])
    heading = "Memory bandwidth survey"
    return document(heading, latest.path.name, " · ".join(about), sections, "report.js")
