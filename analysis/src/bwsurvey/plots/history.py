"""Change from survey to survey."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from bwsurvey.errors import NotMeasuredError
from bwsurvey.history import History, analyse
from bwsurvey.history.timeline import Population, Timeline
from bwsurvey.inputs import Source
from bwsurvey.plots import style

MAX_DATES = 6
MAX_MARKED_POINTS = 30


def _percent(population: Population) -> NDArray[np.float32]:
    """From each host's first figure; NaN for a host that has no other."""
    values = population.log_rates
    seen = np.isfinite(values)
    first = np.take_along_axis(values, seen.argmax(1)[:, None], 1)
    percent = 100 * np.expm1(population.quantity.sign * (values - first))
    return np.where(seen.sum(1)[:, None] > 1, percent, np.float32("nan"))


def _draw_fleet(axes: Axes, line: Timeline) -> None:
    by_round: dict[int, list[NDArray[np.float32]]] = {}
    for population in (each for each in line.populations if each.quantity.is_bandwidth):
        percent = _percent(population)
        # A first figure is 0 by definition, and says nothing of a later survey's fleet.
        is_repeat = np.isfinite(percent) & (np.isfinite(percent).cumsum(1) > 1)
        for column in np.flatnonzero(is_repeat.any(0)):
            own = percent[is_repeat[:, column], column]
            by_round.setdefault(population.rounds[column], []).append(own)
    if not by_round:
        raise NotMeasuredError(
            "no two surveys measured a device with the same probes, hardware and kernel_id"
        )
    start = min(each.rounds[0] for each in line.populations if len(each.rounds) > 1)
    by_round.setdefault(start, [np.zeros(1, np.float32)])
    places = sorted(by_round)
    low, median, high = np.transpose(
        [np.quantile(np.concatenate(by_round[place]), style.BAND) for place in places]
    )
    axes.fill_between(places, low, high, facecolor=style.SKY, alpha=0.4, label=style.BAND_LABEL)
    marker = "o" if len(places) <= MAX_MARKED_POINTS else ""
    axes.plot(places, median, marker=marker, color=style.BLUE, label="median")
    style.set_title(axes, "the fleet's bandwidth")


def _draw_hosts(axes: Axes, history: History) -> None:
    """The hosts that the history names, or else those that changed most."""
    line = history.timeline
    moves = pd.concat(
        pd.DataFrame(
            {
                "host": each.hosts,
                "size": np.nan_to_num(np.abs(_percent(each)), nan=-1).max(1),
                "population": number,
                "row": range(len(each.hosts)),
            }
        )
        for number, each in enumerate(line.populations)
    )
    moves = moves[moves["size"] >= 0].sort_values("size", ascending=False, kind="stable")
    named = {(change.host, device) for change in history.hosts for device in change.devices}
    if named:
        devices = [each.name for each in line.populations]
        pairs = zip(moves["host"], moves["population"], strict=True)
        moves = moves[[(line.host_names[host], devices[p]) in named for host, p in pairs]]
    chosen = moves.drop_duplicates("host")[["host", "population", "row"]].to_numpy()
    for (host, number, row), (colour, marker) in zip(chosen, style.SERIES, strict=False):
        population = line.populations[number]
        values = _percent(population)[row]
        seen = np.isfinite(values)
        name = style.device_label(line.host_names[host], population.name)
        look = {"color": colour, "marker": marker, "markevery": 1 + seen.sum() // MAX_MARKED_POINTS}
        axes.plot(population.rounds[seen], values[seen], ms=3.5, lw=1, label=name, **look)
    title = "the named hosts that changed most" if named else "the hosts that changed most"
    style.set_title(axes, title)


def trend(surveys: History | Source | Iterable[Source]) -> Figure:
    """The fleet's change, and that of the hosts that changed most. Only like is held to like.
    Takes surveys, their paths or folders, or what `history.analyse` made of them."""
    history = surveys if isinstance(surveys, History) else analyse(surveys)
    line = history.timeline
    figure = style.new_figure("Change over time", 4.2)
    fleet, hosts = figure.subplots(1, 2)
    _draw_fleet(fleet, line)
    _draw_hosts(hosts, history)
    firsts = np.unique(line.visits["round"], return_index=True)[1]
    places = np.unique(np.linspace(0, len(firsts) - 1, MAX_DATES).round().astype(int))
    runs = [line.run_of(visit) for visit in firsts[places]]
    names = [run["name"] if pd.isna(run["start_time"]) else run["start_time"][:16] for run in runs]
    if pd.notna(runs[0]["start_time"]):
        has_own_days = len({name[:10] for name in names}) == len(names)
        names = [name[:10] if has_own_days else name.replace("T", " ") for name in names]
    names = [style.label(name, 24) for name in names]
    for axes in (fleet, hosts):
        axes.axhline(0, color=style.GREY, linewidth=0.8, zorder=0)
        axes.set_xticks(places, names, rotation=25, ha="right")
        axes.set_ylim(min(axes.get_ylim()[0], -5), max(axes.get_ylim()[1], 5))
        axes.set(xlabel="survey", ylabel="change since first measured (%)")
    slant = style.inches(names)
    return style.finish(figure, max(0.8, 0.8 * slant), below=0.55 + 0.45 * slant)
