"""import of other programs' pair results, and their verdicts."""

import itertools
from pathlib import Path

import pytest
from fleets import verdicts
from harness import BUILD, SHARED, bws, bws_json, call, needs_shared

import bwsurvey
from bwsurvey.report import network, pictures

HEADER = "host,peer_host,bandwidth_bytes_per_s"
HOSTS = [f"cn{n}" for n in range(1, 9)]
BOTH_WAYS = list(itertools.permutations(HOSTS, 2))


def take(lines, header=HEADER, code=0):
    Path("pairs.csv").write_text("\n".join([header, *lines, ""]))
    return bws("import", "--force", "-o", "s.h5", "pairs.csv", code=code)


def rows(pairs, slow=(), tail=""):
    return [f"{x},{y},{5 if {x, y} & set(slow) else 10} GB/s{tail}" for x, y in pairs]


def not_ok():
    return {host: verdict for host, verdict in verdicts("s.h5").items() if verdict != "ok"}


def test_a_whole_matrix_is_judged_for_the_network_alone():
    take(rows(BOTH_WAYS, ["cn3"]))
    assert not_ok() == {"cn3": "slow"}
    assert bws("pick", "s.h5", "--need", 7).stdout == "cn[1-2,4-8]\n"
    assert bws_json("check", "s.h5", code=1)["bisection_bytes_per_s"] is None
    assert "cn2 net0  cn3 net0" in bws("show", "s.h5", "--host", "cn3").stdout


def test_pairs_and_memory_figures_go_into_one_file():
    take(rows(BOTH_WAYS, ["cn3"]))
    figures = [f"{host},numa0,copy,1GiB,{50 if host == 'cn5' else 100} GB/s" for host in HOSTS]
    header = "host,device,access,working_set_bytes,bandwidth_bytes_per_s"
    Path("memory.csv").write_text("\n".join([header, *figures, ""]))
    bws("import", "--force", "-o", "s.h5", "memory.csv", "pairs.csv")
    assert not_ok() == {"cn3": "slow", "cn5": "slow"}


@pytest.mark.parametrize("slow", ["cn1", "cn2", "cn7", "cn8"])
def test_each_pair_may_come_in_one_direction_only(slow):
    take(rows(itertools.combinations(HOSTS, 2), [slow]))
    assert not_ok() == {slow: "slow"}


def test_rounds_give_the_bisection_and_survive_an_export(monkeypatch):
    take(
        [
            f"cn{n + 1},cn{(n ^ step) + 1},{'2.5' if step == 4 else '10'} GB/s,{step}"
            for step in (1, 2, 3, 4)
            for n in range(8)
        ],
        HEADER + ",round",
    )
    assert bws_json("check", "s.h5")["bisection_bytes_per_s"] == 1e10
    assert "slowest round 2.50 (20 Gb/s) a transfer, in round 4" in " ".join(
        bws("show", "s.h5").stdout.split()
    )
    monkeypatch.setattr(pictures, "picture", lambda figure: "")
    markup = network.section(bwsurvey.open("s.h5"))
    assert "The bisection is 10.0 GB/s" in markup
    assert "slowest in round 4, with a median of 2.50 GB/s" in markup
    header, *lines = exported = bws("export", "--table", "pairs", "s.h5").stdout.splitlines()
    take(lines, header)
    assert bws("export", "--table", "pairs", "s.h5").stdout.splitlines() == exported


def test_a_retest_of_one_host_leaves_another_slow():
    again = itertools.permutations(["cn1", "cn2", "cn4"], 2)
    take(rows(BOTH_WAYS, ["cn2", "cn3"], ",1") + rows(again, (), ",2"), HEADER + ",run")
    assert not_ok() == {"cn3": "slow"}


def test_a_host_whose_transfers_failed_is_not_ok():
    lines = [f"{x},{y},{',timeout' if 'cn5' in (x, y) else '1e10,ok'}" for x, y in BOTH_WAYS]
    take(lines, HEADER + ",status")
    assert not_ok() == {"cn5": "unjudged"}


def test_the_diagonal_is_passed_over():
    said = take([*rows(BOTH_WAYS), "cn1,cn1,0"]).stderr
    assert "line 58: a pair of a host with itself is passed over" in said
    assert not_ok() == {}


@pytest.mark.parametrize(
    ("header", "lines", "message"),
    [
        (HEADER, ["a,b,1", "b,a,1", "a,b,2"], "line 4 repeats a to b from line 2"),
        (HEADER, ["a,b,0"], "line 2: the bandwidth is not above 0"),
        (HEADER, ["a,,1"], "line 2, peer_host: it is empty"),
        (HEADER, ["a,b,"], "the bandwidth is unknown"),
        (HEADER + ",device", ["a,b,1,gpu0"], "net0, net1"),
        (HEADER + ",round", ["a,b,1,0"], "count from 1"),
        ("host,peer_host,rate", ["a,b,1"], "bandwidth_bytes_per_s"),
    ],
)
def test_bad_pairs_are_refused_with_their_cause(header, lines, message):
    assert message in take(lines, header, code=2).stderr
    assert not Path("s.h5").exists()


@needs_shared
def test_real_matrices_accuse_nobody():
    paths = sorted((SHARED / "pairs").glob("*.csv"))
    assert paths
    for path in paths:
        bws("import", "--force", "-o", "s.h5", path)
        assert not_ok() == {}, path
    call(BUILD / "tests" / "test_pair_matrices", *paths)
