"""What run, check and pick print must be plain to someone who has read no docs."""

import re

from fleets import import_rows, row
from harness import ROOT, SIM, TINY, bws, call, make_topology


def test_a_reason_that_only_repeats_the_state_is_given_once():
    lost = [("cn1", "timeout", "hung"), ("cn2", "failed", "failed at 3"), ("cn3", "timeout", "Xid")]
    rows = [row(host, None, status=status, reason=reason) for host, status, reason in lost]
    shown = bws("check", import_rows(rows), code=1).stdout
    assert re.findall("numa0 copy: (.*)", shown) == ["hung", "failed at 3", "hung: Xid"]


def test_progress_names_each_size_in_words():
    options = ["--access", "copy", "--size", "default,L2,10%,1MiB", "-o", "s.h5"]
    host = make_topology("m.xml", "[numa(memory=64GiB)] l2:2(size=2MiB) core:1 pu:1")
    env = {"SIM_TOPOLOGY": host, "SIM_PACE": 0.001}
    shown = call(SIM, "run", "--profile", "quick", *options, env=env).stderr
    assert re.findall(r"\] (.*), about", shown) == [
        *["copy", "copy in the L2 cache", "copy at 10% of memory", "copy at 1 MiB"]
    ]


def test_an_absent_host_is_explained_without_naming_a_flag():
    call(SIM, "run", *TINY, "--expect-hosts", "cn[1-2]", "-o", "s.h5", env={"BWSURVEY_HOST": "cn1"})
    bws("merge", "-o", "all.h5", "--expect-hosts", "cn[1-3]", "s.h5")
    shown = bws("check", "all.h5", code=1).stdout
    assert "it was expected, but" in shown and "--expect-hosts" not in shown


def test_a_baseline_that_does_not_match_is_explained_without_the_word_kernel():
    survey = import_rows([row("cn1", 100)])
    done = bws("check", survey, "--baseline", ROOT / "tests/data/format-1.h5", code=3)
    for text in (done.stdout, done.stderr):
        assert "version of the measuring code" in " ".join(text.split())
    assert "kernel" not in done.stdout


def test_a_survey_of_only_plain_loops_is_not_told_that_it_has_none():
    shown = bws("check", import_rows([row("cn1", 100, access="triad+plain")]), code=3).stdout
    assert "no access without a modifier" in shown and "plain" not in shown


def test_pick_says_why_it_prints_nothing():
    done = bws("pick", import_rows([row("cn1", None)]), code=1)
    assert not done.stdout and "no host can be used; 'bwsurvey check'" in done.stderr
