"""The report's first screen agrees with the rest of the page. The plots are tested elsewhere."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from fleets import fleet, import_rows, row
from harness import bws, bws_json
from nights import date, import_nights, steady

import bwsurvey
from bwsurvey import InputError, plots, report
from bwsurvey.report import pictures
from bwsurvey.report.checked import CheckedSurvey

pytestmark = pytest.mark.plain_build
HOSTS = [f"cn{n}" for n in range(1, 5)]


@pytest.fixture(autouse=True)
def no_pictures(monkeypatch):
    monkeypatch.setattr(pictures, "picture", lambda figure: "")
    monkeypatch.setattr(pictures, "explained", lambda draw, caption: caption)
    monkeypatch.setattr(plots, "hardware_kinds", lambda survey: [])


def section(page, name):
    markup = re.search(f'<section id="{name}"><h2>.*?</h2>(.*?)</section>', page)[1]
    return [text for text in re.split("<.*?>", markup) if text]


def test_a_fleet_that_is_slower_throughout_is_not_all_ok():
    old, new = fleet(4, "old.h5"), fleet(4, "new.h5", **dict.fromkeys(HOSTS, 90))
    assert section(report.render([old, fleet(4)]), "verdict")[0] == "All 4 hosts are ok."
    headline = section(report.render([old, new]), "verdict")[0]
    assert (
        headline
        == "No host has a finding, but 4 hosts are 10.0% slower than in the surveys before."
    )


def test_a_baselines_verdicts_lead_the_page_and_fill_the_host_table():
    old, new = fleet(4, "old.h5"), fleet(4, "new.h5", **dict.fromkeys(HOSTS, 90))
    done = bws("check", new, "--baseline", old, "--format", "json", code=1)
    Path("verdicts.json").write_text(done.stdout)
    page = report.render(new, check="verdicts.json")
    first = section(page, "verdict")
    assert first[0] == "4 of 4 hosts have findings." and "cn[1-4] (4 hosts)" in first
    assert '"verdict":{"texts":["slow"]' in page
    Path("odd.json").write_text(json.dumps(json.loads(done.stdout) | {"incidents": [{"hosts": 1}]}))
    for survey, result, cause in [
        (old, "verdicts.json", "another survey than old.h5: its survey_sha256 differs"),
        (fleet(5), "verdicts.json", "another survey"),
        (new, "odd.json", "is not what 'bwsurvey check"),
        (new, new, "is not JSON"),
    ]:
        with pytest.raises(InputError, match=cause):
            report.render(survey, check=result)


def test_a_finding_that_is_not_of_a_bandwidth_is_told_and_marks_no_bandwidth():
    result = bws_json("check", fleet(4, cn2=50), code=1)
    (finding,) = next(host for host in result["hosts"] if host["host"] == "cn2")["findings"]
    told = {"cause": "network_latency", "detail": "ten times as late"}
    finding.update(told, bandwidth_bytes_per_s=None, expected_bytes_per_s=None)
    result["incidents"][0].update(told)
    Path("verdicts.json").write_text(json.dumps(result))
    first = section(report.render("fleet.h5", check="verdicts.json"), "verdict")
    assert first[0] == "1 of 4 hosts has a finding." and "ten times as late" in first
    with CheckedSurvey(Path("fleet.h5"), Path("verdicts.json")) as survey:
        assert not survey.figures["slow"].any()


def test_a_failed_acceptance_is_in_the_headline():
    Path("rules.csv").write_text(
        "name,per,devices,access,statistic,at_least\nbid,host,numa*,copy,median,120 GB/s\n"
    )
    done = bws("accept", fleet(4), "--rules", "rules.csv", "--format", "json", code=1)
    Path("result.json").write_text(done.stdout)
    headline = section(report.render("fleet.h5", "result.json"), "verdict")[0]
    assert headline == "No host has a finding, but the acceptance test failed."


def test_findings_from_before_a_repair_are_called_so():
    Path("rules.csv").write_text(
        "name,per,devices,access,statistic,at_least\nbid,host,numa*,copy,median,90 GB/s\n"
    )
    first, repaired = fleet(4, cn2=50), import_rows([row("cn2", 100)], "repaired.h5")
    done = bws("accept", first, "--rules", "rules.csv", "--repaired", repaired, "--format", "json")
    Path("result.json").write_text(done.stdout)
    assert section(report.render(first, "result.json"), "verdict")[:2] == [
        "1 of 4 hosts has a finding.",
        "The acceptance test passed. "
        "The verdicts and plots are from before the repair or replacement of cn2. ",
    ]
    assert "before the repair" not in report.render([first, repaired], "result.json")


def test_another_system_with_the_same_names_is_not_passed_over():
    other = import_rows([row(host, 200, model="other") for host in HOSTS], "other.h5")
    gap = section(report.render([other, fleet(4)]), "verdict")[1]
    assert "cn[1-4] are not compared" in gap and "bwsurvey-compare" in gap


def test_the_history_of_a_merged_file_is_in_the_page():
    shares = steady(8, 20, noise=0.001)
    shares[:, 10:] *= 0.9
    shares[2, ::6] *= 0.8
    page = report.render(import_nights(shares, bios=lambda _, night: 1 + (night >= 10)))
    first, trend = section(page, "verdict"), " ".join(section(page, "trend"))
    assert re.fullmatch(rf"No host .*, but the fleet lost (9|10)\.\d% .* on {date(10)}\.", first[0])
    assert first[1] == "Also, the history shows losses on cn2. "
    assert "BIOS went from 1 to 2" in trend and "slow in 4 of 20 surveys" in trend
    assert "on the same kernel" not in page


def test_many_incidents_are_folded_so_that_remarks_follow_the_first():
    singles = {f"cn{n}": 30 + 3 * n for n in range(2, 20, 2)}
    path = fleet(60, **singles, **{f"cn{n}": 90 for n in range(40, 44)})
    with bwsurvey.open(path) as survey:
        survey.remarks = pd.DataFrame([{"hosts": "cn1", "host_count": 1, "detail": "a remark"}])
        page = report.render(survey)
    first = section(re.sub("</summary>.*?</details>", "", page), "verdict")
    assert [text for text in first if text.startswith("cn")][:2] == ["cn[40-43] (4 hosts)", "cn2"]
    assert first[-5] == "4 more incidents" and first[-1] == "a remark" and "cn18" not in first
    assert "cn18" in section(page, "verdict")


def test_unjudged_hosts_are_folded():
    path = import_rows([row(f"cn{n}", 100, other_load_cores=4) for n in range(1, 41)])
    assert "cn[1-40]" in section(report.render(path), "verdict")


def test_one_noisy_cohort_does_not_speak_for_every_host():
    rows = [row(f"cn{n}", 100) for n in range(20)]
    rows += [row(f"cn{n}", 900 + 15 * n, "gpu0", model="gpu") for n in range(3)]
    tally = section(report.render(import_rows(rows)), "verdict")[2]
    assert re.search(r"over \d\d\.\d% would .*, and on most of them one of over 5\.0%", tally)


def test_a_survey_with_no_deciding_probe_says_so():
    page = report.render(import_rows([row(host, 100, access="triad+plain") for host in HOSTS]))
    assert "no figure from a probe that decides" in section(page, "cohorts")[0]
