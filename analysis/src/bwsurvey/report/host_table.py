"""The host table's frame and data. report.js fills it a page at a time."""

import base64
import gzip
import json
import math
from typing import Any

import numpy as np
import pandas as pd

from bwsurvey import views, words
from bwsurvey.plots import style
from bwsurvey.report.markup import Html, join, note, tag
from bwsurvey.survey import Survey

COLUMNS = {
    "name": "Host",
    "verdict": "Verdict",
    "lowest": "% of peers",
    "model": "CPU",
    "detail": "Detail",
}
NOTE = (
    "The worst hosts come first. The percentage is the host's lowest figure. Click a "
    "heading to sort, or a host for more."
)
INVENTORY = {
    "memory_bytes": "Memory",
    "cores_total": "Cores",
    "numa_domains": "NUMA domains",
    "gpus": "GPUs",
    "bios_version": "Firmware",
    "os_kernel": "OS kernel",
    "governor": "Governor",
    "huge_pages": "Huge pages",
}


def _json(value: Any) -> str:
    """With no '<', which alone could end the script element that holds it."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def _rounded(values: Any, decimals: int) -> list[float | None]:
    return [
        v if math.isfinite(v) else None for v in np.round(np.asarray(values), decimals).tolist()
    ]


def _pooled(column: "pd.Series[Any]") -> dict[str, Any]:
    """Text that repeats, given once. The index -1 is unknown."""
    codes, texts = pd.factorize(column)
    show = words.size if column.name == "memory_bytes" else str
    return {"texts": [show(text) for text in texts], "at": codes.tolist()}


def _hosts(survey: Survey) -> dict[str, Any]:
    hosts, about = views.hosts(survey), views.about_hosts(survey, ["cpu_model", *INVENTORY])
    lowest = np.full(len(hosts), np.nan)
    if survey.has_table("cohorts"):
        for table in (views.figures(survey), views.soak_ratios(survey)):
            np.fmin.at(
                lowest, views.places(hosts.index, table["host"]), table["ratio"].to_numpy(float)
            )
    return {
        "verdictOrder": words.VERDICTS,
        "name": hosts.index.tolist(),
        "lowest": _rounded(100 * lowest, 2),
        "model": _pooled(about["cpu_model"]),
        **{column: _pooled(hosts[column]) for column in ("verdict", "cause", "detail")},
        "inventory": {name: _pooled(about[column]) for column, name in INVENTORY.items()},
    }


def _peers(survey: Survey) -> tuple[dict[str, Any], bytes]:
    """What a click shows, and the figures for it. Host i has those from starts[i] up to
    starts[i + 1]."""
    hosts = views.hosts(survey)
    if not survey.has_table("cohorts"):
        return {"starts": [0] * (len(hosts) + 1)}, b""
    figures, cohorts = views.figures(survey), views.cohorts(survey)
    counted = figures.loc[figures["counts"], ["cohort", views.RATE]]
    band = style.band(counted, "cohort", views.RATE).reindex(cohorts.index)
    columns = {
        "device": figures["device"].cat.codes,
        "rate": figures[views.RATE] / words.GB,
        "threshold": figures["threshold_bytes_per_s"] / words.GB,
        **{name: figures[name] for name in ("cohort", "slow", "counts")},
    }
    starts = np.searchsorted(views.places(hosts.index, figures["host"]), np.arange(len(hosts) + 1))
    about = {
        "columns": list(columns),
        "starts": starts.tolist(),
        "devices": figures["device"].cat.categories.tolist(),
        "cohorts": {
            "access": [words.access(access) for access in cohorts["access"]],
            "isNetwork": cohorts["access"].isin(words.NETWORK_ACCESSES).tolist(),
            "median": _rounded(cohorts["median_bytes_per_s"] / words.GB, 6),
            "low": _rounded(band["low"] / words.GB, 6),
            "high": _rounded(band["high"] / words.GB, 6),
        },
    }
    return about, b"".join(column.to_numpy("<f4").tobytes() for column in columns.values())


def section(survey: Survey) -> Html:
    peers, figures = _peers(survey)
    packed = base64.b64encode(gzip.compress(figures, 1, mtime=0)).decode()
    present = set(views.hosts(survey)["verdict"])
    choices = [tag("option", verdict) for verdict in words.VERDICTS if verdict in present]
    controls = tag(
        "div",
        tag(
            "input",
            id="filter",
            type="search",
            placeholder="Host, cause or device",
            aria_label="Filter",
        ),
        tag(
            "select",
            tag("option", "any verdict", value=""),
            *choices,
            id="only",
            aria_label="Verdict",
        ),
        tag("button", "Previous", id="previous"),
        tag("button", "Next", id="next"),
        tag("span", id="shown", role="status"),
        class_="controls",
    )
    headings = (tag("th", tag("button", name), data_key=key) for key, name in COLUMNS.items())
    return join(
        [
            note(NOTE),
            tag("noscript", "The host table needs JavaScript."),
            controls,
            tag("table", tag("thead", tag("tr", *headings)), tag("tbody"), id="host-table"),
            tag("dialog", id="host-detail"),
            tag(
                "script",
                Html(_json(_hosts(survey) | {"peers": peers})),
                type="application/json",
                id="host-data",
            ),
            tag("script", Html(packed), type="application/gzip", id="peer-data"),
        ]
    )
