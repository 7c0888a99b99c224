"""The verdict in words, as the judge gave it."""

from pathlib import Path

import pandas as pd

from bwsurvey import hostlists, views, words
from bwsurvey.report.markup import Html, badge, join, note, table, tag
from bwsurvey.survey import Survey

MAX_FINDINGS = 25
MEANINGS = {
    "corrupt": "read data back wrong",
    "missing": "did not answer, crashed or hung",
    "slow": "ran slower than expected",
    "odd": "had unusual hardware, or signs of failing hardware",
}


def _tally(hosts: pd.DataFrame) -> Html:
    lines = []
    for verdict in words.VERDICTS:
        own = hosts[hosts["verdict"] == verdict]
        if own.empty:
            continue
        meaning = MEANINGS.get(verdict, "could not be judged")
        if verdict == "ok":
            losses = own["detectable_loss"]
            worst, usual = f"{losses.max():.1%}", f"{losses.quantile(0.75, 'higher'):.1%}"
            meaning = f"showed no fault; a loss of over {worst} would have been seen"
            meaning += "" if usual == worst else f", and on most of them one of over {usual}"
        lines.append(tag("li", badge(verdict), f" {words.counted(len(own), 'host')} {meaning}."))
    return tag("ul", *lines, class_="tally")


def _incidents(incidents: pd.DataFrame) -> list[Html]:
    """Worst first. Where some are left out, those of several hosts stay."""
    shown = incidents.sort_values("host_count", key=lambda count: count == 1, kind="stable")
    rows = [
        (
            _folded(each["hosts"], each["host_count"]),
            badge(each["verdict"]),
            words.known(each["detail"]),
        )
        for each in shown.head(MAX_FINDINGS).sort_index().to_dict("records")
    ]
    parts = [table(["Hosts", "Verdict", "Incident"], rows)]
    if len(incidents) > MAX_FINDINGS:
        parts.append(note(f"These are {MAX_FINDINGS} of them. The host table has every host."))
    return parts


def _folded(hostlist: str, count: int) -> str:
    if count == 1:
        return hostlist
    brief = hostlist
    if len(hostlist) > 60:
        brief = hostlist[:57].rsplit(",", 1)[0] + ",…"
        brief += "]" if brief.count("[") > brief.count("]") else ""
    return f"{brief} ({words.counted(count, 'host')})"


def _findings(survey: Survey) -> list[Html]:
    incidents = survey.incidents
    if incidents.empty:  # as in a file of 0.1.0, where each finding stands alone
        incidents = views.suspects(survey).reset_index(names="hosts").assign(host_count=1)
    return _incidents(incidents) if len(incidents) else []


def _remarks(survey: Survey) -> list[Html]:
    rows = [
        (_folded(each["hosts"], each["host_count"]), each["detail"])
        for each in survey.remarks.head(MAX_FINDINGS).to_dict("records")
    ]
    return [table(["Hosts", "Remark, which changes no verdict"], rows)] if rows else []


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
    return join([*parts, _tally(hosts), *_findings(survey), *_remarks(survey), *_unjudged(hosts)])
