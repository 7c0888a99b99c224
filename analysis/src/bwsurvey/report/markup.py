"""HTML in which every plain string is escaped, so that text from a file stays text."""

import html
from collections.abc import Iterable, Sequence


class Html(str):
    """Markup that is safe as it stands."""


def join(parts: Iterable[str]) -> Html:
    return Html("".join(part if isinstance(part, Html) else html.escape(part) for part in parts))


def tag(name: str, /, *children: str, **attributes: str) -> Html:
    """An element. `class_` and `aria_label` stand for class and aria-label."""
    pairs = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{html.escape(value)}"'
        for key, value in attributes.items()
    )
    end = "" if name in ("img", "input", "link", "meta") else f"{join(children)}</{name}>"
    return Html(f"<{name}{pairs}>{end}")


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Html:
    head = tag("thead", tag("tr", *(tag("th", heading) for heading in headings)))
    body = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows)
    return tag("table", head, tag("tbody", *body))


def facts(pairs: Iterable[tuple[str, str]]) -> Html:
    return tag("dl", *(join([tag("dt", name), tag("dd", value)]) for name, value in pairs))


def badge(word: str, kind: str | None = None) -> Html:
    return tag("span", word, class_=f"badge {kind or word}")


def folded(summary: str, *children: str) -> Html:
    return tag("details", tag("summary", summary), *children)


def note(text: str) -> Html:
    return tag("p", text, class_="note")
