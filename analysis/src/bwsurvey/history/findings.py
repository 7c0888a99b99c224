"""What a timeline shows: each host's changes, the fleet's, and the settings that changed then."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bwsurvey import hostlists, words
from bwsurvey.history import shapes, timeline
from bwsurvey.history.population import Event, explain
from bwsurvey.history.reading import Quantity
from bwsurvey.history.shapes import Reals
from bwsurvey.history.timeline import Population, Progress, Timeline, quietly
from bwsurvey.inputs import Source

MIN_CHANGED_SHARE = 0.05  # of the hosts in a step, for a setting to be named beside it
SAME_STEP_ROUNDS = 2
SAME_SIZE = 2  # the factor within which two devices' changes are told as one


@dataclass(frozen=True)
class Change:
    """Of one host against the fleet, or of the fleet where `host` is None."""

    host: str | None
    kind: str  # "decay", "step" or "intermittent"
    change: float  # a fraction: -0.06 is 6% less bandwidth, or 6% more latency
    since: str | None  # the start time of `survey`, where it has one
    survey: str
    devices: list[str]
    models: list[str]
    host_count: int = 1
    # By setting: {"from": ..., "to": ..., "hosts": how many}
    changed: dict[str, dict[str, Any]] = field(default_factory=dict)
    slow_surveys: int | None = None
    surveys: int | None = None
    quantity: str = "bandwidth"
    better: str = "higher"


@dataclass(frozen=True)
class Detectable:
    """The least losses of one quantity that would have been seen, as fractions."""

    quantity: str
    step: float  # on the median host
    decay: float
    noisiest_host: str
    noisiest_step: float
    noisiest_decay: float


@dataclass(frozen=True)
class History:
    timeline: Timeline
    hosts: list[Change]  # the host with the greatest loss first, and then in time order
    fleet: list[Change]  # in time order
    latest: dict[str, float]  # other hosts whose latest figure is well below their last few
    latest_changed: dict[str, dict[str, Any]]  # on those since their visit before, as in a Change
    restarted: list[str]  # hosts whose latest figures have other hardware or probes than earlier
    detectable: list[Detectable]


class _Settings:
    """Compares visits with the same hosts' visits before."""

    def __init__(self, line: Timeline) -> None:
        self.run = line.visits["run"].to_numpy()
        self.labels = list(line.runs["labels"])
        self.columns = {
            s: line.visits[s].to_numpy(object) for s in words.SETTINGS if s in line.visits
        }
        # A label that differs on most nights, such as a date, explains nothing.
        pairs = {pair for labels in self.labels for pair in labels.items()}
        values = Counter(key for key, _ in pairs)
        self.label_keys = [
            k for k, n in sorted(values.items()) if n <= max(2, line.round_count / 2)
        ]

    def _of(self, visit: int) -> dict[str, Any]:
        known = {name: column[visit] for name, column in self.columns.items()}
        labels = self.labels[self.run[visit]]
        return known | {f"label {key}": labels.get(key) for key in self.label_keys}

    def changed(self, pairs: set[tuple[int, int]]) -> dict[str, dict[str, Any]]:
        moves: dict[str, Counter[tuple[Any, Any]]] = defaultdict(Counter)
        visits = np.array(sorted(pairs), int).reshape(-1, 2)
        # Pairs from the same two runs, with the same settings, changed alike.
        settings = (pd.factorize(each[visits.ravel()])[0] for each in self.columns.values())
        codes = np.hstack([self.run[visits], *(each.reshape(-1, 2) for each in settings)])
        _, firsts, counts = np.unique(codes, return_index=True, return_counts=True, axis=0)
        for (before, after), count in sorted(
            zip(visits[firsts].tolist(), counts.tolist(), strict=True)
        ):
            old, new = self._of(before), self._of(after)
            for name in old:
                # A label may be added or dropped, but a setting that is unknown did not change.
                is_known = name not in self.columns or not (
                    pd.isna(old[name]) or pd.isna(new[name])
                )
                if is_known and old[name] != new[name]:
                    moves[name][old[name], new[name]] += count
        return {
            name: dict(
                zip(("from", "to"), own.most_common(1)[0][0], strict=True), hosts=own.total()
            )
            for name, own in moves.items()
            if own.total() >= MIN_CHANGED_SHARE * len(pairs)
        }


def _visit_pairs(population: Population, event: Event) -> set[tuple[int, int]]:
    """The last visit before a step and the first one after it, of each host that has both."""
    visits = population.visits if event.row < 0 else population.visits[event.row, None]
    before = visits[:, : event.column].max(1, initial=-1)
    after = visits[:, event.column]
    both = (before >= 0) & (after >= 0)
    return set(zip(before[both].tolist(), after[both].tolist(), strict=True))


def _fraction(quantity: Quantity, size: float) -> float:
    """A change of the value itself, negative for the worse."""
    return round(quantity.sign * math.expm1(quantity.sign * size), 4)


Found = tuple[Population, Event]


def _round(found: Found) -> int:
    return int(found[0].rounds[found[1].column])


def _change(line: Timeline, settings: _Settings, lead: Found, alike: list[Found]) -> Change:
    """`lead` gives the date and, for a host, the size. `alike` are the devices that agree."""
    population, event = lead
    is_fleet = event.row < 0
    column = population.visits[:, event.column]
    run = line.run_of(int(column[column >= 0].min() if is_fleet else column[event.row]))
    size = float(np.median([each.size for _, each in alike])) if is_fleet else event.size
    hosts = np.concatenate([p.hosts[list(e.movers) or slice(None)] for p, e in alike])
    pairs: set[tuple[int, int]] = set()
    for found in alike if is_fleet else [lead]:
        if event.kind == "step" and _round(found) == _round(lead):
            pairs |= _visit_pairs(*found)
    return Change(
        host=None if is_fleet else line.host_names[population.hosts[event.row]],
        kind=event.kind,
        change=_fraction(population.quantity, size),
        since=None if pd.isna(run["start_time"]) else run["start_time"],
        survey=run["name"],
        devices=sorted({each.name for each, _ in alike}, key=hostlists.natural),
        models=sorted({each.model for each, _ in alike if each.model}),
        host_count=len(np.unique(hosts)) if is_fleet else 1,
        changed=settings.changed(pairs),
        slow_surveys=event.slow_points or None,
        surveys=event.points or None,
        quantity=population.quantity.name,
        better=population.quantity.better,
    )


def _measure(population: Population) -> str:
    """All bandwidths are told together."""
    return "bandwidth" if population.quantity.is_bandwidth else population.quantity.name


def _coincide(one: Found, other: Found) -> bool:
    a, b = one[1], other[1]
    is_near = a.kind != "step" or abs(_round(one) - _round(other)) <= SAME_STEP_ROUNDS
    return (
        _measure(one[0]) == _measure(other[0])
        and a.kind == b.kind
        and (a.size < 0) == (b.size < 0)
        and is_near
    )


def _is_same(one: Found, other: Found) -> bool:
    """Whether one figure and one date can speak for both."""
    return _coincide(one, other) and 1 / SAME_SIZE < one[1].size / other[1].size < SAME_SIZE


def _without_echoes(found: list[Found]) -> list[Found]:
    """A slow memory also slows the reads of it from elsewhere, which are then no news."""
    memories = [each for each in found if each[0].link is None]
    return [
        each
        for each in found
        if not (each[0].is_numa_link and any(_coincide(each, memory) for memory in memories))
    ]


def _fleet_changes(line: Timeline, settings: _Settings, found: list[Found]) -> list[Change]:
    clusters: list[list[Found]] = []
    for each in sorted(_without_echoes(found), key=_round):
        cluster = next((cluster for cluster in clusters if _is_same(cluster[0], each)), None)
        if cluster is None:
            clusters.append([each])
        else:
            cluster.append(each)
    return [_change(line, settings, cluster[len(cluster) // 2], cluster) for cluster in clusters]


def _host_changes(line: Timeline, settings: _Settings, found: list[Found]) -> list[Change]:
    """Each thing that happened to one host, told once, by the device on which it shows most."""
    if any(p.link is None and p.device.startswith("numa") for p, _ in found):
        found = [each for each in found if not each[0].is_numa_link]
    told: list[tuple[Found, list[Found]]] = []
    for each in sorted(found, key=lambda each: -abs(each[1].size)):
        same = next((alike for lead, alike in told if _is_same(lead, each)), None)
        # Near the noise, one device may read as a step what another reads as a decay.
        is_rereading = each[1].kind != "intermittent" and any(
            lead[0] is not each[0]
            and lead[0].quantity == each[0].quantity
            and lead[0].model == each[0].model
            and {lead[1].kind, each[1].kind} == {"step", "decay"}
            and each[1].size / lead[1].size > 0.6
            for lead, _ in told
        )
        if same is not None:
            same.append(each)
        elif not is_rereading:
            told.append((each, [each]))
    told.sort(key=lambda pair: _round(pair[0]))
    return [_change(line, settings, lead, alike) for lead, alike in told]


def _latest_loss(losses: list[tuple[Population, float]]) -> float:
    """The median of a host's worst losses. The very worst of many would add the noise to it."""
    sizes = [loss for each, loss in losses if not each.is_numa_link] or [s for _, s in losses]
    alike = [size for size in sizes if size < min(sizes) / SAME_SIZE]
    return round(math.expm1(np.median(alike)), 4)


def _restarted(line: Timeline, latest_visit: NDArray[np.int64]) -> list[str]:
    has_past, goes_on, has_figure = (np.zeros(len(line.host_names), bool) for _ in range(3))
    for each in (each for each in line.populations if each.quantity.is_bandwidth):
        is_latest = (each.visits == latest_visit[each.hosts, None]).any(1)
        is_earlier = (each.visits >= 0).sum(1) > is_latest
        has_past[each.hosts] |= is_earlier
        has_figure[each.hosts] |= is_latest
        goes_on[each.hosts] |= is_earlier & is_latest
    return [line.host_names[i] for i in np.flatnonzero(has_past & has_figure & ~goes_on)]


def _detectable(line: Timeline, quantity: Quantity, by_host: Reals) -> Detectable:
    noisiest = int(np.nanargmax(by_host[:, 0]))
    step, decay, worst_step, worst_decay = (
        -_fraction(quantity, -size) for size in (*shapes.medians(by_host, 0), *by_host[noisiest])
    )
    host = line.host_names[noisiest]
    return Detectable(quantity.name, step, decay, host, worst_step, worst_decay)


def analyse(sources: Source | Iterable[Source], progress: Progress = quietly) -> History:
    """Reads surveys, or folders of them. `progress` is called with a stage, done and total."""
    line = timeline.read(sources, progress)
    times = (line.visits["time"] - line.visits["time"].min()).to_numpy(np.float64)
    latest_visit = np.full(len(line.host_names), -2)
    np.maximum.at(latest_visit, line.visits["host"].to_numpy(), np.arange(len(line.visits)))
    of_fleet: list[Found] = []
    of_hosts: dict[int, list[Found]] = defaultdict(list)
    latest: dict[int, list[tuple[Population, float]]] = defaultdict(list)
    least: dict[Quantity, Reals] = {}  # of each host's noisiest series
    for done, population in enumerate(line.populations, 1):
        if len(population.rounds) > 1:
            split, events = explain(population, times)
            of_fleet += [(population, event) for event in split.fleet_events]
            for event in events:
                of_hosts[int(population.hosts[event.row])].append((population, event))
            if not np.isnan(sizes := split.detectable()).all():
                own = least.setdefault(population.quantity, np.full((len(latest_visit), 2), np.nan))
                own[population.hosts] = np.fmax(own[population.hosts], sizes)
            is_latest = population.visits == latest_visit[population.hosts, None]
            is_latest &= population.quantity.is_bandwidth
            for row, loss in split.recent_losses(is_latest):
                latest[int(population.hosts[row])].append((population, loss))
        progress("analysing", done, len(line.populations))
    settings = _Settings(line)
    by_host = [_host_changes(line, settings, of_hosts[host]) for host in sorted(of_hosts)]
    by_host.sort(key=lambda changes: sum(change.change for change in changes))
    fleet = _fleet_changes(line, settings, of_fleet)
    # Just after a step of the fleet, the last few figures are still from before it.
    is_told = any(
        p.quantity.is_bandwidth and e.size < 0 and _round((p, e)) >= line.round_count - 3
        for p, e in of_fleet
    )
    lately = [] if is_told else sorted(latest.keys() - of_hosts.keys())
    last_two = line.visits[line.visits["host"].isin(lately)].groupby("host").tail(2)
    pairs = {(int(own[0]), int(own[-1])) for own in last_two.groupby("host").groups.values()}
    return History(
        line,
        [change for changes in by_host for change in changes],
        fleet,
        {line.host_names[host]: _latest_loss(latest[host]) for host in lately},
        settings.changed(pairs),
        _restarted(line, latest_visit),
        [_detectable(line, *each) for each in sorted(least.items(), key=lambda e: e[0].name)],
    )
