"""What the plots share. No global setting of matplotlib is changed."""

import io
import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Patch
from matplotlib.textpath import text_to_path
from numpy.typing import NDArray

from bwsurvey import colours, views, words
from bwsurvey.errors import NotMeasuredError
from bwsurvey.survey import Survey

# From Okabe and Ito's palette for colour-blind readers. Lines differ by marker as well.
BLUE, SKY, VERMILION, GREY = "#0072B2", "#56B4E9", "#D55E00", "#8a8a8a"
SERIES = ((VERMILION, "o"), ("#E69F00", "s"), ("#CC79A7", "^"), ("#009E73", "D"), ("black", "v"))
WIDTH_INCHES = 10
LINE_INCHES = 0.19
GAP = "\N{NO-BREAK SPACE}" * 2  # a browser drops the plain spaces that begin a text
BAND = (0.05, 0.5, 0.95)
BAND_LABEL = "5th to 95th percentile"
NOTABLE_LOSS, DARK_LOSS = 5, 20  # steps of colours.LOSSES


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


def device_label(host: object, device: object) -> str:
    """For a legend, which would leave out a label that begins with '_'."""
    return f" {label(host, 24)} {label(device, 24)}"


@contextmanager
def any_glyph() -> Iterator[None]:
    """A character that matplotlib's font lacks is no fault, since the browser has its own fonts."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def inches(texts: Iterable[str], size: float = 8) -> float:
    """The room that the longest line of the texts takes. Browsers' fonts are a little wider."""
    lines = sorted(
        {line for text in texts for line in text.splitlines()}, key=lambda t: (len(t), t)
    )
    font = FontProperties(size=size)
    with any_glyph():
        widths = [text_to_path.get_text_width_height_descent(t, font, False)[0] for t in lines[-3:]]
    return 1.05 * max(widths, default=0) / 72


def new_figure(title: str, height_inches: float, hardware: str | None = None) -> Figure:
    """`finish` places its panels. A layout engine would take longer than all the drawing."""
    figure = NotebookFigure(figsize=(WIDTH_INCHES, height_inches), layout="none")  # type: ignore[arg-type]
    title = f"{title}\n{label(hardware, 110)}" if hardware else title
    figure.suptitle(title, fontsize=11, y=1 - 0.08 / height_inches)
    return figure


def set_title(axes: Axes, title: str) -> None:
    axes.set_title(title, fontsize=9, y=1)  # with no `y`, matplotlib measures every tick for it


def name_rows(
    axes: Axes, places: Iterable[float], names: Sequence[str], size: float = 8, side: str = "left"
) -> float:
    """As tick labels, which take several times as long. Returns the margin that they need."""
    across = axes.get_yaxis_transform()
    x, align = (-0.008, "right") if side == "left" else (1.008, "left")
    axes.set_yticks([])
    for y, name in zip(places, names, strict=True):
        axes.text(x, y, name, transform=across, ha=align, va="center", fontsize=size)
    return inches(names, size) + 0.2


def draw_losses(axes: Axes, percent: NDArray[Any]) -> None:
    """A grid of how many per cent worse than its peers each figure is."""
    steps = BoundaryNorm([-1e9, *list(colours.LOSSES)[1:], 1e9], len(colours.LOSSES))
    palette = ListedColormap(list(colours.LOSSES.values()))
    axes.imshow(percent, palette, steps, aspect="auto", interpolation="none")


def swatch(colour: str) -> Patch:
    return Patch(facecolor=colour, edgecolor=GREY, linewidth=0.4)


def loss_key() -> dict[str, Artist]:
    _, first, *rest = colours.LOSSES
    names = [f"under {first}% worse", *(f"from {loss}% worse" for loss in (first, *rest))]
    return dict(zip(names, map(swatch, colours.LOSSES.values()), strict=True))


def finish(
    figure: Figure,
    left: float = 0.8,
    right: float = 0.2,
    below: float = 0.55,
    key: dict[str, Artist] | None = None,
) -> Figure:
    """Tidies the panels, and gives each these margins in inches. The legend stands below them all,
    with the entries of `key` and then each label of any panel."""
    entries = dict(key or {})
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=8)
        axes.xaxis.label.set_fontsize(9)
        axes.yaxis.label.set_fontsize(9)
        handles, names = axes.get_legend_handles_labels()
        entries.update(zip(names, handles, strict=True))
    across = max(1, int((WIDTH_INCHES - 0.2) / (inches(entries) + 0.55)))
    lines = math.ceil(len(entries) / across)
    if entries:
        look: dict[str, Any] = {"loc": "lower center", "frameon": False, "fontsize": 8}
        figure.legend(
            entries.values(), list(entries), ncols=math.ceil(len(entries) / lines), **look
        )
    above = 0.3 if any(axes.get_title() for axes in figure.axes) else 0.1
    top = 0.1 + LINE_INCHES * len(figure.get_suptitle().splitlines()) + above
    bottom = below + 0.1 + LINE_INCHES * lines
    height = figure.get_figheight()
    down, along = figure.axes[0].get_gridspec().get_geometry()  # type: ignore[union-attr]
    panel_width = WIDTH_INCHES / along - left - right
    panel_height = max((height - top - bottom - (down - 1) * (below + above)) / down, 0.1)
    figure.subplots_adjust(
        left / WIDTH_INCHES,
        min(bottom / height, 0.6),
        1 - right / WIDTH_INCHES,
        1 - top / height,
        (left + right) / panel_width,
        (below + above) / panel_height,
    )
    return figure


def choose(
    survey: Survey,
    hardware: str | None,
    what: str,
    wanted: Callable[[str], bool],
    select: Callable[[pd.DataFrame], pd.DataFrame],
) -> tuple[str, pd.DataFrame]:
    """The first hardware, or the one named, that has rows with a wanted access of which `select`
    keeps any; and those rows."""
    kinds = views.hardware_kinds(survey)
    if hardware is not None and hardware not in kinds:
        raise NotMeasuredError(f"{survey.path} has no hardware {hardware!r}, only {kinds}")
    if any(map(wanted, survey.column("measurements", "access").categories)):
        for name in kinds if hardware is None else [hardware]:
            rows = views.rows(survey, name, wanted)
            if len(rows) and len(rows := select(rows)):
                return name, rows
    raise NotMeasuredError(f"{survey.path} has no measurement of {what}")


def band(rows: pd.DataFrame, by: str | list[str], column: str) -> pd.DataFrame:
    """The columns low, median and high of each group."""
    found = rows.groupby(by, observed=True)[column].quantile(np.array(BAND))
    groups = found.index.droplevel(-1)[:: len(BAND)]  # type: ignore[arg-type]
    return pd.DataFrame(found.to_numpy().reshape(-1, len(BAND)), groups, ["low", "median", "high"])
