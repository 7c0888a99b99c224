"""A survey's tables joined for plotting. Nothing here judges: verdicts come from the file."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bwsurvey import words
from bwsurvey.errors import NotMeasuredError
from bwsurvey.survey import Survey

T = TypeVar("T")
HARDWARE = ["model", "memory_kind", "domains_per_package", "threads"]
CACHES = {"L1": "l1_bytes", "L2": "l2_bytes", "L3": "l3_bytes"}
VARIANTS = {"streaming", "plain", "tuned"}  # modifiers that only choose another kernel
NO_COHORT = "the survey has no figure from a probe that decides verdicts"
RATE, SIZE = "bandwidth_bytes_per_s", "working_set_bytes"


def once(compute: Callable[[Survey], T]) -> Callable[[Survey], T]:
    results: WeakKeyDictionary[Survey, T] = WeakKeyDictionary()

    @wraps(compute)
    def remembered(survey: Survey) -> T:
        if survey not in results:
            results[survey] = compute(survey)
        return results[survey]

    return remembered


def require(survey: Survey, table: str, what: str) -> None:
    """Raises NotMeasuredError where a table that only some surveys have is absent or empty."""
    if not (survey.has_table(table) and len(survey.column(table, "run"))):
        raise NotMeasuredError(f"{survey.path} has no {what}")


def modifiers(access: str) -> dict[str, str]:
    """'read+chase+memory=numa1' gives {'chase': '', 'memory': 'numa1'}."""
    return {name: value for name, _, value in (m.partition("=") for m in access.split("+")[1:])}


def is_own(access: str) -> bool:
    """Whether it is a sequential access to a device's own memory, or over its network link."""
    found = modifiers(access)
    return set(found) <= VARIANTS or found == {"memory": "remote"}


def where(values: "pd.Series[Any]", wanted: Callable[[str], bool]) -> NDArray[np.bool_]:
    """For a categorical column, which asks `wanted` once for each distinct name."""
    answers = np.array([*map(wanted, values.cat.categories), False])
    return answers[values.cat.codes.to_numpy()]


def places(index: "pd.Index[str]", names: Any) -> NDArray[np.int32]:
    """Where each of the names is in the index, or -1."""
    names = names.array if isinstance(names, pd.Series) else names
    if not isinstance(names, pd.Categorical):
        return index.get_indexer(names).astype(np.int32)
    known = np.append(index.get_indexer(names.categories), -1).astype(np.int32)
    return known[names.codes]  # type: ignore[no-any-return]


@once
def latest_runs(survey: Survey) -> pd.DataFrame:
    """Each host's latest `run` and its `row` of /hosts, in natural order, indexed by name."""
    own = np.flatnonzero(survey.column("hosts", "latest") == 1)
    names, runs = (survey.column("hosts", name)[own] for name in ("name", "run"))
    return pd.DataFrame({"run": runs, "row": own}, pd.Index(names, dtype=str, name="name"))


def is_latest(survey: Survey, names: Any, runs: Any) -> NDArray[np.bool_]:
    """Whether each of the runs is the latest of the host named beside it."""
    latest = latest_runs(survey)
    wanted = np.append(latest["run"].to_numpy(), np.int32(-2))[places(latest.index, names)]
    return np.asarray(wanted == np.asarray(runs))


def about_hosts(survey: Survey, columns: Iterable[str]) -> pd.DataFrame:
    """Those of the columns that /hosts has, for the rows of `latest_runs`."""
    latest = latest_runs(survey)
    known = [name for name in columns if survey.has_column("hosts", name)]
    return survey.table("hosts", known, latest["row"].to_numpy()).set_axis(latest.index)


@once
def hosts(survey: Survey) -> pd.DataFrame:
    """Each host's `status` and verdict, for the rows of `latest_runs`."""
    return about_hosts(survey, ["status"]).join(survey.verdicts.set_index("host"))


@once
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
        + words.access(access)
        + ("" if size in ("default", "-1") else f", {words.size_class(size)}")
        for device, access, size in table[["device", "access", "size_class"]].to_numpy(object)
    ]
    return table


@once
def figures(survey: Survey) -> pd.DataFrame:
    """The file's figures, with `ratio` to the cohort's median where the judge had one."""
    medians = cohorts(survey)["median_bytes_per_s"].to_numpy()
    table = survey.figures.astype({"cohort": np.int64, "counts": bool, "slow": bool})
    ratio = table[RATE] / medians[table["cohort"]]
    table["ratio"] = ratio.where(table["expected_bytes_per_s"].notna())
    return table


@once
def soak_ratios(survey: Survey) -> pd.DataFrame:
    """The judge's measures of each soak in its host's latest run, with their `ratio` to what it
    expected. Files of 0.2.0 have none."""
    if not (survey.has_table("observations") and len(survey.column("soak", "run"))):
        return pd.DataFrame({"host": [], "device": [], "ratio": []})
    rising = set(survey.quantities.loc[survey.quantities["better"] == "higher", "name"])
    quantity = pd.Series(survey.column("observations", "quantity"))
    own = np.flatnonzero(where(quantity, lambda name: name in rising and name.startswith("soak_")))
    table = survey.table("observations", ["host", "run", "device", "value", "expected"], own)
    table = table[is_latest(survey, table["host"], table["run"])]
    return table.assign(ratio=table["value"] / table["expected"]).dropna(subset="ratio")


@once
def devices(survey: Survey) -> pd.DataFrame:
    """The devices of each host's latest run, with `hardware`: their class of like devices. `row`
    is that of /devices."""
    names, index = survey.column("devices", "host"), latest_runs(survey).index
    own = np.flatnonzero(is_latest(survey, names, survey.column("devices", "run")))

    def column(name: str) -> Any:
        return survey.column("devices", name)[own]

    threads = column("cores_owned")
    if survey.has_table("cohorts"):
        # A device that lost cores is still a peer of those that the judge held it against.
        judged = np.append(survey.column("cohorts", "threads"), -1)[column("cohort")]
    else:
        judged = np.full(len(own), -1)
    _, firsts, classes = np.unique(column("device_class"), return_index=True, return_inverse=True)
    about = survey.table("devices", ["kind", *HARDWARE[:-1]], own[firsts])
    kind = pd.Categorical(about["kind"])[classes]
    threads = np.where(judged >= 0, judged, np.where(kind == "numa", threads, -1))
    groups, keys = pd.factorize(classes.astype(np.int64) << 32 | threads + 1)
    examples = about.to_numpy(object)
    texts = pd.Series(
        [words.device(*examples[k >> 32], (k & 0xFFFFFFFF) - 1) for k in keys], dtype=object
    )
    # Unlike devices can read alike, as an imported GPU and NUMA domain of no model do.
    repeats = texts.groupby(texts).cumcount()
    texts = pd.Series(
        [f"{text} ({n + 1})" if n else text for text, n in zip(texts, repeats, strict=True)],
        dtype=object,
    )
    return pd.DataFrame(
        {
            "host": pd.Categorical.from_codes(places(index, names[own]), index),
            "device": pd.Categorical(column("name")),
            "kind": kind,
            "status": pd.Categorical(column("status")),
            "hardware": pd.Categorical(texts)[groups],
            "row": own,
        }
    )


def device_numbers(survey: Survey, host: Any, device: Any) -> NDArray[np.int32]:
    """For each host and device name beside it, the row of `devices`, or -1."""
    table = devices(survey)
    host, device = pd.Categorical(host), pd.Categorical(device)
    # A device's rows follow each other, so few need looking up.
    firsts = np.flatnonzero(starts(host.codes, device.codes))
    names = table["device"].cat.categories
    wanted = places(latest_runs(survey).index, host[firsts]).astype(np.int64) << 32
    wanted |= places(names, device[firsts])
    known = table["host"].cat.codes.to_numpy(np.int64) << 32 | table["device"].cat.codes.to_numpy()
    found = pd.Index(known).get_indexer(pd.Index(wanted)).astype(np.int32)
    return np.repeat(found, np.diff(firsts, append=len(host)))


def starts(*columns: NDArray[Any]) -> NDArray[np.bool_]:
    """Whether a row differs from the one before in any of the columns."""
    differs = np.zeros(len(columns[0]), bool)
    differs[:1] = True
    for column in columns:
        differs[1:] |= column[1:] != column[:-1]
    return differs


@once
def measured_devices(survey: Survey) -> NDArray[np.int32]:
    """For each measurement, the row of `devices` with its host and device name, or -1."""
    return device_numbers(survey, *(survey.column("measurements", k) for k in ("host", "device")))


@once
def _by_hardware(survey: Survey) -> dict[str, tuple[NDArray[np.int64], "pd.Series[str]"]]:
    """The numbers and accesses of the current measurements, for each of `hardware_kinds`."""
    inventory = devices(survey)
    codes = np.append(inventory["hardware"].cat.codes.to_numpy(), np.int8(-1))[
        measured_devices(survey)
    ]
    codes[survey.column("measurements", "current") != 1] = -1
    sizes = inventory["hardware"].value_counts()
    networks = set(inventory.loc[inventory["kind"] == "net", "hardware"].unique())
    order = np.argsort(codes, kind="stable")
    names = inventory["hardware"].cat.categories
    parts = np.split(
        order, np.searchsorted(codes[order], np.arange(len(names), dtype=codes.dtype))
    )[1:]
    accesses = survey.column("measurements", "access")
    found = {
        k: (own, pd.Series(accesses[own])) for k, own in zip(names, parts, strict=True) if len(own)
    }
    return dict(sorted(found.items(), key=lambda item: (item[0] in networks, -sizes[item[0]])))


def hardware_kinds(survey: Survey) -> list[str]:
    """The names of the classes of like devices, the commonest first and the network last."""
    return list(_by_hardware(survey))


def rows(survey: Survey, hardware: str, wanted: Callable[[str], bool]) -> pd.DataFrame:
    """The good first attempts of each host's latest run, on one kind of hardware and with the
    accesses that are wanted. The index numbers the measurements, and `number` their `devices`."""
    own, accesses = _by_hardware(survey)[hardware]
    own = own[where(accesses, wanted)]
    columns = ["access", SIZE, RATE, "memory_figure"]
    data = {name: survey.column("measurements", name)[own] for name in columns}
    data |= {"memory_figure": data["memory_figure"] == 1, "number": measured_devices(survey)[own]}
    return pd.DataFrame(data, own, copy=False)


def with_column(survey: Survey, table: pd.DataFrame, name: str) -> pd.DataFrame:
    """Some `rows`, with one more column of /measurements."""
    values = survey.table("measurements", [name], table.index.to_numpy())[name]
    return table.assign(**{name: values.array})


def with_devices(survey: Survey, table: pd.DataFrame) -> pd.DataFrame:
    """Some `rows`, with their `host` and `device`."""
    numbers = table["number"].to_numpy()
    return table.assign(**{k: devices(survey)[k].array[numbers] for k in ("host", "device")})


def probe_starts(table: pd.DataFrame) -> NDArray[np.bool_]:
    """Which of some `rows` are the first of their device and access, and so of the least size."""
    return starts(table["number"].to_numpy(), table["access"].cat.codes.to_numpy())


def largest(table: pd.DataFrame) -> pd.DataFrame:
    """Each device's memory figure; for an access that has none anywhere, its largest cached one."""
    last = table.take(np.flatnonzero(np.roll(probe_starts(table), -1)))
    # Where a device's memory probe failed, its figure from a cache is no stand-in.
    in_memory = last.loc[last["memory_figure"], "access"].unique()
    return last[last["memory_figure"] | ~last["access"].isin(in_memory)]


def incidents(survey: Survey) -> pd.DataFrame:
    """The file's incidents. One of 0.1.0 has none, so each finding stands alone."""
    if survey.incidents.empty:
        return suspects(survey).reset_index(names="hosts").assign(host_count=1)
    return survey.incidents


@once
def suspects(survey: Survey) -> pd.DataFrame:
    """Hosts with a finding: the worst verdict first, and then the greatest loss."""
    table = hosts(survey)
    table = table[table["verdict"].isin(words.FINDINGS)]
    return table.assign(
        rank=table["verdict"].map(words.VERDICTS.index),
        share=table[RATE] / table["expected_bytes_per_s"],
    ).sort_values(["rank", "share"], kind="stable")
