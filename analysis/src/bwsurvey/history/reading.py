"""One survey file, cut down to a figure for each quantity, memory or link, host and run."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bwsurvey import views, words
from bwsurvey.survey import Survey

PROBE = ["access", "working_set_bytes", "kernel_id", "model", "threads"]
IN_EVERY_PROFILE = ("copy", "read", "write")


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
    """Arrays with an entry for each figure of one quantity in one file."""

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
    return survey.table("hosts", ["name", "run", "latest", *settings])


def _with_probes(survey: Survey, seen: pd.DataFrame) -> pd.DataFrame:
    places = seen["measurement"].to_numpy(np.int64)
    rows = survey.table("measurements", ["host", "run", "device", *PROBE], places)
    return rows.assign(value=seen["value"].to_numpy(), dip=seen["dip"].to_numpy())


def _without_probes(survey: Survey, seen: pd.DataFrame) -> pd.DataFrame:
    """Such values depend on more than the file says of them, as a latency does on how far away the
    partners were. What the judge expected allows for that, so each is scaled by it."""
    rows = survey.table(
        "observations", ["host", "run", "device", "expected"], seen.index.to_numpy()
    )
    usual = rows.groupby("run")["expected"].transform("median")
    rows["value"] = seen["value"].to_numpy() * usual / rows["expected"]
    rows = rows.assign(**dict.fromkeys(PROBE, ""), dip=np.nan).dropna(subset=["value", "device"])
    return rows.astype({"access": "category", "device": "category"})


def _link(access: str) -> str | None:
    """In words; None for a device's own memory. A cable can fail in one direction alone."""
    target = views.modifiers(access).get("memory")
    if target == "remote":
        return "sending" if access.startswith("write") else "receiving"
    return None if target is None else f"link to {target}"


def _figures(quantity: Quantity, rows: pd.DataFrame, visits: pd.DataFrame) -> Figures:
    known = pd.MultiIndex.from_frame(visits[["name", "run"]])
    rows["visit"] = known.get_indexer(pd.MultiIndex.from_frame(rows[["host", "run"]]))
    if (rows["visit"] < 0).any():
        raise ValueError("a measurement has no row in /hosts")
    accesses = list(rows["access"].cat.categories)
    links = [_link(access) for access in accesses]
    link_numbers = np.array([links.index(link) for link in links], np.int64)
    place = rows["visit"].to_numpy(np.int64) * len(rows["device"].cat.categories)
    place = (place + rows["device"].cat.codes.to_numpy()) * len(accesses)
    _, first, part = np.unique(
        place + link_numbers[rows["access"].cat.codes], return_index=True, return_inverse=True
    )
    # Keeping to the probes that every profile has lets a series go on across profiles.
    is_common = rows["access"].isin(IN_EVERY_PROFILE).to_numpy()
    has_common = np.bincount(part, is_common) > 1
    used = is_common | ~has_common[part]
    scores, dips = (quantity.sign * np.log(rows[name].to_numpy()) for name in ("value", "dip"))
    dip, has_dip = np.zeros(len(first), np.float32), np.isfinite(dips)
    np.maximum.at(dip, part[has_dip], (scores - dips)[has_dip])
    part = part[used]
    log_rate = np.bincount(part, scores[used]) / np.bincount(part)
    setup = np.full(len(first), zlib.crc32(quantity.name.encode()), np.uint64)
    hashes = pd.util.hash_pandas_object(rows[["device", *PROBE]], index=False).to_numpy()
    np.add.at(setup, part, hashes[used])
    distinct, example = np.unique(setup, return_index=True)
    examples = rows.iloc[first[example]][["device", "access", "model"]].to_numpy(object)
    setups: dict[int, tuple[Quantity, str, str | None, str | None]] = {
        int(key): (quantity, device, _link(access), None if pd.isna(model) else model)
        for key, (device, access, model) in zip(distinct, examples, strict=True)
    }
    visit = rows["visit"].to_numpy(np.int32)[first]
    return Figures(visit, setup, log_rate.astype(np.float32), dip, setups)


def read_figures(survey: Survey, visits: pd.DataFrame) -> Iterator[Figures]:
    """Of each noisy quantity that decides, on idle and wholly owned devices. A core or a switch is
    recorded only when it looks slow, which makes no series."""
    columns = ["quantity", "part", "value", "dip", "measurement", "counts", "decides"]
    seen = survey.table("observations", columns)
    seen = seen[seen["part"].isna() & (seen["counts"] == 1) & (seen["decides"] == 1)]
    seen = seen[np.isfinite(seen["value"]) & (seen["value"] > 0)]
    noisy = survey.table("quantities", ["name", "better", "tolerance"])
    noisy = noisy[noisy["tolerance"].notna() & noisy["name"].isin(seen["quantity"].unique())]
    for name, better, tolerance in noisy.to_numpy(object):
        own = seen[seen["quantity"] == name]
        rows = (_with_probes if own["measurement"].notna().all() else _without_probes)(survey, own)
        if len(rows):
            yield _figures(Quantity(name, better, tolerance), rows, visits)
