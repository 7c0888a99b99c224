"""Findings that share a shape are one incident, and summaries keep unlike hardware apart."""

import random
from pathlib import Path

import h5py
import pytest
from fleets import fleet, import_rows, row
from harness import SIM, TINY, bws, bws_json, call, hosts, make_topology, mpirun_hosts

import bwsurvey
from bwsurvey import hostlists
from bwsurvey.report.page import render

ACCESSES = ("copy", "read", "write", "triad")
RACK = [f"cn{i}" for i in range(101, 133)]


def noisy_fleet(share_of, count=300, seed=1, **facts):
    """Hosts of two domains with 0.5% noise. `share_of(host, device)` scales a device."""
    chance = random.Random(seed)
    rows = [
        row(host, share_of(host, device) * chance.gauss(100, 0.5), device, access)
        | {column: value(host) for column, value in facts.items()}
        for host in (f"cn{i + 1}" for i in range(count))
        for device in ("numa0", "numa1")
        for access in ACCESSES
    ]
    return import_rows(rows)


def rack_and_two_others(host, device):
    faults = {("cn7", "numa1"): 0.7, ("cn133", "numa0"): 0.88}
    return 0.88 if host in RACK else faults.get((host, device), 1)


def incidents(path, *options):
    result = bws_json("check", path, *options, code=1)
    accused = [h["host"] for h in result["hosts"] if h["verdict"] not in ("ok", "unjudged")]
    assert sorted(host for each in result["incidents"] for host in each["hosts"]) == sorted(accused)
    return result["incidents"]


def test_a_slow_rack_is_one_incident_that_hides_no_other():
    survey = noisy_fleet(rack_and_two_others)
    found = {tuple(each["hosts"]): each for each in incidents(survey)}
    assert set(found) == {("cn7",), tuple(RACK), ("cn133",)}
    assert found[tuple(RACK)]["verdict"] == "slow"
    assert "neighbours; every NUMA domain is about 12% slow" in found[tuple(RACK)]["detail"]
    assert found["cn7",]["detail"].startswith("numa1 ")

    starts = [line.split(":")[0] for line in bws("check", survey, code=1).stdout.splitlines()]
    assert starts[1] == "slow      cn[101-132] (32 hosts)"
    assert {"slow      cn7", "slow      cn133"} <= set(starts)
    metrics = bws("check", survey, "--format", "prometheus", code=1).stdout
    assert (
        'bwsurvey_incident_hosts{first_host="cn101",verdict="slow",cause="unknown"} 32' in metrics
    )
    with bwsurvey.open(survey) as opened:
        assert set(opened.incidents["hosts"]) == {"cn7", "cn[101-132]", "cn133"}
        page = render([opened])
    assert page.index("<td>cn[101-132] (32 hosts)</td>") < page.index("<td>cn7</td>")


def test_wrong_data_comes_first_and_then_what_costs_most_hosts_even_in_an_older_file():
    speeds = {3: 40, 5: None, 8: 60} | dict.fromkeys(range(20, 23), 90)
    rows = [row(f"cn{n}", speeds.get(n, 100)) for n in range(40)]
    survey = import_rows([*rows, row("cn30", None, access="read", status="corrupt")])
    order = ["cn30", "cn[20-22]", "cn5", "cn3", "cn8"]
    assert [hostlists.fold(each["hosts"]) for each in incidents(survey)] == order
    with h5py.File(survey, "r+") as file:
        del file["observations"]
        for column in file["incidents"].values():
            column[:] = column[:][[0, 2, 3, 4, 1]]
    with bwsurvey.open(survey) as older:
        assert list(older.incidents["hosts"]) == order


def test_many_single_hosts_do_not_fold_the_rack_away():
    def share_of(host, device):
        is_single = int(host[2:]) % 5 == 0 and device == "numa0" and host not in RACK
        return 0.5 if is_single else rack_and_two_others(host, device)

    assert "cn[101-132] (32 hosts)" in bws("check", noisy_fleet(share_of), code=1).stdout


def test_scattered_hosts_are_one_incident_only_with_the_same_loss_everywhere():
    losses = {"cn3": 0.8, "cn40": 0.8, "cn71": 0.8, "cn90": 0.6}
    found = incidents(noisy_fleet(lambda host, _: losses.get(host, 1), count=100))
    assert [each["hosts"] for each in found] == [["cn3", "cn40", "cn71"], ["cn90"]]
    assert found[1]["detail"].startswith("every NUMA domain is about 40% slow; numa")


def test_hosts_of_one_firmware_are_one_incident_whatever_they_lose():
    losses = {"cn3": 0.8, "cn40": 0.6}
    survey = noisy_fleet(
        lambda host, _: losses.get(host, 1),
        count=60,
        bios_version=lambda host: "2.1" if host in losses else "2.0",
    )
    (found,) = incidents(survey)
    assert (found["hosts"], found["cause"]) == (["cn3", "cn40"], "firmware")
    assert found["detail"].startswith("they have the BIOS 2.1")


def test_neighbours_that_failed_are_one_incident_and_so_are_the_absent():
    bws(
        "merge",
        "-o",
        "s.h5",
        fleet(20, cn4=None, cn5=None, cn6=None, cn9=None),
        "--expect-hosts",
        "cn[1-21],x",
    )
    found = {tuple(each["hosts"]): each["cause"] for each in incidents("s.h5")}
    assert found == {("cn4", "cn5", "cn6"): "failed", ("cn9",): "failed", ("cn21", "x"): "absent"}


@pytest.mark.launcher
def test_hosts_on_one_switch_are_one_incident():
    names = [f"n{i}" for i in range(1, 10)]
    script = Path("placed").resolve()
    script.write_text(
        "#!/bin/sh\ncase $BWSURVEY_HOST in n2 | n6) leaf=s1 ;; *) leaf=s2 ;; esac\n"
        "export SLURMD_NODENAME=$BWSURVEY_HOST SLURM_TOPOLOGY_ADDR=top.$leaf.$BWSURVEY_HOST\n"
        f'exec {SIM} "$@"\n'
    )
    script.chmod(0o755)
    env = {"SIM_FAULTS": "n2:*:slow:0.7,n6:*:slow:0.5"}
    call(*mpirun_hosts(names, "run", *TINY[:2], "-o", "s.h5", program=script), env=env)
    assert hosts("s.h5")["n6"]["leaf_switch"] == "s1"
    (found,) = incidents("s.h5")
    assert found["hosts"] == ["n2", "n6"] and "on the switch s1" in found["detail"]


def test_the_summary_keeps_models_apart():
    old = [row(f"old{i}", 50 + i, model="Rome") for i in range(3)]
    new = [row(f"new{i}", 200 - i, model="Genoa") for i in range(3)]
    survey = import_rows(old + new)
    probes = {probe["model"]: probe for probe in bws_json("show", survey)["probes"]}
    assert {k: (v["lowest_host"], v["median_bytes_per_s"]) for k, v in probes.items()} == {
        "Genoa": ("new2", 199e9),
        "Rome": ("old0", 51e9),
    }
    text = bws("show", survey).stdout
    assert text.index("Genoa:") < text.index("new2 numa0") < text.index("Rome:")


def test_one_host_gets_each_figure_once_and_how_to_get_a_verdict():
    env = {"SIM_TOPOLOGY": make_topology("one.xml", "[numa(memory=8GB)] pu:2")}
    screen = call(SIM, "run", *TINY[:2], "-o", "s.h5", env=env).stdout
    (copy,) = [line for line in screen.splitlines() if line.startswith("copy")]
    assert copy.count("100") == 1
    assert "unjudged" not in screen and "--baseline OLD.h5" in screen
    assert "--baseline OLD.h5" in bws("check", "s.h5", code=3).stdout
