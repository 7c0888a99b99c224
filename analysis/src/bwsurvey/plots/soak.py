"""What the devices did through a soak."""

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
DEVICE = ["host", "device"]


def _intervals(survey: Survey) -> pd.DataFrame:
    """Those of each host's latest run, with `begins` and `ends` in seconds since the device's own
    start, which a ramp moves, and `series`: a number for the device."""
    table = views.measured(survey, "soak", "soak")
    latest = table["host"].map(views.hosts(survey)["run"]).astype("Int64")
    table = table[(table["run"] == latest).fillna(False) & (table["duration_ns"] > 0).fillna(False)]
    inventory = views.devices(survey)
    series = inventory.index.get_indexer(pd.MultiIndex.from_frame(table[DEVICE]))
    table = table.assign(series=series)[series >= 0]
    if table.empty:
        raise NotMeasuredError(f"{survey.path} has no soak in any host's latest run")
    start = table["start_ns"].fillna(-1).astype(float) / 1e9
    table["begins"] = start - start.groupby(table["series"]).transform("min")
    table["ends"] = table["begins"] + table["duration_ns"].astype(float) / 1e9
    return table


def _edges(rows: pd.DataFrame) -> NDArray[np.float64]:
    """Those of the intervals of the longest series."""
    longest = rows["series"].iloc[rows["ends"].argmax()]
    return np.append(0, rows.loc[rows["series"] == longest, "ends"])


def _at_middles(rows: pd.DataFrame, edges: NDArray[np.float64]) -> pd.DataFrame:
    """A row for each interval and each `step` between the edges whose middle it covers. So every
    device counts once in a step, however its own intervals fall."""
    middles = (edges[:-1] + edges[1:]) / 2
    first, end = (np.searchsorted(middles, rows[column]) for column in ("begins", "ends"))
    counts = end - first
    steps = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts - first, counts)
    return rows[list(QUANTITIES)].iloc[np.repeat(np.arange(len(rows)), counts)].assign(step=steps)


def _suspects(survey: Survey, rows: pd.DataFrame) -> list[pd.DataFrame]:
    """The series of the devices that verdicts name, those that fade first."""
    named = views.suspects(survey).sort_values("cause", key=lambda c: c != "fades", kind="stable")
    inventory, soaked = views.devices(survey), set(rows["series"].unique())
    chosen: list[pd.DataFrame] = []
    for host, device in named["device"].items():
        if pd.isna(device):  # such as a host that died
            own = rows[rows["host"] == host]
            last = own.drop_duplicates("series", keep="last")
            series = last["series"].iloc[last[views.RATE].argmin()] if len(last) else -1
        else:
            series = inventory.index.get_indexer(pd.MultiIndex.from_tuples([(host, device)]))[0]
        if series in soaked:
            chosen.append(rows[rows["series"] == series])
        if len(chosen) == len(style.SERIES):
            break
    return chosen


def _draw_band(axes: Axes, band: pd.DataFrame, edges: NDArray[np.float64]) -> None:
    low, median, high = band.reindex(range(len(edges) - 1)).to_numpy().T
    low, high = np.append(low, low[-1]), np.append(high, high[-1])
    axes.fill_between(
        edges, low, high, step="post", fc=style.SKY, alpha=0.4, label=style.BAND_LABEL
    )
    axes.stairs(median, edges, baseline=None, color=style.BLUE, linewidth=1.5, label="median")


def soak(survey: Survey, hardware: str | None = None) -> Figure:
    """Bandwidth and sensors through the soak, as a band with the suspects drawn over it. It has a
    column for each of the commonest kinds of hardware, or for the one named."""
    table = _intervals(survey)
    kind_of_series = views.devices(survey)["hardware"].to_numpy()
    soaked = pd.Series(kind_of_series[table["series"].unique()])
    kinds = [kind for kind in soaked.value_counts().index if hardware in (None, kind)]
    if not kinds:
        raise NotMeasuredError(f"{survey.path} has no soak of the hardware {hardware!r}")
    suspects = _suspects(survey, table[np.isin(kind_of_series, kinds)[table["series"]]])
    suspect_kinds = [kind_of_series[rows["series"].iloc[0]] for rows in suspects]
    shown = sorted(kinds, key=lambda kind: kind not in suspect_kinds)[:MAX_KINDS]
    table = table[np.isin(kind_of_series, shown)[table["series"]]]
    columns = [name for name in QUANTITIES if name == views.RATE or table[name].notna().any()]
    _, time_unit, seconds = next(each for each in TIME_UNITS if table["ends"].max() >= each[0])

    more = f" ({len(shown)} of {len(kinds)} kinds of hardware)" if len(kinds) > len(shown) else ""
    figure = style.new_figure(f"The soak{more}", 2 + 1.5 * len(columns))
    panels = figure.subplots(len(columns), len(shown), sharex=True, squeeze=False)
    for kind, own_panels in zip(shown, panels.T, strict=True):
        rows = table[(kind_of_series == kind)[table["series"]]]
        edges = _edges(rows)
        steps = _at_middles(rows, edges)
        for column, axes in zip(columns, own_panels, strict=True):
            name, unit = QUANTITIES[column]
            _draw_band(axes, style.band(steps, "step", column) / unit, edges / seconds)
            for own, its_kind, (colour, marker) in zip(
                suspects, suspect_kinds, style.SERIES, strict=False
            ):
                if its_kind == kind:
                    # A first '_' would hide the label.
                    who = " " + " ".join(style.label(own[key].iloc[0], 24) for key in DEVICE)
                    times = (own["begins"] + own["ends"]) / 2 / seconds
                    look = {"color": colour, "marker": marker, "ms": 3, "markevery": 0.1}
                    axes.plot(times, own[column] / unit, lw=1, label=who, **look)
            if rows[column].isna().all():
                axes.text(0.5, 0.5, "not read", ha="center", transform=axes.transAxes)
                axes.set_yticks([])
            else:
                axes.ticklabel_format(axis="y", useOffset=False)
            axes.set_ylabel(name)
        own_panels[0].set_title(style.label(kind, 110 // len(shown)), fontsize=9)
        own_panels[-1].set_xlabel(f"time into the soak ({time_unit})")
    return style.finish(figure)
