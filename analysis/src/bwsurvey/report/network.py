"""The report's section on the network rounds: the pair matrix, and the worst transfers by name."""

import math
from collections.abc import Hashable
from typing import Any

import pandas as pd

from bwsurvey import plots, transfers, views, words
from bwsurvey.report import pictures
from bwsurvey.report.markup import Html, folded, join, note, table, tag
from bwsurvey.survey import Survey

MAX_ROWS = 15
FAILURES = {"timeout": "timed out", "corrupt": "data was damaged"}
CAPTION = (
    "Each host meets only a few others. Hosts are in the order of their switches, or else of their "
    "names. A red row sends slowly, and a red column receives slowly. A slow transfer has two "
    "ends: ► marks the hosts that the verdict blames."
)
HEADINGS = ("Sends", "Receives", "Round", "Bandwidth", "Usual", "Latency")
ROUND_HEADINGS = ("Round", "Switches between", "Transfers", "Lowest", "Median")


def _row(pair: dict[Hashable, Any]) -> list[str]:
    is_ok = pair["status"] == "ok"
    failure = FAILURES.get(pair["status"], words.known(pair["status"]))
    return [
        f"{pair['host']} {pair['device']}",
        f"{pair['peer_host']} {pair['peer_device']}",
        words.known(pair["round"]),
        _rate(pair[views.RATE]) if is_ok else failure,
        _rate(pair["expected_bytes_per_s"]),
        f"{words.number(pair['latency_ns'] / 1e3)} µs" if is_ok else "",
    ]


def _rate(rate: float) -> str:
    if math.isnan(rate):
        return "unknown"
    return f"{words.number(rate / words.GB)} GB/s{words.gigabits(rate, words.SENDS)}"


def _fabric(survey: Survey, pairs: pd.DataFrame) -> list[Html]:
    rounds = transfers.rounds(pairs)
    if rounds.empty:
        return []
    sentences = [
        f"The bisection is {_rate(rate)}: so much crossed at once between the two halves."
        for rate in survey.table("runs").get("bisection_bytes_per_s", pd.Series()).dropna()
    ]
    for slowest in rounds.dropna(subset="round").nsmallest(1, "median").to_dict("records"):
        sentences.append(
            f"Transfers were slowest in round {words.known(slowest['round'])}, "
            f"with a median of {_rate(slowest['median'])}."
        )
    rows = (
        [
            *(words.known(each[name]) for name in ("round", "switches", "count")),
            *(_rate(each[name]) for name in ("min", "median")),
        ]
        for each in rounds.to_dict("records")
    )
    return [tag("p", " ".join(sentences)), folded("Each round", table(ROUND_HEADINGS, rows))]


def section(survey: Survey) -> Html:
    """Raises NotMeasuredError where there were no network rounds."""
    pairs = transfers.latest(survey)
    worst = transfers.poor(pairs)
    count = f"{len(worst):,}" if len(worst) else "none"
    text = (
        f"Of {words.counted(len(pairs), 'transfer')}, {count} failed or ran well below the usual "
        "for those in the same round that cross as many switches."
    )
    if len(worst) > MAX_ROWS:
        text += f" These are the worst {MAX_ROWS}; 'bwsurvey export --table pairs' prints all."
    parts = [note(CAPTION), pictures.picture(plots.pair_matrix(survey)), tag("p", text)]
    if len(worst):
        parts.append(table(HEADINGS, map(_row, worst.head(MAX_ROWS).to_dict("records"))))
    return join(parts + _fabric(survey, pairs))
