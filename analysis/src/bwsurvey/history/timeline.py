"""The figures of many files, lined up in time."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bwsurvey import hostlists
from bwsurvey.errors import InputError
from bwsurvey.history import reading
from bwsurvey.inputs import Source, opened, surveys_in

Progress = Callable[[str, int, int], None]
MAX_ROUND_NS = 20 * 3600 * 10**9


@dataclass(frozen=True)
class Population:
    """One quantity of a memory or link, on all the hosts that measured it on like hardware with
    the same probes. A row of the matrices is one host's series, and a column is a round."""

    quantity: reading.Quantity
    device: str
    link: str | None  # such as "link to numa1" or "sending"; None for the device's own memory
    model: str | None
    hosts: NDArray[np.int64]
    rounds: NDArray[np.int64]
    log_rates: NDArray[np.float32]  # higher is better; NaN where the host has no figure
    visits: NDArray[np.int32]  # -1 there
    dips: NDArray[np.float32]  # as in Figures

    @property
    def name(self) -> str:
        quantity = None if self.quantity.is_bandwidth else self.quantity.name.replace("_", " ")
        return " ".join(word for word in (self.device, self.link, quantity) if word)

    @property
    def is_numa_link(self) -> bool:
        return self.link is not None and self.link.startswith("link to numa")


@dataclass(frozen=True)
class Timeline:
    """A visit is one host in one run. A round is the runs that together survey the fleet once: a
    nightly job is one round, and so are a day's runs of one host each."""

    host_names: list[str]  # in natural order
    runs: pd.DataFrame  # time, start_time, name, labels
    visits: pd.DataFrame  # host, run, round and the settings, in time order
    populations: list[Population]
    undated: list[str]  # the runs that were left out for want of a start time

    @property
    def round_count(self) -> int:
        return int(self.visits["round"].max()) + 1 if len(self.visits) else 0

    def run_of(self, visit: int) -> "pd.Series[str]":
        return self.runs.iloc[int(self.visits["run"].to_numpy()[visit])]


def quietly(stage: str, done: int, total: int) -> None:
    pass


def _read_files(
    sources: Sequence[Source], progress: Progress
) -> tuple[pd.DataFrame, pd.DataFrame, list[reading.Figures]]:
    """Runs and visits are numbered through all files."""
    all_runs, all_visits, all_figures = [], [], []
    run_count = visit_count = 0
    for done, source in enumerate(sources, 1):
        with opened(source) as survey:
            try:
                runs, visits = reading.read_runs(survey), reading.read_visits(survey)
                figures = reading.read_figures(survey, visits)
            except InputError:
                raise
            except (LookupError, TypeError, ValueError) as error:
                cause = f"its tables disagree ({error})"
                raise InputError(f"cannot read {survey.path}: {cause}") from error
        visits["run"] = runs.index.get_indexer(pd.Index(visits["run"])) + run_count
        all_runs.append(runs)
        all_visits.append(visits)
        if figures is not None:
            all_figures.append(replace(figures, visit=figures.visit + np.int32(visit_count)))
        run_count, visit_count = run_count + len(runs), visit_count + len(visits)
        progress("reading", done, len(sources))
    runs, visits = pd.concat(all_runs, ignore_index=True), pd.concat(all_visits, ignore_index=True)
    return runs, visits, all_figures


def _number_hosts(names: "pd.Series[str]") -> tuple[NDArray[np.int64], list[str]]:
    """cn3.example.edu is cn3, where both occur and no other domain has a cn3."""
    codes, distinct = pd.factorize(names)
    full = distinct.tolist()
    short, whole = [name.partition(".")[0] for name in full], set(full)
    counts = Counter(short)
    merged = [
        s if s in whole and counts[s] == 2 else name for s, name in zip(short, full, strict=True)
    ]
    ordered = sorted(dict.fromkeys(merged), key=hostlists.natural)
    return pd.Index(ordered).get_indexer(pd.Index(merged))[codes].astype(np.int64), ordered


def _number_rounds(hosts: NDArray[np.int64], times: NDArray[np.int64]) -> NDArray[np.int64]:
    """For visits in time order. A round ends when a host comes again, or after 20 hours."""
    rounds = np.zeros(len(hosts), np.int64)
    last_round = np.full(hosts.max(initial=0) + 1, -1)
    starts = np.unique(times, return_index=True)[1]
    number, began = 0, times[:1].sum()
    for start, end in zip(starts, [*starts[1:], len(hosts)], strict=False):
        if (last_round[hosts[start:end]] == number).any() or times[start] - began > MAX_ROUND_NS:
            number, began = number + 1, times[start]
        rounds[start:end] = last_round[hosts[start:end]] = number
    return rounds


def _populations(
    files: list[reading.Figures], new_number: NDArray[np.int32], visits: pd.DataFrame
) -> Iterator[Population]:
    if not files:
        return
    setups = {key: value for file in files for key, value in file.setups.items()}
    keys = np.array(sorted(setups), np.uint64)
    setup = np.concatenate([np.searchsorted(keys, file.setup).astype(np.int32) for file in files])
    visit = new_number[np.concatenate([file.visit for file in files])]
    log_rate = np.concatenate([file.log_rate for file in files])
    dip = np.concatenate([file.dip for file in files])
    files.clear()
    order = np.argsort(setup, kind="stable")
    host_of, round_of = visits["host"].to_numpy(), visits["round"].to_numpy()
    for key, own in zip(keys, np.split(order, np.cumsum(np.bincount(setup))), strict=False):
        own = own[visit[own] >= 0]
        if not len(own):
            continue
        row, hosts = pd.factorize(host_of[visit[own]], sort=True)
        column, rounds = pd.factorize(round_of[visit[own]], sort=True)
        log_rates = np.full((len(hosts), len(rounds)), np.nan, np.float32)
        places = np.full(log_rates.shape, -1, np.int32)
        log_rates[row, column], places[row, column] = log_rate[own], visit[own]
        dips = np.zeros(log_rates.shape, np.float32)
        dips[row, column] = dip[own]
        yield Population(*setups[int(key)], hosts, rounds, log_rates, places, dips)


def read(sources: Source | Iterable[Source], progress: Progress = quietly) -> Timeline:
    """Runs are ordered by start time, or as given where none has one. A run that several files
    hold counts once."""
    runs, visits, figures = _read_files(surveys_in(sources), progress)
    is_dated = runs["start_unix_ns"].notna().to_numpy()
    is_used = is_dated if is_dated.any() else ~is_dated
    runs["time"] = (
        runs["start_unix_ns"].fillna(0).astype(np.int64) if is_dated.any() else runs.index
    )
    visits["host"], names = _number_hosts(visits.pop("name"))
    visits["time"] = runs["time"].to_numpy()[visits["run"]]
    # Of two copies of a visit, take that from a host's latest run: an older file judged no other.
    kept = visits[is_used[visits["run"]]].sort_values(["time", "latest"], kind="stable")
    kept = kept.drop_duplicates(["host", "time"], keep="last")
    new_number = np.full(len(visits), -1, np.int32)
    new_number[kept.index] = np.arange(len(kept))
    kept = kept.reset_index(drop=True)
    kept["round"] = _number_rounds(kept["host"].to_numpy(), kept["time"].to_numpy())
    populations = sorted(
        _populations(figures, new_number, kept),
        key=lambda each: (each.link is not None, hostlists.natural(each.name), each.rounds[0]),
    )
    return Timeline(names, runs, kept, populations, list(runs.loc[~is_used, "name"]))
