"""The transfers of the network rounds, with their hosts in the order of the switches."""

import numpy as np
import pandas as pd

from bwsurvey import hostlists, views
from bwsurvey.errors import NotMeasuredError
from bwsurvey.survey import Survey

ENDS = ("host", "peer_host")


@views.once
def latest(survey: Survey) -> pd.DataFrame:
    """Rows of /pairs from the latest run of both hosts."""
    views.require(survey, "pairs", "network rounds; 'bwsurvey run --network' adds them")
    pairs = survey.pairs
    is_kept = np.logical_and(*(views.is_latest(survey, pairs[end], pairs["run"]) for end in ENDS))
    if not is_kept.any():
        raise NotMeasuredError(f"{survey.path} has no network rounds in its hosts' latest runs")
    return pairs if is_kept.all() else pairs[is_kept]


def poor(pairs: pd.DataFrame) -> pd.DataFrame:
    """Those that failed or that the file marks as low, the worst first."""
    pairs = pairs[(pairs["status"] != "ok") | (pairs["low"] == 1)]
    share = pairs[views.RATE] / pairs["expected_bytes_per_s"]
    return pairs.loc[share.sort_values(kind="stable", na_position="first").index]


def switch_paths(survey: Survey, pairs: pd.DataFrame) -> "pd.Series[str]":
    """For each host of `pairs`, its switches from the top down, or '' where they are unknown.
    Hosts under one switch are neighbours."""
    hosts = views.about_hosts(survey, ["switches"])
    places = np.union1d(*(views.places(hosts.index, pairs[end].unique()) for end in ENDS))
    paths = hosts["switches"].iloc[places].astype(object).fillna("")
    ranks = {path: n for n, path in enumerate(sorted(set(paths), key=hostlists.natural))}
    return paths.sort_values(key=lambda own: own.map(ranks), kind="stable")


def rounds(pairs: pd.DataFrame) -> pd.DataFrame:
    """The count, lowest and median rate of the good transfers, by round and distance. They are of
    the run that most of the hosts were in, since each run numbers its own rounds."""
    hosts = pairs.groupby("run")["host"].nunique()
    is_own = (pairs["run"] == hosts[::-1].idxmax()) & (pairs["status"] == "ok")
    own = pairs.loc[is_own, ["round", "switches", views.RATE]]
    rates = own.groupby(["round", "switches"], dropna=False)[views.RATE]
    return rates.agg(["count", "min", "median"]).reset_index()
