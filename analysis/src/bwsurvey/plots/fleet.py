"""The whole fleet at once."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from bwsurvey import views, words
from bwsurvey.errors import NotMeasuredError
from bwsurvey.plots.style import BLUE, GREY, SKY, VERMILION, finish, label, new_figure
from bwsurvey.survey import Survey

MAX_DOTS = 40
FURTHEST_PERCENT = 150


def distributions(survey: Survey, cohorts: Sequence[int] | None = None) -> Figure:
    """A row for each cohort, or for those numbered: its spread, threshold and slow hosts."""
    table, figures = views.cohorts(survey), views.figures(survey)
    table = table if cohorts is None else table.loc[list(cohorts)]
    table = table[table["median_bytes_per_s"] > 0]
    if table.empty:
        raise NotMeasuredError("no device was free, wholly owned and measured past its caches")
    figure = new_figure("Each cohort's devices", 1.5 + 0.42 * (len(table) + 1))
    axes = figure.subplots()
    members = figures.groupby("cohort")
    ticks, left, right, y = [], [], [], 0.0
    for hardware, alike in table.groupby("hardware", sort=False):
        heading = {"fontsize": 8, "fontweight": "bold", "va": "center", "backgroundcolor": "white"}
        place = axes.get_yaxis_transform()
        axes.text(0.01, y, label(hardware, 80), heading, transform=place, in_layout=False)
        for number, cohort in alike.iterrows():
            y += 1
            own, median = members.get_group(number), cohort["median_bytes_per_s"]
            _draw_cohort(axes, y, own, median)
            slow = own[own["slow"]].sort_values(views.RATE)["host"].unique()
            ticks.append(y)
            left.append(
                f"{label(cohort['probe'], 40)}\n{words.number(median / words.GB)} GB/s, "
                f"{words.counted(cohort['devices'], 'device')}"
            )
            right.append(_slow_names([label(name, 16) for name in slow]))
        y += 0.9
    figure.set_figheight(1.3 + 0.36 * y)
    low, high = axes.dataLim.intervalx
    axes.set_xlim(min(low, 92) - 2, max(high, 104) + 2)
    axes.set_ylim(y - 0.3, -0.5)
    axes.axvline(100, color=GREY, linewidth=0.8, zorder=0)
    axes.set_yticks(ticks, left)
    axes.set_xlabel("bandwidth (% of the cohort's median, which is given on the left)")
    if any(right):
        names = axes.secondary_yaxis("right")
        names.set_yticks(ticks, right)
        names.tick_params(labelsize=8, length=0)
        names.spines["right"].set_visible(False)
    return finish(figure)


def _slow_names(names: list[str]) -> str:
    return "slow: " + words.some(names, 3).replace(" and ", "\nand ") if names else ""


def _draw_cohort(axes: Axes, y: float, figures: pd.DataFrame, median: float) -> None:
    percent = 100 * figures[views.RATE] / median

    def mark(values: "pd.Series[float]", marker: str, colour: str, name: str, size: float) -> None:
        # Marks that would hide each other are drawn once.
        places = np.unique(values.dropna().round(1))
        if len(places):
            axes.plot(places, [y] * len(places), marker, color=colour, ms=size, label=name)

    beyond = percent > FURTHEST_PERCENT
    counted = percent[figures["counts"] & ~beyond]
    if len(counted) > MAX_DOTS:
        span = (counted.min() - 0.1, counted.max() + 0.1)
        counts, edges = np.histogram(counted, int(np.clip((span[1] - span[0]) * 3, 1, 150)), span)
        half = 0.42 * np.sqrt(counts / counts.max())
        axes.stairs(y + half, edges, baseline=y - half, fill=True, color=SKY, label="devices")
    else:
        mark(counted, "o", BLUE, "a device", 4)
    mark(percent[beyond].clip(upper=FURTHEST_PERCENT), ">", BLUE, "off the scale", 5)
    mark(percent[~figures["counts"] & ~beyond], "x", GREY, "busy or partly owned", 5)
    mark(percent[figures["slow"]], "D", VERMILION, "judged slow", 4)
    # Among few hosts each device has its own threshold; one line a mode is enough.
    thresholds = figures.groupby("expected_bytes_per_s")["threshold_bytes_per_s"].max()
    for threshold in 100 * thresholds.dropna() / median:
        if threshold > 0:
            axes.plot([threshold] * 2, [y - 0.4, y + 0.4], color="black", label="threshold")


def start_skew(survey: Survey) -> Figure:
    """How long after the agreed instant each measurement's last thread started."""
    skews = views.rows(survey)["start_skew_ns"].dropna().to_numpy(float) / 1e3
    if not len(skews):
        raise NotMeasuredError(f"{survey.path} has no start times")
    figure = new_figure("Start skew", 3)
    axes = figure.subplots()
    shown = skews.clip(min=0.01)
    counts, edges = np.histogram(shown, np.geomspace(shown.min() / 3, shown.max() * 3, 60))
    axes.stairs(counts, edges, fill=True, color=SKY)
    marks = [("median", np.median(skews), BLUE, "-"), ("latest", skews.max(), VERMILION, "--")]
    uncertainty = views.hosts(survey)["clock_uncertainty_ns"].max()
    if pd.notna(uncertainty) and uncertainty > 0:
        marks.append(("largest clock uncertainty", uncertainty / 1e3, "black", ":"))
    for name, value, colour, line in marks:
        name = f"{name}: {words.number(value)} µs"
        axes.axvline(max(value, 0.01), color=colour, linestyle=line, label=name)
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.set(xlabel="delay after the agreed instant (µs)", ylabel="measurements")
    return finish(figure)
