"""The table of what `bwsurvey accept --format json` printed."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bwsurvey import words
from bwsurvey.errors import InputError
from bwsurvey.report.markup import Html, badge, facts, join, note, table, tag
from bwsurvey.survey import Survey

UNITS = {
    "bytes/s": (1 / words.GB, " GB/s"),
    "share of peak": (100, "% of peak"),
    "share of mean": (100, "% of mean"),
}


def _is_texts(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _is_rule(rule: Any) -> bool:
    return (
        isinstance(rule, dict)
        and isinstance(rule.get("name"), str)
        and isinstance(rule.get("passed"), bool)
        and _is_texts(rule.get("failed_hosts"))
        and _is_texts(rule.get("remarks", []))
        and all(isinstance(rule.get(k), int | float | None) for k in ("figure", "limit", "margin"))
        and all(isinstance(rule.get(k), str | None) for k in ("unit", "host", "device"))
    )


def _load(path: Path) -> dict[str, Any]:
    try:
        result = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON; use 'bwsurvey accept --format json'") from error
    if not (
        isinstance(result, dict)
        and isinstance(result.get("passed"), bool)
        and isinstance(result.get("rules"), list)
        and all(map(_is_rule, result["rules"]))
        and all(isinstance(result.get(key, {}), dict) for key in ("flaws", "run_rules"))
        and all(map(_is_texts, result.get("flaws", {}).values()))
    ):
        raise InputError(f"{path} is not what 'bwsurvey accept --format json' prints")
    return result


def _survey_of(path: Path, digest: object, surveys: Sequence[Survey]) -> Survey:
    for survey in reversed(surveys):
        with survey.path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() == digest:
                return survey
    raise InputError(f"{path} is the result for another survey: its survey_sha256 differs")


def _amounts(rule: dict[str, Any]) -> list[str]:
    """The figure and its limit, with as many digits as it takes to tell them apart."""
    scale, unit = UNITS.get(rule.get("unit") or "", (1, ""))
    values = [rule.get("figure"), rule.get("limit")]
    for digits in range(6, 18):
        texts = ["" if value is None else f"{value * scale:,.{digits}g}{unit}" for value in values]
        if rule["passed"] or texts[0] != texts[1]:
            break
    return texts


def _row(rule: dict[str, Any]) -> list[str]:
    figure, limit = _amounts(rule)
    where = " ".join(rule[key] for key in ("host", "device") if rule.get(key))
    failed = rule["failed_hosts"]
    remarks = list(rule.get("remarks", []))
    if failed:
        remarks.append(f"{words.counted(len(failed), 'failing host')}: {', '.join(failed)}")
    return [
        rule["name"],
        badge("pass", "ok") if rule["passed"] else badge("FAIL", "slow"),
        join([tag("div", figure), tag("small", f"on {where}" if where else "")]),
        limit,
        "" if rule.get("margin") is None else f"{100 * rule['margin']:+.3g}%",
        join(tag("div", remark) for remark in remarks),
    ]


def section(path: Path, surveys: Sequence[Survey]) -> Html:
    result = _load(path)
    rules, digest = result["rules"], result.get("survey_sha256")
    met = f"{sum(rule['passed'] for rule in rules)} of {words.counted(len(rules), 'rule')} met"
    parts = [tag("p", f"{'PASSED' if result['passed'] else 'FAILED'}: {met}.", id="accepted")]
    for flaw, hosts in result.get("flaws", {}).items():
        text = f" The survey is unsound: {flaw}{': ' if hosts else ''}{', '.join(hosts)}."
        parts.append(tag("p", badge("FAIL", "slow"), text))
    headings = ["Rule", "Result", "Figure", "Limit", "Margin", "Remarks"]
    parts.append(table(headings, map(_row, rules)))
    if result.get("run_rules"):
        states = ((k.replace("_", " "), str(v)) for k, v in result["run_rules"].items())
        parts += [tag("h3", "STREAM's run rules"), facts(states)]
    if digest is None:
        return join([*parts, note("This result does not say which survey it is for.")])
    record = {
        "Survey": _survey_of(path, digest, surveys).path.name,
        "Its SHA-256": digest,
        "The rules' SHA-256": words.known(result.get("rules_sha256")),
        "Judged by bwsurvey": words.known(result.get("version")),
    }
    return join([*parts, tag("h3", "Record"), facts(record.items())])
