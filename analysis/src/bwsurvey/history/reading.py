"""One survey file, cut down to one figure for each memory or link of each host and run."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bwsurvey import views, words
from bwsurvey.survey import Survey

PROBE = ["access", "working_set_bytes", "kernel_id", "model", "threads"]
IN_EVERY_PROFILE = ("copy", "read", "write")
BANDWIDTHS = ("bandwidth", "network_bandwidth")


@dataclass(frozen=True)
class Figures:
    """Arrays with an entry for each figure of one file."""

    visit: NDArray[np.int32]  # the row of /hosts: one host in one run
    setup: NDArray[np.uint64]  # the same in any file for the same device name, hardware and probes
    log_rate: NDArray[np.float32]  # the mean over those probes
    setups: dict[int, tuple[str, str | None, str | None]]  # device, link, model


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


def _bandwidths(survey: Survey, visits: pd.DataFrame) -> pd.DataFrame:
    """The deciding ones of idle and wholly owned devices, each with its probe and its visit."""
    seen = survey.table("observations", ["quantity", "value", "measurement", "counts", "decides"])
    seen = seen[seen["quantity"].isin(BANDWIDTHS) & (seen["counts"] == 1) & (seen["decides"] == 1)]
    seen = seen[np.isfinite(seen["value"]) & (seen["value"] > 0)]
    places = seen["measurement"].to_numpy(np.int64)
    rows = survey.table("measurements", ["host", "run", "device", *PROBE], places)
    known = pd.MultiIndex.from_frame(visits[["name", "run"]])
    rows["visit"] = known.get_indexer(pd.MultiIndex.from_frame(rows[["host", "run"]]))
    if (rows["visit"] < 0).any():
        raise ValueError("a measurement has no row in /hosts")
    return rows.assign(rate=seen["value"].to_numpy())


def _link(access: str) -> str | None:
    """In words; None for a device's own memory. A cable can fail in one direction alone."""
    target = views.modifiers(access).get("memory")
    if target == "remote":
        return "sending" if access.startswith("write") else "receiving"
    return None if target is None else f"link to {target}"


def read_figures(survey: Survey, visits: pd.DataFrame) -> Figures:
    rows = _bandwidths(survey, visits)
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
    has_common = np.bincount(part, is_common) == len(IN_EVERY_PROFILE)
    used = is_common | ~has_common[part]
    part = part[used]
    log_rate = np.bincount(part, np.log(rows["rate"].to_numpy()[used])) / np.bincount(part)
    setup = np.zeros(len(first), np.uint64)
    hashes = pd.util.hash_pandas_object(rows[["device", *PROBE]], index=False).to_numpy()
    np.add.at(setup, part, hashes[used])
    distinct, example = np.unique(setup, return_index=True)
    examples = rows.iloc[first[example]][["device", "access", "model"]].to_numpy(object)
    setups: dict[int, tuple[str, str | None, str | None]] = {
        int(key): (device, _link(access), None if pd.isna(model) else model)
        for key, (device, access, model) in zip(distinct, examples, strict=True)
    }
    visit = rows["visit"].to_numpy(np.int32)[first]
    return Figures(visit, setup, log_rate.astype(np.float32), setups)
