"""Each device's figure among those of its cohort."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from numpy.typing import NDArray

from bwsurvey import colours, hostlists, views, words
from bwsurvey.errors import NotMeasuredError
from bwsurvey.plots import style
from bwsurvey.survey import Survey

MAX_DOTS = 40
MAX_FAULTS = 15
FURTHEST_PERCENT = 150
MARKS = {
    "a device": ("o", style.BLUE, 4),
    "off the scale": (">", style.BLUE, 5),
    "busy or partly owned": ("x", style.GREY, 5),
    "judged slow": ("D", colours.VERDICTS["slow"], 4.5),
}


@dataclass(frozen=True)
class Row:
    cohort: int
    marked: NDArray[np.int64]  # the figures to mark as slow
    text: str  # on its right
    heading: str | None = None  # above it


@views.once
def _members(survey: Survey) -> dict[int, NDArray[np.int64]]:
    return views.figures(survey).groupby("cohort").indices  # type: ignore[return-value]


def distributions(survey: Survey, cohorts: Sequence[int] | None = None) -> Figure:
    """A row for each cohort, or for those numbered: its spread, threshold and slow hosts."""
    table, figures = views.cohorts(survey), views.figures(survey)
    table = table if cohorts is None else table.loc[list(cohorts)]
    table = table[table["median_bytes_per_s"] > 0]
    if table.empty:
        raise NotMeasuredError("no device was free, wholly owned and measured past its caches")
    is_slow, rates = figures["slow"].to_numpy(), figures[views.RATE].to_numpy()
    rows = []
    for hardware, alike in table.groupby("hardware", sort=False):
        for place, number in enumerate(alike.index):
            slow = _members(survey)[number]
            slow = slow[is_slow[slow]]
            hosts = figures["host"].array[slow[np.argsort(rates[slow])]].unique()
            names = words.some([style.label(name, 16) for name in hosts], 3)
            text = names and "slow: " + names.replace(" and ", "\nand ")
            rows.append(Row(number, slow, text, None if place else str(hardware)))
    return _draw(survey, "Each cohort's devices", rows)


def _faults(survey: Survey) -> list[list[str]]:
    """The hosts of each incident. Where there are too many to draw, single hosts with the same
    cause on the same device are taken together."""
    incidents, suspects = views.incidents(survey), views.suspects(survey)
    alike = dict(
        zip(suspects.index, suspects[["device", "cause"]].fillna("").itertuples(False), strict=True)
    )
    found: dict[object, list[str]] = defaultdict(list)
    for hostlist, count in incidents[["hosts", "host_count"]].to_numpy(object):
        key = alike.get(hostlist) if count == 1 and len(incidents) > MAX_FAULTS else hostlist
        found[key] += hostlists.expand(hostlist) if count > 1 else [hostlist]
    return list(found.values())


@views.once
def fault_rows(survey: Survey) -> list[Row]:
    """For each fault that is a loss of bandwidth, the cohort in which it is deepest, of those that
    its hosts' verdicts name. There is one more than is drawn, if so many are left."""
    figures, keys = views.figures(survey), ["host", "device", "access"]
    slow = figures[figures["slow"]].sort_values("ratio")
    verdicts = views.suspects(survey)
    quoted = set(zip(verdicts.index, verdicts["device"], verdicts["access"], strict=True))
    of_host, worst = defaultdict(list), {}
    for place, (number, cohort, *key) in enumerate(slow[["cohort", *keys]].itertuples()):
        of_host[key[0], cohort].append(number)
        if tuple(key) in quoted:
            worst[key[0]] = (place, cohort, key[1])
    rows: list[Row] = []
    for hosts in _faults(survey):
        if found := [worst[host] for host in hosts if host in worst]:
            _, cohort, device = min(found)
            marked = np.array([number for host in hosts for number in of_host[host, cohort]])
            about = [words.counted(len(hosts), "host")] if len(hosts) > 1 else []
            about += [style.label(device, 24)] if slow["device"][marked].nunique() == 1 else []
            names = style.label(hostlists.brief(hosts, 16), 40)
            rows.append(Row(cohort, marked, f"{names}\n{', '.join(about)}".strip()))
        if len(rows) > MAX_FAULTS:
            break
    return rows


def faults(survey: Survey) -> Figure:
    """A row for each incident that is a loss of bandwidth, the most harmful first: its devices
    among their cohort."""
    rows = fault_rows(survey)
    if not rows:
        raise NotMeasuredError(f"{survey.path} has no incident that is a loss of bandwidth")
    which = "Each fault" if len(rows) <= MAX_FAULTS else f"Each of the first {MAX_FAULTS} faults"
    return _draw(survey, f"{which} among like devices", rows[:MAX_FAULTS])


def _draw(survey: Survey, title: str, rows: list[Row]) -> Figure:
    places = np.cumsum([1.9 if row.heading else 1 for row in rows])
    figure = style.new_figure(title, 1.5 + 0.34 * places[-1])
    axes = figure.subplots()
    _draw_devices(axes, survey, rows, places)
    low, high = axes.dataLim.intervalx
    axes.set(xlim=(min(low, 92) - 2, max(high, 104) + 2), ylim=(places[-1] + 0.6, 0.4))
    axes.axvline(100, color=style.GREY, linewidth=0.8, zorder=0)
    axes.set_xlabel("bandwidth (% of the cohort's median, which is given on the left)")
    about = views.cohorts(survey).loc[[row.cohort for row in rows]]
    names = [
        f"{style.label(probe, 40)}\n{words.number(median / words.GB)} GB/s"
        f"{words.gigabits(median, access)}, {words.counted(count, 'device')}"
        for probe, access, median, count in about[
            ["probe", "access", "median_bytes_per_s", "devices"]
        ].to_numpy(object)
    ]
    look = {"fontsize": 8, "fontweight": "bold", "va": "center", "backgroundcolor": "white"}
    across = axes.get_yaxis_transform()
    for y, row in zip(places, rows, strict=True):
        if row.heading:
            axes.text(0.01, y - 1, style.label(row.heading, 80), look, transform=across)
    right = style.name_rows(axes, places, [row.text for row in rows], side="right")
    return style.finish(figure, style.name_rows(axes, places, names), right)


def _outline(percent: NDArray[np.float64], y: float) -> NDArray[np.float64]:
    """A histogram, mirrored about its row."""
    span = (percent.min() - 0.1, percent.max() + 0.1)
    counts, edges = np.histogram(percent, int(np.clip((span[1] - span[0]) * 3, 1, 150)), span)
    # A bar of a few devices among thousands must still show.
    half = np.where(counts > 0, np.maximum(0.42 * np.sqrt(counts / counts.max()), 0.05), 0)
    x, half = np.repeat(edges, 2)[1:-1], np.repeat(half, 2)
    return np.column_stack([np.append(x, x[::-1]), np.append(y + half, y - half[::-1])])


def _draw_devices(axes: Axes, survey: Survey, rows: list[Row], places: NDArray[np.float64]) -> None:
    """Each sort of mark is drawn once for all the rows."""
    figures, medians = views.figures(survey), views.cohorts(survey)["median_bytes_per_s"].to_numpy()
    columns = (views.RATE, "counts", "expected_bytes_per_s", "threshold_bytes_per_s")
    rates, counts, expected, thresholds = (figures[name].to_numpy() for name in columns)
    marks: dict[str, list[tuple[float, float]]] = defaultdict(list)
    outlines, lines = [], []
    for y, row in zip(places, rows, strict=True):
        own, scale = _members(survey)[row.cohort], 100 / medians[row.cohort]
        percent = scale * rates[own]
        beyond = percent > FURTHEST_PERCENT
        counted = percent[counts[own] & ~beyond]
        if len(counted) > MAX_DOTS:
            outlines.append(_outline(counted, y))
            counted = counted[:0]
        far, busy = percent[beyond].clip(max=FURTHEST_PERCENT), percent[~counts[own] & ~beyond]
        for name, values in zip(
            MARKS, (counted, far, busy, scale * rates[row.marked]), strict=True
        ):
            # Marks that would hide each other are drawn once.
            marks[name] += [(x, y) for x in np.unique(values.round(1))]
        # Among few hosts each device has its own threshold; one line a mode is enough.
        for x in scale * pd.Series(thresholds[own]).groupby(expected[own]).max().to_numpy():
            lines += [(x, y - 0.4), (x, y + 0.4), (np.nan, np.nan)] if x > 0 else []
    if outlines:
        axes.add_collection(PolyCollection(outlines, facecolor=style.SKY, lw=0, label="devices"))
    for name, (marker, colour, size) in MARKS.items():
        if marks[name]:
            axes.plot(*np.transpose(marks[name]), marker, color=colour, ms=size, label=name)
    if lines:
        axes.plot(*np.transpose(lines), color="black", label="threshold")
