"""One survey as node totals: the sum over a host's NUMA domains, GPUs or network devices."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bwsurvey import hostlists, views, words
from bwsurvey.errors import NotMeasuredError
from bwsurvey.survey import Survey

PARTS = {"numa": "CPU memory", "gpu": "GPU memory", "net": "Network"}
DEVICES = {"numa": "NUMA domain", "gpu": "GPU", "net": "device"}


@dataclass(frozen=True)
class Figure:
    """One access on one type of node. Rates are node totals, in bytes a second."""

    hosts: int
    median_bytes_per_s: float
    p5_bytes_per_s: float
    p95_bytes_per_s: float
    lowest_bytes_per_s: float
    lowest_host: str
    spread: float | None  # from the 5th to the 95th percentile, over the median
    efficiency: float | None  # the median share of the theoretical peak
    peak_bytes_per_s: float | None  # the median node's
    working_set_bytes: list[int]  # of one device
    kernel_ids: list[str]


@dataclass(frozen=True)
class NodeType:
    part: str
    hardware: str
    hosts: int
    figures: dict[str, Figure]  # by access
    settings: dict[str, list[str]]


@dataclass(frozen=True)
class Totals:
    name: str
    start_time: str | None
    hosts: int
    types: list[NodeType]  # the commonest first
    notes: list[str]


def _devices(survey: Survey) -> pd.DataFrame:
    """The rows of views.devices that count, each with its `node`: the like devices of its host that
    ran together. `expected` is how many those are, and `type` says what they are."""
    devices = views.devices(survey)
    devices = devices[devices["kind"].isin(list(PARTS)) & (devices["status"] != "excluded")]
    wave = survey.column("devices", "wave")[devices["row"]].clip(0)
    # MPI sends through the ports, so the two are never summed, even where an import has no waves.
    is_port = views.where(devices["device"], lambda name: name.startswith("port"))
    node = devices.groupby(["host", "kind", wave, is_port], observed=True).ngroup()
    devices = devices.assign(node=node, expected=np.bincount(node)[node])
    alike = (
        devices.groupby(["node", "kind", "hardware"], observed=True)
        .size()
        .reset_index(name="count")
    )
    parts = alike.groupby(["kind", "hardware", "count"], observed=True)
    texts = [
        f"{words.counted(count, DEVICES[kind])} ({name})"
        for kind, name, count in parts.size().index
    ]
    firsts = np.flatnonzero(views.starts(alike["node"].to_numpy()))
    joined = np.array(texts, object)[parts.ngroup()]
    joined[alike["node"].duplicated()] = " + " + joined[alike["node"].duplicated()]
    return devices.assign(type=pd.Categorical(np.add.reduceat(joined, firsts))[node.to_numpy()])


def _rows(survey: Survey, devices: pd.DataFrame) -> pd.DataFrame:
    def column(name: str) -> Any:
        return survey.column("measurements", name)

    is_own = views.where(
        pd.Series(column("access")), lambda a: views.is_own(a.removesuffix("+soak"))
    )
    own = np.flatnonzero(is_own & (column("current") == 1) & (column("memory_figure") == 1))
    numbers = views.device_numbers(survey, column("host")[own], column("device")[own])
    place = devices.index.get_indexer(pd.Index(numbers))
    own, place = own[place >= 0], place[place >= 0]
    rows = survey.table(
        "measurements", ["access", views.SIZE, "kernel_id", "efficiency", views.RATE], own
    )
    rows = rows.assign(
        **{k: devices[k].array[place] for k in ("host", "node", "kind", "type", "expected")}
    )
    return rows.assign(peak=rows[views.RATE] / rows["efficiency"])


def _figure(rows: pd.DataFrame) -> Figure:
    """A node's peak is unknown unless that of each of its devices is known."""
    rows = rows if rows["node"].is_monotonic_increasing else rows.sort_values("node", kind="stable")
    firsts = np.flatnonzero(views.starts(rows["node"].to_numpy()))
    total, peak = (np.add.reduceat(rows[name].to_numpy(), firsts) for name in (views.RATE, "peak"))
    nodes = pd.DataFrame({"total": total, "peak": peak, "host": rows["host"].array[firsts]})
    # Like devices that ran in turn, as the slices of one GPU do, are not summed.
    nodes = nodes.sort_values("total").drop_duplicates("host", keep="last")
    low, median, high = np.quantile(nodes["total"], (0.05, 0.5, 0.95)).tolist()
    with_peak = nodes.dropna(subset="peak")
    efficiency = (with_peak["total"] / with_peak["peak"]).median()
    return Figure(
        hosts=len(nodes),
        median_bytes_per_s=median,
        p5_bytes_per_s=low,
        p95_bytes_per_s=high,
        lowest_bytes_per_s=float(nodes["total"].iloc[0]),
        lowest_host=str(nodes["host"].iloc[0]),
        spread=(high - low) / median if len(nodes) > 1 and median else None,
        efficiency=None if pd.isna(efficiency) else float(efficiency),
        peak_bytes_per_s=None if with_peak.empty else float(with_peak["peak"].median()),
        working_set_bytes=sorted(map(int, rows[views.SIZE].dropna().unique())),
        kernel_ids=sorted(map(str, rows["kernel_id"].dropna().unique())),
    )


def _node_type(hosts: pd.DataFrame, kind: str, hardware: str, rows: pd.DataFrame) -> NodeType:
    hosts = hosts.iloc[rows["host"].unique().codes]
    settings = {s: sorted(hosts[s].dropna().unique()) for s in words.SETTINGS if s in hosts}
    figures = {str(access): _figure(own) for access, own in rows.groupby("access", observed=True)}
    return NodeType(PARTS[kind], hardware, len(hosts), figures, settings)


def _sound_rows(
    survey: Survey, rows: pd.DataFrame, devices: pd.DataFrame
) -> tuple[pd.DataFrame, list[str]]:
    """Without the sums that would understate a node, and with a note on each kind of those."""
    notes = []
    is_whole = rows.groupby(["node", "access"], observed=True)["node"].transform("size")
    is_whole = is_whole == rows["expected"]
    hosts = views.latest_runs(survey).index
    unmeasured = devices.loc[~devices["node"].isin(rows["node"]), "host"]
    absent = hosts.delete(rows["host"].unique().codes)
    lacking = {*rows.loc[~is_whole, "host"].unique(), *unmeasured.unique(), *absent}
    if lacking:
        notes.append(
            f"Totals that lack a device's figure are left out: {hostlists.brief(lacking)}."
        )
    rows = rows if is_whole.all() else rows[is_whole]
    if survey.has_table("figures") and (is_busy := survey.column("figures", "counts") == 0).any():
        busy = views.measured_devices(survey)[survey.column("figures", "measurement")[is_busy]]
        is_busy = rows["node"].isin(devices.loc[devices.index.isin(busy), "node"])
        is_kept = is_busy.groupby(rows["kind"], observed=True).transform("all")
        notes += [
            f"{PARTS[kind]}: every host was busy or only partly given to the job, so the totals "
            "may be low."
            for kind in rows.loc[is_kept, "kind"].unique()
        ]
        if (is_busy := is_busy & ~is_kept).any():
            names = hostlists.brief(rows.loc[is_busy, "host"].unique())
            notes.append(f"Left out as busy, or only partly given to the job: {names}.")
            rows = rows[~is_busy]
    return rows, notes


def totals(survey: Survey, name: str) -> Totals:
    """By the first attempt of each host's latest run, in which all devices were loaded at once."""
    devices = _devices(survey)
    rows, notes = _sound_rows(survey, _rows(survey, devices), devices)
    if rows.empty:
        raise NotMeasuredError(
            f"{survey.path} has no node total: no host has a figure from memory, beyond its "
            "caches, for each of its NUMA domains or GPUs"
        )
    if (views.devices(survey)["status"] == "excluded").any():
        notes.append("The survey's options excluded some devices, which are in no total.")
    if not survey.column("hosts", "latest").all():
        notes.append(f"Of its {words.counted(len(survey.runs), 'run')}, each host's latest counts.")
    hosts = views.about_hosts(survey, words.SETTINGS)
    groups = rows.groupby(["kind", "type"], observed=True)
    types = [_node_type(hosts, str(kind), str(hardware), own) for (kind, hardware), own in groups]
    types.sort(key=lambda each: -each.hosts)
    return Totals(name, survey.attrs.get("start_time"), len(hosts), types, notes)
