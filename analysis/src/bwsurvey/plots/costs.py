"""What each way of using the memory costs."""

import re
from collections.abc import Callable
from itertools import cycle

import pandas as pd
from matplotlib.figure import Figure

from bwsurvey import views, words
from bwsurvey.plots import style
from bwsurvey.survey import Survey
from bwsurvey.views import SIZE

MAX_BARS = 60


def accesses(survey: Survey, hardware: str | None = None) -> Figure:
    """Each sequential access to a device's own memory or network link, at its largest size."""
    hardware, rows = style.choose(survey, hardware, "a plain access", views.is_own, views.largest)
    return _bars("Bandwidth per device", hardware, rows, compare=False)


def patterns(survey: Survey, hardware: str | None = None) -> Figure:
    """Strided, random and misaligned accesses beside sequential ones."""
    return _costs(survey, hardware, "access patterns", {"stride", "random", "offset"})


def sync_scopes(survey: Survey, hardware: str | None = None) -> Figure:
    """GPU passes fenced at each scope, beside unfenced ones."""
    return _costs(survey, hardware, "synchronisation scopes", {"sync"})


def l2_windows(survey: Survey, hardware: str | None = None) -> Figure:
    """GPU passes under each L2 access policy window."""
    return _costs(survey, hardware, "L2 windows", {"l2", "hit", "miss"})


def thread_scaling(survey: Survey, hardware: str | None = None) -> Figure:
    """Bandwidth against the number of threads."""
    wanted = _having(lambda found: found == {"threads"})
    hardware, rows = style.choose(survey, hardware, "fewer threads", wanted, views.largest)
    figure = style.new_figure("Bandwidth against threads", 3.6, hardware)
    axes = figure.subplots()
    rows = views.with_column(survey, _with_plain(survey, hardware, rows), "threads")
    labels = rows["access"].astype(str).str.partition("+threads=")
    threads = pd.to_numeric(labels[2], errors="coerce").fillna(rows["threads"].astype(float))
    rows = rows.assign(kind=labels[0], threads=threads)
    band = (style.band(rows, ["kind", "threads"], views.RATE) / words.GB).reset_index()
    for (kind, own), (colour, marker) in zip(band.groupby("kind"), cycle(style.SERIES)):
        axes.fill_between(own["threads"], own["low"], own["high"], facecolor=colour, alpha=0.2)
        name = style.label(kind)
        axes.plot(own["threads"], own["median"], color=colour, marker=marker, label=name)
    if (band["high"] > band["low"]).any():
        axes.fill_between([], [], facecolor=style.GREY, alpha=0.3, label=style.BAND_LABEL)
    axes.set_xticks(sorted(set(band["threads"])))
    axes.set(xlabel="threads", ylabel="median bandwidth (GB/s)", ylim=(0, 1.1 * axes.dataLim.y1))
    return style.finish(figure)


def _having(wanted: Callable[[set[str]], bool]) -> Callable[[str], bool]:
    return lambda access: wanted(set(views.modifiers(access)))


def _costs(survey: Survey, hardware: str | None, what: str, names: set[str]) -> Figure:
    wanted = _having(lambda found: bool(found & names))
    hardware, rows = style.choose(survey, hardware, what, wanted, views.largest)
    return _bars(f"The cost of {what}", hardware, _with_plain(survey, hardware, rows), compare=True)


def _with_plain(survey: Survey, hardware: str, rows: pd.DataFrame) -> pd.DataFrame:
    """Adds the plain accesses. A comparison is fair only at the same working set."""
    peers = views.rows(survey, hardware, lambda access: "+" not in access)
    plain = [
        peers[(peers["access"] == kind) & (peers[SIZE] == size)]
        for kind, size in {
            (access.split("+")[0], size)
            for access, size in rows[["access", SIZE]].drop_duplicates().to_numpy(object)
        }
    ]
    return pd.concat([rows, *plain])


def _order(key: tuple[str, int]) -> tuple[str, float, str, int]:
    value = re.search(r"=(\d+(\.\d+)?)", key[0])
    return key[0].split("=")[0], float(value[1]) if value else 0, *key


def _bars(title: str, hardware: str, rows: pd.DataFrame, compare: bool) -> Figure:
    band = style.band(rows, ["access", SIZE], views.RATE) / words.GB
    counts = rows.groupby(["access", SIZE], observed=True).size()
    if len(band) > MAX_BARS:
        title += f": the {MAX_BARS} commonest of {len(band):,} probes"
    keys = sorted(counts.nlargest(MAX_BARS).index, key=_order)
    band = band.loc[keys]
    medians = dict(zip(keys, band["median"], strict=True))
    figure = style.new_figure(title, 1.6 + 0.25 * len(keys), hardware)
    axes = figure.subplots()
    places = range(len(keys))
    colours = [style.BLUE if compare and "+" not in access else style.SKY for access, _ in keys]
    axes.barh(places, band["median"], 0.7, color=colours)
    if counts.max() > 1:
        axes.hlines(places, band["low"], band["high"], color="black", label=style.BAND_LABEL)
    for y, ((access, size), high) in enumerate(zip(keys, band["high"], strict=True)):
        text, kind = style.GAP + words.number(medians[access, size]), access.split("+")[0]
        text += words.gigabits(words.GB * medians[access, size], access)
        if compare and access != kind and (kind, size) in medians:
            share = 100 * medians[access, size] / medians[kind, size]
            text += f" ({words.number(share)}% of {style.label(kind)})"
        axes.text(high, y, text, va="center", fontsize=8)
    names = [
        style.label(words.access(access), 48) + (f", {words.size(size)}" if size > 0 else "")
        for access, size in keys
    ]
    axes.set(xlim=(0, 1.25 * band["high"].max()), ylim=(len(keys) - 0.4, -0.6))
    axes.set_xlabel("median bandwidth (GB/s)")
    return style.finish(figure, style.name_rows(axes, places, names))
