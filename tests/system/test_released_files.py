"""Surveys and journals as each release wrote them, on simulated devices. They are never rewritten.

faults-0.1.0  n2's worker got SIGSEGV, n3's got SIGBUS, and n6 was expected but never came
gpus-0.1.0    two GPUs and their links
soak-0.2.0    with a soak and the network; cn2 is slow, cn3 fades, and cn5 has a slow core
ecc-0.2.0     two GPUs, and the corrected errors of gpu1 grow

Each NAME.json.gz holds what version 0.2.0 exports of every table of NAME, after merging
it if it is a folder of journals."""

import gzip
import json

import pytest
from harness import ROOT, bws, bws_json, hosts, measurements

DATA = ROOT / "tests/data"
SURVEY = DATA / "faults-0.1.0.h5"
JOURNALS = DATA / "faults-0.1.0.journals"
RELEASED = sorted(path.name for kind in ("h5", "journals") for path in DATA.glob(f"*.0.{kind}"))
JUDGED_ANEW = {"verdicts", "cohorts", "figures", "incidents"}


def assert_exports(path, release, left_out=()):
    """Tables and columns may have been added since, after the old ones."""
    tables = json.loads(gzip.decompress((DATA / f"{release}.json.gz").read_bytes()))
    for table in tables.keys() - set(left_out):
        rows = bws_json("export", path, "--table", table)[table]
        for row, old in zip(rows, tables[table], strict=True):
            assert list(row.items())[: len(old)] == list(old.items()), table


@pytest.mark.parametrize("release", RELEASED)
def test_every_table_and_column_is_exported_as_before(release):
    if release.endswith(".h5"):
        assert_exports(DATA / release, release)
    bws("merge", "-o", "s.h5", DATA / release)
    assert_exports("s.h5", release, JUDGED_ANEW)


@pytest.mark.parametrize("kind", ["h5", "journals"])
def test_a_soaked_survey_keeps_its_verdicts_and_serves_as_a_baseline(kind):
    bws("merge", "-o", "s.h5", DATA / f"soak-0.2.0.{kind}")
    assert bws("check", "s.h5", "--format", "hostfile", code=1).stdout == "cn2\ncn3\ncn5\n"
    bws("merge", "-o", "alone.h5", *(DATA / "soak-0.2.0.journals").glob("cn4.*"))
    bws("check", "alone.h5", code=3)
    bws("check", "alone.h5", "--baseline", DATA / "soak-0.2.0.h5" if kind == "h5" else "s.h5")


@pytest.fixture(params=["file", "journals", "merged file"])
def survey(request):
    if request.param == "file":
        return SURVEY
    bws("merge", "-o", "s.h5", JOURNALS if request.param == "journals" else SURVEY)
    return "s.h5"


def test_facts_that_were_sentences_are_read_right(survey):
    assert [host["absent"] for host in hosts(survey).values()] == [0, 0, 0, 0, 0, 1]
    judged = bws_json("check", survey, code=1)["hosts"]
    causes = {host["host"]: host["findings"][0]["cause"] for host in judged if host["findings"]}
    assert causes == {"n2": "survey_failed", "n3": "failed", "n6": "absent"}
    (command,) = bws("check", survey, "--format", "drain", code=1).stdout.splitlines()
    assert "NodeName=n3 " in command


def test_every_result_is_there_and_serves_as_a_baseline(survey):
    assert measurements(survey) == measurements(SURVEY)
    assert sum(row["status"] == "ok" for row in measurements(survey)) == 11
    assert "no bandwidth" not in bws("check", SURVEY, "--baseline", survey, code=1).stderr
