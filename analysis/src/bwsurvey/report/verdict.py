"""The verdict in words, as the judge gave it."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from bwsurvey import hostlists, views, words
from bwsurvey.report.markup import Html, badge, folded, join, note, table, tag
from bwsurvey.survey import Survey

OPEN_ROWS, MAX_ROWS = 6, 200
MEANINGS = {
    "corrupt": "read data back wrong",
    "missing": "did not answer, crashed or hung",
    "slow": "ran slower than expected",
    "odd": "had unusual hardware, or signs of failing hardware",
}


def _tally(hosts: pd.DataFrame) -> Html:
    lines = []
    for verdict in words.VERDICTS:
        own = hosts.loc[hosts["verdict"] == verdict, "detectable_loss"]
        if own.empty:
            continue
        meaning = MEANINGS.get(verdict, "could not be judged")
        if verdict == "ok":
            worst, usual = f"{own.max():.1%}", f"{own.quantile(0.75, 'higher'):.1%}"
            meaning = f"showed no fault; a loss of over {worst} would have been seen"
            meaning += "" if usual == worst else f", and on most of them one of over {usual}"
        lines.append(tag("li", badge(verdict), f" {words.counted(len(own), 'host')} {meaning}."))
    return tag("ul", *lines, class_="tally")


def _first_screen(
    headings: list[str], rows: Iterable[Sequence[str]], count: int, noun: str
) -> list[Html]:
    """A table of the first rows, so that what follows is on the screen too. The rest are folded."""
    listed = list(rows)
    parts = [table(headings, listed[:OPEN_ROWS])] if listed else []
    if count > OPEN_ROWS:
        rest = [table(headings, listed[OPEN_ROWS:])]
        if count > MAX_ROWS:
            rest.append(note("'bwsurvey check --format json' lists the rest."))
        parts.append(folded(words.counted(count - OPEN_ROWS, f"more {noun}"), *rest))
    return parts


def _incidents(survey: Survey) -> list[Html]:
    incidents = views.incidents(survey)
    rows = (
        (
            _hosts(each["hosts"], each["host_count"]),
            badge(each["verdict"]),
            words.known(each["detail"]),
        )
        for each in incidents.head(MAX_ROWS).to_dict("records")
    )
    return _first_screen(["Hosts", "Verdict", "Incident"], rows, len(incidents), "incident")


def _hosts(hostlist: str, count: int) -> str:
    if count == 1:
        return hostlist
    brief = hostlist
    if len(hostlist) > 60:
        brief = hostlist[:57].rsplit(",", 1)[0] + ",…"
        brief += "]" if brief.count("[") > brief.count("]") else ""
    return f"{brief} ({words.counted(count, 'host')})"


def _remarks(survey: Survey) -> list[Html]:
    rows = (
        (_hosts(each["hosts"], each["host_count"]), each["detail"])
        for each in survey.remarks.head(MAX_ROWS).to_dict("records")
    )
    headings = ["Hosts", "Remark, which changes no verdict"]
    return _first_screen(headings, rows, len(survey.remarks), "remark")


def _unjudged(hosts: pd.DataFrame) -> list[Html]:
    causes = hosts[hosts["verdict"] == "unjudged"].groupby("cause")
    rows = [
        (hostlists.brief(own.index), f"{own.index[0]}: {words.known(own['detail'].iloc[0])}")
        for _, own in causes
    ]
    return [table(["Not judged", "Why, for the first of them"], rows)] if rows else []


def section(survey: Survey, check: Path | None) -> Html:
    hosts, parts = views.hosts(survey), []
    if check is not None:
        source = f"These are the verdicts in {check.name}, from 'bwsurvey check'."
        parts.append(note(f"{source} The plots below compare hosts only with each other."))
    if hosts["verdict"].isna().any():
        parts.append(note("The file records no verdicts; 'bwsurvey merge' adds them."))
    return join([*parts, _tally(hosts), *_incidents(survey), *_remarks(survey), *_unjudged(hosts)])
