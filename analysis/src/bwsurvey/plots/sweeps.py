"""Bandwidth and latency against working set, and against each other."""

import math
import re
from itertools import cycle

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, NullLocator

from bwsurvey import views, words
from bwsurvey.plots import style
from bwsurvey.survey import Survey

SIZE = "working_set_bytes"
PANELS_PER_ROW = 3


def working_sets(survey: Survey, hardware: str | None = None) -> Figure:
    """A panel for each plain access: the fleet's band, the worst suspects, and the caches."""

    def select(rows: pd.DataFrame) -> pd.DataFrame:
        rows = views.with_access(rows, lambda access: set(views.modifiers(access)) <= {"streaming"})
        # Hosts that were each measured at one size of their own make no curve.
        swept = rows.loc[rows.duplicated(["host", "device", "access"]), "access"].unique()
        return rows[rows["access"].isin(swept)]

    hardware, rows = style.choose(survey, hardware, "several working sets", select)
    panels = rows.groupby("access", observed=True)
    lines = math.ceil(len(panels) / PANELS_PER_ROW)
    suspects = _suspects(survey, rows)
    # A loss of a tenth is hard to see on a scale that spans the caches, so it gets its own panel.
    heights = [2.7, 1.7] if suspects else [2.7]
    figure = style.new_figure("Bandwidth against working set", 1.2 + sum(heights) * lines, hardware)
    across = min(len(panels), PANELS_PER_ROW)
    grid = figure.add_gridspec(lines * len(heights), across, height_ratios=heights * lines)
    for place, (access, own) in enumerate(panels):
        line, column = place // across * len(heights), place % across
        axes = figure.add_subplot(grid[line, column])
        _draw_sweep(axes, own.assign(value=own[views.RATE] / words.GB), suspects)
        _mark_caches(axes, survey, hardware)
        axes.set_title(style.label(access), fontsize=9)
        axes.set_ylabel("bandwidth (GB/s)")
        if suspects:
            axes.set_xlabel("")
            below = figure.add_subplot(grid[line + 1, column])
            medians = own.groupby(SIZE)[views.RATE].transform("median")
            _draw_sweep(below, own.assign(value=100 * own[views.RATE] / medians), suspects)
            low, high = below.dataLim.intervaly
            below.set(ylabel="% of the median", ylim=(min(low, 90) - 4, high + 4))
    return style.finish(figure)


def latency(survey: Survey, hardware: str | None = None) -> Figure:
    """The time of one dependent load from local memory, against working set."""

    def select(rows: pd.DataFrame) -> pd.DataFrame:
        return rows[(rows["access"] == "read+chase") & rows["latency_ns"].notna()]

    hardware, rows = style.choose(survey, hardware, "latency", select)
    figure = style.new_figure("Latency against working set", 3.8, hardware)
    axes = figure.subplots()
    _draw_sweep(axes, rows.assign(value=rows["latency_ns"]), _suspects(survey, rows), 10)
    _mark_caches(axes, survey, hardware, one_thread=True)
    axes.set_ylabel("latency (ns)")
    return style.finish(figure)


def loaded_latency(survey: Survey, hardware: str | None = None) -> Figure:
    """The time of one dependent load, against the bandwidth of the threads that read beside it."""

    def timed(rows: pd.DataFrame) -> pd.DataFrame:
        return views.largest(rows[rows["latency_ns"].notna()])

    def select(rows: pd.DataFrame) -> pd.DataFrame:
        return timed(views.with_access(rows, lambda access: "loaded" in views.modifiers(access)))

    hardware, rows = style.choose(survey, hardware, "latency under load", select)
    figure = style.new_figure("Latency against bandwidth", 3.8, hardware)
    axes = figure.subplots()
    peers = views.peer_groups(survey)[hardware]
    points = style.band(rows, "access", "latency_ns").assign(
        rate=style.band(rows, "access", views.RATE)["median"] / words.GB,
        share=lambda table: [float(views.modifiers(a)["loaded"] or 1) for a in table.index],
        curve=lambda table: [re.sub(r"\+loaded[^+]*", "", access) for access in table.index],
    )
    for (name, loaded), (colour, marker) in zip(points.groupby("curve"), cycle(style.SERIES)):
        idle = timed(peers[peers["access"] == re.sub(r"\+threads=\d+", "", str(name))])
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


def _suspects(survey: Survey, rows: pd.DataFrame) -> list[tuple[str, str]]:
    """The host and device of the worst findings among these rows."""
    named = views.suspects(survey).dropna(subset="device")
    there = rows.loc[rows["host"].isin(named.index), ["host", "device"]].drop_duplicates()
    present = set(zip(there["host"], there["device"], strict=True))
    pairs = zip(named.index, named["device"], strict=True)
    return [pair for pair in pairs if pair in present][: len(style.SERIES)]


def _draw_sweep(
    axes: Axes, rows: pd.DataFrame, suspects: list[tuple[str, str]], most_ticks: int = 4
) -> None:
    band = style.band(rows, SIZE, "value")
    if len(rows) > len(band):
        low, high = band["low"], band["high"]
        axes.fill_between(
            band.index, low, high, facecolor=style.SKY, alpha=0.4, label=style.BAND_LABEL
        )
    axes.plot(band.index, band["median"], ".-", color=style.BLUE, label="median")
    for (host, device), (colour, marker) in zip(suspects, style.SERIES, strict=False):
        own = rows[(rows["host"] == host) & (rows["device"] == device)]
        name = f" {style.label(host, 24)} {style.label(device)}"  # a first '_' would hide it
        axes.plot(own[SIZE], own["value"], color=colour, marker=marker, ms=3.5, lw=1, label=name)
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
        axes.yaxis.set_minor_formatter(NullFormatter())
        axes.margins(y=0.15)
    else:
        axes.set_ylim(0, 1.12 * axes.dataLim.y1)
    axes.set_xlabel("working set")


def _mark_caches(axes: Axes, survey: Survey, hardware: str, one_thread: bool = False) -> None:
    """A device's cache sizes are sums over its threads, so one thread goes by its rows' levels."""
    if one_thread:
        rows = views.peer_groups(survey)[hardware]
        rows = rows[rows["access"] == "read+chase"]
        ends = {name: rows.loc[rows["level"] == name, SIZE].max() for name in views.CACHES}
    else:
        devices = views.devices(survey)
        alike = devices[devices["hardware"] == hardware]
        sizes = {name: alike[column].dropna() for name, column in views.CACHES.items()}
        ends = {name: known.median() for name, known in sizes.items() if len(known)}
    low, high = axes.get_xlim()
    for name, end in ends.items():
        if low < end < high:
            meaning = "largest size measured in a cache" if one_thread else "end of a cache level"
            axes.axvline(end, color=style.GREY, linestyle=":", linewidth=1, label=meaning)
            place = axes.get_xaxis_transform()
            axes.text(end, 0.99, f"{name} ", transform=place, ha="right", va="top", fontsize=8)
