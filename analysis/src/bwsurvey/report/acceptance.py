"""The tables of what `bwsurvey accept --format json` printed, in the words that it gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bwsurvey import words
from bwsurvey.errors import InputError
from bwsurvey.report.markup import Html, badge, facts, join, note, table, tag
from bwsurvey.report.results import Json, reading, sha256
from bwsurvey.survey import Survey

MAX_ROWS = 200


@dataclass(frozen=True)
class Outcome:
    """What the report's first lines need of an acceptance."""

    passed: bool
    repaired_since: list[str]  # hosts of the latest survey that a later repair superseded


def _survey_of(path: Path, digest: object, surveys: Sequence[Survey]) -> Survey:
    for survey in reversed(surveys):
        if sha256(survey.path) == digest:
            return survey
    raise InputError(f"{path} is the result for another survey: its survey_sha256 differs")


def _said(of: Json) -> list[str]:
    return [of["text"][key] or "" for key in ("figure", "limit", "margin")]


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]


def _where(of: Json) -> str:
    return " ".join(of[key] for key in ("host", "device") if of[key])


def _outcome(passed: bool) -> Html:
    return badge("pass", "ok") if passed is True else badge("FAIL", "slow")


def _rule_row(rule: Json) -> list[str]:
    figure, limit, margin = _said(rule)
    failed, remarks = rule["failed_hosts"], list(rule["remarks"])
    if failed:
        remarks.append(f"{words.counted(len(failed), 'failing host')}: {words.some(failed, 8)}")
    meaning = [tag("div", tag("small", rule[key])) for key in ("subject", "limits")]
    return [
        join([tag("div", rule["name"]), *meaning]),
        _outcome(rule["passed"]),
        join([tag("div", figure), tag("small", f"on {_where(rule)}" if _where(rule) else "")]),
        limit,
        margin,
        join(tag("div", remark) for remark in remarks),
    ]


def _long_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> list[Html]:
    rest = f"{words.counted(len(rows) - MAX_ROWS, 'more row')}: 'bwsurvey accept' prints them all."
    return [table(headings, rows[:MAX_ROWS]), *([note(rest)] if len(rows) > MAX_ROWS else [])]


def _flaws(result: Json) -> list[Html]:
    lines = []
    for flaw, hosts in result["flaws"].items():
        names = f": {', '.join(hosts)}" if hosts else ""
        lines.append(
            tag("p", _outcome(False), f" {_capital(result['text']['flaws'][flaw])}{names}.")
        )
    return lines


def _rules(rules: Sequence[Json]) -> list[Html]:
    headings = ["Rule", "Result", "Figure", "Limit", "Margin", "Remarks"]
    return [table(headings, map(_rule_row, rules))] if rules else []


def _failures(result: Json) -> list[Html]:
    rows = [
        [_where(failure), rule["name"], *_said(failure), failure["reason"] or ""]
        for rule in result["rules"]
        for failure in rule["failures"]
        if failure["host"]
    ]
    headings = ["Failing host", "Rule", "Its figure", "Its limit", "Margin", "Remarks"]
    return _long_table(headings, rows) if rows else []


def _run_rules(result: Json) -> Html:
    text = result["text"]
    if text["unchecked"]:
        return tag("p", text["unchecked"])
    return facts((_capital(text["run_rules"][k]), v) for k, v in result["run_rules"].items())


def _replacement_row(host: Json) -> list[str]:
    name, earlier = host["host"], host["replaces"]
    return [
        name if earlier in (None, name) else f"{name}, in place of {earlier}",
        _outcome(not host["failed_before"]) if earlier else "no result",
        _outcome(not host["fails_now"]),
        join(tag("div", change["text"]) for change in host["changes"]),
    ]


def _repair(number: int, repair: Json) -> list[Html]:
    before, rows = repair["before"], list(map(_replacement_row, repair["hosts"]))
    return [
        tag("h3", f"Repair {number}: {words.counted(len(rows), 'host')} surveyed again"),
        *_long_table(["Host", "Before", "After", "What had failed"], rows),
        tag("h3", before["text"]["headline"], "."),
        *_flaws(before),
        *_rules([rule for rule in before["rules"] if not rule["passed"]]),
        *_failures(before),
    ]


def _record(path: Path, result: Json, surveys: Sequence[Survey]) -> Html:
    digest = result["survey_sha256"]
    record = [("Survey", _survey_of(path, digest, surveys).path.name), ("Its SHA-256", digest)]
    for number, repair in enumerate(result["repairs"], 1):
        record.append((f"Survey of repair {number}", words.known(repair["survey"])))
        record.append(("Its SHA-256", str(repair["survey_sha256"])))
    if result["baseline_sha256"]:
        record.append(("The baseline's SHA-256", str(result["baseline_sha256"])))
    record.append(("The rules' SHA-256", words.known(result["rules_sha256"])))
    record.append(("Judged by bwsurvey", words.known(result["version"])))
    return join([tag("h3", "Record"), facts(record)])


def section(path: Path, surveys: Sequence[Survey]) -> Html:
    with reading(path, "accept") as result:
        parts = [tag("p", result["text"]["headline"], ".", id="accepted")]
        if result["repairs"]:
            parts.append(note(result["text"]["repairs"]))
        parts += [*_flaws(result), *_rules(result["rules"]), *_failures(result)]
        parts += [tag("h3", "STREAM's run rules"), _run_rules(result)]
        for number, repair in enumerate(result["repairs"], 1):
            parts += _repair(number, repair)
        return join([*parts, _record(path, result, surveys)])


def outcome(path: Path, latest: Survey) -> Outcome:
    with reading(path, "accept") as result:
        repairs = result["repairs"]
        digests = [each["survey_sha256"] for each in (result, *repairs)]
        own = sha256(latest.path) if repairs else None
        later = repairs[digests.index(own) :] if own in digests else []
        replaced = {host["replaces"] for repair in later for host in repair["hosts"]}
        return Outcome(result["passed"] is True, [name for name in replaced if name])
