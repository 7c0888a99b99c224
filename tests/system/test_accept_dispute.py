"""`accept` in a dispute: each host's own figure, baselines, the dry run, and repairs."""

import csv
import hashlib
import io
import json
import re
from pathlib import Path

import h5py
import pytest
from harness import GIB, KIB, MIB, ROOT, bws, bws_json
from test_accept import GB, failures, refusal, row, rules, survey

from bwsurvey.errors import InputError
from bwsurvey.report import acceptance
from bwsurvey.survey import Survey

NODE_TRIAD = "triad,host,numa*,triad,median,90% of 210 GB/s,"
KEPT = "kept,host,numa*,triad,median,90% of baseline,"


def fleet(path="survey.h5", columns=None, **gbps):
    """Each host has one domain, or a tuple of them, in which None is one that was skipped."""
    rows = []
    for host, rates in gbps.items():
        for number, rate in enumerate(rates if isinstance(rates, tuple) else [rates]):
            state = {"status": "skipped", "reason": "no cores"} if rate is None else {}
            figure = "" if rate is None else rate * GB
            rows.append(row(host, f"numa{number}", figure, **state, **(columns or {})))
    survey(*rows, path=path)


def accept(*options, code=1):
    return bws("accept", "survey.h5", "--rules", "rules.csv", *options, code=code).stdout


def result(*options, code=1):
    return bws_json("accept", "survey.h5", "--rules", "rules.csv", *options, code=code)


def sheet(*options, code=1):
    return list(csv.DictReader(io.StringIO(accept("--format", "csv", *options, code=code))))


def squeezed(text):
    return re.sub(" +", " ", text)


def page(*options, code=1):
    Path("result.json").write_text(accept("--format", "json", *options, code=code))
    with Survey("survey.h5") as first:
        return squeezed(re.sub("<[^>]*>", " ", acceptance.section(Path("result.json"), [first])))


def test_each_failing_host_has_its_own_figure_in_every_format():
    fleet(cn1=(100, 100), cn2=(100, 50), cn3=(100, None), cn10=(90, 90), cn11=100, cn12=(95, 94))
    rules(NODE_TRIAD, "=domains,host,cpu,,count,,2")
    want = [("cn2", 150e9), ("cn3", None), ("cn10", 180e9), ("cn11", 100e9)]
    rule = result()["rules"][0]
    assert [(each["host"], each["figure"]) for each in rule["failures"]] == want
    assert (rule["access"], rule["statistic"], rule["limit"]) == ("triad", "median", 189e9)
    rows = sheet()
    assert [(each["host"], float(each["figure"] or 0) or None) for each in rows] == want
    assert (float(rows[0]["limit"]), float(rows[0]["margin"])) == (189e9, -0.206)
    assert rows[0]["text"] == "150 GB/s is 20.6% under the limit of 189 GB/s"
    assert (rows[1]["device"], rows[1]["reason"]) == ("numa1", "no cores")
    assert rows[3]["reason"] == "the sum of 1 device, where 2 are usual"
    text, shown = squeezed(accept()), page()
    for where in (text, shown):
        assert "FAILED: 1 of 2 rules is not met" in where
        assert "median of triad per host" in where
        assert "at least 189 GB/s (90% of 210 GB/s)" in where
        assert "were not checked" in where
    assert "cn10 180 GB/s 189 GB/s -4.76%\n cn11" in text
    assert "cn10 triad 180 GB/s 189 GB/s -4.76%" in shown


def test_the_sheet_is_empty_only_for_a_pass_and_holds_no_formula():
    fleet(cn1=200)
    rules(NODE_TRIAD)
    assert sheet(code=0) == []
    rules("=1+1,cluster,cpu,,count,2,", "none,host,*,read,median,1 GB/s,")
    count, none = sheet()
    assert (count["rule"], count["figure"], count["unit"]) == ("'=1+1", "1", "count")
    assert (none["host"], none["reason"]) == ("", "it matches no measurement")
    survey(row("cn1", "numa0", 200 * GB), row("cn2", "gpu0", "", status="corrupt"))
    rules(NODE_TRIAD)
    assert [(each["host"], each["reason"]) for each in sheet()] == [("cn2", "data read back wrong")]
    for where in (accept(), page()):
        assert "FAILED: every rule is met, but data read back wrong" in where
        assert "unsound" not in where


def test_a_spread_names_its_outliers_and_takes_no_partial_sum():
    fleet(a=(100, 100), b=(101, 100), c=(100, 99), d=(100, 80), e=(100, None))
    rules("even,host,*,triad,spread,,5%")
    rule = result()["rules"][0]
    assert rule["figure"] == pytest.approx(21 / 195)
    slow, unmeasured = rule["failures"]
    assert (slow["host"], slow["figure"], unmeasured["host"]) == ("d", 180e9, "e")
    assert slow["limit"] == pytest.approx((199.5 - 0.025 * 195) * GB)


@pytest.mark.parametrize("level", ["L1", ""])
def test_a_cache_meets_no_memory_rule_and_no_host_is_blamed(level):
    survey(row("a", "numa0", 800 * GB, working_set_bytes=32 * KIB, level=level))
    assert failures(rules(NODE_TRIAD)) == {"triad": []}
    assert "fits wholly or partly in cache" in squeezed(accept().replace("\n", " "))
    assert failures(rules(f"{NODE_TRIAD},32KiB", columns=",working_set")) == {}


@pytest.mark.parametrize("hosts", ["cn[1-3]", "cn?", "cn[1-3].hpc.example.edu", "cn*.example.edu"])
def test_short_and_full_names_match(hosts):
    fleet(**{"cn1": 200, "cn2": 20, "cn3.hpc.example.edu": 20, "gn1": 20})
    path = rules(f"{NODE_TRIAD},{hosts}", columns=",hosts")
    assert failures(path) == {"triad": ["cn2", "cn3.hpc.example.edu"]}
    assert result()["rules"][0]["remarks"] == []


def test_a_host_in_two_runs_under_two_forms_of_its_name_is_refused():
    survey(row("cn1", "numa0", GB, run=1), row("cn1.example.edu", "numa0", GB, run=2))
    assert "choose with --run" in refusal(rules(NODE_TRIAD))


def test_a_share_of_the_baseline_is_each_hosts_own_latest_figure():
    survey(
        row("cn1.example.edu", "numa0", 100 * GB),
        row("cn2", "numa0", 50 * GB),
        row("cn2", "numa0", 200 * GB, run=2),
        row("cn3", "numa0", 100 * GB),
        row("cn3", "numa1", "", status="skipped"),
        path="old.h5",
    )
    fleet(cn1=90, cn2=170, cn3=(50, 50), cn4=200)
    rules(KEPT)
    seen = result("--baseline", "old.h5")
    assert seen["baseline_sha256"] == hashlib.sha256(Path("old.h5").read_bytes()).hexdigest()
    rule = seen["rules"][0]
    assert (rule["figure"], rule["unit"]) == (0.85, "share of baseline")
    assert [(each["host"], each["limit"], each["reason"]) for each in rule["failures"]] == [
        ("cn2", 180e9, "its baseline is 200.0 GB/s"),
        ("cn3", None, "the baseline has no figure for it"),
        ("cn4", None, "the baseline has no figure for it"),
    ]


def test_a_baseline_that_cannot_be_compared_blames_no_host():
    fleet(cn1=100, columns={"kernel_id": "avx2-2"})
    path = rules(KEPT)
    for columns, message in [
        ({"kernel_id": "stream-5.10"}, "cannot be compared"),
        ({"access": "copy"}, "the baseline has no figure"),
        ({"level": "L3"}, "in cache"),
    ]:
        fleet("old.h5", cn1=200, columns=columns)
        assert message in refusal(path, "--baseline", "old.h5")
    fleet("old.h5", cn1=100, columns={"working_set_bytes": 2 * GIB})
    assert "the baseline had another working set" in accept("--baseline", "old.h5", code=0)


def test_a_share_of_the_peak_states_it_and_is_told_of_the_baselines():
    def remarks(*options):
        return [r for r in result(*options, code=0)["rules"][0]["remarks"] if "peak" in r]

    rules("r,device,numa*,triad,median,75% of peak,")
    fleet(cn1=7200, cn2=7200, columns={"efficiency": 7200 / 7680})
    assert "the peak is taken as 7680.0 GB/s" in accept(code=0)
    assert remarks("--baseline", "survey.h5") == ["the peak is taken as 7680.0 GB/s"]
    fleet("old.h5", cn2=7200, columns={"efficiency": 7200 / 8192})
    assert remarks("--baseline", "old.h5")[0] == (
        "the baseline had another peak in 1 case, such as cn2 numa0: "
        "8192.0 GB/s then, and 7680.0 now"
    )
    fleet("old.h5", cn2=7200, columns={"access": "copy"})
    assert len(remarks("--baseline", "old.h5")) == 1
    fleet(cn1=7200, cn2=3600, columns={"efficiency": 0.9})
    assert remarks() == ["the peak is taken as 4000.0 to 8000.0 GB/s"]


def test_a_survey_of_the_first_release_serves_as_a_baseline():
    old = ROOT / "tests/data/gpus-0.1.0.h5"
    path = rules("kept,device,gpu,read,best,100% of baseline,100% of baseline")
    seen = bws_json("accept", old, "--rules", path, "--baseline", old, code=None)
    assert seen["rules"][0]["figure"] == 1


def test_only_streams_own_output_stands_for_plain():
    path = rules("r,host,cpu,triad+plain+streaming,best,12000 MB/s,")
    bws("import", "-o", "survey.h5", ROOT / "tests/fuzz/seeds/import/stream")
    assert "does not say whether it fits in cache" in result(code=0)["rules"][0]["remarks"][0]
    fleet(cn1=200, columns={"kernel_id": "avx2-2", "best_bytes_per_s": 200 * GB})
    assert failures(path) == {"r": []}


DRY_RUNS = [
    ("host,cpu,triad+plain,best,1 GB/s,,,", "", 0, ""),
    ("host,gpu,read+memory=host,median,1 GB/s,,,", "", 0, ""),
    ("host,cpu,read+memory=numa1,median,1 GB/s,,,", "-- --profile full", 0, ""),
    ("host,cpu,triad,median,1 GB/s,,60%,", "-- --size 60%", 0, ""),
    ("host,cpu,triad,median,1 GB/s,,60%,", "", 2, "add --size 60%"),
    ("host,cpu,triad,median,1 GB/s,,6GiB,", "-- --size 3GiB", 2, f"add --size {6 * GIB}"),
    ("host,cpu,triad,median,1 GB/s,,512MiB,", "", 0, f"add --size {512 * MIB}"),
    ("host,cpu,triad,median,1 GB/s,,,100", "", 0, "add --iterations 100"),
    ("host,cpu,triad,median,1% of peak,,,", "", 0, "add --peak"),
    ("host,*,triad+plain,median,1 GB/s,,,", "", 0, "any GPU would fail it"),
    ("host,cpu,triad,median,1 GB/s,,,", "-- --size L2,32KiB", 2, "fits in cache"),
    ("host,cpu,read+random,median,1 GB/s,,,", "", 2, "would not measure read+random"),
    ("host,gpu,,count,4,,,", "-- --devices cpu", 2, "none of its devices"),
    ("host,nuam*,triad,median,1 GB/s,,,", "", 2, "no device can match"),
    ("host,cpu,triad,median,90% of baseline,,,", "", 2, "needs --baseline"),
    ("host,cpu,triad,median,1 GB/s,,,", "-- --sise 60%", 2, "no option '--sise'"),
    ("host,cpu,triad,median,1 GB/s,,,", "survey.h5", 2, "takes no survey"),
    ("host,*,triad,median,1 GB/s,,,", "-- --network", 0, ""),
    ("host,*,read+memory=remote,median,1 GB/s,,,", "-- --network --devices cpu", 0, ""),
    ("host,*,read+memory=remote,median,1 GB/s,,,", "", 2, "that takes --network"),
    ("host,net,,count,1,,,", "", 2, "that takes --network"),
    ("host,net*,triad,median,1 GB/s,,,", "-- --network", 2, "go with +memory=remote"),
    ("host,*,copy+soak,worst,1 GB/s,,,", "", 2, "that takes --soak TIME"),
    ("host,cpu,triad+plain,best,1 GB/s,,,", "--benchmark cpu", 0, ""),
    ("device,gpu,triad,best,1 GB/s,,,", "--benchmark gpu", 0, ""),
    ("device,gpu,triad,best,1 GB/s,,,", "--benchmark cpu", 2, "none of its devices"),
    ("device,cpu,triad,best,1 GB/s,,,", "--benchmark cpu", 2, "per must be host"),
    ("host,cpu,triad,mean,1 GB/s,,,", "--benchmark cpu", 2, "no samples"),
    ("host,cpu,read,median,1 GB/s,,,", "--benchmark cpu", 2, "gives only copy"),
]


@pytest.mark.parametrize(("line", "options", "code", "message"), DRY_RUNS)
def test_the_dry_run(line, options, code, message):
    path = rules(f"r,{line}", columns=",working_set,iterations")
    done = bws("accept", "--dry-run", "--rules", path, *options.split(), code=code)
    assert message in done.stderr and bool(message) == bool(done.stderr)
    assert done.stdout.startswith("r: ") == (code == 0)


def test_repairs_replace_their_hosts_and_keep_every_earlier_result():
    fleet(cn1=200, cn2=150, cn3=160, cn4=200)
    fleet("one.h5", **{"cn2.example.edu": 201, "cn3": 170, "cn4": 100})
    fleet("two.h5", cn4=199, cn9=202)
    rules(NODE_TRIAD, "nodes,cluster,cpu,,count,4,4", "all,cluster,cpu,triad,median,700 GB/s,")
    assert [each["host"] for each in sheet("--repaired", "one.h5")] == ["cn3", "cn4"]
    both = ["--repaired", "one.h5", "--repaired", "two.h5"]
    assert failures("rules.csv", *both) == {"triad": ["cn3"], "nodes": []}

    both += ["--replace", "cn3=cn9"]
    seen = result(*both, code=0)
    one, two = seen["repairs"]
    assert one["before"]["rules"] == result()["rules"] and not one["before"]["passed"]
    assert two["before"]["rules"][0]["failed_hosts"] == ["cn3", "cn4"]
    assert [(each["failed_before"], each["fails_now"]) for each in one["hosts"]] == [
        *[(True, False), (True, True), (False, True)]
    ]
    assert [(each["host"], each["replaces"]) for each in two["hosts"]] == [
        *[("cn4", "cn4"), ("cn9", "cn3")]
    ]
    total = seen["rules"][2]
    assert total["figure"] == 710e9 and ["before the repair" in x for x in total["remarks"]] == [1]
    text = accept(*both, code=0)
    assert f"{two['survey_sha256']}  two.h5\n" in text
    for where in (squeezed(text), page(*both, code=0)):
        assert "The first result was FAILED: 1 of 3 rules is not met" in where
        assert "triad: from 170 GB/s to 202 GB/s" in where


def test_a_repair_cannot_pass_by_leaving_out_what_failed():
    gpus = [row("cn1", "gpu0", 200 * GB), row("cn2", "gpu0", 200 * GB), row("cn2", "gpu1", GB)]
    survey(row("cn1", "numa0", GB), row("cn2", "numa0", GB), *gpus)
    survey(row("cn2", "numa0", GB), row("cn2", "gpu0", 200 * GB), path="one.h5")
    survey(row("cn1", "numa0", GB), path="two.h5")
    rules(
        "each,device,gpu,triad,median,100 GB/s,,",
        "sum,host,gpu,triad,median,1 GB/s,,cn[1-2]",
        columns=",hosts",
    )
    (only,) = sheet("--repaired", "one.h5")
    assert (only["host"], only["device"], only["figure"]) == ("cn2", "gpu1", "")
    both = ["--repaired", "one.h5", "--repaired", "two.h5"]
    assert failures("rules.csv", *both) == {"each": ["cn1", "cn2"], "sum": ["cn1"]}
    survey(row("cn9", "gpu0", GB), path="new.h5")
    renamed = ["--repaired", "new.h5", "--replace", "cn2=cn9"]
    assert "cn9 replaces cn2, so add it to the rule's hosts" in refusal("rules.csv", *renamed)


def test_an_odd_host_fails_whatever_the_rules_until_it_is_repaired():
    def gpus(path, **errors):
        rows = [row(host, "gpu0", GB, ecc_uncorrected=count) for host, count in errors.items()]
        survey(*rows, path=path)

    gpus("survey.h5", cn1=0, cn2=3, cn3=0, cn4=1)
    rules("each,device,gpu,triad,median,1 MB/s,")
    assert accept().startswith("FAILED: every rule is met, but a host")
    assert result()["flaws"] == result("--run", 1)["flaws"] == {"odd": ["cn2", "cn4"]}
    gpus("one.h5", cn2=0)
    assert result("--repaired", "one.h5")["flaws"] == {"odd": ["cn4"]}
    gpus("two.h5", cn4=0)
    accept("--repaired", "one.h5", "--repaired", "two.h5", code=0)


def test_a_host_that_a_rule_names_must_be_there():
    fleet(cn1=200, cn2=100)
    rules(f"{NODE_TRIAD},cn[1-3]", columns=",hosts")
    assert result()["flaws"] == {"absent": ["cn3"]}
    fleet("new.h5", cn3=200)
    assert result("--repaired", "new.h5", "--replace", "cn2=cn3", code=0)["flaws"] == {}


def test_a_host_that_was_lost_can_be_made_good_but_only_that_one():
    fleet("first.h5", cn1=200)
    bws("merge", "-o", "survey.h5", "--expect-hosts", "cn[1-3]", "first.h5", code=None)
    fleet("one.h5", cn2=200)
    fleet("two.h5", cn3=200)
    rules(NODE_TRIAD)
    assert result("--repaired", "one.h5")["flaws"] == {"missing": ["cn3"]}
    assert result("--repaired", "one.h5", "--repaired", "two.h5", code=0)["flaws"] == {}


def test_a_repair_that_proves_nothing_is_refused():
    fleet(cn1=200, cn2=100, columns={"start_time": "2025-03-02"})
    fleet("older.h5", cn2=200, columns={"start_time": "2025-03-01"})
    fleet("new.h5", cn1=200, cn9=200)
    survey(row("cn2", "numa0", GB), row("cn2", "numa0", 200 * GB, run=2), path="twice.h5")
    fleet("quick.h5", cn2=200)
    with h5py.File("quick.h5", "r+") as file:
        del file["runs/profile"]
        file["runs/profile"] = [b"quick"]
    path = rules(NODE_TRIAD)
    for options, message in [
        ("--repaired survey.h5", "given already"),
        ("--repaired older.h5", "before the survey of 2025-03-02"),
        ("--repaired twice.h5", "cn2 in two runs"),
        ("--repaired quick.h5", "its profile is quick"),
        ("--repaired new.h5 --replace cn2=cn1", "has a result of its own"),
        ("--repaired new.h5 --replace cn1=cn9", "two of its hosts would replace cn1"),
        ("--repaired new.h5 --replace cn7=cn9", "in no earlier survey"),
        ("--repaired new.h5 --replace cn2=cn8", "has cn8 as a new host"),
        ("--replace cn2", "not OLD=NEW"),
        ("new.h5", "goes with --repaired"),
    ]:
        assert message in refusal(path, *options.split())


def test_the_page_says_what_the_result_says_and_refuses_a_torn_one():
    fleet(cn1=(100, 100), cn2=(100, 50))
    rules(NODE_TRIAD)
    whole, path = result(), Path("result.json")
    rule = whole["rules"][0]
    assert rule["text"] == {"figure": "150 GB/s", "limit": "189 GB/s", "margin": "-20.6%"}
    reworded = whole | {"text": whole["text"] | {"headline": "No <good>"}}
    path.write_text(json.dumps(reworded))
    with Survey("survey.h5") as first:
        assert "No &lt;good&gt;." in acceptance.section(path, [first])
        for torn in (
            {"rules": [rule | {"failures": [{"host": "cn2", "text": "1"}]}]},
            {"rules": [rule | {"name": 1}]},
            {"repairs": [{}]},
            {"text": None},
        ):
            path.write_text(json.dumps(whole | torn))
            with pytest.raises(InputError, match=r"is not what .* run that again"):
                acceptance.section(path, [first])


def test_figures_are_written_as_a_person_would():
    fleet(cn1=179.99999983, cn2=200.123456789)
    rules("hair,host,cpu,triad,median,180 GB/s,", "even,host,cpu,triad,spread,,5%")
    hair, even = result()["rules"]
    assert (hair["text"]["margin"], even["text"]["margin"]) == (
        "-0.00000009%",
        "2.12 times the limit",
    )
    assert [(each["figure"], each["margin"]) for each in sheet()[1:]] == [
        ("180000000000", "-0.0287"),
        ("200120000000", "-0.0273"),
    ]
