"""What the devices did through a soak."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from bwsurvey import views
from bwsurvey.errors import NotMeasuredError
from bwsurvey.plots import style
from bwsurvey.survey import Survey

# Each column's axis label and unit.
QUANTITIES = {
    views.RATE: ("bandwidth (GB/s)", 1e9),
    "clock_hz": ("clock (GHz)", 1e9),
    "temperature_celsius": ("temperature (°C)", 1),
    "power_watts": ("power (W)", 1),
}
TIME_UNITS = ((3 * 3600, "h", 3600), (600, "min", 60), (0, "s", 1))  # from that many seconds on
MAX_KINDS = 3


@dataclass(frozen=True)
class _Intervals:
    """Rows of /soak from each host's latest run. Those of a device follow each other."""

    rows: NDArray[np.int64]
    device: NDArray[np.int32]  # its number in views.devices
    begins: NDArray[np.float32]  # seconds since the device's own start, which a ramp moves
    ends: NDArray[np.float32]

    def __getitem__(self, wanted: NDArray[Any]) -> "_Intervals":
        return _Intervals(*(column[wanted] for column in vars(self).values()))


def _intervals(survey: Survey) -> _Intervals:
    views.require(survey, "soak", "soak")
    host, device, run, start, duration = (
        survey.column("soak", name) for name in ("host", "device", "run", "start_ns", "duration_ns")
    )
    numbers = views.device_numbers(survey, host, device)
    rows = np.flatnonzero(views.is_latest(survey, host, run) & (duration > 0) & (numbers >= 0))
    if not len(rows):
        raise NotMeasuredError(f"{survey.path} has no soak in any host's latest run")
    numbers, start = numbers[rows], start[rows]
    firsts = np.flatnonzero(views.starts(numbers))
    start -= np.repeat(np.minimum.reduceat(start, firsts), np.diff(firsts, append=len(rows)))
    begins, ends = (ns.astype(np.float32) / 1e9 for ns in (start, start + duration[rows]))
    return _Intervals(rows, numbers, begins, ends)


def _steps(own: _Intervals) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """The edges of the longest series' intervals; and, by step and device, the row of /soak that
    covers the step's middle, or -1. So a device counts once a step, however its intervals fall."""
    edges = np.append(np.float32(0), own.ends[own.device == own.device[own.ends.argmax()]])
    middles = (edges[:-1] + edges[1:]) / 2
    first, end = np.searchsorted(middles, own.begins), np.searchsorted(middles, own.ends)
    counts, series = end - first, views.starts(own.device).cumsum() - 1
    # The places in the flat grid that an interval covers follow each other.
    first += series * len(middles) + counts - counts.cumsum()
    grid = np.full((series[-1] + 1) * len(middles), -1)
    grid[np.arange(counts.sum()) + np.repeat(first, counts)] = np.repeat(own.rows, counts)
    return edges, np.ascontiguousarray(grid.reshape(-1, len(middles)).T)


def _suspects(survey: Survey, intervals: _Intervals) -> list[_Intervals]:
    """The series of the devices that verdicts name, those that fade first."""
    named = views.suspects(survey).sort_values("cause", key=lambda c: c != "fades", kind="stable")
    lasts = intervals[np.roll(views.starts(intervals.device), -1)]
    hosts = views.devices(survey)["host"].array[lasts.device]
    numbers = views.device_numbers(survey, named.index, named["device"])
    is_unnamed = named["device"].isna().to_numpy() & named.index.isin(hosts.unique())
    chosen = []
    for place in np.flatnonzero(is_unnamed | np.isin(numbers, lasts.device))[: len(style.SERIES)]:
        number = numbers[place]
        if is_unnamed[place]:  # such as a host that died
            own = lasts[hosts == named.index[place]]
            number = own.device[survey.column("soak", views.RATE)[own.rows].argmin()]
        chosen.append(intervals[np.flatnonzero(intervals.device == number)])
    return chosen


def _draw_band(axes: Axes, values: NDArray[Any], edges: NDArray[Any], unit: float) -> None:
    """`values` has a row for each step, and is overwritten."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of an empty step
        low, median, high = np.nanquantile(values, style.BAND, 1, overwrite_input=True) / unit
    low, high = np.append(low, low[-1]), np.append(high, high[-1])
    axes.fill_between(
        edges, low, high, step="post", fc=style.SKY, alpha=0.4, label=style.BAND_LABEL
    )
    axes.stairs(median, edges, baseline=None, color=style.BLUE, linewidth=1.5, label="median")


def soak(survey: Survey, hardware: str | None = None) -> Figure:
    """Bandwidth and sensors through the soak, as a band with the suspects drawn over it. It has a
    column for each of the commonest kinds of hardware, or for the one named."""
    intervals, devices = _intervals(survey), views.devices(survey)
    kind_of = devices["hardware"].array
    soaked = pd.Series(kind_of[intervals.device[views.starts(intervals.device)]]).value_counts()
    kinds = [kind for kind in soaked.index[soaked > 0] if hardware in (None, kind)]
    if not kinds:
        raise NotMeasuredError(f"{survey.path} has no soak of the hardware {hardware!r}")
    if hardware is not None:
        intervals = intervals[(kind_of == hardware)[intervals.device]]
    suspects = _suspects(survey, intervals)
    suspect_kinds = [kind_of[own.device[0]] for own in suspects]
    shown = sorted(kinds, key=lambda kind: kind not in suspect_kinds)[:MAX_KINDS]
    steps = [_steps(intervals[(kind_of == kind)[intervals.device]]) for kind in shown]
    series = {name: survey.column("soak", name) for name in QUANTITIES}
    columns = [k for k, v in series.items() if k == views.RATE or not np.isnan(v).all()]
    _, time_unit, seconds = next(each for each in TIME_UNITS if intervals.ends.max() >= each[0])

    more = f" ({len(shown)} of {len(kinds)} kinds of hardware)" if len(kinds) > len(shown) else ""
    figure = style.new_figure(f"The soak{more}", 1.6 + 1.9 * len(columns))
    panels = figure.subplots(len(columns), len(shown), sharex=True, squeeze=False)
    for kind, (edges, grid), own_panels in zip(shown, steps, panels.T, strict=True):
        for column, axes in zip(columns, own_panels, strict=True):
            name, unit = QUANTITIES[column]
            values = series[column][grid]
            values[grid < 0] = np.nan
            is_read = not np.isnan(values).all()
            _draw_band(axes, values, edges / seconds, unit)
            for own, its_kind, (colour, marker) in zip(
                suspects, suspect_kinds, style.SERIES, strict=False
            ):
                if its_kind == kind:
                    who = style.device_label(
                        *(devices[k].iloc[own.device[0]] for k in ("host", "device"))
                    )
                    times = (own.begins + own.ends) / 2 / seconds
                    look = {"color": colour, "marker": marker, "ms": 3, "markevery": 0.1}
                    axes.plot(times, series[column][own.rows] / unit, lw=1, label=who, **look)
            if not is_read:
                axes.text(0.5, 0.5, "not read", ha="center", transform=axes.transAxes)
                axes.set_yticks([])
            else:
                axes.ticklabel_format(axis="y", useOffset=False)
                axes.locator_params(nbins=5)
            axes.set_ylabel(name)
        style.set_title(own_panels[0], style.label(kind, 110 // len(shown)))
        own_panels[-1].set_xlabel(f"time into the soak ({time_unit})")
    return style.finish(figure, below=0.45)
