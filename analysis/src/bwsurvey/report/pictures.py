"""The report's sections of plots."""

import base64
import io
import warnings
from collections.abc import Callable, Sequence

import matplotlib
from matplotlib.figure import Figure

from bwsurvey import plots, views, words
from bwsurvey.errors import NotMeasuredError
from bwsurvey.report.markup import Html, join, note, tag
from bwsurvey.survey import Survey

MAX_KINDS = 6
MAX_COHORTS = 120
COHORTS_PER_PICTURE = 24

HardwarePlot = Callable[[Survey, str], Figure]


def picture(figure: Figure) -> Html:
    """As an image, and not inline, so that nothing in it can reach the page."""
    svg = io.BytesIO()
    settings = matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "bwsurvey"})
    with settings, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser has its own fonts
        figure.savefig(svg, format="svg", metadata={"Date": None})
    source = "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
    return tag("img", src=source, alt=figure.get_suptitle().replace("\n", ": "))


def explained(draw: Callable[[], Figure], caption: str) -> Html:
    try:
        return join([note(caption), picture(draw())])
    except NotMeasuredError as error:
        return note(f"Not drawn: {error}.")


def heat_map(survey: Survey) -> Html:
    caption = "Hosts are in name order, so that a bad rack shows as a block. Red is slower."
    if survey.has_table("soak") and len(survey.table("soak", ["run"])):
        caption += " A loss during the soak shows under Soak, and not here."
    return explained(lambda: plots.heat_map(survey), caption)


def distributions(survey: Survey) -> Html:
    caption = (
        "A cohort is all the devices of one kind, measured by one probe. A figure is low where it "
        "is left of the threshold, which allows for the tolerance and the noise. A cohort with too "
        "few devices has no threshold, and one that falls into modes has one for each mode."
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
    cohorts = cohorts[cohorts["devices"] > 1]
    has_slow = cohorts.index.isin(figures.loc[figures["slow"], "cohort"])
    ranked = cohorts.assign(has_slow=has_slow).sort_values(["has_slow", "devices"], ascending=False)
    chosen = cohorts[cohorts.index.isin(ranked.index[:MAX_COHORTS])]
    numbers = list(chosen.sort_values("hardware", kind="stable").index)
    if len(cohorts) > MAX_COHORTS:
        caption += (
            f" These are {MAX_COHORTS} of {len(cohorts):,}: those with a slow device, "
            "and then the largest."
        )
    step = COHORTS_PER_PICTURE
    first = explained(lambda: plots.distributions(survey, numbers[:step]), caption)
    later = (numbers[start : start + step] for start in range(step, len(numbers), step))
    return join([first, *(picture(plots.distributions(survey, part)) for part in later)])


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
