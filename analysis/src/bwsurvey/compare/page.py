"""A comparison as one HTML file."""

from matplotlib.figure import Figure

from bwsurvey import words
from bwsurvey.compare import text
from bwsurvey.compare.pairing import Comparison, Pair
from bwsurvey.plots import style
from bwsurvey.report.document import document
from bwsurvey.report.markup import Html, facts, join, note, table, tag
from bwsurvey.report.pictures import picture

MAX_PICTURES = 12


def bars(pair: Pair) -> Figure:
    """Each access's median node total in A and in B, with the nodes' spread and the lowest."""
    accesses = text.accesses(pair)
    figure = style.new_figure(f"{pair.part}: node totals", 1.5 + 0.45 * len(accesses))
    axes = figure.subplots()
    for letter, side, shift, colour in (
        ("A", pair.a, -0.2, style.SKY),
        ("B", pair.b, 0.2, "#E69F00"),
    ):
        for access, own in side.figures.items() if side else ():
            y, median = accesses.index(access) + shift, own.median_bytes_per_s / words.GB
            low, high = own.p5_bytes_per_s / words.GB, own.p95_bytes_per_s / words.GB
            axes.barh(y, median, 0.38, color=colour, label=letter)
            said = words.number(median) + words.gigabits(own.median_bytes_per_s, access)
            axes.text(high, y, f"{style.GAP}{letter}: {said}", va="center", fontsize=8)
            if own.hosts > 1:
                axes.hlines(y, low, high, color="black", label=style.BAND_LABEL)
                lowest = own.lowest_bytes_per_s / words.GB
                axes.plot(lowest, y, "|", color="black", ms=7, label="the slowest node")
    names = [style.label(words.access(access), 40) for access in accesses]
    axes.set(xlim=(0, 1.22 * axes.dataLim.x1 or 1), ylim=(len(accesses) - 0.5, -0.5))
    axes.set_xlabel("median node total (GB/s)")
    return style.finish(figure, style.name_rows(axes, range(len(names)), names))


def _pair(pair: Pair, is_drawn: bool) -> Html:
    parts = [facts(text.nodes(pair)), *(tag("p", tag("strong", line)) for line in pair.differences)]
    parts.append(tag("div", table(text.HEADINGS, text.rows(pair)), class_="figures"))
    return join([*parts, picture(bars(pair)) if is_drawn else ""])


def render(comparison: Comparison) -> str:
    remarks = [tag("p", line) for line in text.notes(comparison)]
    sections = {"Surveys": join([facts(text.sides(comparison)), *remarks, note(text.KEY)])}
    for number, pair in enumerate(comparison.pairs):
        sections[pair.part] = join(
            [sections.get(pair.part, ""), _pair(pair, number < MAX_PICTURES)]
        )
    subject = f"{comparison.a.name} and {comparison.b.name}"
    return document("Memory bandwidth compared", subject, subject, sections)
