"""What the plots share. No global setting of matplotlib is changed."""

import io
from collections.abc import Callable

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bwsurvey import views, words
from bwsurvey.errors import NotMeasuredError
from bwsurvey.survey import Survey

# From Okabe and Ito's palette for colour-blind readers. Lines differ by marker as well.
BLUE, SKY, VERMILION, GREY = "#0072B2", "#56B4E9", "#D55E00", "#8a8a8a"
SERIES = ((VERMILION, "o"), ("#E69F00", "s"), ("#CC79A7", "^"), ("#009E73", "D"), ("black", "v"))
WIDTH_INCHES = 10
BAND = (0.05, 0.5, 0.95)
BAND_LABEL = "5th to 95th percentile"


class NotebookFigure(Figure):
    """Shows itself in Jupyter, although pyplot does not know of it."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def label(text: object, most: int = 32) -> str:
    """Text from a file: shortened, with no control character, and never taken for a formula."""
    plain = words.printable(text)
    if len(plain) > most:
        plain = plain[: most // 2] + "…" + plain[-(most // 2 - 1) :]
    return plain.replace("$", r"\$")


def new_figure(title: str, height_inches: float, hardware: str | None = None) -> Figure:
    figure = NotebookFigure(figsize=(WIDTH_INCHES, height_inches), layout="constrained")
    figure.suptitle(f"{title}\n{label(hardware, 110)}" if hardware else title, fontsize=11)
    return figure


def tidy(axes: Axes) -> Axes:
    for side in ("top", "right"):
        axes.spines[side].set_visible(False)
    axes.tick_params(which="both", labelsize=8)
    axes.xaxis.label.set_fontsize(9)
    axes.yaxis.label.set_fontsize(9)
    return axes


def add_legend(figure: Figure) -> None:
    """One entry for each label of any panel, below them all."""
    entries: dict[str, Artist] = {}
    for axes in figure.axes:
        handles, names = axes.get_legend_handles_labels()
        entries.update(zip(names, handles, strict=True))
    if entries:
        figure.legend(
            entries.values(),
            list(entries),
            loc="outside lower center",
            ncols=min(len(entries), 4),
            frameon=False,
            fontsize=8,
        )


def finish(figure: Figure) -> Figure:
    """Tidies every panel, and adds the legend."""
    for axes in figure.axes:
        tidy(axes)
    add_legend(figure)
    return figure


def hardware_kinds(survey: Survey) -> list[str]:
    """The names of the classes of like devices, the commonest first."""
    return list(views.peer_groups(survey))


def choose(
    survey: Survey, hardware: str | None, what: str, select: Callable[[pd.DataFrame], pd.DataFrame]
) -> tuple[str, pd.DataFrame]:
    """The first hardware, or the one named, of whose rows `select` keeps any; and those rows."""
    groups = views.peer_groups(survey)
    if hardware is not None and hardware not in groups:
        raise NotMeasuredError(f"{survey.path} has no hardware {hardware!r}, only {list(groups)}")
    for name in groups if hardware is None else [hardware]:
        rows = select(groups[name])
        if len(rows):
            return name, rows
    raise NotMeasuredError(f"{survey.path} has no measurement of {what}")


def band(rows: pd.DataFrame, by: str | list[str], column: str) -> pd.DataFrame:
    """The columns low, median and high of each group."""
    groups = rows.groupby(by, observed=True)[column]
    names = ("low", "median", "high")
    return pd.DataFrame({name: groups.quantile(q) for name, q in zip(names, BAND, strict=True)})
