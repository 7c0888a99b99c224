"""Bandwidth and latency against working set, and against each other."""

import math
import re
from functools import partial
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from bwsurvey import views, words
from bwsurvey.plots import style
from bwsurvey.survey import Survey
from bwsurvey.views import SIZE

PANELS_PER_ROW = 3


def working_sets(survey: Survey, hardware: str | None = None) -> Figure:
    """A panel for each plain access: the fleet's band, the worst suspects, and the caches."""

    def is_plain(access: str) -> bool:
        return set(views.modifiers(access)) <= {"streaming"}

    def swept(rows: pd.DataFrame) -> "pd.Index[str]":
        """Hosts that were each measured at one size of their own make no curve."""
        accesses = rows["access"].cat
        return accesses.categories[np.unique(accesses.codes.to_numpy()[~views.probe_starts(rows)])]

    hardware, rows = style.choose(
        survey,
        hardware,
        "several working sets",
        is_plain,
        lambda own: own if len(swept(own)) else own[:0],
    )
    panels = [(access, views.rows(survey, hardware, access.__eq__)) for access in swept(rows)]
    lines = math.ceil(len(panels) / PANELS_PER_ROW)
    suspects = _suspects(survey, pd.concat(own[["number"]] for _, own in panels))
    # A loss of a tenth is hard to see on a scale that spans the caches, so it gets its own panel.
    heights = [2.7, 1.7] if suspects else [2.7]
    figure = style.new_figure("Bandwidth against working set", 1.2 + sum(heights) * lines, hardware)
    across = min(len(panels), PANELS_PER_ROW)
    grid = figure.add_gridspec(lines * len(heights), across, height_ratios=heights * lines)
    caches = _cache_sizes(survey, hardware)
    for place, (access, own) in enumerate(panels):
        line, column = place // across * len(heights), place % across
        axes = figure.add_subplot(grid[line, column])
        band, curves = _sweep(own, views.RATE, suspects)
        _draw_sweep(axes, band, curves, words.GB)
        _mark_caches(axes, caches, "end of a cache level")
        style.set_title(axes, style.label(access))
        if suspects:
            below = figure.add_subplot(grid[line + 1, column])
            _draw_sweep(below, band, curves, band["median"] / 100)
            low, high = below.dataLim.intervaly
            below.set_ylim(min(low, 90) - 4, high + 4)
            below.set_ylabel("" if column else "% of the median")
        (below if suspects else axes).set_xlabel("working set")
        axes.set_ylabel("" if column else "bandwidth (GB/s)")
    return style.finish(figure, right=0.1, below=0.45)


def _timed(survey: Survey, rows: pd.DataFrame) -> pd.DataFrame:
    return views.with_column(survey, rows, "latency_ns").dropna(subset="latency_ns")


def latency(survey: Survey, hardware: str | None = None) -> Figure:
    """The time of one dependent load from local memory, against working set."""
    hardware, rows = style.choose(
        survey, hardware, "latency", "read+chase".__eq__, partial(_timed, survey)
    )
    figure = style.new_figure("Latency against working set", 3.8, hardware)
    axes = figure.subplots()
    _draw_sweep(axes, *_sweep(rows, "latency_ns", _suspects(survey, rows)), 1, most_ticks=10)
    # A device's cache sizes are sums over its threads, so one thread goes by its rows' levels.
    ends = views.with_column(survey, rows, "level").groupby("level", observed=True)[SIZE].max()
    caches = {name: ends[name] for name in views.CACHES if name in ends}
    _mark_caches(axes, caches, "largest size measured in a cache")
    axes.set(xlabel="working set", ylabel="latency (ns)")
    return style.finish(figure)


def loaded_latency(survey: Survey, hardware: str | None = None) -> Figure:
    """The time of one dependent load, against the bandwidth of the threads that read beside it."""

    def timed(rows: pd.DataFrame) -> pd.DataFrame:
        return views.largest(_timed(survey, rows))

    def is_loaded(access: str) -> bool:
        return "loaded" in views.modifiers(access)

    hardware, rows = style.choose(survey, hardware, "latency under load", is_loaded, timed)
    figure = style.new_figure("Latency against bandwidth", 3.8, hardware)
    axes = figure.subplots()
    points = style.band(rows, "access", "latency_ns").assign(
        rate=style.band(rows, "access", views.RATE)["median"] / words.GB,
        share=lambda table: [float(views.modifiers(a)["loaded"] or 1) for a in table.index],
        curve=lambda table: [re.sub(r"\+loaded[^+]*", "", access) for access in table.index],
    )
    for (name, loaded), (colour, marker) in zip(points.groupby("curve"), cycle(style.SERIES)):
        idle = timed(views.rows(survey, hardware, re.sub(r"\+threads=\d+", "", str(name)).__eq__))
        own = loaded.sort_values("share")
        if len(idle):
            own = pd.concat([style.band(idle, "access", "latency_ns").assign(rate=0.0), own])
        axes.fill_between(own["rate"], own["low"], own["high"], facecolor=colour, alpha=0.2)
        axes.plot(own["rate"], own["median"], color=colour, marker=marker, label=style.label(name))
    if (points["high"] > points["low"]).any():
        axes.fill_between([], [], facecolor=style.GREY, alpha=0.3, label=style.BAND_LABEL)
    axes.set(xlabel="bandwidth of the load (GB/s)", ylabel="median latency (ns)")
    axes.set_ylim(0, 1.12 * axes.dataLim.y1)
    return style.finish(figure)


def _suspects(survey: Survey, rows: pd.DataFrame) -> dict[int, str]:
    """The devices of the worst findings among these rows: their numbers, and their labels."""
    named = views.suspects(survey).dropna(subset="device")
    numbers = views.device_numbers(survey, named.index, named["device"])
    chosen = np.flatnonzero(np.isin(numbers, rows["number"]))[: len(style.SERIES)]
    return {numbers[n]: style.device_label(named.index[n], named["device"].iloc[n]) for n in chosen}


def _sweep(
    rows: pd.DataFrame, column: str, suspects: dict[int, str]
) -> tuple[pd.DataFrame, dict[str, "pd.Series[float]"]]:
    """The fleet's band and each suspect's curve, by working set."""
    own = rows[rows["number"].isin(suspects)].set_index(SIZE)
    curves = {name: own.loc[own["number"] == number, column] for number, name in suspects.items()}
    return style.band(rows, SIZE, column), curves


def _draw_sweep(
    axes: Axes,
    band: pd.DataFrame,
    curves: dict[str, "pd.Series[float]"],
    unit: "float | pd.Series[float]",
    most_ticks: int = 4,
) -> None:
    band, sizes = band.div(unit, axis=0), band.index.to_numpy()
    low, median, high = band.to_numpy().T
    if (high > low).any():
        axes.fill_between(sizes, low, high, facecolor=style.SKY, alpha=0.4, label=style.BAND_LABEL)
    axes.plot(sizes, median, ".-", color=style.BLUE, label="median")
    for (name, curve), (colour, marker) in zip(curves.items(), style.SERIES, strict=False):
        own = (curve / unit).dropna()
        axes.plot(own.index, own.to_numpy(), color=colour, marker=marker, ms=3.5, lw=1, label=name)
    axes.set_xscale("log", base=2)
    first, last = math.floor(math.log2(band.index[0])), math.ceil(math.log2(band.index[-1]))
    step = max(1, math.ceil((last - first) / (most_ticks - 1)))
    ticks = [2.0**power for power in range(first, last + 1, step)]
    axes.set_xticks(ticks, [words.size(tick) for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlim(2 ** (first - 0.7), 2 ** (last + 0.7))
    if band["median"].max() > 8 * band["median"].min() > 0:
        axes.set_yscale("log")
        is_narrow = band["median"].max() < 200 * band["median"].min()
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if is_narrow else (1,)))
        axes.yaxis.set_major_formatter("{x:,.10g}")
        axes.yaxis.set_minor_locator(NullLocator())
        axes.margins(y=0.15)
    else:
        axes.set_ylim(0, 1.12 * axes.dataLim.y1)


def _cache_sizes(survey: Survey, hardware: str) -> dict[str, float]:
    devices = views.devices(survey)
    own = devices.loc[devices["hardware"] == hardware, "row"].to_numpy()
    sizes = survey.table("devices", list(views.CACHES.values()), own).astype(float).median()
    return dict(zip(views.CACHES, sizes, strict=True))


def _mark_caches(axes: Axes, ends: dict[str, float], meaning: str) -> None:
    low, high = axes.get_xlim()
    for name, end in ends.items():
        if low < end < high:
            axes.axvline(end, color=style.GREY, linestyle=":", linewidth=1, label=meaning)
            place = axes.get_xaxis_transform()
            axes.text(end, 0.99, f"{name} ", transform=place, ha="right", va="top", fontsize=8)
