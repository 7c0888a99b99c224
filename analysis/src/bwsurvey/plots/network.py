"""The pair matrix: from host to host, or between blocks of hosts where there are many."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bwsurvey import colours, hostlists, transfers, views, words
from bwsurvey.errors import NotMeasuredError
from bwsurvey.plots import style
from bwsurvey.survey import Survey

MAX_BLOCKS = 48
MAX_NAMED = 16
MAX_WRITTEN = 12  # columns that have room for their numbers


@dataclass(frozen=True)
class _Blocks:
    number: "pd.Series[int]"  # of each host's block
    names: list[str]
    meaning: str  # of a row or a column; empty where it is one host


def _blocks(paths: "pd.Series[str]") -> _Blocks:
    """A block never splits a switch, so that a slow uplink shows as one row and one column."""
    if len(paths) <= MAX_BLOCKS:
        return _Blocks(pd.Series(range(len(paths)), paths.index), list(paths.index), "")
    units, leaves = pd.factorize(paths)
    names, noun = [path.rpartition(".")[2] or "unknown" for path in leaves], "leaf switch"
    if len(leaves) < 3:
        units, names, noun = np.arange(len(paths)), list(paths.index), "host"
    size = math.ceil(len(names) / MAX_BLOCKS)
    plural = "leaf switches" if noun == "leaf switch" else "hosts"
    meaning = f"a {noun}" if size == 1 else f"{size:,} {plural}, from the one named"
    return _Blocks(pd.Series(units // size, paths.index), names[::size], meaning)


def _block_names(survey: Survey, blocks: _Blocks, pairs: pd.DataFrame) -> dict[int, str]:
    """Some blocks' names, and always those with a host whose finding is about the network. Such a
    name says which hosts those are."""
    suspects = views.suspects(survey)
    is_blamed = suspects["device"].isin(pairs["device"].unique()) | (
        suspects["verdict"] == "missing"
    )
    blamed = blocks.number.reindex(suspects.index[is_blamed]).dropna().astype(int)
    step = math.ceil(len(blocks.names) / (MAX_NAMED if blocks.meaning else MAX_BLOCKS))
    names = {n: style.label(blocks.names[n], 16) for n in range(0, len(blocks.names), step)}
    for number in blamed.unique():
        own = blamed.index[blamed == number]
        name, hosts = style.label(blocks.names[number], 16), [style.label(k, 16) for k in own]
        more = f" +{len(hosts) - 1}" if len(hosts) > 1 else ""
        names[number] = f"{hosts[0]}{more} ► {name}" if blocks.meaning else f"► {name}"
    return names


def _draw(axes: Axes, cells: pd.DataFrame, names: dict[int, str], count: int) -> None:
    """`cells` has the sender's block, the receiver's, a `loss`, and the `value` that it is of."""
    grid = np.full((count, count), np.nan)
    grid[cells["from"], cells["to"]] = cells["loss"]
    style.draw_losses(axes, grid)
    for cell in cells.to_dict("records") if count <= MAX_WRITTEN else ():
        look = {"fontsize": 7, "color": "white" if cell["loss"] >= style.DARK_LOSS else "black"}
        axes.text(
            cell["to"], cell["from"], words.number(cell["value"]), look, ha="center", va="center"
        )
    size = 7 if count <= MAX_NAMED else 6
    style.name_rows(axes, names, list(names.values()), size)
    axes.set_xticks([])
    below = axes.get_xaxis_transform()
    for x, name in names.items():
        axes.text(
            x, -0.01, name, transform=below, rotation=90, ha="center", va="top", fontsize=size
        )


def _losses(pairs: pd.DataFrame, blocks: _Blocks) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each panel's title and cells."""
    numbers = blocks.number.to_numpy()
    sender, receiver = (
        numbers[views.places(blocks.number.index, pairs[k])] for k in transfers.ENDS
    )
    cell = sender * len(blocks.names) + receiver
    rate, latency = pairs[views.RATE], pairs["latency_ns"]

    def worst(share: "pd.Series[float]", value: "pd.Series[float]") -> pd.DataFrame:
        is_known = share.notna().to_numpy()
        rows = share[is_known].groupby(cell[is_known]).idxmin()
        return cells(pd.Series(share[rows].to_numpy(), rows.index), value[rows].to_numpy())

    def cells(share: "pd.Series[float]", value: Any) -> pd.DataFrame:
        y, x = np.divmod(share.index.to_numpy(), len(blocks.names))
        return pd.DataFrame({"from": y, "to": x, "loss": 100 * (1 - share), "value": value})

    usual = rate.groupby(pairs["device"], observed=True).transform("median")
    yield (
        "the worst bandwidth (Gb/s)",
        worst(rate / pairs["expected_bytes_per_s"].fillna(usual), 8 * rate / words.GB),
    )
    if latency.notna().any():
        alike = latency.groupby([pairs["device"], pairs["switches"]], observed=True, dropna=False)
        yield "the worst latency (µs)", worst(alike.transform("median") / latency, latency / 1e3)
    if blocks.meaning:
        medians = (
            pd.DataFrame({"share": rate / usual, "value": 8 * rate / words.GB})
            .groupby(cell)
            .median()
            .dropna()
        )
        yield (
            "the median bandwidth, against all distances (Gb/s)",
            cells(medians["share"], medians["value"]),
        )


def pair_matrix(survey: Survey, hosts: Iterable[str] | None = None) -> Figure:
    """Bandwidth and latency from sender to receiver. `hosts` keeps only their transfers."""
    pairs = transfers.latest(survey)
    if hosts is not None:
        wanted = {hosts} if isinstance(hosts, str) else set(hosts)
        if unknown := wanted - {*pairs["host"].unique(), *pairs["peer_host"].unique()}:
            raise NotMeasuredError(f"{survey.path} has no transfer of {hostlists.brief(unknown)}")
        pairs = pairs[pairs["host"].isin(wanted) | pairs["peer_host"].isin(wanted)]
        if pairs.empty:
            raise NotMeasuredError("a pair matrix needs at least one host")
    blocks = _blocks(transfers.switch_paths(survey, pairs))
    title = f"Transfers between {words.counted(len(blocks.number), 'host')}, against like transfers"
    title += "\nA row sends, and a column receives"
    title += f". Each is {blocks.meaning}" if blocks.meaning else ""
    panels, names = list(_losses(pairs, blocks)), _block_names(survey, blocks, pairs)
    margin, down = style.inches(names.values(), 7) + 0.15, math.ceil(len(panels) / 2)
    figure = style.new_figure(title, 1 + down * (4.3 + margin))
    failed = pairs.loc[pairs["status"] != "ok", list(transfers.ENDS)]
    y, x = np.unique([blocks.number[failed[end].to_numpy()] for end in transfers.ENDS], axis=1)
    for place, (name, cells) in enumerate(panels):
        axes = figure.add_subplot(down, 2, place + 1)
        _draw(axes, cells, names, len(blocks.names))
        if len(failed) and name.startswith("the worst"):
            colour, size = colours.VERDICTS["missing"], min(10, 220 / len(blocks.names))
            axes.plot(x, y, "X", color=colour, ms=size, label="timed out or damaged")
        style.set_title(axes, name if len(blocks.names) <= MAX_WRITTEN else name.split(" (")[0])
    key = style.loss_key() | {"not paired": style.swatch("white")}
    return style.finish(figure, margin, 0.1, margin, key)
