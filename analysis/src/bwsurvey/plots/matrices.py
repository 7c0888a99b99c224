"""From each device to each other's memory."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bwsurvey import hostlists, views, words
from bwsurvey.errors import NotMeasuredError
from bwsurvey.plots import style
from bwsurvey.survey import Survey

MAX_WRITTEN = 17  # columns that have room for their numbers
MAX_NAMES = 64  # on one axis


def numa_matrix(survey: Survey, hardware: str | None = None, host: str | None = None) -> Figure:
    """Bandwidth and latency between NUMA domains: the median over hosts with the worst of those
    that have a finding, or one host's."""
    return _matrices(survey, hardware, host, "numa", "NUMA matrix")


def gpu_links(survey: Survey, hardware: str | None = None, host: str | None = None) -> Figure:
    """Each GPU's bandwidth to the host and to its peers: the median over hosts with the worst of
    those that have a finding, or one host's."""
    return _matrices(survey, hardware, host, "gpu", "GPU links")


def _is_remote(access: str) -> bool:
    found = set(views.modifiers(access))
    return "memory" in found and found <= {"memory", "chase"}


def _base(access: str) -> str:
    return access.split("+memory=")[0]


def _cells(survey: Survey, rows: pd.DataFrame, host: str | None) -> pd.DataFrame:
    """For each link, its `median` over the hosts; and the `host`, `value` and `loss` in per cent
    of the one asked for, or else of the worst that has a finding."""
    value, is_latency = rows[views.RATE] / words.GB, views.where(rows["access"], _is_latency)
    if is_latency.any():
        value = value.mask(is_latency, views.with_column(survey, rows, "latency_ns")["latency_ns"])
    groups = value.groupby([rows["access"], rows["device"]], observed=True)
    cells = groups.median().rename("median").reset_index().astype({"access": str, "device": str})
    cells["base"] = [_base(access) for access in cells["access"]]
    cells["memory"] = [
        views.modifiers(access).get("memory", device)
        for access, device in zip(cells["access"], cells["device"], strict=True)
    ]
    chosen = rows["host"].isin(views.suspects(survey).index if host is None else [host]).to_numpy()
    own = pd.DataFrame({"host": rows["host"], "value": value, "cell": groups.ngroup()})[chosen]
    share = own["value"] / cells["median"].to_numpy()[own["cell"]]
    own["loss"] = 100 * (1 - share.mask(is_latency[chosen], 1 / share))
    return cells.join(
        own.sort_values("loss").drop_duplicates("cell", keep="last").set_index("cell")
    )


def _is_latency(access: str) -> bool:
    return "chase" in views.modifiers(access)


def _matrices(
    survey: Survey, hardware: str | None, host: str | None, kind: str, title: str
) -> Figure:
    def select(rows: pd.DataFrame) -> pd.DataFrame:
        rows = views.with_devices(survey, rows)
        rows = rows[views.where(rows["device"], lambda name: name.startswith(kind))]
        return rows if host is None or (rows["host"] == host).any() else rows[:0]

    if host is not None and host not in views.hosts(survey).index:
        known = hostlists.brief(views.hosts(survey).index)
        raise NotMeasuredError(f"{survey.path} has no host {host!r}, only {known}")
    what = f"the {title}" if host is None else f"the {title} on {host}"
    hardware, rows = style.choose(survey, hardware, what, _is_remote, select)
    if kind == "numa":
        bases = set(map(_base, rows["access"].unique()))
        local = views.rows(survey, hardware, bases.__contains__)
        rows = pd.concat([rows, views.with_devices(survey, local[local["memory_figure"]])])
    rows = rows[rows["memory_figure"]]
    cells = _cells(survey, rows, host)
    if host is not None:
        cells = cells.dropna(subset="value")
    if cells.empty:
        raise NotMeasuredError(f"{survey.path} has the {title} only at sizes that fit in cache")
    hosts = rows["host"].nunique()
    if host is not None:
        whose = f"{style.label(host)}, coloured against the median of all hosts"
    elif hosts == 1:
        whose = style.label(rows["host"].iloc[0])
    else:
        whose = f"the median of {hosts:,} hosts, and the worst host that has a finding"
    panels = cells.groupby("base")
    across = min(len(panels), 2 if cells["memory"].nunique() <= 5 else 1)
    down = -(-len(panels) // across)
    height = 0.9 + down * (1.05 + 0.34 * min(cells["device"].nunique(), 24))
    figure = style.new_figure(f"{title}: {whose}", height, hardware)
    for place, (base, own) in enumerate(panels):
        axes = figure.add_subplot(down, across, place + 1)
        unit = "latency (ns)" if _is_latency(str(base)) else "bandwidth (GB/s)"
        worst = _draw_matrix(axes, own, host is not None, 7.5 / across)
        style.set_title(axes, f"{style.label(base)}: {unit}{worst}")
    left = 0.5 + style.inches(map(style.label, cells["device"]))
    return style.finish(
        figure,
        left,
        below=0.55 if cells["memory"].nunique() <= MAX_WRITTEN else 0.8,
        key=style.loss_key(),
    )


def _draw_matrix(axes: Axes, cells: pd.DataFrame, is_one_host: bool, inches: float) -> str:
    """Returns the worst hosts in words, if the cells have no room for them."""
    devices, memories = (
        pd.Index(sorted(set(cells[key]), key=hostlists.natural)) for key in ("device", "memory")
    )
    left_out = max(len(devices), len(memories)) > MAX_NAMES
    devices, memories = devices[:MAX_NAMES], memories[:MAX_NAMES]
    cells = cells.assign(
        y=views.places(devices, cells["device"]),
        x=views.places(memories, cells["memory"]),
        loss=cells["loss"].fillna(0),
    )
    cells = cells[(cells["x"] >= 0) & (cells["y"] >= 0)].sort_values("loss")
    cells = cells.drop_duplicates(["y", "x"], keep="last")
    grid = np.full((len(devices), len(memories)), np.nan)
    grid[cells["y"], cells["x"]] = cells["loss"]
    style.draw_losses(axes, grid)
    axes.hlines(np.arange(1, len(devices)) - 0.5, -0.5, len(memories) - 0.5, color="white")
    axes.vlines(np.arange(1, len(memories)) - 0.5, -0.5, len(devices) - 0.5, color="white")
    is_written = len(memories) <= MAX_WRITTEN
    letters = int(inches / len(memories) / 0.06)
    for cell in cells.to_dict("records") if is_written else ():
        text = words.number(cell["value" if is_one_host else "median"])
        if not is_one_host and cell["loss"] >= style.NOTABLE_LOSS:
            usual = f" (of {text})" if letters >= 12 else ""
            name = style.label(cell["host"], max(letters, 8))
            text = f"{name}\n{words.number(cell['value'])}{usual}"
        colour = "white" if cell["loss"] >= style.DARK_LOSS else "black"
        axes.text(cell["x"], cell["y"], text, color=colour, fontsize=7, ha="center", va="center")
    turn = 0 if len(memories) <= MAX_WRITTEN else 90
    axes.set_xticks(range(len(memories)), map(style.label, memories), rotation=turn)
    axes.set_yticks(range(len(devices)), map(style.label, devices))
    cut = f" (at most the first {MAX_NAMES} are drawn)" if left_out else ""
    axes.set(xlabel="where the buffers are" + cut, ylabel="device that runs")
    worst = cells.loc[cells["loss"] >= style.NOTABLE_LOSS, "host"][::-1].unique()
    names = words.some([style.label(name, 24) for name in worst], 3)
    return f"; the worst: {names}" if names and not (is_written or is_one_host) else ""
