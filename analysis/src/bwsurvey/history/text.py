"""A history as sentences, CSV and JSON. The report uses the same sentences."""

import csv
import io
import json
import statistics
from dataclasses import asdict
from typing import Any

import pandas as pd

from bwsurvey import hostlists, words
from bwsurvey.history.findings import Change, Detectable, History
from bwsurvey.history.population import MIN_FLEET_POINTS, MIN_HOST_POINTS
from bwsurvey.history.shapes import WINDOW

CSV_COLUMNS = (
    "scope",
    "host",
    "kind",
    "change",
    "since",
    "survey",
    "devices",
    "changed",
    "detail",
    "quantity",
)
CLEARLY_NOISIER = 1.25
VERBS = {"higher": ("slow", "lost", "lost", "gained"), "lower": ("high", "risen", "rose", "fell")}


def _date(start_time: object, name: str) -> str:
    return start_time[:10] if isinstance(start_time, str) else name


def when(change: Change) -> str:
    return _date(change.since, change.survey)


def _moves(changed: dict[str, dict[str, Any]], of_one_host: bool) -> str:
    return "; ".join(
        f"{words.SETTINGS.get(name, name)} went from {words.known(move['from'], 'none')} "
        f"to {words.known(move['to'], 'none')}"
        + ("" if of_one_host else f" on {words.counted(move['hosts'], 'host')}")
        for name, move in changed.items()
    )


def _settings(change: Change) -> str:
    return _moves(change.changed, change.host is not None)


def detail(change: Change) -> str:
    devices, size = hostlists.brief(change.devices, 40), words.percent(change.change)
    if change.host is None:
        models = f" ({words.some(change.models, 2)})" if change.models else ""
        devices += f" of {words.counted(change.host_count, 'host')}{models}"
    slow, gradually, lost, gained = VERBS[change.better]
    if change.kind == "intermittent":
        often = f"{change.slow_surveys} of {change.surveys} surveys"
        return f"{devices} was {size} {slow} in {often}, first on {when(change)}"
    if change.kind == "decay":
        return f"{devices} has gradually {gradually} {size} since about {when(change)}"
    text = f"{devices} {lost if change.change < 0 else gained} {size} on {when(change)}"
    if change.changed:
        return f"{text}, when {_settings(change)}"
    return text if change.host else f"{text}; no recorded setting changed then"


def rows(history: History) -> list[tuple[str, str, str]]:
    """Who, the kind, and a sentence. Hosts that took the same step together share a row."""
    alike: dict[object, list[Change]] = {}
    for change in history.hosts:
        shared = (change.quantity, when(change), change.change < 0, _settings(change))
        alike.setdefault(shared if change.kind == "step" else id(change), []).append(change)
    lines = [("the fleet", change.kind, detail(change)) for change in history.fleet]
    for first, *others in alike.values():
        who, text = str(first.host), detail(first)
        if others:
            who = hostlists.brief(str(change.host) for change in (first, *others))
            sizes = sorted(abs(change.change) for change in (first, *others))
            span = f"{words.percent(sizes[0])} to {words.percent(sizes[-1])}"
            text = f"{len(sizes):,} hosts, by {span}; such as {first.host}: {text}"
        lines.append((who, first.kind, text))
    return lines


def extent(history: History) -> str:
    line = history.timeline
    hosts = words.counted(line.visits["host"].nunique(), "host")
    text = f"{words.counted(line.round_count, 'survey')} of {hosts}"
    if line.round_count < 2:
        return text
    first, last = (_date(run["start_time"], run["name"]) for run in map(line.run_of, (0, -1)))
    return f"{text}, from {first} to {last}"


def latest(history: History) -> str | None:
    if not history.latest:
        return None
    loss = words.percent(statistics.median(history.latest.values()))
    moves = _moves(history.latest_changed, len(history.latest) == 1)
    end = f"{loss} slower than in the surveys before" + (f", and {moves}." if moves else ".")
    if len(history.latest) == 1:
        return f"{next(iter(history.latest))} is {end}"
    who = f"{words.counted(len(history.latest), 'host')} ({hostlists.brief(history.latest)})"
    return f"{who} are a median {end}"


def gaps(history: History) -> list[str]:
    """What the caller gave that could not be compared."""
    notes, undated = [], history.timeline.undated
    if history.restarted:
        notes.append(
            f"The latest figures of {hostlists.brief(history.restarted)} are not compared with the "
            "earlier ones: the hardware, the probes or the benchmark code (kernel_id) differ. "
            "bwsurvey-compare sets two such surveys side by side."
        )
    if undated:
        notes.append(
            f"Left out for want of a start time: {words.some(undated, 3)}. "
            "'bwsurvey import --start-time' gives one."
        )
    return notes


def _would_be_seen(least: Detectable) -> str:
    step, decay = words.percent(least.step), words.percent(least.decay)
    text = (
        f"In {least.quantity.replace('_', ' ')}, a step of over {step} would have been seen within "
        f"{WINDOW} surveys, and so would a decay of over {decay} in all."
    )
    if least.noisiest_step < CLEARLY_NOISIER * least.step:
        return text
    step, decay = words.percent(least.noisiest_step), words.percent(least.noisiest_decay)
    return f"{text} Noisier hosts take more, up to {step} and {decay} on {least.noisiest_host}."


def notes(history: History) -> list[str]:
    line, found = history.timeline, gaps(history)
    longest = max((int((p.visits >= 0).sum(1).max()) for p in line.populations), default=0)
    if not longest:
        found.append("No survey has a figure from memory that was measured on an idle device.")
    elif longest < 2 * MIN_HOST_POINTS:
        found.append(
            f"It takes {2 * MIN_HOST_POINTS} comparable surveys to tell a host's trend, and "
            f"{2 * MIN_FLEET_POINTS} to tell the fleet's. No host has more than {longest}."
        )
    elif not history.hosts and not history.fleet:
        found.insert(0, "No decay, step or repeated slowness was found.")
    found += map(_would_be_seen, history.detectable)
    if line.round_count > 1 and pd.isna(line.run_of(0)["start_time"]):
        found.append("No survey has a start time, so they are taken in the order given.")
    return found


def as_text(history: History) -> str:
    lines = [f"History: {extent(history)}"]
    lines += [f"{kind:13}{who}: {text}" for who, kind, text in rows(history)]
    if recent := latest(history):
        lines.append(f"{'latest':13}{recent}")
    return "".join(words.printable(line) + "\n" for line in [*lines, *notes(history)])


def _cell(text: str | None) -> str | None:
    """As `bwsurvey export` does, so that no spreadsheet runs a name as a formula."""
    return f"'{text}" if text and text[0] in "=+-@'\t\r" else text


def as_csv(history: History) -> str:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(CSV_COLUMNS)
    for each in [*history.fleet, *history.hosts]:
        devices = hostlists.fold(each.devices)
        texts = (each.since, each.survey, devices, _settings(each), detail(each), each.quantity)
        scope = "fleet" if each.host is None else "host"
        writer.writerow([scope, _cell(each.host), each.kind, each.change, *map(_cell, texts)])
    return out.getvalue()


def as_json(history: History) -> str:
    def entry(change: Change, left_out: tuple[str, ...]) -> dict[str, object]:
        return {key: value for key, value in asdict(change).items() if key not in left_out}

    result = {
        "hosts": [entry(change, ("host_count",)) for change in history.hosts],
        "fleet": [entry(change, ("host",)) for change in history.fleet],
        "latest": [{"host": host, "change": change} for host, change in history.latest.items()],
        "latest_changed": history.latest_changed,
        "detectable": [asdict(each) for each in history.detectable],
        "surveys": history.timeline.round_count,
        "notes": notes(history),
    }
    return json.dumps(result, indent=1, allow_nan=False) + "\n"
