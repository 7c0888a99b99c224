"""The transfers of the network rounds, with their hosts in the order of the switches."""

import pandas as pd

from bwsurvey import hostlists, views
from bwsurvey.errors import NotMeasuredError
from bwsurvey.survey import Survey

ENDS = ("host", "peer_host")


def latest(survey: Survey) -> pd.DataFrame:
    """Rows of /pairs from the latest run of both hosts."""
    pairs = views.measured(survey, "pairs", "network rounds; 'bwsurvey run --network' adds them")
    pairs = pairs.astype(dict.fromkeys(ENDS, object))
    runs = views.hosts(survey)["run"].astype(float)
    for end in ENDS:
        pairs = pairs[pairs["run"].astype(float) == pairs[end].map(runs)]
    if pairs.empty:
        raise NotMeasuredError(f"{survey.path} has no network rounds in its hosts' latest runs")
    return pairs


def poor(pairs: pd.DataFrame) -> pd.DataFrame:
    """Those that failed or that the file marks as low, the worst first."""
    pairs = pairs[(pairs["status"] != "ok") | (pairs["low"] == 1)]
    share = pairs[views.RATE] / pairs["expected_bytes_per_s"]
    return pairs.loc[share.sort_values(kind="stable", na_position="first").index]


def switch_paths(survey: Survey, pairs: pd.DataFrame) -> "pd.Series[str]":
    """For each host of `pairs`, its switches from the top down, or '' where they are unknown.
    Hosts under one switch are neighbours."""
    hosts = views.hosts(survey)
    paths = hosts.loc[hosts.index.isin(pd.concat(pairs[end] for end in ENDS)), "switches"]
    paths = paths.astype(object).fillna("")
    ranks = {path: n for n, path in enumerate(sorted(set(paths), key=hostlists.natural))}
    return paths.sort_values(key=lambda own: own.map(ranks), kind="stable")


def rounds(pairs: pd.DataFrame) -> pd.DataFrame:
    """The count, lowest and median rate of the good transfers, by round and distance. They are of
    the run that most of the hosts were in, since each run numbers its own rounds."""
    hosts = pairs.groupby("run")["host"].nunique()
    own = pairs[(pairs["run"] == hosts[::-1].idxmax()) & (pairs["status"] == "ok")]
    rates = own.groupby(["round", "switches"], dropna=False)[views.RATE]
    return rates.agg(["count", "min", "median"]).reset_index()
