"""A survey's tables joined for plotting. Nothing here judges: verdicts come from the file."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from bwsurvey import words
from bwsurvey.errors import NotMeasuredError
from bwsurvey.survey import Survey

T = TypeVar("T")
HARDWARE = ["model", "memory_kind", "domains_per_package", "threads"]
CACHES = {"L1": "l1_bytes", "L2": "l2_bytes", "L3": "l3_bytes"}
VARIANTS = {"streaming", "plain", "tuned"}  # modifiers that only choose another kernel
NO_COHORT = "the survey has no figure from a probe that decides verdicts"
RATE = "bandwidth_bytes_per_s"


def _once(compute: Callable[[Survey], T]) -> Callable[[Survey], T]:
    results: WeakKeyDictionary[Survey, T] = WeakKeyDictionary()

    @wraps(compute)
    def remembered(survey: Survey) -> T:
        if survey not in results:
            results[survey] = compute(survey)
        return results[survey]

    return remembered


def measured(survey: Survey, name: str, what: str) -> pd.DataFrame:
    """A table that only some surveys have, or NotMeasuredError where it is absent or empty."""
    if survey.has_table(name) and len(table := survey.table(name)):
        return table
    raise NotMeasuredError(f"{survey.path} has no {what}")


def modifiers(access: str) -> dict[str, str]:
    """'read+chase+memory=numa1' gives {'chase': '', 'memory': 'numa1'}."""
    return {name: value for name, _, value in (m.partition("=") for m in access.split("+")[1:])}


def is_own(access: str) -> bool:
    """Whether it is a sequential access to a device's own memory, or over its network link."""
    found = modifiers(access)
    return set(found) <= VARIANTS or found == {"memory": "remote"}


def with_access(rows: pd.DataFrame, wanted: Callable[[str], bool]) -> pd.DataFrame:
    return rows[rows["access"].isin([a for a in rows["access"].unique() if wanted(a)])]


@_once
def hosts(survey: Survey) -> pd.DataFrame:
    """Each host's latest run and its verdict, in natural order, indexed by name."""
    latest = survey.hosts[survey.hosts["latest"] == 1].set_index("name")
    return latest.join(survey.verdicts.set_index("host"))


@_once
def cohorts(survey: Survey) -> pd.DataFrame:
    """The file's cohorts, with `hardware` and `probe` in words."""
    if not survey.has_table("cohorts"):
        raise NotMeasuredError(
            "the file records no cohorts; 'bwsurvey merge -o NEW.h5 OLD.h5' adds them"
        )
    table = survey.cohorts.copy()
    table["hardware"] = [
        words.device("net" if access.endswith("+memory=remote") else None, *key)
        for access, *key in table[["access", *HARDWARE]].to_numpy(object)
    ]
    table["probe"] = [
        words.known(device, "")
        + ("" if pd.isna(device) else " ")
        + access
        + ("" if size == "default" else f", {words.size_class(size)}")
        for device, access, size in table[["device", "access", "size_class"]].to_numpy(object)
    ]
    return table


@_once
def figures(survey: Survey) -> pd.DataFrame:
    """The file's figures, with `ratio` to the cohort's median where the judge had one."""
    medians = cohorts(survey)["median_bytes_per_s"]
    table = survey.figures.astype({"cohort": np.int64, "counts": bool, "slow": bool})
    median = medians.reindex(table["cohort"]).to_numpy()
    table["ratio"] = (table[RATE] / median).where(table["expected_bytes_per_s"].notna())
    return table


@_once
def devices(survey: Survey) -> pd.DataFrame:
    """The devices of each host's latest run, with `hardware`: their class of like devices."""
    table = survey.devices.rename(columns={"name": "device", "cores_owned": "threads"})
    table = table[table["run"] == table["host"].map(hosts(survey)["run"])]
    table = table.set_index(["host", "device"])
    table["threads"] = table["threads"].where(table["kind"] == "numa")
    if survey.has_table("cohorts"):
        # A device that lost cores is still a peer of those that the judge held it against.
        judged = table["cohort"].map(survey.cohorts["threads"]).astype("Int64")
        table["threads"] = judged.fillna(table["threads"])
    groups = table.groupby(["device_class", "threads"], dropna=False, sort=False).ngroup()
    examples = table.loc[~groups.duplicated(), ["kind", *HARDWARE]].to_numpy(object)
    names = pd.Series([words.device(*key) for key in examples], groups.unique(), dtype=object)
    # Unlike devices can read alike, as an imported GPU and NUMA domain of no model do.
    repeats = names.groupby(names).cumcount()
    table["hardware"] = groups.map(names + repeats.map(lambda n: f" ({n + 1})" if n else ""))
    return table


@_once
def rows(survey: Survey) -> pd.DataFrame:
    """The good first attempts of each host's latest run, with their device's `hardware`."""
    columns = ["host", "device", "access", "working_set_bytes", RATE, "latency_ns", "level"]
    table = survey.table(
        "measurements", [*columns, "threads", "start_skew_ns", "current", "memory_figure"]
    )
    inventory = devices(survey)
    codes, names = pd.factorize(inventory["hardware"])
    place = inventory.index.get_indexer(pd.MultiIndex.from_frame(table[["host", "device"]]))
    # The appended -1 is for a device that the host's latest run does not have.
    table["hardware"] = pd.Categorical.from_codes(np.append(codes, -1)[place], categories=names)
    table = table[table["current"] == 1]
    return table.astype({"working_set_bytes": np.int64, "memory_figure": bool})


@_once
def peer_groups(survey: Survey) -> dict[str, pd.DataFrame]:
    """`rows` for each kind of hardware, the commonest first and the network last."""
    groups = {str(k): v for k, v in rows(survey).groupby("hardware", observed=True)}
    inventory = devices(survey)
    sizes = inventory["hardware"].value_counts()
    networks = set(inventory.loc[inventory["kind"] == "net", "hardware"])
    return dict(sorted(groups.items(), key=lambda item: (item[0] in networks, -sizes[item[0]])))


def largest(table: pd.DataFrame) -> pd.DataFrame:
    """Each device's memory figure; for an access that has none anywhere, its largest cached one."""
    last = table.drop_duplicates(["host", "device", "access"], keep="last")
    # Where a device's memory probe failed, its figure from a cache is no stand-in.
    in_memory = last.loc[last["memory_figure"], "access"]
    return last[last["memory_figure"] | ~last["access"].isin(in_memory)]


def suspects(survey: Survey) -> pd.DataFrame:
    """Hosts with a finding: the worst verdict first, and then the greatest loss."""
    table = hosts(survey)
    table = table[table["verdict"].isin(words.FINDINGS)]
    return table.assign(
        rank=table["verdict"].map(words.VERDICTS.index),
        share=table[RATE] / table["expected_bytes_per_s"],
    ).sort_values(["rank", "share"], kind="stable")
