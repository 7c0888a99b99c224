"""Decisions as data: --format actions, the tag of a drain reason, and show --get."""

import shlex
from pathlib import Path

import pytest
from fleets import fleet, import_rows, row
from harness import SIM, bws, bws_json, call, make_topology

pytestmark = pytest.mark.quick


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
        "cn1 none\ncn2 none\ncn3 bwsurvey: reworded [unknown numa0 copy] : Not responding\n"
        "cn4 fan broken\ncn5 bwsurvey: slow [network_link net0 write+memory=remote]\n"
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
        "new\\x091": ("retest", "small_cohort", "--profile standard"),
    }
    drain = shlex.split(check(survey, "drain", reasons=reasons).stdout)
    assert drain[2:] == ["NodeName=cn2", "State=DRAIN", f"Reason={found['cn2'][3]}"]
    (resume,) = check(survey, "resume", reasons=reasons).stdout.splitlines()
    assert resume.endswith("NodeName=cn3 State=RESUME")


def test_over_the_cap_no_host_in_service_is_drained():
    survey = fleet(8, cn1=70, cn2=70)
    done = check(survey, "actions")
    assert {fields[0] for fields in parse(done.stdout).values()} == {"leave"}
    assert "2 of 8" in done.stderr
    assert actions(survey, "--max-drain", "25%")["cn2"][0] == "drain"
    assert actions(survey, reasons="cn1 bwsurvey: slow\n")["cn2"][0] == "drain"


@pytest.mark.parametrize("letter", ["x", "é", "€", "\n"])
def test_a_long_reason_keeps_its_tag(letter):
    failed = row("cn1", None, reason=f"[slow_core numa9] {letter * 300}.")
    survey = import_rows([failed, *(row(f"cn{i}", 100, reason="") for i in (2, 3, 4))])
    reason = actions(survey)["cn1"][3]
    assert len(reason.encode()) <= 255 and "\ufffd" not in reason
    assert reason.endswith("... [failed numa0 copy]")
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


def test_a_reason_with_no_tag_asks_for_what_the_baseline_measured_on_like_hosts():
    hosts = ["cn1", "cn2", "cn3"]
    link = {"device": "net0", "access": "write+memory=remote"}
    old = import_rows([row(h, 100, **more) for h in hosts for more in ({}, link)], "old.h5")
    for host in ("cn1", "new"):
        for rows, expected in [([{}], "retest"), ([{}, link], "resume")]:
            survey = import_rows([row(host, 100, **more) for more in rows])
            found = actions(survey, "--baseline", old, reasons=f"{host} bwsurvey: slow\n")[host]
            assert found[0] == expected and "--network" in found[2]
            assert bool(check(survey, "resume", "--baseline", old).stdout) == (expected == "resume")


def test_run_drains_no_host_for_a_crash_that_nobody_has_read(two_domains):
    env = {"SIM_TOPOLOGY": two_domains}
    simulate("old.h5", "--access", "copy", **env)
    options = ["--access", "copy", "--baseline", "old.h5", "--format", "actions"]
    done = simulate("s.h5", *options, faults="*:numa1:crash:4", **env)
    assert parse(done.stdout)["cn1"][0] == "retest"
    done = simulate("s.h5", *options, faults="*:numa1:crash:7,*:numa0:slow:0.7", **env)
    assert parse(done.stdout)["cn1"][:2] == ("drain", "unknown")
    assert actions("s.h5", "--baseline", "old.h5")["cn1"][:2] == ("drain", "failed")


def test_reasons_that_cannot_be_read_are_refused():
    survey = fleet(3)
    for text in ("cn[1-2] fan\n", "cn1\n", ""):
        assert "sinfo -hN" in check(survey, "actions", reasons=text, code=2).stderr
    assert "none.txt" in check(survey, "drain", "--reasons", "none.txt", code=2).stderr
    assert "--reasons" in check(survey, "text", reasons="", code=2).stderr
    Path("saved.txt").write_text("\ncn1\tbwsurvey: slow \r\n", encoding="utf-16")
    assert actions(survey, "--reasons", "saved.txt")["cn1"][0] == "resume"


def test_show_gives_a_script_one_fact():
    machine = make_topology("m.xml", "pack:1 [numa(memory=64GB)] l3:1(size=8MB) core:2 pu:1")
    simulate("s.h5", "--profile", "quick", SIM_TOPOLOGY=machine)
    (device,) = bws_json("show", "s.h5")["devices"]
    assert device["cpus"]
    for survey, arguments, fact in [
        ("s.h5", ["outcome"], "finished"),
        ("s.h5", ["profile"], "quick"),
        ("s.h5", ["cpus", "--host", "cn1"], device["cpus"]),
        ("s.h5", ["cpus", "--host", "cn2"], ""),
        (fleet(1, cn1=None), ["outcome"], "empty"),
    ]:
        assert bws("show", survey, "--get", *arguments).stdout == f"{fact}\n"
    assert "--host" in bws("show", "s.h5", "--get", "cpus", code=2).stderr
