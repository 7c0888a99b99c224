"""One survey file, cut down to a figure for each quantity, memory or link, host and run."""

import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bwsurvey import views, words
from bwsurvey.survey import Survey

PROBE = ["access", "working_set_bytes", "kernel_id", "model", "threads"]
IN_EVERY_PROFILE = ("copy", "read", "write")
HASH_FACTOR = 1_000_003  # a prime


@dataclass(frozen=True)
class Quantity:
    """A row of /quantities."""

    name: str
    better: str
    tolerance: float

    @property
    def is_bandwidth(self) -> bool:
        return self.name in ("bandwidth", "network_bandwidth")

    @property
    def sign(self) -> int:
        return -1 if self.better == "lower" else 1


@dataclass(frozen=True)
class Figures:
    """Arrays with an entry for each figure in one file."""

    visit: NDArray[np.int32]  # the row of /hosts: one host in one run
    setup: NDArray[np.uint64]  # the same in any file for the same device name, hardware and probes
    log_rate: NDArray[np.float32]  # the mean over those probes, signed so that higher is better
    dip: NDArray[np.float32]  # of the logarithm, in an attempt that a retest cleared; or 0
    setups: dict[int, tuple[Quantity, str, str | None, str | None]]  # and device, link and model


def read_runs(survey: Survey) -> pd.DataFrame:
    """Each run's start, file and labels, indexed by its number."""
    runs = survey.table("runs", ["run", "start_unix_ns", "start_time"]).set_index("run")
    labels: dict[int, dict[str, str]] = {run: {} for run in runs.index}
    for run, key, value in survey.table("labels", ["run", "key", "value"]).to_numpy(object):
        labels[run][key] = "" if pd.isna(value) else value
    name = survey.path.name
    names = [name if len(runs) == 1 else f"run {run} of {name}" for run in runs.index]
    return runs.assign(labels=pd.Series(labels, runs.index, object), name=names)


def read_visits(survey: Survey) -> pd.DataFrame:
    """Each host of each run, with those of its settings that the file records."""
    settings = [name for name in words.SETTINGS if survey.has_column("hosts", name)]
    return survey.table("hosts", ["name", "run", "latest", *settings], keep=True)


def _observed(survey: Survey) -> tuple[dict[str, Any], list[Quantity]]:
    """The columns of the observations that make series, with `quantity` as an index of the list.
    A core or a switch is recorded only when it looks slow, which makes no series."""
    known = survey.table("quantities", ["name", "better", "tolerance"]).dropna(subset="tolerance")
    quantities = [Quantity(*row) for row in known.to_numpy(object)]
    columns = ["host", "run", "device", "value", "expected", "dip", "measurement"]
    table = survey.table("observations", [*columns, "quantity", "part", "counts", "decides"])
    seen: dict[Any, Any] = {
        name: column.to_numpy(np.int64, na_value=-1) if column.dtype == "Int64" else column.array
        for name, column in table.items()
    }
    seen |= {name: table[name].to_numpy() for name in ("value", "expected", "dip")}
    seen["quantity"] = views.places(pd.Index(known["name"]), seen["quantity"])
    is_used = seen["part"].isna() & (seen["counts"] == 1) & (seen["decides"] == 1)
    is_used &= np.isfinite(seen["value"]) & (seen["value"] > 0) & (seen["quantity"] >= 0)
    own = {name: seen[name][is_used] for name in (*columns, "quantity")}
    # A value with no probe depends on more than the file says of it, as a latency does on how far
    # away the partners were. What the judge expected allows for that, so each is scaled by it.
    is_bare = np.isin(own["quantity"], own["quantity"][own["measurement"] < 0])
    if is_bare.any():
        expected = pd.Series(own["expected"][is_bare])
        alike = own["run"][is_bare] * len(quantities) + own["quantity"][is_bare]
        own["value"][is_bare] *= (expected.groupby(alike).transform("median") / expected).to_numpy()
        own["measurement"][is_bare], own["dip"][is_bare] = -1, np.nan
    is_known = ~(np.isnan(own["value"]) | own["device"].isna())
    return {name: column[is_known] for name, column in own.items()}, quantities


def _visit_numbers(seen: dict[str, Any], visits: pd.DataFrame) -> NDArray[np.int32]:
    hosts = seen["host"].categories
    known = views.places(hosts, visits["name"]) + len(hosts) * visits["run"].to_numpy(np.int64)
    rows = np.flatnonzero(visits["name"].isin(hosts))
    found = pd.Index(known[rows]).get_indexer(seen["host"].codes + len(hosts) * seen["run"])
    if (found < 0).any():
        raise ValueError("an observation has no row in /hosts")
    return np.asarray(rows[found], np.int32)


def _hashes(column: Any) -> NDArray[np.uint64]:
    """The same for the same text or number in any file."""
    if not isinstance(column, pd.Categorical):
        return pd.util.hash_array(column.astype(np.int64))
    texts = np.array([*(zlib.crc32(text.encode()) for text in column.categories), -1])
    return pd.util.hash_array(texts)[column.codes]  # type: ignore[no-any-return]


def _link(access: str) -> str | None:
    """In words; None for a device's own memory. A cable can fail in one direction alone."""
    target = views.modifiers(access).get("memory")
    if target == "remote":
        return "sending" if access.startswith("write") else "receiving"
    return None if target is None else f"link to {target}"


def read_figures(survey: Survey, visits: pd.DataFrame) -> Figures | None:
    """Of each noisy quantity that decides, on idle and wholly owned devices."""
    seen, quantities = _observed(survey)
    quantity, device, has_probe = seen["quantity"], seen["device"], seen["measurement"] >= 0
    if not len(quantity):
        return None
    if (survey.column("measurements", "run")[seen["measurement"]] != seen["run"])[has_probe].any():
        raise ValueError("an observation and its measurement are of different runs")
    probe = {name: survey.column("measurements", name)[seen["measurement"]] for name in PROBE}
    for column in probe.values():
        column[~has_probe] = None if isinstance(column, pd.Categorical) else -1
    access = probe["access"].codes
    links = [*map(_link, probe["access"].categories), None]
    visit = _visit_numbers(seen, visits)
    place = (visit.astype(np.int64) * len(quantities) + quantity) * len(device.categories)
    place = (place + device.codes) * len(links) + np.array([links.index(k) for k in links])[access]
    _, first, part = np.unique(place, return_index=True, return_inverse=True)
    # Keeping to the probes that every profile has lets a series go on across profiles.
    is_common = np.append(probe["access"].categories.isin(IN_EVERY_PROFILE), False)[access]
    has_common = np.bincount(part, is_common) > 1
    used = is_common | ~has_common[part]
    sign = np.array([each.sign for each in quantities])[quantity]
    scores, dips = (sign * np.log(seen[name]) for name in ("value", "dip"))
    dip, has_dip = np.zeros(len(first), np.float32), np.isfinite(dips)
    np.maximum.at(dip, part[has_dip], (scores - dips)[has_dip])
    log_rate = np.bincount(part[used], scores[used]) / np.bincount(part[used])
    hashes = _hashes(pd.Categorical([each.name for each in quantities])[quantity])
    for column in (device, *probe.values()):
        hashes = hashes * np.uint64(HASH_FACTOR) ^ _hashes(column)
    setup = np.zeros(len(first), np.uint64)
    np.add.at(setup, part[used], hashes[used])
    setups = {}
    for row, key in pd.Series(setup, first).drop_duplicates().items():
        model = None if pd.isna(probe["model"][row]) else probe["model"][row]
        setups[int(key)] = (quantities[quantity[row]], device[row], links[access[row]], model)
    return Figures(visit[first], setup, log_rate.astype(np.float32), dip, setups)
