"""Files of 0.1.0 and 0.2.0 lack some of the columns and tables in which later files give the
judge's answers, so they are worked out here. Nothing in this module applies to a newer file."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from bwsurvey.survey import Survey

RATE = "bandwidth_bytes_per_s"
DEVICE = ["host", "run", "device"]
PROBE = [*DEVICE, "access"]
# Those of src/judge/observe/load.c.
BUSY_CORES, BUSY_CORES_PER_CORE, MAX_BUSY_CORES = 0.2, 0.002, 0.4
MAX_USUAL_LOAD_PER_CORE, MIN_HOSTS = 0.01, 3
LOW_TRANSFER_SHARE, TOLERANCE = 0.8, 0.05
QUANTITIES = ["bandwidth", "network_bandwidth"]


def _latest(survey: "Survey") -> "pd.Series[bool]":
    return ~survey.table("hosts", ["name"]).duplicated(keep="last")


def _device_class(survey: "Survey") -> "pd.Series[int]":
    keys = ["kind", "model", "memory_kind", "domains_per_package"]
    return survey.table("devices", keys).groupby(keys, dropna=False).ngroup()


def _current(survey: "Survey") -> "pd.Series[bool]":
    rows = survey.table("measurements", ["host", "run", "status", "attempt"])
    latest = survey.table("hosts", ["name", "run"]).groupby("name")["run"].max()
    is_latest = rows["run"] == rows["host"].astype(object).map(latest)
    return (rows["status"] == "ok") & (rows["attempt"] == 1) & is_latest


def _memory_figure(survey: "Survey") -> "pd.Series[bool]":
    rows = survey.table("measurements", [*PROBE, "working_set_bytes", "status", "level"])
    rows["size"] = rows["working_set_bytes"].where(rows["status"] == "ok")
    is_largest = rows["size"] == rows.groupby(PROBE, observed=True)["size"].transform("max")
    return is_largest.fillna(False) & ~rows["level"].isin(["L1", "L2", "L3", "mixed"])


def _cohort(survey: "Survey") -> "pd.Series[Any]":
    """That of the device's first figure with no modifier."""
    devices = [survey.column("devices", name) for name in ("host", "run", "name")]
    if not survey.has_table("figures"):
        return pd.Series(pd.NA, range(len(devices[0])), "Int64")
    places = survey.column("figures", "measurement")
    host, run, device, access = (survey.column("measurements", k)[places] for k in PROBE)
    is_plain = ~access.categories.str.contains("+", regex=False)[access.codes]

    def keys(hosts: Any, runs: Any, names: Any) -> Any:
        return (runs.astype(np.int64) * len(host.categories) + hosts) * len(
            device.categories
        ) + names

    cohorts = pd.Series(survey.column("figures", "cohort"), keys(host.codes, run, device.codes))
    hosts, names = (
        host.categories.get_indexer(devices[0]),
        device.categories.get_indexer(devices[2]),
    )
    wanted = np.where((hosts < 0) | (names < 0), -1, keys(hosts, devices[1], names))
    return pd.Series(cohorts[is_plain].groupby(level=0).first(), dtype="Int64").reindex(wanted)


def by_harm(incidents: pd.DataFrame) -> pd.DataFrame:
    """The order of src/judge/explain/incidents.c, from that of 0.2.0."""
    order = np.lexsort((-incidents["host_count"].to_numpy(int), incidents["verdict"] != "corrupt"))
    return incidents.iloc[order].reset_index(drop=True)


def _expected_transfer(survey: "Survey") -> "pd.Series[float]":
    pairs = survey.table("pairs", ["run", "round", "switches", RATE])
    alike = pairs.groupby(["run", "round", "switches"], dropna=False)
    # Of two transfers, the faster: their mean would hide a slow one.
    return alike[RATE].transform("quantile", 0.5, "higher")


def _low_transfer(survey: "Survey") -> "pd.Series[bool]":
    return survey.table("pairs", [RATE])[RATE] < LOW_TRANSFER_SHARE * _expected_transfer(survey)


def _with_probes(survey: "Survey", figures: pd.DataFrame) -> pd.DataFrame:
    places = figures["measurement"].to_numpy(np.int64)
    return survey.table("measurements", PROBE, places, keep=True).join(figures)


def _is_busy(rows: pd.DataFrame) -> "pd.Series[bool]":
    """For all measurements, with their devices' columns."""
    load, sizes = rows["other_load_cores"], rows[["cores_total", "threads"]].fillna(0)
    loaded = rows[(sizes["threads"] > 0) & load.notna()]
    loaded = loaded[loaded["run"] == loaded.groupby("host")["run"].transform("max")]
    votes = loaded.groupby("host").agg({"model": "last", "other_load_cores": "median"})
    of_model = votes.groupby("model")["other_load_cores"]
    usual = rows["model"].map(of_model.median()[of_model.size() >= MIN_HOSTS]).fillna(0)
    cores = (sizes.max(axis=1) * rows["domains_per_package"].fillna(1).clip(1)).astype(float)
    limit = usual.clip(0, MAX_USUAL_LOAD_PER_CORE * cores)
    limit += (BUSY_CORES + BUSY_CORES_PER_CORE * cores).clip(upper=MAX_BUSY_CORES)
    return (load >= limit) | (rows["gpu_processes"].fillna(0) > 0)


def _can_decide(rows: pd.DataFrame) -> "pd.Series[bool]":
    is_link = (rows["level"] == "link") | (rows["level"].isna() & (rows["kind"] != "numa"))
    is_plain_link = is_link & rows["access"].str.fullmatch(r"\w+\+memory=\w+(\+alone)?")
    return is_plain_link | rows["access"].str.fullmatch(r"\w+|read\+memory=numa\d+")


def _median_attempts(survey: "Survey") -> pd.DataFrame:
    """Of each deciding probe in each run. Busy attempts count only where most were busy."""
    columns = ["access", "level", "model", "threads", "other_load_cores", "gpu_processes"]
    rows = survey.table("measurements", [*DEVICE, *columns, RATE, "memory_figure"], keep=True)
    rows = rows.astype({"host": object, "device": object, "model": object}).fillna({"model": ""})
    columns = ["host", "run", "name", "kind", "cores_owned", "cores_total", "domains_per_package"]
    devices = survey.table("devices", columns).rename(columns={"name": "device"})
    rows = rows.merge(devices, "left", DEVICE)
    rows = rows.assign(measurement=rows.index, busy=_is_busy(rows))
    rows = rows[(rows["memory_figure"] == 1) & _can_decide(rows)]
    mostly_busy = rows.groupby(PROBE, observed=True)["busy"].transform("mean") >= 0.5
    rows = rows[rows["busy"] == mostly_busy]
    rows = rows.assign(value=rows.groupby(PROBE, observed=True)[RATE].transform("median"))
    rows = rows.drop_duplicates(PROBE)
    # A GPU's link by itself decides in place of all GPUs' links at once.
    rows = rows.assign(access=rows["access"].str.removesuffix("+alone"))
    rows = rows.drop_duplicates(PROBE, keep="last")
    is_partly_owned = (2 * rows["cores_owned"] < rows["cores_total"]).fillna(False)
    return rows.assign(counts=~rows["busy"] & ~is_partly_owned)


def _observations(survey: "Survey") -> pd.DataFrame:
    """Bandwidths only. Such a file has what they were held against only for the latest runs."""
    hosts, parts = survey.table("hosts", ["name", "run", "latest"], keep=True), []
    if survey.has_table("figures"):
        names = {RATE: "value", "expected_bytes_per_s": "expected"}
        names |= {"threshold_bytes_per_s": "threshold"}
        figures = survey.table("figures").rename(columns=names)
        parts.append(figures.assign(low=figures["value"] < figures["threshold"]))
    is_recorded = (hosts["latest"] == 1) & survey.has_table("figures")
    if not is_recorded.all():
        recorded = pd.MultiIndex.from_frame(hosts.loc[is_recorded, ["name", "run"]])
        rows = _median_attempts(survey)
        parts.append(rows[~pd.MultiIndex.from_frame(rows[["host", "run"]]).isin(recorded)])
    whole = dict.fromkeys(["low", "measurement", "counts"], "Int64")
    columns = ["value", "expected", "threshold", *whole]
    table = pd.concat(part.reindex(columns=columns).astype(whole) for part in parts)
    table = _with_probes(survey, table.sort_values("measurement", ignore_index=True))
    is_network = table["access"].str.endswith("+memory=remote")
    quantity = pd.Categorical.from_codes(is_network.astype(int), pd.Index(QUANTITIES))
    number = table.groupby(["host", "run"], observed=True).cumcount()
    return table.assign(part=None, quantity=quantity, decides=1, number=number, dip=np.nan)


def _quantities(survey: "Survey") -> pd.DataFrame:
    return pd.DataFrame(
        {"name": QUANTITIES, "unit": "bytes/s", "better": "higher", "tolerance": TOLERANCE}
    )


COLUMNS: dict[str, dict[str, Callable[["Survey"], "pd.Series[Any]"]]] = {
    "hosts": {"latest": _latest},
    "devices": {"device_class": _device_class, "cohort": _cohort},
    "measurements": {"current": _current, "memory_figure": _memory_figure},
    "pairs": {"expected_bytes_per_s": _expected_transfer, "low": _low_transfer},
}
TABLES = {"observations": _observations, "quantities": _quantities}
