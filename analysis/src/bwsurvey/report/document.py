"""The frame of a page: one file, with its style and script inside it, that may fetch nothing."""

import base64
import hashlib
from collections.abc import Mapping
from importlib.resources import files

from bwsurvey import colours
from bwsurvey.console import DOCTYPE
from bwsurvey.report.markup import Html, note, tag


def anchor(title: str) -> str:
    return title.lower().replace(" ", "-")


def _resource(name: str) -> Html:
    return Html(files("bwsurvey.report").joinpath(name).read_text("utf-8"))


def document(
    heading: str, subject: str, about: str, sections: Mapping[str, Html], script: str | None = None
) -> str:
    """`script` names a file of this package."""
    policy, scripts = "default-src 'none'; img-src data:; style-src 'unsafe-inline'", []
    if script:
        code = _resource(script)
        digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
        policy += f"; script-src 'sha256-{digest}'"
        scripts.append(tag("script", code))
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("link", rel="icon", href="data:,"),
        tag("title", f"{heading}: {subject}"),
        tag(
            "style",
            _resource("report.css"),
            *(Html(f".{k} {{ --colour: {v}; }}") for k, v in colours.VERDICTS.items()),
        ),
    )
    body = tag(
        "body",
        tag("h1", heading),
        note(about),
        tag("nav", *(tag("a", title, href="#" + anchor(title)) for title in sections)),
        *(tag("section", tag("h2", k), content, id=anchor(k)) for k, content in sections.items()),
        *scripts,
    )
    return f"{DOCTYPE}\n{tag('html', head, body, lang='en')}\n"
