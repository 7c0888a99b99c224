"""The report's sections of plots."""

import base64
import io
from collections.abc import Callable, Sequence

import matplotlib
from matplotlib.figure import Figure

from bwsurvey import plots, views, words
from bwsurvey.errors import NotMeasuredError
from bwsurvey.plots.cohorts import MAX_FAULTS, fault_rows
from bwsurvey.plots.style import any_glyph
from bwsurvey.report.markup import Html, folded, join, note, tag
from bwsurvey.survey import Survey

MAX_KINDS = 6
MAX_COHORTS = 120

HardwarePlot = Callable[[Survey, str], Figure]


def picture(figure: Figure) -> Html:
    """As an image, and not inline, so that nothing in it can reach the page."""
    svg = io.BytesIO()
    settings = matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "bwsurvey"})
    with settings, any_glyph():
        figure.savefig(svg, format="svg", metadata={"Date": None})
    source = "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
    return tag("img", src=source, alt=figure.get_suptitle().replace("\n", ": "))


def explained(draw: Callable[[], Figure], caption: str) -> Html:
    try:
        return join([note(caption), picture(draw())])
    except NotMeasuredError as error:
        return note(f"Not drawn: {error}.")


def heat_map(survey: Survey) -> Html:
    caption = (
        "Hosts are in name order, so a bad rack shows as a block. Those with a finding are named "
        "in bold, and in a large fleet they are drawn wider. White means no such device."
    )
    if (
        survey.has_table("soak")
        and not survey.has_table("observations")
        and len(survey.column("soak", "run"))
    ):
        caption += " This file is too old to show its soak here; 'bwsurvey merge' renews it."
    return tag("div", explained(lambda: plots.heat_map(survey), caption), class_="map")


def distributions(survey: Survey) -> Html:
    caption = (
        "A cohort is all the devices of one kind, measured by one probe. A figure is low where it "
        "is left of the threshold, which allows for the tolerance and the noise. A cohort with too "
        "few devices has no threshold, and one that falls into groups has one for each group."
    )
    if not survey.has_table("cohorts"):
        return explained(lambda: plots.distributions(survey), caption)
    cohorts, figures = views.cohorts(survey), views.figures(survey)
    if cohorts.empty:
        return note(f"Not drawn: {views.NO_COHORT}.")
    if not (cohorts["devices"] > 1).any():
        return note("Not drawn: no cohort has two devices that were free and wholly owned.")
    if (cohorts["devices"] <= 1).any():
        caption += " Cohorts of under two devices are left out."
    faults = fault_rows(survey)[:MAX_FAULTS]
    parts = [note(caption), picture(plots.faults(survey)) if faults else ""]
    cohorts = cohorts[
        (cohorts["devices"] > 1) & ~cohorts.index.isin([row.cohort for row in faults])
    ]
    if len(cohorts):
        has_slow = cohorts.index.isin(figures.loc[figures["slow"], "cohort"])
        ranked = cohorts.assign(slow=has_slow).sort_values(["slow", "devices"], ascending=False)
        chosen = cohorts[cohorts.index.isin(ranked.index[:MAX_COHORTS])]
        summary = words.counted(len(cohorts), "other cohort" if faults else "cohort")
        if len(cohorts) > MAX_COHORTS:
            summary = f"{MAX_COHORTS} of {summary}: those with a slow device, and then the largest"
        numbers = list(chosen.sort_values("hardware", kind="stable").index)
        parts.append(folded(summary, picture(plots.distributions(survey, numbers))))
    return join(parts)


def for_each_hardware(survey: Survey, draws: Sequence[HardwarePlot], caption: str) -> Html:
    """Empty where none of the plots has anything to show."""
    kinds, pictures = plots.hardware_kinds(survey), []
    for draw in draws:
        for hardware in kinds[:MAX_KINDS]:
            try:
                pictures.append(picture(draw(survey, hardware)))
            except NotMeasuredError:
                continue
    if len(kinds) > MAX_KINDS:
        caption += f" Only the {MAX_KINDS} commonest of {words.counted(len(kinds), 'kind')} of"
        caption += " hardware are drawn."
    return join([note(caption), *pictures] if pictures else [])
