"""The heat map: a column for each host, and a row for each device of each kind of hardware."""

import math
import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from numpy.typing import NDArray

from bwsurvey import colours, hostlists, views, words
from bwsurvey.errors import NotMeasuredError
from bwsurvey.plots import style
from bwsurvey.survey import Survey

STRIP_SLOTS = 780  # a slot is the narrowest column, and about a pixel wide
NAMES_PER_STRIP = 60
MAX_STRIPS = 16  # of sound hosts
MAX_NAMES = 1000
MAX_KINDS = 8
MAX_ROWS_PER_KIND = 32
KIND_ORDER = ["numa", "gpu", "net"]
SOAK = "soak"
# What a cell shows in place of a figure. Where devices share a cell, the later state wins. The row
# of verdicts uses the same colours.
STATES = {
    "ok": "ok",
    "unjudged": "unjudged, or not compared",
    "odd": "odd",
    "slow": "slow",
    "missing": "missing, hung or failed",
    "corrupt": "corrupt",
}
NOT_COMPARED, FAILED, CORRUPT = map(list(STATES).index, ("unjudged", "missing", "corrupt"))


@dataclass(frozen=True)
class _Grid:
    """The first row holds the verdicts. Both arrays are NaN where a host has no such device."""

    losses: NDArray[np.float32]  # in per cent
    states: NDArray[np.float32]  # NaN where the figure shows
    rows: list[tuple[str, str]]  # the hardware and the name of each row after the first


def _lowest(count: int, numbers: NDArray[Any], ratios: "pd.Series[float]") -> NDArray[Any]:
    return ratios.groupby(numbers).min().reindex(range(count)).to_numpy(float)


def _cells(survey: Survey, figures: pd.DataFrame) -> pd.DataFrame:
    """The devices, each with its lowest ratio and its state."""
    devices, numbers = views.devices(survey), views.measured_devices(survey)
    ratio = _lowest(len(devices), numbers[figures["measurement"].to_numpy(int)], figures["ratio"])
    state = np.where(np.isnan(ratio), NOT_COMPARED, np.nan)
    state[devices["status"].isin(["failed", "timeout"])] = FAILED
    status = pd.Series(survey.column("measurements", "status"))
    for names, code in ((("failed", "timeout"), FAILED), (("corrupt",), CORRUPT)):
        if len(own := np.flatnonzero(views.where(status, names.__contains__))):
            rows = survey.table("measurements", ["host", "run"], own)
            failed = numbers[own[views.is_latest(survey, rows["host"], rows["run"])]]
            state[failed[failed >= 0]] = code
    return devices.assign(ratio=ratio, state=state)


def _name_rows(cells: pd.DataFrame) -> pd.DataFrame:
    """Keeps the rows few whatever the names, so that the picture grows only with the hosts."""
    kinds = cells["hardware"].value_counts()
    if len(kinds) > MAX_KINDS:
        is_common = cells["hardware"].isin(kinds.index[: MAX_KINDS - 1])
        cells["hardware"] = cells["hardware"].astype(object).where(is_common, "other hardware")
    names = cells.groupby("hardware", observed=True)["device"].transform("nunique")
    if (names > MAX_ROWS_PER_KIND).any():
        place = cells.groupby(["hardware", "host"], observed=True).cumcount() + 1
        by_place = ("device " + place.astype(str)).where(
            place < MAX_ROWS_PER_KIND, f"device {MAX_ROWS_PER_KIND} and up"
        )
        own = cells["device"].astype(object).where(names <= MAX_ROWS_PER_KIND, by_place)
        cells["device"] = own.astype("category")
    return cells


def _with_soaks(survey: Survey, cells: pd.DataFrame) -> pd.DataFrame:
    """Each kind of hardware gets one more row, for the device that did worst in the soak."""
    soaks = views.soak_ratios(survey)
    if soaks.empty:
        return cells
    numbers = views.device_numbers(survey, soaks["host"], soaks["device"])
    ratio = _lowest(len(cells), numbers, soaks["ratio"])
    cells["device"] = cells["device"].cat.set_categories(
        cells["device"].cat.categories.union([SOAK])
    )
    name = pd.Series(SOAK, cells.index, cells["device"].dtype)
    return pd.concat(
        [cells, cells.assign(device=name, ratio=ratio, state=np.nan)[~np.isnan(ratio)]]
    )


def _grid(survey: Survey, cells: pd.DataFrame) -> _Grid:
    hosts = views.hosts(survey)
    groups = cells.groupby(["hardware", "device"], observed=True)
    kinds = groups["kind"].first()
    keys = sorted(kinds.index, key=lambda key: (key[1] == SOAK, hostlists.natural(key[1])))
    ranks: dict[str, tuple[int, int]] = {}
    for key in keys:
        kind = KIND_ORDER.index(kinds[key]) if kinds[key] in KIND_ORDER else len(KIND_ORDER)
        ranks.setdefault(key[0], (kind, len(ranks)))
    keys.sort(key=lambda key: ranks[key[0]])
    row_of_group = np.array([1 + keys.index(key) for key in kinds.index])
    at = row_of_group[groups.ngroup()], cells["host"].cat.codes.to_numpy()
    losses, states = np.full((2, 1 + len(keys), len(hosts)), np.nan, np.float32)
    np.fmax.at(losses, at, 100 * (1 - cells["ratio"].to_numpy(np.float32)))
    np.fmax.at(states, at, cells["state"].to_numpy(np.float32))
    states[(states == NOT_COMPARED) & np.isfinite(losses)] = np.nan
    # A host that never answered has no devices on record.
    is_empty = (np.isnan(losses) & np.isnan(states)).all(0)
    states[(hosts["status"] == "missing").to_numpy() & ((states == NOT_COMPARED) | is_empty)] = (
        FAILED
    )
    states[0] = hosts["verdict"].map({name: n for n, name in enumerate(STATES)}).to_numpy(float)
    return _Grid(losses, states, keys)


def _ranges(survey: Survey) -> list[NDArray[np.int64]]:
    """The hosts that share a name on the map, such as cn[49-60], by their places. The worst come
    first. In a small fleet each host has its own, whatever its verdict."""
    hosts = views.hosts(survey)
    if len(hosts) <= NAMES_PER_STRIP:
        return list(np.arange(len(hosts))[:, None])
    worst_first = views.places(hosts.index, views.suspects(survey).index).astype(np.int64)
    rank = np.zeros(len(hosts), int)
    rank[worst_first] = range(len(worst_first))
    own = np.sort(worst_first)
    ends = np.cumsum(hostlists.range_lengths(hosts.index[own]), dtype=int)
    cuts = np.union1d(ends, np.flatnonzero(np.diff(own) > 1) + 1)
    return sorted(np.split(own, cuts)[:-1], key=lambda part: rank[part].min())


def _columns(count: int, named: list[NDArray[np.int64]]) -> pd.DataFrame:
    """Each host's `strip`, `left` edge and `width`, in slots. Named hosts are widened, so that no
    two names overlap and one host shows among thousands."""
    slots = max(STRIP_SLOTS, math.ceil(count / MAX_STRIPS))
    least = np.ones(count, int)
    for own in named:
        # A rack must look larger than a few single hosts.
        names = min(math.sqrt(len(own)), NAMES_PER_STRIP / 10)
        least[own] = math.ceil(names * slots / NAMES_PER_STRIP / len(own))
    units = range(slots // count, 1, -1)
    width = np.maximum(least, next((n for n in units if np.maximum(least, n).sum() <= slots), 1))
    left = width.cumsum() - width
    strip = left * math.ceil(width.sum() / slots) // width.sum()
    left -= left[np.searchsorted(strip, strip)]
    return pd.DataFrame({"strip": strip, "left": left, "width": width})


def _names(
    survey: Survey, columns: pd.DataFrame, named: list[NDArray[np.int64]]
) -> list[tuple[int, float, str, bool]]:
    """The strip, place and text of each name, and whether it has a finding."""
    hosts, (strip, left, width) = views.hosts(survey), columns.to_numpy().T
    names, has_finding = hosts.index.to_numpy(), hosts["verdict"].isin(words.FINDINGS).to_numpy()
    found = []
    for own in named:
        for part in np.split(own, np.flatnonzero(np.diff(strip[own])) + 1):
            first, last = part[0], part[-1]
            text = style.label(hostlists.fold(names[part]), 32)
            middle = (left[first] + left[last] + width[last] - 1) / 2
            found.append((strip[first], middle, text, has_finding[first]))
    return found


def _draw_cells(axes: Axes, grid: _Grid, columns: pd.DataFrame, tops: NDArray[np.int64]) -> None:
    """All strips are one image, in which each begins at its row of `tops`."""
    height, width = len(grid.losses), int((columns["left"] + columns["width"]).max())
    losses, states = np.full((2, tops[-1], width), np.nan, np.float32)
    for top, (_, own) in zip(tops, columns.groupby("strip"), strict=False):
        hosts = np.repeat(own.index.to_numpy(), own["width"].to_numpy())
        losses[top : top + height, : len(hosts)] = grid.losses[:, hosts]
        states[top : top + height, : len(hosts)] = grid.states[:, hosts]
    style.draw_losses(axes, losses)
    palette = ListedColormap([colours.VERDICTS[name] for name in STATES])
    axes.imshow(
        states, palette, vmin=-0.5, vmax=len(STATES) - 0.5, aspect="auto", interpolation="none"
    )
    kinds = pd.factorize(np.array([hardware for hardware, _ in grid.rows], object))[0]
    borders = tops[:-1, None] + np.flatnonzero(views.starts(kinds)) + 0.5
    axes.hlines(borders.ravel(), -0.5, width - 0.5, color="white", linewidth=1.5)


def _name_devices(
    axes: Axes, grid: _Grid, tops: NDArray[np.int64], row_inches: float
) -> tuple[float, float]:
    """On the left of each strip, and their hardware on the right of the first. Where the rows are
    thin, those of one kind share a name. Returns the two margins."""
    rows = pd.DataFrame(grid.rows, np.arange(len(grid.rows)) + 1.0, ["hardware", "name"])
    kinds = rows.groupby("hardware", sort=False)["name"]
    middles = [float(np.mean(own.index.to_numpy())) for _, own in kinds]
    places, names = [0, *rows.index], ["verdict", *rows["name"]]
    if row_inches < 0.1:
        places = middles
        names = [
            hostlists.fold(own[own != SOAK]) + f", {SOAK}" * (SOAK in own.array) for _, own in kinds
        ]
    size, names = 8 if row_inches > 0.12 else 7, [style.label(name, 20) for name in names]
    left = style.name_rows(axes, np.add.outer(tops, places).ravel(), names * len(tops), size)
    texts = []
    for hardware, own in kinds:
        room = max(1, int(len(own) * row_inches / 0.12))
        lines = textwrap.wrap(words.printable(hardware), 26, max_lines=room, placeholder="…")
        texts.append("\n".join(map(style.label, lines)))
    return left, style.name_rows(axes, tops[0] + np.array(middles), texts, 7, "right")


def _mark_places(
    axes: Axes, names: "pd.Index[str]", columns: pd.DataFrame, ends: NDArray[Any]
) -> None:
    """A few names below each strip say which hosts it has."""
    most = max(1, int(7 / (style.inches(map(style.label, names[-1:]), 7) + 0.5)))
    for y, (_, own) in zip(ends, columns.groupby("strip"), strict=True):
        count = min(most, 8 if len(ends) == 1 else 4 if len(ends) <= 4 else 1)
        wanted = np.linspace(0, own["left"].iloc[-1], count, endpoint=False)
        for host, x in own["left"].iloc[np.unique(own["left"].searchsorted(wanted))].items():
            text = f"|{style.label(names[host])}"  # type: ignore[call-overload]
            axes.text(x - 0.5, y, text, va="top", fontsize=7, color="#555555")


def heat_map(survey: Survey, access: str | None = None) -> Figure:
    """Hosts by device against the cohort's median: one access, or each device's lowest and the
    soak. Each host with a finding is named."""
    if views.cohorts(survey).empty:
        raise NotMeasuredError(views.NO_COHORT)
    figures = views.figures(survey)
    if access is not None:
        figures = figures[figures["access"] == access]
    if figures["ratio"].isna().all():
        which = "" if access is None else f" for {access}"
        raise NotMeasuredError(f"no cohort has the three devices that a comparison needs{which}")
    hosts, cells = views.hosts(survey), _name_rows(_cells(survey, figures))
    grid = _grid(survey, _with_soaks(survey, cells) if access is None else cells)
    named = _ranges(survey)
    columns = _columns(len(hosts), named[:MAX_NAMES])
    names = _names(survey, columns, named[:MAX_NAMES])

    strips = int(columns["strip"].iloc[-1]) + 1
    row_inches = 0.2 if strips == 1 else 0.11 if strips * len(grid.losses) <= 200 else 0.06
    longest = style.inches([text for _, _, text, _ in names], 7)
    is_level = len(hosts) <= NAMES_PER_STRIP and longest * 1.2 < 7 / len(hosts)
    has_names = np.isin(np.arange(strips), [strip for strip, *_ in names])
    above = np.ceil(
        np.where(has_names, 0.15 if is_level else longest * 1.15 + 0.05, 0) / row_inches
    )
    height = len(grid.losses) + math.ceil(0.2 / row_inches)
    tops = np.append(above, 0).cumsum().astype(int) + height * np.arange(strips + 1)

    title = "Each device's lowest figure" if access is None else style.label(words.access(access))
    title += ", against the median of like devices"
    if len(named) > MAX_NAMES:
        title += f"\nOnly the worst {MAX_NAMES:,} hosts or ranges of hosts are named"
    figure = style.new_figure(title, 1.1 + tops[-1] * row_inches)
    axes = figure.subplots()
    axes.set_axis_off()
    _draw_cells(axes, grid, columns, tops)
    for strip, x, text, has_finding in names:
        look = {"weight": "bold"} if has_finding else {"color": "#555555"}
        turn = 0 if is_level else 90
        y = tops[strip] - 0.5 - 0.04 / row_inches
        axes.text(x, y, text, look, ha="center", va="bottom", rotation=turn, fontsize=7)
    if len(hosts) > NAMES_PER_STRIP:
        _mark_places(axes, hosts.index, columns, tops[:-1] + len(grid.losses) - 0.4)
    left, right = _name_devices(axes, grid, tops[:-1], row_inches)
    key = style.loss_key()
    for state, (verdict, name) in enumerate(STATES.items()):
        if (grid.states == state).any():
            key[name] = style.swatch(colours.VERDICTS[verdict])
    return style.finish(figure, left, right, 0, key)
