"""How closely the measurements started together."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from bwsurvey import views, words
from bwsurvey.errors import NotMeasuredError
from bwsurvey.plots.style import BLUE, SKY, VERMILION, finish, new_figure
from bwsurvey.survey import UNKNOWN_COUNT, Survey


def start_skew(survey: Survey) -> Figure:
    """How long after the agreed instant each measurement's last thread started."""
    skews, current = (survey.column("measurements", k) for k in ("start_skew_ns", "current"))
    skews = skews[(current == 1) & (skews != UNKNOWN_COUNT)].astype(np.float32)
    skews.sort()
    skews /= 1e3
    if not len(skews):
        raise NotMeasuredError(f"{survey.path} has no start times")
    figure = new_figure("Start skew", 3)
    axes = figure.subplots()
    shown = skews.clip(min=0.01)
    edges = np.geomspace(shown[0] / 3, shown[-1] * 3, 60, dtype=np.float32)
    counts = np.diff(np.searchsorted(shown, edges))
    axes.stairs(counts, edges, fill=True, color=SKY)
    marks = [
        ("median", float(skews[[(len(skews) - 1) // 2, len(skews) // 2]].mean()), BLUE, "-"),
        ("latest", float(skews[-1]), VERMILION, "--"),
    ]
    uncertainty = views.about_hosts(survey, ["clock_uncertainty_ns"]).iloc[:, 0].max()
    if pd.notna(uncertainty) and uncertainty > 0:
        marks.append(("largest clock uncertainty", uncertainty / 1e3, "black", ":"))
    for name, value, colour, line in marks:
        name = f"{name}: {words.number(value)} µs"
        axes.axvline(max(value, 0.01), color=colour, linestyle=line, label=name)
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.set(xlabel="delay after the agreed instant (µs)", ylabel="measurements")
    return finish(figure, left=0.9)
