"""Decisions as data: --format actions, the tag of a drain reason, and show --get."""

import os
import shlex
from datetime import UTC, datetime
from pathlib import Path

import pytest
import sysfs_trees as trees
from batch_jobs import write_script
from fleets import fleet, import_rows, row
from harness import SIM, bws, bws_json, call, make_topology, mpirun_hosts


def parse(text):
    lines = [line.split("\t") for line in text.splitlines()]
    assert {len(fields) for fields in lines} == {5}
    return {host: tuple(rest) for host, *rest in lines}


def check(survey, form, *options, reasons=None, code=(0, 1, 3)):
    given = [] if reasons is None else ["--reasons", "/dev/stdin"]
    return bws("check", survey, "--format", form, *given, *options, input=reasons or "", code=code)


def actions(survey, *options, **more):
    return parse(check(survey, "actions", *options, **more).stdout)


def simulate(path, *options, faults="", **env):
    env |= {"BWSURVEY_HOST": "cn1", "SIM_FAULTS": faults, "SIM_PACE": 0.001}
    return call(SIM, "run", "--force", "-o", path, *options, env=env, code=(0, 3))


def test_every_host_has_a_line_and_the_commands_agree_with_it():
    speeds = {f"cn{i}": 100 for i in range(1, 8)} | {"cn2": 70, "cn6": 70}
    survey = import_rows([*map(row, speeds, speeds.values()), row("new\t1", 100, model="new")])
    reasons = (
        "cn1 none\ncn2 none\ncn3 bwsurvey: reworded [unknown:numa0/copy] : Not responding\n"
        "cn4 fan broken\ncn5 bwsurvey: slow [network_link:net0/write+memory=remote]\n"
        "cn6 leak\ncn99 bwsurvey: not in this survey\n"
    )
    found = actions(survey, reasons=reasons)
    assert {host: fields[:3] for host, fields in found.items()} == {
        "cn1": ("leave", "-", "-"),
        "cn2": ("drain", "unknown", "--profile standard"),
        "cn3": ("resume", "unknown", "--profile standard"),
        "cn4": ("leave", "-", "-"),
        "cn5": ("retest", "network_link", "--profile standard --network"),
        "cn6": ("leave", "-", "-"),
        "cn7": ("leave", "-", "-"),
        "cn99": ("retest", "earlier", "--profile standard"),
        "new\\x091": ("retest", "small_cohort", "--profile standard"),
    }
    drain = shlex.split(check(survey, "drain", reasons=reasons).stdout)
    assert drain[-5:-2] == ["NodeName=cn2", "State=DRAIN", f"Reason={found['cn2'][3]}${{kept%%|*}}"]
    (resume,) = check(survey, "resume", reasons=reasons).stdout.splitlines()
    assert "NodeName=cn3 State=RESUME" in resume


def drained(survey, *options, **more):
    return [host for host, to in actions(survey, *options, **more).items() if to[0] == "drain"]


def test_the_cap_counts_the_hosts_of_one_incident():
    assert drained(fleet(8, cn1=70, cn5=50)) == ["cn1", "cn5"]
    survey = fleet(20, cn1=70, cn2=70, cn3=70, cn8=40, cn9=None)
    assert drained(survey) == ["cn9"]
    done = check(survey, "drain", code=2)
    assert "3 of 20" in done.stderr and len(done.stdout.splitlines()) == 1
    assert len(drained(survey, "--max-drain", "25%")) == 5
    # Those that we drained before count too, and those that someone else did do not.
    assert "cn3" not in drained(survey, reasons="cn1 bwsurvey: a\ncn2 bwsurvey: b\n")
    assert "cn3" in drained(survey, reasons="cn1 fan\ncn2 fan\n")
    assert not drained(fleet(12, cn1=70, cn3=60, cn5=50, cn7=40))


def test_a_lone_hosts_cap_is_a_share_of_the_cluster():
    alone = [fleet(1, cn1=70), "--baseline", fleet(3, "old.h5")]
    for ours, expected in [(1, True), (2, False)]:
        lines = [f"cn{i + 2} {'bwsurvey: slow' if i < ours else 'none'}\n" for i in range(39)]
        assert ("cn1" in drained(*alone, reasons="".join(lines * 2))) == expected


def run_lines(lines, reason, since="2020-01-01T00:00:00", comment=""):
    """What the lines would change, on a node with that record."""
    record = f"NodeName=cn1\n   Reason={reason} [root@{since}]\n" if reason else "NodeName=cn1\n"
    Path("record").write_text(record + (f"   Comment={comment}\n" if comment else ""))
    write_script("bin/scontrol", '[[ $1 == show ]] && exec cat record; printf "%s\\n" "${@:2}"')
    done = call("sh", "-c", lines, env={"PATH": f"bin:{os.environ['PATH']}"}, code=(0, 1))
    assert not done.stderr
    return dict(word.split("=", 1) for word in done.stdout.splitlines())


def survey_of(year, speed):
    when = {"start_time": f"{year}-01-01T00:00:00Z"}
    rows = [row(f"cn{i}", speed if i == 1 else 100, **when) for i in range(1, 5)]
    return import_rows(rows, f"{year}-{speed}.h5")


def tags(reason):
    return {word for word in reason.split() if word.startswith("[") and ":" in word[:-2]}


@pytest.mark.parametrize("year", [2019, 2021])
@pytest.mark.parametrize("speed", [70, 100])
def test_the_plain_commands_decide_as_the_actions_do(year, speed):
    survey, form = survey_of(year, speed), "drain" if speed == 70 else "resume"
    lines = check(survey, form).stdout.splitlines()[0]
    since = datetime(2020, 1, 1, tzinfo=UTC).astimezone().strftime("%Y-%m-%dT%H:%M:%S")
    for reason in [
        "",
        "fan broken [unknown:numa0/copy]",
        "bwsurveyor",
        "bwsurvey: by hand [ticket 7]",
        "bwsurvey: slow [unknown:numa0/copy]",
        "bwsurvey: slow [unknown:numa0/copy] [fades:numa0/soak] : Not responding",
        "bwsurvey: it's $(a) `b` | [no_answer:host] [no_answer:network]",
        "bwsurvey: slow [unknown:numa]",
    ]:
        returned = "" if reason else "bwsurvey@2020-01-01T00:00:00.000Z"
        change = run_lines(lines, reason, comment=returned)
        action, _, _, new = actions(survey, reasons=f"cn1 {since} {reason or 'none'}\n")["cn1"]
        assert bool(change) == (action == form), reason
        if change and form == "drain":
            assert tags(change["Reason"]) == tags(new) >= tags(reason), reason


def test_the_commands_keep_an_administrators_comment_and_the_latest_surveys_time():
    old, new = (check(survey_of(year, 70), "drain").stdout for year in (2021, 2022))
    first = run_lines(old, "", comment="rack 7 | it's `new`")["Comment"]
    assert first == "rack 7 | it's `new` bwsurvey@2021-01-01T00:00:00.000Z"
    assert not run_lines(old, "", comment=first)
    second = run_lines(new, "", comment=f"{first} more")["Comment"]
    assert second == f"{first.replace('2021', '2022')} more"
    assert run_lines(old, "bwsurvey: slow", comment=second)["Comment"] == second


def test_a_known_absence_is_no_finding():
    bws("merge", "-o", "m.h5", "--expect-hosts", "cn[1-4]", fleet(3))
    check("m.h5", "text", reasons="cn4 none\n", code=1)
    assert "1 missing" in check("m.h5", "text", reasons="cn4 fan\n", code=0).stdout


@pytest.mark.parametrize("letter", ["x", "é", "€", "\n"])
def test_a_long_reason_keeps_its_tag(letter):
    failed = row("cn1", None, reason=f"[slow_core:numa9] {letter * 300}.")
    survey = import_rows([failed, *(row(f"cn{i}", 100, reason="") for i in (2, 3, 4))])
    reason = actions(survey)["cn1"][3]
    assert len(reason.encode()) <= 255 and "\ufffd" not in reason
    assert reason.endswith("... [failed:numa0/copy]")
    assert actions(fleet(4), reasons=f"cn1 {reason}\n")["cn1"][:2] == ("resume", "failed")


def test_the_options_show_the_fault_and_only_such_a_survey_resumes_the_host():
    machine = "pack:1 [numa(memory=64GB)] l3:1(size=32MB) l2:2(size=1MB) core:1 pu:1"
    env = {"SIM_TOPOLOGY": make_topology("m.xml", machine)}
    against = ["--baseline", "old.h5"]
    simulate("old.h5", **env)
    simulate("s.h5", faults="*:*:core:0.6", **env)
    action, cause, options, reason = actions("s.h5", *against)["cn1"]
    assert (action, cause) == ("drain", "slow_core")

    for given, faults, tagged, untagged in [
        (options, "*:*:core:0.6", "drain", "drain"),
        ("--profile quick", "*:*:core:0.6", "retest", "retest"),
        ("--access read --size default,L2", "", "resume", "retest"),
        (options, "", "resume", "resume"),
    ]:
        simulate("s.h5", *given.split(), faults=faults, **env)
        for text, expected in [(reason, tagged), ("bwsurvey: new CPU [ticket 7]", untagged)]:
            found = actions("s.h5", *against, reasons=f"cn1 {text}\n")["cn1"]
            assert (found[0], found[2]) == (expected, options), (given, text)


def test_a_low_value_that_was_not_retested_resumes_nobody():
    chase = ["--access", "read,read+chase"]
    simulate("old.h5", *chase)
    reason = "cn1 bwsurvey: slow [memory_latency:numa0/memory_latency]\n"
    for factor, more, expected in [
        (1.5, [], "retest"),
        (1.5, ["--retest-all"], "drain"),
        (1, [], "resume"),
    ]:
        simulate("s.h5", *chase, *more, faults=f"*:*:latency:{factor}")
        assert actions("s.h5", "--baseline", "old.h5", reasons=reason)["cn1"][0] == expected


def test_only_a_whole_soak_that_is_judged_resumes_a_host_that_faded():
    hosts = ["cn1", "cn2", "cn3", "cn4"]
    env = {"SIM_FAULTS": "cn1:*:fade:0.7", "SIM_PACE": 0.001}
    call(*mpirun_hosts(hosts, "run", "--access", "read", "--soak", "5m", "-o", "old.h5"), env=env)
    bws("merge", "--baseline-for", "cn1", "-o", "no-series.h5", "old.h5")
    reason = f"cn1 {actions('old.h5')['cn1'][3]}\n"
    for length, faults, baseline, expected in [
        ("100s", env["SIM_FAULTS"], "old.h5", "retest"),
        ("5m", env["SIM_FAULTS"], "no-series.h5", "retest"),
        ("5m", "", "old.h5", "resume"),
    ]:
        simulate("s.h5", "--access", "read", "--soak", length, faults=faults)
        action, _, options, _ = actions("s.h5", "--baseline", baseline, reasons=reason)["cn1"]
        assert (action, "--network" in options) == (expected, baseline != "old.h5")


def test_errors_that_came_with_traffic_are_retested_with_traffic():
    hosts = ["cn1", "cn2", "cn3"]
    for host in hosts:
        card = trees.infiniband(host, "mlx5_0", "0000:3b:00.0")
        trees.put(card, "infiniband/mlx5_0/ports/1/counters", symbol_error=0)
    env = {"SIM_SYSFS": "%h", "SIM_NETWORK": "0:errors:5", "SIM_PACE": 0.001}
    call(*mpirun_hosts(hosts, "run", "--access", "read", "--network", "-o", "old.h5"), env=env)
    _, cause, options, reason = actions("old.h5")["cn1"]
    assert cause == "link_errors" and "--network" in options
    simulate("s.h5", "--access", "read", **env)
    assert actions("s.h5", "--baseline", "old.h5", reasons=f"cn1 {reason}\n")["cn1"][0] == "retest"


def test_the_options_ask_again_for_what_was_not_measured():
    simulate("s.h5", "--access", "read", "--network")
    action, cause, options, _ = actions("s.h5")["cn1"]
    assert (action, cause) == ("retest", "not_measured") and "--network" in options


def test_a_reason_with_no_tag_asks_for_what_the_baseline_measured_on_like_hosts():
    hosts = ["cn1", "cn2", "cn3"]
    link = {"device": "net0", "access": "write+memory=remote"}
    old = import_rows([row(h, 100, **more) for h in hosts for more in ({}, link)], "old.h5")
    for host in ("cn1", "new"):
        for rows, expected in [([{}], "retest"), ([{}, link], "resume")]:
            survey = import_rows([row(host, 100, **more) for more in rows])
            found = actions(survey, "--baseline", old, reasons=f"{host} bwsurvey: slow\n")[host]
            assert found[0] == expected and "--network" in found[2]
            after = run_lines(check(survey, "resume", "--baseline", old).stdout, "bwsurvey: slow")
            assert bool(after) == (expected == "resume")


def test_run_drains_for_a_memory_error_but_not_for_our_own_crash(two_domains):
    env = {"SIM_TOPOLOGY": two_domains}
    simulate("old.h5", "--access", "copy", **env)
    options = ["--access", "copy", "--baseline", "old.h5", "--format", "actions"]
    done = simulate("s.h5", *options, faults="*:numa1:crash:4", **env)
    assert parse(done.stdout)["cn1"][0] == "retest"
    done = simulate("s.h5", *options, faults="*:numa1:crash:7", **env)
    assert parse(done.stdout)["cn1"][:2] == ("drain", "failed")


def test_reasons_that_cannot_be_read_are_refused():
    survey = fleet(3)
    for text in ("cn[1-2] fan\n", "cn1\n", ""):
        assert "sinfo -hN" in check(survey, "actions", reasons=text, code=2).stderr
    assert "none.txt" in check(survey, "drain", "--reasons", "none.txt", code=2).stderr
    Path("saved.txt").write_text("\ncn1\tbwsurvey: slow \r\n", encoding="utf-16")
    assert actions(survey, "--reasons", "saved.txt")["cn1"][0] == "resume"


def test_show_gives_a_script_one_fact():
    machine = make_topology("m.xml", "pack:1 [numa(memory=64GB)] l3:1(size=8MB) core:2 pu:1")
    simulate("s.h5", "--profile", "quick", SIM_TOPOLOGY=machine)
    (device,) = bws_json("show", "s.h5")["devices"]
    assert device["cpus"]
    for survey, arguments, fact in [
        ("s.h5", ["outcome"], "finished"),
        ("s.h5", ["ranks", "--host", "cn1"], "1"),
        (fleet(5, "five.h5", cn3=70), ["partners", "--host", "cn1"], "cn2\ncn4\ncn5"),
        ("s.h5", ["cpus", "--host", "cn1"], device["cpus"]),
        ("s.h5", ["cpus", "--host", "cn2"], ""),
        (fleet(1, cn1=None), ["outcome"], "empty"),
    ]:
        assert bws("show", survey, "--get", *arguments).stdout == f"{fact}\n"
    assert "--host" in bws("show", "s.h5", "--get", "cpus", code=2).stderr


def test_a_merged_retest_must_be_as_thorough_as_the_survey_before_it():
    def survey(path, host, *options):
        env = {"BWSURVEY_HOST": host, "SIM_PACE": 0.001}
        call(SIM, "run", "-o", path, *options, env=env, code=(0, 3))
        return path

    def action_after(retest, tag):
        bws("merge", "--force", "-o", "all.h5", *earlier, retest)
        return actions("all.h5", reasons=f"cn1 bwsurvey: slow [{tag}]\n")["cn1"]

    earlier = [survey(f"cn{n}.h5", f"cn{n}", "--soak", "240s") for n in (1, 2, 3)]
    short = action_after(survey("short.h5", "cn1", "--soak", "60s"), "fades:numa0/soak")
    assert short[:3] == ("retest", "fades", "--profile standard --soak 240s")
    full = action_after(survey("full.h5", "cn1", "--soak", "240s"), "fades:numa0/soak")
    assert full[0] == "resume"
    quick = survey("quick.h5", "cn1", "--profile", "quick")
    options = action_after(quick, "memory_latency:numa0/memory_latency")[2]
    assert options.startswith("--profile standard")
