"""A survey with the verdicts that `bwsurvey check --format json` printed, in place of its own."""

from functools import cached_property
from pathlib import Path

import pandas as pd

from bwsurvey import hostlists, views, words
from bwsurvey.errors import InputError
from bwsurvey.report.results import Json, reading, sha256
from bwsurvey.survey import Survey

FINDING_TEXTS = ("cause", "detail", "device", "access")
FINDING_NUMBERS = ("working_set_bytes", views.RATE, "expected_bytes_per_s")


def _verdict(of: Json) -> str:
    if of["verdict"] not in words.VERDICTS:
        raise ValueError("no such verdict")
    return str(of["verdict"])


def _host_row(host: Json) -> Json:
    worst = host["findings"][0] if host["findings"] else {"detail": host["note"]}
    row = {key: worst.get(key) for key in (*FINDING_TEXTS, *FINDING_NUMBERS)}
    return (
        row | {key: host[key] for key in ("host", "detectable_loss")} | {"verdict": _verdict(host)}
    )


def _shared_row(shared: Json) -> Json:
    return {
        "hosts": hostlists.fold(shared["hosts"]),
        "host_count": len(shared["hosts"]),
        "cause": shared["cause"],
        "detail": shared["detail"],
    }


def _incident_row(incident: Json) -> Json:
    return _shared_row(incident) | {"verdict": _verdict(incident)}


class CheckedSurvey(Survey):
    def __init__(self, path: Path, check: Path) -> None:
        with reading(check, "check") as result:
            if result["survey_sha256"] != sha256(path):
                raise InputError(
                    f"{check} is the result for another survey than {path}: "
                    "its survey_sha256 differs"
                )
            numbers = dict.fromkeys((*FINDING_NUMBERS, "detectable_loss"), float)
            self.verdicts = pd.DataFrame(map(_host_row, result["hosts"])).astype(numbers)
            self.incidents = pd.DataFrame(map(_incident_row, result["incidents"]))
            self.remarks = pd.DataFrame(map(_shared_row, result.get("remarks", [])))
            self._slow = {
                (host["host"], finding["device"], finding["access"])
                for host in result["hosts"]
                for finding in host["findings"]
                if finding["verdict"] == "slow" and finding[views.RATE] is not None
            }
        super().__init__(path)

    @cached_property
    def figures(self) -> pd.DataFrame:
        figures = super().figures
        keys = zip(figures["host"], figures["device"], figures["access"], strict=True)
        return figures.assign(slow=[int(key in self._slow) for key in keys])
